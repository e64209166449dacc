//! Turns the findings that the user or a GitOps tool has accepted into info.

use jiff::SignedDuration;

use super::Check;
use crate::model::{Finding, ObjectKey, Path, Rule, SourceId, Trail, Value, glob};
use crate::sources::exemptions;

/// Argo CD compares each Application every three minutes, so one that it compared this lately is being watched.
const ARGOCD_IS_RUNNING: SignedDuration = SignedDuration::from_mins(5);

/// One entry of the config's `ignore` list. A finding must match every field that is given; `*` matches any text.
#[derive(Clone, Debug, Default)]
pub struct IgnoreRule {
    pub rule: Option<Rule>,
    pub namespace: Option<String>,
    pub release: Option<String>,
    pub kind: Option<String>,
    pub name: Option<String>,
    /// The path of a field. It covers the fields below it too.
    pub path: Option<String>,
    pub manager: Option<String>,
    pub reason: String,
}

pub(super) fn apply(check: &Check, findings: &mut [Finding]) {
    for finding in findings.iter_mut().filter(|finding| finding.severity.is_alarm()) {
        finding.is_ignored = by_user(check, finding).is_some();
        if let Some((heading, reason)) = acceptance(check, finding) {
            finding.downgrade_to_info(heading, reason);
        }
    }
}

/// Whether the alarm will end up as info, and so cannot stand in for another.
pub(super) fn accepts(check: &Check, alarm: &Finding) -> bool {
    acceptance(check, alarm).is_some()
}

/// Returns a heading, and the reason why the finding is no alarm.
fn acceptance(check: &Check, finding: &Finding) -> Option<(&'static str, String)> {
    if let Some(reason) = by_user(check, finding).or_else(|| by_controller(check, finding)) {
        return Some(("Ignored", reason));
    }
    let reason = "Argo CD has found the object Synced since then, so Git has this value now, or Argo CD ignores it.";
    is_vouched_for(check, finding).then(|| ("Harmless", reason.to_owned()))
}

fn by_user(check: &Check, finding: &Finding) -> Option<String> {
    let rule = check.ignores.iter().find(|it| it.matches(&check.source.id, finding))?;
    Some(rule.reason.clone())
}

/// Whether Argo CD's own comparison clears the finding. Argo CD does not sync what is Synced, so last-applied stays old
/// after a hotfix has been committed.
fn is_vouched_for(check: &Check, finding: &Finding) -> bool {
    let witness = &check.source.witness;
    let Some(compared) = witness.compared else { return false };
    if !is_of_a_declared_field(finding) || !finding.key().is_some_and(|key| witness.matching.contains(key)) {
        return false;
    }
    match finding.time {
        Some(changed) => changed <= compared,
        // A removal has no time. Argo CD watches its objects, so its verdict is current for as long as it is running.
        None => !check.cluster.is_older(compared, ARGOCD_IS_RUNNING),
    }
}

/// Whether the finding is about a field that is certainly declared. Where the manifest is unknown, every edit looks
/// like an addition. But no container is declared without an image.
fn is_of_a_declared_field(finding: &Finding) -> bool {
    let is_image = finding.key().is_some_and(ObjectKey::is_built_in)
        && finding.path.as_ref().is_some_and(|path| path.last_field() == "image")
        && finding
            .path
            .iter()
            .flat_map(Path::fields)
            .any(|field| ["containers", "initContainers"].contains(&field));
    finding.rule == Rule::DriftChanged || finding.rule == Rule::DriftAdded && is_image
}

fn by_controller(check: &Check, finding: &Finding) -> Option<String> {
    if ![Rule::DriftChanged, Rule::DriftAdded, Rule::DriftMissing].contains(&finding.rule)
        || check.source.controller.is_none()
    {
        return None;
    }
    let member = check.source.members.find(finding.key()?)?;
    let body = if finding.rule == Rule::DriftAdded {
        &member.live()?.body
    } else {
        member.body()
    };
    let manager = finding.actor.as_ref().map(|actor| &*actor.manager);
    let parts = differing_parts(finding);
    let exemption = exemptions::of(check.cluster, check.source, member)
        .into_iter()
        .find(|exemption| match &finding.path {
            Some(path) => {
                let covers = |path: &Path| exemption.covers(path, body, manager);
                covers(path)
                    || !parts.is_empty() && parts.iter().all(|part| covers(&Path([&path.0[..], &part.0].concat())))
            }
            None => exemption.covers_object(),
        });
    exemption.map(|exemption| format!("{}.", exemption.reason))
}

/// The scalars below the finding's path that differ. An exemption may name those, rather than the whole.
fn differing_parts(finding: &Finding) -> Vec<Path> {
    let [desired, live] = [&finding.desired, &finding.live].map(|value| value.as_ref().unwrap_or(&Value::Null));
    let mut parts = Vec::new();
    for (side, other) in [(desired, live), (live, desired)] {
        Trail::walk(side, &mut |trail| {
            let scalar = (trail.value.is_scalar() && !side.is_null()).then(|| trail.path());
            parts.extend(scalar.filter(|path| path.find(other) != Some(trail.value)));
            true
        });
    }
    parts
}

impl IgnoreRule {
    fn matches(&self, source: &SourceId, finding: &Finding) -> bool {
        let test = |pattern: &Option<String>, texts: &[Option<&str>]| {
            pattern
                .as_ref()
                .is_none_or(|pattern| texts.iter().flatten().any(|text| glob(pattern, text)))
        };
        let key = finding.key();
        let covers = |pattern: &String| {
            let path = finding.path.as_ref().map(ToString::to_string);
            path.is_some_and(|path| {
                ["", ".*", "[*"]
                    .iter()
                    .any(|below| glob(&format!("{pattern}{below}"), &path))
            })
        };
        self.rule.is_none_or(|rule| rule == finding.rule)
            && test(
                &self.namespace,
                &[Some(&source.namespace), key.map(|key| &*key.namespace)],
            )
            && test(&self.release, &[Some(&source.name)])
            && test(&self.kind, &[key.map(|key| &*key.kind)])
            && test(&self.name, &[key.map(|key| &*key.name)])
            && test(&self.manager, &[finding.actor.as_ref().map(|actor| &*actor.manager)])
            && self.path.as_ref().is_none_or(covers)
    }
}
