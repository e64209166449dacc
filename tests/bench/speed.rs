//! Measures the real binary beside helm and kubectl on real API servers, and prints a Markdown table.
//!
//! `cargo bench -- [SECTION...]`. It fails on a wrong answer, never on a slow one. `docs/development.md` lists
//! the settings.

#[path = "../lab/harness/mod.rs"]
pub mod harness;

mod api;
mod charts;
mod churn;
mod commands;
mod delay;
mod fleet;
mod growth;
mod interface;
mod links;
mod measure;
mod screen;
mod shapes;
mod sofka;
mod table;

use std::env;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::sync::LazyLock;

use fleet::Fleet;

/// Most sections share one big cluster, which takes minutes to fill and so is made only if one of them runs.
type BigCluster = LazyLock<Fleet>;

type Section = (&'static str, fn(&BigCluster));

const SECTIONS: &[Section] = &[
    ("check", |fleet| commands::whole_cluster(fleet)),
    ("release", |fleet| commands::one_release(fleet)),
    ("latency", |fleet| links::latency(fleet)),
    ("link-small", |_| links::small_cluster()),
    ("link-big", |fleet| links::big_cluster(fleet)),
    ("timeline", |fleet| commands::timeline(fleet)),
    ("compare", |fleet| commands::compare(fleet)),
    ("ui", |fleet| interface::whole_cluster(fleet)),
    ("churn", |fleet| churn::churn(fleet)),
    ("long-diff", |_| shapes::long_diff()),
    ("record", |_| shapes::big_record()),
    ("findings", |_| shapes::many_findings()),
    ("kinds", |_| shapes::many_kinds()),
    ("charts", |_| charts::own_charts()),
    ("applications", |_| growth::applications()),
    ("services", |_| growth::services()),
    ("scaling", |fleet| commands::scaling(fleet)),
];

fn main() -> ExitCode {
    let (flags, chosen): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|word| word.starts_with('-'));
    if !flags.iter().any(|flag| flag == "--bench") {
        return ExitCode::SUCCESS; // `cargo test --all-targets` runs this program too.
    }
    let names: Vec<_> = SECTIONS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = chosen.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!(
            "error: there is no section {unknown:?}. Choose from: {}",
            names.join(", ")
        );
        return ExitCode::FAILURE;
    }

    table::print_heading();
    let fleet: BigCluster = LazyLock::new(Fleet::big);
    let mut status = ExitCode::SUCCESS;
    for (name, section) in SECTIONS
        .iter()
        .filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|it| it == name))
    {
        // One broken section must not cost the figures of the others.
        if panic::catch_unwind(AssertUnwindSafe(|| section(&fleet))).is_err() {
            table::Row::new(format!("Section `{name}`"), "**broke off**").print();
            status = ExitCode::FAILURE;
        }
    }
    status
}

/// The number of releases in the big cluster. Every other size is in proportion to it.
fn size() -> u32 {
    setting("BENCH_SIZE", 1000)
}

fn setting(name: &str, default: u32) -> u32 {
    let Ok(text) = env::var(name) else { return default };
    text.parse()
        .ok()
        .filter(|&number| number > 0)
        .unwrap_or_else(|| panic!("{name}={text} is no positive number"))
}
