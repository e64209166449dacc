//! What is made of Argo CD's and Flux's status. The lab holds the same against the real Argo CD.

use jiff::Timestamp;

use super::{SETTINGS, Scene};
use crate::model::Cause;

/// An Application whose one object has that verdict. `status` is merged into its status.
fn application(verdict: &str, status: &str) -> Scene {
    let application = format!(
        "{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: cart}},
          status: {{sync: {{status: {verdict}, revision: aaaaaaa}}, history: [{{id: 1, revision: aaaaaaa}}],
            resources: [{{version: v1, kind: ConfigMap, namespace: shop, name: settings, status: {verdict}}}]}}}}"
    );
    let tracked = "name: settings, annotations: {argocd.argoproj.io/tracking-id: 'cart:/ConfigMap:shop/settings'}";
    let scene = Scene::new().applied("argocd-controller", &SETTINGS.replace("name: settings", tracked));
    scene.live("argocd-server", &application).edit(
        "argocd-controller",
        "Application/cart",
        &format!("status: {{{status}}}"),
    )
}

#[test]
fn out_of_sync_says_whether_the_commit_moved() {
    application("Synced", "").finds(&[]);
    application("OutOfSync", "").finds(&["out-of-sync ConfigMap/settings no new commit"]);
    application("OutOfSync", "sync: {revision: bbbbbbb}").finds(&["out-of-sync bbbbbbb aaaaaaa"]);
}

#[test]
fn hand_edit_explains_out_of_sync() {
    application("OutOfSync", "")
        .edit("kubectl-edit", "ConfigMap/settings", "data: {mode: b}")
        .finds(&["drift-changed"]);
}

#[test]
fn synced_vouches_only_for_a_change_that_came_before_it() {
    let edited = |time: &str| {
        application("Synced", &format!("reconciledAt: '{time}'")).edit(
            "kubectl-edit",
            "ConfigMap/settings",
            "data: {mode: b}",
        )
    };
    edited("2999-01-01T00:00:00Z").finds(&[]);
    edited("2020-01-01T00:00:00Z").finds(&["drift-changed"]);
}

#[test]
fn sync_is_quiet_until_it_has_run_too_long_or_is_being_retried() {
    let running = |fields: &str| application("OutOfSync", &format!("operationState: {{phase: Running, {fields}}}"));
    running(&format!("startedAt: '{}'", Timestamp::now())).finds(&[]);
    running("startedAt: '2020-01-01T00:00:00Z'").finds(&["release-stuck"]);
    running("retryCount: 2, message: refused").finds(&["release-failed refused"]);
}

#[test]
fn failed_hook_counts_though_the_application_is_synced() {
    let failed = |revision| {
        let hook = "{status: Synced, hookType: PostSync, hookPhase: Failed, message: smoke}";
        application(
            "Synced",
            &format!("operationState: {{phase: Failed, syncResult: {{revision: {revision}, resources: [{hook}]}}}}"),
        )
    };
    failed("aaaaaaa").finds(&["release-failed smoke"]);
    failed("bbbbbbb").finds(&[]);
}

#[test]
fn application_that_cannot_be_compared_or_read_is_a_gap() {
    application("Unknown", "")
        .finds(&["release-failed"])
        .has_gaps(&["cannot compare"]);
    application("Synced", "")
        .refuse("Application", Cause::Forbidden)
        .finds(&[])
        .has_gaps(&["Application forbidden"]);
}

#[test]
fn objects_whose_manifests_are_unknown_are_never_said_to_match() {
    let labels = "labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: hub}";
    let mut scene = Scene::new().live(
        "kustomize-controller",
        &SETTINGS.replace("name: settings", &format!("name: a, {labels}")),
    );
    let overview = scene.finds(&[]).has_gaps(&[]).overview();
    assert_eq!(overview.sources[0].evidence(), "1 object applied by Flux; no hand edit");
    assert!(
        overview.notes[0].contains("not on this cluster"),
        "{:?}",
        overview.notes
    );
}
