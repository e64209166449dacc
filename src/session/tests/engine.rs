//! The engine keeps results current, and calls nothing checked before its facts have arrived.

use std::sync::Arc;

use super::{SETTINGS, Scene, WEB};
use crate::feed::Need;
use crate::model::{Cause, SourceId, SourceKind};
use crate::sources::helm::record::Depth;
use crate::view::{Answer, Coverage, Question};

#[test]
fn finding_comes_and_goes_with_the_edit() {
    let mut scene = Scene::new().release("web", SETTINGS);
    scene.finds(&[]);
    scene = scene.edit("kubectl-edit", "ConfigMap/settings", "data: {mode: debug}");
    scene.finds(&["drift-changed data.mode"]);
    scene
        .edit("kubectl-edit", "ConfigMap/settings", "data: {mode: live}")
        .finds(&[]);
}

#[test]
fn change_to_one_release_leaves_the_others_row_alone_and_asks_only_for_its_chart() {
    let mut scene = Scene::new().release("one", SETTINGS).release("two", WEB);
    let (before, needs) = (scene.overview(), scene.needs.len());
    scene = scene.edit("kubectl-edit", "ConfigMap/settings", "data: {mode: debug}");
    let after = scene.overview();
    assert!(before.sources[0] != after.sources[0] && Arc::ptr_eq(&before.sources[1], &after.sources[1]));
    let asked = &scene.needs[needs..];
    assert!(
        matches!(asked, [Need::Record { key, depth: Depth::Whole, .. }] if key.name.ends_with(".one.v1")),
        "{asked:?}"
    );

    let needs = scene.needs.len();
    scene = scene.edit("kubectl-edit", "ConfigMap/settings", "data: {mode: test}");
    scene.overview();
    assert_eq!(scene.needs[needs..], []);
}

#[test]
fn release_is_loading_until_its_objects_arrive() {
    let mut scene = Scene::new().release("web", WEB).delete("Service/web");
    scene.held_back = Some("Service");
    let overview = scene.overview();
    assert!(!overview.settled && overview.sources[0].coverage == Coverage::Loading);
    assert!(overview.sources[0].findings.is_empty());
    scene.held_back = None;
    scene.finds(&["drift-missing Service/web"]);
}

#[test]
fn release_appears_and_leaves_while_watching() {
    let mut scene = Scene::new();
    assert!(scene.overview().sources.is_empty());
    scene = scene.release("web", SETTINGS);
    assert_eq!(scene.finds(&[]).overview().sources.len(), 1);
    scene = scene
        .delete("ConfigMap/settings")
        .delete("Secret/sh.helm.release.v1.web.v1");
    assert!(scene.overview().sources.is_empty());
}

/// The autoscalers are only consulted, and the rule drops the failure without a word.
#[test]
fn failed_lookup_reaches_the_user_whatever_its_caller_does() {
    let scaled = |cause| {
        let scene = Scene::new()
            .release("web", WEB)
            .refuse("HorizontalPodAutoscaler", cause);
        scene
            .edit("kubectl", "Deployment/web", "spec: {replicas: 5}")
            .overview()
    };
    let unreachable = scaled(Cause::Unreachable);
    assert!(unreachable.sources[0].coverage == Coverage::Partial && !unreachable.is_complete());
    let forbidden = scaled(Cause::Forbidden);
    assert!(
        forbidden
            .notes
            .iter()
            .any(|note| note.starts_with("Not consulted") && note.contains("Autoscaler"))
    );
}

#[test]
fn namespace_that_does_not_exist_is_a_gap() {
    let mut scene = Scene::new().live(
        "kubectl-create",
        "{apiVersion: v1, kind: Namespace, metadata: {name: empty}}",
    );
    scene.options.scope.namespaces = vec!["empty".into(), "mistyped".into()];
    scene.has_gaps(&["mistyped does not exist"]);
}

#[test]
fn timeline_pairs_a_revision_with_the_one_that_pruning_left() {
    let mut scene = Scene::new()
        .revision("web", 1, SETTINGS, "")
        .revision("web", 4, WEB, "info: {status: failed}");
    let source = Some(SourceId::new(SourceKind::Helm, "shop", "web"));
    let answer = scene.ask(Question::Timeline { source, since: None });
    let Answer::Timeline(timeline) = &*answer else {
        panic!("{answer:?}")
    };
    let pairs: Vec<_> = timeline
        .entries
        .iter()
        .map(|entry| (entry.previous, entry.revision))
        .collect();
    assert_eq!(pairs, [(Some(1), Some(4)), (None, Some(1))]);
}
