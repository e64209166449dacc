//! Finds the words that look machine-made, and leaves those that their name or form shows to be public.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use regex::Regex;

use super::names::{Sense, sense_of};
use super::randomness::excess_bits;
use super::words::{compile, is_among};

/// The least length of a random word. Fewer letters and digits cannot be told from an abbreviation.
pub(super) const SHORTEST: usize = 10;
/// The hash in a generated name is shorter than this.
const SHORTEST_IN_ONE_CASE: usize = 12;
/// A short commit and a container's short id are shorter than this.
const LONG: usize = 16;
/// The `excess_bits` that make a word random.
const RANDOM_FROM: f32 = 8.0;

/// How far back a word's name is looked for.
const NAME_WITHIN: usize = 100;
/// What can stand between a name and its value.
const FILLERS: &str = "value is was at to of not and the";

/// Random words that come in groups, which are each too short to tell by.
static GROUPED: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"(?i-u:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})|(?-u:\b)(?:[A-Z0-9]{4,6}-){3,}[A-Z0-9]{4,6}(?-u:\b)")
});

/// What ends the text before an image's tag, a cloud's resource id, a tenant or a pod's uid.
static PUBLIC_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r#"(?:^|[ "'=])[a-z][-a-z0-9.:]*/[-a-z0-9._/]+:[-a-z0-9._]*"#,
        r"(?-u:\b)(?:ami|eipalloc|eni|fs|fsap|i|igw|lt|nat|rtb|sg|snap|subnet|vol|vpce?)-",
        r#"arn:aws[^ "']*"#,
        r"(?:microsoftonline\.com|windows\.net|/subscriptions)/",
        r"[a-z0-9]_[-a-z0-9]+\(",
    ];
    compile(&format!("(?:{})$", forms.join("|")))
});

/// What ends the text before an SSH public key, or before a temporary folder's name.
static PUBLIC_IN_ANY_CASE_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"(?:(?:ssh-rsa|ssh-dss|ssh-ed25519|nistp[0-9]+) |(?:^|[ "'=])/(?:tmp|var|private|nix)/[-A-Za-z0-9_./]*)$"#,
    )
});

/// What follows a label of a host's name.
static DOMAIN: LazyLock<Regex> =
    LazyLock::new(|| compile(r"^[-a-z0-9]*(?:\.[-a-z0-9]+)+\.(?:com|net|org|io|dev|app|cloud|internal|local)(?-u:\b)"));

static CERTIFICATE: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"-----BEGIN [A-Z ]*(?:CERTIFICATE|PUBLIC KEY|PARAMETERS)[A-Z ]*-----(?:[A-Za-z0-9+/= \t\r\n]|\\[rn])*")
});

/// Finds the words that look like secrets. `sense` is that of the name that the whole text is under.
pub(super) fn find(text: &str, sense: Sense) -> Vec<Range<usize>> {
    let mut words = machine_made(text);
    if words.is_empty() {
        return words;
    }
    // A name speaks for one word, and not for all of a file or a URL.
    let sense = if text.trim().contains(char::is_whitespace) || text.contains("://") {
        Sense::Neutral
    } else {
        sense
    };
    let certificates: Vec<_> = CERTIFICATE.find_iter(text).map(|found| found.range()).collect();
    words.retain(|word| !is_within(&certificates, word) && !is_public(text, word, sense));
    words
}

pub(super) fn is_machine_made(text: &str) -> bool {
    !machine_made(text).is_empty()
}

/// Finds the words that look machine-made: tokens, keys and blobs, but digests and uids too.
pub(super) fn machine_made(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for word in runs(text, 0..text.len(), |byte| {
        byte.is_ascii_graphic() && !b"\"'`\\".contains(&byte)
    }) {
        if word.len() < SHORTEST || is_lower_case_prose(&text[word.clone()]) {
            continue;
        }
        if let Some(password) = with_symbols(text, &word) {
            found.push(password);
            continue;
        }
        for run in runs(text, word, |byte| {
            byte.is_ascii_alphanumeric() || b"+/-_.%~".contains(&byte)
        }) {
            if run.len() >= SHORTEST {
                add_random_parts(text, run, &mut found);
            }
        }
    }
    found
}

/// Whether the word has no capital, and no long run of letters and digits. Most words are dismissed by this alone.
fn is_lower_case_prose(word: &str) -> bool {
    !word.bytes().any(|byte| byte.is_ascii_uppercase())
        && word
            .as_bytes()
            .split(|byte| !byte.is_ascii_alphanumeric())
            .all(|part| part.len() < SHORTEST_IN_ONE_CASE)
}

/// Finds a generated password, such as `x7#Kp!2v$Qm9&Lw`, whose symbols break it into parts that are too short to tell
/// by.
fn with_symbols(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let whole = &text[word.clone()];
    let name = whole.split_once('=').filter(|(name, _)| {
        name.bytes()
            .all(|byte| byte.is_ascii_alphabetic() || b"-_.".contains(&byte))
    });
    let value = name.map_or(whole, |(_, value)| value);
    // URLs, regular expressions and scripts have symbols of their own.
    let is_code = ["://", "a-z", "A-Z", "0-9", "(?", "${", "$("]
        .iter()
        .any(|mark| value.contains(mark));
    if !value.contains(['!', '#', '$', '^', '&', '*', '?', '@']) || !is_mixed_case(value) || is_code {
        return None;
    }
    // Kubernetes quotes a regular expression when it refuses a name or a label.
    if value.contains('[') && ["a-z", "A-Z", "0-9"].iter().any(|range| value.contains(range)) {
        return None;
    }

    let has_word = value
        .split(|c: char| !c.is_ascii_alphanumeric())
        .any(|part| part.len() > 4 && is_word(part));
    let is_random = value.len() >= SHORTEST && !has_word && excess_bits(value) >= RANDOM_FROM;
    is_random.then(|| word.end - value.len()..word.end)
}

/// A run is a path, a host, a name or a token, in parts that separators join.
fn add_random_parts(text: &str, run: Range<usize>, found: &mut Vec<Range<usize>>) {
    let padded = |end: usize| end + text[end..].bytes().take(2).take_while(|byte| *byte == b'=').count();
    if is_encoded_text(&text[run.clone()]) {
        found.push(run.start..padded(run.end));
        return;
    }
    let grouped = GROUPED
        .find_iter(&text[run.clone()])
        .filter(|it| it.as_str().contains(|c: char| c.is_ascii_digit()));
    let grouped =
        grouped.filter(|it| it.as_str().split('-').filter(|group| is_word(group)).count() < 2 || it.len() == 36);
    let grouped: Vec<_> = grouped.map(|it| run.start + it.start()..run.start + it.end()).collect();
    let mut parts: Vec<_> = runs(text, run.clone(), |byte| byte.is_ascii_alphanumeric()).collect();
    parts.retain(|part| !is_within(&grouped, part));
    found.extend(grouped);

    let is_plain = |part: &Range<usize>| is_word(&text[part.clone()]);
    let (mut reached, is_base64) = (0, LazyCell::new(|| is_base64(&text[run.clone()])));
    for stretch in parts.split(is_plain).filter(|stretch| !stretch.is_empty()) {
        let span = stretch[0].start..stretch[stretch.len() - 1].end;
        if !is_random_in_mixed_case(text, stretch) {
            found.extend(
                stretch
                    .iter()
                    .filter(|part| is_random_in_one_case(&text[(*part).clone()]))
                    .cloned(),
            );
        } else if span.end > reached {
            let whole = if *is_base64 {
                run.clone()
            } else {
                widened(text, span, &run)
            };
            reached = whole.end;
            found.push(
                whole.start..if whole.end == run.end {
                    padded(whole.end)
                } else {
                    whole.end
                },
            );
        }
    }
}

/// Base64 has slashes as a path does, but hardly ever a word between two of them.
fn is_base64(run: &str) -> bool {
    let words = run.split('/').filter(|part| part.len() > 3 && is_word(part));
    run.len() >= 32 && !run.contains(['-', '_', '.']) && words.count() <= run.len() / 100
}

/// A token has parts that read as words by chance. They belong to it, but a path's folders and a host's labels do not.
fn widened(text: &str, span: Range<usize>, run: &Range<usize>) -> Range<usize> {
    let start = text[run.start..span.start]
        .rfind(['/', '.'])
        .map_or(run.start, |at| run.start + at + 1);
    start
        ..text[span.end..run.end]
            .find(['/', '.'])
            .map_or(run.end, |at| span.end + at)
}

fn is_random_in_mixed_case(text: &str, parts: &[Range<usize>]) -> bool {
    let mixed: Vec<_> = parts
        .iter()
        .map(|part| &text[part.clone()])
        .filter(|part| is_mixed_case(part))
        .collect();
    mixed.iter().map(|part| part.len()).sum::<usize>() >= SHORTEST && is_random(&mixed)
}

fn is_random(parts: &[&str]) -> bool {
    let is_long = parts.iter().map(|part| part.len()).sum::<usize>() >= LONG;
    // The longer a written word is, the further below zero it comes, unless it is a row of abbreviations.
    let least = if is_long && parts.iter().any(|part| part.contains(|c: char| c.is_ascii_digit())) {
        0.0
    } else {
        RANDOM_FROM
    };
    parts.iter().map(|part| excess_bits(part)).sum::<f32>() >= least
}

fn is_random_in_one_case(part: &str) -> bool {
    let digits = part.strip_prefix("0x").unwrap_or(part);
    if digits.bytes().all(|byte| byte.is_ascii_digit()) {
        // A time in nanoseconds has 19 digits.
        digits.len() > 20
    } else if digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        digits.len() >= LONG
    } else {
        part.len() >= SHORTEST_IN_ONE_CASE && is_random(&[part])
    }
}

/// Base64 of a text is less random than a token is.
fn is_encoded_text(run: &str) -> bool {
    let is_text = |bytes: Vec<u8>| {
        bytes
            .iter()
            .all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
    };
    is_mixed_case(run) && BASE64_STANDARD_NO_PAD.decode(run).is_ok_and(is_text)
}

fn is_word(part: &str) -> bool {
    let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
    letters.len() >= 3 && letters.bytes().all(|byte| byte.is_ascii_alphabetic()) && excess_bits(letters) < 1.0
}

fn is_mixed_case(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_lowercase()) && text.bytes().any(|byte| byte.is_ascii_uppercase())
}

fn is_public(text: &str, word: &Range<usize>, sense: Sense) -> bool {
    let (own, before) = (
        &text[word.clone()],
        &text[text.ceil_char_boundary(word.start.saturating_sub(NAME_WITHIN))..word.start],
    );
    if let Some(is_private) = is_encoded_private_key(own) {
        return !is_private;
    }
    if is_digest_by_form(own, before, &text[word.end..]) {
        return true;
    }
    // Charts print a value on the line after its name only as `value`.
    let line = before.rsplit('\n').next().unwrap_or_default();
    let near = if line.contains("value") { before } else { line };
    let mut names = near.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c));
    let name = names.find(|name| name.len() > 1 && !is_among(FILLERS, name) && !is_machine_made(name));
    let is_checksum = line
        .rsplit([' ', ',', '{'])
        .take(2)
        .any(|key| key.contains("checksum/"));
    let by_name = if is_checksum {
        Sense::Public
    } else {
        name.map_or(Sense::Neutral, sense_of)
    };
    // In a URL, a folder called `id` or `repo` says little about what follows it, unless that is as long as a commit.
    let is_in_url = line.rsplit(' ').next().is_some_and(|url| url.contains("://")) && own.len() != 40;
    let by_name = if is_in_url && line.ends_with('/') && !line.ends_with("://") {
        Sense::Neutral
    } else {
        by_name
    };
    match sense.min(by_name) {
        _ if PUBLIC_IN_ANY_CASE_AFTER.is_match(line) => true,
        _ if by_name >= Sense::Doubtful && sense >= Sense::Setting => false,
        Sense::Public => true,
        Sense::Identifier if !is_mixed_case(own) => true,
        _ if is_mixed_case(own) => false,
        _ => PUBLIC_AFTER.is_match(line) || DOMAIN.is_match(&text[word.end..]),
    }
}

fn is_digest_by_form(word: &str, before: &str, after: &str) -> bool {
    static BEFORE_COMMIT: LazyLock<Regex> =
        LazyLock::new(|| compile(r"(?:/[-A-Za-z0-9_.]+[@#]|github(?:usercontent)?\.com/[-A-Za-z0-9_./]*)$"));
    match word.len() {
        40 if !is_mixed_case(word) => BEFORE_COMMIT.is_match(before),
        // As `sha256sum` prints it, before a file's name.
        64 if !is_mixed_case(word) => after
            .strip_prefix("  ")
            .is_some_and(|file| file.starts_with(['/', '.']) || file.starts_with(char::is_lowercase)),
        _ => ["sha256-", "sha384-", "sha512-"]
            .iter()
            .any(|prefix| word.starts_with(prefix)),
    }
}

/// Whether the word is a private key. Returns `None` unless it is PEM in base64, which certificates and private keys
/// both come in.
pub(super) fn is_encoded_private_key(word: &str) -> Option<bool> {
    let encoded = word
        .strip_prefix("LS0tLS1CRUdJTi")
        .map(|_| &word.as_bytes()[..word.trim_end_matches('=').len() / 4 * 4])?;
    let pem = BASE64_STANDARD_NO_PAD.decode(encoded).ok()?;
    Some(memchr::memmem::find(&pem, b"PRIVATE").is_some() || !CERTIFICATE.is_match(&String::from_utf8_lossy(&pem)))
}

/// Whether `inner` lies within one of the `ranges`, which must be in order.
fn is_within(ranges: &[Range<usize>], inner: &Range<usize>) -> bool {
    ranges[..ranges.partition_point(|range| range.start <= inner.start)]
        .last()
        .is_some_and(|range| inner.end <= range.end)
}

/// Returns the longest runs of bytes within a range that pass `belongs`. Those bytes must all be ASCII.
fn runs(text: &str, within: Range<usize>, belongs: impl Fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (&text.as_bytes()[..within.end], within.start);
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(|byte| belongs(*byte))?;
        at = start + bytes[start..].iter().take_while(|byte| belongs(**byte)).count();
        Some(start..at)
    })
}
