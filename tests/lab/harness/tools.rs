//! The versions that the lab runs, and where their binaries are.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fmt};

use super::output_of;

/// A Kubernetes version and the Helm version that installs into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pair {
    pub kubernetes: &'static str,
    pub helm: &'static str,
}

impl Pair {
    pub const HELM_3: Self = Self {
        kubernetes: "1.34.3",
        helm: "3.19.0",
    };
    pub const HELM_4: Self = Self {
        kubernetes: "1.34.3",
        helm: "4.2.0",
    };
    pub const OLD: Self = Self {
        kubernetes: "1.18.8",
        helm: "3.9.0",
    };

    /// The three pairs above or, with `LAB_BIN`, the one pair that is in that folder.
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Pair>> = LazyLock::new(|| match env::var_os("LAB_BIN") {
            None => vec![Pair::HELM_3, Pair::HELM_4, Pair::OLD],
            Some(_) => vec![Pair {
                kubernetes: version_of(&tool("kubernetes-server").join("kube-apiserver"), &["--version"]),
                helm: version_of(&tool("kubernetes-helm").join("helm"), &["version", "--short"]),
            }],
        });
        &ALL
    }

    /// The pair for a test that does not depend on versions.
    pub fn usual() -> Self {
        Self::all()[0]
    }
}

/// As in a test's name: `k8s_1_34_helm_3`.
impl fmt::Display for Pair {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let leading = |version: &str, parts| version.split('.').take(parts).collect::<Vec<_>>().join("_");
        write!(
            formatter,
            "k8s_{}_helm_{}",
            leading(self.kubernetes, 2),
            leading(self.helm, 1)
        )
    }
}

/// The `bin` folder of a conda-forge `PACKAGE=VERSION`, which is installed on first use.
pub fn tool(package: &str) -> PathBuf {
    output_of(Command::new(script("cluster")).args(["tool", package]))
        .exits(0)
        .stdout
        .trim_end()
        .into()
}

/// One of the lab's scripts: `cluster`, `argocd`, `populate` or `prelude.sh`.
pub fn script(name: &str) -> PathBuf {
    scripts().join(name)
}

pub(super) fn scripts() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lab/bin")
}

fn version_of(program: &Path, arguments: &[&str]) -> &'static str {
    let printed = output_of(Command::new(program).args(arguments)).exits(0).stdout;
    let version = printed
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .find(|word| word.contains('.'));
    version
        .unwrap_or_else(|| panic!("{} printed no version: {printed}", program.display()))
        .to_owned()
        .leak()
}
