//! The check of one source, which gives its row of the overview.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Context;
use crate::mask::Text;
use crate::model::{Cause, Finding, Lookup, Object, ObjectKey, Rule, SourceId};
use crate::sources::{Cluster, Member, Source};
use crate::state::Purpose;
use crate::{present, rules, view};

/// The latest check of each source.
pub type Results = BTreeMap<SourceId, Checked>;

pub struct Checked {
    pub view: Arc<view::Source>,
    /// The findings before they were masked, for questions to reuse. It is `None` until the check has settled.
    pub findings: Option<Arc<[Finding]>>,
}

/// Returns the source's row, and its findings if the rules have run.
pub fn check(context: &Context, id: &SourceId) -> (view::Source, Option<Arc<[Finding]>>) {
    let options = context.options;
    if options.purpose == Purpose::Browse {
        return (present::name_only(id), None);
    }
    let mut source = context.source(id);
    source.failing_before = failing_before(context, id);
    if options.purpose == Purpose::Snapshot {
        super::preload(context, &source);
    }
    let findings = if context.cluster.is_waiting() {
        None
    } else {
        Some(context.run_rules(&source))
    };
    let quotable = secrets_of_failing(context, &source, findings.as_deref().unwrap_or_default());
    // The rules make look-ups of their own, and what they find means nothing until those have arrived too.
    let is_final = !context.cluster.is_waiting() && (options.is_watching || !context.cluster.lacks_index());
    let shown = match &findings {
        Some(findings) if is_final && options.purpose == Purpose::Check => &findings[..],
        _ => &[],
    };
    let mask = context.mask_with(&source, [], quotable);
    let context = options.identity.context.as_deref().map(Text::name);
    (
        view::Source {
            context,
            ..present::source(&source, shown, &mask)
        },
        findings,
    )
}

/// A finding quotes what a container wrote as it ended, which may hold a value of a Secret that no source declares.
fn secrets_of_failing<'c>(context: &'c Context, source: &Source, findings: &[Finding]) -> Vec<&'c Object> {
    let is_failing = |key| {
        findings
            .iter()
            .any(|it| it.rule == Rule::WorkloadFailing && it.key() == Some(key))
    };
    let failing = source.all_members().filter(|member| is_failing(&member.key));
    let mut secrets = Vec::new();
    for key in failing.filter_map(Member::live).flat_map(rules::secrets_read_by) {
        match context.cluster.get("", "Secret", &key.namespace, &key.name) {
            Lookup::Present(secret) => secrets.push(secret),
            // The finding is whole without a Secret that may not be read.
            Lookup::Unavailable(why) if why.cause != Cause::Unreachable => context.cluster.mark_reported(&why),
            Lookup::Unavailable(_) | Lookup::Absent | Lookup::Pending => {}
        }
    }
    secrets
}

fn failing_before(context: &Context, id: &SourceId) -> Vec<ObjectKey> {
    let findings = context
        .results
        .get(id)
        .into_iter()
        .flat_map(|checked| &checked.view.findings);
    let failing = findings.filter(|finding| finding.rule == Rule::WorkloadFailing);
    failing
        .filter_map(|finding| Some(finding.object.as_ref()?.key.clone()))
        .collect()
}
