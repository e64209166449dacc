//! Saves the Markdown report in the working folder.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

/// Writes a new file that only its owner can read. No file is ever overwritten.
pub fn report(folder: &Path, text: &str, now: Timestamp) -> io::Result<PathBuf> {
    let stem = now.strftime("kubedrift-%Y%m%d-%H%M%S").to_string();
    let mut path = folder.join(format!("{stem}.md"));
    let mut copies = 1;
    loop {
        match OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => copies += 1,
            file => return file?.write_all(text.as_bytes()).map(|()| path),
        }
        path = folder.join(format!("{stem}-{copies}.md"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn second_report_in_one_second_leaves_the_first() {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["first", "second"].map(|text| report(folder.path(), text, Timestamp::UNIX_EPOCH).unwrap());
        assert_eq!(
            paths.each_ref().map(|path| std::fs::read_to_string(path).unwrap()),
            ["first", "second"]
        );
        assert!(paths[1].ends_with("kubedrift-19700101-000000-2.md"));
    }
}
