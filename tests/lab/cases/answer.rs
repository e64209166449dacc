//! The right answer that a case's comments state, and how a report is held against it.
//!
//! `docs/development.md` lists the directives. Any alarm that none of them names is a false alarm.

use serde_json::Value;

use crate::harness::{Output, Pair};

#[derive(Clone, Default)]
pub struct Answer {
    pub arguments: Vec<String>,
    pub fix_works: bool,
    /// The shell command that follows the fixes, such as the upgrade that had failed.
    pub then: Option<String>,
    expected: Vec<Pattern>,
    expected_info: Vec<Pattern>,
    allowed: Vec<Pattern>,
    never: Vec<String>,
    status: Option<i32>,
    needs: Vec<Need>,
}

/// A finding of this rule whose JSON holds every one of the texts.
#[derive(Clone)]
struct Pattern {
    rule: String,
    texts: Vec<String>,
}

/// A bound such as `k8s>=1.22` or `helm<4`.
#[derive(Clone)]
struct Need {
    version_in: fn(Pair) -> &'static str,
    is_minimum: bool,
    bound: Vec<u32>,
}

impl Answer {
    pub fn read(case: &str, namespace: &str) -> Result<Self, String> {
        let mut answer = Self {
            arguments: ["check", "-n", namespace].map(String::from).into(),
            ..Self::default()
        };
        let mut expects_none = false;
        let mut is_header = true;
        for line in case.lines() {
            is_header &= line.starts_with('#');
            let Some((directive, rest)) = directive_in(line) else {
                continue;
            };
            let unreadable = || format!("cannot read the directive `{line}`");
            let words = || shlex::split(&rest.replace("$NS", namespace)).ok_or_else(unreadable);
            let pattern = || Pattern::read(&words()?).ok_or_else(unreadable);
            match (directive, rest) {
                ("expect", "none") => expects_none = true,
                ("expect", _) => answer.expected.push(pattern()?),
                ("expect-info", _) => answer.expected_info.push(pattern()?),
                ("allow", _) => answer.allowed.push(pattern()?),
                ("never", _) => answer.never.extend(words()?),
                ("exit", _) => answer.status = Some(rest.parse().map_err(|_| unreadable())?),
                ("run", _) => answer.arguments = words()?,
                ("fix", "works") => answer.fix_works = true,
                ("fix", _) => return Err(unreadable()),
                ("then", _) => answer.then = Some(rest.into()),
                ("needs", _) => {
                    let needs: Option<Vec<_>> = rest.split_whitespace().map(Need::read).collect();
                    answer.needs.extend(needs.ok_or_else(unreadable)?);
                }
                _ if is_header => return Err(format!("`{directive}` is not a directive, in `{line}`")),
                // Further down, it is a comment in a manifest.
                _ => {}
            }
        }
        if !expects_none && answer.expected.is_empty() && answer.expected_info.is_empty() {
            return Err("the case states no answer: add `# expect: RULE` or `# expect: none`".into());
        }
        Ok(answer)
    }

    pub fn applies_to(&self, pair: Pair) -> bool {
        self.needs.iter().all(|need| need.is_met_by(pair))
    }

    /// Each way in which the output is wrong.
    pub fn faults_of(&self, output: &Output) -> Vec<String> {
        let mut faults: Vec<_> = self
            .never
            .iter()
            .filter(|text| output.contains(text))
            .map(|text| format!("printed {text:?}"))
            .collect();
        let Some(findings) = findings(output) else {
            faults.push("no report".into());
            return faults;
        };
        let (infos, alarms): (Vec<_>, Vec<_>) = findings.iter().partition(|finding| is_info(finding));
        for (fault, patterns, found) in [
            ("missed", &self.expected, &alarms),
            ("missed info", &self.expected_info, &infos),
        ] {
            let missed = patterns
                .iter()
                .filter(|pattern| !found.iter().any(|finding| pattern.matches(finding)));
            faults.extend(missed.map(|pattern| format!("{fault}: {} {}", pattern.rule, pattern.texts.join(" "))));
        }
        let is_right = |alarm: &Value| {
            self.expected
                .iter()
                .chain(&self.allowed)
                .any(|pattern| pattern.matches(alarm))
        };
        for alarm in alarms.iter().filter(|alarm| !is_right(alarm)) {
            faults.push(format!("false alarm: {} {}", alarm["rule"], alarm["message"]));
        }
        for (index, alarm) in alarms.iter().enumerate() {
            if alarms[..index].iter().any(|earlier| is_same_alarm(earlier, alarm)) {
                faults.push(format!("raised twice: {} {}", alarm["rule"], alarm["message"]));
            }
        }
        let status = self
            .status
            .unwrap_or((!self.expected.is_empty() || !alarms.is_empty()).into());
        if output.status != Some(status) {
            faults.push(format!("the exit status should be {status}"));
        }
        faults
    }
}

/// A comment that starts with one word in lower case and a colon.
fn directive_in(line: &str) -> Option<(&str, &str)> {
    let (word, rest) = line.strip_prefix('#')?.trim_start().split_once(':')?;
    word.chars()
        .all(|c| c.is_ascii_lowercase() || c == '-' || c == '_')
        .then_some((word, rest.trim()))
}

/// An alarm about an object is the same one under whichever source it is filed.
fn is_same_alarm(one: &Value, other: &Value) -> bool {
    let subject = if one["object"].is_null() { "source" } else { "object" };
    ["rule", subject, "path", "location", "message"]
        .iter()
        .all(|key| one[key] == other[key])
}

pub fn findings(output: &Output) -> Option<Vec<Value>> {
    serde_json::from_str::<Value>(&output.stdout)
        .ok()?
        .get("findings")?
        .as_array()
        .cloned()
}

pub fn alarms(findings: &[Value]) -> impl Iterator<Item = &Value> {
    findings.iter().filter(|finding| !is_info(finding))
}

fn is_info(finding: &Value) -> bool {
    finding["severity"] == "info"
}

impl Pattern {
    fn read(words: &[String]) -> Option<Self> {
        words.split_first().map(|(rule, texts)| Self {
            rule: rule.clone(),
            texts: texts.to_vec(),
        })
    }

    fn matches(&self, finding: &Value) -> bool {
        let searched = searchable(finding);
        finding["rule"] == self.rule && self.texts.iter().all(|text| searched.contains(text))
    }
}

/// Every key and scalar on a line of its own, and `KIND/NAME` for whatever has both.
fn searchable(value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            let named = value["kind"]
                .as_str()
                .zip(value["name"].as_str())
                .map(|(kind, name)| format!("{kind}/{name}"));
            let entries = fields.iter().flat_map(|(key, field)| [key.clone(), searchable(field)]);
            named.into_iter().chain(entries).collect::<Vec<_>>().join("\n")
        }
        Value::Array(items) => items.iter().map(searchable).collect::<Vec<_>>().join("\n"),
        Value::String(text) => text.clone(),
        scalar => scalar.to_string(),
    }
}

impl Need {
    fn read(word: &str) -> Option<Self> {
        let (program, bound) = word.split_once(">=").or_else(|| word.split_once('<'))?;
        let version_in: fn(Pair) -> &'static str = match program {
            "k8s" => |pair| pair.kubernetes,
            "helm" => |pair| pair.helm,
            _ => return None,
        };
        Some(Self {
            version_in,
            is_minimum: word.contains(">="),
            bound: numbers(bound)?,
        })
    }

    fn is_met_by(&self, pair: Pair) -> bool {
        let version = numbers((self.version_in)(pair)).expect("a version made of numbers");
        (version >= self.bound) == self.is_minimum
    }
}

fn numbers(version: &str) -> Option<Vec<u32>> {
    version.split('.').map(|part| part.parse().ok()).collect()
}
