//! Takes the middle out of long literal blocks before they are parsed. They are most of the bytes in large charts, and
//! the parser takes several times as long over a line as copying it does.
//!
//! What looks like a block may be part of another scalar, so a cut counts only once the parser has confirmed it.

use std::collections::VecDeque;
use std::ops::Range;

use super::events::is_forbidden;
use crate::model::is_printable_ascii;

const MIN_CUT: usize = 256;

/// A cut holds the lines between a block's first and last, which leaves its indentation and its ending to the parser.
pub(super) struct Cut<'a> {
    /// Where the `|` is in the shortened text.
    header: usize,
    /// Where the lines were.
    position: usize,
    lines: &'a str,
    indent: usize,
}

/// Returns the shortened text and its cuts, or `None` if there is nothing worth cutting.
pub(super) fn shorten(text: &str) -> Option<(String, VecDeque<Cut<'_>>)> {
    let (mut shortened, mut cuts, mut copied) = (String::new(), VecDeque::new(), 0);
    let mut searched = 0;
    while let Some(found) = memchr::memchr(b'|', &text.as_bytes()[searched..]) {
        let header = searched + found;
        searched = header + 1;
        let Some((middle, indent)) = middle_of_block(text, header) else {
            continue;
        };
        searched = middle.end;
        let lines = &text[middle.clone()];
        if lines.len() >= MIN_CUT && is_plain_text(lines) && is_plain_text(&text[header..middle.start]) {
            let header = shortened.len() + header - copied;
            shortened.push_str(&text[copied..middle.start]);
            cuts.push_back(Cut {
                header,
                position: shortened.len(),
                lines,
                indent,
            });
            copied = middle.end;
        }
    }
    if cuts.is_empty() {
        return None;
    }
    Some((shortened + &text[copied..], cuts))
}

impl Cut<'_> {
    /// Whether the literal block that the parser found at `span` is the one that was cut.
    pub fn is_from(&self, span: &Range<usize>) -> bool {
        span.start == self.header && span.end > self.position
    }

    pub fn restore(&self, shortened: &str) -> String {
        let (first, last) = shortened.split_once('\n').unwrap_or_default();
        let mut whole = String::with_capacity(shortened.len() + self.lines.len());
        whole.extend([first, "\n"]);
        whole.extend(lines(self.lines).map(|line| if line == "\n" { line } else { &line[self.indent..] }));
        whole + last
    }
}

fn middle_of_block(text: &str, header: usize) -> Option<(Range<usize>, usize)> {
    let (before, after) = text.split_at(header);
    let body = after.strip_prefix("|\n").or_else(|| after.strip_prefix("|-\n"))?;
    if !before.ends_with(": ") && !before.ends_with("- ") {
        return None;
    }
    let first = lines(body).next()?;
    let margin = &first[..first.find(|c| c != ' ')?];
    if margin.is_empty() || first[margin.len()..].starts_with(['\n', '\t']) {
        return None;
    }
    let start = text.len() - body.len() + first.len();
    let (mut last, mut next) = (start, start);
    for line in lines(&text[start..]).take_while(|line| line.starts_with(margin) || *line == "\n") {
        if line.trim_start_matches(' ').starts_with(|c: char| c.is_ascii_graphic()) {
            last = next;
        }
        next += line.len();
    }
    Some((start..last, margin.len()))
}

/// Returns the lines that end in a line feed, including it.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text.as_bytes()).map(move |end| &text[std::mem::replace(&mut start, end + 1)..=end])
}

/// Whether the parser would neither refuse a character nor take it for another kind of line break.
fn is_plain_text(text: &str) -> bool {
    is_printable_ascii(text)
        || !text.contains(|c| is_forbidden(c) || matches!(c, '\r' | '\u{85}' | '\u{2028}' | '\u{2029}'))
}
