//! Reads the files, folders and standard input that the user names, as text.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use crate::model::SourceFile;

/// Above a dump of everything in a large cluster.
const MAX_FILE_MIB: u64 = 1024;
const STDIN: &str = "-";

#[derive(Debug, Default)]
pub struct Files {
    /// What the user typed, which names the source.
    pub label: String,
    pub files: Vec<Arc<SourceFile>>,
    /// Each path that could not be read, and why.
    pub unreadable: Vec<(String, String)>,
}

/// A folder stands for the YAML and JSON files below it, and `-` for standard input.
pub fn read(paths: &[PathBuf]) -> Files {
    let label = paths.iter().map(|path| name(path)).collect::<Vec<_>>().join(", ");
    let mut files = Files { label, ..Files::default() };
    let mut seen = std::collections::HashSet::new();
    for found in paths.iter().flat_map(|path| expand(path)) {
        // A file that two arguments lead to declares its objects once.
        if found.as_ref().is_ok_and(|path| !seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone()))) {
            continue;
        }
        match found.and_then(|path| read_file(&path)) {
            Ok(file) => files.files.push(Arc::new(file)),
            Err(unreadable) => files.unreadable.push(unreadable),
        }
    }
    files
}

/// The files that a path stands for, in name order, and each folder that cannot be read with the reason.
pub(super) fn expand(path: &Path) -> Vec<Result<PathBuf, (String, String)>> {
    if !is_folder(path) {
        return vec![Ok(path.into())];
    }
    let walk = WalkDir::new(path).sort_by_file_name().into_iter();
    let found =
        walk.filter_entry(|entry| entry.depth() == 0 || !is_skipped_folder(entry)).filter_map(|entry| match entry {
            Ok(entry) => could_hold_manifests(entry.path()).then(|| Ok(entry.into_path())),
            Err(error) => {
                let reason = error.io_error().map_or_else(|| error.to_string(), io::Error::to_string);
                Some(Err((name(error.path().unwrap_or(path)), reason)))
            }
        });
    found.collect()
}

pub(super) fn is_folder(path: &Path) -> bool {
    path != STDIN && path.is_dir()
}

/// A chart's templates are not YAML until Helm has rendered them.
fn is_skipped_folder(entry: &DirEntry) -> bool {
    let is_templates = || entry.file_name() == "templates" && entry.path().with_file_name("Chart.yaml").is_file();
    entry.file_type().is_dir() && (entry.file_name().as_encoded_bytes().starts_with(b".") || is_templates())
}

fn could_hold_manifests(path: &Path) -> bool {
    let is_known =
        |extension: &std::ffi::OsStr| ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known));
    // A pipe would block for ever, whereas a dangling link is worth reporting.
    path.extension().is_some_and(is_known) && (path.is_file() || !path.exists())
}

pub(super) fn read_file(path: &Path) -> Result<SourceFile, (String, String)> {
    read_bytes(path).map(|bytes| decode(name(path), &bytes)).map_err(|error| (name(path), error.to_string()))
}

pub(super) fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    const LIMIT: u64 = MAX_FILE_MIB << 20;
    let too_large = || io::Error::other(format!("larger than the limit of {MAX_FILE_MIB} MiB"));
    let input: Box<dyn Read> = if path == STDIN {
        Box::new(io::stdin())
    } else if path.metadata()?.len() > LIMIT {
        return Err(too_large());
    } else {
        Box::new(File::open(path)?)
    };
    let mut bytes = Vec::new();
    input.take(LIMIT + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LIMIT { Err(too_large()) } else { Ok(bytes) }
}

/// A byte-order mark selects UTF-16, as it does for kubectl.
pub(super) fn decode(name: String, bytes: &[u8]) -> SourceFile {
    SourceFile { name, text: encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n") }
}

pub(super) fn name(path: &Path) -> String {
    if path == STDIN { "standard input".into() } else { path.display().to_string() }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn folder_yields_each_manifest_file_once_and_names_what_is_missing() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        for name in
            ["b.YML", "a/templates/x.json", "notes.md", ".git/x.yaml", "chart/Chart.yaml", "chart/templates/x.yaml"]
        {
            fs::create_dir_all(at(name).parent().unwrap()).and_then(|()| fs::write(at(name), name)).unwrap();
        }
        let files = read(&[at(""), at("a/../b.YML"), at("absent.yaml")]);
        let texts: Vec<_> = files.files.iter().map(|file| &file.text).collect();
        assert_eq!(texts, ["a/templates/x.json", "b.YML", "chart/Chart.yaml"]);
        assert!(matches!(&*files.unreadable, [(name, _)] if name.ends_with("absent.yaml")));
    }

    #[test]
    fn file_over_the_limit_is_refused_unread() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len((MAX_FILE_MIB << 20) + 1).unwrap();
        assert_eq!(read(&[file.path().into()]).unreadable[0].1, "larger than the limit of 1024 MiB");
    }
}
