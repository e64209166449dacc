//! Finds a declared object, or a namespace of the source, that is being deleted.
//!
//! An apply succeeds on such an object and does not stop the deletion, so nothing else would say that it is about to go.

use std::collections::BTreeSet;

use super::{Check, Findings};
use crate::health;
use crate::model::{Cause, Finding, Fix, Lookup, Object, ObjectKey, Rule, Value};

const CLAIM_PROTECTION: &str = "kubernetes.io/pvc-protection";

pub(super) fn check(check: &Check, findings: &mut Findings) {
    let source = check.source;
    // A sync may delete an object in order to make it again.
    if source.witness.running.is_some() || source.definition().is_some_and(Object::is_being_deleted) {
        return;
    }
    let namespaces: BTreeSet<_> = check
        .existing()
        .map(|it| &*it.live.key.namespace)
        .filter(|it| !it.is_empty())
        .collect();
    let doomed: Vec<_> = namespaces
        .into_iter()
        .filter_map(|name| terminating_namespace(check, name))
        .collect();
    for namespace in &doomed {
        report(check, namespace, findings);
    }
    for object in check.existing().filter(|object| object.live.is_being_deleted()) {
        let key = &object.live.key;
        if !doomed
            .iter()
            .any(|namespace| namespace.key.name == key.namespace || namespace.key == *key)
        {
            report(check, object.live, findings).on(object.member);
        }
    }
}

fn terminating_namespace<'a>(check: &Check<'a>, name: &str) -> Option<&'a Object> {
    match check.cluster.metadata("", "Namespace", "", name) {
        Lookup::Present(found) if found.is_being_deleted() => {
            Some(check.cluster.get("", "Namespace", "", name).present().unwrap_or(found))
        }
        // Few people may read a namespace, and the deletion of one shows on the objects in it too.
        Lookup::Unavailable(why) if why.cause != Cause::Unreachable => {
            check.cluster.mark_reported(&why);
            None
        }
        _ => None,
    }
}

fn report<'f>(check: &Check, object: &Object, findings: &'f mut Findings) -> &'f mut Finding {
    let key = &object.key;
    let lists = ["metadata.finalizers", "spec.finalizers"]
        .into_iter()
        .flat_map(|list| object.body.at(list).items());
    let finalizers: Vec<_> = lists.map(Value::text).collect();
    let held = match finalizers[..] {
        [] => String::new(),
        [only] => format!(" Only the finalizer {only} holds it."),
        _ => format!(" Only the finalizers {} hold it.", finalizers.join(", ")),
    };
    let message = format!("{key} is being deleted, and no apply can stop that.{held}");
    let finding = findings.report(Rule::ObjectTerminating, format!("{key} is being deleted"), message);
    finding.object = Some((key.clone(), object.api_version.clone()));
    finding.time = object.body.at("metadata.deletionTimestamp").time();
    if finalizers.contains(&CLAIM_PROTECTION) {
        finding.note(
            "Note",
            "The claim goes as soon as no pod uses it, so do not restart its pods yet.",
        );
    }
    if key.is("", "Namespace") {
        for condition in object
            .body
            .at("status.conditions")
            .items()
            .iter()
            .filter(|it| health::holds(it))
        {
            finding.note("Cluster said", condition.get("message").text());
        }
    }
    finding.fix(fix(check, object))
}

fn fix(check: &Check, object: &Object) -> Fix {
    let again = format!("have {} apply the source again", check.source.applier());
    match object.body.at("spec.volumeName").non_empty() {
        Some(volume) if object.key.is("", "PersistentVolumeClaim") => {
            let volume = ObjectKey::new("", "PersistentVolume", "", volume);
            let retain = r#"{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}"#;
            Fix::command(check.kubectl(&["patch"], &volume, "v1", &["--patch", retain]))
                .effect("keeps the volume and its data when the claim goes")
                .then_prose(format!(
                    "Once the claim is gone, {again}, and bind the new claim to {volume}."
                ))
        }
        _ => {
            let save = if object.key.is_disposable() {
                ""
            } else {
                "Save what it holds first. "
            };
            Fix::prose(format!(
                "{save}See what its deletion waits for, and once it is gone, {again}:"
            ))
            .then_command(check.describe(object))
        }
    }
}
