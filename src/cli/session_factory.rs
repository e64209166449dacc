//! Starts sessions on what the flags name: a cluster, a recording of one, or files alone.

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

/// The factory reads the config, the files and any recording once, however many sessions it starts.
pub struct SessionFactory {
    cluster: Cluster,
    options: Options,
}

enum Cluster {
    Live(ConnectOptions),
    Recorded(Arc<Archive>),
    None,
}

/// These settings can differ between the sessions of one factory.
pub struct SessionSettings<'a> {
    pub scope: Scope,
    pub purpose: Purpose,
    pub mode: Mode,
    /// This context replaces the one on the command line.
    pub context: Option<&'a str>,
    /// Whether a credential plugin may use the terminal.
    pub may_prompt: bool,
}

impl SessionFactory {
    pub fn new(global: &Global, desired: &Desired) -> anyhow::Result<SessionFactory> {
        let ignores = Arc::new(config::ignore_rules(global.config.as_deref())?);
        let cluster = match &global.from {
            Some(path) => recording(path)?,
            None if global.demo => demo()?,
            None if desired.offline => Cluster::None,
            None => Cluster::Live(ConnectOptions {
                kubeconfig: global.kubeconfig.clone(),
                context: global.contexts.first().cloned(),
                impersonate: global.impersonate.clone(),
                request_timeout: global.request_timeout,
                interactive: false,
                schema_cache: config::schema_cache(),
            }),
        };
        let files = if desired.files.is_empty() {
            None
        } else {
            Some(Arc::new(feed::files::read(&desired.files)))
        };
        let namespaces = match &cluster {
            Cluster::Recorded(archive) if global.namespaces.is_empty() && files.is_none() => archive.namespaces(),
            _ => &global.namespaces,
        };
        let scope = Scope {
            namespaces: namespaces.to_vec(),
            name: None,
        };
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
        Ok(SessionFactory { cluster, options })
    }

    pub fn scope(&self) -> Scope {
        self.options.scope.clone()
    }

    pub fn start(
        &self,
        settings: SessionSettings,
        deliver: impl Fn(Update) + Send + 'static,
    ) -> anyhow::Result<(Session, Identity)> {
        let (feed, mut identity) = self.connect(&settings)?;
        if let (Some(_), [namespace]) = (&self.options.files, settings.scope.namespaces.as_slice()) {
            identity.default_namespace.clone_from(namespace);
        }
        let options = Options {
            identity: identity.clone(),
            scope: settings.scope,
            purpose: settings.purpose,
            is_watching: settings.mode == Mode::Watch,
            ..self.options.clone()
        };
        Ok((Session::start(feed, options, deliver), identity))
    }

    fn connect(&self, settings: &SessionSettings) -> anyhow::Result<(Option<OpenFeed>, Identity)> {
        let is_live = matches!(self.cluster, Cluster::Live(_));
        ensure!(
            is_live || settings.context.is_none(),
            "the context cannot be changed with --demo, --from or --offline"
        );
        Ok(match &self.cluster {
            Cluster::Live(options) => {
                let context = settings.context.map(str::to_owned).or_else(|| options.context.clone());
                let connection = live::connect(ConnectOptions {
                    context,
                    interactive: settings.may_prompt,
                    ..options.clone()
                })?;
                let identity = connection.identity();
                (Some(connection.into_feed(settings.mode)), identity)
            }
            Cluster::Recorded(archive) => (Some(archive.clone().into_feed()), archive.identity().clone()),
            Cluster::None => (
                None,
                Identity {
                    default_namespace: "default".into(),
                    ..Identity::default()
                },
            ),
        })
    }
}

fn recording(path: &Path) -> anyhow::Result<Cluster> {
    Ok(Cluster::Recorded(Arc::new(feed::open(path)?)))
}

fn demo() -> anyhow::Result<Cluster> {
    Ok(Cluster::Recorded(Arc::new(
        feed::snapshot::read(DEMO).context("cannot open the demo")?,
    )))
}
