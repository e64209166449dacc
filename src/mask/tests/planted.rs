//! Plants generated secrets in every kind of place, and holds settings against them that must stay readable.
//!
//! The files beside this one list the places. `§` marks a secret, and `¶` the same in base64.

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;

use super::tokens::{DIGITS, HEX, KINDS, LOWER, UPPER, drawn, pem, telling_parts, token, uuid};
use crate::mask::{HIDDEN, Mask, text};
use crate::model::{Declared, Origin, Path, Trail, Value};
use crate::yaml;

#[test]
fn password_that_a_person_chose_is_hidden_by_its_place_or_name() {
    let mut random = Rng::with_seed(1);
    for secret in [
        "walnut-harbour".into(),
        "sunflower".into(),
        "Tr0ub4dor".into(),
        token(&mut random, 0),
    ] {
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
        let missed: Vec<_> = words
            .filter(|word| leaks(&text(&format!("x {word} y")), word))
            .collect();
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
    for shown in masked(&places)
        .iter()
        .flatten()
        .filter(|shown| shown.get("kind").text() != "Secret")
    {
        Trail::walk(shown, &mut |trail| {
            let lines = trail
                .value
                .text()
                .lines()
                .chain([trail.field])
                .filter(|line| line.contains(HIDDEN));
            hidden.extend(lines.map(|line| format!("{}: {line}", trail.path())));
            true
        });
    }
    assert!(hidden.is_empty(), "{}", hidden.join("\n"));
}

#[track_caller]
fn assert_hidden(places: &str, secret: &str) {
    let shown = masked(
        &places
            .replace('§', secret)
            .replace('¶', &BASE64_STANDARD.encode(secret)),
    );
    let shown = shown.iter().flatten().map(Value::to_json);
    let leaking: Vec<_> = shown
        .filter(|shown| leaks(shown, secret) || leaks(shown, &BASE64_STANDARD.encode(secret)))
        .collect();
    assert!(leaking.is_empty(), "{secret} is in:\n{}", leaking.join("\n"));
}

fn leaks(shown: &str, secret: &str) -> bool {
    telling_parts(secret).any(|part| shown.contains(part))
}

/// Each item is one release: its values, or a list of its values and objects. No other one helps to mask it.
fn masked(places: &str) -> Vec<Vec<Value>> {
    let releases = yaml::parse(places).expect("a list of places");
    let of_release = |release: &Value| {
        let parts = if release.items().is_empty() {
            std::slice::from_ref(release)
        } else {
            release.items()
        };
        let parts: Vec<_> = parts
            .iter()
            .map(|part| Declared::new(part.clone(), Vec::new(), Origin::Unknown))
            .collect();
        let key = |part: &Declared| (!part.api_version().is_empty()).then(|| part.key("shop"));
        let mask = Mask::of(|secrets| {
            for part in &parts {
                match key(part) {
                    Some(key) => secrets.learn_object(&key, &part.body),
                    None => secrets.learn_values(&part.body),
                }
            }
        });
        parts
            .iter()
            .map(|part| mask.shown(key(part).as_ref(), &Path::default(), &part.body).value)
            .collect()
    };
    releases.items().iter().map(of_release).collect()
}
