//! Label and selector violations, with the offending characters marked.

use ratatui::text::Line;

use super::chain::Link;
use super::findings::is_shown;
use super::list::{cell, modes};
use super::selection::Selection;
use crate::model::Rule;
use crate::ui::command::{Command, Offer};
use crate::ui::data::{Data, Settings};
use crate::ui::theme;
use crate::ui::widgets::{Column, text};
use crate::view::{Finding, format};

pub struct Labels;

impl Selection for Labels {
    const COLUMNS: &[Column] = &[
        Column::new(""),
        Column::new("RELEASE").qualified(),
        Column::new("OBJECT").qualified(),
        Column::new("RULE").optional(1),
        Column::new("VIOLATION").main(),
    ];
    const OFFERS: &[Offer] = &[(Command::Filter, "filter"), (Command::Info, "info")];

    /// A selector that cannot change is looked for here too.
    fn admits(&self, link: Link, data: &Data) -> bool {
        let Finding { rule, field, .. } = link.finding();
        let is_stuck_selector = matches!(rule, Rule::ImmutableChange | Rule::LastAppliedStale)
            && field
                .as_ref()
                .is_some_and(|field| field.path().is_under("spec.selector"));
        (rule.concerns_labels() || is_stuck_selector) && is_shown(link, data)
    }

    fn cells(&self, finding: &Finding) -> Vec<Line<'static>> {
        let violation = match &finding.mark {
            Some(mark) => {
                let fault = [(mark.range.clone(), theme::BAD.patch(theme::STRONG).underlined())];
                let mut spans = text::spans(&mark.text, 0..mark.text.len(), theme::PLAIN, &fault);
                spans.push(theme::quiet(format!("  {}", mark.reason)));
                spans.into()
            }
            None => finding.summary.to_string().into(),
        };
        let object = cell(finding.object.as_ref().map(format::short_object), theme::QUIET);
        vec![object, theme::quiet(finding.rule.name()).into(), violation]
    }

    fn modes(&self, settings: Settings) -> Vec<&'static str> {
        modes([(settings.shows_info, "with info"), (true, "labels and selectors")])
    }

    fn good_news(&self, _settings: Settings) -> &'static str {
        "No label or selector is at fault"
    }
}
