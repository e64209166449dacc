//! Picks out the words in which two lines differ.

use std::ops::Range;
use std::time::Instant;

use similar::{Algorithm, DiffOp};

/// Returns the byte ranges in which each line differs from the other. Nothing is picked out of lines that have no word
/// in common.
pub fn differing(lines: [&str; 2], deadline: Instant) -> [Vec<Range<usize>>; 2] {
    let start = common_length(words(lines[0]), words(lines[1]));
    let end = common_length(words(&lines[0][start..]).rev(), words(&lines[1][start..]).rev());
    let middles = lines.map(|line| start..line.len() - end);
    let [old, new] = [0, 1].map(|side| &lines[side][middles[side].clone()]);
    // Mostly one word has changed, and there is nothing to search for.
    let ranges = if words(old).nth(1).is_none() && words(new).nth(1).is_none() || Instant::now() > deadline {
        middles.map(|middle| Vec::from_iter(Some(middle).filter(|middle| !middle.is_empty())))
    } else {
        search([old, new], start, deadline)
    };
    let is_kept = |at: usize| !ranges[0].iter().any(|range| range.contains(&at));
    let shares_a_word = lines[0]
        .char_indices()
        .any(|(at, c)| c.is_alphanumeric() && is_kept(at));
    if shares_a_word { ranges } else { Default::default() }
}

fn common_length<'a>(ours: impl Iterator<Item = &'a [u8]>, theirs: impl Iterator<Item = &'a [u8]>) -> usize {
    ours.zip(theirs)
        .take_while(|(ours, theirs)| ours == theirs)
        .map(|(word, _)| word.len())
        .sum()
}

/// Finds the words that differ between two texts. Both texts begin `offset` bytes into their lines.
fn search(texts: [&str; 2], offset: usize, deadline: Instant) -> [Vec<Range<usize>>; 2] {
    let [old, new] = texts.map(|text| words(text).collect::<Vec<_>>());
    let operations = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
    let (mut ranges, mut reached) = ([Vec::new(), Vec::new()], [offset; 2]);
    for operation in operations {
        for (side, words) in [&old[operation.old_range()], &new[operation.new_range()]]
            .into_iter()
            .enumerate()
        {
            let start = reached[side];
            reached[side] += words.iter().map(|word| word.len()).sum::<usize>();
            if !words.is_empty() && !matches!(operation, DiffOp::Equal { .. }) {
                ranges[side].push(start..reached[side]);
            }
        }
    }
    ranges
}

/// Splits the text into runs of letters, digits and dots, and each other character by itself. All that is not ASCII
/// counts as a letter.
fn words(text: &str) -> impl DoubleEndedIterator<Item = &[u8]> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'.' || !byte.is_ascii();
    text.as_bytes()
        .chunk_by(move |one, next| is_in_word(one) && is_in_word(next))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[track_caller]
    fn check(lines: [&str; 2], expected: [&[&str]; 2]) {
        let ranges = differing(lines, Instant::now() + Duration::from_mins(1));
        assert_eq!(
            [0, 1].map(|side| ranges[side]
                .iter()
                .map(|it| &lines[side][it.clone()])
                .collect::<Vec<_>>()),
            expected
        );
    }

    #[test]
    fn whole_words_are_picked_out() {
        check(["image: cart:1.15.3", "image: cart:1.15.4"], [&["1.15.3"], &["1.15.4"]]);
        check(["a=1 größe=2 c=3", "a=9 größe=2 c=3 d"], [&["1"], &["9", " d"]]);
        check(["a a", "a a a"], [&[], &[" a"]]);
    }

    #[test]
    fn lines_with_no_word_in_common_are_left_plain() {
        check(["- one: two", "- three: four"], [&[], &[]]);
    }
}
