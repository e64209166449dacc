use super::*;
use crate::model::Step;

#[track_caller]
fn check(yaml: &str, json: &str) {
    assert_eq!(parse(yaml).map(|value| value.to_json()), Ok(json.into()), "{yaml}");
}

#[track_caller]
fn check_error(yaml: &str, line: usize, problem: Problem) {
    assert_eq!(parse(yaml), Err(Error { line, problem }), "{yaml}");
}

#[test]
fn plain_scalars_follow_yaml_1_1() {
    check(
        "[yes, Off, N, yEs, 'yes', ~, NULL]",
        r#"[true,false,false,"yEs","yes",null,null]"#,
    );
    check("[0644, 0o644, 0x1F, 0b101, 1_000, +1, 089]", "[420,420,31,5,1000,1,89]");
    check("[1e3, 1.10, 1., .5]", "[1000,1.1,1,0.5]");
    check(
        "[2024-01-02, 1:30, 1.2.3, _1, 0x, 8e99999, -inf]",
        r#"["2024-01-02","1:30","1.2.3","_1","0x","8e99999","-inf"]"#,
    );
    check_error("a:\n  b: .inf", 2, Problem::NotFinite);
}

#[test]
fn tags_decide_the_type() {
    check("[!!str 1, !foo 12, !!binary aGk=, !!int '3']", r#"["1","12","hi",3]"#);
    check_error("a: !!int x", 1, Problem::WrongTag);
}

#[test]
fn keys_are_resolved_and_then_made_text() {
    check(
        "{on: a, 0644: b, 1.50: c, 1e6: d}",
        r#"{"1.5":"c","1e+06":"d","420":"b","true":"a"}"#,
    );
    check_error("~: a", 1, Problem::UnusableKey);
    check_error("a: b\nimage: {{ .Values.image }}", 2, Problem::CollectionAsKey);
}

#[test]
fn later_keys_and_merges_override_earlier_ones() {
    check("{a: {x: 1}, a: {z: 2}}", r#"{"a":{"z":2}}"#);
    check("{a: [.inf, {~: x}], a: 1}", r#"{"a":1}"#);
    check(
        "[&m {a: 1, b: 1}, {a: 2, <<: *m, b: 2}]",
        r#"[{"a":1,"b":1},{"a":1,"b":2}]"#,
    );
    check("{<<: [{a: 1}, {a: 2, b: 2}], '<<': c}", r#"{"<<":"c","a":1,"b":2}"#);
    check_error("<<: text", 1, Problem::BadMerge);
    check_error("a: &a [*a]", 1, Problem::UnknownAnchor);
}

#[test]
fn json_may_hold_surrogate_pairs() {
    check("{\n\t\"a\": \"\\ud83d\\ude00\"\n}", r#"{"a":"😀"}"#);
}

#[test]
fn input_that_the_parser_would_panic_on_is_read_or_refused() {
    check("a: |\n  last line", r#"{"a":"last line\n"}"#);
    check("a: ['!b, c', d!, e]", r#"{"a":["!b, c","d!","e"]}"#);
    for yaml in [
        "[!a, b]",
        "[!, b]",
        "{a: !!str, b: c}",
        "[!<a,b>, c]",
        "{'!':!b,}",
        "\"a\\",
    ] {
        assert!(
            matches!(
                parse(yaml),
                Err(Error {
                    line: 1,
                    problem: Problem::Syntax(_)
                })
            ),
            "{yaml}"
        );
    }
}

#[test]
fn nesting_is_limited_however_it_is_written() {
    let nested = |depth: usize, inner: &str| format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(parse(&nested(MAX_DEPTH, "")).is_ok());
    check_error(&nested(MAX_DEPTH + 1, ""), 1, Problem::TooDeep);
    check_error(&"[".repeat(1_000_000), 1, Problem::TooDeep);
    check_error(&"- ".repeat(1_000_000), 1, Problem::TooDeep);
    check_error(&format!("{{\"a\": {}}}", nested(MAX_DEPTH, "")), 1, Problem::TooDeep);
    check_error(
        &format!("a: &a {}\nb: {}", nested(60, ""), nested(60, "*a")),
        2,
        Problem::TooDeep,
    );
}

#[test]
fn alias_bomb_is_refused() {
    let levels = (1..30).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9)));
    let bomb: String = ["a0: &a0 x\n".to_owned()].into_iter().chain(levels).collect();
    assert_eq!(parse(&bomb).unwrap_err().problem, Problem::TooManyAliases);
}

#[test]
fn errors_name_the_line_to_change() {
    for (yaml, line) in [
        ("a: 1\nb: 'open\nc: 3\n", 2),
        ("a: 1\nb\nc: 3\n", 2),
        ("a: 1\nb: \u{1b}\n", 2),
        ("a: [\n", 1),
    ] {
        assert_eq!(parse(yaml).unwrap_err().line, line, "{yaml}");
    }
}

/// Each document's first line, and its JSON or the line of its error.
fn split(text: &str) -> Vec<String> {
    let show =
        |parsed: Result<Parsed, Error>| parsed.map_or_else(|e| format!("error at {}", e.line), |p| p.value.to_json());
    documents(text)
        .map(|document| format!("{}: {}", document.line, show(document.parsed)))
        .collect()
}

#[test]
fn broken_document_hides_no_other() {
    let text = "a: 1\n--- # note\nb: 'open\n---\n---\nc: |\n  x\n--- text\n---\n# nothing\n---";
    assert_eq!(
        split(text),
        [
            r#"1: {"a":1}"#,
            "3: error at 3",
            r#"6: {"c":"x\n"}"#,
            "8: error at 8",
            "10: null"
        ]
    );
}

#[test]
fn json_objects_in_a_row_are_a_document_each() {
    let text = "{\"a\": 1}{\"b\": 2}\n{\n  \"c\": \"x\" \"y\"\n}\n{\"d\": 4}\n";
    assert_eq!(
        split(text),
        [r#"1: {"a":1}"#, r#"1: {"b":2}"#, "2: error at 3", r#"5: {"d":4}"#]
    );
}

#[test]
fn spellings_follow_their_values_through_aliases_and_overrides() {
    let text = "a: &a {v: 1.10, w: true}\nb: [{name: app, <<: *a}]\nc: yes\nc: text\n";
    let parsed = documents(text).next().unwrap().parsed.unwrap();
    let spellings: Vec<_> = parsed
        .spellings
        .iter()
        .map(|(path, text)| format!("{path}={text}"))
        .collect();
    assert_eq!(spellings, ["a.v=1.10", "b[app].v=1.10"]);
}

#[test]
fn locate_finds_the_value_or_the_nearest_key() {
    let text = "é: first\né: 'é'\nlist:\n- a: 1\n  b: [x, z]\n# note\nempty:\nblock: |\n  text\n\non: *anchor\n";
    let at = |path: Path| locate(text, &path).map(|range| &text[range]);
    let item = Path::of("list").then(Step::Item {
        index: 0,
        keys: Vec::new(),
    });
    assert_eq!(at(Path::of("é")), Some("'é'"));
    assert_eq!(at(item.field("b")), Some("[x, z]"));
    assert_eq!(at(item.field("absent")), Some("a: 1"));
    assert_eq!(at(Path::of("list")), Some("- a: 1\n  b: [x, z]"));
    assert_eq!(at(Path::of("empty")), Some("empty"));
    assert_eq!(at(Path::of("block")), Some("|\n  text"));
    assert_eq!(at(Path::of("true.below")), Some("on"));
    assert_eq!(at(Path::of("absent")), None);
}

#[test]
fn writes_as_kubectl_prints() {
    let text = "\
a:
- b: \"yes\"
  c:
  - - 1
    - '*'
- {}
d: |
  one

  two
e:
  f: \"2024-01-02T03:04:05Z\"
  g: \"1:30\"
  h: 10.0.0.1:8080
";
    assert_eq!(write(&parse(text).unwrap()), text);
}

#[test]
fn each_line_knows_its_field() {
    let value = parse("env: [{name: A, value: \"x\\nz\"}]").unwrap();
    let passages = passages(&value, &Path::of("spec"));
    let paths: Vec<_> = passages
        .iter()
        .flat_map(|it| it.text.lines().map(|_| it.path.to_string()))
        .collect();
    assert_eq!(
        paths,
        [
            "spec.env",
            "spec.env[A].name",
            "spec.env[A].value",
            "spec.env[A].value",
            "spec.env[A].value"
        ]
    );
}

const FRAGMENTS: [&str; 48] = [
    "a", "yes", "1", "0x1", "1e3", "~", "é", "😀", " ", "  ", "\n", "\n", "\n  ", "\t", "\r", "- ", "-", "? ", ": ",
    ":", ",", "[", "]", "{", "}", "\"", "'", "\\", "#", "|", ">+", "&a ", "*a", "!", "!!str", "!<", "%", "<<", "---",
    "...", "{\"a\":", "\u{feff}", "\u{85}", "\u{2028}", "\u{a0}", "\0", "\u{7f}", "@",
];

fn random_text(rng: &mut fastrand::Rng, fragments: usize) -> String {
    (0..rng.usize(..fragments))
        .filter_map(|_| rng.choice(FRAGMENTS))
        .collect()
}

fn random_value(rng: &mut fastrand::Rng, depth: usize) -> Value {
    match rng.u8(if depth == 0 { 2..10 } else { 0..5 }) {
        0 => (0..rng.u8(..4)).map(|_| random_value(rng, depth - 1)).collect(),
        1 => (0..rng.u8(..4))
            .map(|_| {
                (
                    random_text(rng, 4).repeat(rng.choice([1, 1, 1, 400]).unwrap()),
                    random_value(rng, depth - 1),
                )
            })
            .collect(),
        2..=6 => random_text(rng, 7).as_str().into(),
        7 => Value::Int(rng.i64(..) >> rng.u8(..64)),
        8 => Value::from(rng.f64() * 10_f64.powi(rng.i32(-30..30))),
        _ => rng.choice([Value::Null, Value::Bool(true)]).unwrap(),
    }
}

#[test]
fn whatever_is_written_reads_back_the_same() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let value = random_value(&mut rng, 3);
        let text = write(&value);
        assert_eq!(parse(&text), Ok(value), "{text}");
        assert_eq!(documents(&text).count(), 1, "{text}");
    }
}

#[test]
fn any_text_yields_positions_inside_it_and_no_panic() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..10_000 {
        let text = random_text(&mut rng, 14);
        for document in documents(&text) {
            let own = &text[document.range];
            assert!(
                locate(own, &Path::of("a")).is_none_or(|range| own.get(range).is_some()),
                "{text:?}"
            );
            assert!(
                document
                    .parsed
                    .err()
                    .is_none_or(|error| error.line <= text.lines().count()),
                "{text:?}"
            );
        }
    }
}

#[test]
fn long_blocks_read_the_same_with_their_middle_cut_out() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut cut = 0;
    for _ in 0..3000 {
        let mut text = String::new();
        for _ in 0..rng.u8(1..3) {
            text += rng
                .choice([
                    "a: |\n",
                    "b: |-\n",
                    "c:\n  - |\n",
                    "d: >\n  e: |\n",
                    "f: |1\n g: |\n",
                    "# h: |\n",
                ])
                .unwrap();
            let margin = " ".repeat(rng.usize(1..5));
            for _ in 0..rng.u8(..16) {
                let line = match rng.u8(..12) {
                    0 => " ".repeat(rng.usize(..6)),
                    1 => margin.clone() + &random_text(&mut rng, 4),
                    _ => margin.clone() + &"text ".repeat(12),
                };
                text.extend([&line, "\n"]);
            }
        }
        let uncut = tree::build(&text, &mut [].into(), usize::MAX).map(|parsed| parsed.value);
        cut += usize::from(uncut.is_ok() && blocks::shorten(&text).is_some());
        assert_eq!(parse(&text), uncut, "{text:?}");
    }
    assert!(cut > 500, "only {cut} texts had a block to cut");
}
