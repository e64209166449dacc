//! The whole command line. Help, the man page and completions all come from this definition.

use std::env;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches};

use super::commands::{check, compare, completions, diff, explain, history, list, plan, snapshot, timeline};
use super::flags::{Desired, Global};

const EXAMPLES: &str = "\
Examples:
  kubedrift --demo                     Look around a recorded cluster
  kubedrift -n shop                    Watch one namespace
  kubedrift check cart                 Say what is wrong with a release, and why
  kubedrift diff cart 2 3 --values     Show what an upgrade changed
  kubedrift plan cart --rollback       Say what a rollback would do
  kubedrift check -f deploy/           Check manifests before you apply them

Exit status:
  0  nothing to report
  1  findings or differences
  2  it could not do the whole job; what it did find is still printed";

/// Shows what in a Kubernetes cluster differs from what was declared, why, and how to fix it.
/// With no command it opens the live terminal UI. It only ever reads from the cluster.
#[derive(clap::Parser)]
#[command(name = "kubedrift", version, verbatim_doc_comment, after_help = EXAMPLES, max_term_width = 100)]
#[command(args_override_self = true, subcommand_precedence_over_arg = true)]
pub struct CommandLine {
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
    /// List the releases, with a column of chart versions for each context
    List(list::Flags),
    /// Say what an upgrade or a rollback will do, and whether it will succeed
    Plan(plan::Flags),
    /// List a release's revisions, and what each one changed
    History(history::Flags),
    /// Show declared against live, or one revision against another
    Diff(diff::Flags),
    /// List revisions, hand edits and warning events, newest first
    Timeline(timeline::Flags),
    /// Compare two contexts or snapshots, release by release
    Compare(compare::Flags),
    /// Save the cluster's state in one file for --from, with secrets masked
    Snapshot(snapshot::Flags),
    /// Say what a rule finds, why it hurts and how to fix it
    Explain(explain::Flags),
    /// Print completions for a shell
    Completions(completions::Flags),
    /// Print the man page
    #[command(hide = true)]
    Man,
}

impl CommandLine {
    /// The process exits here after `--help` or `--version`, and with status 2 after a mistake.
    pub fn read() -> CommandLine {
        let mut definition = CommandLine::definition();
        let matches = definition.get_matches_mut();
        let mut flags = CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if let Some((_, after_command)) = matches.subcommand() {
            flags
                .global
                .namespaces
                .extend(after_command.get_many("namespaces").into_iter().flatten().cloned());
            flags
                .global
                .contexts
                .extend(after_command.get_many("contexts").into_iter().flatten().cloned());
        }
        if let Err(mistake) = flags.reconcile() {
            definition.error(ErrorKind::ArgumentConflict, mistake).exit();
        }
        flags
    }

    pub fn definition() -> clap::Command {
        let mut definition = CommandLine::command();
        // These are not global, because clap would then let those after the command replace those before it.
        let is_repeatable = |flag: &&clap::Arg| flag.get_id() == "namespaces" || flag.get_id() == "contexts";
        let repeatable: Vec<_> = definition.get_arguments().filter(is_repeatable).cloned().collect();
        definition = definition.mut_subcommands(|command| command.args(&repeatable));
        let program = env::args_os().next().unwrap_or_default();
        if Path::new(&program)
            .file_stem()
            .is_some_and(|name| name == "kubectl-drift")
        {
            let examples = EXAMPLES.replace("kubedrift", "kubectl drift");
            definition = definition.bin_name("kubectl drift").after_help(examples);
        }
        definition
    }

    /// Merges and checks the flags that may stand on either side of the command, which clap cannot do.
    fn reconcile(&mut self) -> Result<(), &'static str> {
        let CommandLine {
            inspect,
            command,
            global,
        } = self;
        if global.all_namespaces {
            global.namespaces.clear();
        }
        global.namespaces.sort_unstable();
        global.namespaces.dedup();
        let reads_several = matches!(
            command,
            Some(Command::List(_) | Command::Check(_) | Command::Timeline(_))
        );
        if global.has_several_contexts() && !reads_several {
            return Err("only list, check and timeline take several contexts");
        }
        let desired = match command {
            Some(_) if inspect.release.is_some() => return Err("the release goes after the command"),
            Some(Command::Check(check)) => {
                check.desired.files.splice(..0, inspect.files.drain(..));
                check.desired.offline |= inspect.offline;
                &check.desired
            }
            Some(Command::Plan(plan)) => {
                plan.files.splice(..0, inspect.files.drain(..));
                &Desired {
                    files: plan.files.clone(),
                    ..Desired::default()
                }
            }
            Some(_) if !inspect.files.is_empty() => return Err("-f goes with `check` or `plan`, or with no command"),
            _ => &*inspect,
        };
        let has_files = !desired.files.is_empty();
        let is_stdin = |path: &PathBuf| path.as_os_str() == "-";
        if desired.offline && !has_files {
            return Err("--offline checks files: name them with -f");
        }
        if has_files && desired.release.is_some() {
            return Err("-f takes the place of releases: give either RELEASE or -f");
        }
        if has_files && global.namespaces.len() > 1 {
            return Err("with -f, -n is the default namespace: give only one");
        }
        if usize::from(global.demo) + usize::from(global.from.is_some()) + usize::from(desired.offline) > 1 {
            return Err("give only one of --from, --demo and --offline");
        }
        if global.has_several_contexts() && (global.demo || global.from.is_some() || desired.offline) {
            return Err("several contexts do not go with --from, --demo or --offline");
        }
        if global.from.iter().any(is_stdin) && desired.files.iter().any(is_stdin) {
            return Err("-f and --from cannot both read standard input");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_agree_with_each_other() {
        CommandLine::definition().debug_assert();
    }
}
