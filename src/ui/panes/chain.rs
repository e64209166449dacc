//! Finds a finding in the overview, with its causes and its consequences.

use std::ops::Range;

use super::list::Words;
use super::{Focus, Outcome};
use crate::model::{FindingId, Rule, SourceId};
use crate::ui::command::{Command, Offer};
use crate::ui::data::{Data, source_name};
use crate::view::{Finding, Fix, Source, format};

/// A finding's position in the overview.
#[derive(Clone, Copy)]
pub struct FindingPosition {
    source: usize,
    finding: usize,
}

/// One finding, among the others of its source.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub source: &'a Source,
    index: usize,
}

impl FindingPosition {
    /// Every finding of one source, or of all, in the overview's order.
    pub fn all(only: Option<&SourceId>, data: &Data) -> impl Iterator<Item = FindingPosition> {
        let sources = &data.overview.sources;
        data.scope(only).flat_map(|source| {
            (0..sources[source].findings.len()).map(move |finding| FindingPosition { source, finding })
        })
    }

    pub fn link(self, data: &Data) -> Link<'_> {
        Link {
            source: &data.overview.sources[self.source],
            index: self.finding,
        }
    }

    pub fn finding(self, data: &Data) -> &Finding {
        self.link(data).finding()
    }

    /// The finding and all that it causes.
    pub fn with_consequences(self, data: &Data) -> impl Iterator<Item = FindingPosition> {
        (self.finding..self.link(data).below().end).map(move |finding| FindingPosition { finding, ..self })
    }
}

impl<'a> Link<'a> {
    pub fn all(source: &'a Source) -> impl Iterator<Item = Link<'a>> {
        (0..source.findings.len()).map(move |index| Link { source, index })
    }

    pub fn find(source: &'a Source, id: FindingId) -> Option<Link<'a>> {
        Link::all(source).find(|link| link.finding().id == id)
    }

    /// The root of the source's worst chain.
    pub fn worst(source: &'a Source) -> Option<Link<'a>> {
        Link::all(source).find(|link| link.is_alarming())
    }

    pub fn finding(self) -> &'a Finding {
        &self.source.findings[self.index]
    }

    /// The finding's causes, the nearest first.
    pub fn causes(self) -> impl Iterator<Item = Link<'a>> {
        let cause = |link: &Link<'a>| {
            let depth = link.finding().depth.checked_sub(1)?;
            let index = link.source.findings[..link.index]
                .iter()
                .rposition(|finding| finding.depth == depth)?;
            Some(Link { index, ..*link })
        };
        std::iter::successors(cause(&self), cause)
    }

    pub fn root(self) -> Link<'a> {
        self.causes().last().unwrap_or(self)
    }

    pub fn consequences(self) -> &'a [Finding] {
        &self.source.findings[self.below()]
    }

    /// The finding and its consequences.
    pub fn chain(self) -> &'a [Finding] {
        &self.source.findings[self.index..self.below().end]
    }

    /// Whether the finding is an alarm, or explains one.
    pub fn is_alarming(self) -> bool {
        self.finding().severity.is_alarm() || self.consequences().iter().any(|finding| finding.severity.is_alarm())
    }

    /// The finding that shows the fault itself. A rewritten version is proved by the place that could not hold it.
    pub fn proof(self) -> &'a Finding {
        let finding = self.finding();
        let has_own = finding.object.is_some() || finding.mark.is_some();
        self.consequences()
            .iter()
            .find(|next| !has_own && next.mark.is_some())
            .unwrap_or(finding)
    }

    /// The finding's own fix, or else the first in its chain.
    pub fn fix(self) -> Option<&'a Fix> {
        // Where info has caused an alarm, the alarm's fix is the urgent one.
        let mut outages = self
            .consequences()
            .iter()
            .filter(|finding| finding.rule == Rule::WorkloadFailing);
        if !self.finding().severity.is_alarm()
            && let Some(outage) = outages.next()
        {
            return outage.fix.as_ref();
        }
        self.finding()
            .fix
            .as_ref()
            .or_else(|| self.root().chain().iter().find_map(|finding| finding.fix.as_ref()))
    }

    /// The fix of a consequence that restores service, where the cause's own does not.
    pub fn first_aid(self) -> Option<&'a Fix> {
        let urgent = self
            .consequences()
            .iter()
            .find(|it| it.is_first_aid && it.severity.is_alarm());
        urgent?.fix.as_ref()
    }

    pub fn focus(self) -> Focus {
        let proof = self.proof();
        Focus {
            revision: proof.unfinished_revision,
            object: proof.object.as_ref().map(|object| object.key.clone()),
            field: proof.field.clone(),
            finding: Some(self.finding().id),
            ..Focus::on(&self.source.id)
        }
    }

    /// The finding's title, as in `shop/cart drift-changed`.
    pub fn title(self) -> String {
        format!("{}  {}", source_name(&self.source.id), self.finding().rule.name())
    }

    pub fn describe(self, words: &mut Words) {
        let finding = self.finding();
        words.add(&self.source.id);
        words.extend([finding.severity.name(), finding.rule.name(), &finding.summary]);
        words.extend(finding.object.as_ref().map(format::short_object));
        words.extend(finding.object.as_ref().map(|object| &object.kind));
        words.extend(&finding.path);
        words.extend(finding.actor.as_ref().map(|actor| &actor.manager));
        words.extend(finding.mark.as_ref().map(|mark| &mark.text));
        words.extend(
            finding
                .mutation
                .iter()
                .flat_map(|mutation| [&mutation.to, &mutation.cause]),
        );
    }

    pub fn offers(self) -> Vec<Offer> {
        let opening = if self.has_diff() {
            [(Command::Enter, "diff"), (Command::Explain, "explain")]
        } else {
            [(Command::Enter, "explain"), (Command::Diff, "diff")]
        };
        let copy = (Command::Copy, if self.fix().is_some() { "copy fix" } else { "copy" });
        let mut offers = [&opening[..], &[copy, (Command::Yaml, "yaml")]].concat();
        offers.extend(self.proof().field.as_ref().map(|_| (Command::Blame, "blame")));
        offers.extend(
            self.finding()
                .keep
                .line
                .as_ref()
                .map(|_| (Command::Templates, "template")),
        );
        offers.push((Command::Objects, "objects"));
        offers
    }

    /// Handles a command on the finding. Enter leads to the best evidence.
    pub fn handle(self, command: Command) -> Outcome {
        match command {
            Command::Enter if self.has_diff() => Outcome::Instead(Command::Diff),
            Command::Enter => Outcome::Instead(Command::Explain),
            _ => Outcome::Passed,
        }
    }

    fn has_diff(self) -> bool {
        self.finding().rule.is_drift() && self.finding().rule != Rule::DriftOrphan
    }

    fn below(self) -> Range<usize> {
        let depth = self.finding().depth;
        let count = self.source.findings[self.index + 1..]
            .iter()
            .take_while(|finding| finding.depth > depth)
            .count();
        self.index + 1..self.index + 1 + count
    }
}
