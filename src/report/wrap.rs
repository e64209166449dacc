//! Breaks prose into lines, but never inside a word or a `code span`, which someone may want to copy.

use unicode_width::UnicodeWidthStr;

/// Each line of `text` as lines of at most `room` columns, where its words allow.
pub fn wrap(text: &str, room: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    for line in text.lines() {
        let (mut start, mut end, mut used) = (0, 0, 0);
        for word in words(line) {
            if used > 0 && used + word.trim_end().width() > room {
                lines.push(line[start..end].trim_end());
                (start, used) = (end, 0);
            }
            end += word.len();
            used += word.width();
        }
        lines.push(line[start..].trim_end());
    }
    lines
}

/// Each word with the spaces after it. Spaces between a pair of backticks end no word.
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
        (!word.is_empty()).then_some(word)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_break_between_words_by_their_width() {
        assert_eq!(wrap("one two  three\n\n日本語 日本語", 8), ["one two", "three", "", "日本語", "日本語"]);
    }

    #[test]
    fn code_spans_and_long_words_stay_whole() {
        assert_eq!(wrap("run `helm rollback web 3`, unbreakable", 8), ["run", "`helm rollback web 3`,", "unbreakable"]);
        assert_eq!(wrap("a lone ` tick ends nothing", 8), ["a lone `", "tick", "ends", "nothing"]);
    }
}
