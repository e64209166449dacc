//! What a user sees when the server is down, silent or half broken, and what the server sees of the user.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use kubedrift::feed::live::Mode;
use rustix::process::Signal;

use crate::feed_reader::Reader;
use crate::harness::{Cluster, Output, Trial, eventually, key};
use crate::proxy::{Action, Proxy};
use crate::tests;

/// A release `web` of one ConfigMap, `settings`.
pub const INSTALL: &str =
    "release web <<<'{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: b}}'";

const STALE_WITHIN: Duration = Duration::from_secs(15);

pub fn tests() -> Vec<Trial> {
    tests![
        stopped_server_is_stale_and_then_the_view_converges,
        silent_server_is_stale_and_then_the_view_converges,
        check_gives_up_on_a_server_that_falls_silent,
        check_of_an_unavailable_kind_is_a_gap_and_no_alarm,
        answer_that_is_not_the_servers_is_a_gap_and_no_alarm,
        earlier_record_out_of_reach_is_a_gap,
        view_recovers_by_itself_from_answers_that_are_not_the_servers,
        check_rides_out_throttling_and_cut_answers,
        check_is_not_fooled_by_a_watch_cache_that_lags,
        broken_aggregated_api_leaves_the_check_complete,
        audit_log_holds_nothing_but_reads,
    ]
}

fn stopped_server_is_stale_and_then_the_view_converges() {
    outage(Cluster::stop, "connection refused", Cluster::start);
}

fn silent_server_is_stale_and_then_the_view_converges() {
    outage(Cluster::freeze, "does not answer", Cluster::thaw);
}

fn outage(begin: fn(&Cluster), reason: &str, end: fn(&Cluster)) {
    let cluster = Cluster::private();
    let namespace = cluster.namespace("outage");
    namespace.sh(INSTALL);
    let mut terminal = namespace.kubedrift(["-A"]).terminal(160, 24);
    terminal.wait_for("web-1.0.0").wait_for("LIVE");
    begin(&cluster);
    assert!(
        terminal.comes_to(STALE_WITHIN, |screen| screen.contains("STALE")),
        "{}",
        terminal.text()
    );
    terminal
        .wait_for(reason)
        .send("?")
        .wait_until_gone("web-1.0.0")
        .send(key::ESC)
        .wait_for("web-1.0.0");

    // kubedrift is held still, so that it gets no event for these changes.
    terminal.signal(Signal::STOP);
    end(&cluster);
    namespace.sh(&format!(
        "helm uninstall web --namespace $NS; {}",
        INSTALL.replace("web", "api")
    ));
    terminal.signal(Signal::CONT);
    terminal
        .wait_for("api-1.0.0")
        .wait_until_gone("web-1.0.0")
        .wait_for("LIVE");
}

/// Runs `check -o json` on a healthy release, through a proxy with the given faults.
fn check_through(set_up: impl FnOnce(&Proxy), arguments: &[&str]) -> (Output, Duration) {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("check");
    namespace.sh(INSTALL);
    let (user, proxy) = (
        cluster.user().with_role_in("cluster-admin", namespace.name()),
        Proxy::to(&cluster),
    );
    set_up(&proxy);
    let check = user
        .kubedrift(["check", "-o", "json", "-n", namespace.name()])
        .args(arguments);
    let started = Instant::now();
    (
        check.kubeconfig(user.kubeconfig_through(proxy.port())).run(),
        started.elapsed(),
    )
}

fn check_gives_up_on_a_server_that_falls_silent() {
    let hang = |proxy: &Proxy| {
        proxy.rule(|head| {
            if head.contains("/version") {
                Action::Pass
            } else {
                Action::Hang
            }
        });
    };
    let (output, took) = check_through(hang, &["--request-timeout", "3s"]);
    output.exits(2).says("no answer for 3s");
    assert!(took < Duration::from_secs(6), "{took:?}");
}

fn check_of_an_unavailable_kind_is_a_gap_and_no_alarm() {
    let (output, _) = check_through(|proxy| proxy.on("/configmaps", usize::MAX, || Action::Refuse(503)), &[]);
    let report = output.exits(2).says("503").json();
    assert_eq!(
        (&report["complete"], &report["sources"][0]["name"]),
        (&false.into(), &"web".into())
    );
    assert_eq!(report["findings"], serde_json::json!([]));
}

/// As from a proxy that lets only some paths through, or that answers with its login page.
fn answer_that_is_not_the_servers_is_a_gap_and_no_alarm() {
    let faults: [(_, fn() -> Action); 5] = [
        ("/secrets", || Action::Refuse(404)),
        ("/configmaps", || Action::Refuse(404)),
        ("/serviceaccounts", || Action::Refuse(200)),
        ("/secrets/sh.helm", || Action::Refuse(200)),
        ("GET /api ", || Action::Answer(serde_json::json!({}))),
    ];
    for (path, action) in faults {
        let report = check_through(|proxy| proxy.on(path, usize::MAX, action), &["web"])
            .0
            .exits(2)
            .json();
        assert_eq!(
            (&report["complete"], &report["findings"]),
            (&false.into(), &serde_json::json!([])),
            "{path}"
        );
    }
}

fn earlier_record_out_of_reach_is_a_gap() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("earlier");
    namespace.sh(&format!("{INSTALL}; {INSTALL}"));
    let (user, proxy) = (
        cluster.user().with_role_in("cluster-admin", namespace.name()),
        Proxy::to(&cluster),
    );
    proxy.on("web.v1?", usize::MAX, || Action::Refuse(200));
    let mut check = user
        .kubedrift(["check", "-n", namespace.name()])
        .kubeconfig(user.kubeconfig_through(proxy.port()));
    check.run().exits(2).says("revision 1 of release");
}

fn view_recovers_by_itself_from_answers_that_are_not_the_servers() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("intercepted");
    namespace.sh(INSTALL);
    let (user, proxy) = (
        cluster.user().with_role_in("cluster-admin", namespace.name()),
        Proxy::to(&cluster),
    );
    proxy.rule(|head| match head {
        _ if head.contains("/secrets") => Action::Refuse(404),
        _ if head.contains("/configmaps") => Action::Refuse(200),
        _ => Action::Pass,
    });
    let command = user
        .kubedrift(["-n", namespace.name()])
        .kubeconfig(user.kubeconfig_through(proxy.port()));
    let mut terminal = command.terminal(160, 24);
    terminal.wait_for("PARTIAL");
    proxy.rule(|_| Action::Pass);
    terminal.wait_for("1 of 1 object matches").wait_until_gone("PARTIAL");
}

fn check_rides_out_throttling_and_cut_answers() {
    let mut seen = HashMap::<String, usize>::new();
    let each_fault_once = move |head: &str| {
        let tries = seen.entry(head.to_owned()).or_default();
        *tries += 1;
        match *tries {
            1 if head.contains("/secrets") => Action::Refuse(429),
            1 => Action::Refuse(503),
            2 if !head.contains("/version") => Action::Cut(400),
            _ => Action::Pass,
        }
    };
    let report = check_through(|proxy| proxy.rule(each_fault_once), &[])
        .0
        .exits(0)
        .json();
    assert_eq!(report["sources"][0]["objects"], 1);
}

/// The proxy turns each list from the cache into one from before the edit, and lets no watch make up for it.
fn check_is_not_fooled_by_a_watch_cache_that_lags() {
    let cluster = Cluster::private();
    cluster.sh(INSTALL);
    let before = cluster.sh("kubectl create configmap mark -o 'jsonpath={.metadata.resourceVersion}'");
    cluster.sh(r#"kubectl patch configmap settings --patch '{"data": {"a": "edited"}}'"#);
    let (user, proxy) = (cluster.user().with_role("cluster-admin"), Proxy::to(&cluster));
    let lagging = format!("resourceVersion={before}&resourceVersionMatch=Exact").leak();
    proxy.rule(|head| {
        if head.contains("watch=true") {
            Action::Hang
        } else {
            Action::Rewrite("resourceVersion=0", lagging)
        }
    });
    let check = || {
        user.kubedrift(["check", "-A"])
            .kubeconfig(user.kubeconfig_through(proxy.port()))
            .run()
    };
    check().exits(1).says("edited");
    assert_eq!(proxy.count("resourceVersion=0"), 0);

    cluster.sh(
        r#"printf '{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s%s"}}' {1..250} |
        kubectl create --validate=false -f -"#,
    );
    check().exits(1).says("edited");
    assert!(
        proxy.count("resourceVersion=0") > 0,
        "so many Secrets are too many for etcd"
    );
}

fn broken_aggregated_api_leaves_the_check_complete() {
    let cluster = Cluster::private();
    let namespace = cluster.namespace("aggregated");
    namespace.sh(INSTALL);
    namespace.sh("kubectl create -f - <<<'---
           {apiVersion: apiregistration.k8s.io/v1, kind: APIService,
           metadata: {name: v1beta1.metrics.k8s.io}, spec: {group: metrics.k8s.io, version: v1beta1,
           groupPriorityMinimum: 100, versionPriority: 100, service: {namespace: default, name: absent}}}'");
    eventually("the group is known to be broken", || {
        let mut reader = Reader::open(cluster.kubeconfig(), Mode::Once);
        reader
            .discover()
            .broken_groups
            .iter()
            .any(|(group, _)| group == "metrics.k8s.io")
    });
    let report = cluster.kubedrift(["check", "-A", "-o", "json"]).run().exits(0).json();
    assert_eq!(report["sources"][0]["name"], "web");
}

fn audit_log_holds_nothing_but_reads() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("audit");
    namespace.sh(INSTALL);
    let user = cluster.user().with_role("cluster-admin");
    for command in [&["check"][..], &["history", "web"], &["diff", "web"]] {
        user.kubedrift(["-n", namespace.name()]).args(command).run().exits(0);
    }
    let mut terminal = user.kubedrift(["-n", namespace.name()]).terminal(160, 24);
    terminal.wait_for("web-1.0.0");
    eventually("the watches are logged", || {
        user.requests().iter().any(|request| request.verb == "watch")
    });
    let verbs: BTreeSet<_> = user.requests().into_iter().map(|request| request.verb).collect();
    assert_eq!(Vec::from_iter(verbs), ["get", "list", "watch"]);
}
