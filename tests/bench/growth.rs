//! What ten times the size costs: in Applications and namespaces, and in Services and files within one namespace.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::api::Api;
use crate::harness::Cluster;
use crate::interface::print_times;
use crate::measure::{Cost, Meter};
use crate::screen::{Screen, drifted_releases};
use crate::size;
use crate::table::Row;

const MOST_GROWTH: f64 = 15.0;
const APPLICATIONS: &str = "/apis/argoproj.io/v1alpha1/namespaces/argocd/applications";
const APPLICATIONS_PER_NAMESPACE: u32 = 5;
const STATUS_CHANGES_PER_SECOND: u32 = 20;

/// Each Application has one Deployment, and each namespace one ConfigMap that kubectl applied.
pub fn applications() {
    let cluster = Cluster::private();
    cluster.sh("kubectl create namespace argocd; crd argoproj.io/v1alpha1 Application applications");
    let (api, meter) = (Api::connect(&cluster), Meter::new(&cluster));
    let (few, many) = (size(), size() * 10);
    add_applications(&api, 0, few);
    let small = meter.kubedrift("check -A -o json", 0);
    add_applications(&api, few, many);
    let large = meter.kubedrift("check -A -o json", 0);
    print_growth(&format!("`check -A`, {many} Applications"), &large, &small);

    let mut screen = Screen::open(&meter);
    screen.wait_until_checked(many + many / APPLICATIONS_PER_NAMESPACE, 0);
    let (is_done, used_before, start) = (AtomicBool::new(false), screen.processor_time(), Instant::now());
    let times = thread::scope(|scope| {
        scope.spawn(|| change_statuses(&Api::connect(&cluster), many, &is_done));
        let times = [2, 1]
            .repeat(10)
            .into_iter()
            .map(|replicas| time_an_edit(&api, &mut screen, many - 1, replicas));
        let times = times.collect();
        is_done.store(true, Ordering::Relaxed);
        times
    });
    let what = format!("among {many} Applications with {STATUS_CHANGES_PER_SECOND} status changes a second");
    print_times(&format!("UI: an edit, {what}"), times, Duration::from_secs(1));
    let share = screen
        .processor_time()
        .saturating_sub(used_before)
        .div_duration_f64(start.elapsed());
    Row::new(
        "UI: processor time during that",
        format!("{:.0}% of a core", share * 100.0),
    )
    .print();
}

fn add_applications(api: &Api, from: u32, to: u32) {
    let namespaces =
        (from / APPLICATIONS_PER_NAMESPACE..to / APPLICATIONS_PER_NAMESPACE).map(|it| format!("team-{it}"));
    let namespaces: Vec<_> = namespaces.collect();
    let namespace = |name: &String| ("/api/v1/namespaces".into(), json!({"metadata": {"name": name}}));
    api.create_all("kubectl-create", namespaces.iter().map(namespace));
    let settings = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}});
    let config_map = |name: &String| {
        (
            format!("/api/v1/namespaces/{name}/configmaps"),
            applied(settings.clone()),
        )
    };
    api.create_all("kubectl-client-side-apply", namespaces.iter().map(config_map));

    let workload = |index| {
        let (namespace, name) = place(index);
        let mut workload = deployment(&name);
        let id = format!("{name}:apps/Deployment:{namespace}/{name}");
        workload["metadata"]["annotations"] = json!({"argocd.argoproj.io/tracking-id": id});
        (
            format!("/apis/apps/v1/namespaces/{namespace}/deployments"),
            applied(workload),
        )
    };
    api.create_all("argocd-controller", (from..to).map(workload));
    api.create_all(
        "argocd-server",
        (from..to).map(|index| (APPLICATIONS.into(), application(index))),
    );
}

/// The namespace and name of an Application's Deployment.
fn place(index: u32) -> (String, String) {
    (
        format!("team-{}", index / APPLICATIONS_PER_NAMESPACE),
        format!("app-{index}"),
    )
}

fn application(index: u32) -> Value {
    let (namespace, name) = place(index);
    json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": name},
        "spec": {"destination": {"name": "in-cluster", "namespace": namespace}, "source": {"path": name}},
        "status": {"sync": {"status": "Synced"}, "resources": [
            {"group": "apps", "version": "v1", "kind": "Deployment", "namespace": namespace, "name": name, "status": "Synced"}
        ]}
    })
}

fn change_statuses(api: &Api, applications: u32, is_done: &AtomicBool) {
    let (mut random, start) = (fastrand::Rng::with_seed(1), Instant::now());
    for change in (1..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
        let status = json!({"status": {"health": {"message": change.to_string()}}});
        api.patch(
            &format!("{APPLICATIONS}/{}", place(random.u32(..applications)).1),
            "argocd-controller",
            &status,
        );
        thread::sleep((Duration::from_secs(1) * change / STATUS_CHANGES_PER_SECOND).saturating_sub(start.elapsed()));
    }
}

/// One replica is what was declared.
fn time_an_edit(api: &Api, screen: &mut Screen, index: u32, replicas: u32) -> Duration {
    let (namespace, name) = place(index);
    thread::sleep(Duration::from_millis(500));
    let start = Instant::now();
    let path = format!("/apis/apps/v1/namespaces/{namespace}/deployments/{name}");
    api.patch(&path, "kubectl-edit", &json!({"spec": {"replicas": replicas}}));
    screen.terminal.wait_until("the edit is shown", |text| {
        drifted_releases(text).contains(&name) == (replicas != 1)
    });
    start.elapsed()
}

/// Each Service has a Deployment and a file. One in ten selects nothing.
pub fn services() {
    let cluster = Cluster::private();
    let (api, meter) = (Api::connect(&cluster), Meter::new(&cluster));
    let folder = cluster.folder().join("manifests");
    fs::create_dir(&folder).expect("a writable cluster folder");
    let files = format!("check -f {} -o json", folder.display());
    let commands = [
        "check -n default -o json".to_owned(),
        format!("{files} --offline"),
        files,
    ];
    let measure = |from: u32, to: u32| {
        for index in from..to {
            let text = format!("{}\n---\n{}\n", service(index), deployment(&format!("app-{index}")));
            fs::write(folder.join(format!("app-{index}.yaml")), text).expect("a writable cluster folder");
        }
        let services = (from..to).map(|index| ("/api/v1/namespaces/default/services".into(), applied(service(index))));
        let workload = |index| applied(deployment(&format!("app-{index}")));
        let workloads =
            (from..to).map(|index| ("/apis/apps/v1/namespaces/default/deployments".into(), workload(index)));
        api.create_all("kubectl-client-side-apply", services.chain(workloads));
        commands
            .each_ref()
            .map(|command| meter.kubedrift(command, 1).finding(to / 10))
    };
    let (few, many) = (size() / 2, size() * 5);
    let (small, large) = (measure(0, few), measure(few, many));
    for (position, what) in ["`check`", "`check -f --offline`", "`check -f`"]
        .into_iter()
        .enumerate()
    {
        print_growth(
            &format!("{what}, {many} Services in one namespace"),
            &large[position],
            &small[position],
        );
    }
}

fn service(index: u32) -> Value {
    let name = format!("app-{index}");
    let selected = if index.is_multiple_of(10) {
        format!("{name}-old")
    } else {
        name.clone()
    };
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name},
        "spec": {"clusterIP": "None", "selector": {"app": selected}}})
}

fn deployment(name: &str) -> Value {
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
        "spec": {"replicas": 1, "selector": {"matchLabels": {"app": name}}, "template": {
            "metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "app", "image": "app:1"}]}}}})
}

/// The object as a client-side apply sends it.
fn applied(mut manifest: Value) -> Value {
    manifest["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] =
        manifest.to_string().into();
    manifest
}

fn print_growth(what: &str, large: &Cost, small: &Cost) {
    Row::new(what, large)
        .beside("a tenth of them", small)
        .at_most(MOST_GROWTH, "its time", large.time_over(small))
        .print();
}
