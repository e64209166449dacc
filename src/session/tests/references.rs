//! Every way in which a pod refers to something, and what looking for it costs.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{SETTINGS, Scene, WEB};
use crate::feed::{Detail, Need};
use crate::rules::ignore::IgnoreRule;

/// The manifest of a Deployment with these further fields in its pod and in its container.
fn manifest(pod: &str, container: &str) -> String {
    WEB.replace(
        "spec: {containers: [{name: app,",
        &format!("spec: {{{pod} containers: [{{name: app, {container}"),
    )
}

fn using(pod: &str, container: &str) -> Scene {
    Scene::new().release("web", &manifest(pod, container))
}

fn mounting(source: &str) -> Scene {
    using(
        &format!("volumes: [{{name: v, {source}}}],"),
        "volumeMounts: [{name: v, mountPath: /v}],",
    )
}

const FROM_SETTINGS: &str = "env: [{name: MODE, valueFrom: {configMapKeyRef: {name: settings, key: mode}}}],";

#[test]
fn each_required_reference_is_missed() {
    for (mut scene, missing) in [
        (using("serviceAccountName: runner,", ""), "ServiceAccount runner"),
        (
            using(
                "initContainers: [{name: init, envFrom: [{secretRef: {name: keys}}]}],",
                "",
            ),
            "Secret keys",
        ),
        (using("", FROM_SETTINGS), "ConfigMap settings"),
        (mounting("secret: {secretName: keys}"), "Secret keys"),
        (
            mounting("projected: {sources: [{configMap: {name: settings}}]}"),
            "ConfigMap settings",
        ),
        (
            mounting("csi: {driver: d, nodePublishSecretRef: {name: keys}}"),
            "Secret keys",
        ),
        (
            mounting("persistentVolumeClaim: {claimName: data}"),
            "PersistentVolumeClaim data",
        ),
        (
            mounting("configMap: {name: settings, items: [{key: other}]}").live("kubectl-create", SETTINGS),
            "key other",
        ),
    ] {
        scene.finds(&[&format!("reference-missing Deployment/web {missing}")]);
    }
}

#[test]
fn what_no_pod_waits_for_is_quiet() {
    mounting("secret: {secretName: keys, optional: true}").finds(&[]);
    mounting("configMap: {name: kube-root-ca.crt}").finds(&[]);
    using(
        "imagePullSecrets: [{name: registry}], volumes: [{name: v, secret: {secretName: keys}}],",
        "",
    )
    .finds(&[]);
}

#[test]
fn secret_that_a_declared_resource_is_to_make_gets_time() {
    let certificate =
        "{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: c}, spec: {secretName: keys}}";
    let all = format!(
        "{}---\n{certificate}",
        manifest("", "envFrom: [{secretRef: {name: keys}}],")
    );
    Scene::new().release("web", &all).finds(&[]);
    let old = Scene::new().revision("web", 1, &all, "info: {last_deployed: '2020-01-01T00:00:00Z'}");
    old.installed("web", &all).finds(&["reference-missing keys"]);
}

#[test]
fn loss_of_a_declared_object_or_key_is_one_finding() {
    let declared = || Scene::new().release("web", &format!("{}---\n{SETTINGS}", manifest("", FROM_SETTINGS)));
    declared().delete("ConfigMap/settings").finds(&["drift-missing"]);
    declared()
        .edit("kubectl-edit", "ConfigMap/settings", "data: {mode: null}")
        .finds(&["drift-changed"]);
}

#[test]
fn ignoring_the_loss_does_not_hide_that_no_pod_can_start() {
    let ignoring = || {
        let mut scene = Scene::new().release("web", &format!("{}---\n{SETTINGS}", manifest("", FROM_SETTINGS)));
        scene.options.ignores = Arc::new(vec![IgnoreRule {
            kind: Some("ConfigMap".into()),
            ..IgnoreRule::default()
        }]);
        scene
    };
    let edited = |patch| ignoring().edit("kubectl-edit", "ConfigMap/settings", patch);
    edited("data: {mode: debug}").finds(&[]);
    edited("data: {mode: null}").finds(&["reference-missing Deployment/web key mode"]);
    ignoring()
        .delete("ConfigMap/settings")
        .finds(&["reference-missing Deployment/web settings"]);
}

#[test]
fn healthy_workload_costs_no_list_of_its_pods_and_no_request_for_what_it_refers_to() {
    let status = "status: {replicas: 2, updatedReplicas: 2, readyReplicas: 2}";
    let scene = Scene::new()
        .live("kubectl-create", SETTINGS)
        .release("web", &manifest("", FROM_SETTINGS));
    let made = format!("metadata: {{creationTimestamp: '{}'}}", Timestamp::now());
    let mut scene = scene
        .edit("helm", "Deployment/web", &made)
        .edit("controller", "Deployment/web", status);
    scene.finds(&[]);
    for need in &scene.needs {
        match need {
            Need::Get { address, .. } => assert_ne!(address.name, "settings"),
            Need::List(query) if query.resource.kind == "Pod" => {
                assert!(
                    query.detail == Detail::Metadata && query.selector.contains("!pod-template-hash"),
                    "{query:?}"
                );
            }
            Need::List(query) => assert_ne!(query.resource.kind, "Event"),
            _ => {}
        }
    }
}

#[test]
fn only_a_revision_that_changes_what_pods_read_leaves_them_stale() {
    let upgraded = |container: &str, settings: &str| {
        let [old, new] = [SETTINGS, settings].map(|it| format!("{}---\n{it}", manifest("", container)));
        let started = Timestamp::now() - SignedDuration::from_hours(1);
        let pod = format!(
            "{{apiVersion: v1, kind: Pod, metadata: {{name: web-1, labels: {{app: web}}}},
            status: {{phase: Running, startTime: '{started}'}}}}"
        );
        let scene = Scene::new()
            .revision("web", 1, &old, "info: {status: superseded}")
            .revision("web", 2, &new, "");
        scene.installed("web", &new).live("kubelet", &pod)
    };
    upgraded(FROM_SETTINGS, &SETTINGS.replace("live", "debug")).finds(&["not-rolled-out settings restart"]);
    upgraded(FROM_SETTINGS, &SETTINGS.replace("mode: live", "mode: live, other: new")).finds(&[]);
    upgraded(
        FROM_SETTINGS,
        &SETTINGS.replace("name: settings", "name: settings, labels: {chart: v2}"),
    )
    .finds(&[]);
}
