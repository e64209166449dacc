//! Collects the findings of one source.

use foldhash::HashMap;

use crate::diff::Difference;
use crate::model::{Actor, Finding, Fix, Location, NextApply, ObjectKey, Path, Rule, Severity, Value};
use crate::sources::Member;

#[derive(Default)]
pub struct Findings {
    found: Vec<Finding>,
    /// The places that a rule has accounted for, so that no later one reports them again.
    accounted: HashMap<ObjectKey, Vec<(Rule, Path)>>,
}

impl Findings {
    /// Adds a finding. `summary` is a few words for a list, and `message` one sentence.
    pub fn report(&mut self, rule: Rule, summary: impl Into<String>, message: impl Into<String>) -> &mut Finding {
        self.found.push_mut(Finding {
            rule,
            severity: rule.severity(),
            object: None,
            path: None,
            desired: None,
            live: None,
            actor: None,
            next_apply: None,
            caused_by: None,
            location: None,
            summary: summary.into(),
            message: message.into(),
            notes: Vec::new(),
            mark: None,
            mutation: None,
            fix: None,
            keep: None,
            time: None,
            is_ignored: false,
            is_first_aid: false,
        })
    }

    /// Notes that the rule has accounted for this place. Returns false where the rule has accounted for it already, as
    /// in another revision of the object.
    pub fn account_for(&mut self, rule: Rule, key: &ObjectKey, path: &Path) -> bool {
        let places = self.accounted.entry(key.clone()).or_default();
        let is_new = !places
            .iter()
            .any(|(by, place)| *by == rule && place.0.len() == path.0.len() && place.leads_to(path));
        places.extend(is_new.then(|| (rule, path.clone())));
        is_new
    }

    /// Whether one of `rules` has accounted for the place, or for one above it.
    pub fn is_accounted_for(&self, rules: &[Rule], key: &ObjectKey, path: &Path) -> bool {
        self.accounted.get(key).is_some_and(|places| {
            places
                .iter()
                .any(|(by, place)| rules.contains(by) && place.leads_to(path))
        })
    }

    /// What the earlier rules have found.
    pub fn so_far(&self) -> &[Finding] {
        &self.found
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Finding> {
        self.found.iter_mut()
    }

    /// Takes over findings that were collected separately, at another severity than their rule's.
    pub fn extend(&mut self, others: Findings, severity: Severity) {
        self.found
            .extend(others.found.into_iter().map(|finding| Finding { severity, ..finding }));
    }

    pub fn into_vec(self) -> Vec<Finding> {
        self.found
    }
}

impl Finding {
    pub(super) fn on(&mut self, member: &Member) -> &mut Self {
        self.object = Some((member.key.clone(), member.api_version.clone()));
        self.location = member.declared.as_ref().map(|it| Location {
            origin: it.origin.clone(),
            path: Path::of("metadata.name"),
        });
        self
    }

    pub(super) fn at(&mut self, member: &Member, path: &Path) -> &mut Self {
        self.on(member).path = Some(path.clone());
        self.location
            .iter_mut()
            .for_each(|location| location.path = path.clone());
        self
    }

    pub(super) fn about(&mut self, member: &Member, difference: &Difference) -> &mut Self {
        self.at(member, &difference.path)
            .values(difference.declared, difference.live)
    }

    pub(super) fn values(&mut self, desired: Option<&Value>, live: Option<&Value>) -> &mut Self {
        (self.desired, self.live) = (desired.cloned(), live.cloned());
        self
    }

    pub(super) fn by(&mut self, actor: Option<Actor>) -> &mut Self {
        self.time = actor.as_ref().and_then(|actor| actor.time);
        self.actor = actor;
        self
    }

    pub(super) fn next_apply(&mut self, outcome: NextApply) -> &mut Self {
        self.next_apply = Some(outcome);
        self
    }

    pub(super) fn note(&mut self, heading: &'static str, text: impl Into<String>) -> &mut Self {
        self.notes.push((heading, text.into()));
        self
    }

    pub(super) fn fix(&mut self, fix: impl Into<Fix>) -> &mut Self {
        self.fix = Some(fix.into());
        self
    }

    /// Makes the finding info, which has a reason and nothing to fix.
    pub(super) fn downgrade_to_info(&mut self, heading: &'static str, reason: impl Into<String>) {
        (self.severity, self.fix) = (Severity::Info, None);
        self.notes.insert(0, (heading, reason.into()));
    }

    pub(crate) fn key(&self) -> Option<&ObjectKey> {
        self.object.as_ref().map(|(key, _)| key)
    }
}
