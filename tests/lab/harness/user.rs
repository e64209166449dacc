//! Users with few rights, and what the API server saw them do.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;

use super::{Cluster, Kubedrift};

/// A user who belongs to one test. Their kubeconfig has one context, `lab`, and their token is `NAME-token`.
pub struct User<'cluster> {
    cluster: &'cluster Cluster,
    name: String,
    kubeconfig: PathBuf,
}

/// One request in the audit log.
#[derive(Clone, Debug, Deserialize)]
pub struct Request {
    /// `get`, `list`, `watch`, `create`...
    pub verb: String,
    #[serde(rename = "requestURI")]
    pub uri: String,
    #[serde(rename = "requestReceivedTimestamp")]
    pub received: Timestamp,
    /// For a watch, when its answer began.
    #[serde(rename = "stageTimestamp")]
    pub answered: Timestamp,
    #[serde(rename = "auditID")]
    id: String,
    user: Requester,
}

#[derive(Clone, Debug, Deserialize)]
struct Requester {
    username: String,
}

impl<'cluster> User<'cluster> {
    pub(super) fn new(cluster: &'cluster Cluster, number: usize) -> Self {
        let name = format!("user-{number}");
        let user = Self {
            cluster,
            kubeconfig: cluster.folder().join(format!("{name}.kubeconfig")),
            name,
        };
        user.write_kubeconfig(&user.kubeconfig, cluster.port(), "default");
        user
    }

    /// Binds a ClusterRole in every namespace.
    ///
    /// No controller fills aggregated roles here: the rules of `view` are in `system:aggregate-to-view`.
    pub fn with_role(self, role: &str) -> Self {
        self.bind("kubectl create clusterrolebinding", role, "default");
        self
    }

    /// Binds a ClusterRole in one namespace, which becomes the context's namespace.
    pub fn with_role_in(self, role: &str, namespace: &str) -> Self {
        self.bind(
            &format!("kubectl create rolebinding --namespace {namespace}"),
            role,
            namespace,
        );
        self.write_kubeconfig(&self.kubeconfig, self.cluster.port(), namespace);
        self
    }

    /// The binary, with this user's kubeconfig.
    pub fn kubedrift(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Kubedrift {
        Kubedrift::new(arguments).kubeconfig(&self.kubeconfig)
    }

    /// Every request so far, oldest first. A watch counts once, from when it starts.
    pub fn requests(&self) -> Vec<Request> {
        let log = fs::read_to_string(self.cluster.folder().join("audit.log")).expect("the audit log");
        let mut seen = HashSet::new();
        log.split_inclusive('\n')
            .filter(|line| line.ends_with('\n') && line.contains(&self.name))
            .map(|line| serde_json::from_str::<Request>(line).expect("an audit event"))
            .filter(|request| request.user.username == self.name && seen.insert(request.id.clone()))
            .collect()
    }

    /// A kubeconfig that reaches the cluster through a proxy on another loopback port.
    pub fn kubeconfig_through(&self, port: u16) -> PathBuf {
        let path = self.kubeconfig.with_extension(format!("{port}.kubeconfig"));
        self.write_kubeconfig(&path, port, "default");
        path
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// Applied, so that a cluster that outlives the process can hand out the same user again. The server honours a binding
    /// a moment after it has stored it.
    fn bind(&self, create: &str, role: &str, namespace: &str) {
        let name = &self.name;
        self.cluster.sh(&format!(
            "rights() {{ kubectl auth can-i --list --as {name} --namespace {namespace}; }}; before=$(rights)
             {create} {name}:{role} --clusterrole {role} --user {name} --dry-run=client -o json |
             kubectl apply --server-side --field-manager lab --validate=false -f -
             for _ in 1 2 3 4 5; do [[ $(rights) == \"$before\" ]] || break; sleep 0.1; done"
        ));
    }

    fn write_kubeconfig(&self, path: &Path, port: u16, namespace: &str) {
        let name = &self.name;
        let config = serde_json::json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": {
                "server": format!("https://127.0.0.1:{port}"),
                "certificate-authority": self.cluster.folder().join("ca.crt"),
            }}],
            "users": [{"name": name, "user": {"token": format!("{name}-token")}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": name, "namespace": namespace}}],
        });
        fs::write(path, config.to_string()).expect("a writable cluster folder");
    }
}
