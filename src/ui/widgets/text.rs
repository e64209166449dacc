//! Measures, cuts and wraps text in terminal cells.

use std::ops::Range;

use ratatui::buffer::CellWidth;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;

/// What is drawn for each grapheme: its offset, its symbol and its width. Nothing is left invisible.
pub fn symbols(text: &str) -> impl Iterator<Item = (usize, &str, u16)> {
    text.grapheme_indices(true).map(|(offset, symbol)| {
        if symbol.contains(char::is_control) {
            return (offset, " ", 1);
        }
        match symbol.cell_width() {
            0 => (offset, "\u{fffd}", 1),
            width => (offset, symbol, width),
        }
    })
}

pub fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { symbols(text).map(|(.., width)| usize::from(width)).sum() }
}

pub fn line_width(line: &Line) -> usize {
    line.spans.iter().map(|span| width(&span.content)).sum()
}

/// How many of the text's bytes fit in `room` cells.
pub fn fit(text: &str, room: usize) -> usize {
    // One byte more is looked at, since a combining mark may follow the last letter.
    if text.as_bytes()[..text.len().min(room.saturating_add(1))].is_ascii() {
        return text.len().min(room);
    }
    let mut used = 0;
    let overflow = symbols(text).find(|&(.., width)| {
        used += usize::from(width);
        used > room
    });
    overflow.map_or(text.len(), |(offset, ..)| offset)
}

/// How far to indent the rows that continue a line: as far as the line itself, and `extra` more.
pub fn hang(text: &str, room: usize, extra: usize) -> usize {
    (text.bytes().take_while(|&byte| byte == b' ').count() + extra).min(room / 2)
}

/// The bytes of each row of a wrapped line: one row at least. Rows after the first are `hang` cells shorter.
pub fn wrap(text: &str, room: usize, hang: usize) -> impl Iterator<Item = Range<usize>> {
    let mut next = Some(0);
    std::iter::from_fn(move || {
        let start = next?;
        let (end, skipped) = row_end(&text[start..], if start == 0 { room } else { room.saturating_sub(hang) });
        next = Some(start + end + skipped).filter(|&next| next < text.len());
        Some(start..start + end)
    })
}

/// Where the first row ends, and how many bytes the break swallows.
fn row_end(text: &str, room: usize) -> (usize, usize) {
    let end = match fit(text, room) {
        0 => text.graphemes(true).next().map_or(0, str::len),
        end => end,
    };
    if end == text.len() {
        return (end, 0);
    }
    if text[end..].starts_with(' ') {
        return (end, 1);
    }
    let row = &text[..end];
    // A word that would fit no row may as well start on this one.
    let word_fits =
        |at: usize| text[at + 1..].bytes().take(room + 1).any(|byte| byte == b' ') || text.len() - at <= room;
    let space = row.rfind(' ').filter(|&at| (at > end / 2 || word_fits(at)) && !row[..at].trim_start().is_empty());
    let joint = || row.rfind(['.', ',', '/', ':']).filter(|&at| at > end / 2).map(|at| (at + 1, 0));
    space.map(|at| (at, 1)).or_else(joint).unwrap_or((end, 0))
}

/// The bytes `shown` of a text in one style, with other styles laid over some ranges of it.
pub fn spans(text: &str, shown: Range<usize>, base: Style, layers: &[(Range<usize>, Style)]) -> Vec<Span<'static>> {
    let inner = layers.iter().flat_map(|(range, _)| [range.start, range.end]);
    let mut edges: Vec<usize> = inner.filter(|edge| shown.contains(edge) && text.is_char_boundary(*edge)).collect();
    edges.extend([shown.start, shown.end]);
    edges.sort_unstable();
    edges.dedup();
    let style_at =
        |at| layers.iter().filter(|(range, _)| range.contains(&at)).fold(base, |all, (_, one)| all.patch(*one));
    edges.windows(2).map(|pair| Span::styled(text[pair[0]..pair[1]].to_owned(), style_at(pair[0]))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(text: &str, room: usize) -> Vec<&str> {
        wrap(text, room, 0).map(|range| &text[range]).collect()
    }

    #[test]
    fn wrapping_prefers_spaces_then_joints() {
        assert_eq!(rows("selector is immutable", 12), ["selector is", "immutable"]);
        assert_eq!(rows("spec.template.spec.containers", 16), ["spec.template.", "spec.containers"]);
        assert_eq!(rows("", 5), [""]);
    }

    #[test]
    fn wide_and_combining_characters_are_never_split() {
        assert_eq!(rows("日本語です", 5), ["日本", "語で", "す"]);
        assert_eq!(rows("abe\u{301}cd", 3), ["abe\u{301}", "cd"]);
        assert_eq!(width("e\u{301}日\t\u{200b}"), 5);
    }

    #[test]
    fn wrapping_loses_nothing_but_spaces_and_overflows_no_row() {
        let mut random = fastrand::Rng::with_seed(7);
        let pieces = ["a", "word", " ", "  ", ".", "日", "e\u{301}", "👩‍🔬", "\t", "\u{200b}"];
        for _ in 0..2000 {
            let text: String = (0..random.usize(..30)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let room = random.usize(..20);
            let rows = rows(&text, room);
            assert_eq!(rows.concat().replace(' ', ""), text.replace(' ', ""));
            assert!(rows.iter().all(|row| width(row) <= room.max(2)), "{rows:?} in {room}");
        }
    }
}
