//! Evidence in the cluster that a field has been handed over to another tool, so that its write is no drift.
//!
//! A manager's name alone explains nothing: any script can choose its own.

use jiff::SignedDuration;

use super::autoscalers;
use crate::diff::{Difference, Kind, Owners};
use crate::model::{Manager, Object, ObjectKey, Path, Trail, Value};
use crate::rules::{Check, Compared};
use crate::sources::managers;

/// An annotation or label that asks a controller to manage some fields of the object that has it.
struct OptIn {
    /// How the key of the annotation or label begins.
    key: &'static str,
    /// A path is covered if any of its fields is among these. If the list is empty, every path is covered.
    fields: &'static [&'static str],
    controller: &'static str,
}

const SCALE: &[&str] = &[
    "replicas",
    "suspend",
    "minReplicas",
    "nodeSelector",
    "minAvailable",
    "maxUnavailable",
];
const DATA: &[&str] = &["data", "binaryData", "annotations"];

const OPT_INS: &[OptIn] = &[
    OptIn {
        key: "image.openshift.io/triggers",
        fields: &["image"],
        controller: "OpenShift's image trigger",
    },
    OptIn {
        key: "keel.sh/policy",
        fields: &["image"],
        controller: "Keel",
    },
    OptIn {
        key: "argocd-image-updater.argoproj.io/",
        fields: &["helm", "kustomize"],
        controller: "Image Updater",
    },
    OptIn {
        key: "downscaler/",
        fields: SCALE,
        controller: "the downscaler",
    },
    OptIn {
        key: "idling.alpha.openshift.io/",
        fields: &["replicas"],
        controller: "OpenShift's idler",
    },
    OptIn {
        key: "kueue.x-k8s.io/queue-name",
        fields: &["suspend", "nodeSelector", "tolerations"],
        controller: "Kueue",
    },
    OptIn {
        key: "resize.topolvm.io/",
        fields: &["storage"],
        controller: "the volume autoresizer",
    },
    OptIn {
        key: "volume.autoscaler.kubernetes.io/",
        fields: &["storage"],
        controller: "the volume autoscaler",
    },
    OptIn {
        key: "cert-manager.io/certificate-name",
        fields: DATA,
        controller: "cert-manager",
    },
    OptIn {
        key: "config.openshift.io/inject-trusted-cabundle",
        fields: DATA,
        controller: "OpenShift",
    },
    OptIn {
        key: "service.beta.openshift.io/inject-cabundle",
        fields: DATA,
        controller: "OpenShift",
    },
    OptIn {
        key: "reflector.v1.k8s.emberstack.com/reflects",
        fields: DATA,
        controller: "Reflector",
    },
    OptIn {
        key: "replicator.v1.mittwald.de/replicate-from",
        fields: DATA,
        controller: "the replicator",
    },
    OptIn {
        key: "secret-generator.v1.mittwald.de/",
        fields: DATA,
        controller: "the secret generator",
    },
    OptIn {
        key: "sealedsecrets.bitnami.com/",
        fields: DATA,
        controller: "Sealed Secrets",
    },
    OptIn {
        key: "addonmanager.kubernetes.io/mode",
        fields: &[],
        controller: "the add-on manager",
    },
    OptIn {
        key: "components.gke.io/component-name",
        fields: &[],
        controller: "GKE's add-on manager",
    },
    OptIn {
        key: "eks.amazonaws.com/component",
        fields: &[],
        controller: "EKS's add-on manager",
    },
    OptIn {
        key: "kubernetes.azure.com/managedby",
        fields: &[],
        controller: "AKS's add-on manager",
    },
];

/// The keys that `argocd-server` writes into its own Secret, by how they begin.
const ARGOCD_SECRET_KEYS: &[&str] = &["admin.password", "server.secretkey", "tls.", "accounts."];

/// How long after an upgrade began its hooks may still be writing.
const HOOKS_RUN_FOR: SignedDuration = SignedDuration::from_mins(10);

/// Returns a sentence that says why the difference is by design.
pub(in crate::rules) fn explain(
    check: &Check,
    object: &Compared,
    difference: &Difference,
    owners: &Owners,
) -> Option<String> {
    let (live, path) = (object.live, &difference.path);
    if let Some(reason) = autoscalers::explain(check, &live.key, difference, owners) {
        return Some(reason);
    }
    if let Some(reason) = written_under_a_persons_tool(check, live, difference, owners) {
        return Some(reason);
    }
    let is_other = |manager: &Manager| !check.source.is_applier(manager);
    if owners.any(|manager| is_other(manager) && managers::is_interactive(&manager.name)) {
        return None;
    }
    let writer = owners.actor(is_other).map(|actor| actor.manager);
    // Kubernetes often records nobody for a scaling, and a dump may record nobody for anything.
    if writer.is_none() && !path.is("spec.replicas") && !live.managers.is_empty() {
        return None;
    }
    let writer = writer.as_deref();
    opt_in(live, path, writer)
        .or_else(|| reloader(path))
        .or_else(|| flagger(check, &live.key, difference, writer))
        .or_else(|| rollout(check, &live.key, path, writer))
        .or_else(|| sleep_schedule(check, &live.key, difference, writer))
}

/// Explains the changes of installers that write with kubectl, or under the name that their UI also edits with.
fn written_under_a_persons_tool(
    check: &Check,
    live: &Object,
    difference: &Difference,
    owners: &Owners,
) -> Option<String> {
    let path = &difference.path;
    // `Cg==` is a line feed, which old servers needed in place of an empty bundle.
    let is_left_open = difference
        .declared
        .is_none_or(|declared| declared.is_zero() || declared.text() == "Cg==");
    if path.ends_with("caBundle") && is_left_open {
        return Some("The CA bundle is left for an injector or a hook to fill in.".into());
    }
    let is_argocds_key = ARGOCD_SECRET_KEYS.iter().any(|key| path.last_field().starts_with(key));
    if live.key.is_secret()
        && live.key.name == "argocd-secret"
        && is_argocds_key
        && owners.only(|manager| manager.name == "argocd-server")
    {
        return Some("Argo CD keeps its own keys in this Secret.".into());
    }
    let is_during_hooks = |manager: &Manager| {
        let (Some(written), Some(applied)) = (manager.time, check.source.applied) else {
            return false;
        };
        written.duration_since(applied).abs() < HOOKS_RUN_FOR
    };
    if !owners.only(|manager| manager.name.starts_with("kubectl") && is_during_hooks(manager)) {
        return None;
    }
    let words = ["kubectl", &live.key.name, path.last_field()];
    let mut hooks = check.source.hooks.iter().filter(|hook| {
        let Some((_, pod)) = hook.key.pod_template(hook.body()) else {
            return false;
        };
        let script = pod.at("spec.containers").to_json();
        words.iter().all(|word| script.contains(word))
    });
    hooks
        .next()
        .map(|hook| format!("The chart's hook, {}, sets it with kubectl.", hook.key))
}

fn opt_in(live: &Object, path: &Path, writer: Option<&str>) -> Option<String> {
    let metadata = live.body.get("metadata");
    let keys = || {
        metadata
            .get("annotations")
            .entries()
            .chain(metadata.get("labels").entries())
            .map(|(key, _)| key)
    };
    OPT_INS.iter().find_map(|opt_in| {
        let is_covered = if opt_in.fields.is_empty() {
            // A label that covers every field speaks for the add-on's own controllers, and not for a script.
            writer.is_some_and(|writer| !managers::is_script(writer)) || live.managers.is_empty()
        } else {
            path.fields().any(|field| opt_in.fields.contains(&field))
        };
        let key = keys().find(|key| is_covered && key.starts_with(opt_in.key))?;
        let by = writer
            .map(|writer| format!(", and {writer} wrote it"))
            .unwrap_or_default();
        Some(format!("{key} hands it over to {}{by}.", opt_in.controller))
    })
}

fn reloader(path: &Path) -> Option<String> {
    let is_reloaders = path.fields().any(|field| field == "env") && path.to_string().contains("[STAKATER_");
    is_reloaders.then(|| "Reloader sets this variable to restart the pods when their config changes.".into())
}

/// Explains a difference that Flagger made. Flagger runs a copy of its target, scales the original to 0, and points the
/// Service and its routes at the copy.
fn flagger(check: &Check, key: &ObjectKey, difference: &Difference, writer: Option<&str>) -> Option<String> {
    let is_scaled_down = difference.path.is("spec.replicas") && difference.live == Some(&Value::Int(0));
    let is_rerouted = difference.path.is_under("spec.selector") && key.is("", "Service") && writer.is_none();
    if !is_scaled_down && !is_rerouted && writer != Some("flagger") {
        return None;
    }
    let canary = find_delegate(check, "flagger.app", "Canary", &key.namespace, |spec| {
        ["targetRef.name", "service.name", "autoscalerRef.name"]
            .iter()
            .any(|field| spec.at(field).text() == key.name)
    })?;
    Some(format!("{canary} has Flagger manage it."))
}

/// Explains a difference that Argo Rollouts made. Argo Rollouts shifts traffic by editing the Services and routes that
/// a Rollout names.
fn rollout(check: &Check, key: &ObjectKey, path: &Path, writer: Option<&str>) -> Option<String> {
    let is_scaling = path.is("spec.replicas");
    // A traffic router's plugin writes under a name of its own.
    if !is_scaling && !path.ends_with("weight") && !writer.is_some_and(|writer| writer.contains("rollouts")) {
        return None;
    }
    let rollout = find_delegate(check, "argoproj.io", "Rollout", &key.namespace, |spec| {
        if is_scaling {
            return spec.at("workloadRef.name").text() == key.name;
        }
        let mut is_named = false;
        Trail::walk(spec.get("strategy"), &mut |trail| {
            // A VirtualService may be named as `name.namespace`.
            is_named |= trail.value.text().split('.').next() == Some(&key.name) || trail.value.text() == key.name;
            !is_named
        });
        is_named
    })?;
    Some(format!("{rollout} has Argo Rollouts manage it."))
}

/// Explains a difference that kube-green made. kube-green stops every workload of a namespace out of hours.
fn sleep_schedule(check: &Check, key: &ObjectKey, difference: &Difference, writer: Option<&str>) -> Option<String> {
    let is_stopped = difference.path.is("spec.replicas") || difference.path.is("spec.suspend");
    if !is_stopped || difference.kind == Kind::Removed || writer != Some("kube-green") {
        return None;
    }
    let schedule = find_delegate(check, "kube-green.com", "SleepInfo", &key.namespace, |_| true)?;
    Some(format!("{schedule} puts it to sleep."))
}

/// Finds an object of the kind whose spec passes the test. Where the kind cannot be listed, the source's own will do.
fn find_delegate<'a>(
    check: &Check<'a>,
    group: &str,
    kind: &str,
    namespace: &str,
    test: impl Fn(&Value) -> bool,
) -> Option<&'a ObjectKey> {
    if let Some(live) = check.cluster.list(group, kind, namespace).present() {
        return live
            .into_iter()
            .find(|object| test(object.body.get("spec")))
            .map(|object| &object.key);
    }
    let mut declared = check
        .source
        .members
        .iter()
        .filter(|it| it.key.is(group, kind) && it.key.namespace == namespace);
    declared
        .find(|member| test(member.body().get("spec")))
        .map(|member| &member.key)
}
