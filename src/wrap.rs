//! Breaks text into rows of terminal cells, for the UI and for the text report.

use std::ops::Range;

use ratatui::buffer::CellWidth;
use unicode_segmentation::UnicodeSegmentation;

/// Says what happens to a word or a `code span` that does not fit on a row.
#[derive(Clone, Copy)]
pub enum LongWords {
    /// The word overflows, so that it can be copied whole from a report.
    KeepWhole,
    /// The word is split, because a screen would cut it off.
    Split,
}

/// Wraps each line of a report's prose to `room` cells, as far as its words allow.
pub fn wrap(text: &str, room: usize) -> Vec<&str> {
    text.lines()
        .flat_map(|line| rows(line, room, 0, LongWords::KeepWhole).map(|row| line[row].trim_end()))
        .collect()
}

/// Returns the bytes of each row of one line, and at least one row. Rows after the first are `hang` cells shorter.
pub fn rows(line: &str, room: usize, hang: usize, long_words: LongWords) -> impl Iterator<Item = Range<usize>> {
    let mut next = Some(0);
    std::iter::from_fn(move || {
        let start = next?;
        let room = if start == 0 { room } else { room.saturating_sub(hang) };
        let (length, spaces) = first_row(&line[start..], room, long_words);
        next = Some(start + length + spaces).filter(|&next| next < line.len());
        Some(start..start + length)
    })
}

/// Returns the length of the first row, and how many spaces the break after it swallows.
fn first_row(text: &str, room: usize, long_words: LongWords) -> (usize, usize) {
    let fitting = match fit(text, room) {
        0 => text.graphemes(true).next().map_or(0, str::len),
        fitting => fitting,
    };
    if fitting == text.len() {
        return (fitting, 0);
    }
    match long_words {
        LongWords::KeepWhole => (length_of_whole_words(text, fitting), 0),
        LongWords::Split => best_break_within(text, fitting, room),
    }
}

fn length_of_whole_words(text: &str, fitting: usize) -> usize {
    let mut length = 0;
    for word in words(text) {
        if length > 0 && length + word.trim_end().len() > fitting {
            break;
        }
        length += word.len();
    }
    length
}

/// Finds the best place to break the text. A space is best, and then the punctuation within a path or a URL.
fn best_break_within(text: &str, fitting: usize, room: usize) -> (usize, usize) {
    if text[fitting..].starts_with(' ') {
        return (fitting, 1);
    }
    let row = &text[..fitting];
    if let Some(space) = row.rfind(' ')
        && !row[..space].trim_start().is_empty()
    {
        // A word that would fit no row may as well start on this one.
        let rest = &text[space + 1..];
        let next_word_fits = rest.len() < room || rest.bytes().take(room + 1).any(|byte| byte == b' ');
        if space > fitting / 2 || next_word_fits {
            return (space, 1);
        }
    }
    match row.rfind(['.', ',', '/', ':']) {
        Some(punctuation) if punctuation > fitting / 2 => (punctuation + 1, 0),
        _ => (fitting, 0),
    }
}

/// Returns what is drawn for each grapheme: its offset, its symbol and its width. Nothing is left invisible.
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

/// Returns how many of the text's bytes fit in `room` cells.
pub fn fit(text: &str, room: usize) -> usize {
    if text.len() <= room {
        return text.len();
    }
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

/// Returns each word with the spaces after it. Spaces between a pair of backticks end no word.
pub fn words(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut in_code = false;
        let end = rest.char_indices().find_map(|(at, c)| {
            if c == '`' {
                in_code = !in_code && rest[at + 1..].contains('`');
            }
            (c == ' ' && !in_code && !rest[at + 1..].starts_with(' ')).then_some(at + 1)
        });
        let word;
        (word, rest) = rest.split_at(end.unwrap_or(rest.len()));
        if word.is_empty() { None } else { Some(word) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_break_between_words_by_their_width() {
        assert_eq!(
            wrap("one two  three\n\n日本語 日本語", 8),
            ["one two", "three", "", "日本語", "日本語"]
        );
    }

    #[test]
    fn code_spans_and_long_words_stay_whole() {
        assert_eq!(
            wrap("run `helm rollback web 3`, unbreakable", 8),
            ["run", "`helm rollback web 3`,", "unbreakable"]
        );
        assert_eq!(
            wrap("a lone ` tick ends nothing", 8),
            ["a lone `", "tick", "ends", "nothing"]
        );
    }
}
