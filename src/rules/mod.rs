//! One file a rule. Each judges, explains and proposes a fix; `manual` has what they find, for users.

mod api_removed;
mod apply_conflict;
mod chart_content_changed;
mod chart_version_mutated;
mod crd_outdated;
mod data_deleted;
mod drift_added;
mod drift_changed;
mod drift_missing;
mod drift_orphan;
mod edit_reverted;
mod field_ignored;
mod field_invalid;
mod hook_left_behind;
mod immutable_change;
mod label_invalid;
mod label_not_string;
mod labels_dropped;
mod last_applied_stale;
mod not_rolled_out;
mod number_mangled;
mod object_terminating;
mod out_of_sync;
mod ownership_conflict;
mod placeholder_unresolved;
mod reference_missing;
mod release_failed;
mod release_stuck;
mod release_unreadable;
mod selector_mismatch;
mod selector_unmatched;
mod upgrade_surprise;
mod value_unused;
mod workload_failing;

mod causes;
mod dating;
mod failures;
mod findings;
mod fix;
pub mod ignore;
mod keep;
pub mod manual;
pub mod plan;
mod shared;
mod stoppages;

use findings::Findings;
pub use fix::Target;
pub use shared::wording::subject;

use crate::diff::{Difference, Ownership};
use crate::model::{Finding, Object, ObjectKey, Path, Value};
use crate::sources::{Cluster, Member, Source};

/// The rules, in the order in which they run. One fault gives one finding, so the rules that can name a difference's
/// cause come before those that only see it.
const RULES: &[fn(&Check, &mut Findings)] = &[
    release_unreadable::check,
    chart_version_mutated::check,
    placeholder_unresolved::check,
    number_mangled::check,
    hook_left_behind::check,
    crd_outdated::check,
    label_not_string::check,
    labels_dropped::check,
    label_invalid::check,
    selector_mismatch::check,
    immutable_change::check,
    api_removed::check,
    last_applied_stale::check,
    release_failed::check,
    release_stuck::check,
    ownership_conflict::check,
    drift_missing::check,
    drift_changed::check,
    drift_added::check,
    selector_unmatched::check,
    field_ignored::check,
    shared::surroundings::check,
    drift_orphan::check,
    chart_content_changed::check,
    upgrade_surprise::check,
    stoppages::reword,
    dating::from_events,
    object_terminating::check,
    reference_missing::check,
    workload_failing::check,
    not_rolled_out::check,
    value_unused::check,
];

/// Finds everything that is wrong with the source, or that only looks so.
pub fn check(cluster: &dyn Cluster, source: &Source, target: &Target, ignores: &[ignore::IgnoreRule]) -> Vec<Finding> {
    let check = Check::new(cluster, source, target, ignores);
    let mut findings = Findings::default();
    for rule in RULES {
        rule(&check, &mut findings);
    }
    let mut findings = findings.into_vec();
    ignore::apply(&check, &mut findings);
    let mut refused = shared::refused::check(&check, &mut findings);
    ignore::apply(&check, &mut refused);
    findings.append(&mut refused);
    // It reports only what is left unexplained, so it has to know what was ignored.
    let mut unexplained = Findings::default();
    out_of_sync::check(&check, &findings, &mut unexplained);
    let mut unexplained = unexplained.into_vec();
    ignore::apply(&check, &mut unexplained);
    findings.append(&mut unexplained);
    causes::link(source, &mut findings);
    keep::add(&check, &mut findings);
    findings
}

/// The Secrets that the workload's pods read, whose values a program may print as it crashes.
pub fn secrets_read_by(workload: &Object) -> impl Iterator<Item = ObjectKey> {
    let targets = shared::references::of(workload).into_iter().map(|it| it.target);
    targets.filter(ObjectKey::is_secret)
}

/// What a rule is given.
struct Check<'a> {
    cluster: &'a dyn Cluster,
    source: &'a Source<'a>,
    target: &'a Target<'a>,
    ignores: &'a [ignore::IgnoreRule],
    /// Each of the source's members that exists.
    declared: Vec<Compared<'a>>,
    /// The members that exist, for each of the source's attempts.
    attempts: Vec<Vec<Compared<'a>>>,
}

struct Compared<'a> {
    member: &'a Member<'a>,
    live: &'a Object,
    differences: Vec<Difference<'a>>,
    ownership: Ownership<'a>,
}

impl<'a> Check<'a> {
    fn new(
        cluster: &'a dyn Cluster,
        source: &'a Source<'a>,
        target: &'a Target<'a>,
        ignores: &'a [ignore::IgnoreRule],
    ) -> Self {
        let compare = |members| Compared::all(source, members);
        let attempts = source
            .attempts
            .iter()
            .map(|attempt| compare(&attempt.members))
            .collect();
        Check {
            cluster,
            source,
            target,
            ignores,
            declared: compare(&source.members),
            attempts,
        }
    }

    /// The live objects that the next apply will change.
    fn wanted(&self) -> &[Compared<'a>] {
        self.attempts.last().unwrap_or(&self.declared)
    }

    /// Returns each live object once, whichever revision declares it.
    fn existing(&self) -> impl Iterator<Item = &Compared<'a>> {
        let later = self.attempts.last().into_iter().flatten();
        self.declared
            .iter()
            .chain(later.filter(|object| !self.source.members.contains(&object.member.key)))
    }

    /// Every manifest that has been applied or is about to be, the newest first.
    fn manifests(&self) -> impl Iterator<Item = &'a Member<'a>> {
        let deployed = if self.source.attempts.is_empty() {
            &[][..]
        } else {
            &self.source.members
        };
        self.source.wanted().iter().chain(&self.source.hooks).chain(deployed)
    }
}

impl<'a> Compared<'a> {
    /// Whether the difference is a node port that a person's tool owns only because it gave the port around it a new
    /// key.
    fn is_inherited_node_port(&self, source: &Source, difference: &Difference) -> bool {
        let number = || Path(difference.live_path.0[..3].to_vec()).field("port");
        difference.path.is("spec.ports.nodePort")
            && difference.path.0.len() == 4
            && difference.declared.is_none_or(Value::is_zero)
            && self
                .ownership
                .owners(&number())
                .only(|manager| source.is_hand_edit(manager))
    }

    fn all(source: &Source, members: &'a [Member<'a>]) -> Vec<Self> {
        let compared = members.iter().filter_map(|member| {
            let live = member.live()?;
            let can_differ = member.declared.is_some() || drift_added::is_suspect(source, member, live);
            let differences = if can_differ { member.differences() } else { Vec::new() };
            Some(Compared {
                member,
                live,
                differences,
                ownership: Ownership::of(live),
            })
        });
        compared.collect()
    }
}
