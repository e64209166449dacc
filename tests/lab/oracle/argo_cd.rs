//! Holds the real Argo CD's verdict on each randomly edited object against ours.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;

use super::{Edit, Editor, Experiment, Sample, describe, dice, name_of, replace};
use crate::harness::{Cluster, Namespace, Trial};
use crate::tests;

pub fn tests() -> Vec<Trial> {
    tests![
        verdicts_agree_after_a_client_side_sync,
        verdicts_agree_after_a_server_side_sync
    ]
}

fn verdicts_agree_after_a_client_side_sync() {
    compare_verdicts("client-side", 0, "", patch);
}

fn verdicts_agree_after_a_server_side_sync() {
    compare_verdicts("server-side", 1, "ServerSideApply=true", replace_without_twins);
}

fn compare_verdicts(name: &str, stream: u64, option: &str, editor: Editor) {
    let cluster = Cluster::shared_with_argo_cd();
    let mut rng = dice(stream);
    let sync = format!(
        r#"mkdir repo; cp manifest repo/all.yaml; commit
        argo_app "$NS" '{{syncPolicy: {{syncOptions: [{option}]}}}}'; argo_run "$NS" '{{syncOptions: [{option}]}}'
        application=application/$NS
        NS=$ARGO_NS holds "$application" .status.operationState.message 'successfully synced (all tasks run)'"#
    );
    let mut trial = Experiment::install(&cluster, name, &mut rng, &sync);
    let donors = trial.donors();
    trial.edit(&mut rng, &donors, editor);

    // Argo CD may still be taking the edits in, so our report counts only if its verdicts held meanwhile.
    let mut verdicts = verdicts_of_argo_cd(&trial);
    let mut alarms = loop {
        let alarms = trial.alarms();
        let before = std::mem::replace(&mut verdicts, verdicts_of_argo_cd(&trial));
        if before == verdicts {
            break alarms;
        }
    };
    for verdict in ["Synced", "OutOfSync"] {
        assert!(
            verdicts.values().any(|it| it == verdict),
            "no object is {verdict}: {verdicts:?}"
        );
    }
    for (name, verdict) in &verdicts {
        let found = alarms.remove(name).unwrap_or_default();
        if let Some(fault) = disagreement(&trial.objects[name], verdict, &found) {
            trial.fault(name, &format!("{verdict}, {fault}: {}", describe(&found)));
        }
    }
    assert_eq!((verdicts.len(), alarms.len()), (trial.objects.len(), 0), "{alarms:?}");
    trial.conclude();
}

/// Unlike `kubectl replace`, a patch leaves last-applied as Argo CD wrote it.
fn patch(namespace: &Namespace, edits: &[(&Value, &Edit)]) -> String {
    let mut script = Vec::new();
    for (live, edit) in edits {
        let (kind, name) = (&live["kind"], name_of(live));
        fs::write(namespace.folder().join(&name), edit.as_json_patch(live).to_string()).expect("room for the edit");
        script.push(format!(
            "k patch {kind} {name} --type json --patch-file {name} -o json || true"
        ));
    }
    namespace.sh(&script.join("\n"))
}

/// One list with a repeated key stops Argo CD from comparing a whole Application that it syncs server-side.
fn replace_without_twins(namespace: &Namespace, edits: &[(&Value, &Edit)]) -> String {
    let edits: Vec<_> = edits
        .iter()
        .copied()
        .filter(|(live, edit)| !edit.makes_twins(live))
        .collect();
    replace(namespace, &edits)
}

fn disagreement(sample: &Sample, verdict: &str, alarms: &[Value]) -> Option<&'static str> {
    let is_addition = sample.edit.as_ref().is_some_and(|edit| {
        edit.rule(&sample.declared) == "drift-added" && !edit.is_mere_spelling(&sample.installed, &sample.live)
    });
    let argo_cd_is_blind_to = |alarm: &Value| alarm["rule"] == "drift-added" || alarm["rule"] == "labels-dropped";
    let deletes = |alarm: &Value| {
        alarm["fix"]
            .as_str()
            .is_some_and(|fix| fix.contains(" delete ") || fix.contains("--prune"))
    };
    if alarms.iter().any(deletes) {
        Some("and a fix deletes")
    } else if alarms.is_empty() && (verdict != "Synced" || is_addition) {
        Some("and there is no alarm")
    } else if verdict == "Synced"
        && (sample.edit.is_none() && !alarms.is_empty() || !alarms.iter().all(argo_cd_is_blind_to))
    {
        Some("and there is a false alarm")
    } else {
        None
    }
}

/// By the object's name. Times are recorded to the second, so Argo CD compares a second after the edits.
fn verdicts_of_argo_cd(trial: &Experiment) -> BTreeMap<String, String> {
    let script = r#"sleep 1; argo_refresh "$NS" >&2; kubectl get application "$NS" --namespace "$ARGO_NS" -o json"#;
    let application = trial.namespace.try_sh(script).exits(0).json();
    assert_ne!(
        application["status"]["sync"]["status"], "Unknown",
        "{}",
        application["status"]["conditions"]
    );
    let resources = application["status"]["resources"]
        .as_array()
        .expect("a list of resources");
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    resources
        .iter()
        .map(|resource| (text(&resource["name"]), text(&resource["status"])))
        .collect()
}
