//! Finds what an upgrade does without a word, and that few who run it mean.
//!
//! `helm upgrade --set tag=1.1` returns every other value to its default. `--reuse-values` keeps the old chart's
//! defaults. A loose version range picks an old chart. And `randAlphaNum` makes up another password each time.

use super::{Check, Findings};
use crate::model::{Declared, Fix, Path, RevisionStatus, Rule, Severity, Str, Value, some_of, version_precedence};
use crate::sources::Member;
use crate::sources::helm::record::{Depth, Record};
use crate::template::{self, Key, Renderer};

/// Keys of a Secret that hold a certificate. A chart that makes those anew also hands out their authority.
const CERTIFICATE_WORDS: &[&str] = &["crt", "cert", ".key", ".pem", "tls"];

/// Reports what an upgrade did unexpectedly. The upgrade has happened, and may have been meant, so this is info.
pub(super) fn check(check: &Check, findings: &mut Findings) {
    let Some(release) = &check.source.release else { return };
    let Some(mut new) = release
        .declared
        .filter(|record| record.status == RevisionStatus::Deployed)
    else {
        return;
    };
    let was_deployed = |status| status == RevisionStatus::Superseded;
    let Some(base) = release
        .revisions
        .iter()
        .rfind(|it| it.number < new.revision && was_deployed(it.status))
    else {
        return;
    };
    let Some(mut old) = check
        .record(base.number, Depth::Summary)
        .filter(|old| old.deleted.is_none())
    else {
        return;
    };
    if !new.is_rollback() && (old.secrets_digest != new.secrets_digest || !dropped_values(old, new).is_empty()) {
        old = check.record(old.revision, Depth::Manifest).unwrap_or(old);
        new = check.record(new.revision, Depth::Whole).unwrap_or(new);
    }
    let mut surprises = Findings::default();
    report(check, old, new, &mut surprises);
    findings.extend(surprises, Severity::Info);
}

/// Reports the surprises between two revisions. For regenerated secrets it needs the old record's manifest, and the
/// whole of the new record.
pub(super) fn report(check: &Check, old: &Record, new: &Record, findings: &mut Findings) {
    if new.is_rollback() {
        return;
    }
    report_dropped_values(check, old, new, findings);
    report_older_chart(old, new, findings);
    report_reused_defaults(old, new, findings);
    report_regenerated_secrets(old, new, findings);
}

fn report_dropped_values(check: &Check, old: &Record, new: &Record, findings: &mut Findings) {
    let dropped = dropped_values(old, new);
    if dropped.is_empty() {
        return;
    }
    let message = format!(
        "Revision {} drops {} of the {} values that revision {} set, which go back to the chart's defaults: {}.",
        new.revision,
        dropped.len(),
        Key::leaves(&old.values).len(),
        old.revision,
        some_of(dropped.iter().map(Key::to_string), 12)
    );
    let fix = Fix::command(check.helm("get values", &["--revision", &old.revision.to_string(), "-o", "yaml"]))
        .effect("prints the earlier values, secrets included")
        .then_prose("Save them in a file, and upgrade with -f and that file before your other flags.");
    let finding = findings.report(
        Rule::UpgradeSurprise,
        format!("{} values dropped", dropped.len()),
        message,
    );
    finding.note(
        "Cause",
        "An upgrade that is given any value starts from the defaults, not from the last values.",
    );
    finding.fix(fix).time = new.deployed;
}

/// Returns the user's values that the new revision dropped. The list is empty unless it dropped most of them.
fn dropped_values(old: &Record, new: &Record) -> Vec<Key> {
    if old.chart.merged_digest == new.chart.merged_digest {
        return Vec::new();
    }
    let (before, after) = (Key::leaves(&old.values), Key::leaves(&new.values));
    let added: Vec<_> = after
        .iter()
        .filter(|(key, _)| key.find(&old.values).is_none())
        .collect();
    let is_kept = |key: &Key, value: &Value| {
        // A new chart may want the value under another key, or may have made it the default.
        let has_moved = old.chart.version != new.chart.version && added.iter().any(|(_, other)| *other == value);
        let is_default = new
            .files
            .as_ref()
            .is_some_and(|files| key.find(&files.defaults) == Some(value));
        key.find(&new.values).is_some() || has_moved || is_default
    };
    let dropped: Vec<_> = before
        .iter()
        .filter(|(key, value)| !is_kept(key, value))
        .map(|it| it.0.clone())
        .collect();
    if dropped.len() > 1 && dropped.len() * 2 > before.len() {
        dropped
    } else {
        Vec::new()
    }
}

fn report_older_chart(old: &Record, new: &Record, findings: &mut Findings) {
    let (name, from, to) = (&new.chart.name, &old.chart.version, &new.chart.version);
    let is_older = matches!((version_precedence(from), version_precedence(to)), (Some(from), Some(to)) if to < from);
    if old.chart.name != *name || !is_older {
        return;
    }
    let message = format!(
        "Revision {} is an upgrade, yet takes chart {name} back from {from} to {to}.",
        new.revision
    );
    let fix = format!("Unless that is meant, refresh the chart's repository, and pin version {from} or a later one.");
    findings
        .report(Rule::UpgradeSurprise, format!("chart went back to {to}"), message)
        .fix(fix)
        .time = new.deployed;
}

fn report_reused_defaults(old: &Record, new: &Record, findings: &mut Findings) {
    let (before, after) = (&old.chart, &new.chart);
    if version_precedence(&before.version) == version_precedence(&after.version)
        || after.defaults_digest != before.merged_digest
    {
        return;
    }
    // Where the user had set nothing new, the chart's defaults may simply be the same as before.
    let old_image = old_image(old, new);
    if before.merged_digest == before.defaults_digest && old_image.is_none() {
        return;
    }
    let message = format!(
        "Revision {} moves to chart {after} with --reuse-values, so it keeps the defaults of {before} too.",
        new.revision
    );
    let fix = "Upgrade again with your values in a file, or with --reset-then-reuse-values (Helm 3.14 and later). Either \
        keeps your values and takes the new defaults; pods that change restart.";
    let finding = findings.report(Rule::UpgradeSurprise, "old chart's defaults kept", message);
    if let Some(image) = old_image {
        finding.note(
            "Note",
            format!(
                "The chart is for version {}, and still runs {image}.",
                after.app_version
            ),
        );
    }
    finding.fix(fix).time = new.deployed;
}

/// An image of the old chart's application, which the user did not ask for.
fn old_image<'r>(old: &Record, new: &'r Record) -> Option<&'r str> {
    let version = old.chart.app_version.trim_start_matches('v');
    if version.is_empty() || old.chart.app_version == new.chart.app_version || new.values.to_json().contains(version) {
        return None;
    }
    let pods = new
        .objects()
        .filter_map(|object| Some(object.key("").pod_template(&object.body)?.1));
    let mut images = pods
        .flat_map(|pod| pod.at("spec.containers").items())
        .map(|it| it.get("image").text());
    images.find(|image| {
        image
            .rsplit_once(':')
            .is_some_and(|(_, tag)| tag.trim_start_matches('v') == version)
    })
}

fn report_regenerated_secrets(old: &Record, new: &Record, findings: &mut Findings) {
    for secret in new.objects().filter(|object| object.key("").is_secret()) {
        let member = Member::transient(secret, &new.namespace);
        let Some(before) = old.manifest_of(&member.key) else {
            continue;
        };
        let has_changed = |(key, value): &(&Str, &Value)| {
            before
                .body
                .get("data")
                .get(key)
                .non_empty()
                .is_some_and(|earlier| earlier != value.text())
        };
        let changed: Vec<_> = secret
            .body
            .get("data")
            .entries()
            .filter(has_changed)
            .map(|(key, _)| key)
            .collect();
        let rendered = if changed.is_empty() {
            None
        } else {
            render_again(new, secret)
        };
        for key in changed
            .into_iter()
            .filter(|key| is_regenerated(old, new, rendered.as_ref(), key))
        {
            let message = format!(
                "Revision {} gives the key {key} of {} a new value, which the chart makes up at each upgrade.",
                new.revision, member.key
            );
            let fix = format!(
                "Whatever was set up with the old value still expects it, and the manifest of revision {} has it. Set \
                it in your values, or have the template read the existing Secret with `lookup`.",
                old.revision
            );
            let finding = findings.report(Rule::UpgradeSurprise, format!("Secret key {key} regenerated"), message);
            finding.at(&member, &Path::of("data").field(key)).fix(fix).time = new.deployed;
        }
    }
}

/// The Secret's keys as its template prints them, with what is random marked as such.
fn render_again(record: &Record, secret: &Declared) -> Option<Value> {
    let (templates, values) = record.templates()?;
    let objects = Renderer::new(&templates, record, &values)
        .render(templates.file_of(secret)?)?
        .objects()?;
    Some(
        template::find_object(&objects, &secret.key(""))?
            .body
            .get("data")
            .clone(),
    )
}

fn is_regenerated(old: &Record, new: &Record, rendered: Option<&Value>, key: &str) -> bool {
    let encoded = rendered.map_or("", |data| data.get(key).text());
    let text = template::secret_text(encoded);
    if template::is_random(&text) {
        return true;
    }
    // Where the template does not tell, as a subchart's does not, nothing else may have changed.
    let is_known = !text.is_empty() && !template::is_unknown(&text);
    let is_certificate = CERTIFICATE_WORDS.iter().any(|word| key.to_lowercase().contains(word));
    let is_same_chart =
        old.chart.version == new.chart.version && old.chart.template_digests == new.chart.template_digests;
    !is_known && !is_certificate && is_same_chart && old.chart.merged_digest == new.chart.merged_digest
}
