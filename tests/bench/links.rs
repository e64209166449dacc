//! Every command and pane, near the server and far from it, and many contexts at once.

use std::time::{Duration, Instant};

use crate::delay::Link;
use crate::fleet::{Fleet, Release};
use crate::harness::{Cluster, key};
use crate::measure::Meter;
use crate::screen::{Screen, TABS};
use crate::table::{Row, time};

const DISTANT: Link = Link {
    round_trip: Duration::from_millis(50),
    megabits: None,
};
const SLOW: Link = Link {
    round_trip: Duration::from_millis(100),
    megabits: Some(10),
};
const CONTEXTS: usize = 10;

pub fn latency(fleet: &Fleet) {
    let port = DISTANT.to(fleet.cluster.port());
    let (near, far) = (fleet.check(), fleet.check_with(&fleet.meter().through(port)));
    Row::new("`check -A`, 50 ms added to each round trip", &far)
        .beside("without", time(near.time))
        .at_most(3.0, "as long", far.time_over(near))
        .print();
    Row::new("Its requests that the server had at once", far.overlap)
        .target("more than 1, and at most 122", (2..=122).contains(&far.overlap))
        .print();
}

/// One namespace's worth of releases.
pub fn small_cluster() {
    let fleet = Fleet::populate(20, 10);
    everything(&fleet, true);
    contexts(&fleet);
}

/// Whatever reads all 10,000 records would take minutes over the slow link, and is left out there.
pub fn big_cluster(fleet: &Fleet) {
    everything(fleet, false);
}

fn everything(fleet: &Fleet, is_small: bool) {
    let meters = [fleet.meter(), fleet.meter().through(SLOW.to(fleet.cluster.port()))];
    let release = format!("{} -n {}", Release(0).name(), Release(0).namespace());
    let drifted = (fleet.drifted() > 0).into();
    let mut commands = ["history", "check", "diff", "timeline", "plan"]
        .map(|command| (format!("{command} {release}"), 0))
        .to_vec();
    commands.push((format!("plan {release} --rollback"), 0));
    commands.extend([("check -A", drifted), ("list -A", 0)].map(|(words, status)| (words.to_owned(), status)));
    if is_small {
        let others = [
            "list -A --unmanaged",
            "timeline -A",
            "compare lab lab",
            "snapshot --force bench.kdsnap",
        ];
        commands.extend(others.map(|words| (words.to_owned(), 0)));
    }
    let size = format!("{} releases", fleet.releases);
    for (words, status) in commands {
        let [near, far] = meters.each_ref().map(|meter| meter.kubedrift(&words, status));
        Row::new(format!("`{words}`, {size}"), near)
            .beside("at 10 Mbit/s and 100 ms", far)
            .print();
    }
    if is_small {
        let history = format!("history {release}");
        for (peer, [near, far]) in [
            (
                "helm list -A",
                meters.each_ref().map(|meter| meter.helm("list -A --max 0")),
            ),
            ("helm history", meters.each_ref().map(|meter| meter.helm(&history))),
            (
                "kubectl diff",
                meters
                    .each_ref()
                    .map(|it| it.kubectl_diff(&Release(0).namespace(), &Release(0).name())),
            ),
        ] {
            Row::new(format!("The peer `{peer}`, {size}"), near)
                .beside("at 10 Mbit/s and 100 ms", far)
                .print();
        }
    }
    let [near, far] = meters.each_ref().map(|meter| panes(fleet, meter));
    for ((pane, near), (_, far)) in near.into_iter().zip(far) {
        Row::new(format!("UI: {pane}, {size}"), time(near))
            .beside("at 10 Mbit/s and 100 ms", time(far))
            .print();
    }
}

/// How long the first screen, each tab and a release's own panes take to fill.
fn panes(fleet: &Fleet, meter: &Meter) -> Vec<(&'static str, Duration)> {
    let mut screen = Screen::open(meter);
    let mut times = vec![
        ("all listed", screen.wait_until_listed(fleet.releases)),
        (
            "all checked",
            screen.wait_until_checked(fleet.releases, fleet.drifted()),
        ),
    ];
    let tabs = TABS[1..].iter().map(|tab| (*tab, key::TAB));
    let others = [
        ("Unmanaged", "U"),
        ("a release's History", "\x1bH"),
        ("a rollback's plan", "jP"),
    ];
    for (pane, keys) in tabs.chain(others) {
        screen.rest();
        let start = Instant::now();
        screen.press(keys);
        screen.wait_until_filled();
        times.push((pane, start.elapsed()));
    }
    times
}

/// Each context has a link and a user of its own. They lead to one server, which shares the cores with kubedrift.
fn contexts(fleet: &Fleet) {
    let meter = fleet.meter();
    for number in 0..CONTEXTS {
        add_context(&fleet.cluster, &meter, &format!("far-{number}"));
    }
    let (alone, all) = (
        meter.kubedrift("list --context far-0", 0),
        meter.kubedrift("list --context far-*", 0),
    );
    Row::new(format!("`list` of {CONTEXTS} contexts, each 50 ms away"), &all)
        .beside("one alone", &alone)
        .at_most(1.5, "as long", all.time_over(&alone))
        .print();
}

fn add_context(cluster: &Cluster, meter: &Meter, name: &str) {
    let (port, user) = (DISTANT.to(cluster.port()), cluster.user().with_role("cluster-admin"));
    let user = user.name();
    cluster.sh(&format!(
        "export KUBECONFIG='{}'
        kubectl config set-cluster {name} --server https://127.0.0.1:{port} --certificate-authority ca.crt
        kubectl config set-credentials {user} --token {user}-token
        kubectl config set-context {name} --cluster {name} --user {user}",
        meter.kubeconfig().display()
    ));
}
