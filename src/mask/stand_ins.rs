//! What takes a secret's place in a snapshot.

use std::fmt::Write;
use std::ops::Range;
use std::sync::LazyLock;

use aws_lc_rs::hmac;
use regex::Regex;

use super::settings;
use super::words::compile;
use crate::model::placeholder;

const PREFIX: &str = "masked";

static STAND_IN: LazyLock<Regex> = LazyLock::new(|| compile(&format!("{PREFIX}[0-9a-f]{{16}}")));

/// Returns a secret's stand-in. It has letters and digits alone, so that it is valid wherever the secret was. The
/// placeholders that a rule would report in the secret follow it.
pub(super) fn stand_in(key: &hmac::Key, secret: &[u8]) -> String {
    let mut stand_in = PREFIX.to_string();
    for byte in &hmac::sign(key, secret).as_ref()[..8] {
        let _ = write!(stand_in, "{byte:02x}");
    }
    let text = String::from_utf8_lossy(secret);
    let is_one_line = !text.trim_end().contains('\n');
    for line in text
        .lines()
        .filter(|line| is_one_line || !line.trim_start().starts_with('#'))
    {
        for found in placeholder::find(line) {
            let own = &line[found.range];
            if found.syntax.is_unmistakable() || is_one_line && settings::holds_no_secret(found.syntax, own) {
                stand_in.extend([if is_one_line { " " } else { "\n" }, own]);
            }
        }
    }
    stand_in
}

pub fn has_stand_in(text: &str) -> bool {
    STAND_IN.is_match(text)
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    STAND_IN.find_iter(text).map(|found| found.range()).collect()
}

/// Returns the parts of the text before, between and after its stand-ins.
pub(super) fn around(text: &str) -> Vec<&str> {
    STAND_IN.split(text).collect()
}
