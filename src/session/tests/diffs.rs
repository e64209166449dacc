//! A diff against the live objects says the same whichever revision it starts from, and whichever way round.

use super::{SETTINGS, Scene};
use crate::model::{SourceId, SourceKind};
use crate::rules::ignore::IgnoreRule;
use crate::view::{Answer, Question, Side, Subject};

/// Whether the sides differ, and each changed field as `path: from -> to`.
fn diff(scene: &mut Scene, from: Side, to: Side) -> (bool, Vec<String>) {
    let source = Some(SourceId::new(SourceKind::Helm, "shop", "web"));
    let answer = scene.ask(Question::Diff {
        source,
        from,
        to,
        subject: Subject::Objects,
        all_fields: false,
    });
    let Answer::Document(document) = &*answer else {
        panic!("no document")
    };
    let fields = document
        .sections
        .iter()
        .flat_map(|section| &section.fields)
        .map(|field| {
            let [from, to] = [&field.from, &field.to].map(|side| side.as_ref().map(|it| it.text.to_string()));
            format!(
                "{}: {} -> {}",
                field.path,
                from.unwrap_or_default(),
                to.unwrap_or_default()
            )
        });
    (document.differs, fields.collect())
}

fn upgraded_and_edited() -> Scene {
    Scene::new()
        .revision("web", 1, SETTINGS, "info: {status: superseded}")
        .revision("web", 2, SETTINGS, "")
        .installed("web", SETTINGS)
        .edit("kubectl-edit", "ConfigMap/settings", "data: {mode: debug}")
}

#[test]
fn edit_shows_from_every_revision_and_either_way_round() {
    let mut scene = upgraded_and_edited();
    for stored in [Side::Declared, Side::Revision(1), Side::Revision(2)] {
        assert_eq!(
            diff(&mut scene, stored, Side::Live),
            (true, vec!["data.mode: live -> debug".into()])
        );
        assert_eq!(
            diff(&mut scene, Side::Live, stored),
            (true, vec!["data.mode: debug -> live".into()])
        );
    }
}

#[test]
fn ignored_edit_counts_from_no_revision() {
    let mut scene = upgraded_and_edited();
    scene.options.ignores = vec![IgnoreRule {
        path: Some("data.mode".into()),
        ..IgnoreRule::default()
    }]
    .into();
    for stored in [Side::Declared, Side::Revision(1)] {
        assert!(!diff(&mut scene, stored, Side::Live).0 && !diff(&mut scene, Side::Live, stored).0);
    }
}
