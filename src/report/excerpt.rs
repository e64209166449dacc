//! Pieces of fixed-width text that every format for people shows alike.

use std::borrow::Cow;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::view::{Line, LineKind, Mark, Snippet};

/// Returns the marked text and the carets for the line below it. A text wider than `room` is cut down to the part at
/// fault.
pub fn marked(mark: &Mark, room: usize) -> (String, String) {
    let text = mark.text.replace(['\t', '\n'], " ");
    let (before, rest) = text.split_at_checked(mark.range.start).unwrap_or(("", &text));
    let at_fault = rest.get(..mark.range.len()).unwrap_or(rest).width();
    let mut before = Cow::from(before);
    if text.width() > room && before.width() > room / 2 {
        let kept: Vec<_> = fitting(before.chars().rev(), (room / 2).saturating_sub(3)).collect();
        before = "...".chars().chain(kept.into_iter().rev()).collect();
    }
    let room = room - before.width();
    let mut rest = Cow::from(rest);
    if rest.width() > room {
        rest = fitting(rest.chars(), room.saturating_sub(3))
            .chain("...".chars())
            .collect();
    }
    (
        format!("{before}{rest}"),
        " ".repeat(before.width()) + &"^".repeat(at_fault.min(room).max(1)),
    )
}

fn fitting(chars: impl Iterator<Item = char>, room: usize) -> impl Iterator<Item = char> {
    let mut used = 0;
    chars.take_while(move |c| {
        used += c.width().unwrap_or_default();
        used <= room
    })
}

/// Draws numbered lines of a file, with carets under the fault: under the marked bytes, if the file spells them alike.
pub fn snippet(snippet: &Snippet, mark: Option<&Mark>, renderer: &Renderer) -> String {
    let marked = mark.and_then(|mark| {
        snippet
            .text
            .find(&*mark.text)
            .map(|at| at + mark.range.start..at + mark.range.end)
    });
    let at_fault =
        Some(marked.unwrap_or(snippet.range.clone())).filter(|range| snippet.text.get(range.clone()).is_some());
    let label = mark.map(|mark| &*mark.reason);
    let lines = annotate_snippets::Snippet::source(&*snippet.text)
        .line_start(snippet.first_line)
        .fold(false)
        .annotations(at_fault.map(|range| AnnotationKind::Primary.span(range).label(label)));
    renderer.render(&[Group::with_level(Level::ERROR).element(lines)])
}

/// What stands in front of a line of a diff.
pub fn sign(line: &Line) -> &'static str {
    match line.kind {
        LineKind::Removed => "- ",
        LineKind::Added => "+ ",
        LineKind::Hidden => "~ ",
        LineKind::Fold => "  ... ",
        LineKind::Heading | LineKind::Context => "  ",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mask::Text;

    fn check(text: &str, room: usize, expected: [&str; 2]) {
        let at = text.find('+').unwrap();
        let mark = Mark {
            text: Text::name(text),
            range: at..at + 1,
            reason: Text::default(),
        };
        assert_eq!(<[String; 2]>::from(marked(&mark, room)), expected);
    }

    #[test]
    fn caret_counts_columns_not_bytes() {
        check("日本-1+2", 80, ["日本-1+2", "      ^"]);
    }

    #[test]
    fn long_text_is_cut_down_to_the_fault() {
        check(
            "abcdefghijklmnopqrstuvwxyz+abcdefghijklmnopqrstuvwxyz",
            16,
            ["...vwxyz+abcd...", "        ^"],
        );
    }
}
