//! Finds objects that two sources declare. They overwrite each other, and removing either source deletes the object.
//!
//! It also finds objects that exist already, and that Helm will refuse to take into a release.

use super::{Check, Findings};
use crate::model::{Fix, NextApply, Object, Rule, SourceId, SourceKind};
use crate::sources::profile::Membership;
use crate::sources::selectors;
use crate::sources::{self, Member, claims};

pub(super) fn check(check: &Check, findings: &mut Findings) {
    let source = check.source;
    if [SourceKind::Kubectl, SourceKind::File].contains(&source.id.kind) {
        return;
    }
    for object in &check.declared {
        let (own, foreign) = marks(check, object.live);
        // Where the object is labelled for both sources, each sees the other, and one of them reports it.
        let foreign = foreign
            .into_iter()
            .filter(|marks| own.is_empty() || marks.kind > source.id.kind);
        let Some(rival) = declarer_among(check, object.live, foreign) else {
            continue;
        };
        let key = &object.member.key;
        let [ours, theirs] = [&source.id, &rival].map(|id| format!("{} {id}", noun(id.kind)));
        let keep = source.profile().keep.first().map_or_else(String::new, |(mark, value)| {
            format!(
                " Annotate it with {mark}={value} first, so that dropping it from {} does not delete it.",
                source.id.name
            )
        });
        findings
            .report(
                Rule::OwnershipConflict,
                format!("{key} is also {}'s", rival.name),
                format!("Both {ours} and {theirs} declare {key}."),
            )
            .on(object.member)
            .note(
                "Note",
                "Each apply overwrites the other's, and removing either source deletes the object.",
            )
            .fix(format!("Declare it in one source only.{keep}"));
    }
}

/// Reports an object that the next revision adds, and that exists without the release's marks.
pub(super) fn report_foreign(check: &Check, member: &Member, findings: &mut Findings) {
    let applier = check.source.applier_of(member);
    let (key, Some(helm), Some(live)) = (&member.key, applier.helm(), member.live()) else {
        return;
    };
    let is_anothers = |marks: &SourceId| {
        marks.name != helm.release || marks.kind == SourceKind::Helm && marks.namespace != helm.namespace
    };
    let holder = claims::marks(live)
        .into_iter()
        .find(|marks| marks.kind.profile().membership == Membership::Listed && is_anothers(marks));
    let state = holder.as_ref().map_or("exists already".into(), |id| {
        format!("belongs to {} {id}", noun(id.kind))
    });
    let message = format!(
        "{key} {state}, so Helm refuses to take it into release {}, and the upgrade fails.",
        helm.release
    );
    let marks = helm.marks().map(|(_, key, value)| format!("{key}={value}"));
    let fix = if holder.is_some() {
        Fix::prose("Give it another name in the chart, or have its present owner give it up first.")
    } else {
        let kubectl = |verb, marks: &[&str]| check.kubectl(&[verb, "--overwrite"], key, &member.api_version, marks);
        Fix::command(kubectl("label", &[&marks[0]]))
            .then_command(kubectl("annotate", &[&marks[1], &marks[2]]))
            .effect("lets Helm adopt it: the upgrade then overwrites it, and an uninstall deletes it")
    };
    let finding = findings
        .report(Rule::OwnershipConflict, format!("{key} {state}"), message)
        .on(member);
    finding.note(
        "Note",
        format!("Helm adopts an object only if it has {}.", marks.join(", ")),
    );
    finding.next_apply(NextApply::Fails).fix(fix);
}

/// Reports an object of a rollback's target that exists, though the newest revision does not declare it.
pub(super) fn report_unknown_to_helm(check: &Check, member: &Member, findings: &mut Findings) {
    let key = &member.key;
    let message =
        format!("{key} exists, and the newest revision does not declare it, so Helm 3 stops the rollback there.");
    let place = check.source.profile().place_to_edit;
    let finding = findings.report(
        Rule::OwnershipConflict,
        format!("{key} is not in the newest revision"),
        message,
    );
    finding.on(member).next_apply(NextApply::Fails);
    finding.fix(format!(
        "Upgrade to the earlier version of {place} instead: an upgrade adopts the object."
    ));
}

/// Another source that has marked the object, and declares it.
pub(super) fn other_declarer(check: &Check, object: &Object) -> Option<SourceId> {
    declarer_among(check, object, marks(check, object).1)
}

fn declarer_among(check: &Check, object: &Object, marks: impl IntoIterator<Item = SourceId>) -> Option<SourceId> {
    marks
        .into_iter()
        .flat_map(|marks| sources_of(check, object, marks))
        .find(|rival| declares(check, rival, object))
}

/// The source's own marks on the object, and those of other sources.
fn marks(check: &Check, object: &Object) -> (Vec<SourceId>, Vec<SourceId>) {
    let source = check.source;
    let installed_into = source
        .release
        .as_ref()
        .and_then(|release| release.declared)
        .map(|record| &record.namespace);
    let is_own = |marks: &SourceId| {
        (marks.kind, &marks.name) == (source.id.kind, &source.id.name)
            && (marks.kind == SourceKind::Argocd
                || marks.namespace == source.id.namespace
                || installed_into.is_none_or(|it| *it == marks.namespace))
    };
    claims::marks(object)
        .into_iter()
        .filter(|marks| marks.kind != SourceKind::Kubectl)
        .partition(is_own)
}

/// Returns the sources that the marks may stand for, since marks do not always say where their source is kept.
fn sources_of(check: &Check, object: &Object, marks: SourceId) -> Vec<SourceId> {
    match marks.kind {
        SourceKind::Argocd => {
            let applications = check.cluster.applications_listing(&object.key).into_iter();
            applications
                .filter(|application| application.key.name == marks.name)
                .filter_map(claims::defined)
                .collect()
        }
        SourceKind::Helm => {
            let beside = object
                .label(selectors::FLUX_RELEASE_NAMESPACE)
                .map(|namespace| SourceId::new(marks.kind, namespace, &marks.name));
            [marks].into_iter().chain(beside).collect()
        }
        _ => vec![marks],
    }
}

/// Whether the rival declares the object. A source that is known by its marks alone proves nothing: the marks may be
/// left over from a migration.
fn declares(check: &Check, rival: &SourceId, object: &Object) -> bool {
    let rival = sources::resolve(check.cluster, rival, None);
    let is_known = rival.release.is_some() || rival.id.kind != SourceKind::Helm && rival.definition().is_some();
    is_known && rival.declares(&object.key)
}

fn noun(kind: SourceKind) -> &'static str {
    match kind {
        SourceKind::Argocd => "Application",
        SourceKind::Flux => "Kustomization",
        SourceKind::Helm | SourceKind::Kubectl | SourceKind::File => "release",
    }
}
