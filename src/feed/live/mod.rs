//! The feed of a live cluster.
//!
//! `access` sets up a `transport` that can only send GET. `client` adds the bounds, retries and time-outs that every
//! request shares, and `link` knows whether the answers are current. Each need is one task, started by `tasks`.

mod access;
mod cache;
mod catalog;
mod client;
mod discovery;
mod error;
mod fault;
mod link;
mod list;
mod openapi;
mod patience;
mod records;
mod request;
mod schemas;
mod split;
mod tasks;
mod transport;
mod watch;

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use tokio::time::{Instant, sleep, timeout_at};

use self::access::Target;
pub use self::access::has_context;
pub use self::error::ConnectError;
use self::fault::Fault;
use self::patience::Backoff;
use self::request::Request;
use self::tasks::{LiveFeed, Runtime};
use self::transport::Transport;
use super::{Identity, OpenFeed};
use crate::model::Str;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);

/// A server that has answered, and the threads that talk to it.
pub struct Connection {
    runtime: Runtime,
    transport: Transport,
    identity: Identity,
    server_version: Str,
    timeout: Duration,
}

#[derive(Clone, Debug, Default)]
pub struct ConnectOptions {
    /// In place of `$KUBECONFIG` and `~/.kube/config`.
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub impersonate: Option<String>,
    /// How long the server may make no progress. Zero means for ever, as in kubectl.
    pub request_timeout: Option<Duration>,
    /// Whether a credential plugin may use the terminal while connecting. It never may afterwards.
    pub interactive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Answers each need once, and gives up on a server that makes no progress.
    Once,
    /// Keeps the answers current, and outlasts outages.
    Watch,
}

/// Logs in and asks the server for its version, so that whatever is wrong with the set-up shows here. It blocks.
pub fn connect(options: ConnectOptions) -> Result<Connection, ConnectError> {
    let timeout = match options.request_timeout {
        None => DEFAULT_TIMEOUT,
        Some(Duration::ZERO) => patience::FOR_EVER,
        Some(chosen) => chosen.min(patience::FOR_EVER),
    };
    let runtime = Runtime::start()?;
    let (transport, identity, server_version) = runtime.wait_for(async move {
        let target = Target::choose(&options)?;
        let transport = Transport::open(&target, options.interactive, timeout).await?;
        let version = first_contact(&transport, timeout).await.map_err(|fault| ConnectError::of(&fault, &target))?;
        Ok((transport, target.identity, version))
    })?;
    Ok(Connection { runtime, transport, identity, server_version, timeout })
}

impl Connection {
    pub fn identity(&self) -> Identity {
        self.identity.clone()
    }

    pub fn into_feed(self, mode: Mode) -> OpenFeed {
        Box::new(move |sink| {
            let client = client::Client::new(self.transport, sink, mode, self.timeout);
            Box::new(LiveFeed::start(self.runtime, client, self.server_version))
        })
    }
}

/// Only a server that is there but busy is tried again: for anything else, the user is better served by the error.
async fn first_contact(transport: &Transport, timeout: Duration) -> Result<Str, Fault> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Version {
        git_version: Str,
    }

    let deadline = Instant::now() + timeout;
    let mut backoff = Backoff::default();
    loop {
        let asked = async { transport.get(&Request::version()).await?.json::<Version>().await };
        match timeout_at(deadline, asked).await.unwrap_or(Err(Fault::Silent(timeout))) {
            Ok(version) => return Ok(version.git_version),
            Err(fault) if fault.is_forbidden() && !fault.is_about_impersonation() => return Ok(Str::default()),
            Err(fault) if fault.code().is_some() => match backoff.before_retry(&fault) {
                Some(pause) if Instant::now() + pause < deadline => sleep(pause).await,
                _ => return Err(fault),
            },
            Err(fault) => return Err(fault),
        }
    }
}
