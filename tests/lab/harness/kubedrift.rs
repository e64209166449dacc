//! Runs the binary under test, cut off from the settings of whoever runs the tests.

use std::env;
use std::ffi::OsStr;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use super::process::output_within;
use super::{Output, Terminal};

/// One run of kubedrift. It starts in an empty home folder, with a UTF-8 locale and a kubeconfig that does not exist.
pub struct Kubedrift {
    command: Command,
    input: Vec<u8>,
    home: TempDir,
}

impl Kubedrift {
    pub fn new(arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        let home = tempfile::tempdir().expect("a temporary folder");
        let mut command = Command::new(Self::binary());
        command
            .args(arguments)
            .current_dir(&home)
            .env_clear()
            .envs(env::var_os("PATH").map(|path| ("PATH", path)))
            .envs([("LANG", "C.UTF-8"), ("TERM", "xterm-256color")])
            .env("HOME", home.path())
            .env("XDG_CONFIG_HOME", home.path().join(".config"))
            .env("KUBECONFIG", home.path().join(".kube/config"));
        Self {
            command,
            input: Vec::new(),
            home,
        }
    }

    /// `$KUBEDRIFT`, or else the binary that cargo built.
    pub fn binary() -> PathBuf {
        let chosen = env::var_os("KUBEDRIFT").unwrap_or_else(|| env!("CARGO_BIN_EXE_kubedrift").into());
        path::absolute(chosen).expect("a path in KUBEDRIFT")
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn kubeconfig(self, path: impl AsRef<Path>) -> Self {
        self.env("KUBECONFIG", path.as_ref())
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    pub fn in_folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.command.current_dir(folder);
        self
    }

    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// `$HOME`, which lasts as long as this value or its terminal.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// For a test that connects the streams itself.
    pub fn command(&mut self) -> &mut Command {
        &mut self.command
    }

    pub fn run(&mut self) -> Output {
        output_within(&mut self.command, &self.input, Duration::from_mins(2))
    }

    /// Starts it in a pseudo-terminal.
    pub fn terminal(self, columns: u16, rows: u16) -> Terminal {
        Terminal::spawn(&self.command, self.home, columns, rows)
    }
}
