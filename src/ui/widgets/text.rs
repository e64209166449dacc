//! Measures, indents and styles the text that widgets draw.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::wrap::{self, LongWords};
pub use crate::wrap::{fit, symbols};

pub fn width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        symbols(text).map(|(.., width)| usize::from(width)).sum()
    }
}

pub fn line_width(line: &Line) -> usize {
    line.spans.iter().map(|span| width(&span.content)).sum()
}

/// How far to indent the rows that continue a line: as far as the line itself, and `extra` more.
pub fn hang(text: &str, room: usize, extra: usize) -> usize {
    (text.bytes().take_while(|&byte| byte == b' ').count() + extra).min(room / 2)
}

/// Returns the bytes of each row of a line, which never overflows. Rows after the first are `hang` cells shorter.
pub fn wrap(text: &str, room: usize, hang: usize) -> impl Iterator<Item = Range<usize>> {
    wrap::rows(text, room, hang, LongWords::Split)
}

/// Returns the bytes `shown` of a text in one style, with other styles laid over some ranges of it.
pub fn spans(text: &str, shown: Range<usize>, base: Style, layers: &[(Range<usize>, Style)]) -> Vec<Span<'static>> {
    let inner = layers.iter().flat_map(|(range, _)| [range.start, range.end]);
    let mut edges: Vec<usize> = inner
        .filter(|edge| shown.contains(edge) && text.is_char_boundary(*edge))
        .collect();
    edges.extend([shown.start, shown.end]);
    edges.sort_unstable();
    edges.dedup();
    let style_at = |at| {
        layers
            .iter()
            .filter(|(range, _)| range.contains(&at))
            .fold(base, |all, (_, one)| all.patch(*one))
    };
    edges
        .windows(2)
        .map(|pair| Span::styled(text[pair[0]..pair[1]].to_owned(), style_at(pair[0])))
        .collect()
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
        assert_eq!(
            rows("spec.template.spec.containers", 16),
            ["spec.template.", "spec.containers"]
        );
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
            let text: String = (0..random.usize(..30))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            let room = random.usize(..20);
            let rows = rows(&text, room);
            assert_eq!(rows.concat().replace(' ', ""), text.replace(' ', ""));
            assert!(rows.iter().all(|row| width(row) <= room.max(2)), "{rows:?} in {room}");
        }
    }
}
