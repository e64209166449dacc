//! Edits the cluster over one open connection, since starting kubectl takes longer than what is being timed.

use futures_util::{StreamExt, stream};
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::fleet::Release;
use crate::harness::Cluster;

pub struct Api {
    client: kube::Client,
    runtime: Runtime,
}

impl Api {
    pub fn connect(cluster: &Cluster) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .expect("a runtime");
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
        self.patch(
            &release.deployment(),
            "kubectl-edit",
            &json!({"spec": {"replicas": replicas}}),
        );
    }

    pub fn patch(&self, path: &str, manager: &str, changes: &Value) {
        let request = http::Request::patch(format!("{path}?fieldManager={manager}"))
            .header("content-type", "application/merge-patch+json")
            .body(changes.to_string().into_bytes());
        self.runtime
            .block_on(self.client.request_text(request.expect("a request")))
            .expect("an accepted patch");
    }

    /// Takes each object with the path of its collection.
    pub fn create_all(&self, manager: &str, objects: impl Iterator<Item = (String, Value)>) {
        let creations = stream::iter(objects).for_each_concurrent(8, |(path, object)| async move {
            let request = http::Request::post(format!("{path}?fieldManager={manager}"))
                .header("content-type", "application/json")
                .body(object.to_string().into_bytes());
            self.client
                .request_text(request.expect("a request"))
                .await
                .expect("an accepted object");
        });
        self.runtime.block_on(creations);
    }
}
