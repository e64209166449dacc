//! All that a pane draws from.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use crate::mask::Text;
use crate::model::SourceId;
use crate::view::{Answer, Freshness, Gap, Overview, Source, format};

#[derive(Clone)]
pub struct Data {
    pub overview: Arc<Overview>,
    /// The answer to the pane's question, once there is one.
    pub answer: Option<Arc<Answer>>,
    /// Whether the answer is whole or, for a pane that asks nothing, the overview.
    pub is_settled: bool,
    pub settings: Settings,
    pub now: Timestamp,
    shows_seconds: Rc<Cell<bool>>,
}

/// The choices that hold in every pane.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Settings {
    pub faults_only: bool,
    pub shows_info: bool,
    pub newest_first: bool,
}

impl Data {
    pub fn new(overview: Arc<Overview>, answer: Option<Arc<Answer>>, is_settled: bool, settings: Settings) -> Data {
        Data {
            now: overview.now(),
            overview,
            answer,
            is_settled,
            settings,
            shows_seconds: Rc::default(),
        }
    }

    pub fn source(&self, id: &SourceId) -> Option<&Source> {
        self.position(id).map(|index| &*self.overview.sources[index])
    }

    /// The positions in the overview of one source, or of all.
    pub fn scope(&self, only: Option<&SourceId>) -> Range<usize> {
        let Some(id) = only else {
            return 0..self.overview.sources.len();
        };
        self.position(id).map_or(0..0, |index| index..index + 1)
    }

    /// What the answer had to leave out.
    pub fn answer_gaps(&self) -> &[Gap] {
        match self.answer.as_deref() {
            Some(Answer::History(history)) => &history.gaps,
            Some(Answer::Document(document)) => &document.gaps,
            Some(Answer::Unmanaged(unmanaged)) => &unmanaged.gaps,
            Some(Answer::Versions(versions)) => &versions.gaps,
            Some(Answer::Plan(plan)) => &plan.gaps,
            Some(Answer::Timeline(timeline)) => &timeline.gaps,
            _ => &[],
        }
    }

    pub fn has_same_answer(&self, other: &Data) -> bool {
        self.answer.as_ref().map(Arc::as_ptr) == other.answer.as_ref().map(Arc::as_ptr)
    }

    pub fn age(&self, time: Timestamp) -> String {
        if self.now.duration_since(time).as_secs() < 60 {
            self.shows_seconds.set(true);
        }
        format::age(time, self.now)
    }

    /// Formats a time with its age, as in `2027-01-02 10:28:00Z, 14m ago`.
    pub fn moment(&self, time: Timestamp) -> String {
        format!("{}, {} ago", format::utc(time), self.age(time))
    }

    /// How soon the ages that were drawn go out of date.
    pub fn shelf_life(&self) -> Option<Duration> {
        let is_frozen = matches!(self.overview.freshness, Freshness::Recorded { .. });
        (!is_frozen).then(|| Duration::from_secs(if self.shows_seconds.get() { 1 } else { 20 }))
    }

    fn position(&self, id: &SourceId) -> Option<usize> {
        self.overview.sources.binary_search_by(|source| source.id.cmp(id)).ok()
    }
}

/// Names a source, as in `shop/cart`.
pub fn source_name(id: &SourceId) -> String {
    Text::name(&id.to_string()).to_string()
}
