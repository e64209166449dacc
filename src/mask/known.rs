//! Searches text for secrets that are known already, however a template or an error has spelled them.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use foldhash::HashSet;
use regex::Regex;

use super::words::compile;
use crate::model::{Str, Value};

/// The least length of a secret that is searched for. A shorter secret is hidden only where it is a whole value.
const SEARCHED_FROM: usize = 5;

/// A shorter secret is found only as a word of its own, and in no encoding.
const DISTINCT_FROM: usize = 8;

/// A longer secret is a token or a file, and is not searched for in the rarer spellings.
const LONGEST_PASSWORD: usize = 256;

/// A line break, real or escaped, and the indentation after it.
static INDENTATION: LazyLock<Regex> = LazyLock::new(|| compile(r"(\n|\\n)[ \t]+"));

pub(super) struct Known {
    secrets: BTreeSet<String>,
    searcher: Option<AhoCorasick>,
    /// The secret that each of the searcher's patterns spells.
    spelled: Vec<Str>,
}

impl Known {
    pub fn new(secrets: BTreeSet<String>) -> Known {
        let (mut patterns, mut spelled) = (Vec::new(), Vec::new());
        for secret in secrets.iter().filter(|secret| secret.trim().len() >= SEARCHED_FROM) {
            let others = spellings(secret)
                .into_iter()
                .filter(|spelling| spelling.len() >= DISTINCT_FROM);
            let own: BTreeSet<_> = others
                .chain([secret.trim().into()])
                .map(|it| unindented(&it).into_owned())
                .collect();
            spelled.extend(std::iter::repeat_n(Str::from(secret), own.len()));
            patterns.extend(own);
        }
        let searcher = (!patterns.is_empty()).then(|| {
            // A DFA of a few certificates would take megabytes.
            let mut builder = AhoCorasick::builder();
            builder
                .kind(Some(AhoCorasickKind::NoncontiguousNFA))
                .build(&patterns)
                .expect("secrets are under 2 GiB")
        });
        Known {
            secrets,
            searcher,
            spelled,
        }
    }

    pub fn contains(&self, whole: &str) -> bool {
        self.secrets.contains(whole)
    }

    /// The secrets that the text holds, or is.
    pub fn those_in(&self, raw: &str) -> Vec<&str> {
        let within = self
            .matches(&unindented(raw))
            .into_iter()
            .map(|found| &*self.spelled[found.pattern()]);
        within.chain(self.secrets.get(raw).map(String::as_str)).collect()
    }

    /// Stops searching for the secrets that are part of a name which is shown anyway.
    pub fn forget_those_in(&mut self, names: &HashSet<Str>, is_shown: impl Fn(&&Str) -> bool) {
        let telling = names
            .iter()
            .filter(|name| !self.those_in(name).is_empty())
            .filter(is_shown);
        let shown: BTreeSet<_> = telling.flat_map(|name| self.those_in(name)).map(String::from).collect();
        if !shown.is_empty() {
            *self = Known::new(&self.secrets - &shown);
        }
    }

    /// Finds the known secrets in the text. Indentation is disregarded, since templates add their own.
    pub fn find(&self, raw: &str) -> Vec<Range<usize>> {
        if self.searcher.is_none() || raw.len() < SEARCHED_FROM {
            return Vec::new();
        }
        let text = unindented(raw);
        let found: Vec<_> = self.matches(&text).iter().map(aho_corasick::Match::range).collect();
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
        let in_raw = |at| {
            at + cuts[..cuts.partition_point(|(place, _)| *place <= at)]
                .last()
                .map_or(0, |cut| cut.1)
        };
        found
            .into_iter()
            .map(|range| in_raw(range.start)..in_raw(range.end - 1) + 1)
            .collect()
    }

    /// Whether a literal of a template is a secret, or enough of one to tell it by.
    pub fn has_part(&self, part: &str) -> bool {
        self.contains(part) || part.len() >= DISTINCT_FROM && self.secrets.iter().any(|secret| secret.contains(part))
    }

    fn matches(&self, text: &str) -> Vec<aho_corasick::Match> {
        let is_word = |found: &aho_corasick::Match| {
            !text[..found.start()].ends_with(char::is_alphanumeric)
                && !text[found.end()..].starts_with(char::is_alphanumeric)
        };
        let all = self
            .searcher
            .iter()
            .flat_map(|searcher| searcher.find_overlapping_iter(text));
        all.filter(|found| found.len() >= DISTINCT_FROM || is_word(found))
            .collect()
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
    let of_go = json
        .replace('&', r"\u0026")
        .replace('<', r"\u003c")
        .replace('>', r"\u003e");
    let mut all = vec![
        BASE64_STANDARD_NO_PAD.encode(secret),
        escaped(&json),
        escaped(&of_go),
        json,
        of_go,
    ];
    let in_url: String = form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    all.push(in_url.clone());
    if secret.len() <= LONGEST_PASSWORD {
        let of_go = in_url.replace("%7E", "~").replace('*', "%2A");
        all.extend([
            in_url.replace('+', "%20"),
            of_go.replace('+', "%20"),
            of_go,
            secret.replace('\'', "''"),
        ]);
        // Within a longer text in base64, as after `user:`. The characters at its ends depend on its neighbours.
        all.extend((0..3).map(|shift| {
            let encoded = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..shift], secret.as_bytes()].concat());
            encoded[(shift * 4).div_ceil(3)..(shift + secret.len()) * 4 / 3].to_string()
        }));
    }
    all
}
