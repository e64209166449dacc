//! Finds what follows a credential's name or flag in a text: a config file, a script, a URL, an error or prose.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Match, Regex};

use super::names::{self, Sense, sense_of};
use super::words::{compile, is_among};

/// A name that may be a credential's, or a Secret's `data`.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let words: Vec<_> = names::telling_words().chain(["data"]).collect();
    compile(&format!("[-A-Za-z0-9_.]*(?i-u:{})[-A-Za-z0-9_.]*", words.join("|")))
});

/// What joins a name to its value. It is empty where nothing does.
static JOINT: LazyLock<Regex> = LazyLock::new(|| {
    let joints = [
        // An env entry, in JSON, in YAML, or as Go prints it in an error; a property in XML.
        r#"\\?["']?,?[ \t\r\n]*(?:#[^\n]*[ \t\r\n]*)*\\?"?[vV]alue\\?"?: ?|" value=|</name>[ \t\r\n]*<value>"#,
        r#"\\?["']?\]?[ \t]*(?:=>|:=|:-|==?|:)[ \t]*|["']?, ?(?:<<)?|"?>|\("#,
        r#"[ \t]+(?:\\\n[ \t]*|is:? +)?|["']?\r?\n[ \t]*- "#,
    ];
    compile(&format!("(?:{})?", joints.join("|")))
});

/// The value of an env entry whose name comes next.
static EARLIER_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    compile(r#"value\\?"?: *("(?:[^"\\\n]|\\.)*"|\\"[^"\n]*"|[^"\n{}]*?),?[ \r\n]*\\?"?(?:name|key)\\?"?: *\\?["']?$"#)
});

/// In a map or a list: the next key, if there is one, up to where its value starts.
static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    compile(r#"^(?:[ \t\r\n,\]}]|- |#[^\n]*)*(?:\\?["']?([-A-Za-z0-9_./@$]+)\\?(?:["']:|:(?: |(?m:\r?$))) *)?"#)
});

/// The string that a template's action prints, or falls back on.
static LITERAL: LazyLock<Regex> =
    LazyLock::new(|| compile(r#"\{\{(?:-? ?|[^}]*(?-u:\b)(?:default|b64enc) )"([^"]+)""#));

static SCHEME: LazyLock<Regex> = LazyLock::new(|| compile(r"^(?i-u:basic|bearer|token|apikey|splunk) +"));
static SECRET_KIND: LazyLock<Regex> = LazyLock::new(|| compile(r#"kind\\?"?: ?\\?["']?Secret(?-u:\b)"#));

/// What prose says of a credential.
const VERDICTS: &str =
    "changed added removed differs expired missing invalid incorrect wrong empty set unset forbidden";

/// How far a line is searched, and how deep maps are followed. Both bound the work on a hostile text.
const LONGEST_LINE: usize = 4096;
const DEEPEST: usize = 16;

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let (mut scan, mut nested_until, mut at) = (
        Scan {
            text,
            found: Vec::new(),
        },
        0,
        0,
    );
    let manifests = OnceCell::new();
    while let Some(name) = NAME.find_at(text, at) {
        at = name.end();
        let is_data = name.as_str() == "data"
            && manifests
                .get_or_init(|| secret_manifests(text))
                .iter()
                .any(|manifest| manifest.contains(&at));
        let sense = if is_data { Sense::SecretData } else { scan.sense(name) };
        if sense < Sense::Doubtful {
            continue;
        }
        scan.earlier_value(name.start(), sense);
        let Some(joint) = JOINT.find_at(text, at).filter(|joint| !joint.is_empty()) else {
            continue;
        };
        if joint.as_str().contains("==") || !scan.opens_map(joint) {
            scan.after(name, joint, sense);
        } else if name.start() >= nested_until {
            nested_until = scan.nested(name.range(), joint.end(), sense, 0);
        }
    }
    scan.found
}

struct Scan<'t> {
    text: &'t str,
    found: Vec<Range<usize>>,
}

impl<'t> Scan<'t> {
    fn sense(&self, name: Match) -> Sense {
        let before = self.line_before(name.start());
        let is_labelled = self.text[name.end()..].starts_with(':') || self.text[name.end()..].starts_with(" is ");
        match name.as_str() {
            "key" | "Key" if is_labelled && before.trim_end().ends_with(char::is_alphabetic) => sense_of(&format!(
                "{} key",
                before.split_whitespace().next_back().unwrap_or_default()
            )),
            // A URL's user is followed by its password, which `forms` finds.
            _ if before.ends_with("://") => Sense::Neutral,
            "key" if before.ends_with(['?', '&']) => Sense::Credential,
            // By itself, it mostly names an entry. The flag takes a file's name, and not its content.
            "key" | "Key" | "keys" | "--kubeconfig" => Sense::Neutral,
            other => sense_of(other),
        }
    }

    fn earlier_value(&mut self, name: usize, sense: Sense) {
        let before = self.before(name);
        let is_entry = before.trim_end_matches([' ', '\\', '"', '\'']).ends_with(':') && before.contains("value");
        if is_entry && let Some(value) = EARLIER_VALUE.captures(before).and_then(|parts| parts.get(1)) {
            self.scalar(name - before.len() + value.start(), &[',', '}'], sense);
        }
    }

    fn after(&mut self, name: Match, joint: Match, sense: Sense) {
        let start = joint.end()
            + SCHEME
                .find(self.line_after(joint.end()))
                .map_or(0, |scheme| scheme.end());
        let phrase = Phrase {
            before: self.line_before(name.start()),
            name: name.as_str(),
            joint: joint.as_str(),
            sign: joint.as_str().trim_matches([' ', '\t', '\r', '\n', '\\']),
            rest: self.line_after(start).trim_end(),
        };
        if [">", "\">"].contains(&phrase.sign) || phrase.sign.ends_with("<value>") {
            self.judge(self.element(start), sense);
        } else if phrase.assigns(sense) {
            self.scalar(start, phrase.value_ends(), sense);
        } else if sense >= Sense::Credential
            && let Some(word) = phrase.told_in_prose()
        {
            self.judge(start + word.start..start + word.end, Sense::Credential);
        }
    }

    /// Judges the value at `start`, which is quoted, or else ends at one of `ends` or with its line. Returns its end.
    fn scalar(&mut self, start: usize, ends: &[char], sense: Sense) -> usize {
        let line = self.line_after(start);
        if let Some(quote) = quote_of(line) {
            let start = start + quote.len();
            let end = closing(&self.text[start..], quote).map_or(start + line.len() - quote.len(), |at| start + at);
            self.judge(
                start + SCHEME.find(&self.text[start..end]).map_or(0, |scheme| scheme.end())..end,
                sense,
            );
            return (end + quote.len()).min(start + self.line_after(start).len()).max(end);
        }
        let line = line.split(" #").next().unwrap_or(line);
        // A template's action and a shell's command have spaces of their own.
        let expansion = [("{{", "}}"), ("$(", ")"), ("${", "}")]
            .into_iter()
            .find(|(open, _)| line.starts_with(open));
        let inside = expansion.map_or(0, |(_, close)| {
            line.find(close).map_or(line.len(), |at| at + close.len())
        });
        let length = line[inside..].find(ends).map_or(line.len(), |at| inside + at);
        self.judge(
            start..start + line[..length].trim_end_matches([' ', '\t', ',', ';', '\\']).len(),
            sense,
        );
        start + length
    }

    fn judge(&mut self, value: Range<usize>, sense: Sense) {
        if sense.hides(&self.text[value.clone()]) {
            self.found.push(value);
        } else if let Some(literal) = LITERAL
            .captures(&self.text[value.clone()])
            .and_then(|parts| parts.get(1))
        {
            self.judge(value.start + literal.start()..value.start + literal.end(), sense);
        }
    }

    fn opens_map(&self, joint: Match) -> bool {
        let rest = self
            .line_after(joint.end())
            .split('#')
            .next()
            .unwrap_or_default()
            .trim_end();
        let is_block = rest.is_empty() || rest.len() < 4 && rest.starts_with(['|', '>']);
        let is_flow = rest.starts_with(['[', '{'])
            && !rest.starts_with("{{")
            && (rest.len() < 3 || rest.contains([':', '"', ']']));
        is_block && joint.as_str().contains(':') || is_flow && joint.as_str().contains([':', '='])
    }

    /// Judges each value in the map, list or block of text at `start`, and returns where that ends.
    fn nested(&mut self, name: Range<usize>, start: usize, sense: Sense, depth: usize) -> usize {
        let is_flow = self.text[start..].starts_with(['[', '{']);
        let line_end = start + self.line_after(start).len();
        let mut inside = if is_flow {
            start + 1..self.closing_bracket(start)
        } else {
            line_end..self.block_end(name.start, line_end)
        };
        if self.text[start..].starts_with(['|', '>']) || depth == DEEPEST {
            self.judge(
                inside.start..inside.start + self.text[inside.clone()].trim_end().len(),
                sense,
            );
            return inside.end;
        }
        while let Some(entry) = ENTRY
            .captures(&self.text[inside.clone()])
            .filter(|it| it[0].len() < inside.len() || it.get(1).is_some())
        {
            let (value, key) = (inside.start + entry[0].len(), entry.get(1));
            let key = key.map(|key| inside.start + key.start()..inside.start + key.end());
            let own = key
                .clone()
                .map_or(sense, |key| sense.of_field(&self.text[name.clone()], &self.text[key]));
            let rest = self.line_after(value);
            let end = if rest.trim().is_empty() || rest.starts_with(['[', '{', '|', '>']) && !rest.starts_with("{{") {
                self.nested(key.unwrap_or(name.start..name.start), value, own, depth + 1)
            } else {
                self.scalar(value, if is_flow { &[',', ']', '}'] } else { &[] }, own)
            };
            inside.start = self.text.ceil_char_boundary(end.max(inside.start + 1)).min(inside.end);
        }
        inside.end
    }

    /// The end of the lines that are indented further than the key, or are the items of its list, or a template's actions.
    fn block_end(&self, key: usize, start: usize) -> usize {
        let line = self.line_before(key);
        let indent = line.len() - line.trim_start_matches([' ', '\t', '-']).len();
        let is_inside = |line: &&str| {
            let (depth, own) = (line.len() - line.trim_start().len(), line.trim());
            own.is_empty() || own.starts_with("{{") || depth > indent || depth == indent && own.starts_with("- ")
        };
        start
            + self.text[start..]
                .split_inclusive('\n')
                .take_while(is_inside)
                .map(str::len)
                .sum::<usize>()
    }

    fn closing_bracket(&self, start: usize) -> usize {
        let (mut depth, mut is_quoted) = (0, false);
        let closes = |byte: u8| {
            is_quoted ^= byte == b'"';
            depth += i32::from(!is_quoted) * (i32::from(b"[{".contains(&byte)) - i32::from(b"]}".contains(&byte)));
            depth == 0
        };
        self.text[start..]
            .bytes()
            .position(closes)
            .map_or(self.text.len(), |at| start + at)
    }

    /// The text of an XML element. In `<password>`, said of a flag, there is none.
    fn element(&self, start: usize) -> Range<usize> {
        let text = self.text[start..].trim_start();
        let (text, end) = text.strip_prefix("<![CDATA[").map_or((text, "<"), |data| (data, "]]>"));
        let start = self.text.len() - text.len();
        let length = text.find(end).filter(|at| end != "<" || text[*at..].starts_with("</"));
        start..start + text[..length.unwrap_or(0)].trim_end().len()
    }

    fn before(&self, at: usize) -> &'t str {
        &self.text[self.text.ceil_char_boundary(at.saturating_sub(LONGEST_LINE / 8))..at]
    }

    fn line_before(&self, at: usize) -> &'t str {
        self.before(at).rsplit('\n').next().unwrap_or_default()
    }

    fn line_after(&self, at: usize) -> &'t str {
        let rest = &self.text[at..self.text.floor_char_boundary(at + LONGEST_LINE)];
        &rest[..memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len())]
    }
}

/// One line, in its parts around a credential's name.
struct Phrase<'t> {
    before: &'t str,
    name: &'t str,
    /// What joins the name to the rest, and the same without spaces.
    joint: &'t str,
    sign: &'t str,
    rest: &'t str,
}

impl Phrase<'_> {
    /// Whether the rest begins with the name's value. Prose has colons and spaces too.
    fn assigns(&self, sense: Sense) -> bool {
        let Phrase {
            before,
            name,
            sign,
            rest,
            ..
        } = *self;
        let is_quoted = quote_of(rest).is_some();
        match sign {
            _ if sign.ends_with("==") => false,
            _ if self.is_flag() && !sign.ends_with(['=', ':', '(']) => {
                !rest.trim_start_matches(['"', '\'']).starts_with('-')
            }
            "" if self.is_of_object() || is_among(VERDICTS, self.next_word()) => false,
            "" if name.eq_ignore_ascii_case("password") && before.contains("login ") => true,
            "" if is_quoted && is_among("password authorization", &name.to_lowercase()) => true,
            "" if before.to_lowercase().ends_with("header ") => true,
            "" => self.starts_line() && (is_quoted || self.next_word() == rest),
            ":" if before.trim_end().ends_with(['{', ',', '"', '\'']) && !self.is_of_object() => true,
            ":" => self.starts_line() || is_quoted,
            ":-" => before.ends_with("${"),
            "(" => is_quoted && sense == Sense::Password,
            // As in `define('PASSWORD', 'x')` and `{password, "x"}`.
            _ if sign.ends_with([',', '<']) => is_quoted && before.trim_end_matches(['"', '\'']).ends_with(['(', '{']),
            _ => !sign.ends_with('-') && !sign.starts_with("is"),
        }
    }

    /// Returns the characters that end a value without quotes. They depend on what set the name apart.
    fn value_ends(&self) -> &'static [char] {
        // `PGPASSWORD=x psql` is a command.
        let is_variable = self.joint == "=" && !self.name.contains(char::is_lowercase);
        match self.before.chars().next_back() {
            _ if self.starts_line() && !self.is_flag() && !self.sign.is_empty() && !is_variable => &[],
            Some('?' | '&') => &[' ', '\t', '"', '\'', '&'],
            Some(';') => &['"', '\'', ';'],
            last if matches!(last, Some(',' | '{')) || self.sign.ends_with(':') => &[' ', '\t', '"', '\'', ',', '}'],
            _ => &[' ', '\t', '"', '\''],
        }
    }

    /// Finds a secret that a sentence gives away. In prose, the next word counts only if it ends the sentence after
    /// `is` or a colon, or is no plain word.
    fn told_in_prose(&self) -> Option<Range<usize>> {
        let word = self
            .next_word()
            .trim_end_matches(['.', ',', ';', ':', ')'])
            .trim_matches(['"', '\'', '`']);
        let is_odd =
            word.len() > 5 && word.starts_with(char::is_alphanumeric) && !word.chars().all(char::is_alphabetic);
        let is_told = match self.sign {
            _ if self.is_of_object() || is_among(VERDICTS, word) => false,
            "" => is_odd && !self.name.contains(['-', '.']),
            ":" | "is" | "is:" => is_odd || self.next_word() == self.rest || quote_of(self.rest).is_some(),
            _ => false,
        };
        let start = self.rest.find(word)?;
        is_told.then_some(start..start + word.len())
    }

    fn next_word(&self) -> &str {
        self.rest.split([' ', '\t']).next().unwrap_or_default()
    }

    /// Whether the name starts its line, even as a list item or commented out.
    fn starts_line(&self) -> bool {
        self.before.trim_end_matches([' ', '\t', '-', '#']).is_empty()
    }

    fn is_flag(&self) -> bool {
        self.name.starts_with('-') && !self.before.ends_with(['}', ')'])
    }

    /// Whether the name is the word `secret` or its plural, which a Secret's name follows far more often than a secret
    /// does.
    fn is_of_object(&self) -> bool {
        is_among("secret secrets Secret Secrets", self.name)
    }
}

/// The YAML documents in the text that are Secrets.
fn secret_manifests(text: &str) -> Vec<Range<usize>> {
    let mut start = 0;
    let documents = text.split_inclusive("\n---").map(|document| {
        start += document.len();
        start - document.len()..start
    });
    documents
        .filter(|document| SECRET_KIND.is_match(&text[document.clone()]))
        .collect()
}

fn quote_of(value: &str) -> Option<&'static str> {
    ["\"\"\"", "'''", "\\\"", "\"", "'"]
        .into_iter()
        .find(|quote| value.starts_with(quote))
}

/// Finds where the quote is closed. Only a triple quote goes on past its line.
fn closing(text: &str, quote: &str) -> Option<usize> {
    let is_escaped = |at: usize| {
        text[..at].ends_with('\\')
            || quote == "'" && at > 0 && (text[..at].ends_with('\'') || text[at + 1..].starts_with('\''))
    };
    let end = text
        .match_indices(quote)
        .map(|(at, _)| at)
        .find(|&at| quote.len() == 3 || !is_escaped(at))?;
    (quote.len() == 3 || !text[..end].contains('\n')).then_some(end)
}
