//! Plants generated secrets in every kind of place, and holds settings against them that must stay readable.
//!
//! The files beside this one list the places. `§` marks a secret, and `¶` the same in base64.

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;

use crate::mask::{HIDDEN, Mask, text};
use crate::model::{Declared, Origin, Path, Trail, Value};
use crate::yaml;

const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS: &str = "0123456789";
const HEX: &str = "0123456789abcdef";

#[test]
fn password_that_a_person_chose_is_hidden_by_its_place_or_name() {
    let mut random = Rng::with_seed(1);
    for secret in ["walnut-harbour".into(), "sunflower".into(), "Tr0ub4dor".into(), token(&mut random, 0)] {
        assert_hidden(include_str!("named.yaml"), &secret);
    }
}

#[test]
fn machine_made_word_is_hidden_under_any_name() {
    let mut random = Rng::with_seed(1);
    for kind in 0..KINDS * 2 {
        assert_hidden(include_str!("innocent.yaml"), &token(&mut random, kind % KINDS));
    }
}

#[test]
fn nearly_every_random_word_is_told_from_a_written_one() {
    let mut random = Rng::with_seed(1);
    let (mixed, small) = ([LOWER, UPPER, DIGITS].concat(), [LOWER, DIGITS].concat());
    let (base64, symbols) = (format!("{mixed}+/"), format!("{mixed}!#$%^&*"));
    for (name, alphabet, length, most_missed) in [
        ("letters and digits", &*mixed, 10, 200),
        ("letters and digits", &mixed, 16, 2),
        ("letters and digits", &mixed, 24, 0),
        ("with symbols", &symbols, 16, 60),
        ("base64", &base64, 40, 2),
        ("small letters and digits", &small, 16, 10),
        ("small letters and digits", &small, 32, 0),
        ("small letters", LOWER, 24, 10),
        ("hexadecimal", HEX, 32, 0),
    ] {
        let words = (0..2000).map(|_| drawn(&mut random, alphabet, length));
        let missed: Vec<_> = words.filter(|word| leak(&text(&format!("x {word} y")), word).is_some()).collect();
        println!("{name}, {length} long: {} of 2000 missed", missed.len());
        assert!(
            missed.len() <= most_missed,
            "{name}, {length} long: {} such as {:?}",
            missed.len(),
            &missed[..missed.len().min(20)]
        );
    }
}

#[test]
fn settings_stay_readable() {
    let mut random = Rng::with_seed(1);
    let mut places = include_str!("harmless.yaml").to_owned();
    for (mark, value) in [
        ("§64", drawn(&mut random, HEX, 64)),
        ("§40", drawn(&mut random, HEX, 40)),
        ("§32", drawn(&mut random, HEX, 32)),
        ("§17", drawn(&mut random, HEX, 17)),
        ("§uuid", uuid(&mut random)),
        ("§pem64", BASE64_STANDARD.encode(pem(&mut random, "CERTIFICATE"))),
        ("§pem", pem(&mut random, "CERTIFICATE").replace('\n', "\\n")),
    ] {
        places = places.replace(mark, &value);
    }
    let mut hidden = Vec::new();
    for shown in masked(&places).iter().flatten().filter(|shown| shown.get("kind").text() != "Secret") {
        Trail::walk(shown, &mut |trail| {
            let lines = trail.value.text().lines().chain([trail.field]).filter(|line| line.contains(HIDDEN));
            hidden.extend(lines.map(|line| format!("{}: {line}", trail.path())));
            true
        });
    }
    assert!(hidden.is_empty(), "{}", hidden.join("\n"));
}

const KINDS: usize = 14;

/// Made here, so that no scanner finds a token in the repository.
fn token(random: &mut Rng, kind: usize) -> String {
    let mixed = [LOWER, UPPER, DIGITS].concat();
    let mut part = |alphabet: &str, length| drawn(random, alphabet, length);
    match kind {
        0 => part(&mixed, 20),
        1 => format!("ghp_{}", part(&mixed, 36)),
        2 => format!("glpat-{}", part(&format!("{mixed}-_"), 20)),
        3 => format!("sk_live_{}", part(&mixed, 24)),
        4 => format!("eyJ{}.eyJ{}.{}", part(&mixed, 17), part(&mixed, 40), part(&format!("{mixed}-_"), 43)),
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

fn drawn(random: &mut Rng, alphabet: &str, length: usize) -> String {
    (0..length).map(|_| char::from(alphabet.as_bytes()[random.usize(..alphabet.len())])).collect()
}

fn uuid(random: &mut Rng) -> String {
    [8, 4, 4, 4, 12].map(|length| drawn(random, HEX, length)).join("-")
}

fn pem(random: &mut Rng, what: &str) -> String {
    let lines = [(); 3].map(|()| drawn(random, &[LOWER, UPPER, DIGITS, "+/"].concat(), 64));
    format!("-----BEGIN {what}-----\n{}\n-----END {what}-----\n", lines.join("\n"))
}

#[track_caller]
fn assert_hidden(places: &str, secret: &str) {
    let shown = masked(&places.replace('§', secret).replace('¶', &BASE64_STANDARD.encode(secret)));
    let shown = shown.iter().flatten().map(Value::to_json);
    let leaks: Vec<_> =
        shown.filter(|shown| leak(shown, secret).or(leak(shown, &BASE64_STANDARD.encode(secret))).is_some()).collect();
    assert!(leaks.is_empty(), "{secret} is in:\n{}", leaks.join("\n"));
}

/// Any nine characters of the secret that are shown.
fn leak<'s>(shown: &str, secret: &'s str) -> Option<&'s str> {
    (9..=secret.len()).map(|end| &secret[end - 9..end]).find(|part| shown.contains(part))
}

/// Each item is one release: its values, or a list of its values and objects. No other one helps to mask it.
fn masked(places: &str) -> Vec<Vec<Value>> {
    let releases = yaml::parse(places).expect("a list of places");
    let of_release = |release: &Value| {
        let parts = if release.items().is_empty() { std::slice::from_ref(release) } else { release.items() };
        let parts: Vec<_> = parts.iter().map(|part| Declared::new(part.clone(), Vec::new(), Origin::Unknown)).collect();
        let key = |part: &Declared| (!part.api_version().is_empty()).then(|| part.key("shop"));
        let mask = Mask::of(|secrets| {
            for part in &parts {
                match key(part) {
                    Some(key) => secrets.learn_object(&key, &part.body),
                    None => secrets.learn_values(&part.body),
                }
            }
        });
        parts.iter().map(|part| mask.shown(key(part).as_ref(), &Path::default(), &part.body).value).collect()
    };
    releases.items().iter().map(of_release).collect()
}
