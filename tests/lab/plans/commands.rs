//! The command itself: its inputs, its exit status, its rights and its words.

use serde_json::Value;

use super::dry_run;
use crate::harness::{Cluster, Trial};
use crate::tests;

pub fn tests() -> Vec<Trial> {
    tests![
        every_form_of_the_next_revision_gives_one_plan,
        ui_shows_the_plan_of_files_with_what_is_new_as_added,
        plan_that_fails_halfway_names_the_service_that_it_cuts_off,
        bad_input_is_an_error_or_a_gap_and_deletes_nothing,
        rollback_is_planned_from_a_snapshot_and_hides_secrets,
    ]
}

/// Each object that changes, as in `update web`.
fn actions(plan: &Value) -> Vec<String> {
    let changed = plan["objects"]
        .as_array()
        .expect("objects")
        .iter()
        .filter(|object| object["action"] != "none");
    changed
        .map(|it| format!("{} {}", it["action"], it["object"]["kind"]).replace('"', ""))
        .collect()
}

fn plan_that_fails_halfway_names_the_service_that_it_cuts_off() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("halfway");
    namespace.sh(&format!(
        "web_chart | release web; web_chart | sed 's/{{app: web}}/{{app: web, tier: front}}/' | chart web 2.0.0
        {} >next.json",
        dry_run(cluster.pair(), "web ./web")
    ));
    namespace
        .kubedrift(["plan", "-f", "next.json"])
        .run()
        .exits(1)
        .says(&format!("namespace {}", namespace.name()))
        .says("Service web then no longer selects the pods of Deployment web")
        .says("not applied")
        .never_says("restarts");
}

fn every_form_of_the_next_revision_gives_one_plan() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("forms");
    let dry_run = dry_run(cluster.pair(), "forms ./forms");
    namespace.sh(&format!(
        "{{ deployment forms; echo '---'; echo '{{apiVersion: v1, kind: ConfigMap, metadata: {{name: old}}}}'; }} | release forms
        deployment forms 'args: [fast]' | chart forms 2.0.0
        {dry_run} >next.json; {dry_run} -o yaml >next.yaml; {dry_run} -o table >next.txt
        helm template forms ./forms >rendered.yaml"
    ));
    // No namespace is given, so each file has to lead to its release by itself.
    for file in ["next.json", "next.yaml", "next.txt", "rendered.yaml"] {
        let plan = namespace
            .kubedrift(["plan", "-f", file, "-o", "json"])
            .run()
            .exits(0)
            .json();
        assert_eq!(actions(&plan), ["update Deployment", "delete ConfigMap"], "{file}");
    }
    let text = namespace
        .kubedrift(["plan", "-f", "next.json", "--fail-on", "change"])
        .run()
        .exits(1);
    let verdict = "succeeds: 1 to update, 1 to delete, 1 workload restarts";
    assert_eq!(text.stdout.lines().nth(1), Some(verdict), "{text}");
    namespace
        .kubedrift(["plan", "-f", "next.json", "-o", "markdown"])
        .run()
        .says("**Result:** succeeds")
        .says("```diff");
    namespace
        .kubedrift(["plan", "forms", "-n", namespace.name(), "--fail-on", "change"])
        .run()
        .exits(0)
        .says("no change");
}

fn bad_input_is_an_error_or_a_gap_and_deletes_nothing() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("bad");
    let dry_run = dry_run(cluster.pair(), "--install other ./web");
    namespace.sh(&format!(
        "web_chart | release web; deployment other | chart web 2.0.0; {dry_run} >other.json
        {{ deployment web; printf -- '---\\nkind: [\\n'; }} >broken.yaml; : >empty.yaml"
    ));
    let plan = |arguments: &str| {
        namespace
            .kubedrift(["plan", "-n", namespace.name()])
            .args(arguments.split(' '))
            .run()
    };
    plan("web --rollback 7")
        .exits(2)
        .says("has no revision 7 to roll back to; it has 1");
    plan("wbe").exits(2).says("no release \"wbe\"");
    plan("web -f other.json").exits(2).says("the dry run is of release");
    assert_eq!(
        actions(&plan("other -f other.json -o json").exits(0).json()),
        ["create Deployment"]
    );
    for file in ["broken.yaml", "empty.yaml"] {
        let plan = plan(&format!("web -f {file} -o json")).exits(2).json();
        assert!(
            plan["outcome"] == "unknown" && !plan["objects"].to_string().contains("delete"),
            "{plan}"
        );
    }
}

fn rollback_is_planned_from_a_snapshot_and_hides_secrets() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("recorded");
    namespace.sh(
        r#"next() { deployment web "args: [$1]"; printf -- '---\n{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {pw: %s}}\n' "$1"; }
        next tangerine-otter | release web; next marzipan-walrus | release web 2.0.0
        next saffron-badger >next.yaml"#,
    );
    let scope = ["-n", namespace.name()];
    namespace
        .kubedrift(["snapshot", "saved.kdsnap"])
        .args(scope)
        .run()
        .exits(0);
    for arguments in ["--rollback", "--from saved.kdsnap --rollback 1", "-f next.yaml"] {
        let run = |format| {
            namespace
                .kubedrift(["plan", "web", "-o", format])
                .args(scope)
                .args(arguments.split(' '))
                .run()
        };
        assert_eq!(actions(&run("json").exits(0).json()).len(), 2, "{arguments}");
        for format in ["text", "json", "markdown"] {
            run(format)
                .never_says("tangerine")
                .never_says("marzipan")
                .never_says("saffron");
        }
    }
}

fn ui_shows_the_plan_of_files_with_what_is_new_as_added() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("shown");
    namespace.sh("web_chart | release web; web_chart | sed 's/mode: live/mode: fast/' >next.yaml");
    let terminal = &mut namespace
        .kubedrift(["-f", "next.yaml", "-n", namespace.name()])
        .terminal(80, 24);
    terminal.wait_for("succeeds: 1 to update");
    terminal.wait_for("+   mode: fast");
}
