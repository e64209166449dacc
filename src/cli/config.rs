//! Reads the config file, which holds the user's ignore rules.
//!
//! serde_yaml names the line of an error only if it arises inside a visitor, so values are judged in visitors.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{env, fmt};

use anyhow::{Context, anyhow, bail, ensure};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::model::Rule;
use crate::rules::ignore::IgnoreRule;
use crate::yaml;

/// The size limit of the config file, which leaves room for some ten thousand rules.
const MAX_MIB: u64 = 1;

/// Reads the ignore rules from the config file. A file that the user names must exist. The one in their config folder
/// need not.
pub fn ignore_rules(named: Option<&Path>) -> anyhow::Result<Vec<IgnoreRule>> {
    let Some(path) = named.map(PathBuf::from).or_else(usual_path) else {
        return Ok(Vec::new());
    };
    let mut bytes = Vec::new();
    match File::open(&path).and_then(|file| file.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes)) {
        Err(error) if named.is_none() && is_absent(&error) => return Ok(Vec::new()),
        read => read.with_context(|| format!("cannot read the config {}", path.display()))?,
    };
    let rules = parse(&bytes).map_err(|error| anyhow!("cannot use the config {}\n{error}", path.display()))?;
    log::info!("{} ignore rules from {}", rules.len(), path.display());
    Ok(rules)
}

fn parse(bytes: &[u8]) -> anyhow::Result<Vec<IgnoreRule>> {
    ensure!(
        bytes.len() as u64 <= MAX_MIB << 20,
        "it is larger than the limit of {MAX_MIB} MiB"
    );
    let text = encoding_rs::UTF_8.decode(bytes).0;
    // serde_yaml limits neither nesting nor what aliases copy, so it is given only what our own reader has accepted.
    let in_any_document = yaml::documents(&text).filter_map(|document| document.parsed.err());
    let mut errors = yaml::parse(&text)
        .err()
        .into_iter()
        .chain(in_any_document.filter(|error| error.problem == yaml::Problem::TooDeep));
    if let Some(yaml::Error { line, problem }) = errors.next() {
        bail!("line {line} cannot be read: {problem}");
    }
    let config: Option<Config> = serde_yaml::from_str(&text)?;
    Ok(config
        .and_then(|config| config.ignore)
        .into_iter()
        .flatten()
        .map(|entry| entry.0)
        .collect())
}

fn usual_path() -> Option<PathBuf> {
    Some(own_folder("XDG_CONFIG_HOME", ".config")?.join("config.yaml"))
}

pub fn schema_cache() -> Option<PathBuf> {
    Some(own_folder("XDG_CACHE_HOME", ".cache")?.join("schemas"))
}

/// kubedrift's folder in the one that the variable names, or else in that folder of the user's home.
fn own_folder(variable: &str, in_home: &str) -> Option<PathBuf> {
    let chosen = env::var_os(variable)
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute());
    Some(
        chosen
            .or_else(|| Some(env::home_dir()?.join(in_home)))?
            .join("kubedrift"),
    )
}

/// Whether the error means that there is no file. That includes a home of `/dev/null`, as a service account may have.
fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with the key `ignore`")]
struct Config {
    ignore: Option<Vec<Entry>>,
}

struct Entry(IgnoreRule);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Keys {
    #[serde(deserialize_with = "rule")]
    rule: Option<Rule>,
    #[serde(deserialize_with = "text")]
    namespace: Option<String>,
    #[serde(deserialize_with = "text")]
    release: Option<String>,
    #[serde(deserialize_with = "text")]
    kind: Option<String>,
    #[serde(deserialize_with = "text")]
    name: Option<String>,
    #[serde(deserialize_with = "text")]
    path: Option<String>,
    #[serde(deserialize_with = "text")]
    manager: Option<String>,
    #[serde(deserialize_with = "text")]
    reason: Option<String>,
}

impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Entry, D::Error> {
        deserializer.deserialize_map(EntryVisitor)
    }
}

struct EntryVisitor;

impl<'de> Visitor<'de> for EntryVisitor {
    type Value = Entry;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map with a `reason` and what to match")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Entry, A::Error> {
        let Keys {
            rule,
            namespace,
            release,
            kind,
            name,
            path,
            manager,
            reason,
        } = Keys::deserialize(MapAccessDeserializer::new(map))?;
        if rule.is_none()
            && [&namespace, &release, &kind, &name, &path, &manager]
                .iter()
                .all(|key| key.is_none())
        {
            return Err(A::Error::custom(
                "give at least one of `rule`, `namespace`, `release`, `kind`, `name`, `path` and `manager` in the entry",
            ));
        }
        let reason = reason.ok_or_else(|| A::Error::custom("give a `reason` in the entry"))?;
        Ok(Entry(IgnoreRule {
            rule,
            namespace,
            release,
            kind,
            name,
            path,
            manager,
            reason,
        }))
    }
}

fn rule<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Rule>, D::Error> {
    deserializer.deserialize_str(TextVisitor(|name: &str| {
        Rule::from_name(name).ok_or_else(|| format!("unknown rule `{name}` (`kubedrift explain` lists the rules)"))
    }))
}

/// A key without a value is refused: taking it for no key would ignore more than was meant.
fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    deserializer.deserialize_str(TextVisitor(|text: &str| match text.trim() {
        "" => Err("the value is empty".to_owned()),
        text => Ok(text.to_owned()),
    }))
}

struct TextVisitor<T>(fn(&str) -> Result<T, String>);

impl<T> Visitor<'_> for TextVisitor<T> {
    type Value = Option<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("one piece of text")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Option<T>, E> {
        self.0(text).map(Some).map_err(E::custom)
    }
}
