//! Comparisons without a schema. The lab's cases cover the same ground with the real server's.

use super::*;
use crate::yaml;

#[track_caller]
fn check_kind(group: &str, declared: &str, live: &str, expected: &[&str]) {
    let (declared, live) = (yaml::parse(declared).unwrap(), yaml::parse(live).unwrap());
    let found = compare(
        &ObjectKey::new(group, "Thing", "", ""),
        Schema::UNKNOWN,
        &declared,
        &live,
    );
    let found: Vec<_> = found
        .iter()
        .map(|difference| format!("{:?} {}", difference.kind, difference.path))
        .collect();
    assert_eq!(found, expected);
}

#[track_caller]
fn check(declared: &str, live: &str, expected: &[&str]) {
    check_kind("apps", declared, live, expected);
}

#[test]
fn quantity_respelled_by_the_server_is_equal_but_only_in_quantity_fields() {
    check("limits: {cpu: 0.5}", "limits: {cpu: 500m}", &[]);
    check(
        "env: [{name: A, value: '0.5'}]",
        "env: [{name: A, value: 500m}]",
        &["Changed env[A].value"],
    );
}

#[test]
fn zero_is_dropped_except_where_absence_means_something_else() {
    check("{hostPID: false, args: [], x: {y: ''}}", "{}", &[]);
    check(
        "automountServiceAccountToken: false",
        "{}",
        &["Removed automountServiceAccountToken"],
    );
    check("securityContext: {runAsUser: 0}", "{}", &["Removed securityContext"]);
    check("data: {a: '', b: x}", "data: {b: x}", &["Removed data.a"]);
    check("ingress: [{}]", "{}", &["Removed ingress"]);
}

#[test]
fn default_is_no_addition_and_fills_a_declared_zero() {
    check(
        "ports: [{containerPort: 80}]",
        "ports: [{containerPort: 80, protocol: TCP}]",
        &[],
    );
    check(
        "{image: a, imagePullPolicy: ''}",
        "{image: a, imagePullPolicy: Always}",
        &[],
    );
    check(
        "image: 'a:1'",
        "{image: 'a:1', imagePullPolicy: Always}",
        &["Added imagePullPolicy"],
    );
}

#[test]
fn port_with_a_new_number_is_one_change() {
    let (declared, live) = (
        "ports: [{name: a, containerPort: 80}]",
        "ports: [{name: a, containerPort: 81, protocol: TCP}]",
    );
    check(declared, live, &["Changed ports[80/TCP].containerPort"]);
}

#[test]
fn port_with_a_new_number_keeps_its_default_target() {
    let live = "spec: {ports: [{name: a, port: 81, targetPort: 80}]}";
    check(
        "spec: {ports: [{name: a, port: 80}]}",
        live,
        &["Changed spec.ports[80/TCP].port"],
    );
}

#[test]
fn port_with_the_number_of_another_is_one_change() {
    let ports = |second| format!("ports: [{{name: a, containerPort: 80}}, {{name: b, containerPort: {second}}}]");
    check(&ports(81), &ports(80), &["Changed ports[81/TCP].containerPort"]);
}

#[test]
fn limits_that_the_server_derives_are_no_additions() {
    let live = |amount| format!("spec: {{limits: [{{max: {{cpu: '2'}}, default: {{cpu: {amount}}}}}]}}");
    let declared = "spec: {limits: [{max: {cpu: 2000m}}]}";
    check(declared, &live("'2'"), &[]);
    check(declared, &live("'1'"), &["Added spec.limits[0].default"]);
}

#[test]
fn empty_storage_class_means_something_in_a_claim_but_not_in_a_volume() {
    let declared = yaml::parse("spec: {storageClassName: ''}").unwrap();
    let differences = |kind| {
        compare(
            &ObjectKey::new("", kind, "", ""),
            Schema::UNKNOWN,
            &declared,
            &Value::Null,
        )
        .len()
    };
    assert_eq!(
        [differences("PersistentVolumeClaim"), differences("PersistentVolume")],
        [1, 0]
    );
}

#[test]
fn one_alternative_for_another_is_one_change() {
    check(
        "env: [{name: A, valueFrom: {fieldRef: {fieldPath: x}}}]",
        "env: [{name: A, value: b}]",
        &["Changed env[A]"],
    );
    check(
        "volumes: [{name: a, secret: {secretName: b}}]",
        "volumes: [{name: a, emptyDir: {}}]",
        &["Changed volumes[a]"],
    );
    check(
        "target: {averageValue: 1Gi}",
        "target: {averageUtilization: 80}",
        &["Changed target"],
    );
    check(
        "volumes: [{name: a, emptyDir: null}]",
        "volumes: [{name: a, emptyDir: {}}]",
        &[],
    );
}

#[test]
fn order_matters_in_args_and_custom_lists_but_not_in_rules() {
    check("args: [a, b]", "args: [b, a]", &["Reordered args"]);
    check("args: [a, b]", "args: [a, x, b]", &["Added args"]);
    check(
        "rules: [{verbs: [get, list]}, {x: 1}]",
        "rules: [{x: 1}, {verbs: [list, get]}]",
        &[],
    );
    check_kind(
        "example.com",
        "rules: [{a: 1}, {b: 1}]",
        "rules: [{b: 1}, {a: 1}]",
        &["Reordered rules"],
    );
}

#[test]
fn item_inserted_in_an_unkeyed_list_does_not_shift_the_others() {
    let live = "subjects: [{kind: User, name: x}, {kind: User, name: a, apiGroup: rbac.authorization.k8s.io}]";
    check("subjects: [{kind: User, name: a}]", live, &["Added subjects[x]"]);
}

#[test]
fn duration_is_compared_by_length_in_custom_resources_only() {
    check_kind(
        "example.com",
        "{every: 1.5h, wait: 90s}",
        "{every: 1h30m0s, wait: 1m31s}",
        &["Changed wait"],
    );
    check("every: 1h", "every: 60m", &["Changed every"]);
}

#[test]
fn deeply_nested_lists_take_linear_time() {
    let nest = |leaf: &str| format!("{}{leaf}{}", "{a: [".repeat(40), "]}".repeat(40));
    check_kind(
        "example.com",
        &nest("{x: 1}"),
        &nest("{x: 2}"),
        &[&format!("Changed {}x", "a[0].".repeat(40))],
    );
}
