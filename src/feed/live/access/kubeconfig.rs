//! Finds the server and the user as kubectl does.
//!
//! The files are merged here, and kube is given only the chosen cluster and user. Its own reader refuses files that
//! kubectl accepts, and quotes their lines, tokens included, when it does.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, io};

use kube::Config;
use serde_json::json;

use super::route::Proxy;
use crate::feed::Identity;
use crate::feed::live::error::ConnectError;
use crate::feed::live::fault::Fault;
use crate::feed::live::options::ConnectOptions;
use crate::model::{Str, Value, some_of};

/// These fields name a file, whose path is relative to the kubeconfig that names it.
const FILE_FIELDS: [&str; 4] = ["certificate-authority", "client-certificate", "client-key", "tokenFile"];

/// How many contexts an error lists.
const CONTEXTS_SHOWN: usize = 20;

pub struct Target {
    pub config: Config,
    pub proxy: Option<Proxy>,
    pub identity: Identity,
    /// Two targets with the same key can share one login. It contains credentials.
    pub(super) login_key: String,
    pub(super) user_entry: UserEntry,
}

/// This says where the user is defined, so that the entry can be read again.
#[derive(Clone, Default)]
pub(super) struct UserEntry {
    /// The file that `--kubeconfig` names.
    file: Option<PathBuf>,
    context: Str,
    name: Str,
}

/// All the files are merged into this. The first to define a name or a current context wins.
#[derive(Default)]
struct Kubeconfig {
    paths: Vec<PathBuf>,
    is_found: bool,
    current_context: Option<Str>,
    contexts: BTreeMap<Str, Value>,
    clusters: BTreeMap<Str, Value>,
    users: BTreeMap<Str, Value>,
}

pub fn context_names(kubeconfig: Option<&Path>) -> Result<Vec<String>, ConnectError> {
    Ok(Kubeconfig::load(kubeconfig)?
        .contexts
        .keys()
        .map(ToString::to_string)
        .collect())
}

impl Target {
    pub fn choose(options: &ConnectOptions) -> Result<Target, ConnectError> {
        let kubeconfig = Kubeconfig::load(options.kubeconfig.as_deref())?;
        let chosen = options.context.as_deref().filter(|name| !name.is_empty());
        let mut target = match chosen.or(kubeconfig.current_context.as_deref()) {
            Some(context) => kubeconfig.target(context)?,
            None => Target::in_cluster().ok_or_else(|| kubeconfig.no_context())?,
        };
        target.identity.kubeconfig = options.kubeconfig.as_ref().map(|path| path.display().to_string());
        target.user_entry.file.clone_from(&options.kubeconfig);
        if let Some(user) = options.impersonate.as_ref().filter(|user| !user.is_empty()) {
            target.config.auth_info.impersonate = Some(user.clone());
        }
        if let Some(user) = &target.config.auth_info.impersonate {
            target.identity.user = Some(user.into());
        }
        Ok(target)
    }

    /// Gives text such as `https://10.0.0.1:6443 (context "prod")`.
    pub fn describe_server(&self) -> String {
        let mut text = super::route::without_password(&self.config.cluster_url);
        if let Some(proxy) = &self.proxy {
            text = format!("{text} through the proxy {proxy}");
        }
        if let Some(context) = &self.identity.context {
            text = format!("{text} (context {context:?})");
        }
        text
    }

    pub fn connect_error(&self, fault: &Fault) -> ConnectError {
        ConnectError::of(fault, &self.describe_server(), self.identity.user.as_deref())
    }

    fn in_cluster() -> Option<Target> {
        let config = Config::incluster().ok()?;
        let identity = Identity {
            default_namespace: config.default_namespace.trim().into(),
            ..Identity::default()
        };
        let proxy = Proxy::from_environment(&config.cluster_url);
        Some(Target {
            config,
            proxy,
            identity,
            login_key: String::new(),
            user_entry: UserEntry::default(),
        })
    }
}

impl UserEntry {
    /// Reads the user from the files as they are now.
    pub fn read_again(&self) -> Option<Value> {
        Kubeconfig::load(self.file.as_deref()).ok()?.users.remove(&self.name)
    }

    /// Returns the start of a kubectl command that logs in as this user.
    pub fn kubectl(&self) -> String {
        let file = self.file.as_ref().map(|file| file.to_string_lossy());
        let mut words = vec!["kubectl", "--context", &self.context];
        if let Some(file) = &file {
            words.extend(["--kubeconfig", file]);
        }
        words
            .into_iter()
            .map(crate::model::shell_word)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

impl Kubeconfig {
    fn load(explicit: Option<&Path>) -> Result<Kubeconfig, ConnectError> {
        let paths = explicit.map_or_else(usual_paths, |path| vec![path.to_owned()]);
        let mut merged = Kubeconfig::default();
        for path in &paths {
            let unreadable = |why: String| {
                let problem = format!("cannot read the kubeconfig {}: {why}", path.display());
                ConnectError::new(problem, "Correct the file, or name another with --kubeconfig.")
            };
            match read(path) {
                Ok(bytes) => merged.add(&parse(&bytes).map_err(unreadable)?, path),
                Err(error) if error.kind() == io::ErrorKind::NotFound && explicit.is_none() => {}
                Err(error) => return Err(unreadable(error.kind().to_string().replace("entity", "file"))),
            }
        }
        Ok(Kubeconfig { paths, ..merged })
    }

    fn add(&mut self, file: &Value, path: &Path) {
        self.is_found = true;
        let folder = path.parent().unwrap_or(path);
        self.current_context = self
            .current_context
            .take()
            .or(file.get("current-context").non_empty().map(Str::from));
        for (list, field, known) in [
            ("contexts", "context", &mut self.contexts),
            ("clusters", "cluster", &mut self.clusters),
            ("users", "user", &mut self.users),
        ] {
            for entry in file.get(list).items() {
                known
                    .entry(entry.get("name").text().into())
                    .or_insert_with(|| normalise(entry.get(field), folder));
            }
        }
    }

    fn target(&self, name: &str) -> Result<Target, ConnectError> {
        let context = self.contexts.get(name).ok_or_else(|| self.unknown_context(name))?;
        let broken = |why: String| {
            let advice = format!(
                "Correct it in {}, or choose another context with --context.",
                self.describe_paths()
            );
            ConnectError::new(format!("cannot use context {name:?}: {why}"), advice)
        };
        let (cluster_name, user_name) = (context.get("cluster").text(), context.get("user").non_empty());
        let cluster = self.clusters.get(cluster_name);
        let cluster = cluster.ok_or_else(|| broken(format!("its cluster {cluster_name:?} is not defined")))?;
        let user = user_name.and_then(|user| self.users.get(user));
        if let Some(name) = user_name
            && user.is_none()
            && is_tls(cluster.get("server").text())
        {
            return Err(broken(format!("its user {name:?} is not defined")));
        }
        let config = kube_config(cluster, user).map_err(broken)?;
        let proxy = match cluster.get("proxy-url").non_empty() {
            Some(url) => {
                Some(Proxy::at(url).ok_or_else(|| broken("its proxy-url is not an http, https or socks5 URL".into()))?)
            }
            None => Proxy::from_environment(&config.cluster_url),
        };
        let identity = Identity {
            context: Some(name.into()),
            user: user_name.map(Str::from),
            default_namespace: context.get("namespace").non_empty().unwrap_or("default").into(),
            ..Identity::default()
        };
        // A provider's tokens serve every cluster, whereas a plugin may be told which one it is for.
        let login_key = if config.auth_info.auth_provider.is_some() {
            json!([user])
        } else {
            json!([user, cluster])
        };
        let login_key = login_key.to_string();
        let user_entry = UserEntry {
            file: None,
            context: name.into(),
            name: user_name.unwrap_or_default().into(),
        };
        Ok(Target {
            config,
            proxy,
            identity,
            login_key,
            user_entry,
        })
    }

    fn no_context(&self) -> ConnectError {
        let paths = self.describe_paths();
        if !self.contexts.is_empty() {
            let advice = format!("Choose one with --context: {}.", self.context_names());
            return ConnectError::new(format!("no current context is set in {paths}"), advice);
        }
        let problem = if self.is_found {
            "there is no context in"
        } else {
            "there is no kubeconfig at"
        };
        ConnectError::new(
            format!("{problem} {paths}"),
            "Name your cluster's kubeconfig with --kubeconfig or KUBECONFIG, or try kubedrift with --demo.",
        )
    }

    fn unknown_context(&self, name: &str) -> ConnectError {
        if self.contexts.is_empty() {
            return self.no_context();
        }
        let problem = format!("there is no context {name:?} in {}", self.describe_paths());
        ConnectError::new(problem, format!("Choose one of these: {}.", self.context_names()))
    }

    fn context_names(&self) -> String {
        some_of(self.contexts.keys().map(Str::to_string), CONTEXTS_SHOWN)
    }

    fn describe_paths(&self) -> String {
        self.paths
            .iter()
            .map(|path| path.display().to_string())
            .collect::<Vec<_>>()
            .join(" or ")
    }
}

fn usual_paths() -> Vec<PathBuf> {
    let listed = env::var_os("KUBECONFIG").unwrap_or_default();
    let listed: Vec<_> = env::split_paths(&listed)
        .filter(|path| !path.as_os_str().is_empty())
        .collect();
    if listed.is_empty() {
        vec![env::home_dir().unwrap_or_default().join(".kube/config")]
    } else {
        listed
    }
}

/// Reads a kubeconfig file. A pipe, as in `--kubeconfig <(vault read ...)`, gives its text only once, and each new
/// session needs it.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    static PIPED: Mutex<BTreeMap<PathBuf, Vec<u8>>> = Mutex::new(BTreeMap::new());
    if path.is_file() {
        return fs::read(path);
    }
    let mut piped = PIPED.lock().expect("no panic under this lock");
    if !piped.contains_key(path) {
        piped.insert(path.into(), fs::read(path)?);
    }
    Ok(piped[path].clone())
}

fn parse(bytes: &[u8]) -> Result<Value, String> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let file = crate::yaml::parse(&text).map_err(|error| error.to_string())?;
    if file.is_null() || file.as_map().is_some() {
        Ok(file)
    } else {
        Err("it is not a kubeconfig".into())
    }
}

/// Makes an entry mean the same to kube as to kubectl, for which an empty field is an absent one.
fn normalise(entry: &Value, folder: &Path) -> Value {
    let beside = |file: &str| Value::from(&*folder.join(file).to_string_lossy());
    let normalised = |key: &str, value: &Value| match value {
        Value::Str(file) if FILE_FIELDS.contains(&key) => beside(file),
        Value::Str(command) if key == "command" && command.contains('/') => beside(command),
        Value::Str(base64) if key.ends_with("-data") => base64.replace(['\r', '\n'], "").as_str().into(),
        Value::Map(_) if key == "exec" => normalise(value, folder),
        _ => value.clone(),
    };
    let is_set = |value: &Value| !value.is_null() && value.as_str() != Some("");
    entry
        .entries()
        .filter(|(_, value)| is_set(value))
        .map(|(key, value)| (key.clone(), normalised(key, value)))
        .collect()
}

fn is_tls(server: &str) -> bool {
    server
        .split_once("://")
        .is_some_and(|(scheme, _)| scheme.eq_ignore_ascii_case("https"))
}

fn kube_config(cluster: &Value, user: Option<&Value>) -> Result<Config, String> {
    let server = cluster.get("server").non_empty().ok_or("its cluster names no server")?;
    let mut cluster = json!(cluster);
    if !server.contains("://") {
        cluster["server"] = format!("http://{server}").into();
    }
    // Like kubectl, never send credentials in the clear.
    let mut user = user.map_or_else(|| json!({}), |user| json!(user));
    if !is_tls(server)
        && let Some(fields) = user.as_object_mut()
    {
        fields.retain(|key, _| key == "as" || key.starts_with("as-"));
    }
    let only = json!({
        "current-context": "only",
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": cluster}],
        "users": [{"name": "only", "user": user}],
    });
    // serde's message quotes the value that it found, which may be a credential.
    let only: kube::config::Kubeconfig = serde_json::from_value(only).map_err(|error| {
        let expected = error
            .to_string()
            .rsplit_once(", expected ")
            .map(|(_, kind)| format!(", in place of {kind}"));
        format!(
            "its cluster or user has a field of the wrong type{}",
            expected.unwrap_or_default()
        )
    })?;
    let config = Config::try_from(only).map_err(|error| error.to_string())?;
    if config.accept_invalid_certs && config.root_cert.is_some() {
        return Err("its cluster has both a certificate authority and insecure-skip-tls-verify".into());
    }
    Ok(config)
}
