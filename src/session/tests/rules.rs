//! Each rule fires on its fault, and stays quiet on what only looks like it.

use super::{SETTINGS, Scene, WEB};
use crate::model::Cause;

fn web() -> Scene {
    Scene::new().release("web", WEB)
}

fn labelled(labels: &str) -> String {
    SETTINGS.replace("name: settings", &format!("name: settings, labels: {labels}"))
}

/// A record's overrides for a chart with one template, whose text is in base64.
fn chart(version: &str, template: &str) -> String {
    format!("chart: {{metadata: {{version: '{version}'}}, templates: [{{name: templates/a.yaml, data: {template}}}]}}")
}

#[test]
fn release_as_it_was_installed_raises_nothing() {
    let mut scene = web();
    scene.finds(&[]).has_gaps(&[]);
    assert_eq!(scene.overview().sources[0].evidence(), "2 of 2 objects match");
}

#[test]
fn changed_field_is_drift_unless_an_autoscaler_allows_it() {
    let mut scaled = web().edit("kubectl", "Deployment/web", "spec: {replicas: 5}");
    scaled.finds(&["drift-changed Deployment/web spec.replicas --replicas"]);
    let autoscaler = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
        spec: {scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 5}}";
    let mut allowed = scaled.live("kubectl-autoscale", autoscaler);
    allowed.finds(&[]);
    allowed
        .edit("kubectl", "Deployment/web", "spec: {replicas: 6}")
        .finds(&["drift-changed spec.replicas"]);
}

#[test]
fn addition_is_drift_where_a_person_or_a_script_made_it() {
    let added = |manager| web().edit(manager, "Service/web", "metadata: {labels: {tier: gold}}");
    for manager in ["kubectl-label", "GoogleCloudConsole", "OpenAPI-Generator", "Terraform"] {
        added(manager).finds(&[&format!("drift-added Service/web tier {manager}")]);
    }
    added("service-controller").finds(&[]);
}

#[test]
fn deleted_object_is_missing_and_a_forbidden_one_is_a_gap() {
    web()
        .delete("Service/web")
        .finds(&["drift-missing Service/web rollback"]);
    web()
        .refuse("Service", Cause::Forbidden)
        .finds(&[])
        .has_gaps(&["Service web forbidden"]);
}

#[test]
fn orphan_is_deleted_only_where_a_revision_declared_it() {
    let orphaned = || {
        Scene::new()
            .revision("web", 2, WEB, "")
            .installed("web", WEB)
            .installed("web", SETTINGS)
    };
    orphaned().finds(&["drift-orphan ConfigMap/settings annotate"]);
    let earlier = "info: {status: superseded}";
    orphaned()
        .revision("web", 1, SETTINGS, earlier)
        .finds(&["drift-orphan ConfigMap/settings delete configmap/settings"]);
    let keep = "metadata: {annotations: {helm.sh/resource-policy: keep}}";
    orphaned().edit("helm", "ConfigMap/settings", keep).finds(&[]);
}

#[test]
fn field_that_the_schema_lacks_is_named_with_its_right_spelling() {
    let misspelt = WEB.replace("replicas:", "replica:");
    let installed = WEB.replace("replicas: 2", "replicas: 1");
    Scene::new()
        .revision("web", 1, &misspelt, "")
        .installed("web", &installed)
        .finds(&["field-ignored replica replicas"]);
}

#[test]
fn version_that_flux_rewrote_is_the_cause_of_an_invalid_label() {
    let flux = "helm.toolkit.fluxcd.io/name: web, helm.toolkit.fluxcd.io/namespace: shop";
    let manifest = labelled(&format!("{{chart: web-1.0.0+1, {flux}}}"));
    let failed = "{info: {status: failed}, chart: {metadata: {version: 1.0.0+1}}}";
    Scene::new().revision("web", 1, &manifest, failed).finds(&[
        "chart-version-mutated valuesFiles",
        "label-invalid ConfigMap/settings +",
        "release-failed",
        "drift-missing",
    ]);
}

#[test]
fn other_templates_under_the_same_version_are_a_republished_chart() {
    let upgraded = |version| {
        let first = format!("info: {{status: superseded}}\n{}", chart("1.0.0", "YQ=="));
        Scene::new()
            .revision("web", 1, WEB, &first)
            .revision("web", 2, WEB, &chart(version, "Yg=="))
            .installed("web", WEB)
    };
    upgraded("1.0.0").finds(&["chart-content-changed templates/a.yaml"]);
    upgraded("1.0.1").finds(&[]);
}

#[test]
fn failed_upgrade_names_the_last_good_revision() {
    web()
        .revision("web", 2, WEB, "info: {status: failed, description: boom}")
        .finds(&["release-failed boom Revision 1"]);
}

#[test]
fn pending_upgrade_is_stuck_only_once_it_is_old() {
    web()
        .revision("web", 2, WEB, "info: {status: pending-upgrade}")
        .finds(&[]);
    let old = "info: {status: pending-upgrade, last_deployed: '2020-01-01T00:00:00Z'}";
    web().revision("web", 2, WEB, old).finds(&["release-stuck rollback"]);
}

#[test]
fn pending_upgrade_from_the_future_is_aged_by_the_servers_clock() {
    let mut scene = web().revision(
        "web",
        2,
        WEB,
        "info: {status: pending-upgrade, last_deployed: '2999-01-01T00:00:00Z'}",
    );
    assert!(
        scene
            .finds(&[])
            .overview()
            .notes
            .iter()
            .any(|note| note.contains("in the future"))
    );
    let stored = "metadata: {creationTimestamp: '2020-01-01T00:00:00Z'}";
    scene
        .edit("helm", "Secret/sh.helm.release.v1.web.v2", stored)
        .finds(&["release-stuck"]);
}

#[test]
fn damaged_or_lost_records_are_an_alarm_and_a_gap() {
    let record = "Secret/sh.helm.release.v1.web.v1";
    web()
        .edit("helm", record, "data: {release: AAAA}")
        .finds(&["release-unreadable"])
        .has_gaps(&["revision 1"]);
    web()
        .delete(record)
        .finds(&["release-unreadable Deployment/web --install"])
        .has_gaps(&["records"]);
}

#[test]
fn label_must_be_valid_text() {
    let checked = |labels| {
        Scene::new()
            .applied("kubectl-client-side-apply", SETTINGS)
            .files(&labelled(labels))
    };
    checked("{branch: a/b}").finds(&["label-invalid branch"]);
    checked("{canary: yes}").finds(&["label-not-string canary"]);
    checked("{}").finds(&[]);
}

#[test]
fn null_label_explains_why_all_labels_are_gone() {
    let scene = Scene::new().revision("web", 1, &labelled("{team: pay, zone: null}"), "");
    scene.installed("web", SETTINGS).finds(&["labels-dropped zone"]);
}

#[test]
fn selector_has_to_match_its_own_pods() {
    let mismatched = WEB.replace("matchLabels: {app: web}", "matchLabels: {app: shop}");
    Scene::new()
        .release("web", &mismatched)
        .finds(&["selector-mismatch Deployment/web"]);
}

#[test]
fn service_that_selects_nothing_is_an_alarm_only_beside_a_likely_workload() {
    let selecting = |name, selector| {
        let service = format!("metadata: {{name: {name}}}, spec: {{selector: {selector}");
        Scene::new().release(
            "web",
            &WEB.replace("metadata: {name: web}, spec: {selector: {app: web}", &service),
        )
    };
    selecting("web", "{app: bew}").finds(&["selector-unmatched Service/web"]);
    selecting("front", "{app: web, tier: a}").finds(&["selector-unmatched Service/front"]);
    selecting("front", "{app.kubernetes.io/name: web}").finds(&["selector-unmatched Service/front"]);
    selecting("engines", "{role: engine}").finds(&[]);
    selecting("engines", "{app: engine, instance: main}").finds(&[]);
    selecting("web", "{app: bew}")
        .refuse("Pod", Cause::Forbidden)
        .finds(&[])
        .has_gaps(&["Pods forbidden"]);
}

#[test]
fn failed_revision_that_changes_a_selector_is_an_immutable_change() {
    let changed = WEB
        .replace("matchLabels: {app: web}", "matchLabels: {app: web, v: b}")
        .replace("{labels: {", "{labels: {v: b, ");
    let failed = "info: {status: failed, description: 'web: field is immutable'}";
    web()
        .revision("web", 2, &changed, failed)
        .finds(&["immutable-change spec.selector", "release-failed"]);
}

#[test]
fn exported_object_in_last_applied_blocks_the_next_apply() {
    let budget = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web, resourceVersion: '7'}}";
    Scene::new()
        .applied("kubectl-client-side-apply", budget)
        .finds(&["last-applied-stale resourceVersion"]);
}

#[test]
fn placeholder_in_an_image_is_unresolved() {
    Scene::new()
        .release("web", &WEB.replace("web:1.0", "web:%!s(<nil>)"))
        .finds(&["placeholder-unresolved image"]);
}

#[test]
fn stored_manifest_of_a_removed_api_blocks_upgrades() {
    let budget = "{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: web}}";
    let mut scene = Scene::new()
        .revision("web", 1, budget, "")
        .installed("web", &budget.replace("v1beta1", "v1"));
    scene.finds(&["api-removed policy/v1beta1 mapkubeapis"]);
}

#[test]
fn object_that_two_releases_declare_is_one_conflict() {
    Scene::new()
        .release("one", SETTINGS)
        .release("two", SETTINGS)
        .finds(&["ownership-conflict shop/one shop/two"]);
}
