//! Runs a kubeconfig's `exec` credential plugin.
//!
//! kube's own runner starts a plugin three times to connect, and hands it the terminal at every renewal.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output, Stdio};
use std::sync::{Arc, Weak};
use std::time::Duration;

use jiff::Timestamp;
use kube::config::{ExecConfig, ExecInteractiveMode};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::{Mutex, OnceCell, RwLock};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::credentials::{Credentials, bearer};
use super::tls;
use crate::feed::live::fault::Fault;

/// The status with which `setsid`, like a shell, says that there is no such program.
const NOT_FOUND: i32 = 127;

/// Each run that can write to the terminal holds this for reading.
static FOREGROUND: RwLock<()> = RwLock::const_new(());

#[derive(Deserialize)]
struct ExecCredential {
    status: Issued,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Issued {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Timestamp>,
}

pub fn is_plugin_in_foreground() -> bool {
    FOREGROUND.try_write().is_err()
}

/// Runs a credential plugin. No error repeats the plugin's arguments, environment or output. `limit` does not apply on
/// a terminal.
pub async fn run(exec: &ExecConfig, may_prompt: bool, limit: Duration) -> Result<Credentials, Fault> {
    let program = exec.command.as_deref().unwrap_or_default();
    let failed = |how: &str, advice: &str| Fault::login(format!("the credential plugin {program:?} {how}"), advice);
    let log_in = if may_prompt {
        "Log in with that tool, then try again."
    } else {
        "Log in with that tool in another terminal, or start kubedrift again so that it can prompt."
    };
    let not_installed = || {
        let hint = exec
            .install_hint
            .as_deref()
            .unwrap_or("Install it, or correct its command in the kubeconfig.");
        failed(
            "is not installed",
            &hint.split_whitespace().collect::<Vec<_>>().join(" "),
        )
    };

    let has_input =
        may_prompt && exec.interactive_mode != Some(ExecInteractiveMode::Never) && io::stdin().is_terminal();
    if exec.interactive_mode == Some(ExecInteractiveMode::Always) && !has_input {
        return Err(failed(
            "needs a terminal to prompt on",
            "Start kubedrift with this context in a terminal.",
        ));
    }
    log::info!("running the credential plugin {program:?}");
    let output = if may_prompt {
        let _in_foreground = FOREGROUND.read().await;
        run_once_for_all(exec, program, has_input, limit).await
    } else {
        run_detached(exec, program, limit).await
    };
    let output = output.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => not_installed(),
        io::ErrorKind::TimedOut => failed(&format!("did not finish in {limit:?}"), log_in),
        _ => failed(
            &format!("cannot be run: {error}"),
            "Correct its command in the kubeconfig.",
        ),
    })?;
    match output.status.code() {
        Some(0) => credentials(&output.stdout)?.ok_or_else(|| failed("printed no usable credentials", log_in)),
        Some(NOT_FOUND) => Err(not_installed()),
        _ => Err(failed(&format!("failed ({})", output.status), log_in)),
    }
}

/// Contexts that connect at the same time share one run of the same plugin, and plugins take turns at the terminal.
async fn run_once_for_all(exec: &ExecConfig, program: &str, has_input: bool, limit: Duration) -> io::Result<Output> {
    static RUNNING: Mutex<BTreeMap<String, Weak<OnceCell<Output>>>> = Mutex::const_new(BTreeMap::new());
    static TERMINAL: Mutex<()> = Mutex::const_new(());
    let run = {
        let mut running = RUNNING.lock().await;
        let shared = running.entry(json!([exec, exec.cluster]).to_string()).or_default();
        let run = shared.upgrade().unwrap_or_default();
        *shared = Arc::downgrade(&run);
        run
    };
    let output = run.get_or_try_init(|| async {
        let _turn = if has_input { Some(TERMINAL.lock().await) } else { None };
        run_in_foreground(exec, program, has_input, limit).await
    });
    output.await.cloned()
}

async fn run_in_foreground(exec: &ExecConfig, program: &str, has_input: bool, limit: Duration) -> io::Result<Output> {
    let mut command = Command::new(program);
    let child = prepare(&mut command, exec, has_input)
        .stderr(Stdio::inherit())
        .spawn()?;
    if io::stdin().is_terminal() || io::stderr().is_terminal() {
        return finish(child).await;
    }
    finish_within(limit, child, kill_process).await
}

/// Runs a plugin away from the terminal. Closed streams do not keep a plugin from opening `/dev/tty`; a session of its
/// own does. Where there is no `setsid`, as on macOS, a background process group at least keeps it from reading the
/// user's keys.
async fn run_detached(exec: &ExecConfig, program: &str, limit: Duration) -> io::Result<Output> {
    let child = match prepare(Command::new("setsid").arg(program), exec, false).spawn() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            prepare(Command::new(program).process_group(0), exec, false).spawn()
        }
        spawned => spawned,
    }?;
    finish_within(limit, child, kill_process_group).await
}

fn prepare<'a>(command: &'a mut Command, exec: &ExecConfig, has_input: bool) -> &'a mut Command {
    let mut spec = json!({"interactive": has_input});
    if let Some(cluster) = &exec.cluster {
        spec["cluster"] = json!(cluster);
    }
    let info = json!({"apiVersion": exec.api_version, "kind": "ExecCredential", "spec": spec});
    let variables = exec.env.iter().flatten();
    command
        .args(exec.args.iter().flatten())
        .envs(variables.filter_map(|entry| Some((entry.get("name")?, entry.get("value").map_or("", String::as_str)))))
        .env("KUBERNETES_EXEC_INFO", info.to_string())
        .stdin(if has_input { Stdio::inherit() } else { Stdio::null() })
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
}

async fn finish(child: Child) -> io::Result<Output> {
    spawn_blocking(|| child.wait_with_output()).await?
}

async fn finish_within(limit: Duration, child: Child, kill: Kill) -> io::Result<Output> {
    let mut running = KillOnDrop(Some(Pid::from_child(&child)), kill);
    let output = timeout(limit, finish(child)).await?;
    running.0 = None;
    output
}

/// Returns `None` if the output holds neither a token nor a certificate.
fn credentials(output: &[u8]) -> Result<Option<Credentials>, Fault> {
    // kubectl takes YAML too, of which JSON is a part.
    let Ok(ExecCredential { status: issued }) = serde_yaml::from_slice(output) else {
        return Ok(None);
    };
    let authorization = match issued.token {
        Some(token) if !token.is_empty() => match bearer(&token) {
            Ok(header) => Some(header),
            Err(_) => return Ok(None),
        },
        _ => None,
    };
    let certificate = match (issued.client_certificate_data, issued.client_key_data) {
        (Some(chain), Some(key)) if !chain.is_empty() => {
            Some(tls::client_certificate(chain.as_bytes(), key.as_bytes())?)
        }
        _ => None,
    };
    if authorization.is_none() && certificate.is_none() {
        return Ok(None);
    }
    Ok(Some(Credentials {
        authorization,
        certificate,
        expires: issued.expiration_timestamp,
        is_accepted: false.into(),
    }))
}

type Kill = fn(Pid, Signal) -> rustix::io::Result<()>;

/// Ends a plugin that nobody waits for any more.
struct KillOnDrop(Option<Pid>, Kill);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.0.map(|plugin| self.1(plugin, Signal::KILL)) {
            log::debug!("cannot end the credential plugin: {error}");
        }
    }
}
