//! Finds keys of the user's values that the chart never reads, though it reads one that is nearly the same.
//!
//! Helm accepts any key, so `telemetry.enable: false` upgrades without a word and leaves telemetry on.

use super::{Check, Findings};
use crate::model::Rule;
use crate::sources::helm::inspection::Misspelt;
use crate::sources::helm::record::Record;

pub(super) fn check(check: &Check, findings: &mut Findings) {
    if let Some(record) = check.wanted_record() {
        report(record, findings);
    }
}

pub(super) fn report(record: &Record, findings: &mut Findings) {
    for Misspelt { given, meant } in record.inspection().iter().flat_map(|inspection| &inspection.misspelt) {
        let message = format!(
            "The values set {given}, which chart {} never reads. It reads {meant}.",
            record.chart
        );
        let fix = format!(
            "Rename {given} to {meant} in your values, and upgrade again; the setting then takes effect. If it is not \
            wanted, remove it."
        );
        findings
            .report(Rule::ValueUnused, format!("value {given} is not read"), message)
            .fix(fix)
            .time = record.deployed;
    }
}
