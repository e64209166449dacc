//! Finds a chart that was published again, with other content, under a version that was already in use.

use super::shared::flux_chart;
use super::{Check, Findings};
use crate::model::{Lookup, Rule, Str};
use crate::sources::Tool;

pub(super) fn check(check: &Check, findings: &mut Findings) {
    let source = check.source;
    let Some(release) = &source.release else { return };
    let (Some(newest), Some(previous)) = (release.newest_record.clone().present(), release.previous) else {
        return;
    };
    let (new, old) = (&newest.chart, &previous.chart);
    if (&new.name, &new.version) != (&old.name, &old.version) || newest.status.is_uninstall() {
        return;
    }

    let mut changed: Vec<_> = new.templates_changed_since(old).into_iter().map(Str::as_str).collect();
    // Flux merges valuesFiles into the defaults. Where the HelmRelease cannot be read, it may have some.
    let has_values_files = source
        .definition()
        .is_some_and(|it| !it.body.at("spec.chart.spec.valuesFiles").is_zero())
        || source.tool() == Some(Tool::Flux)
            && (matches!(check.cluster.definition(&source.id), Lookup::Unavailable(_))
                || flux_chart::likely_setting(&new.version).is_some_and(|it| it.has_values_files));
    if new.has_other_defaults_than(old) && !has_values_files {
        changed.push("the default values");
    }
    if changed.is_empty() {
        return;
    }

    let (name, version) = (&new.name, &new.version);
    let message = format!(
        "Revisions {} and {} both use chart {name} {version}, but its content differs between them.",
        previous.revision, newest.revision
    );
    let finding = findings.report(
        Rule::ChartContentChanged,
        format!("chart {version} has other content"),
        message,
    );
    finding.note("Differs", changed.join(", ")).time = newest.deployed;
    let look = format!(
        "kubedrift diff {} {} {} --templates",
        source.id, previous.revision, newest.revision
    );
    finding.fix(format!(
        "Give each change to the chart a new version, and pin that. `{look}` shows what changed."
    ));
    if newest.values != previous.values {
        finding.downgrade_to_info(
            "Harmless",
            "The user's values changed too, as while someone works on a chart.",
        );
    } else if newest.fleet_bundle().is_some() {
        finding.downgrade_to_info(
            "Harmless",
            "Fleet builds the chart from Git, without a new version for each commit.",
        );
    } else if newest.is_rollback() {
        finding.downgrade_to_info("Harmless", "It is a rollback, which brings back an earlier chart.");
    }
}
