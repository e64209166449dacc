//! Tests of the real binary, most of them against a real API server driven by the real helm and kubectl.
//!
//! They are one program, so that they link once and share their clusters. A module lists its tests in a
//! `tests()` function, and is named twice below. `docs/development.md` has the guide.

pub mod harness;

mod answers;
mod cases;
mod churn;
mod cli;
mod faults;
mod faults_feed;
mod feed;
mod feed_reader;
mod gitops;
mod harness_itself;
mod kubeconfigs;
mod oracle;
mod plans;
mod proxy;
mod proxy_tunnel;
mod recordings;
mod rights;
mod running;
mod secrets;
mod ui;
mod yaml_reader;

use std::process::ExitCode;

fn main() -> ExitCode {
    #[rustfmt::skip]
    let suites = [
        answers::tests(),
        cases::tests(),
        faults::tests(),
        faults_feed::tests(),
        feed::tests(),
        cli::tests(),
        churn::tests(),
        gitops::tests(),
        harness_itself::tests(),
        kubeconfigs::tests(),
        oracle::tests(),
        plans::tests(),
        rights::tests(),
        running::tests(),
        secrets::tests(),
        recordings::tests(),
        ui::tests(),
        yaml_reader::tests(),
    ];
    harness::run(suites.into_iter().flatten().collect())
}
