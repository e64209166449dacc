//! The commands, on clusters of many releases.

use crate::fleet::{Fleet, Release};
use crate::harness::output_of;
use crate::measure::{Cost, Meter};
use crate::table::{Row, megabytes, time};

pub fn whole_cluster(fleet: &Fleet) {
    let (check, helm) = (fleet.check(), fleet.helm_list());
    Row::new(format!("`check -A`, {} releases", fleet.releases), check)
        .beside("`helm list -A --max 0`", helm)
        .at_least(8.0, "as fast", helm.time_over(check))
        .print();
    Row::new("Its peak memory", megabytes(check.peak_kibibytes))
        .beside("helm", megabytes(helm.peak_kibibytes))
        .at_most(0.1, "helm's", check.memory_over(helm))
        .print();
}

pub fn one_release(fleet: &Fleet) {
    for (size, release) in [("a small release", Release(0)), ("a large release", fleet.largest())] {
        release_beside_peers(&fleet.meter(), size, &release.namespace(), &release.name(), 0);
    }
}

/// `history`, `check` and `diff` of one release that has this many alarms.
pub fn release_beside_peers(meter: &Meter, what: &str, namespace: &str, name: &str, alarms: u32) {
    let arguments = format!("{name} -n {namespace}");
    let history = format!("history {arguments}");
    let (ours, helm) = (meter.kubedrift(&history, 0), meter.helm(&history));
    Row::new(format!("`history`, {what}"), &ours)
        .beside("`helm history`", &helm)
        .at_least(2.0, "as fast", helm.time_over(&ours))
        .print();

    let status = (alarms > 0).into();
    let peer = meter.kubectl_diff(namespace, name);
    let check = meter
        .kubedrift(&format!("check {arguments} -o json"), status)
        .finding(alarms);
    for (command, ours) in [
        ("check", check),
        ("diff", meter.kubedrift(&format!("diff {arguments}"), status)),
    ] {
        Row::new(format!("`{command}`, {what}"), &ours)
            .beside("`helm get manifest | kubectl diff`", &peer)
            .at_least(3.0, "as fast", peer.time_over(&ours))
            .print();
    }
}

pub fn timeline(fleet: &Fleet) {
    beside_checks(fleet, "`timeline -A`", &fleet.meter().kubedrift("timeline -A", 0), 1);
}

pub fn compare(fleet: &Fleet) {
    let meter = fleet.meter();
    let mut second_context = fleet.cluster.command("kubectl");
    second_context.env("KUBECONFIG", meter.kubeconfig());
    output_of(second_context.args([
        "config",
        "set-context",
        "twin",
        "--cluster=lab",
        "--user",
        meter.user.name(),
    ]))
    .exits(0);
    beside_checks(
        fleet,
        "`compare` of two contexts",
        &meter.kubedrift("compare lab twin", 0),
        2,
    );

    let snapshot = meter.kubedrift("snapshot --force bench.kdsnap", 0);
    let bytes = fleet
        .cluster
        .folder()
        .join("bench.kdsnap")
        .metadata()
        .expect("a snapshot")
        .len();
    Row::new(format!("`snapshot`, which takes {} kB", bytes / 1000), snapshot).print();
    let offline = meter.kubedrift("check --from bench.kdsnap -o json", (fleet.drifted() > 0).into());
    Row::new("`check --from` that snapshot", offline.finding(fleet.drifted())).print();
    beside_checks(
        fleet,
        "`compare` of it and a context",
        &meter.kubedrift("compare bench.kdsnap lab", 0),
        2,
    );
}

fn beside_checks(fleet: &Fleet, what: &str, cost: &Cost, sides: u8) {
    Row::new(what, cost)
        .beside("`check -A`", time(fleet.check().time))
        .at_most(
            2.0,
            "a check of each side",
            cost.time_over(fleet.check()) / f64::from(sides),
        )
        .print();
}

pub fn scaling(fleet: &Fleet) {
    let few = (fleet.releases / 10).max(1);
    let first_release = |fleet: &Fleet| {
        fleet
            .meter()
            .kubedrift(&format!("check {} -n {}", Release(0).name(), Release(0).namespace()), 0)
    };
    // Each cluster is gone before the next is filled.
    let measured = |releases, revisions| {
        let fleet = Fleet::populate(releases, revisions);
        (fleet.check_with(&fleet.meter()), first_release(&fleet))
    };
    let (small, one_of_few) = measured(few, 10);
    Row::new(format!("`check -A`, {few} releases of 10 revisions"), &small).print();
    // Ten times the revisions add only their metadata to what a check needs.
    growth(
        &format!("{few} releases of 100 revisions"),
        &measured(few, 100).0,
        &small,
        2.0,
    );
    let factor = f64::from(fleet.releases) / f64::from(few);
    growth(
        &format!("{} releases of 10 revisions", fleet.releases),
        fleet.check(),
        &small,
        factor,
    );
    let many = fleet.releases * 5;
    let (huge, one_of_many) = measured(many, 10);
    growth(&format!("{many} releases of 10 revisions"), &huge, fleet.check(), 5.0);
    Row::new(format!("`check` of one release among {many}"), &one_of_many)
        .beside(&format!("among {few}"), &one_of_few)
        .target("no more requests", one_of_many.requests <= one_of_few.requests)
        .print();
}

fn growth(what: &str, larger: &Cost, smaller: &Cost, bound: f64) {
    let (time, memory) = (larger.time_over(smaller), larger.memory_over(smaller));
    Row::new(format!("`check -A`, {what}"), larger)
        .beside("the size below", smaller)
        .target(
            format!("at most {bound}x; time is {time:.1}x, memory {memory:.1}x"),
            time.max(memory) <= bound,
        )
        .print();
}
