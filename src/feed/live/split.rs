//! Cuts a JSON list into its items as the bytes arrive, so that a list is never held whole.
//!
//! It only counts brackets outside strings. Whether an item is valid is for whoever reads it to say.

use kube::core::ListMeta;
use memchr::memchr2;
use serde::Deserialize;

use super::fault::Fault;

/// The size limit of one item. It is far above the 1.5 MiB that etcd stores by default.
pub const ITEM_LIMIT: usize = 64 << 20;

/// This many brackets are open around an item, as in `{"items": [ITEM, ITEM], "metadata": {}}`.
const ITEM_DEPTH: usize = 2;

#[derive(Default)]
pub struct Splitter {
    depth: usize,
    in_array: bool,
    in_item: bool,
    text: Text,
    /// The start of an item that earlier chunks brought.
    partial: Vec<u8>,
    envelope: Vec<u8>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Text {
    #[default]
    Outside,
    Inside,
    AfterBackslash,
}

/// A list without its items.
#[derive(Deserialize)]
pub struct Envelope {
    pub metadata: ListMeta,
}

impl Splitter {
    pub fn push(&mut self, chunk: &[u8], mut on_item: impl FnMut(&[u8])) -> Result<(), Fault> {
        let mut at = 0;
        while at < chunk.len() {
            if !self.in_item {
                at += self.scan_envelope(&chunk[at..]);
                continue;
            }
            let piece = &chunk[at..];
            let piece = &piece[..self.scan_item(piece)];
            at += piece.len();
            if !self.in_item && self.partial.is_empty() {
                on_item(piece);
                continue;
            }
            self.partial.extend_from_slice(piece);
            if !self.in_item {
                on_item(&self.partial);
                self.partial.clear();
            }
        }
        if self.partial.len().max(self.envelope.len()) > ITEM_LIMIT {
            return Err(Fault::Unreadable(format!("an object is over {} MiB", ITEM_LIMIT >> 20)));
        }
        Ok(())
    }

    /// Returns the list without its items, which is valid JSON only if the list came whole.
    pub fn envelope(&self) -> &[u8] {
        &self.envelope
    }

    /// Reads up to the next item's opening brace, and returns how far that is.
    fn scan_envelope(&mut self, bytes: &[u8]) -> usize {
        for (at, &byte) in bytes.iter().enumerate() {
            let between_items = self.in_array && self.depth == ITEM_DEPTH;
            match (self.text, byte) {
                (Text::Outside, b'{') if between_items => {
                    self.in_item = true;
                    return at;
                }
                (Text::Outside, b',' | b'\n') if between_items => continue,
                (Text::Outside, b'{' | b'[') => {
                    self.depth += 1;
                    if self.depth == ITEM_DEPTH {
                        self.in_array = byte == b'[';
                    }
                }
                (Text::Outside, b'}' | b']') => self.depth = self.depth.saturating_sub(1),
                (Text::Outside, b'"') | (Text::AfterBackslash, _) => self.text = Text::Inside,
                (Text::Inside, b'"') => self.text = Text::Outside,
                (Text::Inside, b'\\') => self.text = Text::AfterBackslash,
                _ => {}
            }
            self.envelope.push(byte);
        }
        bytes.len()
    }

    /// Reads up to the item's end, and returns how far that is.
    fn scan_item(&mut self, bytes: &[u8]) -> usize {
        let mut at = 0;
        while at < bytes.len() {
            if self.text == Text::Inside {
                let Some(found) = memchr2(b'"', b'\\', &bytes[at..]) else {
                    break;
                };
                at += found;
            }
            match (self.text, bytes[at]) {
                (Text::Outside, b'"') | (Text::AfterBackslash, _) => self.text = Text::Inside,
                (Text::Inside, b'"') => self.text = Text::Outside,
                (Text::Inside, _) => self.text = Text::AfterBackslash,
                (Text::Outside, b'{' | b'[') => self.depth += 1,
                (Text::Outside, b'}' | b']') => self.depth -= 1,
                (Text::Outside, _) => {}
            }
            at += 1;
            if self.depth == ITEM_DEPTH {
                self.in_item = false;
                return at;
            }
        }
        bytes.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Splits the text in chunks of every size, which must all give the same.
    fn check(text: &str, items: &[&str], envelope: &str) {
        for size in 1..=text.len() {
            let (mut splitter, mut found) = (Splitter::default(), Vec::new());
            for chunk in text.as_bytes().chunks(size) {
                let pushed = splitter.push(chunk, |item| found.push(String::from_utf8_lossy(item).into_owned()));
                assert_eq!(pushed, Ok(()));
            }
            assert_eq!(found, items, "in chunks of {size}");
            assert_eq!(
                String::from_utf8_lossy(splitter.envelope()),
                envelope,
                "in chunks of {size}"
            );
        }
    }

    #[test]
    fn brackets_and_escapes_in_strings_are_text() {
        let items = [r#"{"a":"}]\"{","b":[{"c":"\\"}]}"#, r#"{"d":"\\\"é"}"#];
        let text = format!(r#"{{"kind":"[\"{{","items":[{}]}}"#, items.join(","));
        check(&text, &items, r#"{"kind":"[\"{","items":[]}"#);
    }

    #[test]
    fn metadata_after_the_items_is_no_item() {
        let text = r#"{"items":[{}],"metadata":{"shard":{"a":1},"continue":"x"}}"#;
        check(
            text,
            &["{}"],
            r#"{"items":[],"metadata":{"shard":{"a":1},"continue":"x"}}"#,
        );
    }

    #[test]
    fn null_items_are_none() {
        check(r#"{"items":null}"#, &[], r#"{"items":null}"#);
    }

    #[test]
    fn list_cut_short_leaves_an_unfinished_envelope() {
        check(r#"{"items":[{"a":1},{"b""#, &[r#"{"a":1}"#], r#"{"items":["#);
    }
}
