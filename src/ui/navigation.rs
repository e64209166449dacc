//! Where the user is: the whole scope or one source, a tab of it, and the pages opened over that.

use super::data::Data;
use super::panes::{
    DocumentPane, Findings, History, Labels, List, Listing, Objects, Pane, Releases, Timeline, Versions,
};
use crate::model::SourceId;
use crate::view::{Question, Side};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    /// The releases or, for one source, its objects.
    Releases,
    Findings,
    History,
    Versions,
    Labels,
    Diff,
    Timeline,
}

pub struct Navigation {
    whole: Level,
    opened: Option<Level>,
}

pub struct Level {
    pub source: Option<SourceId>,
    pub tab: Tab,
    /// The pane of each tab. Each keeps its cursor and its filter while another is shown.
    tabs: [Box<dyn Pane>; 7],
    pub pages: Vec<Box<dyn Pane>>,
}

impl Navigation {
    pub fn new() -> Navigation {
        Navigation {
            whole: Level::new(None, Tab::Releases),
            opened: None,
        }
    }

    pub fn level(&self) -> &Level {
        self.opened.as_ref().unwrap_or(&self.whole)
    }

    pub fn pane(&self) -> &dyn Pane {
        let level = self.level();
        &**level.pages.last().unwrap_or(&level.tabs[level.tab as usize])
    }

    pub fn pane_mut(&mut self) -> &mut dyn Pane {
        let level = self.level_mut();
        &mut **level.pages.last_mut().unwrap_or(&mut level.tabs[level.tab as usize])
    }

    /// The questions of the pane in sight, and of those that Esc leads back to.
    pub fn questions(&self) -> Vec<Question> {
        let levels = [&self.whole].into_iter().chain(&self.opened);
        let panes = levels.flat_map(|level| [&level.tabs[level.tab as usize]].into_iter().chain(&level.pages));
        panes.filter_map(|pane| pane.question()).collect()
    }

    pub fn show(&mut self, tab: Tab) {
        let level = self.level_mut();
        level.pages.clear();
        level.tab = tab;
    }

    pub fn turn(&mut self, by: usize) {
        self.show(Tab::ALL[(self.level().tab as usize + by) % Tab::ALL.len()]);
    }

    pub fn open(&mut self, source: SourceId, tab: Tab) {
        if self.level().source.as_ref() != Some(&source) {
            self.opened = Some(Level::new(Some(source), tab));
        }
        self.show(tab);
    }

    pub fn push(&mut self, page: Box<dyn Pane>) {
        self.level_mut().pages.push(page);
    }

    pub fn back(&mut self) {
        if self.level_mut().pages.pop().is_none() {
            self.opened = None;
        }
    }

    pub fn is_at_top(&self) -> bool {
        self.opened.is_none() && self.whole.pages.is_empty()
    }

    fn level_mut(&mut self) -> &mut Level {
        self.opened.as_mut().unwrap_or(&mut self.whole)
    }
}

impl Level {
    fn new(source: Option<SourceId>, tab: Tab) -> Level {
        Level {
            tabs: Tab::ALL.map(|tab| tab.pane(source.clone())),
            source,
            tab,
            pages: Vec::new(),
        }
    }
}

impl Tab {
    pub const ALL: [Tab; 7] = [
        Tab::Releases,
        Tab::Findings,
        Tab::History,
        Tab::Versions,
        Tab::Labels,
        Tab::Diff,
        Tab::Timeline,
    ];

    pub fn name(self, source: Option<&SourceId>) -> &'static str {
        match self {
            Tab::Releases if source.is_some() => "Objects",
            Tab::Releases => "Releases",
            Tab::Findings => "Findings",
            Tab::History => "History",
            Tab::Versions => "Versions",
            Tab::Labels => "Labels",
            Tab::Diff => "Diff",
            Tab::Timeline => "Timeline",
        }
    }

    /// The number of items in the tab. It is zero if only a question would tell.
    pub fn count(self, source: Option<&SourceId>, data: &Data) -> usize {
        match (self, source) {
            (Tab::Releases, None) => data.overview.sources.len(),
            (Tab::Releases, Some(id)) => data.source(id).map_or(0, |source| source.objects),
            (Tab::Findings, _) => Findings::count(source, data),
            (Tab::Versions, _) => Versions::count(source, data),
            (Tab::Labels, _) => Labels(source.cloned()).rows(data).len(),
            (Tab::History | Tab::Diff | Tab::Timeline, _) => 0,
        }
    }

    fn pane(self, source: Option<SourceId>) -> Box<dyn Pane> {
        match (self, source) {
            (Tab::Releases, None) => Box::new(List::new(Releases)),
            (Tab::Releases, Some(source)) => Box::new(List::new(Objects(source))),
            (Tab::Findings, source) => Box::new(List::new(Findings::new(source))),
            (Tab::History, source) => Box::new(List::new(History::new(source))),
            (Tab::Versions, source) => Box::new(List::new(Versions(source))),
            (Tab::Labels, source) => Box::new(List::new(Labels(source))),
            (Tab::Diff, source) => Box::new(DocumentPane::diff(source, Side::Declared, Side::Live)),
            (Tab::Timeline, source) => Box::new(List::new(Timeline::new(source))),
        }
    }
}
