//! Writes a snapshot. The events that it is given hold stand-ins for secrets already.

use std::any::Any;
use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aws_lc_rs::digest::{SHA256, digest};
use flate2::Compression;
use flate2::write::GzEncoder;
use foldhash::HashMap;
use jiff::Timestamp;
use serde::Serialize;
use tempfile::NamedTempFile;

use super::wire::{self, Answer, Index, Line};
use super::{FORMAT, MAX_LINE_MIB, MAX_TOTAL_MIB, VERSION};
use crate::feed::{Detail, Event, Identity};
use crate::model::{Declared, Discovery, Lookup, Memo, NodeId, Object, Resource, Schemas, Shape, Step, Str};
use crate::sources::helm::record::{ChartFiles, Manifest, Record};

/// Writes a snapshot. The file appears whole or not at all, and only its owner can read it.
pub fn save(
    path: &Path,
    identity: &Identity,
    namespaces: &[Str],
    events: Vec<Event>,
    overwrite: bool,
) -> Result<(), SaveError> {
    let save = |mut file: NamedTempFile| -> io::Result<()> {
        write(file.as_file_mut(), identity, namespaces, events)?;
        file.as_file().sync_all()?;
        if overwrite {
            file.persist(path)
        } else {
            file.persist_noclobber(path)
        }?;
        Ok(())
    };
    save(create_beside(path, overwrite)?).map_err(|cause| SaveError::new(path, cause))
}

/// Refuses what `save` would refuse, before the work of reading a cluster.
pub fn check_target(path: &Path, overwrite: bool) -> Result<(), SaveError> {
    create_beside(path, overwrite).map(drop)
}

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error("{} exists already", .0.display())]
    Exists(PathBuf),
    #[error("cannot write {}: {cause}", .path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
}

impl SaveError {
    fn new(path: &Path, cause: io::Error) -> SaveError {
        let path = path.into();
        if cause.kind() == io::ErrorKind::AlreadyExists {
            SaveError::Exists(path)
        } else {
            SaveError::Unwritable { path, cause }
        }
    }
}

fn create_beside(path: &Path, overwrite: bool) -> Result<NamedTempFile, SaveError> {
    let created = match path.symlink_metadata() {
        // Renaming would put a file in place of a device, or of a link such as /dev/stdout.
        Ok(existing) if !existing.is_file() => Err(io::Error::other("it exists, and is not a regular file")),
        Ok(_) if !overwrite => Err(io::ErrorKind::AlreadyExists.into()),
        // The library's own message would name the temporary file.
        _ => NamedTempFile::new_in(path.parent().unwrap_or(path)).map_err(|error| error.kind().into()),
    };
    created.map_err(|cause| SaveError::new(path, cause))
}

fn write(file: impl Write, identity: &Identity, namespaces: &[Str], events: Vec<Event>) -> io::Result<()> {
    let out = BufWriter::with_capacity(1 << 16, GzEncoder::new(file, Compression::default()));
    let (values, objects, kinds, shared) = Default::default();
    let mut writer = Writer {
        out,
        written: 0,
        values,
        objects,
        kinds,
        shared,
    };
    writer.line(&wire::Header {
        format: FORMAT.into(),
        version: VERSION,
        writer: env!("CARGO_PKG_VERSION").into(),
    })?;
    let Identity {
        context,
        kubeconfig,
        user,
        default_namespace,
        recorded,
    } = identity.clone();
    let time = recorded.unwrap_or_else(Timestamp::now);
    writer.line(&Line::Taken {
        time,
        context,
        kubeconfig,
        user,
        default_namespace,
        namespaces: namespaces.into(),
    })?;
    // Schemas come last, when it is known which kinds need theirs.
    let (schemas, others): (Vec<_>, Vec<_>) = events
        .into_iter()
        .partition(|event| matches!(event, Event::Schemas(..)));
    for event in others.into_iter().chain(schemas) {
        if let Some(line) = writer.event(event)? {
            writer.line(&line)?;
        }
    }
    writer.line(&Line::End)?;
    writer.out.into_inner()?.finish().map(drop)
}

struct Writer<W> {
    out: W,
    written: u64,
    values: Lines,
    objects: Lines,
    kinds: BTreeSet<Str>,
    /// The parts of records that have been written.
    shared: Memo<dyn Any, Index>,
}

/// The lines of one kind that have been written, by their SHA-256.
type Lines = HashMap<Vec<u8>, Index>;

impl<W: Write> Writer<W> {
    /// Writes what the event refers to, and returns its own line if it has one.
    fn event(&mut self, event: Event) -> io::Result<Option<Line>> {
        Ok(match event {
            Event::Discovered(found) => answer(found, |found| Ok(discovery(&found)))?.map(Line::Discovery),
            Event::Schemas(api_version, found) => answer(found, |found| Ok(prune(&found, &self.kinds)))?
                .map(|answer| Line::Schemas { api_version, answer }),
            Event::Listed(query, found) => answer(found, |found| {
                found.iter().map(|object| self.object(object)).collect()
            })?
            .map(|answer| Line::List {
                resource: Resource::clone(&query.resource),
                namespace: query.namespace,
                selector: query.selector,
                metadata_only: query.detail == Detail::Metadata,
                answer,
            }),
            Event::Got { address, object, .. } => {
                answer(object, |found| self.object(&found))?.map(|answer| Line::Get {
                    resource: Resource::clone(&address.resource),
                    namespace: address.namespace,
                    name: address.name,
                    answer,
                })
            }
            Event::Record { key, record, .. } => {
                answer(record, |found| self.record(&found).map(Box::new))?.map(|answer| Line::Record {
                    storage: key.storage,
                    namespace: key.namespace,
                    name: key.name,
                    answer,
                })
            }
            Event::Changed(..) | Event::Removed(..) | Event::RecordsDone(_) | Event::Link(_) => None,
        })
    }

    fn object(&mut self, object: &Object) -> io::Result<Index> {
        self.kinds.insert(object.key.kind.clone());
        let line = serde_json::to_string(&Line::Object(wire::Object {
            api_version: object.api_version.clone(),
            kind: object.key.kind.clone(),
            namespace: object.key.namespace.clone(),
            name: object.key.name.clone(),
            resource_version: object.resource_version.clone(),
            body: self.value(&object.body)?,
            managers: object.managers.clone(),
        }))?;
        // A manager's fields are kept as they were sent, which may be over several lines.
        self.once(&line.replace('\n', ""), |writer| &mut writer.objects)
    }

    fn record(&mut self, record: &Record) -> io::Result<wire::Record> {
        let chart = wire::Chart {
            name: record.chart.name.clone(),
            version: record.chart.version.clone(),
            app_version: record.chart.app_version.clone(),
            annotations: self.value(&record.chart.annotations)?,
            template_digests: self.value(&record.chart.template_digests)?,
            defaults_digest: record.chart.defaults_digest,
            merged_digest: record.chart.merged_digest,
        };
        Ok(wire::Record {
            name: record.name.clone(),
            namespace: record.namespace.clone(),
            revision: record.revision,
            status: record.status.name().into(),
            description: record.description.clone(),
            deployed: record.deployed,
            deleted: record.deleted,
            server_side_apply: record.server_side_apply,
            chart,
            values: self.value(&record.values)?,
            secrets_digest: record.secrets_digest,
            manifest: record
                .manifest
                .as_ref()
                .map(|manifest| self.manifest(manifest))
                .transpose()?,
            files: record.files.as_ref().map(|files| self.files(files)).transpose()?,
        })
    }

    fn manifest(&mut self, manifest: &Manifest) -> io::Result<wire::Manifest> {
        let mut all = |objects: &[Arc<Declared>]| {
            objects
                .iter()
                .map(|object| self.declared(object))
                .collect::<io::Result<_>>()
        };
        Ok(wire::Manifest {
            objects: all(&manifest.objects)?,
            hooks: all(&manifest.hooks)?,
            unreadable: manifest.unreadable.clone(),
            inspection: manifest
                .inspection
                .as_ref()
                .map(|inspection| self.value(inspection))
                .transpose()?,
        })
    }

    fn declared(&mut self, declared: &Arc<Declared>) -> io::Result<wire::Declared> {
        self.kinds.insert(declared.kind().into());
        let step = |step: &Step| match step.clone() {
            Step::Field(name) => wire::Step::Field(name),
            Step::Item { index, keys } => wire::Step::Item { index, keys },
        };
        let spellings = declared
            .spellings
            .iter()
            .map(|(path, text)| (path.0.iter().map(step).collect(), text.clone()));
        let template = declared.template().map(Str::from);
        let body = self.shared(declared, &declared.body)?;
        Ok(wire::Declared {
            body,
            template,
            spellings: spellings.collect(),
            string_keys: declared.string_data.keys.clone(),
        })
    }

    fn files(&mut self, files: &ChartFiles) -> io::Result<wire::ChartFiles> {
        let templates = files
            .templates
            .iter()
            .map(|(name, text)| Ok((name.clone(), self.shared(text, text)?)));
        let templates = templates.collect::<io::Result<_>>()?;
        Ok(wire::ChartFiles {
            templates,
            defaults: self.shared(&files.defaults, &files.defaults)?,
            notes: self.value(&files.notes)?,
        })
    }

    /// Writes the value of a part that other records may hold too, unless it is written already, and returns its index.
    fn shared(&mut self, part: &Arc<impl Any>, value: &impl Serialize) -> io::Result<Index> {
        let part = part.clone() as Arc<dyn Any>;
        let index = self.shared.get(&part).copied().map_or_else(|| self.value(value), Ok)?;
        Ok(*self.shared.get_or(&part, || index))
    }

    fn value(&mut self, value: &impl Serialize) -> io::Result<Index> {
        let line = serde_json::to_string(&Line::Value(serde_json::value::to_raw_value(value)?))?;
        self.once(&line, |writer| &mut writer.values)
    }

    /// Writes the line unless the pool has it already.
    fn once(&mut self, line: &str, pool: fn(&mut Self) -> &mut Lines) -> io::Result<Index> {
        let digest = digest(&SHA256, line.as_bytes()).as_ref().to_vec();
        if let Some(index) = pool(self).get(&digest) {
            return Ok(*index);
        }
        self.text(line)?;
        let index = pool(self).len();
        pool(self).insert(digest, index);
        Ok(index)
    }

    fn line(&mut self, line: &impl Serialize) -> io::Result<()> {
        self.text(&serde_json::to_string(line)?)
    }

    fn text(&mut self, line: &str) -> io::Result<()> {
        let length = line.len() as u64 + 1;
        self.written += length;
        if length > MAX_LINE_MIB << 20 || self.written > MAX_TOTAL_MIB << 20 {
            return Err(io::Error::other(format!(
                "{}; take fewer namespaces with -n",
                super::ReadError::TooLarge
            )));
        }
        writeln!(self.out, "{line}")
    }
}

/// Converts a look-up to its stored form. Returns `None` if the answer has not come.
fn answer<T, U>(found: Lookup<T>, convert: impl FnOnce(T) -> io::Result<U>) -> io::Result<Option<Answer<U>>> {
    Ok(match found {
        Lookup::Present(found) => Some(Answer::Present(convert(found)?)),
        Lookup::Absent => Some(Answer::Absent),
        Lookup::Unavailable(why) => Some(Answer::Unavailable(Arc::unwrap_or_clone(why))),
        Lookup::Pending => None,
    })
}

fn discovery(discovery: &Discovery) -> wire::Discovery {
    wire::Discovery {
        server_version: discovery.server_version.clone(),
        broken_groups: discovery.broken_groups.clone(),
        partial: discovery.partial,
        resources: discovery
            .resources()
            .iter()
            .map(|resource| Resource::clone(resource))
            .collect(),
    }
}

/// Keeps the nodes that these kinds reach, numbered in the order in which they are reached.
fn prune(schemas: &Schemas, kinds: &BTreeSet<Str>) -> Schemas {
    let mut pruned = Schemas {
        nodes: Vec::new(),
        kinds: schemas.kinds.clone(),
    };
    pruned.kinds.retain(|kind, _| kinds.contains(kind));
    let (mut reached, mut numbers) = (Vec::new(), HashMap::<NodeId, NodeId>::default());
    let mut renumber = |id: &mut NodeId, reached: &mut Vec<NodeId>| {
        *id = *numbers.entry(*id).or_insert_with(|| {
            reached.push(*id);
            NodeId::try_from(reached.len() - 1).unwrap_or(NodeId::MAX)
        });
    };
    pruned.kinds.values_mut().for_each(|id| renumber(id, &mut reached));
    while let Some(id) = reached.get(pruned.nodes.len()) {
        let mut node = schemas.nodes.get(*id as usize).cloned().unwrap_or_default();
        match &mut node.shape {
            Shape::Object { fields, others, .. } => {
                fields
                    .values_mut()
                    .chain(others)
                    .for_each(|id| renumber(id, &mut reached));
            }
            Shape::List { items, .. } => renumber(items, &mut reached),
            _ => {}
        }
        pruned.nodes.push(node);
    }
    pruned
}
