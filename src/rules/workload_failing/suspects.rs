//! Finds what changed just before an outage: something that the pods need went missing, an edit, a revision or a sync.

use jiff::{SignedDuration, Timestamp};

use super::outage::Outage;
use crate::diff::edits::{self, Edit};
use crate::diff::quantity::Quantity;
use crate::health::TroubleKind;
use crate::model::{Finding, Object, ObjectKey, Path, Rule, SourceId, Str, Value, some_of};
use crate::rules::Check;
use crate::rules::shared::references::{self, Usage};
use crate::rules::shared::wording::{field, subject};
use crate::sources::helm::Release;
use crate::sources::helm::record::{Depth, Record};

/// An outage that begins later than this after a change is not put down to it.
const LONGEST_FUSE: SignedDuration = SignedDuration::from_hours(1);

/// A revision is dated by the clock of whoever ran helm, and an outage by the cluster's.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(1);

/// The most revisions to look at, since each one costs a request.
const MOST_REVISIONS: usize = 5;

/// Maps a word in a pod's trouble to the fields that are likeliest to be at fault.
const LIKELY_FIELDS: &[(&str, &[&str])] = &[
    ("OOMKilled", &["memory"]),
    ("Image", &["image", "imagePullSecrets"]),
    (
        "Unschedulable",
        &["requests", "limits", "nodeSelector", "affinity", "tolerations"],
    ),
    ("quota", &["resources", "replicas"]),
    ("Unhealthy", &["readinessProbe", "livenessProbe", "startupProbe"]),
];

pub enum Suspect<'a> {
    /// An earlier finding, by its position.
    Finding(usize),
    Revision(Revision<'a>),
    /// A sync or an apply, of which the manifest before is not kept.
    Apply,
    /// A Secret or ConfigMap that the source does not declare, and the tool that wrote it.
    Config(ObjectKey, Str),
    /// The first revision.
    Install,
    /// No change agrees with the outage in time.
    Nothing,
}

pub struct Revision<'a> {
    pub record: &'a Record,
    pub before: &'a Record,
    /// What the revision changed in the workload and its config, the likeliest cause first.
    pub edits: Vec<(ObjectKey, Edit)>,
    /// The position of the revision's `upgrade-surprise` finding.
    pub surprise: Option<usize>,
}

pub fn find<'a>(check: &Check<'a>, object: &Object, outage: &Outage, earlier: &[Finding]) -> Suspect<'a> {
    let references = references::of(object)
        .into_iter()
        .filter(|reference| reference.usage != Usage::UnmountedVolume);
    let mut used: Vec<_> = references.map(|reference| reference.target).collect();
    used.sort();
    used.dedup();
    let alarms = || {
        earlier
            .iter()
            .enumerate()
            .filter(|(_, finding)| finding.severity.is_alarm())
    };
    let is_of_used = |finding: &Finding| finding.key().is_some_and(|key| used.contains(key));
    let is_missing = |finding: &Finding| match finding.rule {
        Rule::ReferenceMissing => finding.key() == Some(&object.key),
        Rule::DriftMissing | Rule::ObjectTerminating => is_of_used(finding),
        Rule::DriftChanged => is_of_used(finding) && finding.live.is_none(),
        _ => false,
    };
    // A container that crashes has been given all that it refers to.
    let has_started = outage
        .troubles
        .first()
        .is_some_and(|it| it.kind == TroubleKind::Crashing);
    if let Some((position, _)) = alarms().find(|(_, finding)| !has_started && is_missing(finding)) {
        return Suspect::Finding(position);
    }

    let agrees = |time: Option<Timestamp>| time.is_some_and(|time| agrees(check, outage, time));
    let is_edit = |finding: &Finding| {
        let is_own =
            finding.key() == Some(&object.key) && finding.path.as_ref().is_some_and(|it| reaches_pods(it, outage));
        let is_of_config = is_of_used(finding) && finding.path.as_ref().is_some_and(|path| !path.is_under("metadata"));
        finding.rule.is_drift() && (is_own || is_of_config) && agrees(finding.time)
    };
    let edits = alarms().filter(|(_, finding)| is_edit(finding));
    let edit = edits.max_by_key(|(_, it)| (it.path.as_ref().is_some_and(|path| is_likely(path, outage)), it.time));
    let revision = check
        .source
        .release
        .as_ref()
        .and_then(|release| revision(check, release, object, &used, outage, earlier));
    match (edit, revision) {
        (Some((_, edit)), Some(Suspect::Revision(revision))) if is_likelier(&revision, edit, outage) => {
            Suspect::Revision(revision)
        }
        (Some((position, _)), _) => Suspect::Finding(position),
        (None, Some(revision)) => revision,
        (None, None) if check.source.release.is_none() && agrees(last_apply(check, object)) => Suspect::Apply,
        (None, None) => {
            let written = |key: &ObjectKey| {
                let config = check
                    .cluster
                    .metadata("", &key.kind, &key.namespace, &key.name)
                    .present()?;
                let writer = config.managers.iter().find(|manager| agrees(manager.time))?;
                Some(Suspect::Config(key.clone(), writer.name.clone()))
            };
            let mut undeclared = used.iter().filter(|key| key.is_config() && !check.source.declares(key));
            undeclared.find_map(written).unwrap_or(Suspect::Nothing)
        }
    }
}

fn last_apply(check: &Check, object: &Object) -> Option<Timestamp> {
    let appliers = object
        .managers
        .iter()
        .filter(|manager| check.source.is_applier(manager));
    appliers
        .filter_map(|manager| manager.time)
        .max()
        .or(check.source.applied)
}

fn is_likelier(revision: &Revision, edit: &Finding, outage: &Outage) -> bool {
    let is_revision_likely = revision
        .edits
        .first()
        .is_some_and(|(_, it)| is_likely(&it.path, outage));
    let is_edit_likely = edit.path.as_ref().is_some_and(|path| is_likely(path, outage));
    let made = revision.record.deployed.map(Timestamp::as_second);
    (is_revision_likely, made) > (is_edit_likely, edit.time.map(Timestamp::as_second))
}

fn agrees(check: &Check, outage: &Outage, changed: Timestamp) -> bool {
    let Some(since) = outage.since else {
        return !check.cluster.is_older(changed, LONGEST_FUSE);
    };
    let delay = since.duration_since(changed);
    delay >= -CLOCK_SKEW && (delay <= LONGEST_FUSE || outage.is_unfinished_rollout)
}

/// The newest revision that changed the workload or its config, if the times agree.
fn revision<'a>(
    check: &Check<'a>,
    release: &Release<'a>,
    object: &Object,
    used: &[ObjectKey],
    outage: &Outage,
    found: &[Finding],
) -> Option<Suspect<'a>> {
    let (mut record, mut suspect) = (release.wanted()?, None);
    for _ in 0..MOST_REVISIONS {
        let made = release
            .revisions
            .numbered(record.revision)
            .and_then(|revision| revision.made());
        let Some(time) = record.deployed.into_iter().chain(made).min() else {
            break;
        };
        let is_timely = agrees(check, outage, time);
        let came_later = outage.since.is_some_and(|since| since.as_second() < time.as_second());
        if !is_timely && !came_later {
            break;
        }
        let mut earlier = release.revisions.iter().rev().filter(|it| it.number < record.revision);
        let previous = earlier.find(|it| it.status.has_succeeded());
        let Some(before) = previous.and_then(|it| check.record(it.number, Depth::Manifest)) else {
            let unexplained = if record.revision == 1 {
                Suspect::Install
            } else {
                Suspect::Apply
            };
            return suspect.or(is_timely.then_some(unexplained));
        };
        let edits = edits_between(before, record, &object.key, used, outage);
        let surprise = found
            .iter()
            .position(|it| it.rule == Rule::UpgradeSurprise && it.time == record.deployed);
        if is_timely && (!edits.is_empty() || surprise.is_some() || before.manifest_of(&object.key).is_none()) {
            suspect = Some(Suspect::Revision(Revision {
                record,
                before,
                edits,
                surprise,
            }));
            // One that came just after the outage began may have been an attempt to end it.
            if !came_later {
                break;
            }
        }
        record = before;
    }
    suspect
}

fn edits_between(
    before: &Record,
    after: &Record,
    workload: &ObjectKey,
    used: &[ObjectKey],
    outage: &Outage,
) -> Vec<(ObjectKey, Edit)> {
    let mut found = Vec::new();
    for key in [workload].into_iter().chain(used) {
        let Some((old, new)) = before.manifest_of(key).zip(after.manifest_of(key)) else {
            continue;
        };
        let counts = |edit: &Edit| {
            if key == workload {
                reaches_pods(&edit.path, outage)
            } else {
                !edit.path.is_under("metadata")
            }
        };
        found.extend(
            edits::between_values(&old.body, &new.body)
                .into_iter()
                .filter(counts)
                .map(|edit| (key.clone(), edit)),
        );
    }
    found.sort_by_key(|(_, Edit { path, after, .. })| {
        let is_label = path.fields().any(|field| field == "metadata");
        (
            !is_likely(path, outage),
            is_label,
            !path.fields().any(|field| field == "limits"),
            after.is_none(),
            !path.ends_with("image"),
        )
    });
    found
}

fn reaches_pods(path: &Path, outage: &Outage) -> bool {
    // More replicas break nothing, unless there is no room for them.
    let lacks_room = ["Unschedulable", "quota"]
        .iter()
        .any(|word| outage.reason.contains(word));
    path.is_under("spec") && (lacks_room || !path.is("spec.replicas"))
}

fn is_likely(path: &Path, outage: &Outage) -> bool {
    let mut likely = LIKELY_FIELDS
        .iter()
        .filter(|(word, _)| outage.reason.contains(word))
        .flat_map(|(_, fields)| *fields);
    likely.any(|likely| path.fields().any(|field| field == *likely))
}

impl Revision<'_> {
    /// What the revision did, as in `cut memory from 512Mi to 300Mi`.
    pub fn deed(&self) -> String {
        self.edits
            .first()
            .map_or_else(|| "added it".into(), |(key, edit)| deed(key, edit))
    }

    /// What a rollback past this revision does to the workload.
    pub fn undoing(&self, release: &SourceId) -> String {
        let fields = some_of(self.edits.iter().map(|(key, edit)| subject(key, &edit.path)), 4);
        let what = if fields.is_empty() {
            String::new()
        } else {
            format!(" ({fields})")
        };
        format!(
            "undoes revision {}{what}; `kubedrift plan {release} --rollback {}` shows all of it",
            self.record.revision, self.before.revision
        )
    }

    /// Says what `deed` does, and what else the revision did.
    pub fn all_deeds(&self) -> String {
        let others = some_of(self.edits.iter().skip(1).map(|(key, edit)| subject(key, &edit.path)), 4);
        if others.is_empty() {
            format!("{}.", self.deed())
        } else {
            format!("{}. It also changed: {others}.", self.deed())
        }
    }
}

/// Describes one edit. Values are quoted only from fields that never hold a secret.
fn deed(key: &ObjectKey, edit: &Edit) -> String {
    let path = &edit.path;
    let name = if key.is_config() {
        format!("{} of {key}", field(path))
    } else {
        field(path)
    };
    let is_amount = key.is_built_in() && (path.fields().any(|field| field == "resources") || path.is("spec.replicas"));
    let is_quotable = !key.is_config() && (is_amount || path.ends_with("image"));
    let is_plain = |value: &Value| is_quotable && value.is_scalar();
    match (&edit.before, &edit.after) {
        (Some(before), Some(after)) if is_amount && is_plain(after) => {
            let verb = if Quantity::of(after) < Quantity::of(before) {
                "cut"
            } else {
                "raised"
            };
            format!("{verb} {} from {before} to {after}", name.trim_end_matches(" limit"))
        }
        (Some(before), Some(after)) if is_plain(after) => format!("changed {name} from {before} to {after}"),
        (None, Some(after)) if is_plain(after) => format!("set {name} to {after}"),
        (None, _) => format!("added {name}"),
        (_, None) => format!("removed {name}"),
        _ => format!("changed {name}"),
    }
}
