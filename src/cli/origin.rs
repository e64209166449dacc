//! Where the facts come from, as the flags have it: a cluster, a recording of one, or files alone.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};

use super::config;
use super::flags::{Desired, Global};
use crate::feed::archive::Archive;
use crate::feed::live::{self, ConnectOptions, Mode};
use crate::feed::{self, Identity, OpenFeed};
use crate::model::some_of;
use crate::session::{Session, Update};
use crate::state::{Options, Purpose, Scope};

const DEMO: &[u8] = include_bytes!("../../assets/demo.kdsnap");

/// All that has to be read only once, however many sessions follow.
pub struct Origin {
    cluster: Cluster,
    options: Options,
}

enum Cluster {
    Live(ConnectOptions),
    Recorded(Arc<Archive>),
    None,
}

/// What sets one session apart from another of the same origin.
pub struct Visit<'a> {
    pub scope: Scope,
    pub purpose: Purpose,
    pub mode: Mode,
    /// In place of the command line's.
    pub context: Option<&'a str>,
    /// Whether a credential plugin may use the terminal.
    pub may_prompt: bool,
}

impl Origin {
    pub fn new(global: &Global, desired: &Desired) -> anyhow::Result<Origin> {
        let ignores = Arc::new(config::ignore_rules(global.config.as_deref())?);
        let cluster = match &global.from {
            Some(path) => recording(path)?,
            None if global.demo => demo()?,
            None if desired.offline => Cluster::None,
            None => Cluster::Live(ConnectOptions {
                kubeconfig: global.kubeconfig.clone(),
                context: global.context.clone(),
                impersonate: global.impersonate.clone(),
                request_timeout: global.request_timeout,
                interactive: false,
            }),
        };
        let files = (!desired.files.is_empty()).then(|| Arc::new(feed::files::read(&desired.files)));
        let namespaces = match &cluster {
            Cluster::Recorded(archive) if global.namespaces.is_empty() && files.is_none() => archive.namespaces(),
            _ => &global.namespaces,
        };
        let scope = Scope { namespaces: namespaces.to_vec(), name: None };
        let insists_on_all_namespaces = global.all_namespaces && files.is_none() && matches!(cluster, Cluster::Live(_));
        let mut unreadable = Vec::new();
        if let Cluster::Recorded(archive) = &cluster {
            unreadable.extend_from_slice(archive.gaps());
            if global.all_namespaces && files.is_none() && !archive.namespaces().is_empty() {
                let held = some_of(archive.namespaces().iter().map(ToString::to_string), 3);
                unreadable.push(("all namespaces".into(), format!("the snapshot holds only {held}")));
            }
        }
        let show_secrets = global.show_secrets;
        let options = Options {
            scope,
            insists_on_all_namespaces,
            unreadable,
            files,
            ignores,
            show_secrets,
            ..Options::default()
        };
        Ok(Origin { cluster, options })
    }

    pub fn scope(&self) -> Scope {
        self.options.scope.clone()
    }

    pub fn start(
        &self,
        visit: Visit,
        deliver: impl Fn(Update) + Send + 'static,
    ) -> anyhow::Result<(Session, Identity)> {
        let (feed, mut identity) = self.connect(&visit)?;
        if let (Some(_), [namespace]) = (&self.options.files, visit.scope.namespaces.as_slice()) {
            identity.default_namespace.clone_from(namespace);
        }
        let options = Options {
            identity: identity.clone(),
            scope: visit.scope,
            purpose: visit.purpose,
            shows_early_findings: visit.mode == Mode::Watch,
            ..self.options.clone()
        };
        Ok((Session::start(feed, options, deliver), identity))
    }

    fn connect(&self, visit: &Visit) -> anyhow::Result<(Option<OpenFeed>, Identity)> {
        let is_live = matches!(self.cluster, Cluster::Live(_));
        ensure!(is_live || visit.context.is_none(), "there is no other context with --demo, --from or --offline");
        Ok(match &self.cluster {
            Cluster::Live(options) => {
                let context = visit.context.map(str::to_owned).or_else(|| options.context.clone());
                let connection =
                    live::connect(ConnectOptions { context, interactive: visit.may_prompt, ..options.clone() })?;
                let identity = connection.identity();
                (Some(connection.into_feed(visit.mode)), identity)
            }
            Cluster::Recorded(archive) => (Some(archive.clone().into_feed()), archive.identity().clone()),
            Cluster::None => (None, Identity { default_namespace: "default".into(), ..Identity::default() }),
        })
    }
}

fn recording(path: &Path) -> anyhow::Result<Cluster> {
    Ok(Cluster::Recorded(Arc::new(feed::open(path)?)))
}

fn demo() -> anyhow::Result<Cluster> {
    Ok(Cluster::Recorded(Arc::new(feed::snapshot::read(DEMO).context("cannot open the demo")?)))
}
