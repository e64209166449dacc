//! Writes the log that `--log-file` asks for. Without that flag, nothing is logged.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, anyhow};
use jiff::Timestamp;
use log::{LevelFilter, Metadata, Record};

use crate::mask;

const OWNER_ONLY: u32 = 0o600;

pub fn start(path: &Path) -> anyhow::Result<()> {
    let file = open(path).with_context(|| format!("cannot write the log {}", path.display()))?;
    log::set_logger(Box::leak(Box::new(LogFile(file)))).map_err(|error| anyhow!("cannot start the log: {error}"))?;
    log::set_max_level(LevelFilter::Debug);
    log::info!("kubedrift {}", env!("CARGO_PKG_VERSION"));
    Ok(())
}

fn open(path: &Path) -> io::Result<File> {
    let file = File::options().append(true).create(true).mode(OWNER_ONLY).open(path)?;
    if file.metadata()?.is_file() {
        file.set_permissions(Permissions::from_mode(OWNER_ONLY))?;
    }
    Ok(file)
}

struct LogFile(File);

impl log::Log for LogFile {
    /// Libraries are left out: what they log has not been written with secrets in mind.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            let message = mask::text(&record.args().to_string()).replace('\n', "\\n");
            let line = format!("{:.3} {:5} {message}\n", Timestamp::now(), record.level());
            // A full disk must not stop the inspection.
            let _ = (&self.0).write_all(line.as_bytes());
        }
    }

    fn flush(&self) {}
}
