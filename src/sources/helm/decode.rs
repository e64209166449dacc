//! Unpacks a stored record: base64, gzip and JSON.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash, Hasher};
use std::io::Read;
use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::engine::{Simd, general_purpose};
use flate2::bufread::GzDecoder;
use foldhash::quality::FixedState;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::inspection::{Definition, Inspection, Subject};
use super::pool::Pool;
use super::record::{Chart, ChartFiles, Depth, Manifest, Record, Storage};
use crate::model::{Declared, Origin, RevisionStatus, Str, Value};
use crate::sources::manifest;
use crate::yaml;

/// The most that a record may unpack to. A record is at most 1 MiB packed, and the largest public charts unpack to
/// under 10.
const MAX_UNPACKED_MIB: usize = 64;

static BASE64: LazyLock<Simd> = LazyLock::new(|| Simd::standard(general_purpose::PAD));

static DOCUMENTS: LazyLock<Pool<Declared>> = LazyLock::new(Pool::new);
static TEMPLATES: LazyLock<Pool<String>> = LazyLock::new(Pool::new);
static DEFINITIONS: LazyLock<Pool<Definition>> = LazyLock::new(Pool::new);
static DEFAULTS: LazyLock<Pool<Value>> = LazyLock::new(Pool::new);

/// Why a record cannot be decoded. No variant quotes the record, which holds secrets.
#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    #[error("it is not valid base64")]
    Base64,
    #[error("its gzip data is cut short or damaged")]
    Gzip,
    #[error("it unpacks to more than {MAX_UNPACKED_MIB} MiB")]
    TooLarge,
    #[error("it is not the JSON of a release (at byte {0})")]
    Json(usize),
}

/// Decodes a record. `release` is the holder's `data.release`, as the API returns it.
pub fn decode(release: &str, storage: Storage, depth: Depth) -> Result<Record, DecodeError> {
    from_json(&unpack(release, storage)?, depth)
}

/// Decodes the record that a dry run prints.
pub fn decode_json(json: &[u8]) -> Result<Record, DecodeError> {
    from_json(json, Depth::Whole)
}

fn from_json(json: &[u8], depth: Depth) -> Result<Record, DecodeError> {
    let record = serde_json::from_slice::<WireRelease>(json).and_then(|wire| wire.into_record(depth));
    record.map_err(|error| DecodeError::Json(error.column()))
}

fn unpack(release: &str, storage: Storage) -> Result<Vec<u8>, DecodeError> {
    let mut packed = BASE64.decode(release).map_err(|_| DecodeError::Base64)?;
    if storage == Storage::Secret {
        packed = BASE64.decode(packed).map_err(|_| DecodeError::Base64)?;
    }
    if !packed.starts_with(&[0x1f, 0x8b, 0x08]) {
        return Ok(packed);
    }
    let limit = MAX_UNPACKED_MIB << 20;
    let mut json = Vec::with_capacity(packed.len() * 6);
    GzDecoder::new(&packed[..])
        .take(limit as u64 + 1)
        .read_to_end(&mut json)
        .map_err(|_| DecodeError::Gzip)?;
    if json.len() > limit {
        Err(DecodeError::TooLarge)
    } else {
        Ok(json)
    }
}

#[derive(Deserialize)]
struct WireRelease<'a> {
    name: Str,
    #[serde(default)]
    namespace: Str,
    version: u32,
    info: WireInfo,
    #[serde(borrow)]
    chart: Option<WireChart<'a>>,
    #[serde(default)]
    config: Value,
    /// The manifest is most of the record, so it stays unparsed unless it is wanted.
    #[serde(borrow)]
    manifest: Option<&'a RawValue>,
    hooks: Option<Vec<WireHook>>,
    #[serde(default)]
    apply_method: Str,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireInfo {
    status: Str,
    description: String,
    /// The time is not parsed here, since Helm 3 writes an unset time as "".
    last_deployed: Value,
    deleted: Value,
    notes: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireChart<'a> {
    metadata: Value,
    #[serde(borrow)]
    templates: Option<Vec<WireFile<'a>>>,
    #[serde(borrow)]
    files: Option<Vec<WireFile<'a>>>,
    #[serde(borrow)]
    values: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct WireFile<'a> {
    name: Str,
    #[serde(borrow)]
    data: Option<Base64<'a>>,
}

#[derive(Deserialize)]
struct Base64<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireHook {
    path: Str,
    manifest: String,
}

impl WireRelease<'_> {
    fn into_record(self, depth: Depth) -> serde_json::Result<Record> {
        let text = if depth >= Depth::Manifest {
            self.manifest.map(String::deserialize).transpose()?
        } else {
            None
        };
        let WireChart {
            metadata,
            templates,
            files,
            values,
        } = self.chart.unwrap_or_default();
        let values = values.map_or("null", RawValue::get);
        let defaults = DEFAULTS.share(values, || serde_json::from_str(values))?;
        let (templates, files) = (templates.unwrap_or_default(), files.unwrap_or_default());
        let file_digest = |file: &WireFile| (file.name.clone(), FixedState::default().hash_one(file.encoded()));
        let chart = Chart {
            name: metadata.get("name").text().into(),
            version: metadata.get("version").text().into(),
            app_version: metadata.get("appVersion").text().into(),
            annotations: metadata.get("annotations").clone(),
            template_digests: templates.iter().map(file_digest).collect(),
            defaults_digest: digest(&defaults, &Value::Null),
            merged_digest: digest(&defaults, &self.config),
        };
        let manifest = (depth >= Depth::Manifest).then(|| {
            let manifest = read_manifest(&text.unwrap_or_default(), &self.hooks.unwrap_or_default());
            let subject = Subject {
                values: &self.config,
                defaults: &defaults,
                metadata: &metadata,
                templates: &|| templates.iter().map(WireFile::decoded).collect(),
                files: &|| {
                    files
                        .iter()
                        .filter(|file| !file.is_in_crds())
                        .map(WireFile::decoded)
                        .collect()
                },
                objects: &manifest.objects,
                hooks: &manifest.hooks,
            };
            let definitions = files
                .iter()
                .filter(|file| file.is_in_crds())
                .flat_map(WireFile::definitions)
                .collect();
            Manifest {
                inspection: Some(Inspection::of(&subject, definitions)),
                ..manifest
            }
        });
        Ok(Record {
            name: self.name,
            namespace: self.namespace,
            revision: self.version,
            status: RevisionStatus::from_name(&self.info.status),
            description: self.info.description,
            deployed: self.info.last_deployed.time(),
            deleted: self.info.deleted.time(),
            server_side_apply: self.apply_method == "ssa",
            chart,
            values: self.config,
            secrets_digest: secrets_digest(self.manifest.map_or("", RawValue::get)),
            manifest,
            files: (depth == Depth::Whole).then(|| ChartFiles {
                templates: templates.iter().map(WireFile::decoded).collect(),
                defaults,
                notes: self.info.notes,
            }),
        })
    }
}

impl WireFile<'_> {
    fn encoded(&self) -> &str {
        self.data.as_ref().map_or("", |data| &data.0)
    }

    fn decoded(&self) -> (Str, Arc<String>) {
        let decode = || {
            BASE64
                .decode(self.encoded())
                .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        };
        (
            self.name.clone(),
            TEMPLATES.share(self.encoded(), decode).unwrap_or_default(),
        )
    }

    fn is_in_crds(&self) -> bool {
        let extension = self.name.rsplit('.').next().unwrap_or_default();
        self.name.starts_with("crds/") && ["yaml", "yml", "json"].contains(&extension)
    }

    fn definitions(&self) -> Vec<Arc<Definition>> {
        let (name, text) = self.decoded();
        let mut all = Vec::new();
        for section in yaml::sections(&text) {
            let only = || <[Definition; 1]>::try_from(Definition::in_file(&name, section)).map(|[only]| only);
            match DEFINITIONS.share(&format!("{name}\n{section}"), only) {
                Ok(definition) => all.push(definition),
                Err(others) => all.extend(others.into_iter().map(Arc::new)),
            }
        }
        all
    }
}

/// Returns a digest of the manifest's Secrets. It reads the manifest as it stands in the JSON, where a line feed is two
/// characters. Labels, which change with each chart version, mostly come before the data.
fn secrets_digest(manifest: &str) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    let (secret, mut start) = (memchr::memmem::Finder::new("Secret"), 0);
    for end in memchr::memmem::find_iter(manifest.as_bytes(), "\\n---").chain([manifest.len()]) {
        let document = &manifest[std::mem::replace(&mut start, end)..end];
        if !secret
            .find_iter(document.as_bytes())
            .any(|at| document[..at].trim_end_matches(['\\', '"']).ends_with("kind: "))
        {
            continue;
        }
        let data = ["\\ndata:", "\\nstringData:"]
            .iter()
            .filter_map(|field| document.find(field))
            .min();
        document[data.unwrap_or(0)..].hash(&mut hasher);
    }
    hasher.finish()
}

fn read_manifest(text: &str, hooks: &[WireHook]) -> Manifest {
    let mut read = Manifest::default();
    let mut is_broken = false;
    for section in yaml::sections(text) {
        let only_object = || match manifest::read(section) {
            mut part if part.objects.len() == 1 && part.unreadable.is_empty() => Ok(part.objects.remove(0)),
            other => Err(other),
        };
        match DOCUMENTS.share(section, only_object) {
            Ok(object) => read.objects.push(object),
            Err(other) => {
                is_broken |= !other.unreadable.is_empty();
                read.objects.extend(other.objects.into_iter().map(Arc::new));
            }
        }
    }
    if is_broken {
        // Lines are counted from the top of the whole manifest.
        read.unreadable = manifest::read(text).unreadable;
    }
    for hook in hooks {
        let objects = manifest::read(&hook.manifest).objects.into_iter();
        read.hooks.extend(objects.map(|object| {
            Arc::new(Declared {
                origin: Origin::Template(hook.path.clone()),
                ..object
            })
        }));
    }
    read
}

/// A digest of the values that templates see: the user's over the defaults, where a null removes a default.
///
/// It sums over the leaves, so that empty maps count for nothing, nor do the copies of `global` that Helm hands to
/// subcharts: `--reuse-values` adds both to the defaults.
fn digest(defaults: &Value, user: &Value) -> u64 {
    fn sum(defaults: &Value, user: Option<&Value>, path: u64, is_root: bool) -> u64 {
        let mut hasher = FixedState::with_seed(path).build_hasher();
        match user.unwrap_or(defaults) {
            Value::Null => 0,
            Value::Map(_) => {
                let user = user.unwrap_or(&Value::Null);
                let from_user = |key: &str| user.as_map().and_then(|user| user.get(key));
                let keys = user
                    .entries()
                    .chain(defaults.entries().filter(|(key, _)| from_user(key).is_none()));
                keys.filter(|(key, _)| is_root || *key != "global")
                    .map(|(key, _)| {
                        sum(
                            defaults.get(key),
                            from_user(key),
                            FixedState::with_seed(path).hash_one(key),
                            false,
                        )
                    })
                    .fold(0, u64::wrapping_add)
            }
            leaf => {
                leaf.to_json().hash(&mut hasher);
                hasher.finish()
            }
        }
    }
    sum(defaults, Some(user).filter(|user| !user.is_null()), 0, true)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::write::GzEncoder;

    use super::*;

    fn packed(json: &[u8]) -> String {
        let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(json).unwrap();
        BASE64.encode(gzip.finish().unwrap())
    }

    #[test]
    fn record_with_null_chart_parts_and_unset_times_is_read() {
        let json = br#"{"name": "cart", "version": 3, "info": {"status": "failed", "last_deployed": ""},
            "chart": {"metadata": {"name": "cart", "version": "1.0.0"}, "templates": null, "values": null}}"#;
        for (release, storage) in [
            (packed(json), Storage::ConfigMap),
            (BASE64.encode(BASE64.encode(json)), Storage::Secret),
        ] {
            let record = decode(&release, storage, Depth::Whole).unwrap();
            assert_eq!(
                (record.revision, record.deployed, &*record.chart.version),
                (3, None, "1.0.0")
            );
        }
    }

    #[test]
    fn record_that_inflates_past_the_limit_is_refused() {
        let bomb = packed(&vec![b' '; (MAX_UNPACKED_MIB << 20) + 1]);
        assert!(matches!(
            decode(&bomb, Storage::ConfigMap, Depth::Summary),
            Err(DecodeError::TooLarge)
        ));
    }

    #[test]
    fn error_does_not_quote_the_record() {
        let error = decode(
            &packed(br#"{"version": "hunter2"}"#),
            Storage::ConfigMap,
            Depth::Summary,
        )
        .unwrap_err();
        assert_eq!(error.to_string(), "it is not the JSON of a release (at byte 21)");
    }

    #[test]
    fn reused_values_have_the_digest_of_the_merge() {
        let value = |text| yaml::parse(text).unwrap();
        let merged = digest(
            &value("{a: 1, b: {c: 2, d: 3}, db: {}}"),
            &value("{b: {c: 5, d: null}, global: {x: 1}}"),
        );
        assert_eq!(
            merged,
            digest(
                &value("{a: 1, b: {c: 5}, global: {x: 1}, db: {global: {x: 1}}}"),
                &Value::Null
            )
        );
        assert_ne!(
            merged,
            digest(&value("{a: 5, b: {c: 1}, global: {x: 1}}"), &Value::Null)
        );
    }
}
