//! Searches text for secrets that are known already, however a template or an error has spelled them.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use regex::Regex;

use super::patterns::compile;
use crate::model::Value;

/// A shorter secret would be found in too much innocent text.
pub(super) const SEARCHED_FROM: usize = 8;

/// A longer secret is a token or a file, and is not searched for in the rarer spellings.
const LONGEST_PASSWORD: usize = 256;

/// A line break, real or escaped, and the indentation after it.
static INDENTATION: LazyLock<Regex> = LazyLock::new(|| compile(r"(\n|\\n)[ \t]+"));

#[derive(Default)]
pub(super) struct Known {
    secrets: Vec<String>,
    searcher: Option<AhoCorasick>,
}

impl Known {
    pub fn new(secrets: Vec<String>) -> Known {
        let all = secrets.iter().flat_map(|secret| spellings(secret)).map(|it| unindented(&it).into_owned());
        let all: BTreeSet<_> = all.filter(|spelling| spelling.len() >= SEARCHED_FROM).collect();
        let searcher = (!all.is_empty()).then(|| {
            // A DFA of a few certificates would take megabytes.
            let mut builder = AhoCorasick::builder();
            builder.kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(&all).expect("secrets are under 2 GiB")
        });
        Known { secrets, searcher }
    }

    /// Indentation is disregarded, since templates add their own.
    pub fn find(&self, raw: &str) -> Vec<Range<usize>> {
        let Some(searcher) = self.searcher.as_ref().filter(|_| raw.len() >= SEARCHED_FROM) else { return Vec::new() };
        let text = unindented(raw);
        let found: Vec<_> = searcher.find_overlapping_iter(&*text).map(|found| found.range()).collect();
        if found.is_empty() || text.len() == raw.len() {
            return found;
        }
        // Each place in `text` where indentation was taken out, and how much has been by then.
        let mut removed = 0;
        let cut = |indentation: regex::Match| {
            removed += indentation.len() - indentation.as_str().trim_end_matches([' ', '\t']).len();
            (indentation.end() - removed, removed)
        };
        let cuts: Vec<_> = INDENTATION.find_iter(raw).map(cut).collect();
        let in_raw = |at| at + cuts[..cuts.partition_point(|(place, _)| *place <= at)].last().map_or(0, |cut| cut.1);
        found.into_iter().map(|range| in_raw(range.start)..in_raw(range.end - 1) + 1).collect()
    }

    pub fn has_part(&self, part: &str) -> bool {
        self.secrets.iter().any(|secret| secret.contains(part))
    }
}

fn unindented(text: &str) -> Cow<'_, str> {
    INDENTATION.replace_all(text, "$1")
}

fn spellings(secret: &str) -> Vec<String> {
    let escaped = |text: &str| {
        let quoted = Value::from(text).to_json();
        quoted[1..quoted.len() - 1].to_string()
    };
    // Go's JSON escapes these too, and Helm's errors quote that JSON once more.
    let json = escaped(secret.trim());
    let of_go = json.replace('&', r"\u0026").replace('<', r"\u003c").replace('>', r"\u003e");
    let mut all =
        vec![secret.trim().into(), BASE64_STANDARD_NO_PAD.encode(secret), escaped(&json), escaped(&of_go), json, of_go];
    let in_url: String = form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    all.push(in_url.clone());
    if secret.len() <= LONGEST_PASSWORD {
        let of_go = in_url.replace("%7E", "~").replace('*', "%2A");
        all.extend([in_url.replace('+', "%20"), of_go.replace('+', "%20"), of_go, secret.replace('\'', "''")]);
        // Within a longer text in base64, as after `user:`. The characters at its ends depend on its neighbours.
        all.extend((0..3).map(|shift| {
            let encoded = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..shift], secret.as_bytes()].concat());
            encoded[(shift * 4).div_ceil(3)..(shift + secret.len()) * 4 / 3].to_string()
        }));
    }
    all
}
