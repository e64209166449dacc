//! Who declares objects, and one declared object.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::{ObjectKey, Path, Str, Value, split_api_version};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId {
    /// Where the source itself is kept: Helm's records, the Application or the Kustomization.
    pub namespace: Str,
    pub name: Str,
    pub kind: SourceKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SourceKind {
    Helm,
    Argocd,
    /// A Kustomization. A HelmRelease makes a Helm release.
    Flux,
    /// All that `kubectl apply` left in one namespace.
    Kubectl,
    /// All the files given with `-f`.
    File,
}

impl SourceId {
    pub fn new(kind: SourceKind, namespace: &str, name: &str) -> SourceId {
        SourceId {
            namespace: namespace.into(),
            name: name.into(),
            kind,
        }
    }
}

impl fmt::Display for SourceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.namespace.is_empty() {
            f.write_str(&self.name)
        } else {
            write!(f, "{}/{}", self.namespace, self.name)
        }
    }
}

impl SourceKind {
    pub const ALL: [SourceKind; 5] = [
        SourceKind::Helm,
        SourceKind::Argocd,
        SourceKind::Flux,
        SourceKind::Kubectl,
        SourceKind::File,
    ];

    pub fn name(self) -> &'static str {
        match self {
            SourceKind::Helm => "helm",
            SourceKind::Argocd => "argocd",
            SourceKind::Flux => "flux",
            SourceKind::Kubectl => "kubectl",
            SourceKind::File => "file",
        }
    }
}

/// An object as a manifest has it.
#[derive(Clone, Debug)]
pub struct Declared {
    /// The whole manifest, but with a Secret's `stringData` moved into `data`, as the server does.
    pub body: Value,
    /// Booleans and numbers as they were written, where that is not how they print: `yes`, `1.10`.
    pub spellings: Vec<(Path, Str)>,
    pub string_data: StringData,
    pub origin: Origin,
}

/// How a Secret was written. An apply treats a key of `stringData` otherwise than one of `data`.
#[derive(Clone, Debug, Default)]
pub struct StringData {
    pub keys: Box<[Str]>,
    /// What moving `stringData` into `data` lost, by key: the `data` that it overrode, or a value that is no string.
    /// Snapshots leave it out.
    pub lost: Option<Box<[Value; 2]>>,
}

#[derive(Clone, Debug, Default)]
pub enum Origin {
    #[default]
    Unknown,
    /// The chart template that Helm's `# Source:` line names.
    Template(Str),
    File {
        file: Arc<SourceFile>,
        /// The bytes of the YAML document.
        document: Range<usize>,
        /// The path from the document's root to the object. It is empty, unless the object is an item of a `List`.
        within: Path,
        template: Option<Str>,
    },
}

#[derive(Debug)]
pub struct SourceFile {
    /// The path as the user gave it.
    pub name: String,
    pub text: String,
    /// Where each line feed is. The list is built on first use, since one file can have thousands of findings.
    line_feeds: OnceLock<Vec<usize>>,
}

impl SourceFile {
    pub fn new(name: String, text: String) -> SourceFile {
        SourceFile {
            name,
            text,
            line_feeds: OnceLock::new(),
        }
    }

    /// The number, from 1, of the line that holds this byte.
    pub fn line_of(&self, offset: usize) -> usize {
        let line_feeds = self
            .line_feeds
            .get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).collect());
        line_feeds.partition_point(|line_feed| *line_feed < offset) + 1
    }
}

impl Declared {
    pub fn new(mut body: Value, spellings: Vec<(Path, Str)>, origin: Origin) -> Declared {
        let is_secret = body.get("kind").text() == "Secret" && body.get("apiVersion").text() == "v1";
        let string_data = if is_secret {
            fold_string_data(&mut body)
        } else {
            StringData::default()
        };
        Declared {
            body,
            spellings,
            string_data,
            origin,
        }
    }

    /// The manifest with a Secret's keys back in `stringData`, though still in base64.
    pub fn as_written(&self) -> Cow<'_, Value> {
        let StringData { keys, lost } = &self.string_data;
        if keys.is_empty() {
            return Cow::Borrowed(&self.body);
        }
        let [overridden, not_strings] = lost.as_deref().cloned().unwrap_or_default();
        let entries = |map: &Value| {
            map.entries()
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect::<Vec<_>>()
        };
        let (plain, encoded): (Vec<_>, Vec<_>) = entries(self.body.get("data"))
            .into_iter()
            .partition(|(key, _)| keys.contains(key));
        let mut body = entries(&self.body);
        body.retain(|(name, _)| name != "data");
        body.push((
            "stringData".into(),
            plain.into_iter().chain(entries(&not_strings)).collect(),
        ));
        let data: Value = encoded.into_iter().chain(entries(&overridden)).collect();
        if !data.is_zero() {
            body.push(("data".into(), data));
        }
        Cow::Owned(body.into_iter().collect())
    }

    pub fn api_version(&self) -> &str {
        self.body.get("apiVersion").text()
    }

    pub fn kind(&self) -> &str {
        self.body.get("kind").text()
    }

    /// Returns the identity that the object would have if its kind were namespaced.
    pub fn key(&self, default_namespace: &str) -> ObjectKey {
        let metadata = self.body.get("metadata");
        let namespace = metadata.get("namespace").non_empty().unwrap_or(default_namespace);
        let name = metadata.get("name");
        let name = if name.is_null() {
            String::new()
        } else {
            name.to_string()
        };
        ObjectKey::new(split_api_version(self.api_version()).0, self.kind(), namespace, &name)
    }

    /// Works as `key` does, for use where discovery is not asked: a well-known cluster-scoped kind gets no namespace.
    pub fn likely_key(&self, default_namespace: &str) -> ObjectKey {
        let key = self.key(default_namespace);
        if key.looks_cluster_scoped() {
            ObjectKey {
                namespace: Str::default(),
                ..key
            }
        } else {
            key
        }
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.body.get("metadata").get("annotations").get(key).as_str()
    }

    /// Whether Helm took the object from a chart's `crds` folder, and rendered nothing.
    pub fn is_from_crds_folder(&self) -> bool {
        self.template()
            .is_some_and(|file| file.contains("/crds/") && !file.contains("/templates/"))
    }

    pub fn template(&self) -> Option<&str> {
        match &self.origin {
            Origin::Template(template)
            | Origin::File {
                template: Some(template),
                ..
            } => Some(template),
            Origin::File { .. } | Origin::Unknown => None,
        }
    }
}

fn fold_string_data(secret: &mut Value) -> StringData {
    let Some(plain) = secret.as_map_mut().and_then(|secret| secret.remove("stringData")) else {
        return StringData::default();
    };
    let owned = |(key, value): (&Str, &Value)| (key.clone(), value.clone());
    let overridden = secret
        .get("data")
        .entries()
        .filter(|(key, _)| !plain.get(key).is_null());
    let not_strings = plain
        .entries()
        .filter(|(_, value)| value.as_str().is_none() && !value.is_null());
    let lost = Some(Box::new([
        overridden.map(owned).collect(),
        not_strings.map(owned).collect(),
    ]));
    let encoded = plain.entries().map(|(key, value)| {
        let text = if value.is_null() {
            String::new()
        } else {
            value.to_string()
        };
        (key.clone(), BASE64_STANDARD.encode(text).as_str().into())
    });
    let data = secret
        .get("data")
        .entries()
        .map(|(key, value)| (key.clone(), value.clone()))
        .chain(encoded)
        .collect();
    if let Some(secret) = secret.as_map_mut() {
        secret.insert("data", data);
    }
    StringData {
        keys: plain.entries().map(|(key, _)| key.clone()).collect(),
        lost,
    }
}
