//! Two clusters, or one at two times, side by side.

use super::Document;
use crate::mask::Text;
use crate::model::SourceId;

#[derive(Clone, Debug)]
pub struct Comparison {
    /// What each side is, as in `context prod` and `file old.kdsnap`.
    pub origins: [Text; 2],
    /// The releases, of which those that differ come first.
    pub releases: Vec<ComparisonRow>,
    pub document: Document,
}

#[derive(Clone, Debug)]
pub struct ComparisonRow {
    pub source: SourceId,
    /// Each side's chart. It is `None` if that side was not found to have the release.
    pub charts: [Option<Text>; 2],
    pub differs: bool,
    /// What differs, as in `chart, values, 2 objects` or `only in prod`.
    pub difference: Text,
}
