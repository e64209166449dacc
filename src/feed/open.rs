//! Opens what `--from` names, and tells a snapshot from a dump by its content.

use std::io;
use std::path::Path;

use rayon::prelude::*;

use super::archive::Archive;
use super::{dump, files, snapshot};

/// The path is a file, a folder, or `-` for standard input.
pub fn open(path: &Path) -> Result<Archive, OpenError> {
    let name = files::name(path);
    let parts = if files::is_folder(path) {
        let read = |found: Result<_, _>| found.and_then(|path: std::path::PathBuf| files::read_file(&path));
        files::list(path)
            .files
            .into_par_iter()
            .map(|found| dump::Part::read(read(found)))
            .collect()
    } else {
        let bytes = files::read_bytes(path).map_err(|cause| OpenError::Unreadable {
            name: name.clone(),
            cause,
        })?;
        if bytes.starts_with(&snapshot::MAGIC) {
            return snapshot::read(&bytes).map_err(|cause| OpenError::Snapshot { name, cause });
        }
        vec![dump::Part::read(Ok(files::decode(name.clone(), &bytes)))]
    };
    let modified = path
        .metadata()
        .and_then(|metadata| metadata.modified())
        .ok()
        .and_then(|time| time.try_into().ok());
    dump::assemble(parts, modified).map_err(|unreadable| OpenError::NoObjects { name, unreadable })
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot read {name}: {cause}")]
    Unreadable { name: String, cause: io::Error },
    #[error("cannot open {name}: {cause}")]
    Snapshot { name: String, cause: snapshot::ReadError },
    #[error(
        "{name} is not a snapshot, and holds no Kubernetes object{}\n  \
         Give a file from `kubedrift snapshot`, or the output of `kubectl get -o yaml` or `-o json`.",
        .unreadable.as_ref().map(|(file, reason)| format!("\n  {file}: {reason}")).unwrap_or_default()
    )]
    NoObjects {
        name: String,
        unreadable: Option<(String, String)>,
    },
}
