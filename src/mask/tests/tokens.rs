//! Makes up secrets at run time, so that no scanner finds one in the repository. The lab's tests use it too.

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;

pub const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
pub const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
pub const DIGITS: &str = "0123456789";
pub const HEX: &str = "0123456789abcdef";

pub const KINDS: usize = 14;

pub fn token(random: &mut Rng, kind: usize) -> String {
    let mixed = [LOWER, UPPER, DIGITS].concat();
    let mut part = |alphabet: &str, length| drawn(random, alphabet, length);
    match kind {
        0 => part(&mixed, 20),
        1 => format!("ghp_{}", part(&mixed, 36)),
        2 => format!("glpat-{}", part(&format!("{mixed}-_"), 20)),
        3 => format!("sk_live_{}", part(&mixed, 24)),
        4 => format!(
            "eyJ{}.eyJ{}.{}",
            part(&mixed, 17),
            part(&mixed, 40),
            part(&format!("{mixed}-_"), 43)
        ),
        5 => format!("$2y$10${}", part(&format!("{mixed}./"), 53)),
        6 => part(HEX, 32),
        7 => part(&[UPPER, "234567"].concat(), 52) + "====",
        8 => part(&format!("{mixed}+/"), 43) + "=",
        9 => part(&[LOWER, DIGITS].concat(), 32),
        10 => format!("xoxb-{}-{}", part(DIGITS, 12), part(&mixed, 24)),
        11 => BASE64_STANDARD.encode(format!("shop:{}", part(LOWER, 9))),
        12 => BASE64_STANDARD.encode(pem(random, "PRIVATE KEY")),
        _ => uuid(random),
    }
}

pub fn drawn(random: &mut Rng, alphabet: &str, length: usize) -> String {
    (0..length)
        .map(|_| char::from(alphabet.as_bytes()[random.usize(..alphabet.len())]))
        .collect()
}

pub fn uuid(random: &mut Rng) -> String {
    [8, 4, 4, 4, 12].map(|length| drawn(random, HEX, length)).join("-")
}

pub fn pem(random: &mut Rng, what: &str) -> String {
    let lines = [(); 3].map(|()| drawn(random, &[LOWER, UPPER, DIGITS, "+/"].concat(), 64));
    format!("-----BEGIN {what}-----\n{}\n-----END {what}-----\n", lines.join("\n"))
}

/// Nine characters in a row are a leak.
pub fn telling_parts(secret: &str) -> impl Iterator<Item = &str> {
    (9..=secret.len()).map(|end| &secret[end - 9..end])
}
