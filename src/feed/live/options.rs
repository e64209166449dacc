//! What a caller chooses about a live feed.

use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct ConnectOptions {
    /// This file replaces `$KUBECONFIG` and `~/.kube/config`.
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub impersonate: Option<String>,
    /// How long the server may make no progress. Zero means for ever, as in kubectl.
    pub request_timeout: Option<Duration>,
    /// Whether a credential plugin may use the terminal while connecting. It never may afterwards.
    pub interactive: bool,
    /// The folder that keeps schemas from one run to the next. Without one, they are downloaded each time.
    pub schema_cache: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The feed answers each need once, and gives up on a server that makes no progress.
    Once,
    /// The feed keeps the answers current, and recovers after an outage.
    Watch,
}
