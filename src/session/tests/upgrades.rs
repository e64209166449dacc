//! The rules about charts and values, the table of errors, and the values that keep a hand edit.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::{SETTINGS, Scene};
use crate::model::{Map, Rule, Value};
use crate::view::{Answer, Finding, Question, Side, Subject};
use crate::yaml;

/// The parts of a record that these tests vary. The values are YAML.
#[derive(Clone, Copy, Default)]
struct Revision<'a> {
    version: &'a str,
    template: &'a str,
    defaults: &'a str,
    values: &'a str,
    crds: &'a str,
    hook: &'a str,
    description: &'a str,
}

impl Revision<'_> {
    fn record(self, status: &str) -> String {
        let file = |name: &str, text: &str| json!([{"name": name, "data": BASE64_STANDARD.encode(text)}]);
        let value = |text: &str| {
            Some(yaml::parse(text).unwrap())
                .filter(|it| !it.is_null())
                .unwrap_or(Value::Map(Map::default()))
        };
        let chart = json!({"metadata": {"version": self.version}, "values": value(self.defaults),
            "templates": file("templates/a.yaml", self.template), "files": file("crds/a.yaml", self.crds)});
        let hooks = json!([{"path": "web/templates/a.yaml", "manifest": self.hook}]);
        let info = json!({"status": status, "description": self.description});
        json!({"chart": chart, "config": value(self.values), "hooks": hooks, "info": info}).to_string()
    }

    fn deploy(self, manifest: &str) -> Scene {
        self.deploy_as(Scene::new(), 1, manifest)
    }

    fn deploy_as(self, scene: Scene, number: u32, manifest: &str) -> Scene {
        scene
            .revision("web", number, &sourced(manifest), &self.record("deployed"))
            .installed("web", manifest)
    }
}

fn sourced(manifest: &str) -> String {
    manifest
        .split("---\n")
        .flat_map(|document| ["---\n# Source: web/templates/a.yaml\n", document])
        .collect()
}

fn findings(scene: &mut Scene, rule: Rule) -> Vec<Finding> {
    scene.overview().sources[0]
        .findings
        .iter()
        .filter(|finding| finding.rule == rule)
        .cloned()
        .collect()
}

#[test]
fn key_is_unused_only_where_nothing_can_read_it_and_a_near_miss_is_read() {
    let check = |template, defaults, values, expected: &[&str]| {
        Revision {
            template,
            defaults,
            values,
            ..Revision::default()
        }
        .deploy(SETTINGS)
        .finds(expected);
    };
    let reads = "{{ with .Values.db }}{{ .enabled }}{{ end }}";
    check(reads, "", "db: {enable: true}", &["value-unused db.enable db.enabled"]);
    check(reads, "", "DB: {enabled: true}", &["value-unused DB"]);
    check(
        reads,
        "db: {enable: true, enabled: false}",
        "db: {enable: true}",
        &["value-unused db.enable"],
    );
    check(
        "{{ .Values.api.replicas }}",
        "api: {replicas: 1}",
        "replicas: 3",
        &["value-unused api.replicas"],
    );
    check(reads, "", "db: {colour: blue}", &[]);
    check(reads, "", "db: {enable: true, enabled: true}", &[]);
    check(reads, "db: {global: {}}", "db: {enable: true}", &[]);
    check(reads, "note: '{{ .Values.db.enable }}'", "db: {enable: true}", &[]);
    check(
        &format!("{reads}{{{{ include \"library.db\" .Values.db }}}}"),
        "",
        "db: {enable: true}",
        &[],
    );
}

#[test]
fn exponent_is_mangled_only_where_a_value_has_that_number() {
    let check = |values, manifest: &str, expected: &[&str]| {
        Revision {
            values,
            ..Revision::default()
        }
        .deploy(manifest)
        .finds(expected);
    };
    let settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {conf: 'max = 2.5e+06;'}}";
    check(
        "limits: {max: 2500000}",
        settings,
        &["number-mangled ConfigMap/a data.conf limits.max"],
    );
    check("limits: {max: 5000000}", settings, &[]);
    check("{max: '2.5e+06', other: 2500000}", settings, &[]);
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {pin: '1.2345678e+07'}}";
    let mut scene = Revision {
        values: "pin: 12345678",
        ..Revision::default()
    }
    .deploy(secret);
    assert!(!format!("{:?}", findings(&mut scene, Rule::NumberMangled)[0]).contains("2345678"));
}

#[test]
fn definition_is_outdated_unless_the_live_one_is_newer_or_keeps_any_field() {
    let definition = |version: &str, spec: &str| {
        format!(
            "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: gates.a.io}}, spec:
            {{versions: [{{name: {version}, served: true, schema: {{openAPIV3Schema: {{properties: {{spec: {spec}}}}}}}}}]}}}}"
        )
    };
    let wanted = definition("v1beta1", "{properties: {ports: {items: {properties: {tls: {}}}}}}");
    let check = |version, spec, expected: &[&str]| {
        let scene = Revision {
            crds: &wanted,
            ..Revision::default()
        }
        .deploy(SETTINGS);
        scene.live("helm", &definition(version, spec)).finds(expected);
    };
    check(
        "v1beta1",
        "{properties: {ports: {items: {}}}}",
        &["crd-outdated spec.ports.tls --server-side"],
    );
    check("v1alpha1", "{}", &["crd-outdated v1beta1 v1alpha1"]);
    check("v1", "{}", &[]);
    check("v1beta1", "{x-kubernetes-preserve-unknown-fields: true}", &[]);

    let with_definition = Revision {
        crds: &wanted,
        version: "2.0.0",
        ..Revision::default()
    };
    with_definition.deploy(SETTINGS).finds(&[]);
    let earlier = Scene::new().revision("web", 1, SETTINGS, &Revision::default().record("superseded"));
    with_definition
        .deploy_as(earlier, 2, SETTINGS)
        .finds(&["crd-outdated gates.a.io exist"]);
}

#[test]
fn hook_is_left_behind_unless_the_next_one_has_another_name() {
    let hook = |name: &str| {
        format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  annotations: \
            {{helm.sh/hook: 'pre-install,pre-upgrade', helm.sh/hook-delete-policy: hook-failed}}\n"
        )
    };
    let check = |name_in_template, expected: &[&str]| {
        let scene = Revision {
            hook: &hook("setup-1"),
            template: &hook(name_in_template),
            ..Revision::default()
        };
        scene.deploy(SETTINGS).live("helm", &hook("setup-1")).finds(expected);
    };
    check("setup-1", &["hook-left-behind ConfigMap/setup-1 delete"]);
    check("setup-{{ .Release.Revision }}", &[]);
    check("setup-{{ randAlpha 1 }}", &[]);
    check("setup-{{ now | unixEpoch }}", &[]);
}

#[test]
fn upgrade_is_a_surprise_only_where_its_command_does_not_say_what_it_did() {
    let surprises = |old: Revision, new: Revision| {
        let secret =
            |text| format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: db}}\nstringData: {{pw: {text}}}\n");
        let scene = Scene::new().revision("web", 1, &sourced(&secret("first")), &old.record("superseded"));
        let manifest = secret(if new.template.is_empty() { "first" } else { "second" });
        let found = findings(&mut new.deploy_as(scene, 2, &manifest), Rule::UpgradeSurprise);
        found
            .iter()
            .map(|finding| finding.summary.to_string())
            .collect::<Vec<_>>()
            .join("; ")
    };
    let old = Revision {
        version: "1.10.0",
        values: "{a: 1, b: 2, c: 3}",
        defaults: "d: 4",
        ..Revision::default()
    };
    assert_eq!(surprises(old, Revision { values: "c: 5", ..old }), "2 values dropped");
    assert_eq!(
        surprises(
            old,
            Revision {
                values: "{a: 1, b: 2}",
                ..old
            }
        ),
        ""
    );
    assert_eq!(
        surprises(
            old,
            Revision {
                version: "2.0.0",
                values: "new: {a: 1, b: 2, c: 3}",
                ..old
            }
        ),
        ""
    );
    assert_eq!(
        surprises(
            old,
            Revision {
                version: "1.9.0",
                ..old
            }
        ),
        "chart went back to 1.9.0"
    );
    assert_eq!(
        surprises(
            old,
            Revision {
                version: "1.9.0",
                values: "",
                description: "Rollback to 1",
                ..old
            }
        ),
        ""
    );
    let reused = Revision {
        defaults: "{a: 1, b: 2, c: 3, d: 4}",
        ..old
    };
    assert_eq!(
        surprises(
            old,
            Revision {
                version: "2.0.0",
                ..reused
            }
        ),
        "old chart's defaults kept"
    );
    assert_eq!(surprises(old, reused), "");

    let template = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n  pw: {{ .Values.pw | default (randAlpha 9) }}";
    let old = Revision { template, ..old };
    assert_eq!(surprises(old, old), "Secret key pw regenerated");
    assert_eq!(
        surprises(
            old,
            Revision {
                values: "{a: 1, b: 2, c: 3, pw: second}",
                ..old
            }
        ),
        ""
    );
}

#[test]
fn each_known_error_leads_with_its_cause_and_gets_no_rollback() {
    for (error, start) in [
        (
            r#"admission webhook "a.example" denied the request: no"#,
            "The webhook a.example refused",
        ),
        (
            r#"pods "a" is forbidden: exceeded quota: team, requested: pods=1"#,
            "ResourceQuota team has no room",
        ),
        (
            r#"User "ci" cannot create resource "roles" in API group"#,
            "ci may not create roles.",
        ),
        (
            r#"no matches for kind "Gate" in version "a/v1""#,
            "The cluster does not serve Gate at",
        ),
        (
            r#"failed to create resource: namespaces "edge" not found"#,
            "An object goes into namespace edge,",
        ),
        (
            "The order in patch list:\n[map[name:A]]\n doesn't match $setElementOrder list:\n[]",
            "A list, most often",
        ),
        (
            r#"Hook pre-upgrade a.yaml failed: jobs.batch "m" already exists"#,
            "The hook m was still there",
        ),
        (
            r#"ConfigMap "a" in namespace "shop" exists and cannot be imported into the current release: key "meta.helm.sh/release-name" must equal "web": current value is "api""#,
            "ConfigMap a exists already, and belongs to release api.",
        ),
        (
            r#"ClusterRole "a" in namespace "" exists and cannot be imported into the current release: key "meta.helm.sh/release-namespace" must equal "shop": current value is "pay""#,
            "ClusterRole a exists already, and belongs to release pay/web.",
        ),
        (
            r#"Service "a" is invalid: spec.ports[0].port: Invalid value: 0: must be between 1 and 65535"#,
            "The server refused spec.ports[0].port of Service a: must be between 1 and 65535.",
        ),
    ] {
        let failed = Revision {
            description: error,
            ..Revision::default()
        }
        .record("failed");
        let mut scene = Revision::default()
            .deploy(SETTINGS)
            .revision("web", 2, SETTINGS, &failed);
        let finding = &findings(&mut scene, Rule::ReleaseFailed)[0];
        assert!(finding.message.starts_with(start), "{}", finding.message);
        assert!(!finding.fix.as_ref().unwrap().to_string().contains("rollback"));
    }
}

fn workload(name: &str, image: &str, variable: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}}}\nspec:\n  template:\n    spec:\n      containers:\n      \
        - name: app\n        image: \"{image}\"\n        env:\n        - {{name: {variable}, value: \"plain\"}}\n"
    )
}

/// The values that keep an edit of the container, and the template's line.
fn keep(revision: Revision, manifest: &str, image: &str, variable: &str) -> (Option<String>, Option<usize>) {
    let patch =
        format!("spec: {{template: {{spec: {{containers: [{{name: app, image: '{image}', env: [{variable}]}}]}}}}}}");
    let mut scene = revision.deploy(manifest).edit("kubectl-edit", "Deployment/web", &patch);
    let keep = findings(&mut scene, Rule::DriftChanged).remove(0).keep;
    (
        keep.values.map(|values| values.json().to_string()),
        keep.line.map(|(_, line)| line),
    )
}

#[test]
fn edit_is_kept_only_by_values_that_the_template_turns_into_it() {
    let manifest = workload("web", "web:1.0", "MODE");
    let kept = |image_in_template: &str, defaults, image| {
        let template = workload("web", image_in_template, "MODE");
        keep(
            Revision {
                template: &template,
                defaults,
                ..Revision::default()
            },
            &manifest,
            image,
            "{name: MODE, value: plain}",
        )
    };
    let usual = r#"{{ .Values.image.repository }}:{{ .Values.image.tag | default "1.0" }}"#;
    let defaults = "{image: {repository: web}, other: {tag: '1.0'}}";
    assert_eq!(
        kept(usual, defaults, "web:1.10"),
        (Some(r#"{"image":{"tag":"1.10"}}"#.into()), Some(9))
    );
    assert_eq!(
        kept(usual, defaults, "r.io/api:2").0.unwrap(),
        r#"{"image":{"repository":"r.io/api","tag":"2"}}"#
    );
    assert_eq!(kept("web:1.0", defaults, "web:1.1"), (None, Some(9)));
    // A post-renderer has replaced what the template prints, and would do so again.
    assert_eq!(kept(usual, "image: {repository: web, tag: '0.9'}", "web:1.1").0, None);
}

#[test]
fn key_that_also_changes_another_workload_or_shows_a_secret_keeps_nothing() {
    let both = |image| {
        format!(
            "{}---\n{}",
            workload("web", image, "MODE"),
            workload("worker", image, "MODE")
        )
    };
    let shared = Revision {
        template: &both("web:{{ .Values.tag }}"),
        defaults: "tag: '1.0'",
        ..Revision::default()
    };
    assert_eq!(
        keep(shared, &both("web:1.0"), "web:1.1", "{name: MODE, value: plain}"),
        (None, Some(9))
    );

    for (name, expected) in [
        ("MODE", Some(r#"{"setting":"hunter2-x"}"#.to_owned())),
        ("DB_PASSWORD", None),
    ] {
        let manifest = workload("web", "web:1.0", name);
        let template = manifest.replace("plain", "{{ .Values.setting }}");
        let revision = Revision {
            template: &template,
            defaults: "setting: plain",
            ..Revision::default()
        };
        assert_eq!(
            keep(
                revision,
                &manifest,
                "web:1.0",
                &format!("{{name: {name}, value: hunter2-x}}")
            )
            .0,
            expected
        );
    }
}

#[test]
fn defaults_are_shown_beside_the_users_values_with_secrets_hidden() {
    let revision = Revision {
        defaults: "{size: 1, tier: web, password: change-me-1}",
        values: "size: 3",
        ..Revision::default()
    };
    let mut scene = revision.deploy(SETTINGS);
    let source = scene.overview().sources[0].id.clone();
    let answer = scene.ask(Question::Show {
        source,
        side: Side::Declared,
        subject: Subject::Defaults,
        object: None,
    });
    let Answer::Document(document) = &*answer else {
        panic!("{answer:?}")
    };
    let lines: Vec<_> = document.sections[0].lines.iter().map(|line| &*line.text).collect();
    assert_eq!(lines, ["password: (same, hidden)", "size: 1", "size: 3", "tier: web"]);
}

#[test]
fn stateful_set_gets_one_fix_and_no_command_where_its_data_would_be_left() {
    let set = |app: &str, claim: &str| {
        format!(
            "{{apiVersion: apps/v1, kind: StatefulSet, metadata: {{name: db}}, spec: {{serviceName: {app}, selector: {{matchLabels: {{app: {app}}}}},
            template: {{metadata: {{labels: {{app: {app}}}}}, spec: {{containers: [{{name: db, image: db}}]}}}}, volumeClaimTemplates: [{{metadata: {{name: {claim}}}}}]}}}}"
        )
    };
    let fix = |wanted: &str| {
        let mut scene =
            Scene::new()
                .release("web", &set("db", "data"))
                .revision("web", 2, wanted, "info: {status: failed}");
        let found = findings(&mut scene, Rule::ImmutableChange);
        assert_eq!(found.len(), 1);
        found[0].fix.clone().unwrap()
    };
    let renamed = fix(&set("nats", "store"));
    assert!(
        !renamed.has_command() && renamed.to_string().contains("new, empty claims store-db-N"),
        "{renamed}"
    );
    let relabelled = fix(&set("nats", "data")).to_string();
    assert!(
        relabelled.contains("stops its pods") && !relabelled.contains("orphan"),
        "{relabelled}"
    );
}
