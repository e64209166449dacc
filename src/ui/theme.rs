//! The UI's few styles. Panes always use them, and the painter tones them down to what the terminal can show.
//!
//! No background is ever set, and every colour is a mid-tone, so that it reads on white as on black.

use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;

use crate::model::{Concern, Severity};

pub const RED: Color = Color::Indexed(167);
pub const AMBER: Color = Color::Indexed(136);
pub const GREEN: Color = Color::Indexed(29);
pub const BLUE: Color = Color::Indexed(32);
pub const GREY: Color = Color::Indexed(244);

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().add_modifier(Modifier::BOLD);
pub const QUIET: Style = Style::new().fg(GREY);
pub const ACCENT: Style = Style::new().fg(BLUE);
pub const BAD: Style = Style::new().fg(RED);
pub const DOUBTFUL: Style = Style::new().fg(AMBER);
pub const GOOD: Style = Style::new().fg(GREEN);
pub const SELECTED: Style = ACCENT.add_modifier(Modifier::REVERSED);
/// The style that is laid over another style, for the words that changed and for banners.
pub const MARKED: Style = Style::new().add_modifier(Modifier::REVERSED);
pub const MATCHED: Style = DOUBTFUL
    .add_modifier(Modifier::REVERSED)
    .add_modifier(Modifier::UNDERLINED);

/// From this many columns, diffs go side by side.
pub const WIDE: u16 = 140;
/// Longer lines are hard to read.
pub const WIDEST_PROSE: u16 = 120;

pub fn severity(severity: Severity) -> Style {
    match severity {
        Severity::Error => BAD,
        Severity::Warning => DOUBTFUL,
        Severity::Info => QUIET,
    }
}

/// Shows a severity as a word and a colour.
pub fn badge(level: Severity) -> Span<'static> {
    match level {
        Severity::Error => Span::styled("ERR", BAD.patch(STRONG)),
        Severity::Warning => Span::styled("WRN", DOUBTFUL.patch(STRONG)),
        Severity::Info => Span::styled("inf", QUIET),
    }
}

/// The style for a status that Helm, Flux or Argo CD gave.
pub fn status(concern: Concern) -> Style {
    match concern {
        Concern::Failed => BAD,
        Concern::Unfinished => DOUBTFUL,
        Concern::Past => QUIET,
        Concern::None => PLAIN,
    }
}

pub fn quiet(text: impl Into<String>) -> Span<'static> {
    Span::styled(text.into(), QUIET)
}
