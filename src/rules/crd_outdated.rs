//! Finds live definitions that lack versions or fields of those in the chart's `crds/` folder.
//!
//! Helm creates those definitions at the first install and never touches them again. The server then drops each new
//! field from the objects that the new chart and its operator write.

use super::{Check, Findings};
use crate::model::{Fix, Lookup, ObjectKey, Rule, some_of};
use crate::sources::Tool;
use crate::sources::helm::inspection::Definition;
use crate::sources::helm::record::{Depth, Record};

const GROUP: &str = "apiextensions.k8s.io";
const KIND: &str = "CustomResourceDefinition";

pub(super) fn check(check: &Check, findings: &mut Findings) {
    if let Some(record) = check.wanted_record() {
        report(check, record, findings);
    }
}

pub(super) fn report(check: &Check, record: &Record, findings: &mut Findings) {
    for wanted in record
        .inspection()
        .iter()
        .flat_map(|inspection| &inspection.definitions)
    {
        let (chart, file, name) = (&record.chart, &wanted.file, &wanted.name);
        let (message, removed) = match check.cluster.get(GROUP, KIND, "", name) {
            Lookup::Present(live) => {
                let live = Definition::of(&live.body);
                if is_ahead(&live, wanted) {
                    continue;
                }
                let Some(lacking) = lacking(wanted, &live) else {
                    continue;
                };
                let message = format!("The live definition {name} lacks {lacking}, which {file} of chart {chart} has.");
                (message, self::lacking(&live, wanted))
            }
            Lookup::Absent if came_with_an_upgrade(check, name) => (
                format!("The definition {name} does not exist, though {file} of chart {chart} has it."),
                None,
            ),
            _ => continue,
        };
        let finding = findings.report(Rule::CrdOutdated, format!("definition {name} is outdated"), message);
        finding.object = Some((ObjectKey::new(GROUP, KIND, "", name), format!("{GROUP}/v1").into()));
        finding.note(
            "Cause",
            "Helm applies crds/ at the first install only, and leaves a definition that exists alone.",
        );
        finding.fix(fix(check, record, wanted, removed)).time = record.deployed;
    }
}

/// Says in words which parts of the definition `other` lacks.
fn lacking(definition: &Definition, other: &Definition) -> Option<String> {
    let versions = definition
        .versions_not_in(other)
        .into_iter()
        .map(|version| format!("version {version}"));
    let fields = definition
        .fields_not_in(other)
        .into_iter()
        .map(|field| format!("field {field}"));
    Some(some_of(versions.chain(fields), 4)).filter(|words| !words.is_empty())
}

/// Whether the live definition has a newer version than the wanted one. A newer definition than the chart's may have
/// retired what the chart's still has.
fn is_ahead(live: &Definition, wanted: &Definition) -> bool {
    let newest = |it: &Definition| it.versions.entries().map(|(version, _)| rank(version)).max();
    newest(live) > newest(wanted)
}

/// Orders `v1alpha1`, `v1alpha2`, `v1beta1`, `v1` and `v2alpha1` as they are released.
fn rank(version: &str) -> (u32, u8, u32) {
    let mut numbers = version
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok());
    let stage = if version.contains("alpha") {
        0
    } else {
        2 - u8::from(version.contains("beta"))
    };
    (numbers.next().unwrap_or(0), stage, numbers.next().unwrap_or(0))
}

/// Whether an upgrade added the definition to the chart. One that the install had too was left out on purpose, with
/// `--skip-crds`.
fn came_with_an_upgrade(check: &Check, name: &str) -> bool {
    let Some(oldest) = check
        .source
        .release
        .as_ref()
        .and_then(|release| release.revisions.first())
    else {
        return false;
    };
    let inspection = check
        .cluster
        .record(oldest.holder, Depth::Manifest)
        .present()
        .and_then(Record::inspection);
    inspection.is_some_and(|inspection| inspection.definitions.iter().all(|definition| definition.name != name))
}

fn fix(check: &Check, record: &Record, wanted: &Definition, removed: Option<String>) -> Fix {
    let chart = &record.chart;
    if let Some(removed) = removed {
        return Fix::prose(format!(
            "Apply {} of chart {chart} with `kubectl apply --server-side`, once you know that no object needs \
            {removed}: the live definition has that, and the chart's does not.",
            wanted.file
        ));
    }
    if check.source.tool() == Some(Tool::Flux) {
        return Fix::prose(
            "Set spec.upgrade.crds to CreateReplace in the HelmRelease, so that Flux upgrades crds/ too.",
        );
    }
    let file = format!("{}/{}", chart.name, wanted.file);
    Fix::command(check.kubectl_with(&["apply", "--server-side", "--force-conflicts", "-f", &file]))
        .effect(format!(
            "run it beside chart {chart}, as `helm pull --untar` leaves it; it changes no stored object"
        ))
        .then_prose("Check again afterwards: a field that was dropped in the meantime is not sent again by itself.")
}
