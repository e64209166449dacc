//! Reads the files, folders and standard input that the user names, as text.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use crate::model::SourceFile;
use crate::sources::files::Argument;

/// The size limit of a file. It is above the size of a dump of everything in a large cluster.
const MAX_FILE_MIB: u64 = 1024;
const STDIN: &str = "-";
const MANIFEST_EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
/// The extensions of templates, which follow a manifest's extension, as in `web.yaml.j2`.
const TEMPLATE_EXTENSIONS: [&str; 7] = ["j2", "jinja", "jinja2", "gotmpl", "tmpl", "tpl", "tftpl"];

/// There is one entry for each path on the command line.
pub type Files = Vec<Argument>;

/// A listing holds the files that a path stands for, in name order.
#[derive(Default)]
pub(super) struct Listing {
    /// Each entry is a file, or a path that cannot be read with the reason.
    pub files: Vec<Result<PathBuf, (String, String)>>,
    templates: Vec<String>,
}

/// Reads the files that the paths name. A folder stands for the YAML and JSON files below it, and `-` for standard
/// input.
pub fn read(paths: &[PathBuf]) -> Files {
    // A file that two paths lead to is read once.
    let mut known = HashMap::new();
    let mut read_once = |path: PathBuf| {
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        known
            .entry(real)
            .or_insert_with(|| read_file(&path).map(Arc::new))
            .clone()
    };
    let argument = |path: &PathBuf| {
        let Listing { files, templates } = list(path);
        let mut argument = Argument {
            name: name(path),
            is_folder: is_folder(path),
            templates,
            ..Argument::default()
        };
        for found in files {
            match found.and_then(&mut read_once) {
                Ok(file) => argument.files.push(file),
                Err(unreadable) => argument.unreadable.push(unreadable),
            }
        }
        argument
    };
    paths.iter().map(argument).collect()
}

/// Lists the files under `root`. Links are followed. A folder that several of them lead to is listed once.
pub(super) fn list(root: &Path) -> Listing {
    if !is_folder(root) {
        return Listing {
            files: vec![Ok(root.into())],
            ..Listing::default()
        };
    }
    let (mut listing, mut entered) = (Listing::default(), HashSet::new());
    let mut walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        match entry {
            Ok(folder) if folder.file_type().is_dir() => {
                if folder.depth() > 0 && is_hidden(folder.path()) {
                    walk.skip_current_dir();
                } else if folder.depth() > 0 && holds_chart_templates(folder.path()) {
                    listing.templates.push(name(folder.path()));
                    walk.skip_current_dir();
                } else if !entered.insert(folder.path().canonicalize().unwrap_or_else(|_| folder.into_path())) {
                    walk.skip_current_dir();
                }
            }
            Ok(file) => listing.add(&file),
            Err(error) => listing.add_error(&error, root),
        }
    }
    listing
}

impl Listing {
    fn add(&mut self, entry: &DirEntry) {
        let path = entry.path();
        if has_extension(path, &MANIFEST_EXTENSIONS) {
            // Reading a pipe would block for ever.
            let is_regular = entry.file_type().is_file();
            self.files.push(if is_regular {
                Ok(path.into())
            } else {
                Err((name(path), "not a regular file".into()))
            });
        } else if has_extension(path, &TEMPLATE_EXTENSIONS)
            && has_extension(&path.with_extension(""), &MANIFEST_EXTENSIONS)
        {
            self.templates.push(name(path));
        }
    }

    fn add_error(&mut self, error: &walkdir::Error, root: &Path) {
        // A link back to a folder that is being listed hides nothing.
        let Some(cause) = error.io_error() else { return };
        let path = error.path().unwrap_or(root);
        let could_be_folder = !is_hidden(path) && (path.extension().is_none() || path.is_dir());
        if path == root || could_be_folder || has_extension(path, &MANIFEST_EXTENSIONS) {
            self.files.push(Err((name(path), cause.to_string())));
        }
    }
}

pub(super) fn is_folder(path: &Path) -> bool {
    path != STDIN && path.is_dir()
}

fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// A chart's templates are not YAML until Helm has rendered them.
fn holds_chart_templates(folder: &Path) -> bool {
    folder.ends_with("templates") && folder.with_file_name("Chart.yaml").is_file()
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension()
        .is_some_and(|extension| known.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

pub fn read_file(path: &Path) -> Result<SourceFile, (String, String)> {
    read_bytes(path)
        .map(|bytes| decode(name(path), &bytes))
        .map_err(|error| (name(path), error.to_string()))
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
    if bytes.len() as u64 > LIMIT {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

/// A byte-order mark selects UTF-16, as it does for kubectl.
pub(super) fn decode(name: String, bytes: &[u8]) -> SourceFile {
    SourceFile::new(
        name,
        encoding_rs::UTF_8
            .decode(bytes)
            .0
            .replace("\r\n", "\n")
            .replace('\r', "\n"),
    )
}

pub(super) fn name(path: &Path) -> String {
    if path == STDIN {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn folder_yields_each_manifest_file_once_and_names_what_is_missing() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        for name in [
            "b.YML",
            "a/templates/x.json",
            "notes.md",
            ".git/x.yaml",
            "chart/Chart.yaml",
            "chart/templates/x.yaml",
        ] {
            fs::create_dir_all(at(name).parent().unwrap())
                .and_then(|()| fs::write(at(name), name))
                .unwrap();
        }
        let files = read(&[at(""), at("a/../b.YML"), at("absent.yaml")]);
        let texts: Vec<_> = files[0].files.iter().map(|file| &file.text).collect();
        assert_eq!(texts, ["a/templates/x.json", "b.YML", "chart/Chart.yaml"]);
        assert!(Arc::ptr_eq(&files[0].files[1], &files[1].files[0]));
        assert!(matches!(&*files[2].unreadable, [(name, _)] if name.ends_with("absent.yaml")));
    }

    #[test]
    fn file_over_the_limit_is_refused_unread() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len((MAX_FILE_MIB << 20) + 1).unwrap();
        assert_eq!(
            read(&[file.path().into()])[0].unreadable[0].1,
            "larger than the limit of 1024 MiB"
        );
    }
}
