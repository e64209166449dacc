//! The rows around every pane: where you are and how far to trust it, the tabs, and the keys.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::command::{Command, Offer};
use super::data::{Data, source_name};
use super::navigation::{Level, Tab};
use super::theme;
use super::widgets::{Canvas, columns, text};
use crate::view::{Coverage, Freshness, Overview, Question, format};

const PROGRESS_CELLS: usize = 8;

pub fn header(canvas: &mut Canvas, area: Rect, level: &Level, data: &Data) {
    let width = usize::from(area.width);
    let (words, reason) = banner(data);
    let needed = text::line_width(&words) + 2;
    // The product's name and the user's give way to a reason, and the context never does.
    let places =
        [(true, true), (true, false), (false, false)].map(|(name, user)| place(level, &data.overview, name, user));
    let fits = |place: &&Line| text::line_width(place) + needed + text::width(&reason) < width;
    let place = places.iter().find(fits).unwrap_or(&places[2]);
    let room = width.saturating_sub(text::line_width(place) + needed + 1);
    let reason = match reason {
        reason if text::width(&reason) <= room => reason,
        _ if !has_more_to_say(&data.overview) => String::new(),
        reason => {
            let pointer = format!("{} says why", Command::Status);
            let kept = &reason[..text::fit(&reason, room.saturating_sub(pointer.len() + 2))];
            if kept.len() < 12 {
                pointer
            } else {
                format!("{kept}… {pointer}")
            }
        }
    };
    let mut banner = words;
    banner.push_span(theme::quiet(if reason.is_empty() { reason } else { reason + " " }));
    let rest = canvas.right(area, &banner);
    canvas.line(rest, place);
}

fn place(level: &Level, overview: &Overview, with_name: bool, with_user: bool) -> Line<'static> {
    let mut line = Line::raw(" ");
    line.extend(with_name.then(|| Span::styled("kubedrift  ", theme::ACCENT.patch(theme::STRONG))));
    line.extend(
        overview
            .context
            .as_ref()
            .map(|context| Span::styled(format!("{context}  "), theme::STRONG)),
    );
    if let Some(source) = &level.source {
        line.push_span(Span::styled(source_name(source), theme::STRONG));
    } else {
        let namespaces: Vec<&str> = overview.namespaces.iter().map(|name| &**name).collect();
        line.extend([
            theme::quiet("ns:"),
            Span::raw(if namespaces.is_empty() {
                "all".to_owned()
            } else {
                namespaces.join(",")
            }),
        ]);
        if with_user
            && level.pages.is_empty()
            && let Some(user) = &overview.user
        {
            line.extend([theme::quiet("  user:"), Span::raw(user.to_string())]);
        }
    }
    if let Some(page) = level.pages.last() {
        line.push_span(theme::quiet(" › "));
        let question = if level.source.is_none() { page.question() } else { None };
        let source = question.as_ref().and_then(Question::source);
        line.extend(source.map(|source| Span::styled(source_name(source) + " ", theme::STRONG)));
        line.push_span(page.title());
    }
    line
}

/// The words that must be seen, and the reason for the gravest of them.
fn banner(data: &Data) -> (Line<'static>, String) {
    let overview = &data.overview;
    let word = |text: &str, style: Style| Span::styled(format!("{text} "), style.patch(theme::STRONG));
    let alert =
        |text: &str, style: Style| Span::styled(format!(" {text} "), style.patch(theme::STRONG).patch(theme::MARKED));
    let (freshness, mut reason) = match &overview.freshness {
        Freshness::Connecting => (word("CONNECTING", theme::QUIET), String::new()),
        Freshness::Live { synced } => (
            word("LIVE", theme::GOOD),
            format!("synced {}", synced.strftime("%H:%M:%SZ")),
        ),
        Freshness::Behind { since } => (
            alert(&format!("BEHIND {}", data.age(*since)), theme::DOUBTFUL),
            " still checking changes".to_owned(),
        ),
        Freshness::Stale { since, reason } => (
            alert(&format!("STALE {}", data.age(*since)), theme::BAD),
            format!(" {reason}"),
        ),
        Freshness::Unwatched { since, .. } => (
            alert(&format!("NOT LIVE {}", data.age(*since)), theme::DOUBTFUL),
            format!(" {} refreshes, {} says why", Command::Refresh, Command::Status),
        ),
        Freshness::Recorded { at } => (word("SNAPSHOT", theme::ACCENT), format::utc(*at)),
        Freshness::Offline => (word("OFFLINE", theme::ACCENT), "files only".to_owned()),
    };
    let mut line = progress(overview);
    // A graver banner leads to the same page.
    if !overview.notes.is_empty() && !has_more_to_say(overview) {
        line.push_span(theme::quiet(format!(
            "{} {}  ",
            Command::Status,
            format::count(overview.notes.len(), "note")
        )));
    }
    line.push_span(freshness);
    if let Some(gap) = overview.gaps.first() {
        line.push_span(alert("PARTIAL", theme::DOUBTFUL));
        if !is_behind(overview) {
            let others = if overview.gaps.len() > 1 {
                format!(" ({} lists {})", Command::Status, overview.gaps.len())
            } else {
                String::new()
            };
            reason = format!(" {}: {}{others}", gap.what, gap.reason);
        }
    }
    (line, reason)
}

fn progress(overview: &Overview) -> Line<'static> {
    let all = overview.sources.len();
    if overview.settled || overview.freshness == Freshness::Connecting {
        return Line::default();
    }
    let done = overview
        .sources
        .iter()
        .filter(|source| source.coverage != Coverage::Loading)
        .count();
    let filled = done * PROGRESS_CELLS / (all + 1);
    let bar = [
        Span::styled("━".repeat(filled), theme::ACCENT),
        theme::quiet("─".repeat(PROGRESS_CELLS - filled)),
    ];
    [theme::quiet(format!("checking {done}/{all} "))]
        .into_iter()
        .chain(bar)
        .chain([Span::raw("  ")])
        .collect()
}

fn is_behind(overview: &Overview) -> bool {
    matches!(
        overview.freshness,
        Freshness::Behind { .. } | Freshness::Stale { .. } | Freshness::Unwatched { .. }
    )
}

fn has_more_to_say(overview: &Overview) -> bool {
    is_behind(overview) || !overview.gaps.is_empty()
}

pub fn tabs(canvas: &mut Canvas, area: Rect, level: &Level, data: &Data) {
    let source = level.source.as_ref();
    let counts = Tab::ALL.map(|tab| tab.count(source, data));
    let row = |shown: &[Tab], with_counts: bool| -> Line {
        let spans = shown.iter().flat_map(|&tab| {
            let count = Some(counts[tab as usize]).filter(|&count| with_counts && count > 0);
            let (name, count) = (
                format!(" {} ", tab.name(source)),
                count.map(|count| format!("{count} ")).unwrap_or_default(),
            );
            let styles = if tab == level.tab {
                [theme::SELECTED.patch(theme::STRONG), theme::SELECTED]
            } else {
                [theme::PLAIN, theme::QUIET]
            };
            [Span::styled(name, styles[0]), Span::styled(count, styles[1])]
        });
        spans.collect()
    };
    let fitting = [true, false]
        .into_iter()
        .map(|with_counts| row(&Tab::ALL, with_counts))
        .find(|row| columns(text::line_width(row)) <= area.width);
    canvas.line(
        area,
        &fitting.unwrap_or_else(|| row(&Tab::ALL[level.tab as usize..], false)),
    );
}

/// As many of the pane's offers as fit, and always the way out and the help.
pub fn key_bar(canvas: &mut Canvas, area: Rect, offers: &[Offer], leave: Offer, position: Option<(usize, usize)>) {
    let spans = |(command, label): Offer| {
        [
            Span::styled(format!(" {} ", command.key()), theme::ACCENT.patch(theme::STRONG)),
            theme::quiet(format!("{label} ")),
        ]
    };
    let mut right: Line = position
        .map(|(row, count)| theme::quiet(format!("{row}/{count} ")))
        .into_iter()
        .collect();
    right.extend([leave, (Command::Help, "help")].into_iter().flat_map(spans));
    let mut room = usize::from(area.width).saturating_sub(text::line_width(&right));
    let fitting = offers.iter().map(|&offer| spans(offer)).map_while(|pair| {
        room = room.checked_sub(pair.iter().map(Span::width).sum())?;
        Some(pair)
    });
    canvas.right(area, &right);
    canvas.line(area, &fitting.flatten().collect());
}
