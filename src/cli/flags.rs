//! The flags that every command shares. Help, the man page and completions all come from these definitions.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::error::ErrorKind;
use clap::{ColorChoice, CommandFactory, FromArgMatches, ValueEnum, ValueHint};

use super::commands::{check, compare, completions, diff, explain, history, snapshot, timeline};
use super::duration;
use super::release::Release;
use crate::model::Str;

const EXAMPLES: &str = "\
Examples:
  kubedrift --demo                     Look around a recorded cluster
  kubedrift -n shop                    Watch one namespace
  kubedrift check cart                 Say what is wrong with a release, and why
  kubedrift diff cart 2 3 --values     Show what an upgrade changed
  kubedrift check -f deploy/           Catch a fault before the apply

Exit status:
  0  nothing to report
  1  findings or differences
  2  it could not do the whole job; what it did find is still printed";

/// Shows what in a Kubernetes cluster differs from what was declared, why, and how to fix it.
/// With no command it opens the live terminal UI. It only ever reads from the cluster.
#[derive(clap::Parser)]
#[command(name = "kubedrift", version, verbatim_doc_comment, after_help = EXAMPLES, max_term_width = 100)]
#[command(args_override_self = true, subcommand_precedence_over_arg = true)]
pub struct Flags {
    #[command(flatten)]
    pub inspect: Desired,
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub global: Global,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check once, and print each finding with its cause and fix
    Check(check::Flags),
    /// List a release's revisions, and what each one changed
    History(history::Flags),
    /// Show declared against live, or one revision against another
    Diff(diff::Flags),
    /// List revisions, hand edits and warning events, newest first
    Timeline(timeline::Flags),
    /// Compare two contexts or snapshots, release by release
    Compare(compare::Flags),
    /// Save what it sees, with secrets masked, in one file for --from
    Snapshot(snapshot::Flags),
    /// Say what a rule finds, why it hurts and how to fix it
    Explain(explain::Flags),
    /// Print completions for a shell
    Completions(completions::Flags),
    /// Print the man page
    #[command(hide = true)]
    Man,
}

/// Whose desired state to hold the cluster against.
#[derive(Clone, Default, clap::Args)]
pub struct Desired {
    /// Only this release: NAME, NAMESPACE/NAME or KIND:NAMESPACE/NAME
    #[arg(conflicts_with = "files")]
    pub release: Option<Release>,
    /// Take the desired state from files, folders or - (standard input)
    #[arg(short = 'f', long = "filename", value_name = "PATH", num_args = 1..)]
    pub files: Vec<PathBuf>,
    /// With -f: use no cluster, and run the rules that need none
    #[arg(long)]
    pub offline: bool,
}

#[derive(Clone, clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Global {
    /// Only releases stored in or installed into this namespace; repeatable. With -f, the default namespace
    #[arg(short, long = "namespace", value_name = "NAME", value_delimiter = ',', value_parser = namespace)]
    #[arg(help_heading = CLUSTER, display_order = 0)]
    pub namespaces: Vec<Str>,
    /// All namespaces, and a gap where that is forbidden [default: all or, where forbidden, the context's]
    #[arg(short = 'A', long, global = true, help_heading = CLUSTER)]
    pub all_namespaces: bool,
    /// The kubeconfig to use [default: $KUBECONFIG, then ~/.kube/config]
    #[arg(long, value_name = "FILE", global = true, help_heading = CLUSTER)]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use
    #[arg(long, value_name = "NAME", global = true, help_heading = CLUSTER)]
    pub context: Option<String>,
    /// Impersonate this user
    #[arg(long = "as", value_name = "USER", global = true, help_heading = CLUSTER)]
    pub impersonate: Option<String>,
    /// How long to wait for one request, as in 30s or 2m; 0 waits for ever
    #[arg(long, value_name = "DURATION", value_parser = duration::timeout, global = true, help_heading = CLUSTER)]
    pub request_timeout: Option<Duration>,
    /// Read a snapshot or kubectl dumps in place of a cluster: a file, a folder or -
    #[arg(long, value_name = "PATH", global = true, help_heading = CLUSTER)]
    pub from: Option<PathBuf>,
    /// Use the built-in recorded cluster
    #[arg(long, global = true, help_heading = CLUSTER)]
    pub demo: bool,

    /// Ignore rules [default: ~/.config/kubedrift/config.yaml]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, global = true, help_heading = OUTPUT)]
    pub config: Option<PathBuf>,
    /// Do not mask secrets
    #[arg(long, global = true, help_heading = OUTPUT)]
    pub show_secrets: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t, global = true, help_heading = OUTPUT)]
    pub color: ColorChoice,
    /// Draw with ASCII only [default: where the locale is not UTF-8]
    #[arg(long, global = true, help_heading = OUTPUT)]
    pub ascii: bool,
    /// Append a log of requests and errors to this file, with secrets masked
    #[arg(long, value_name = "FILE", global = true, help_heading = OUTPUT)]
    pub log_file: Option<PathBuf>,
}

const CLUSTER: &str = "Cluster";
const OUTPUT: &str = "Output";

#[derive(Clone, Copy, clap::Args)]
pub struct Output {
    /// The report's format
    #[arg(short = 'o', long = "output", value_name = "FORMAT", default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
}

impl Flags {
    /// Exits on a mistake, with status 2, and after `--help` or `--version`.
    pub fn read() -> Flags {
        let mut definition = Flags::definition();
        let matches = definition.get_matches_mut();
        let mut flags = Flags::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if let Some((_, after_command)) = matches.subcommand() {
            flags.global.namespaces.extend(after_command.get_many("namespaces").into_iter().flatten().cloned());
        }
        if let Err(mistake) = flags.reconcile() {
            definition.error(ErrorKind::ArgumentConflict, mistake).exit();
        }
        flags
    }

    pub fn definition() -> clap::Command {
        let mut definition = Flags::command();
        // Were `-n` global, those after the command would replace those before it.
        let namespaces = definition.get_arguments().find(|flag| flag.get_id() == "namespaces").cloned();
        definition = definition.mut_subcommands(|command| command.args(&namespaces));
        let program = env::args_os().next().unwrap_or_default();
        if Path::new(&program).file_stem().is_some_and(|name| name == "kubectl-drift") {
            let examples = EXAMPLES.replace("kubedrift", "kubectl drift");
            definition = definition.bin_name("kubectl drift").after_help(examples);
        }
        definition
    }

    /// Checks what clap cannot: flags that may stand on either side of the command.
    fn reconcile(&mut self) -> Result<(), &'static str> {
        let Flags { inspect, command, global } = self;
        if global.all_namespaces {
            global.namespaces.clear();
        }
        global.namespaces.sort_unstable();
        global.namespaces.dedup();
        let desired = match command {
            Some(_) if inspect.release.is_some() => return Err("the release goes after the command"),
            Some(Command::Check(check)) => {
                check.desired.files.splice(..0, inspect.files.drain(..));
                check.desired.offline |= inspect.offline;
                &check.desired
            }
            Some(_) if !inspect.files.is_empty() => return Err("-f goes with `check`, or with no command"),
            _ => &*inspect,
        };
        let has_files = !desired.files.is_empty();
        let is_stdin = |path: &PathBuf| path.as_os_str() == "-";
        let mistakes = [
            (desired.offline && !has_files, "--offline checks files: name them with -f"),
            (has_files && desired.release.is_some(), "-f takes the place of releases: give either RELEASE or -f"),
            (has_files && global.namespaces.len() > 1, "with -f, -n is the default namespace: give only one"),
            (
                usize::from(global.demo) + usize::from(global.from.is_some()) + usize::from(desired.offline) > 1,
                "give only one of --from, --demo and --offline",
            ),
            (
                global.from.iter().any(is_stdin) && desired.files.iter().any(is_stdin),
                "-f and --from cannot both read standard input",
            ),
        ];
        mistakes.into_iter().find(|(is_made, _)| *is_made).map_or(Ok(()), |(_, mistake)| Err(mistake))
    }
}

/// The name goes into request paths, and one that cannot exist would look like an empty namespace.
pub fn namespace(name: &str) -> Result<Str, &'static str> {
    let is_legal = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if (1..=63).contains(&name.len()) && name.chars().all(is_legal) {
        Ok(name.into())
    } else {
        Err("a namespace has 1 to 63 lower-case letters, digits and dashes")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_agree_with_each_other() {
        Flags::definition().debug_assert();
    }
}
