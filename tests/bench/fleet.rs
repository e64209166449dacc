//! A cluster that `tests/lab/bin/populate` has filled, and what is known to be in it.

use std::cell::OnceCell;
use std::path::Path;
use std::{env, io};

use crate::harness::{Cluster, script};
use crate::measure::{Cost, Meter};

pub struct Fleet {
    pub cluster: Cluster,
    pub releases: u32,
    check: OnceCell<Cost>,
    helm_list: OnceCell<Cost>,
}

/// The release with this index.
#[derive(Clone, Copy)]
pub struct Release(pub u32);

impl Fleet {
    /// The cluster in `$BENCH_CLUSTER`, or else a new one.
    pub fn big() -> Self {
        let Some(folder) = env::var_os("BENCH_CLUSTER") else {
            return Self::populate(crate::size(), 10);
        };
        let cluster = Cluster::running_in(Path::new(&folder));
        let count = cluster.sh("kubectl get secrets -A -l owner=helm,status=deployed --no-headers | wc -l");
        Self::new(cluster, count.trim().parse().expect("a count"))
    }

    pub fn populate(releases: u32, revisions: u32) -> Self {
        eprintln!("Filling a cluster with {releases} releases of {revisions} revisions");
        let cluster = Cluster::private();
        let mut populate = cluster.command("python3");
        populate
            .arg(script("populate"))
            .arg(cluster.folder())
            .args([releases, revisions].map(|it| it.to_string()));
        assert!(
            populate.stdout(io::stderr()).status().expect("python3").success(),
            "the cluster could not be filled"
        );
        Self::new(cluster, releases)
    }

    fn new(cluster: Cluster, releases: u32) -> Self {
        Self {
            cluster,
            releases,
            check: OnceCell::new(),
            helm_list: OnceCell::new(),
        }
    }

    /// The cost of `check -A`, measured once.
    pub fn check(&self) -> &Cost {
        self.check.get_or_init(|| self.check_with(&self.meter()))
    }

    pub fn check_with(&self, meter: &Meter) -> Cost {
        let drifted = self.drifted();
        meter
            .kubedrift("check -A -o json", (drifted > 0).into())
            .finding(drifted)
    }

    /// The cost of `helm list -A --max 0`, measured once.
    pub fn helm_list(&self) -> &Cost {
        self.helm_list.get_or_init(|| self.meter().helm("list -A --max 0"))
    }

    pub fn meter(&self) -> Meter<'_> {
        Meter::new(&self.cluster)
    }

    pub fn drifted(&self) -> u32 {
        (0..self.releases)
            .map(|index| u32::from(Release(index).is_drifted()))
            .sum()
    }

    /// The last release with the most objects.
    pub fn largest(&self) -> Release {
        let step = [100, 10, 1]
            .into_iter()
            .find(|&step| step <= self.releases)
            .expect("a release");
        Release(self.releases / step * step - 1)
    }
}

impl Release {
    pub fn name(self) -> String {
        format!("app-{:05}", self.0)
    }

    pub fn namespace(self) -> String {
        format!("team-{:03}", self.0 / 20)
    }

    /// The API path of its first Deployment, which declares one replica.
    pub fn deployment(self) -> String {
        format!(
            "/apis/apps/v1/namespaces/{}/deployments/{}-0",
            self.namespace(),
            self.name()
        )
    }

    /// The API path of one of that Deployment's ten pods.
    pub fn pod(self, number: u32) -> String {
        format!(
            "/api/v1/namespaces/{}/pods/{}-0-7d9f8b6c54-{number}",
            self.namespace(),
            self.name()
        )
    }

    pub fn is_drifted(self) -> bool {
        self.0 % 50 == 7
    }
}
