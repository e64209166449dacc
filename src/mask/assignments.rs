//! Finds what is assigned to a credential-like key in a text: a config file, a script, a URL or an error.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Match, Regex};

use super::patterns::{compile, is_no_secret};
use super::places::{Sense, sense_of};

/// What can stand between a key and its value.
const JOINTS: &[&str] = &[
    // An env entry, in JSON, in YAML, or as Go prints it in an error; a property in XML.
    r#"\\?"?,?[ \t\n]*\\?"?[vV]alue\\?"?: ?"#,
    r#"" value="#,
    r"</name>[ \t\n]*<value>",
    r#"\\?["']?[ \t]*(?:=>|[:=])[ \t]*"#,
    r#"["'], ?"#,
    r"[ \t]+(?:\\\n[ \t]*)?",
    ">",
];

/// The keys that config files follow with a space alone. Others, such as `proxy_pass` and `token`, are too often innocent.
const SPACED_KEYS: &[&str] = &["password", "passwd", "requirepass", "masterauth"];

const SCHEMA_TYPES: &[&str] = &["type: object", "type: array", "type: string", "type: boolean"];

/// A key that may be a credential's, and its joint.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let key = "[-A-Za-z0-9_.]*(?i-u:pass|pw|secret|token|key|cred|dsn|salt|masterauth)[-A-Za-z0-9_.]*";
    compile(&format!("({key})({})", JOINTS.join("|")))
});

/// A string, and the colon that makes it a key; an opening bracket; or a closing one.
static FLOW_PART: LazyLock<Regex> = LazyLock::new(|| compile(r#""((?:[^"\\\n]|\\.)*)"( ?:)?|([\[{])|([\]}])"#));

/// A line that ends with what says that the value follows, or with nothing.
static SIGN: LazyLock<Regex> = LazyLock::new(|| compile(r"^([|>][-+1-9]*|[\[{]|)(?:[ \t]*$|[ \t]+#|# )"));

/// The indentation, key and value of a line of YAML.
static YAML_LINE: LazyLock<Regex> =
    LazyLock::new(|| compile(r#"^([ \t-]*)(?:"?([-A-Za-z0-9_./]+)"?:(?: +|\r?$))?(.*)"#));

/// How far a map under a credential's key is followed beyond its line, which bounds the work on a text that never closes one.
const LONGEST_MAP: usize = 16 << 10;

struct Assignment<'t> {
    text: &'t str,
    key: Match<'t>,
    joint: Match<'t>,
}

pub(super) fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    let all =
        ASSIGNMENT.captures_iter(text).filter_map(|it| Some(Assignment { text, key: it.get(1)?, joint: it.get(2)? }));
    all.filter(Assignment::is_credentials).flat_map(|assignment| assignment.secrets())
}

impl<'t> Assignment<'t> {
    /// Prose has colons and spaces too.
    fn is_credentials(&self) -> bool {
        let (key, before) = (self.key.as_str(), self.before());
        // In `${PASSWORD:-}`, a script only names its variable.
        if sense_of(key) != Sense::Credential
            || before.ends_with("${") && self.text[self.joint.end()..].starts_with("-}")
        {
            return false;
        }
        let rest = self.rest();
        match self.joint.as_str().trim_matches([' ', '\t', '\n', '\\']) {
            "" if self.is_flag() => !rest.starts_with('-'),
            "" => {
                let is_two_words = self.starts_line() && !rest.trim_end().contains(' ');
                is_two_words && SPACED_KEYS.iter().any(|ending| key.to_lowercase().ends_with(ending))
            }
            ":" => {
                let is_header = key.starts_with("X-") || key.starts_with("x-");
                self.starts_line() || is_header || quote_of(rest).is_some() || before.trim_end().ends_with(['{', ','])
            }
            // As in `define('PASSWORD', 'x')`.
            "'," | "\"," => {
                let is_argument = before.trim_end_matches(['"', '\'']).ends_with('(');
                quote_of(rest).is_some() && !rest[1..].starts_with('-') && (is_argument || self.is_flag())
            }
            _ => true,
        }
    }

    fn secrets(&self) -> Vec<Range<usize>> {
        let (start, rest, joint) = (self.joint.end(), self.rest(), self.joint.as_str().trim());
        let sign = SIGN.captures(rest).and_then(|parts| parts.get(1)).map(|sign| sign.as_str());
        if joint.ends_with('>') && !joint.ends_with("=>") {
            vec![self.element()]
        } else if sign.is_some_and(|sign| sign.starts_with(['|', '>'])) {
            vec![self.block()]
        } else if sign == Some("") && joint.ends_with(':') {
            yaml_values(self.text, self.block())
        } else if let Some(quote) = quote_of(rest) {
            vec![quoted(self.text, start + quote.len(), quote)]
        } else if rest.starts_with(['{', '['])
            && (sign.is_some() || rest[1..].trim_start_matches([' ', '{']).starts_with('"'))
        {
            flow_values(self.text, start)
        } else {
            self.bare()
        }
    }

    /// The shortest reading, which is searched for elsewhere too, and the longest.
    fn bare(&self) -> Vec<Range<usize>> {
        let (start, rest) = (self.joint.end(), self.rest().trim_end());
        let until = |ends: &[char]| {
            start..start + rest[..rest.find(ends).unwrap_or(rest.len())].trim_end_matches([',', ';']).len()
        };
        let shortest = until(&[' ', '\t', '"', '\'', '&', ';', ',', '}', '<']);
        // `PGPASSWORD=x psql` is a command.
        let is_variable = self.joint.as_str() == "=" && !self.key.as_str().contains(char::is_lowercase);
        let longest = match self.before().chars().next_back() {
            _ if self.starts_line() && !self.is_flag() && !is_variable => start..start + rest.len(),
            // What set the key apart ends the value.
            Some('?' | '&') => until(&[' ', '\t', '"', '\'', '&']),
            Some(';') => until(&['"', '\'', ';']),
            Some(',') => until(&[' ', '\t', '"', '\'', ',', '}']),
            _ if self.joint.as_str().contains(':') => shortest.clone(),
            _ => until(&[' ', '\t', '"', '\'']),
        };
        let first = &self.text[shortest.clone()];
        if !first.is_empty() && is_no_secret(first) { Vec::new() } else { vec![shortest, longest] }
    }

    /// The text of an XML element. In `<password>`, said of a flag, there is none.
    fn element(&self) -> Range<usize> {
        let all = &self.text[self.joint.end()..];
        let text = all.trim_start();
        let (text, end) = text.strip_prefix("<![CDATA[").map_or((text, "<"), |data| (data, "]]>"));
        let start = self.text.len() - text.len();
        let length = text.find(end).filter(|at| end != "<" || text[*at..].starts_with("</"));
        start..start + text[..length.unwrap_or(0)].trim_end().len()
    }

    /// The following lines that are indented further than the key, or are the items of its list.
    fn block(&self) -> Range<usize> {
        let line = self.before().rsplit('\n').next().unwrap_or_default();
        let indent = line.len() - line.trim_start_matches([' ', '\t', '-']).len();
        let is_inside = |line: &&str| {
            let depth = line.len() - line.trim_start().len();
            line.trim().is_empty() || depth > indent || depth == indent && line[depth..].starts_with("- ")
        };
        let start = self.joint.end() + self.rest().len();
        start..start + self.text[start..].split_inclusive('\n').take_while(is_inside).map(str::len).sum::<usize>()
    }

    fn before(&self) -> &'t str {
        &self.text[..self.key.start()]
    }

    /// Of the line.
    fn rest(&self) -> &'t str {
        first_line(&self.text[self.joint.end()..])
    }

    /// Even as an item, or commented out.
    fn starts_line(&self) -> bool {
        let before = self.before().trim_end_matches([' ', '\t', '-', '#']);
        before.is_empty() || before.ends_with('\n')
    }

    fn is_flag(&self) -> bool {
        let stands_alone = self.before().chars().next_back().is_none_or(|c| c.is_whitespace() || "\"'".contains(c));
        self.key.as_str().starts_with("--") || self.key.as_str().starts_with('-') && stands_alone
    }
}

fn first_line(text: &str) -> &str {
    &text[..memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())]
}

fn quote_of(value: &str) -> Option<&'static str> {
    ["\"\"\"", "'''", "\\\"", "\"", "'"].into_iter().find(|quote| value.starts_with(quote))
}

/// From `start` to the closing quote, or else to the end of the line.
fn quoted(text: &str, start: usize, quote: &str) -> Range<usize> {
    let line = first_line(&text[start..]);
    let is_escaped = |at: usize| {
        line[..at].ends_with('\\')
            || quote == "'" && at > 0 && (line[..at].ends_with('\'') || line[at + 1..].starts_with('\''))
    };
    let searched = if quote.len() == 3 { &text[start..] } else { line };
    let end = searched.match_indices(quote).map(|(at, _)| at).find(|&at| quote.len() == 3 || !is_escaped(at));
    start..start + end.unwrap_or(line.len())
}

/// Under a credential's key, these only say which one is meant.
fn is_reference(key: &str) -> bool {
    sense_of(key) == Sense::Reference || key == "key" || key.starts_with('$')
}

fn yaml_values(text: &str, block: Range<usize>) -> Vec<Range<usize>> {
    // A schema describes a credential, and holds none.
    if text[block.clone()].lines().any(|line| SCHEMA_TYPES.contains(&line.trim())) {
        return Vec::new();
    }
    let (mut values, mut start, mut reference_at) = (Vec::new(), block.start, None);
    for line in text[block].split_inclusive('\n') {
        let offset = start;
        start += line.len();
        let Some(parts) = YAML_LINE.captures(line.trim_end()).filter(|_| !line.trim().is_empty()) else { continue };
        let depth = parts[1].len();
        reference_at = reference_at
            .filter(|at| depth > *at)
            .or(parts.get(2).filter(|key| is_reference(key.as_str())).map(|_| depth));
        let Some(value) = parts.get(3).filter(|it| reference_at.is_none() && !it.as_str().starts_with(['#', '|', '>']))
        else {
            continue;
        };
        values.push(match quote_of(value.as_str()) {
            Some(quote) => quoted(text, offset + value.start() + quote.len(), quote),
            None => offset + value.start()..offset + value.end(),
        });
    }
    values
}

/// The strings in the JSON map or list at `start`.
fn flow_values(text: &str, start: usize) -> Vec<Range<usize>> {
    // For each bracket that is open, whether it is a reference's.
    let (mut values, mut open, mut follows_reference) = (Vec::new(), Vec::new(), false);
    let end = text.floor_char_boundary(start + first_line(&text[start..]).len() + LONGEST_MAP);
    for parts in FLOW_PART.captures_iter(&text[start..end]) {
        let refers = follows_reference || open.last() == Some(&true);
        let (string, is_key) = (parts.get(1), parts.get(2).is_some());
        follows_reference = is_key && string.is_some_and(|key| is_reference(key.as_str()));
        values.extend(string.filter(|_| !is_key && !refers).map(|value| start + value.start()..start + value.end()));
        open.extend(parts.get(3).map(|_| refers));
        if parts.get(4).is_some() && open.pop().is_some() && open.is_empty() {
            break;
        }
    }
    values
}
