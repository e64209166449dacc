//! Stories without a schema. The lab holds the same model against the real server.

use super::*;
use crate::model::Resource;
use crate::yaml;

const SERVER_SIDE: Method = Method::ServerSide {
    force: false,
    is_own: &|manager| manager.name == "helm",
};
const FORCED: Method = Method::ServerSide {
    force: true,
    is_own: &|manager| manager.name == "helm",
};

/// `texts` are the old manifest, the new one and the live object. The answer is the refusals, or else the changes.
#[track_caller]
fn check(kind: &str, method: Method, texts: [&str; 3], expected: &[&str]) {
    let [old, new, live] = texts.map(|text| yaml::parse(text).unwrap());
    let (group, kind) = kind.split_once('/').unwrap_or(("", kind));
    let resource = Resource {
        group: group.into(),
        ..Resource::core(kind, "")
    };
    let live = Object::from_json(live.to_json().as_bytes(), &resource).unwrap();
    let (key, schema) = (&live.key, Schema::UNKNOWN);
    let apply = Apply {
        key,
        schema,
        old: &old,
        new: &new,
        live: Some(&live),
        method,
        server_minor: None,
    };
    let Prediction { changes, refusals, .. } = apply.predict();
    let show = |value: &Option<Value>| value.as_ref().map_or("none".into(), ToString::to_string);
    let found: Vec<_> = if refusals.is_empty() {
        changes
            .iter()
            .map(|change| format!("{}: {} > {}", change.path, show(&change.before), show(&change.after)))
            .collect()
    } else {
        let name = |reason: &Reason| format!("{reason:?}").split('(').next().unwrap().to_owned();
        refusals
            .iter()
            .map(|refusal| format!("{} {}", name(&refusal.reason), refusal.path))
            .collect()
    };
    assert_eq!(found, expected);
}

fn owned(spec: &str, managers: &[(&str, &str)]) -> String {
    let entry = |(name, fields): &(&str, &str)| format!("{{manager: {name}, fieldsV1: {{'f:spec': {fields}}}}}");
    let entries: Vec<_> = managers.iter().map(entry).collect();
    format!(
        "{{metadata: {{managedFields: [{}]}}, spec: {spec}}}",
        entries.join(", ")
    )
}

#[test]
fn patch_reverts_an_edit_keeps_an_addition_and_removes_what_left_the_manifest() {
    let old = "spec: {env: [{name: A, value: a}, {name: B, value: b}]}";
    let live = "spec: {env: [{name: A, value: edited}, {name: B, value: b}, {name: DEBUG, value: x}]}";
    let expected = [
        "spec.env[A].value: edited > a",
        r#"spec.env[B]: {"name":"B","value":"b"} > none"#,
    ];
    check(
        "apps/Deployment",
        Method::HelmPatch,
        [old, "spec: {env: [{name: A, value: a}]}", live],
        &expected,
    );
}

#[test]
fn helm_leaves_a_custom_resources_edit_and_kubectl_reverts_it() {
    let texts = ["spec: {a: 1, b: 1}", "spec: {a: 1, b: 2}", "spec: {a: 9, b: 1}"];
    check("example.com/Widget", Method::HelmPatch, texts, &["spec.b: 1 > 2"]);
    check(
        "example.com/Widget",
        Method::KubectlPatch,
        texts,
        &["spec.a: 9 > 1", "spec.b: 1 > 2"],
    );
}

#[test]
fn respelling_and_dropping_a_default_change_nothing() {
    let old = "spec: {limits: {cpu: 500m}, dnsPolicy: ClusterFirst}";
    let new = "spec: {limits: {cpu: 0.5}, hostPID: false, tolerations: []}";
    check("apps/Deployment", Method::HelmPatch, [old, new, old], &[]);
}

#[test]
fn dropped_field_falls_back_to_its_default() {
    let old = "spec: {replicas: 3}";
    check(
        "apps/Deployment",
        Method::HelmPatch,
        [old, "spec: {}", old],
        &["spec.replicas: 3 > 1"],
    );
}

#[test]
fn key_that_leaves_string_data_stays_in_the_secret() {
    let texts = [
        "stringData: {a: YQ==, b: Yg==}",
        "stringData: {a: eA==}",
        "data: {a: YQ==, b: Yg==}",
    ];
    check("Secret", Method::HelmPatch, texts, &["data.a: YQ== > eA=="]);
}

#[test]
fn merged_probe_with_two_handlers_is_refused() {
    let texts = [
        "spec: {}",
        "spec: {readinessProbe: {httpGet: {port: 1}}}",
        "spec: {readinessProbe: {exec: {}}}",
    ];
    check(
        "apps/Deployment",
        Method::HelmPatch,
        texts,
        &["TwoAlternatives spec.readinessProbe"],
    );
}

#[test]
fn repeated_variable_fails_a_patch_only_where_it_upsets_the_order() {
    let old = "spec: {env: [{name: A, value: a}, {name: B, value: b}]}";
    let new = |b| format!("spec: {{env: [{{name: A, value: x}}, {{name: B, value: {b}}}, {{name: A, value: z}}]}}");
    check(
        "apps/Deployment",
        Method::HelmPatch,
        [old, &new("c"), old],
        &["RepeatedKey spec.env"],
    );
    check(
        "apps/Deployment",
        Method::HelmPatch,
        [old, &new("b"), old],
        &["spec.env[A].value: a > z"],
    );
}

#[test]
fn server_side_apply_conflicts_only_over_another_managers_other_value() {
    let live = owned("{replicas: 9}", &[("autoscaler", "{'f:replicas': {}}")]);
    check(
        "apps/Deployment",
        SERVER_SIDE,
        ["", "spec: {replicas: 2}", &live],
        &["Conflict spec.replicas"],
    );
    check(
        "apps/Deployment",
        FORCED,
        ["", "spec: {replicas: 2}", &live],
        &["spec.replicas: 9 > 2"],
    );
    check("apps/Deployment", SERVER_SIDE, ["", "spec: {replicas: 9}", &live], &[]);
}

#[test]
fn server_side_null_conflicts_with_another_managers_zero() {
    let live = owned("{replicas: 0}", &[("kubectl", "{'f:replicas': {}}")]);
    check(
        "apps/Deployment",
        SERVER_SIDE,
        ["", "spec: {replicas: null}", &live],
        &["Conflict spec.replicas"],
    );
}

#[test]
fn server_side_apply_removes_only_what_it_alone_owned() {
    let live = owned(
        "{a: 1, b: 1, c: 1}",
        &[("helm", "{'f:a': {}, 'f:b': {}}"), ("other", "{'f:b': {}}")],
    );
    check(
        "example.com/Widget",
        SERVER_SIDE,
        ["", "spec: {}", &live],
        &["spec.a: 1 > none"],
    );
}

#[test]
fn recreate_meets_the_default_rolling_update_only_server_side() {
    let live = "spec: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%}}}";
    let texts = ["spec: {}", "spec: {strategy: {type: Recreate}}", live];
    check(
        "apps/Deployment",
        SERVER_SIDE,
        texts,
        &["TwoAlternatives spec.strategy"],
    );
    let expected = [
        r#"spec.strategy.rollingUpdate: {"maxSurge":"25%"} > none"#,
        "spec.strategy.type: RollingUpdate > Recreate",
    ];
    check("apps/Deployment", Method::HelmPatch, texts, &expected);
}

#[test]
fn service_keeps_its_address_and_cannot_become_headless() {
    let live = "spec: {clusterIP: 10.0.0.1}";
    check(
        "Service",
        Method::HelmPatch,
        ["spec: {}", "spec: {clusterIP: ''}", live],
        &[],
    );
    check(
        "Service",
        Method::HelmPatch,
        ["spec: {}", "spec: {clusterIP: None}", live],
        &["Immutable spec.clusterIP"],
    );
}
