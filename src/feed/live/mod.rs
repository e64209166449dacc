//! The feed of a live cluster.
//!
//! `access` reads the kubeconfig, `service` sends GET and nothing else, and `transport` puts kube's client over it.
//! `client` adds the bounds, retries and time-outs that every request shares, and `link` knows whether the answers
//! are current. Each need is one task, started by `tasks`.

mod access;
mod api_changes;
mod cache;
mod client;
mod discovery;
mod error;
mod fault;
mod link;
mod list;
mod openapi;
mod options;
mod records;
mod request;
mod schema_cache;
mod schemas;
mod service;
mod split;
mod tasks;
mod timing;
mod transport;
mod watch;

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};

use self::access::Target;
pub use self::access::{context_names, is_plugin_in_foreground};
pub use self::error::ConnectError;
use self::fault::Fault;
pub use self::options::{ConnectOptions, Mode};
use self::schema_cache::SchemaCache;
use self::tasks::{LiveFeed, Runtime};
use self::timing::Backoff;
use self::transport::Transport;
use super::{Identity, OpenFeed};
use crate::model::Str;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);

/// A connection is to a server that has answered. It owns the threads that talk to the server.
pub struct Connection {
    runtime: Runtime,
    transport: Transport,
    identity: Identity,
    server_version: Str,
    schema_cache: Option<SchemaCache>,
    timeout: Duration,
}

/// Logs in and asks the server for its version, so that whatever is wrong with the set-up shows here. It blocks.
pub fn connect(options: ConnectOptions) -> Result<Connection, ConnectError> {
    let timeout = match options.request_timeout {
        None => DEFAULT_TIMEOUT,
        Some(Duration::ZERO) => timing::FOR_EVER,
        Some(chosen) => chosen.min(timing::FOR_EVER),
    };
    let runtime = Runtime::start()?;
    let (transport, identity, server_version, schema_cache) = runtime.wait_for(async move {
        let target = Target::choose(&options)?;
        let transport = Transport::open(&target, options.interactive, timeout).await?;
        let version = first_contact(&transport, timeout)
            .await
            .map_err(|fault| target.connect_error(&fault))?;
        let server = access::route::without_password(&target.config.cluster_url) + target.config.cluster_url.path();
        let schema_cache = options.schema_cache.map(|folder| SchemaCache::new(folder, server));
        Ok((transport, target.identity, version, schema_cache))
    })?;
    Ok(Connection {
        runtime,
        transport,
        identity,
        server_version,
        schema_cache,
        timeout,
    })
}

impl Connection {
    pub fn identity(&self) -> Identity {
        self.identity.clone()
    }

    pub fn into_feed(self, mode: Mode) -> OpenFeed {
        Box::new(move |sink| {
            let client = client::Client::new(self.transport, sink, mode, self.timeout);
            Box::new(LiveFeed::start(
                self.runtime,
                client,
                self.server_version,
                self.schema_cache,
            ))
        })
    }
}

/// Only a server that is there but busy is tried again: for anything else, the user is better served by the error.
async fn first_contact(transport: &Transport, timeout: Duration) -> Result<Str, Fault> {
    let deadline = Instant::now() + timeout;
    let mut backoff = Backoff::default();
    let mut has_reconnected = false;
    loop {
        match timeout_at(deadline, transport.server_version())
            .await
            .unwrap_or(Err(Fault::Silent(timeout)))
        {
            Ok(version) => return Ok(version),
            Err(fault) if fault.is_forbidden() && !fault.is_about_impersonation() => return Ok(Str::default()),
            Err(fault) if fault.code().is_some() => match backoff.before_retry(&fault) {
                Some(pause) if Instant::now() + pause < deadline => sleep(pause).await,
                _ => return Err(fault),
            },
            // A server that rejects a login also closes the connection, which can hide the rejection.
            Err(Fault::Connection(_)) if !has_reconnected => has_reconnected = true,
            Err(fault) => return Err(fault),
        }
    }
}
