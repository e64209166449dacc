//! What one revision changed from another: in objects, and in a few words.

use std::collections::{BTreeMap, BTreeSet};

use super::revisions;
use crate::diff::edits::{self, Edit};
use crate::mask::{Mask, Text, line_of};
use crate::model::{Declared, ObjectKey, RevisionStatus, Value};
use crate::present::phrases;
use crate::present::phrases::count;
use crate::present::version_labels;
use crate::sources::argocd;
use crate::sources::helm::record::Record;

/// The most changes of values, or of objects, that an account lists. The diff has the rest.
const MOST_LINES: usize = 12;
const LONGEST_VALUE_CHANGE: usize = 32;

/// The prefixes of what Flux and Fleet stamp on every object of a release that they take over.
const CONTROLLERS_MARKS: &[&str] = &["helm.toolkit.fluxcd.io/", "objectset.rio.cattle.io/"];

/// One object of either revision.
pub struct ObjectChange<'r> {
    pub key: ObjectKey,
    pub before: Option<&'r Declared>,
    pub after: Option<&'r Declared>,
    pub edits: Vec<Edit>,
    /// The edits that only carry the new chart or app version into a label.
    pub relabelled: Vec<Edit>,
}

#[derive(Default)]
pub struct Account {
    pub summary: Text,
    pub lines: Vec<Text>,
}

pub fn of_objects<'r>(before: &'r Record, after: &'r Record) -> Vec<ObjectChange<'r>> {
    let [old, new] = [before, after].map(revisions::objects);
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let change = |key: &ObjectKey| {
        let [old, new] = [&old, &new].map(|objects| objects.get(key).copied());
        let all = old
            .zip(new)
            .map_or_else(Vec::new, |(old, new)| edits::between(&old.body, &new.body));
        let (relabelled, edits) = all
            .into_iter()
            .partition(|edit| version_labels::is_one(edit, &before.chart, &after.chart));
        ObjectChange {
            key: key.clone(),
            before: old,
            after: new,
            edits,
            relabelled,
        }
    };
    // An object that is not found in a revision may be in a document of it that cannot be read.
    let is_known =
        |it: &ObjectChange| (it.before.is_some() || before.is_legible()) && (it.after.is_some() || after.is_legible());
    keys.into_iter().map(change).filter(is_known).collect()
}

/// Tells what a revision changed. `before` is the revision before it that the cluster still has. Either may come
/// without its manifest.
pub fn of_revision(mask: &Mask, before: Option<&Record>, record: &Record) -> Account {
    let is_install = record.revision == 1
        || record.status == RevisionStatus::PendingInstall
        || record.description == "Install complete";
    let rollback = record
        .description
        .strip_prefix("Rollback to ")
        .and_then(|number| number.parse::<u32>().ok());
    let mut account = match before {
        _ if is_install => Account {
            summary: "install".into(),
            lines: Vec::new(),
        },
        Some(before) => compare(mask, before, record),
        None => Account {
            summary: "upgrade; nothing earlier to compare it with".into(),
            lines: Vec::new(),
        },
    };
    match (rollback, before) {
        (Some(target), Some(_)) => account.summary = line_of!("rollback to {}: {}", target, account.summary),
        (Some(target), None) => account.summary = line_of!("rollback to {}", target),
        (None, Some(before)) if before.revision + 1 != record.revision && !is_install => {
            account.summary = line_of!("since rev {}: {}", before.revision, account.summary);
        }
        _ => {}
    }
    account
}

/// Tells what a sync changed. Argo CD keeps where each sync came from, and none of its objects.
pub fn of_sync(mask: &Mask, before: Option<&Value>, sync: &Value) -> Account {
    let Some(before) = before else {
        return Account {
            summary: line_of!("first on record, at {}", mask.text(&commits(sync))),
            lines: Vec::new(),
        };
    };
    let places = |sync| {
        argocd::repositories(sync)
            .map(|repository| argocd::Origin::asked_of(repository).to_string())
            .collect::<Vec<_>>()
            .join(", ")
    };
    let moved = |noun, old: String, new: String| (old != new).then(|| mask.text(&format!("{noun} {old} -> {new}")));
    let source = moved("source", places(before), places(sync));
    // A chart's version is its revision.
    let is_told = source.as_ref().is_some_and(|source| source.ends_with(&commits(sync)));
    let revision = if is_told {
        None
    } else {
        moved("revision", commits(before), commits(sync))
    };
    let values = edits::between_values(&argocd::values(before), &argocd::values(sync));
    let parts: Vec<_> = source
        .clone()
        .or(revision.clone())
        .into_iter()
        .chain(value_names(mask, &values))
        .collect();
    let value_lines = values
        .iter()
        .map(|edit| line_of!("values: {}", phrases::full(mask, None, edit)));
    Account {
        summary: if parts.is_empty() {
            "sync of the same revision and values".into()
        } else {
            Text::joined(parts, ", ")
        },
        lines: source
            .into_iter()
            .chain(revision)
            .chain(phrases::first_lines(value_lines, MOST_LINES))
            .collect(),
    }
}

fn compare(mask: &Mask, before: &Record, after: &Record) -> Account {
    let has_manifests = before.manifest.is_some() && after.manifest.is_some();
    let objects = if has_manifests {
        of_objects(before, after)
    } else {
        Vec::new()
    };
    let values = edits::between_values(&before.values, &after.values);
    let templates = changed_templates(before, after);
    let chart = chart_change(before, after);

    let mut parts = object_phrases(mask, &objects);
    parts.extend((!before.is_legible() || !after.is_legible()).then(|| "part of a manifest cannot be read".into()));
    let is_manifest_same = has_manifests && parts.is_empty() && objects.iter().all(|it| it.edits.is_empty());
    if !has_manifests {
        parts.extend(chart.clone());
    }
    // Without the old manifest there is no telling which of the old values went into a Secret.
    parts.extend(if has_manifests {
        value_changes(mask, &values, &parts)
    } else {
        value_names(mask, &values)
    });
    parts.extend(
        (parts.is_empty() && !templates.is_empty()).then(|| line_of!("{} edited", count(templates.len(), "template"))),
    );
    let summary = match (parts.is_empty(), &chart) {
        (true, Some(_)) => "version only; same templates, values".into(),
        (true, None) if is_manifest_same => "no change".into(),
        (true, None) if has_manifests => "only a controller's labels".into(),
        (true, None) => "same chart and values; objects not compared".into(),
        (false, _) if is_manifest_same && objects.iter().all(|it| it.relabelled.is_empty()) => {
            line_of!("{}; same objects", Text::joined(parts, ", "))
        }
        (false, _) => Text::joined(parts, ", "),
    };

    let mut lines = Vec::from_iter(chart);
    if has_manifests {
        let value_lines = values
            .iter()
            .map(|edit| line_of!("values: {}", phrases::full(mask, None, edit)));
        lines.extend(phrases::first_lines(value_lines, MOST_LINES));
        lines.extend(phrases::first_lines(
            object_lines(mask, &objects).into_iter(),
            MOST_LINES,
        ));
    } else {
        lines.extend(value_names(mask, &values));
        lines.push("objects not compared here: open the release's own history".into());
    }
    lines.extend((!templates.is_empty()).then(|| line_of!("templates: {}", Text::some_of(templates, 4))));
    Account { summary, lines }
}

impl ObjectChange<'_> {
    pub fn api_version(&self) -> &str {
        self.after.or(self.before).map_or("", Declared::api_version)
    }

    /// The sign of an object that only one of the revisions has.
    fn presence(&self) -> Option<char> {
        self.before.map_or(Some('+'), |_| self.after.is_none().then_some('-'))
    }
}

/// Writes the lines about the objects that changed. A change that several objects share takes one line.
fn object_lines(mask: &Mask, objects: &[ObjectChange]) -> Vec<Text> {
    let mut whole = Vec::new();
    let mut fields = BTreeMap::<_, Vec<_>>::new();
    for object in objects {
        whole.extend(
            object
                .presence()
                .map(|sign| line_of!("{} {}", object.key, if sign == '+' { "added" } else { "removed" })),
        );
        for edit in &object.edits {
            let (name, outcome) = (
                phrases::field_name(mask, &object.key, edit),
                phrases::outcome(mask, Some(&object.key), edit),
            );
            fields
                .entry((!phrases::is_image(edit), is_metadata(edit), name, outcome))
                .or_default()
                .push(&object.key);
        }
    }
    let fields = fields.into_iter().map(|((.., name, outcome), keys)| {
        line_of!(
            "{}: {} {}",
            Text::some_of(keys.iter().map(|key| line_of!("{}", key)), 2),
            name,
            outcome
        )
    });
    whole.into_iter().chain(fields).collect()
}

fn is_metadata(edit: &Edit) -> bool {
    edit.path.fields().any(|field| field == "metadata")
}

/// Sums up the changes in phrases: images first, then objects that came or went, then the other fields while there are
/// few, and labels last.
fn object_phrases(mask: &Mask, objects: &[ObjectChange]) -> Vec<Text> {
    let edits = objects
        .iter()
        .flat_map(|object| object.edits.iter().map(|edit| (&object.key, edit)));
    let is_under = |edit: &Edit, prefix| edit.path.last_field().starts_with(prefix);
    let edits = edits.filter(|(_, edit)| !CONTROLLERS_MARKS.iter().any(|prefix| is_under(edit, *prefix)));
    // A checksum changes with the ConfigMap or Secret that it is taken of.
    let (checksums, telling): (Vec<_>, Vec<_>) = edits.partition(|(_, edit)| is_under(edit, "checksum/"));
    let telling = if telling.is_empty() { checksums } else { telling };
    let (images, mut others): (Vec<_>, Vec<_>) = telling.into_iter().partition(|(_, edit)| phrases::is_image(edit));
    others.sort_by_key(|(_, edit)| is_metadata(edit));
    let brief = |(key, edit): &(&ObjectKey, &Edit)| phrases::brief(mask, key, edit);
    let whole = objects
        .iter()
        .filter_map(|object| Some(line_of!("{}{}", object.presence()?, object.key)));
    let changed: BTreeSet<_> = others.iter().map(|(key, _)| *key).collect();
    let fields = match (others.len(), changed.first()) {
        (..=MOST_LINES, _) => Text::some_of(others.iter().map(brief), 2),
        (many, Some(only)) if changed.len() == 1 => line_of!("{} fields of {}", many, only),
        (many, _) => line_of!("{} fields in {} objects", many, changed.len()),
    };
    [
        Text::some_of(images.iter().map(brief), 2),
        Text::some_of(whole, 2),
        fields,
    ]
    .into_iter()
    .filter(|it| !it.is_empty())
    .collect()
}

/// Gives each value's old and new setting, unless it is long or the objects' changes have told it already.
fn value_changes(mask: &Mask, values: &[Edit], told: &[Text]) -> Option<Text> {
    let change = |edit: &Edit| {
        let (name, outcome) = (mask.text(&edit.path.to_string()), phrases::outcome(mask, None, edit));
        let is_told = |value: &Value| told.iter().any(|part| part.contains(&format!("-> {value}")));
        if edit.after.as_ref().is_some_and(is_told) || outcome.len() > LONGEST_VALUE_CHANGE {
            name
        } else {
            line_of!("{} {}", name, outcome)
        }
    };
    (!values.is_empty()).then(|| line_of!("values: {}", Text::some_of(values.iter().map(change), 3)))
}

fn value_names(mask: &Mask, values: &[Edit]) -> Option<Text> {
    let names = values.iter().map(|edit| mask.text(&edit.path.to_string()));
    (!values.is_empty()).then(|| line_of!("values: {}", Text::some_of(names, 3)))
}

fn chart_change(before: &Record, after: &Record) -> Option<Text> {
    let (old, new) = (&before.chart, &after.chart);
    let moved =
        |what: &'static str, old: &str, new: &str| line_of!("{} {} -> {}", what, Text::name(old), Text::name(new));
    if old.name != new.name {
        Some(moved("chart", &old.to_string(), &new.to_string()))
    } else if old.version != new.version {
        Some(moved("chart", &old.version, &new.version))
    } else {
        (old.app_version != new.app_version).then(|| moved("app version", &old.app_version, &new.app_version))
    }
}

fn changed_templates(before: &Record, after: &Record) -> Vec<Text> {
    let names = after.chart.templates_changed_since(&before.chart);
    names
        .into_iter()
        .map(|name| Text::name(name.trim_start_matches("templates/")))
        .collect()
}

/// The commits or chart versions that a sync came from.
fn commits(sync: &Value) -> String {
    let all = std::iter::once(sync.get("revision"))
        .chain(sync.get("revisions").items())
        .filter_map(Value::non_empty);
    let commits: Vec<_> = all.map(argocd::short_revision).collect();
    if commits.is_empty() {
        "an unknown revision".into()
    } else {
        commits.join(", ")
    }
}
