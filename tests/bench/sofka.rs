//! sofka, the fastest other terminal UI that lists Helm releases. `cargo install sofka` puts it on the `PATH`.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use crate::harness::Terminal;
use crate::measure::Meter;

/// The time from its command `:helm` until it lists every release. None where it is not installed.
pub fn time_to_list(meter: &Meter, releases: u32) -> Option<Duration> {
    let mut folders = env::split_paths(&env::var_os("PATH")?).collect::<Vec<_>>().into_iter();
    let program = folders.find(|folder| folder.join("sofka").is_file())?.join("sofka");
    let home = tempfile::tempdir().expect("a temporary folder");
    let settings = home.path().join(".config/sofka");
    fs::create_dir_all(&settings).expect("a writable folder");
    fs::write(settings.join("config.toml"), "update_check = false\n").expect("a writable folder");
    let mut command = Command::new(program);
    command
        .args(["--readonly", "--all-namespaces", "namespaces"])
        .envs([("LANG", "C.UTF-8"), ("TERM", "xterm-256color")])
        .env("HOME", home.path())
        .env("XDG_CONFIG_HOME", home.path().join(".config"))
        .env("KUBECONFIG", meter.kubeconfig());
    let mut terminal = Terminal::spawn(&command, home, 160, 45);
    terminal.wait_for("kube-public");
    let start = Instant::now();
    terminal.send(":helm\r").wait_for(&format!("helm [{releases}]"));
    Some(start.elapsed())
}
