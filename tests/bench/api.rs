//! Edits the cluster over one open connection, since starting kubectl takes longer than what is being timed.

use kube::config::{KubeConfigOptions, Kubeconfig};
use tokio::runtime::Runtime;

use crate::fleet::Release;
use crate::harness::Cluster;

pub struct Api {
    client: kube::Client,
    runtime: Runtime,
}

impl Api {
    pub fn connect(cluster: &Cluster) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime");
        let kubeconfig = Kubeconfig::read_from(cluster.kubeconfig()).expect("the lab's kubeconfig");
        let client = runtime.block_on(async {
            let config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await;
            let mut config = config.expect("the admin's context");
            config.proxy_url = None;
            kube::Client::try_from(config).expect("a client")
        });
        Self { client, runtime }
    }

    /// Scales as a person would. One replica is what was declared.
    pub fn scale(&self, release: Release, replicas: u32) {
        let request = http::Request::patch(format!("{}?fieldManager=kubectl-edit", release.deployment()))
            .header("content-type", "application/merge-patch+json")
            .body(format!(r#"{{"spec":{{"replicas":{replicas}}}}}"#).into_bytes());
        self.runtime.block_on(self.client.request_text(request.expect("a request"))).expect("an accepted patch");
    }
}
