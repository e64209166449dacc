//! Writes the commands that findings propose. They are printed, never run.
//!
//! A command names its context and namespace, says when it restarts or deletes something, and never deletes data.

mod patch;
mod rollback;

use std::borrow::Cow;

pub use patch::restore;
pub use rollback::Rollback;

use super::Check;
use super::shared::wording::place_to_edit;
use crate::diff::{Difference, Kind};
use crate::model::{Object, ObjectKey, SourceKind, split_api_version};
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

    /// `flux VERB KIND NAME FLAGS...`
    pub(super) fn flux(&self, verb: &str, definition: &Object, flags: &[&str]) -> String {
        let key = &definition.key;
        self.target.command("flux", &key.namespace, &[&[verb, &key.kind.to_lowercase(), &key.name], flags].concat())
    }

    pub(super) fn describe(&self, object: &Object) -> String {
        self.kubectl(&["describe"], &object.key, &object.api_version, &[])
    }

    /// Has the source apply a member again, for where a command cannot carry the value.
    pub(super) fn reapply(&self, member: &Member) -> String {
        let source = self.source;
        match (source.id.kind, &source.controller) {
            (SourceKind::Kubectl, _) => self.reapply_with_kubectl(member),
            (SourceKind::File, _) => "Apply the file, or change it to match the cluster.".into(),
            (_, Some(controller)) => match (controller.definition, self.controllers_values(&self.declared)) {
                (_, Some(values)) => {
                    format!("Have {} apply its source again. That overwrites {values}.", controller.title)
                }
                (Some(definition), None) if controller.tool == Tool::Flux => self.reapply_with_flux(definition),
                _ => format!("Have {} apply its source again.", controller.title),
            },
            (_, None) => match self.rollback() {
                Rollback::Safe(command) => command,
                Rollback::Harmful(harm) => {
                    format!("Put {} back by hand, from `helm get manifest` and with Helm's labels. {harm}", member.key)
                }
                Rollback::Useless => "Upgrade the release, with the same chart and values.".into(),
            },
        }
    }

    fn reapply_with_kubectl(&self, member: &Member) -> String {
        let manifest = self.kubectl(&["apply", "view-last-applied"], &member.key, &member.api_version, &[]);
        let own = self.declared.iter().filter(|object| object.member.key == member.key);
        if let Some(values) = self.controllers_values(own) {
            return format!(
                "{manifest}\n# shows the value to put back by hand; applying all of it would overwrite {values}"
            );
        }
        let apply = self.target.command("kubectl", &member.key.namespace, &["apply", "-f", "-"]);
        format!("{manifest} | {apply}\n# applies its last manifest again; pods that change restart")
    }

    fn reapply_with_flux(&self, definition: &Object) -> String {
        if self.source.is_suspended() {
            let resume = self.flux("resume", definition, &[]);
            return format!(
                "{resume}\n# applies all that has changed in its source since it was suspended; pods restart"
            );
        }
        let force: &[&str] = if self.source.id.kind == SourceKind::Helm { &["--force"] } else { &[] };
        format!("{}\n# applies its source again; pods that change restart", self.flux("reconcile", definition, force))
    }
}

/// For another program's value. No command overwrites that, since the program may need it, and may write it again.
pub fn hand_over(check: &Check, member: &Member, difference: &Difference, program: &str) -> String {
    let remedy = match difference.kind {
        Kind::Added => "add an ignore rule".into(),
        _ => format!("stop declaring it in {}", place_to_edit(check.source, member)),
    };
    format!(
        "If {program} is meant to manage this field, {remedy}. If not, stop {program} first: it may write it again."
    )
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
