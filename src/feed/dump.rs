//! Makes an archive of what `kubectl get -o yaml` or `-o json` printed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;

use super::archive::{self, Archive, StoredRecord};
use super::{Address, Detail, Identity, Query};
use crate::model::{
    Cause, Discovery, Lookup, Object, ObjectKey, Resource, SourceFile, SourceKind, Str, Value, split_api_version,
};
use crate::sources::helm::record::{RecordKey, Storage};
use crate::sources::{claims, helm, manifest};

const ELIDED: &str = "its data was taken out of the dump";

/// The objects are grouped by API version and kind.
type Kinds = BTreeMap<(Str, Str), BTreeMap<ObjectKey, Arc<Object>>>;

/// A part is what one file of a dump holds.
pub(super) struct Part {
    objects: Vec<Object>,
    unreadable: Vec<(String, String)>,
}

impl Part {
    pub fn read(file: Result<SourceFile, (String, String)>) -> Part {
        match file.map(|file| manifest::read_file(&Arc::new(file))) {
            Ok(manifests) => Part {
                objects: manifests
                    .objects
                    .into_iter()
                    .filter_map(|declared| live_object(declared.body))
                    .collect(),
                unreadable: manifests.unreadable,
            },
            Err(unreadable) => Part {
                objects: Vec::new(),
                unreadable: vec![unreadable],
            },
        }
    }
}

/// Joins the parts into an archive. If there is no object at all, it fails with the first part that cannot be read.
pub(super) fn assemble(parts: Vec<Part>, modified: Option<Timestamp>) -> Result<Archive, Option<(String, String)>> {
    let mut archive = Archive::default();
    let mut kinds = Kinds::new();
    for part in parts {
        archive.gaps.extend(part.unreadable);
        for object in part.objects {
            let kind = kinds
                .entry((object.api_version.clone(), object.key.kind.clone()))
                .or_default();
            if kind
                .get(&object.key)
                .is_none_or(|other| version(other) <= version(&object))
            {
                kind.insert(object.key.clone(), Arc::new(object));
            }
        }
    }
    if kinds.is_empty() {
        return Err(archive.gaps.into_iter().next());
    }

    // Copying a file changes its time, and a later time would make a running upgrade look stuck.
    let newest = kinds
        .values()
        .flat_map(BTreeMap::values)
        .filter_map(|object| last_written(object))
        .max();
    let recorded = Some(newest.or(modified).unwrap_or_else(Timestamp::now));
    archive.identity = Identity {
        default_namespace: "default".into(),
        recorded,
        ..Identity::default()
    };

    archive
        .gaps
        .extend(leave_out_releases_without_current_record(&mut kinds));
    let mut resources = Vec::new();
    for ((api_version, kind), objects) in kinds {
        let resource = resource(
            &api_version,
            kind,
            objects.is_empty() || objects.keys().any(|key| !key.namespace.is_empty()),
        );
        add_kind(
            &mut archive,
            &Arc::new(resource.clone()),
            objects.into_values().collect(),
        );
        resources.push(resource);
    }
    let mut discovery = Discovery::new(Str::default(), resources);
    discovery.partial = true;
    archive.discovery = Some(Lookup::Present(Arc::new(discovery)));
    Ok(archive)
}

/// A superseded record would pass for what is declared now. The gap that is returned also covers the releases
/// that have objects in the dump but no record.
fn leave_out_releases_without_current_record(kinds: &mut Kinds) -> Option<(String, String)> {
    let objects = || kinds.values().flat_map(BTreeMap::values);
    let current = objects().filter(|object| object.label("status") != Some("superseded"));
    let current: BTreeSet<_> = current.filter_map(|object| claims::recorded(object)).collect();
    // Helm's annotations name the namespace installed into, which need not be the one that holds the records.
    let known: BTreeSet<_> = current.iter().map(|release| &release.name).collect();
    let marked = objects().flat_map(|object| claims::marks(object));
    let marked = marked.filter(|source| source.kind == SourceKind::Helm && !known.contains(&source.name));
    let outdated = objects()
        .filter_map(|object| claims::recorded(object))
        .filter(|release| !current.contains(release));
    let lacking: BTreeSet<_> = marked.chain(outdated).collect();

    for objects in kinds.values_mut() {
        objects.retain(|_, object| claims::recorded(object).is_none_or(|release| current.contains(&release)));
    }
    let what = match (lacking.first()?, lacking.len() - 1) {
        (release, 0) => format!("Helm's current record of {release}"),
        (release, more) => format!("Helm's current records of {release} and {more} more"),
    };
    Some((what, "not in the dump".into()))
}

fn add_kind(archive: &mut Archive, resource: &Arc<Resource>, objects: Vec<Arc<Object>>) {
    let all = |detail| Query {
        resource: resource.clone(),
        namespace: Str::default(),
        selector: Str::default(),
        detail,
    };
    archive.records.extend(objects.iter().filter_map(record));
    archive.add_list(
        all(Detail::Metadata),
        Lookup::Present(objects.iter().map(|object| archive::metadata(object)).collect()),
    );
    let (elided, whole): (Vec<_>, Vec<_>) = objects.into_iter().partition(|object| is_elided(object));
    archive.add_list(all(Detail::Whole), Lookup::Present(whole));
    for object in elided {
        let address = Address {
            resource: resource.clone(),
            namespace: object.key.namespace.clone(),
            name: object.key.name.clone(),
        };
        archive.add_object(&address, Lookup::unavailable(Cause::NotRecorded, ELIDED));
    }
}

/// Returns `None` for what has no name, such as a `Status` or a `Kustomization` file.
fn live_object(mut body: Value) -> Option<Object> {
    body.at("metadata.name").non_empty()?;
    let fields = body.as_map_mut()?;
    let (api_version, kind) = (fields.remove("apiVersion")?, fields.remove("kind")?);
    let managers = fields.get_mut("metadata")?.as_map_mut()?.remove("managedFields");
    let managers = managers.and_then(|managers| serde_json::from_str(&managers.to_json()).ok());
    Some(Object::new(
        api_version.text(),
        kind.text(),
        body,
        managers.unwrap_or_default(),
    ))
}

/// Returns the object's resource version. Of an object that is in several files, the later state counts.
fn version(object: &Object) -> Option<u64> {
    object.resource_version.parse().ok()
}

fn last_written(object: &Object) -> Option<Timestamp> {
    const TIMES: [&str; 4] = [
        "metadata.creationTimestamp",
        "lastTimestamp",
        "eventTime",
        "spec.renewTime",
    ];
    const CONDITION_TIMES: [&str; 3] = ["lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime"];
    let conditions = object.body.at("status.conditions").items().iter();
    let fields = conditions.flat_map(|condition| CONDITION_TIMES.map(|field| condition.get(field)));
    let fields = fields
        .chain(TIMES.map(|field| object.body.at(field)))
        .filter_map(Value::time);
    fields
        .chain(object.managers.iter().filter_map(|manager| manager.time))
        .max()
}

/// A dump does not name a kind's plural, so it follows English, as kubectl does without a server.
fn resource(api_version: &str, kind: Str, namespaced: bool) -> Resource {
    let (group, version) = split_api_version(api_version);
    let singular = str::to_lowercase(&kind);
    let plural = match singular.strip_suffix('y') {
        _ if singular == "endpoints" => singular,
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
        _ if singular.ends_with('s') => singular + "es",
        _ => singular + "s",
    };
    Resource {
        group: group.into(),
        version: version.into(),
        kind,
        plural: plural.into(),
        namespaced,
        watchable: true,
    }
}

/// Whether this is a Secret whose values were left out. A must-gather keeps only the length of a Secret's values.
fn is_elided(object: &Object) -> bool {
    let is_length = |value: &Value| {
        if value.text().len() >= 40 {
            return false;
        }
        let bytes = BASE64_STANDARD.decode(value.text()).unwrap_or_default();
        bytes
            .strip_suffix(b" bytes long")
            .is_some_and(|length| length.iter().all(u8::is_ascii_digit))
    };
    object.key.is_secret() && object.body.get("data").entries().any(|(_, value)| is_length(value))
}

fn record(object: &Arc<Object>) -> Option<(RecordKey, StoredRecord)> {
    if object.label("owner") != Some("helm") {
        return None;
    }
    let storage = Storage::ALL
        .into_iter()
        .find(|storage| object.key.is("", &storage.resource().kind))?;
    let key = RecordKey::of(object);
    let object = object.clone();
    let decode = move |depth| {
        let data = object.body.at("data.release").text();
        if data.is_empty() || is_elided(&object) {
            return Lookup::unavailable(Cause::NotRecorded, ELIDED);
        }
        match helm::decode(data, storage, depth) {
            Ok(record) => Lookup::Present(Arc::new(record)),
            Err(error) => Lookup::unavailable(Cause::Unreadable, error.to_string()),
        }
    };
    Some((key, Box::new(decode)))
}
