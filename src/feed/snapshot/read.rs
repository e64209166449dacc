//! Reads a snapshot into an archive. Records stay as text until they are asked for.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use flate2::bufread::GzDecoder;
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::wire::{self, Answer, Index, Line};
use super::{FORMAT, MAX_LINE_MIB, MAX_TOTAL_MIB, VERSION};
use crate::feed::archive::Archive;
use crate::feed::{Address, Detail, Identity, Query};
use crate::model::{
    Cause, Declared, Discovery, Lookup, Object, ObjectKey, Origin, Path, RevisionStatus, Step, Str, split_api_version,
};
use crate::sources::helm::record::{Chart, ChartFiles, Depth, Manifest, Record, RecordKey};

/// Deflate cannot make a text smaller than this many times.
const BEST_COMPRESSION: u64 = 1032;

/// Reads a snapshot. All of it is read and its checksum checked, so a damaged file never shows in part.
pub fn read(bytes: &[u8]) -> Result<Archive, ReadError> {
    let mut input = Input {
        gzip: inflating(bytes),
        line: Vec::new(),
    };
    input.header()?;
    check_size(bytes, MAX_TOTAL_MIB << 20)?;
    let (mut values, mut objects, mut answers) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        match serde_json::from_slice(input.next()?.ok_or(ReadError::CutOff)?).map_err(|_| ReadError::Damaged)? {
            Line::Value(value) => values.push(value),
            Line::Object(object) => objects.push(object),
            Line::End => break,
            answer => answers.push(answer),
        }
    }
    if input.next()?.is_some() {
        return Err(ReadError::Damaged);
    }
    assemble(&Arc::new(Values(values)), objects, answers).ok_or(ReadError::Damaged)
}

/// Inflates the file once without keeping any of it, so that one that is too large is refused in little memory.
fn check_size(bytes: &[u8], limit: u64) -> Result<(), ReadError> {
    if bytes.len() as u64 * BEST_COMPRESSION <= limit {
        return Ok(());
    }
    let size = io::copy(&mut inflating(bytes).take(limit + 1), &mut io::sink())?;
    if size > limit { Err(ReadError::TooLarge) } else { Ok(()) }
}

fn inflating(bytes: &[u8]) -> BufReader<GzDecoder<&[u8]>> {
    BufReader::with_capacity(1 << 18, GzDecoder::new(bytes))
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ReadError {
    #[error("it is compressed, but not a kubedrift snapshot; if it is a dump, unpack it first")]
    Foreign,
    #[error("the snapshot is cut off; copy it again")]
    CutOff,
    #[error("the snapshot is damaged; copy it again, as a binary file")]
    Damaged,
    #[error("the snapshot has format version {version}, which is newer than this kubedrift reads ({VERSION}); open it with kubedrift {} or later", .writer.escape_debug())]
    Newer { version: u32, writer: Str },
    #[error("the snapshot is over the limit of {MAX_TOTAL_MIB} MiB uncompressed, or {MAX_LINE_MIB} MiB for one entry")]
    TooLarge,
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> ReadError {
        if error.kind() == io::ErrorKind::UnexpectedEof {
            ReadError::CutOff
        } else {
            ReadError::Damaged
        }
    }
}

struct Input<'a> {
    gzip: BufReader<GzDecoder<&'a [u8]>>,
    line: Vec<u8>,
}

impl Input<'_> {
    fn header(&mut self) -> Result<(), ReadError> {
        let header = self
            .next()?
            .and_then(|line| serde_json::from_slice::<wire::Header>(line).ok());
        match header.filter(|header| header.format == FORMAT) {
            Some(wire::Header { version, writer, .. }) if version > VERSION => {
                Err(ReadError::Newer { version, writer })
            }
            Some(_) => Ok(()),
            None => {
                // Only the checksum tells another kind of file from a snapshot whose first bytes are damaged.
                let sample = io::copy(&mut self.gzip.by_ref().take(MAX_LINE_MIB << 20), &mut io::sink());
                Err(if sample.is_ok() {
                    ReadError::Foreign
                } else {
                    ReadError::Damaged
                })
            }
        }
    }

    fn next(&mut self) -> Result<Option<&[u8]>, ReadError> {
        self.line.clear();
        let length = self
            .gzip
            .by_ref()
            .take((MAX_LINE_MIB << 20) + 1)
            .read_until(b'\n', &mut self.line)? as u64;
        if length > MAX_LINE_MIB << 20 {
            return Err(ReadError::TooLarge);
        }
        Ok((length > 0).then_some(&self.line))
    }
}

/// Builds the archive from the snapshot's lines. Returns `None` if a line refers to one that is not there.
fn assemble(values: &Arc<Values>, objects: Vec<wire::Object>, answers: Vec<Line>) -> Option<Archive> {
    let objects: Vec<_> = objects
        .into_par_iter()
        .map(|object| values.object(object).map(Arc::new))
        .collect::<Option<_>>()?;
    let object = |index: Index| objects.get(index).cloned();
    let mut archive = Archive::default();
    for line in answers {
        match line {
            Line::Taken {
                time,
                context,
                kubeconfig,
                user,
                default_namespace,
                namespaces,
            } => {
                archive.identity = Identity {
                    context,
                    kubeconfig,
                    user,
                    default_namespace,
                    recorded: Some(time),
                };
                archive.namespaces = namespaces;
            }
            Line::Discovery(answer) => archive.discovery = Some(lookup(answer, |found| Some(discovery(found)))?),
            Line::Schemas { api_version, answer } => {
                archive
                    .schemas
                    .insert(api_version, lookup(answer, |schemas| Some(Arc::new(schemas)))?);
            }
            Line::List {
                resource,
                namespace,
                selector,
                metadata_only,
                answer,
            } => {
                let detail = if metadata_only { Detail::Metadata } else { Detail::Whole };
                let listing = lookup(answer, |indexes| indexes.into_iter().map(object).collect())?;
                archive.add_list(
                    Query {
                        resource: resource.into(),
                        namespace,
                        selector,
                        detail,
                    },
                    listing,
                );
            }
            Line::Get {
                resource,
                namespace,
                name,
                answer,
            } => {
                archive.add_object(
                    &Address {
                        resource: resource.into(),
                        namespace,
                        name,
                    },
                    lookup(answer, object)?,
                );
            }
            Line::Record {
                storage,
                namespace,
                name,
                answer,
            } => {
                let (values, saved) = (values.clone(), lookup(answer, Some)?);
                let lacking = || Lookup::unavailable(Cause::NotRecorded, "the snapshot does not hold all of it");
                let decode = move |depth| {
                    saved.as_ref().and_then(|saved| {
                        values
                            .record(saved, depth)
                            .map(Arc::new)
                            .map_or_else(lacking, Lookup::Present)
                    })
                };
                archive.records.insert(
                    RecordKey {
                        storage,
                        namespace,
                        name,
                    },
                    Box::new(decode),
                );
            }
            Line::Value(_) | Line::Object(_) | Line::End => {}
        }
    }
    archive.identity.recorded.map(|_| archive)
}

fn lookup<T, U>(answer: Answer<T>, convert: impl FnOnce(T) -> Option<U>) -> Option<Lookup<U>> {
    match answer {
        Answer::Present(found) => convert(found).map(Lookup::Present),
        Answer::Absent => Some(Lookup::Absent),
        Answer::Unavailable(why) => Some(Lookup::Unavailable(Arc::new(why))),
    }
}

fn discovery(saved: wire::Discovery) -> Arc<Discovery> {
    let mut discovery = Discovery::new(saved.server_version, saved.resources);
    (discovery.broken_groups, discovery.partial) = (saved.broken_groups, saved.partial);
    Arc::new(discovery)
}

/// The `value` lines.
struct Values(Vec<Box<RawValue>>);

impl Values {
    fn get<T: DeserializeOwned>(&self, index: Index) -> Option<T> {
        serde_json::from_str(self.0.get(index)?.get()).ok()
    }

    fn object(&self, saved: wire::Object) -> Option<Object> {
        Some(Object {
            key: ObjectKey::new(
                split_api_version(&saved.api_version).0,
                &saved.kind,
                &saved.namespace,
                &saved.name,
            ),
            api_version: saved.api_version,
            resource_version: saved.resource_version,
            body: self.get(saved.body)?,
            managers: saved.managers,
        })
    }

    fn record(&self, saved: &wire::Record, depth: Depth) -> Option<Record> {
        let chart = Chart {
            name: saved.chart.name.clone(),
            version: saved.chart.version.clone(),
            app_version: saved.chart.app_version.clone(),
            annotations: self.get(saved.chart.annotations)?,
            template_digests: self.get(saved.chart.template_digests)?,
            defaults_digest: saved.chart.defaults_digest,
            merged_digest: saved.chart.merged_digest,
        };
        Some(Record {
            name: saved.name.clone(),
            namespace: saved.namespace.clone(),
            revision: saved.revision,
            status: RevisionStatus::from_name(&saved.status),
            description: saved.description.clone(),
            deployed: saved.deployed,
            deleted: saved.deleted,
            server_side_apply: saved.server_side_apply,
            chart,
            values: self.get(saved.values)?,
            secrets_digest: saved.secrets_digest,
            manifest: if depth >= Depth::Manifest {
                Some(self.manifest(saved.manifest.as_ref()?)?)
            } else {
                None
            },
            files: if depth == Depth::Whole {
                Some(self.files(saved.files.as_ref()?)?)
            } else {
                None
            },
        })
    }

    fn manifest(&self, saved: &wire::Manifest) -> Option<Manifest> {
        let all = |saved: &[wire::Declared]| {
            saved
                .iter()
                .map(|saved| self.declared(saved).map(Arc::new))
                .collect::<Option<_>>()
        };
        Some(Manifest {
            objects: all(&saved.objects)?,
            hooks: all(&saved.hooks)?,
            unreadable: saved.unreadable.clone(),
            inspection: saved.inspection.and_then(|inspection| self.get(inspection)),
        })
    }

    fn declared(&self, saved: &wire::Declared) -> Option<Declared> {
        let step = |step: &wire::Step| match step {
            wire::Step::Field(name) => Step::Field(name.clone()),
            wire::Step::Item { index, keys } => Step::Item {
                index: *index,
                keys: keys.clone(),
            },
        };
        let spellings = saved
            .spellings
            .iter()
            .map(|(steps, text)| (Path(steps.iter().map(step).collect()), text.clone()));
        let origin = saved.template.clone().map_or(Origin::Unknown, Origin::Template);
        let string_data = crate::model::StringData {
            keys: saved.string_keys.clone(),
            lost: None,
        };
        Some(Declared {
            body: self.get(saved.body)?,
            spellings: spellings.collect(),
            string_data,
            origin,
        })
    }

    fn files(&self, saved: &wire::ChartFiles) -> Option<ChartFiles> {
        let templates = saved
            .templates
            .iter()
            .map(|(name, text)| Some((name.clone(), self.get(*text)?)));
        Some(ChartFiles {
            templates: templates.collect::<Option<_>>()?,
            defaults: self.get(saved.defaults)?,
            notes: self.get(saved.notes)?,
        })
    }
}
