//! The lines of a snapshot. Every later release must read them, so a field may be added here but never changed.
//!
//! The same goes for the serialised form of the model's types that appear in them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::model::{Manager, Resource, Schemas, Str, Unavailable, Value};
use crate::sources::helm::record::Storage;

/// The first line, which keeps this form in every version.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub format: Str,
    pub version: u32,
    /// The release of kubedrift that wrote the file.
    pub writer: Str,
}

/// The position of a `value` line among those lines, or of an `object` line among those.
pub(super) type Index = usize;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Line {
    Taken {
        time: Timestamp,
        context: Option<Str>,
        kubeconfig: Option<String>,
        user: Option<Str>,
        default_namespace: Str,
        namespaces: Vec<Str>,
    },
    /// A line that holds any JSON, written once however many objects and revisions hold it.
    Value(Box<RawValue>),
    Object(Object),
    Discovery(Answer<Discovery>),
    Schemas {
        api_version: Str,
        answer: Answer<Schemas>,
    },
    List {
        resource: Resource,
        namespace: Str,
        selector: Str,
        metadata_only: bool,
        answer: Answer<Vec<Index>>,
    },
    Get {
        resource: Resource,
        namespace: Str,
        name: Str,
        answer: Answer<Index>,
    },
    Record {
        storage: Storage,
        namespace: Str,
        name: Str,
        answer: Answer<Box<Record>>,
    },
    End,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Answer<T> {
    Present(T),
    Absent,
    Unavailable(Unavailable),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Discovery {
    pub server_version: Str,
    pub broken_groups: Vec<(Str, String)>,
    pub partial: bool,
    pub resources: Vec<Resource>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Object {
    pub api_version: Str,
    pub kind: Str,
    pub namespace: Str,
    pub name: Str,
    pub resource_version: Str,
    pub body: Index,
    pub managers: Box<[Manager]>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Record {
    pub name: Str,
    pub namespace: Str,
    pub revision: u32,
    pub status: Str,
    pub description: String,
    pub deployed: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deleted: Option<Timestamp>,
    pub server_side_apply: bool,
    pub chart: Chart,
    pub values: Index,
    #[serde(default)]
    pub secrets_digest: u64,
    pub manifest: Option<Manifest>,
    pub files: Option<ChartFiles>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Chart {
    pub name: Str,
    pub version: Str,
    pub app_version: Str,
    pub annotations: Index,
    /// A map from each template's name to its digest.
    pub template_digests: Index,
    pub defaults_digest: u64,
    pub merged_digest: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub objects: Vec<Declared>,
    pub hooks: Vec<Declared>,
    pub unreadable: Vec<(String, String)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inspection: Option<Index>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Declared {
    pub body: Index,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub template: Option<Str>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spellings: Vec<(Vec<Step>, Str)>,
    #[serde(default, skip_serializing_if = "<[Str]>::is_empty")]
    pub string_keys: Box<[Str]>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Step {
    Field(Str),
    Item { index: usize, keys: Vec<(Str, Value)> },
}

#[derive(Serialize, Deserialize)]
pub(super) struct ChartFiles {
    pub templates: BTreeMap<Str, Index>,
    pub defaults: Index,
    pub notes: Index,
}
