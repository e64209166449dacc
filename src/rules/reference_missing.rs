//! Finds a Secret, ConfigMap, key, ServiceAccount, claim, Service or port that is required and absent.
//!
//! Pods that run already carry on without it, so nothing shows until the next one cannot start.

use jiff::SignedDuration;

use super::fix::Rollback;
use super::shared::references::{self, Reference, Usage};
use super::shared::wording::{only_at_source, place_to_edit};
use super::{Check, Compared, Findings, ignore};
use crate::diff::edits::are_related;
use crate::health::{self, Health};
use crate::model::{Finding, Fix, Lookup, Manager, Object, ObjectKey, Path, Rule, Value, some_of};
use crate::sources::helm::record::Depth;
use crate::sources::{Member, Via};

/// The objects that Kubernetes or OpenShift puts in every namespace.
const PROVIDED: &[(&str, &str)] = &[
    ("ServiceAccount", "default"),
    ("ConfigMap", "kube-root-ca.crt"),
    ("ConfigMap", "openshift-service-ca.crt"),
];

/// How long a hook or an operator may take to make what pods wait for.
const TIME_TO_MAKE: SignedDuration = SignedDuration::from_mins(10);

enum Absence<'a> {
    Object,
    /// A key or a port, with the object that lacks it.
    Part(&'a Value, &'a Object),
}

pub(super) fn check(check: &Check, findings: &mut Findings) {
    if check.source.is_proposed() {
        return;
    }
    for user in check
        .existing()
        .filter(|user| !user.live.is_being_deleted() && !has_finished(user.live))
    {
        let mut references = references::of(user.live);
        references.retain(|reference| !reference.is_optional && !is_provided(&reference.target));
        // Of several references to one thing, the one that needs it speaks.
        references.sort_by_key(|reference| !matches!(reference.usage, Usage::Pod | Usage::Backend));
        let mut reported = Vec::new();
        for reference in &references {
            for absence in absences(check, findings.so_far(), reference) {
                let name = absence.name(&reference.target);
                if !reported.contains(&name) && !is_drift(check, findings.so_far(), reference, &absence) {
                    report(check, user, reference, &absence, findings);
                    reported.push(name);
                }
            }
        }
    }
}

fn has_finished(object: &Object) -> bool {
    match &*object.key.kind {
        "Job" => ["Complete", "Failed"]
            .iter()
            .any(|name| health::holds(object.condition(name))),
        "Pod" => ["Succeeded", "Failed"].contains(&object.body.at("status.phase").text()),
        _ => false,
    }
}

fn is_provided(target: &ObjectKey) -> bool {
    PROVIDED.contains(&(&target.kind, &target.name))
}

fn absences<'a>(check: &Check<'a>, earlier: &[Finding], reference: &Reference<'a>) -> Vec<Absence<'a>> {
    let ObjectKey {
        kind, namespace, name, ..
    } = &reference.target;
    let whole = match check
        .source
        .wanted()
        .find(&reference.target)
        .or(check.source.members.find(&reference.target))
    {
        Some(member) if is_missing_and_accepted(check, earlier, member) => return vec![Absence::Object],
        Some(member) => member.live(),
        None => match check.cluster.metadata("", kind, namespace, name) {
            Lookup::Absent => return vec![Absence::Object],
            Lookup::Present(found) if !reference.parts.iter().all(|key| is_owned(found, key.text())) => {
                check.cluster.get_via("", kind, namespace, name, Via::Kind).present()
            }
            _ => None,
        },
    };
    let Some(whole) = whole else { return Vec::new() };
    reference
        .parts
        .iter()
        .filter(|part| !has_part(whole, part))
        .map(|part| Absence::Part(part, whole))
        .collect()
}

/// Whether the member is gone, and its loss is accepted. `drift-missing` reports a declared object that is gone. To
/// accept that is not to accept pods that cannot start.
fn is_missing_and_accepted(check: &Check, earlier: &[Finding], member: &Member) -> bool {
    let is_its_loss = |finding: &&Finding| finding.rule == Rule::DriftMissing && finding.key() == Some(&member.key);
    matches!(member.live, Lookup::Absent)
        && earlier
            .iter()
            .find(is_its_loss)
            .is_some_and(|loss| ignore::accepts(check, loss))
}

/// Whether some manager owns the key. If so, the key exists, which the metadata shows without a request for the values.
fn is_owned(config: &Object, key: &str) -> bool {
    let owns = |manager: &Manager| {
        let fields: Value = serde_json::from_str(manager.fields.as_ref()?.get()).ok()?;
        Some(
            ["f:data", "f:binaryData"]
                .iter()
                .any(|map| !fields.get(map).get(&format!("f:{key}")).is_null()),
        )
    };
    config.key.is_config() && config.managers.iter().any(|manager| owns(manager) == Some(true))
}

fn has_part(object: &Object, part: &Value) -> bool {
    // An ExternalName needs no list of ports.
    parts(object).contains(part) || object.body.at("spec.type").text() == "ExternalName"
}

/// The keys of a Secret or ConfigMap, or the names and numbers of a Service's ports.
fn parts(object: &Object) -> Vec<Value> {
    let keys = ["data", "binaryData"]
        .into_iter()
        .flat_map(|map| object.body.get(map).entries());
    let ports = object
        .body
        .at("spec.ports")
        .items()
        .iter()
        .flat_map(|port| [port.get("name"), port.get("port")]);
    keys.map(|(key, _)| Value::Str(key.clone()))
        .chain(ports.filter(|it| !it.is_null()).cloned())
        .collect()
}

/// Whether the key or port is declared, and its loss has been reported as that.
fn is_drift(check: &Check, earlier: &[Finding], reference: &Reference, absence: &Absence) -> bool {
    let Absence::Part(part, _) = absence else { return false };
    earlier.iter().any(|finding| {
        let is_that_part = match (&finding.path, &finding.desired) {
            (Some(path), Some(declared)) if path.is_under("spec.ports") => {
                [declared, declared.get("name"), declared.get("port")].contains(part)
            }
            (Some(path), Some(declared)) => path.last_field() == part.text() || !declared.get(part.text()).is_null(),
            _ => false,
        };
        finding.rule == Rule::DriftChanged
            && finding.severity.is_alarm()
            && finding.key() == Some(&reference.target)
            && is_that_part
            && !ignore::accepts(check, finding)
    })
}

fn report(check: &Check, user: &Compared, reference: &Reference, absence: &Absence, findings: &mut Findings) {
    let (key, target) = (&user.member.key, &reference.target);
    let name = absence.name(target);
    let cost = match reference.usage {
        Usage::Pod => " No new pod of it can start.",
        Usage::Backend => " Requests for it fail.",
        Usage::UnmountedVolume | Usage::PullSecret | Usage::Certificate => "",
    };
    let edit = findings
        .so_far()
        .iter()
        .position(|it| is_edit_of(it, key, &reference.path));
    let message = format!("{key} refers to {name}, which does not exist.{cost}");
    let finding = findings.report(Rule::ReferenceMissing, format!("{name} is missing"), message);
    finding.at(user.member, &reference.path).caused_by = edit;
    if let Absence::Part(_, holder) = absence
        && !parts(holder).is_empty()
    {
        finding.note(
            "Note",
            format!(
                "{target} has {}.",
                some_of(parts(holder).iter().map(ToString::to_string), 8)
            ),
        );
    }
    if let Some(reason) = explanation(check, user.live, reference) {
        return finding.downgrade_to_info("Harmless", reason);
    }
    let advice = format!(
        "Create {name}, or correct the reference in {}.{}",
        place_to_edit(check.source, user.member),
        only_at_source(check.source)
    );
    finding.fix(advice.clone());
    if matches!(absence, Absence::Object) {
        blame_upgrade(check, target, &advice, finding);
    }
}

fn is_edit_of(finding: &Finding, key: &ObjectKey, path: &Path) -> bool {
    finding.rule.is_drift()
        && finding.key() == Some(key)
        && finding.path.as_ref().is_some_and(|it| are_related(it, path))
}

/// Blames the upgrade if it dropped the target: Helm deletes what the previous revision declared and this one does not.
fn blame_upgrade(check: &Check, target: &ObjectKey, advice: &str, finding: &mut Finding) {
    let Some(release) = &check.source.release else { return };
    let Some(current) = release.declared else { return };
    let Some(previous) = release.revisions.previous(current.revision) else {
        return;
    };
    let Some(previous) = check.record(previous.number, Depth::Manifest) else {
        return;
    };
    if previous.manifest_of(target).is_none() || !previous.status.has_succeeded() {
        return;
    }
    finding.time = current.deployed;
    finding.note(
        "Cause",
        format!(
            "Revision {} stopped declaring it, so Helm deleted it.",
            current.revision
        ),
    );
    if let Rollback::Safe(rollback) = check.rollback_to(previous)
        && !target.holds_data()
    {
        finding.fix(rollback.then(Fix::prose(format!("Or keep this revision. {advice}"))));
    }
}

/// Returns a sentence that says why the missing target breaks nothing now.
fn explanation(check: &Check, user: &Object, reference: &Reference) -> Option<String> {
    let source = check.source;
    let is_idle = user.body.at("spec.replicas").as_int() == Some(0) || user.body.at("spec.suspend").is_true();
    let is_being_applied = source.witness.running.is_some() || !source.is_deployed && source.failure.is_none();
    let reason = match reference.usage {
        Usage::UnmountedVolume => "No container mounts the volume.",
        Usage::Certificate => "The ingress controller serves its default certificate meanwhile.",
        Usage::PullSecret if !fails_to_pull(check, user) => "Images are pulled without it, and no pull has failed.",
        _ if is_idle => "It is told to run no pods.",
        _ if is_being_applied => "The source is still being applied.",
        _ => {
            let maker = maker(check, &reference.target)?;
            let started = source.applied.or(user.created())?;
            return (!check.cluster.is_older(started, TIME_TO_MAKE)).then(|| {
                format!(
                    "It may still be on its way, since {} asks for it to be made.",
                    maker.key
                )
            });
        }
    };
    Some(reason.into())
}

fn fails_to_pull(check: &Check, workload: &Object) -> bool {
    if !matches!(health::rollout(workload).health, Health::Progressing | Health::Failing) {
        return false;
    }
    let pods = health::pod_selector(workload).and_then(|it| check.cluster.pods(&workload.key.namespace, &it).present());
    pods.into_iter()
        .flatten()
        .flat_map(health::troubles)
        .any(|trouble| trouble.reason.contains("ImagePull"))
}

/// The object of the source that has a controller or a Job make the target, as a Certificate does its Secret.
fn maker<'a>(check: &Check<'a>, target: &ObjectKey) -> Option<&'a Member<'a>> {
    let name = &*target.name;
    let makes = |member: &&Member| {
        let (key, body) = (&member.key, member.body());
        match &*key.kind {
            "Job" => {
                let containers = body.at("spec.template.spec.containers").items().iter();
                containers
                    .flat_map(|it| [it.get("command"), it.get("args")])
                    .any(|it| it.to_json().contains(name))
            }
            // A hook's Job is given the right to write it.
            "Role" => {
                !body.at("metadata.annotations").get("helm.sh/hook").is_null() && mentions(body.get("rules"), name)
            }
            "Service" => mentions(body.at("metadata.annotations"), name),
            _ if key.is_built_in() || key.pod_template(body).is_some() => false,
            // Operators name what they make after the resource that asked for it.
            _ => name.contains(&*key.name) || mentions(body.get("spec"), name),
        }
    };
    check
        .manifests()
        .filter(makes)
        .min_by_key(|member| member.key.kind != "Job")
}

fn mentions(value: &Value, name: &str) -> bool {
    value.text() == name
        || value
            .items()
            .iter()
            .chain(value.entries().map(|(_, it)| it))
            .any(|it| mentions(it, name))
}

impl Absence<'_> {
    /// Names what is missing, as in `Secret db` or `key password of Secret db`.
    fn name(&self, target: &ObjectKey) -> String {
        match self {
            Absence::Object => target.to_string(),
            Absence::Part(part, _) => format!("{} {part} of {target}", if target.is_config() { "key" } else { "port" }),
        }
    }
}
