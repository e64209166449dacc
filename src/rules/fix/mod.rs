//! Writes the commands that findings propose. They are printed, never run.
//!
//! A command names its context and namespace, says when it restarts or deletes something, and never deletes data.

mod patch;

use std::borrow::Cow;

pub use patch::restore;

use super::Check;
use crate::model::{ObjectKey, SourceKind, split_api_version};
use crate::sources::helm::record::Storage;
use crate::sources::{Member, Tool};

/// The cluster that commands are aimed at.
#[derive(Default)]
pub struct Target<'a> {
    pub kubeconfig: Option<&'a str>,
    pub context: Option<&'a str>,
}

impl Target<'_> {
    fn command(&self, program: &str, namespace: &str, arguments: &[&str]) -> String {
        let context_flag = if program == "helm" { "--kube-context" } else { "--context" };
        let flags = [
            ("--kubeconfig", self.kubeconfig),
            (context_flag, self.context),
            ("-n", Some(namespace).filter(|it| !it.is_empty())),
        ];
        let flags = flags.into_iter().filter_map(|(flag, value)| Some([flag, value?])).flatten();
        [program].into_iter().chain(flags).chain(arguments.iter().copied()).map(quoted).collect::<Vec<_>>().join(" ")
    }
}

impl Check<'_> {
    /// `kubectl VERB... KIND/NAME ARGUMENTS...`
    pub(super) fn kubectl(&self, verb: &[&str], key: &ObjectKey, api_version: &str, arguments: &[&str]) -> String {
        let (group, version) = split_api_version(api_version);
        let preferred =
            self.cluster.discovery().present().and_then(|discovery| discovery.preferred(&key.group, &key.kind));
        let kind = key.kind.to_lowercase();
        let object = match preferred {
            // A field's path may differ between versions.
            Some(preferred) if preferred.api_version() != api_version => {
                format!("{kind}.{version}.{group}/{}", key.name)
            }
            _ if key.is_built_in() => format!("{kind}/{}", key.name),
            _ => format!("{kind}.{group}/{}", key.name),
        };
        self.target.command("kubectl", &key.namespace, &[verb, &[&object], arguments].concat())
    }

    pub(super) fn helm(&self, verb: &str, arguments: &[&str]) -> String {
        let id = &self.source.id;
        let is_in_config_maps =
            self.source.release.as_ref().is_some_and(|release| release.storage() == Storage::ConfigMap);
        let driver = if is_in_config_maps { "HELM_DRIVER=configmap " } else { "" };
        format!("{driver}{}", self.target.command("helm", &id.namespace, &[&[verb, &id.name], arguments].concat()))
    }

    /// Applies the declared revision again. None where that would delete data, or where a controller would undo it.
    pub(super) fn rollback(&self) -> Option<String> {
        let declared = self.source.release.as_ref()?.declared?;
        let is_dropped = |member: &&Member| !self.source.members.iter().any(|kept| kept.key == member.key);
        let dropped: Vec<_> =
            self.source.wanted().iter().filter(|member| member.live().is_some()).filter(is_dropped).collect();
        if self.source.controller.as_ref().is_some_and(|it| !it.is_suspended)
            || dropped.iter().any(|it| it.key.holds_data())
        {
            return None;
        }
        let revision = declared.revision.to_string();
        let flags: &[&str] = if declared.server_side_apply { &["--force-conflicts"] } else { &[] };
        let names: Vec<_> = dropped.iter().map(|member| member.key.to_string()).collect();
        let deletes = if names.is_empty() { String::new() } else { format!(" and deletes {}", names.join(", ")) };
        let command = self.helm("rollback", &[&[&*revision], flags].concat());
        Some(format!("{command}\n# resets all that revision {revision} declares{deletes}; pods that change restart"))
    }

    /// Has the source apply a member again, for where a command cannot carry the value.
    pub(super) fn reapply(&self, member: &Member) -> String {
        let source = self.source;
        let flux = source.definition().filter(|_| source.tool() == Some(Tool::Flux)).map(|definition| {
            let kind = definition.key.kind.to_lowercase();
            let force: &[&str] = if source.id.kind == SourceKind::Helm { &["--force"] } else { &[] };
            let is_suspended = source.controller.as_ref().is_some_and(|controller| controller.is_suspended);
            let (verb, flags) = if is_suspended { ("resume", &[][..]) } else { ("reconcile", force) };
            let command = self.target.command(
                "flux",
                &definition.key.namespace,
                &[&[verb, &kind, &definition.key.name], flags].concat(),
            );
            format!("{command}\n# applies its source again; pods that change restart")
        });
        match (source.id.kind, &source.controller) {
            (SourceKind::Kubectl, _) => {
                let manifest = self.kubectl(&["apply", "view-last-applied"], &member.key, &member.api_version, &[]);
                let apply = self.target.command("kubectl", &member.key.namespace, &["apply", "-f", "-"]);
                format!("{manifest} | {apply}\n# applies its last manifest again; pods that change restart")
            }
            (SourceKind::File, _) => "Apply the file, or change it to match the cluster.".into(),
            (_, Some(controller)) => {
                flux.unwrap_or_else(|| format!("Have {} apply its source again.", controller.title))
            }
            (_, None) => {
                self.rollback().unwrap_or_else(|| "Upgrade the release, with the same chart and values.".into())
            }
        }
    }
}

/// Quoted only where a shell would need it, so that ordinary commands stay easy to read.
fn quoted(word: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:@,+=".contains(c);
    if !word.is_empty() && !word.starts_with('=') && word.chars().all(is_plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''")).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_every_word_back_as_it_was() {
        let words = ["app=web:1.0", "", "a b", "$(id)", "it's", "`x`;y", "=ls", r#"{"a":"\n"}"#];
        let command = Target { context: Some("prod eu"), ..Target::default() }.command("kubectl", "", &words);
        assert!(command.starts_with("kubectl --context 'prod eu' app=web:1.0 ''"), "{command}");
        assert_eq!(shlex::split(&command).unwrap()[3..], words);
    }
}
