//! A test's own corner of a cluster.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Cluster, Kubedrift, Output, output_of};

/// A namespace, and a working folder that goes with it. Both last as long as the cluster.
pub struct Namespace<'cluster> {
    cluster: &'cluster Cluster,
    name: String,
    folder: PathBuf,
}

impl<'cluster> Namespace<'cluster> {
    /// Creates the namespace under exactly this name. [`Cluster::namespace`] picks a free one.
    pub fn create(cluster: &'cluster Cluster, name: String) -> Self {
        let folder = cluster.folder().join("work").join(&name);
        fs::create_dir_all(&folder).expect("a working folder");
        cluster.post("/api/v1/namespaces", &serde_json::json!({"metadata": {"name": name}}));
        Self { cluster, name, folder }
    }

    /// Runs bash in the folder, with `prelude.sh` and `$NS`. Requires success, and returns what was printed.
    #[track_caller]
    pub fn sh(&self, snippet: &str) -> String {
        self.try_sh(snippet).exits(0).stdout
    }

    pub fn try_sh(&self, snippet: &str) -> Output {
        output_of(self.cluster.bash(&self.name, snippet).current_dir(&self.folder))
    }

    /// The binary, in the folder and with the admin's kubeconfig. It is given no `-n`.
    pub fn kubedrift(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Kubedrift {
        self.cluster.kubedrift(arguments).in_folder(&self.folder)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }
}
