//! The flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ColorChoice, ValueEnum, ValueHint};

use super::duration;
use super::release::{Release, namespace_name};
use crate::model::Str;

/// These flags choose the desired state that the cluster is compared with.
#[derive(Clone, Default, clap::Args)]
pub struct Desired {
    /// Only this release: NAME, NAMESPACE/NAME or KIND:NAMESPACE/NAME
    #[arg(conflicts_with = "files")]
    pub release: Option<Release>,
    /// Take the desired state from files, folders or - (standard input)
    #[arg(short = 'f', long = "filename", value_name = "PATH", num_args = 1..)]
    pub files: Vec<PathBuf>,
    /// With -f: use no cluster, and run the rules that need none
    #[arg(long)]
    pub offline: bool,
}

#[derive(Clone, clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Global {
    /// Only releases stored in or installed into this namespace; repeatable. With -f, the default namespace
    #[arg(short, long = "namespace", value_name = "NAME", value_delimiter = ',', value_parser = namespace_name)]
    #[arg(help_heading = CLUSTER, display_order = 0)]
    pub namespaces: Vec<Str>,
    /// Read all namespaces, and exit 2 if that is forbidden [default: all, or the context's if that is forbidden]
    #[arg(short = 'A', long, global = true, help_heading = CLUSTER)]
    pub all_namespaces: bool,
    /// The kubeconfig to use [default: $KUBECONFIG, then ~/.kube/config]
    #[arg(long, value_name = "FILE", global = true, help_heading = CLUSTER)]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use. For list, check and timeline: repeatable, and * matches any text
    #[arg(long = "context", value_name = "NAME", help_heading = CLUSTER, display_order = 1)]
    pub contexts: Vec<String>,
    /// Impersonate this user
    #[arg(long = "as", value_name = "USER", global = true, help_heading = CLUSTER)]
    pub impersonate: Option<String>,
    /// How long to wait for a server that makes no progress, as in 30s or 2m; 0 waits for ever
    #[arg(long, value_name = "DURATION", value_parser = duration::timeout, global = true, help_heading = CLUSTER)]
    pub request_timeout: Option<Duration>,
    /// Read a snapshot or kubectl dumps in place of a cluster: a file, a folder or -
    #[arg(long, value_name = "PATH", global = true, help_heading = CLUSTER)]
    pub from: Option<PathBuf>,
    /// Use the built-in recorded cluster
    #[arg(long, global = true, help_heading = CLUSTER)]
    pub demo: bool,

    /// The file of ignore rules [default: ~/.config/kubedrift/config.yaml]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, global = true, help_heading = OUTPUT)]
    pub config: Option<PathBuf>,
    /// Do not mask secrets
    #[arg(long, global = true, help_heading = OUTPUT)]
    pub show_secrets: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t, global = true, help_heading = OUTPUT)]
    pub color: ColorChoice,
    /// Draw with ASCII only [default: where the locale is not UTF-8]
    #[arg(long, global = true, help_heading = OUTPUT)]
    pub ascii: bool,
    /// Append a log of requests and errors to this file, with secrets masked
    #[arg(long, value_name = "FILE", global = true, help_heading = OUTPUT)]
    pub log_file: Option<PathBuf>,
}

impl Global {
    /// A pattern counts even if only one context matches it, so that a report's form does not depend on that.
    pub fn has_several_contexts(&self) -> bool {
        self.contexts
            .iter()
            .any(|name| name.contains('*') || *name != self.contexts[0])
    }
}

const CLUSTER: &str = "Cluster";
const OUTPUT: &str = "Output";

#[derive(Clone, Copy, clap::Args)]
pub struct Output {
    /// The report's format
    #[arg(short = 'o', long = "output", value_name = "FORMAT", default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
}
