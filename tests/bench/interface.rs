//! The UI on a cluster of many releases: loading, keys, a change, and rest.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::api::Api;
use crate::fleet::{Fleet, Release};
use crate::harness::key;
use crate::measure::{Meter, median, runs};
use crate::screen::{Screen, TABS, drifted_releases};
use crate::sofka;
use crate::table::{Row, megabytes, time};

pub fn whole_cluster(fleet: &Fleet) {
    let meter = fleet.meter();
    loading(fleet, &meter);

    let mut screen = Screen::open(&meter);
    screen.wait_until_listed(fleet.releases);
    let mut while_loading = Vec::new();
    while !screen.is_checked(fleet.releases, fleet.drifted()) && while_loading.len() < 10_000 {
        while_loading.extend(screen.toggle_help());
        thread::sleep(Duration::from_millis(20));
    }
    print_keys("while loading", while_loading);
    screen.wait_until_checked(fleet.releases, fleet.drifted());

    change(fleet, &mut screen);
    idle(&meter, &screen, "", thread::sleep);
    idle(&meter, &screen, ", while 50 pods a second change", |span| {
        churn_pods(fleet, span);
    });
    memory(fleet, &screen, "UI: peak memory on the first screen");
    panes(&mut screen);
    memory(fleet, &screen, "UI: peak memory after every pane");
}

fn loading(fleet: &Fleet, meter: &Meter) {
    let helm = fleet.helm_list().time;
    let (listed, checked) = (0..runs())
        .map(|_| {
            let mut screen = Screen::open(meter);
            (
                screen.wait_until_listed(fleet.releases),
                screen.wait_until_checked(fleet.releases, fleet.drifted()),
            )
        })
        .unzip();
    let listed = median(listed);
    Row::new(format!("UI: all {} releases listed", fleet.releases), time(listed))
        .beside("`helm list -A --max 0`", time(helm))
        .at_least(30.0, "sooner", helm.div_duration_f64(listed))
        .print();
    let checked = median(checked);
    let row = Row::new("UI: all of them checked", time(checked));
    let peer: Option<Vec<_>> = (0..runs())
        .map(|_| sofka::time_to_list(meter, fleet.releases))
        .collect();
    match peer.map(median) {
        Some(peer) => row
            .beside("sofka lists them", time(peer))
            .at_least(3.0, "sooner", peer.div_duration_f64(checked))
            .print(),
        None => row.beside("sofka", "not installed").print(),
    }
}

/// Timed from before the write is sent, so the API server's own work is counted too.
fn change(fleet: &Fleet, screen: &mut Screen) {
    let (api, release) = (Api::connect(&fleet.cluster), Release(1));
    api.scale(release, 1); // Opens the connection.
    let times = [2, 1].repeat(10).into_iter().map(|replicas| {
        thread::sleep(Duration::from_millis(200));
        let start = Instant::now();
        api.scale(release, replicas);
        let is_shown = |text: &str| drifted_releases(text).contains(&release.name()) == (replicas != 1);
        screen.terminal.wait_until("the change is shown", is_shown);
        start.elapsed()
    });
    print_times(
        "UI: a change, from its write to the screen",
        times.collect(),
        Duration::from_millis(100),
    );
}

fn idle(meter: &Meter, screen: &Screen, circumstance: &str, wait: impl FnOnce(Duration)) {
    let span = Duration::from_secs(crate::setting("BENCH_IDLE_SECONDS", 30).into());
    thread::sleep(Duration::from_secs(2));
    let counters = || {
        (
            screen.processor_time(),
            screen.terminal.bytes().len(),
            meter.user.requests(),
        )
    };
    let (used_before, bytes_before, requests_before) = counters();
    wait(span);
    let (used, bytes, requests) = counters();
    let percent = used.saturating_sub(used_before).div_duration_f64(span) * 100.0;
    let others = requests[requests_before.len()..]
        .iter()
        .filter(|request| request.verb != "watch");
    let mut paths: Vec<_> = others
        .map(|request| request.uri.split('?').next().unwrap_or_default())
        .collect();
    let count = paths.len();
    paths.sort_unstable();
    paths.dedup();
    let only_probes = paths
        .iter()
        .all(|path| ["/livez", "/readyz", "/healthz", "/version", "/api"].contains(path));
    let written = bytes - bytes_before;
    let measured = format!("{percent:.2}% of a core, {written} bytes drawn, {count} requests but watches {paths:?}");
    Row::new(format!("UI: idle for {} s{circumstance}", span.as_secs()), measured)
        .target("under 1%, and only a liveness probe", percent < 1.0 && only_probes)
        .print();
}

/// Changes a pod's status every 20 ms.
fn churn_pods(fleet: &Fleet, span: Duration) {
    let (api, start, mut changes) = (Api::connect(&fleet.cluster), Instant::now(), 0);
    while start.elapsed() < span {
        let pod = Release(changes % fleet.releases).pod(changes / fleet.releases % 10);
        let status = json!({"status": {"message": format!("change {changes} at {start:?}")}});
        api.patch(&format!("{pod}/status"), "kubelet", &status);
        changes += 1;
        thread::sleep((Duration::from_millis(20) * changes).saturating_sub(start.elapsed()));
    }
}

fn panes(screen: &mut Screen) {
    let (mut switches, mut opened) = (Vec::new(), Instant::now());
    for tab in TABS {
        // Until there are rows, a key has nothing to move.
        screen.wait_until_filled();
        Row::new(format!("UI: {tab} filled"), time(opened.elapsed())).print();
        print_keys(&format!("in {tab}"), screen.scroll());
        screen.rest();
        opened = Instant::now();
        switches.extend(screen.press(key::TAB));
    }
    print_keys("to the next tab", switches);

    let mut openings = Vec::new();
    for key in [key::ENTER, "H", "d", "y", "v", "t"] {
        screen.rest();
        openings.extend(screen.press(key));
        screen.rest();
        screen.press(key::ESC);
    }
    print_keys("opening a release's panes", openings);

    let typed = "/app-0001".split_inclusive(|_| true).filter_map(|key| {
        screen.rest();
        screen.press(key)
    });
    print_keys("typing a filter", typed.collect());
}

fn memory(fleet: &Fleet, screen: &Screen, what: &str) {
    let (ours, helm) = (screen.kibibytes("VmHWM"), fleet.helm_list().peak_kibibytes);
    Row::new(what, megabytes(ours))
        .beside("helm", megabytes(helm))
        .at_most(0.1, "helm's", f64::from(ours) / f64::from(helm))
        .print();
}

pub fn print_keys(place: &str, times: Vec<Duration>) {
    print_times(&format!("UI: a key, {place}"), times, Duration::from_millis(16));
}

pub fn print_times(what: &str, mut times: Vec<Duration>, target: Duration) {
    times.sort();
    let Some(&worst) = times.last() else {
        return Row::new(what, "nothing to time").print();
    };
    let (count, high) = (times.len(), times[times.len() * 95 / 100]);
    Row::new(
        what,
        format!(
            "median {}, 95% {}, worst {} of {count}",
            time(median(times)),
            time(high),
            time(worst)
        ),
    )
    .target(format!("all within {} ms", target.as_millis()), worst <= target)
    .print();
}
