//! Real charts, which whoever runs the benchmark brings along in the folder `$BENCH_CHARTS`.

use std::path::Path;
use std::{env, fs};

use crate::commands::release_beside_peers;
use crate::harness::Cluster;
use crate::measure::Meter;
use crate::table::Row;

/// Installs each with its defaults, as a release and in a namespace that are named after it.
pub fn own_charts() {
    let Some(folder) = env::var_os("BENCH_CHARTS") else {
        return Row::new("Real charts", "not measured: BENCH_CHARTS is not set").print();
    };
    let entries = fs::read_dir(&folder).expect("a folder of charts").flatten();
    let mut names: Vec<_> = entries
        .map(|entry| entry.file_name().into_string().expect("a plain name"))
        .collect();
    names.sort();
    let cluster = Cluster::private();
    for name in &names {
        let chart = fs::canonicalize(Path::new(&folder).join(name)).expect("a chart");
        cluster.sh(&format!(
            "helm install {name} '{}' -n {name} --create-namespace --no-hooks",
            chart.display()
        ));
    }
    let meter = Meter::new(&cluster);
    for name in &names {
        release_beside_peers(&meter, name, name, name, 0);
        plan_beside_kubectl(&meter, &cluster, name);
    }
    Row::new(
        format!("`check -A`, those {} charts", names.len()),
        meter.kubedrift("check -A -o json", 0).finding(0),
    )
    .beside("`helm list -A --max 0`", meter.helm("list -A --max 0"))
    .print();
}

/// Both are given the release's own manifests, in a file.
fn plan_beside_kubectl(meter: &Meter, cluster: &Cluster, name: &str) {
    let file = cluster.folder().join(format!("{name}.yaml"));
    fs::write(&file, cluster.sh(&format!("helm get manifest {name} -n {name}"))).expect("a writable cluster folder");
    let ours = meter.kubedrift(
        &format!("plan {name} -n {name} -f {} --fail-on error", file.display()),
        0,
    );
    let peer = meter.kubectl_diff_of(name, &format!("cat '{}'", file.display()));
    Row::new(format!("`plan`, {name}"), &ours)
        .beside("`kubectl diff`", &peer)
        .at_least(3.0, "as fast", peer.time_over(&ours))
        .print();
}
