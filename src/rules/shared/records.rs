//! The records of the release that is being checked.

use crate::rules::Check;
use crate::sources::helm::record::{Depth, Record};
use crate::sources::helm::{self, Release};

impl<'a> Check<'a> {
    /// The revision that the next upgrade will most likely resemble.
    pub(in crate::rules) fn wanted_record(&self) -> Option<&'a Record> {
        self.source.release.as_ref().and_then(Release::wanted)
    }

    /// Returns the record of a revision. This may fetch the record again, so ask only about a suspect.
    pub(in crate::rules) fn record(&self, revision: u32, depth: Depth) -> Option<&'a Record> {
        helm::record_of(self.cluster, self.source.release.as_ref()?, revision, depth).present()
    }
}
