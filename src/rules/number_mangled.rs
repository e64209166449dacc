//! Finds whole numbers that Helm printed with an exponent.
//!
//! Helm reads every number of a values file as a float, and Go prints a float of a million or more as `1e+06`. A
//! program that expects digits refuses that, and no registry has such a tag. Write `tag: "20260104"` instead.

use super::shared::wording::field;
use super::{Check, Findings};
use crate::model::Rule;
use crate::sources::Member;
use crate::sources::helm::record::Record;

pub(super) fn check(check: &Check, findings: &mut Findings) {
    if let Some(record) = check.wanted_record() {
        report(record, findings);
    }
}

/// Reports the record's mangled numbers. No text quotes the number, which may be a secret. The finding's value shows it
/// if it is not one.
pub(super) fn report(record: &Record, findings: &mut Findings) {
    let (Some(manifest), Some(inspection)) = (&record.manifest, record.inspection()) else {
        return;
    };
    for mangled in &inspection.mangled {
        let Some(declared) = manifest.objects.iter().chain(&manifest.hooks).nth(mangled.object) else {
            continue;
        };
        let (member, path) = (
            Member::transient(declared, &record.namespace),
            mangled.path_in(&declared.body),
        );
        let (value, field) = (&mangled.value, field(&path));
        let message = format!(
            "Helm printed the whole number of the value {value} with an exponent, in the {field} of {}.",
            member.key
        );
        let action = if mangled.is_users {
            "Put the number in quotes in"
        } else {
            "Repeat the number, in quotes, in"
        };
        let fix = format!(
            "{action} your values, under {value}, and upgrade again. Or have the template pass it through `int64`."
        );
        let finding = findings.report(
            Rule::NumberMangled,
            format!("{value} printed with an exponent"),
            message,
        );
        finding
            .at(&member, &path)
            .values(path.find(&declared.body), None)
            .fix(fix)
            .time = record.deployed;
    }
}
