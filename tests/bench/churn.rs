//! The UI under 100 changes a second: its memory, its keys, and whether it ends on the truth.

use std::collections::BTreeSet;
use std::thread;
use std::time::{Duration, Instant};

use crate::api::Api;
use crate::fleet::{Fleet, Release};
use crate::interface::print_keys;
use crate::screen::{Screen, drifted_releases};
use crate::table::{Row, megabytes};

const SAMPLES: u32 = 10;

pub fn churn(fleet: &Fleet) {
    let span = Duration::from_secs(crate::setting("BENCH_CHURN_SECONDS", 600).into());
    let meter = fleet.meter();
    let mut screen = Screen::open(&meter);
    screen.wait_until_checked(fleet.releases, fleet.drifted());
    let api = Api::connect(&fleet.cluster);
    let targets: Vec<_> = (0..fleet.releases)
        .map(Release)
        .filter(|release| !release.is_drifted())
        .take(100)
        .collect();

    let (mut memory, mut keys) = (Vec::new(), Vec::new());
    let start = Instant::now();
    let changes = thread::scope(|scope| {
        let writer = scope.spawn(|| keep_changing(&api, &targets, span));
        for sample in 1..=SAMPLES {
            while start.elapsed() < span * sample / SAMPLES {
                keys.extend(screen.toggle_help());
                thread::sleep(Duration::from_millis(250));
            }
            memory.push(screen.kibibytes("VmRSS"));
        }
        writer.join().expect("every change to be accepted")
    });

    let report = meter.user.kubedrift(["check", "-A", "-o", "json"]).run().json();
    let findings = report["findings"].as_array().expect("a list of findings").iter();
    let alarms = findings.filter(|finding| finding["severity"] != "info");
    let truth: BTreeSet<_> = alarms
        .filter_map(|alarm| alarm["source"]["name"].as_str().map(String::from))
        .collect();
    let rows = u16::try_from(truth.len() + 60).expect("fewer releases than a terminal has rows");
    // The list has scrolled along with the cursor's row.
    let agrees = screen
        .terminal
        .resize(160, rows)
        .send("g")
        .comes_to(Duration::from_secs(5), |it| drifted_releases(it) == truth);
    let shown = screen.terminal.text();
    for &release in &targets {
        api.scale(release, 1);
    }

    let what = format!(
        "UI: memory through {} s of {:.0} changes a second",
        span.as_secs(),
        f64::from(changes) / span.as_secs_f64()
    );
    let samples: Vec<_> = memory.iter().copied().map(megabytes).collect();
    let (middle, last) = (memory[memory.len() / 2 - 1], memory[memory.len() - 1]);
    Row::new(what, samples.join(", "))
        .at_most(1.05, "from halfway to the end", f64::from(last) / f64::from(middle))
        .print();
    print_keys("during that", keys);
    Row::new(
        "UI: the state after that",
        format!("{} releases drifted", drifted_releases(&shown).len()),
    )
    .beside("a fresh `check`", truth.len())
    .target("the same releases", agrees)
    .print();
    assert!(agrees, "the UI and a fresh check disagree: {truth:?}\n{shown}");
}

/// Scales a release every 10 ms, each time to a new count, and returns how many it did.
fn keep_changing(api: &Api, targets: &[Release], span: Duration) -> u32 {
    let mut random = fastrand::Rng::with_seed(1);
    let mut replicas = vec![1; targets.len()];
    let (start, mut changes) = (Instant::now(), 0);
    while start.elapsed() < span {
        let chosen = random.usize(..targets.len());
        replicas[chosen] = replicas[chosen] % 3 + 1;
        api.scale(targets[chosen], replicas[chosen]);
        changes += 1;
        thread::sleep((Duration::from_millis(10) * changes).saturating_sub(start.elapsed()));
    }
    changes
}
