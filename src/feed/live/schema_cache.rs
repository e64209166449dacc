//! Keeps what was read of each OpenAPI v3 document on disk, for as long as the server says that it has not changed.
//!
//! The server does not compress these documents, and the two that every check needs take two seconds at 10 Mbit/s.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use aws_lc_rs::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::model::Schemas;

pub struct SchemaCache {
    folder: PathBuf,
    server: String,
}

#[derive(Serialize, Deserialize)]
pub struct CachedSchemas {
    /// The server's name for the content of the document that these were read from.
    pub etag: String,
    pub schemas: Arc<Schemas>,
}

impl SchemaCache {
    pub fn new(folder: PathBuf, server: String) -> SchemaCache {
        SchemaCache { folder, server }
    }

    /// A file that is missing or damaged only costs a download.
    pub fn read(&self, api_version: &str) -> Option<CachedSchemas> {
        serde_json::from_slice(&fs::read(self.path(api_version)).ok()?).ok()
    }

    /// A home folder that cannot be written is no reason to stop.
    pub fn write(&self, api_version: &str, cached: &CachedSchemas) {
        let write = |path: &Path| -> io::Result<()> {
            fs::create_dir_all(&self.folder)?;
            let file = NamedTempFile::new_in(&self.folder)?;
            fs::write(&file, serde_json::to_vec(cached)?)?;
            file.persist(path)?;
            Ok(())
        };
        if let Err(error) = write(&self.path(api_version)) {
            log::info!("cannot keep the schemas of {api_version}: {error}");
        }
    }

    /// Another version of kubedrift may read more from the same document, so it has files of its own.
    fn path(&self, api_version: &str) -> PathBuf {
        let identity = format!("{}\n{}\n{api_version}", env!("CARGO_PKG_VERSION"), self.server);
        let mut name = String::new();
        for byte in &digest(&SHA256, identity.as_bytes()).as_ref()[..16] {
            let _ = write!(name, "{byte:02x}");
        }
        self.folder.join(name + ".json")
    }
}
