//! A real etcd and kube-apiserver on loopback.
//!
//! `bin/cluster hold` owns the servers, and stops them when its standard input closes. This process holds the
//! other end of that pipe, so they stop however it ends.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader, Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::{env, fs};

use super::tools::scripts;
use super::{Kubedrift, Namespace, Pair, User, output_of, script, tool};

/// A control plane with no nodes and no controllers. Its kubeconfig's current context, `admin`, may do anything.
pub struct Cluster {
    pair: Pair,
    folder: PathBuf,
    /// `PATH`, with the pair's helm and kubectl first.
    search_path: OsString,
    /// Numbers the namespaces and users that are handed out.
    namespaces: AtomicUsize,
    users: AtomicUsize,
    holder: Option<Child>,
}

/// A failure to start is kept too, so that each test reports it without trying again.
type Slot = Arc<OnceLock<Result<Arc<Cluster>, String>>>;

/// The real Argo CD must not meet imitated Applications, and would watch every kind that other tests define.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Purpose {
    General,
    ArgoCd,
}

static SHARED: Mutex<BTreeMap<(Pair, Purpose), Slot>> = Mutex::new(BTreeMap::new());

impl Cluster {
    /// The cluster that tests share. Keep to your own namespace in it.
    pub fn shared() -> Arc<Self> {
        Self::shared_for(Pair::usual())
    }

    pub fn shared_for(pair: Pair) -> Arc<Self> {
        Self::shared_by(pair, Purpose::General)
    }

    /// The cluster that tests of the real Argo CD share. The prelude's `argo_app` starts Argo CD in it.
    pub fn shared_with_argo_cd() -> Arc<Self> {
        Self::shared_by(Pair::usual(), Purpose::ArgoCd)
    }

    /// A cluster for one test, which may stop it or look at all of it. It ends when dropped.
    pub fn private() -> Self {
        Self::private_for(Pair::usual(), &[])
    }

    /// A path in a flag is relative to [`Self::folder`], as in `--client-ca-file=ca.crt`.
    pub fn private_for(pair: Pair, apiserver_flags: &[&str]) -> Self {
        Self::launch(pair, apiserver_flags, &[]).unwrap_or_else(|reason| panic!("{reason}"))
    }

    /// The cluster that `bin/cluster up FOLDER` started. It is left running.
    pub fn running_in(folder: &Path) -> Self {
        assert!(
            folder.join("env").exists(),
            "there is no lab cluster in {}",
            folder.display()
        );
        Self::new(Pair::usual(), fs::canonicalize(folder).expect("a folder"))
    }

    /// A new, empty namespace whose name starts with `prefix`.
    pub fn namespace(&self, prefix: &str) -> Namespace<'_> {
        Namespace::create(
            self,
            format!("{prefix}-{}", self.namespaces.fetch_add(1, Ordering::Relaxed)),
        )
    }

    /// A new user with no rights, whose requests are in the audit log.
    pub fn user(&self) -> User<'_> {
        User::new(self, self.users.fetch_add(1, Ordering::Relaxed))
    }

    /// The binary, with the admin's kubeconfig.
    pub fn kubedrift(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Kubedrift {
        Kubedrift::new(arguments).kubeconfig(self.kubeconfig())
    }

    /// Runs bash with `prelude.sh` in the namespace `default`. Requires success, and returns what was printed.
    #[track_caller]
    pub fn sh(&self, snippet: &str) -> String {
        output_of(&mut self.bash("default", snippet)).exits(0).stdout
    }

    /// Any program, such as `helm` or `kubectl`, set up to reach this cluster as its admin and nothing else.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"HELM_")) {
            command.env_remove(name);
        }
        command
            .current_dir(&self.folder)
            .env("PATH", &self.search_path)
            .env("KUBECONFIG", self.kubeconfig())
            .env("KUBECACHEDIR", self.folder.join("kube-cache"))
            .env("KUBERC", "off")
            .envs(
                ["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"].map(|name| (name, self.folder.join("helm"))),
            );
        command
    }

    /// Creates an object in a fraction of the time that kubectl takes to start.
    pub(super) fn post(&self, path: &str, object: &serde_json::Value) {
        let mut curl = self.command("curl");
        curl.args([
            "--silent",
            "--show-error",
            "--fail",
            "--noproxy",
            "*",
            "--cacert",
            "ca.crt",
        ])
        .args([
            "--header",
            "Authorization: Bearer admin-token",
            "--header",
            "Content-Type: application/json",
        ])
        .args(["--user-agent", "lab", "--data", &object.to_string()])
        .arg(format!("https://127.0.0.1:{}{path}", self.port()));
        output_of(&mut curl).exits(0);
    }

    pub(super) fn bash(&self, namespace: &str, snippet: &str) -> Command {
        let mut command = self.command("bash");
        command
            .arg("-c")
            .arg(format!("source \"$LAB/prelude.sh\"\n{snippet}"))
            .env("LAB", scripts())
            .env("NS", namespace);
        // helm and kubectl are short-lived here, and spend a good part of their time collecting garbage.
        command.env("GOGC", "off").env("GOMEMLIMIT", "512MiB");
        command
    }

    /// Kills the API server, which resets its connections. The data stays.
    pub fn stop(&self) {
        self.control("stop");
    }

    /// Starts the API server again on the same port, and waits until it is ready.
    pub fn start(&self) {
        self.control("start");
    }

    /// Makes the API server go silent, with its connections left open.
    pub fn freeze(&self) {
        self.control("freeze");
    }

    pub fn thaw(&self) {
        self.control("thaw");
    }

    pub fn pair(&self) -> Pair {
        self.pair
    }

    /// Holds `ca.crt`, `ca.key`, `server.crt`, `server.key`, `audit.log` and `apiserver.log`.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    /// The API server's port on 127.0.0.1. It takes the bearer token `admin-token`.
    pub fn port(&self) -> u16 {
        let settings = fs::read_to_string(self.folder.join("env")).expect("the cluster's settings");
        settings
            .lines()
            .find_map(|line| line.strip_prefix("api_port=")?.parse().ok())
            .expect("the API server's port")
    }

    pub(super) fn stop_shared() {
        SHARED.lock().expect("no panic under this lock").clear();
    }

    fn shared_by(pair: Pair, purpose: Purpose) -> Arc<Self> {
        let slot = Arc::clone(
            SHARED
                .lock()
                .expect("no panic under this lock")
                .entry((pair, purpose))
                .or_default(),
        );
        // These servers do most of the tests' work, so they collect garbage less often. The benchmark's do not.
        slot.get_or_init(|| Self::launch(pair, &[], &[("GOGC", "400")]).map(Arc::new))
            .clone()
            .unwrap_or_else(|reason| panic!("{reason}"))
    }

    fn new(pair: Pair, folder: PathBuf) -> Self {
        let tools = [
            tool(&format!("kubernetes-helm={}", pair.helm)),
            tool("kubernetes-client=1.34.3"),
        ];
        let inherited = env::var_os("PATH").unwrap_or_default();
        let search_path = env::join_paths(tools.into_iter().chain(env::split_paths(&inherited))).expect("a PATH");
        Self {
            pair,
            folder,
            search_path,
            namespaces: AtomicUsize::new(1),
            users: AtomicUsize::new(1),
            holder: None,
        }
    }

    fn launch(pair: Pair, apiserver_flags: &[&str], environment: &[(&str, &str)]) -> Result<Self, String> {
        if !Pair::all().contains(&pair) {
            return Err(format!(
                "this test needs {pair:?}, and LAB_BIN holds {:?}",
                Pair::usual()
            ));
        }
        let name = format!("kubedrift-lab-{:016x}", fastrand::u64(..));
        let mut cluster = Self::new(pair, env::temp_dir().join(name));
        let mut errors = tempfile::tempfile().expect("a temporary file");
        let mut holder = Command::new(script("cluster"))
            .arg("hold")
            .arg(&cluster.folder)
            .arg(pair.kubernetes)
            .args(apiserver_flags)
            .envs(environment.iter().copied())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(errors.try_clone().expect("a file descriptor"))
            // A signal to our whole group must leave the holder alive to clean up.
            .process_group(0)
            .spawn()
            .map_err(|error| format!("cannot run bin/cluster, which needs bash: {error}"))?;
        let is_ready = holder
            .stdout
            .take()
            .is_some_and(|stdout| BufReader::new(stdout).lines().next().is_some());
        cluster.holder = Some(holder);
        if is_ready {
            return Ok(cluster);
        }
        let mut reason = String::new();
        errors
            .rewind()
            .and_then(|()| errors.read_to_string(&mut reason))
            .expect("a readable temporary file");
        Err(format!("cannot start Kubernetes {}:\n{reason}", pair.kubernetes))
    }

    fn control(&self, verb: &str) {
        output_of(Command::new(script("cluster")).arg(verb).arg(&self.folder)).exits(0);
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // Waiting closes the holder's standard input first.
        if let Some(Err(error)) = self.holder.as_mut().map(Child::wait) {
            eprintln!(
                "cannot wait for the cluster in {} to stop: {error}",
                self.folder.display()
            );
        }
    }
}
