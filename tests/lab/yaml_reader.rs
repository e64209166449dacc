//! kubectl is the oracle for the YAML reader and writer. `YAML_DOCUMENTS` sets how many documents are tried.

use std::collections::HashMap;
use std::fmt::Write;
use std::process::Command;
use std::{env, fs};

use fastrand::Rng;
use kubedrift::model::Value;
use kubedrift::{sources::manifest, yaml};

use crate::harness::{Trial, output_of, tool};
use crate::tests;

pub fn tests() -> Vec<Trial> {
    tests![
        documents_mean_what_they_mean_to_kubectl,
        kubectl_reads_back_what_is_written
    ]
}

fn documents_mean_what_they_mean_to_kubectl() {
    let mut rng = Rng::with_seed(1);
    let specs: Vec<_> = (0..count())
        .map(|_| {
            Generator {
                rng: &mut rng,
                anchors: 0,
            }
            .block(2, 3)
        })
        .collect();
    let theirs = read_with_kubectl(&specs);
    let mut faults = String::new();
    for (spec, theirs) in specs.iter().zip(&theirs) {
        let ours = manifest::read(&document(0, spec))
            .objects
            .first()
            .map(|object| object.body.get("spec").clone());
        if ours != *theirs {
            let [ours, theirs] = [&ours, theirs].map(|value| value.as_ref().map_or("refused".into(), Value::to_json));
            writeln!(faults, "spec:{spec}\nours:    {ours}\nkubectl: {theirs}\n").expect("a string to grow");
        }
    }
    assert!(faults.is_empty(), "{faults}");
    let accepted = theirs.iter().flatten().count();
    assert!(
        (specs.len() / 2..specs.len()).contains(&accepted),
        "kubectl accepted {accepted} of {}",
        specs.len()
    );
}

fn kubectl_reads_back_what_is_written() {
    let mut rng = Rng::with_seed(2);
    let mut generator = Generator {
        rng: &mut rng,
        anchors: 0,
    };
    let mut text = || {
        (0..generator.rng.usize(1..4))
            .map(|_| generator.word() + generator.pick(&["", "", " ", "\n"]))
            .collect::<String>()
    };
    let values: Vec<Value> = (0..count())
        .map(|_| [(text(), text().as_str().into())].into_iter().collect())
        .collect();
    let spec =
        |value: &Value| yaml::write(&[("spec", value.clone())].into_iter().collect())["spec:".len()..].to_owned();
    let specs: Vec<_> = values.iter().map(spec).collect();
    for ((value, spec), theirs) in values.iter().zip(&specs).zip(read_with_kubectl(&specs)) {
        assert_eq!(theirs.as_ref(), Some(value), "spec:{spec}");
    }
}

fn count() -> usize {
    env::var("YAML_DOCUMENTS").map_or(600, |count| count.parse().expect("a number in YAML_DOCUMENTS"))
}

fn document(number: usize, spec: &str) -> String {
    format!("apiVersion: example.com/v1\nkind: Sample\nmetadata: {{name: '{number}'}}\nspec:{spec}")
}

/// Each document is a file, so that kubectl carries on past those that it refuses.
fn read_with_kubectl(specs: &[String]) -> Vec<Option<Value>> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    for (number, spec) in specs.iter().enumerate() {
        fs::write(folder.path().join(format!("{number}.yaml")), document(number, spec)).expect("room for a file");
    }
    let mut kubectl = Command::new(tool("kubernetes-client=1.34.3").join("kubectl"));
    kubectl
        .env("KUBECONFIG", folder.path().join("none"))
        .env("KUBERC", "off");
    let output = output_of(
        kubectl
            .args(["annotate", "--local", "-o", "json", "a=b", "-f"])
            .arg(folder.path()),
    );
    let objects = serde_json::Deserializer::from_str(&output.stdout).into_iter::<Value>();
    let objects = objects.map(|object| object.expect("JSON from kubectl"));
    let mut read: HashMap<_, _> = objects
        .map(|object| (object.at("metadata.name").to_string(), object.get("spec").clone()))
        .collect();
    (0..specs.len())
        .map(|number| read.remove(&number.to_string()))
        .collect()
}

struct Generator<'a> {
    rng: &'a mut Rng,
    anchors: usize,
}

impl Generator<'_> {
    /// What follows `key:` or `-`, up to the end of its last line.
    fn block(&mut self, indent: usize, depth: usize) -> String {
        let margin = " ".repeat(indent);
        let shape = self.rng.u8(if depth == 0 { 4..12 } else { 0..12 });
        let body: String = match shape {
            0..=2 => (0..self.rng.u8(1..4))
                .map(|_| margin.clone() + &self.entry(indent, depth))
                .collect(),
            3 => (0..self.rng.u8(1..4))
                .map(|_| [&margin, "-", &self.block(indent + 2, depth - 1)].concat())
                .collect(),
            4 => (0..self.rng.u8(..4))
                .map(|_| {
                    [
                        &margin,
                        self.pick(&["", "", "", " ", "\t"]),
                        &self.word(),
                        self.pick(&["\n", "\n\n", " \n"]),
                    ]
                    .concat()
                })
                .collect(),
            _ => String::new(),
        };
        match shape {
            0..=3 if self.rng.bool() => {
                self.anchors += 1;
                format!(" &a{}\n{body}", self.anchors)
            }
            0..=3 => format!("\n{body}"),
            4 => format!(
                " {}{}\n{body}",
                self.pick(&["|", ">"]),
                self.pick(&["", "-", "+", "2", "+1"])
            ),
            5 if self.anchors > 0 => format!(" {}\n", self.alias()),
            6 => format!(" {}\n", self.flow(2)),
            7 => format!(" {}\n{margin}{}\n", self.word(), self.word()),
            _ => format!(
                " {}{}",
                self.scalar(),
                self.pick(&["\n", "\n", " # note\n", "\r\n", "\n\n"])
            ),
        }
    }

    fn entry(&mut self, indent: usize, depth: usize) -> String {
        match self.rng.u8(..8) {
            0 if self.anchors > 0 => format!("<<: {}\n", self.alias()),
            1 if self.anchors > 0 => format!("<<: [{}, {{a: {}}}]\n", self.alias(), self.number()),
            // Of two spellings of one key, such as `1` and `"1"`, kubectl keeps either at random.
            2 => format!(
                "k{}:\n{}{}: x\n",
                self.rng.u8(..),
                " ".repeat(indent + 2),
                self.scalar()
            ),
            _ => format!(
                "{}:{}",
                self.pick(&["a", "b", "c", "on", "'<<'"]),
                self.block(indent + 2, depth - 1)
            ),
        }
    }

    fn flow(&mut self, depth: usize) -> String {
        match self.rng.u8(..3) {
            _ if depth == 0 => self.scalar(),
            0 => format!("{{a: {}, b: {}}}", self.flow(depth - 1), self.flow(depth - 1)),
            _ => format!(
                "[{}, {}{}]",
                self.flow(depth - 1),
                self.scalar(),
                self.pick(&["", ",", " "])
            ),
        }
    }

    fn alias(&mut self) -> String {
        format!("*a{}", self.rng.usize(1..=self.anchors))
    }

    fn scalar(&mut self) -> String {
        match self.rng.u8(..12) {
            0 => format!("'{}'", self.word().replace('\'', "''")),
            1 => format!(
                "\"{}{}\"",
                self.number(),
                self.pick(&["", "\\n", "\\x41", "\\u00e9", "\\e", "\\_", "\\q"])
            ),
            2 => format!(
                "{} {}",
                self.pick(&["!!str", "!!str", "!own", "!", "!!int", "!!float", "!!bool", "!!null"]),
                self.word()
            ),
            _ => self.word(),
        }
    }

    fn word(&mut self) -> String {
        const WORDS: &str = "y|Y|yes|YES|yEs|n|No|on|Off|true|TRUE|tRUE|false|~|null|Null|nULL|=|<<|.inf|-.Inf|.nan|inf|nan|\
            2024-01-02|2024-01-02T03:04:05Z|1:30|1.2.3|9223372036854775807|9223372036854775808|-9223372036854775809|\
            18446744073709551616|1234e56|8e99999|1e-400|text|two words|é😀|it's|a#b|a #b|http://a:80/b|-a|a: b|{{ x }}|${A}|%a";
        let words: Vec<_> = WORDS.split('|').collect();
        if self.rng.bool() {
            self.pick(&words).into()
        } else {
            self.number()
        }
    }

    /// Text that is a number, or nearly.
    fn number(&mut self) -> String {
        const PARTS: [&str; 14] = [
            "0", "1", "7", "8", "10", "644", "123456", "_", ".", "e", "E-", "e+", "f", "-",
        ];
        let start = self.pick(&["", "", "", "", "-", "+", "0", "0x", "0o", "0b", "-0x", "0X", "."]);
        (0..self.rng.u8(1..5)).fold(start.to_owned(), |text, _| text + self.pick(&PARTS))
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }
}
