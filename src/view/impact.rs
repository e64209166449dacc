//! Whether a finding means that something does not run, which comes before how severe it is.

use super::{Finding, Overview, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Impact {
    None,
    /// Somebody scaled a workload to 0.
    Stopped,
    Failing,
}

impl Impact {
    pub fn of(findings: &[Finding]) -> Impact {
        findings
            .iter()
            .map(|finding| finding.impact)
            .max()
            .unwrap_or(Impact::None)
    }
}

impl Overview {
    /// The overview's only source, if something in that source is down.
    pub fn incident(&self) -> Option<&Source> {
        match &self.sources[..] {
            [only] if only.impact() != Impact::None => Some(only),
            _ => None,
        }
    }
}

impl Source {
    pub fn impact(&self) -> Impact {
        Impact::of(&self.findings)
    }

    /// The alarm that a list shows for the source: what is down, or else the first root cause.
    pub fn headline(&self) -> Option<&Finding> {
        let impact = self.impact();
        self.alarms().find(|finding| finding.impact == impact)
    }
}
