//! Times a command, and counts its memory and requests. kubedrift and its peers all go through here.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use crate::harness::{Cluster, Kubedrift, Output, User, output_of};
use crate::table::{megabytes, time};

/// Runs commands as an ordinary user, whom the API server throttles and audits, with every right.
pub struct Meter<'cluster> {
    cluster: &'cluster Cluster,
    pub user: User<'cluster>,
    kubeconfig: PathBuf,
}

pub struct Cost {
    pub time: Duration,
    pub peak_kibibytes: u32,
    pub requests: usize,
    /// The most that the server was answering at one moment.
    pub overlap: usize,
    pub output: Output,
}

pub fn runs() -> u32 {
    crate::setting("BENCH_RUNS", 5)
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

impl<'cluster> Meter<'cluster> {
    pub fn new(cluster: &'cluster Cluster) -> Self {
        let user = cluster.user().with_role("cluster-admin");
        Self {
            cluster,
            kubeconfig: user.kubeconfig().into(),
            user,
        }
    }

    pub fn through(mut self, port: u16) -> Self {
        self.kubeconfig = self.user.kubeconfig_through(port);
        self
    }

    /// Like kubectl's cache, kubedrift's is filled by the run before the timed ones.
    pub fn cache(&self) -> PathBuf {
        self.cluster.folder().join("cache")
    }

    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// The arguments are split at spaces. Requires this exit status, so that no failure passes for speed.
    pub fn kubedrift(&self, arguments: &str, status: i32) -> Cost {
        let binary = Kubedrift::binary();
        self.measure(
            &binary.to_string_lossy(),
            &arguments.split(' ').collect::<Vec<_>>(),
            status,
        )
    }

    pub fn helm(&self, arguments: &str) -> Cost {
        self.measure("helm", &arguments.split(' ').collect::<Vec<_>>(), 0)
    }

    /// `helm get manifest | kubectl diff`. Its memory is that of the larger of the two.
    ///
    /// kubectl refuses `-n` for an object that names another namespace, and finds differences in some real charts
    /// as they were installed. So the namespace is the context's, and only an error fails.
    pub fn kubectl_diff(&self, namespace: &str, release: &str) -> Cost {
        self.kubectl_diff_of(namespace, &format!("helm get manifest {release} -n {namespace}"))
    }

    /// The same for the manifests that a command prints.
    pub fn kubectl_diff_of(&self, namespace: &str, command: &str) -> Cost {
        let kubeconfig = self.kubeconfig.with_extension("peer");
        fs::copy(&self.kubeconfig, &kubeconfig).expect("a writable cluster folder");
        let kubectl = format!("kubectl --kubeconfig '{}'", kubeconfig.display());
        self.cluster.sh(&format!(
            "{kubectl} config set-context --current --namespace {namespace}"
        ));
        let pipeline = format!("{command} | {{ {kubectl} diff -f - || (($? == 1)); }}");
        self.measure("bash", &["-o", "pipefail", "-c", &pipeline], 0)
    }

    fn measure(&self, program: &str, arguments: &[&str], status: i32) -> Cost {
        let memory = self.cluster.folder().join("peak-memory");
        let requests_before = self.user.requests().len();
        assert!(
            Path::new(GNU_TIME).exists(),
            "the benchmark needs {GNU_TIME}: install the package `time`"
        );
        let mut counted = self.command(GNU_TIME);
        counted
            .args(["--quiet", "--format=%M", "--output"])
            .arg(&memory)
            .arg(program)
            .args(arguments);
        let output = output_of(&mut counted).exits(status);
        thread::sleep(Duration::from_millis(200)); // A request is audited just after it is answered.
        let requests = self.user.requests().split_off(requests_before);
        let open_at = |moment| {
            requests
                .iter()
                .filter(|it| (it.received..it.answered).contains(&moment))
                .count()
        };
        let overlap = requests
            .iter()
            .map(|request| open_at(request.received))
            .max()
            .unwrap_or(0);
        let peak_kibibytes = fs::read_to_string(memory)
            .ok()
            .and_then(|text| text.trim().parse().ok());

        let mut bare = self.command(program);
        bare.args(arguments)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let times = (0..runs()).map(|_| {
            let start = Instant::now();
            assert_eq!(
                bare.status().expect("a program that ran before").code(),
                Some(status),
                "{bare:?}"
            );
            start.elapsed()
        });
        Cost {
            time: median(times.collect()),
            peak_kibibytes: peak_kibibytes.expect("a size"),
            requests: requests.len(),
            overlap,
            output,
        }
    }

    fn command(&self, program: &str) -> Command {
        let mut command = self.cluster.command(program);
        command
            .env("KUBECONFIG", &self.kubeconfig)
            .env("XDG_CONFIG_HOME", self.cluster.folder())
            .env("XDG_CACHE_HOME", self.cache());
        command
    }
}

const GNU_TIME: &str = "/usr/bin/time";

impl Cost {
    pub fn time_over(&self, other: &Self) -> f64 {
        self.time.div_duration_f64(other.time)
    }

    pub fn memory_over(&self, other: &Self) -> f64 {
        f64::from(self.peak_kibibytes) / f64::from(other.peak_kibibytes)
    }

    /// Requires that the JSON report has this many alarms.
    #[track_caller]
    pub fn finding(self, alarms: u32) -> Self {
        let report = self.output.json();
        let findings = report["findings"].as_array().expect("a list of findings");
        let found = findings.iter().filter(|finding| finding["severity"] != "info").count();
        assert_eq!(found, alarms as usize, "the number of alarms");
        self
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{}, {}, {} requests",
            time(self.time),
            megabytes(self.peak_kibibytes),
            self.requests
        )
    }
}
