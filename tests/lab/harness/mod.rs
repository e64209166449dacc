//! What a test is written with: clusters, namespaces, users, the binary and a terminal.
//!
//! A test is a plain function that panics on failure, and so does every helper here, with what it saw.
//!
//! ```ignore
//! pub fn tests() -> Vec<Trial> {
//!     [tests![demo_opens], tests_on_every_pair![deleted_object_is_missing]].into_iter().flatten().collect()
//! }
//!
//! fn demo_opens() {
//!     Kubedrift::new(["--demo"]).terminal(80, 24).wait_for("Releases");
//! }
//!
//! fn deleted_object_is_missing(pair: Pair) {
//!     let cluster = Cluster::shared_for(pair);
//!     let namespace = cluster.namespace("deleted");
//!     namespace.sh("release web <<<'{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}'; k delete cm web");
//!     let report = namespace.kubedrift(["check", "-n", namespace.name(), "-o", "json"]).run().exits(1).json();
//!     assert_eq!(report["findings"][0]["rule"], "drift-missing");
//! }
//! ```

mod cluster;
mod kubedrift;
mod namespace;
mod process;
mod terminal;
mod tools;
mod user;

use std::num::NonZero;
use std::process::ExitCode;
use std::thread;

pub use cluster::Cluster;
pub use kubedrift::Kubedrift;
pub use libtest_mimic::Trial;
pub use namespace::Namespace;
pub use process::{Output, eventually, output_of};
pub use terminal::{Terminal, key};
pub use tools::{Pair, script, tool};
pub use user::{Request, User};

/// Runs the tests that the command line selects, then stops the clusters that they shared.
/// Without a filter, those are the tests of the usual pair of versions and those that name no pair.
pub fn run(mut tests: Vec<Trial>) -> ExitCode {
    let mut arguments = libtest_mimic::Arguments::from_args();
    if arguments.filter.is_none() {
        let other_pairs: Vec<_> = Pair::all()[1..].iter().map(Pair::to_string).collect();
        tests.retain(|test| !other_pairs.iter().any(|pair| test.name().contains(pair)));
    }
    // A test spends part of its time waiting for a server, so two for each core keep them busy.
    arguments
        .test_threads
        .get_or_insert_with(|| thread::available_parallelism().map_or(1, NonZero::get) * 2);
    let conclusion = libtest_mimic::run(&arguments, tests);
    Cluster::stop_shared();
    conclusion.exit_code()
}

/// Makes a test of a function. The crate's name is left out of `module`, as the standard harness does.
pub fn test(module: &str, name: &str, body: impl FnOnce() + Send + 'static) -> Trial {
    let module = module.split_once("::").map_or(module, |(_, inner)| inner);
    Trial::test(format!("{module}::{name}"), || {
        body();
        Ok(())
    })
}

/// Lists functions of no arguments as tests, named `module::function`.
#[macro_export]
macro_rules! tests {
    ($($function:ident),* $(,)?) => {
        vec![$($crate::harness::test(module_path!(), stringify!($function), $function)),*]
    };
}

/// Lists functions of a [`Pair`] as one test for each pair, named `module::pair::function`.
#[macro_export]
macro_rules! tests_on_every_pair {
    ($($function:ident),* $(,)?) => {
        $crate::harness::Pair::all()
            .iter()
            .flat_map(|&pair| [$(
                $crate::harness::test(module_path!(), &format!("{pair}::{}", stringify!($function)), move || $function(pair))
            ),*])
            .collect::<Vec<_>>()
    };
}
