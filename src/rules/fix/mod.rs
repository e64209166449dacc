//! Writes the commands that findings propose. They are printed, never run.
//!
//! A command names its context and namespace, says when it restarts or deletes something, and never deletes data.

mod patch;
mod recreate;
mod rollback;

pub use patch::restore;
pub use recreate::recreate;
pub use rollback::Rollback;

use super::Check;
use super::shared::wording::place_to_edit;
use crate::diff::{Difference, Kind};
use crate::model::{Fix, Object, ObjectKey, shell_word, split_api_version};
use crate::sources::helm::record::Storage;
use crate::sources::profile::Reapply;
use crate::sources::{Controller, Member, Tool};

/// The cluster that commands are aimed at.
#[derive(Default)]
pub struct Target<'a> {
    pub kubeconfig: Option<&'a str>,
    pub context: Option<&'a str>,
}

impl Target<'_> {
    fn command(&self, program: &str, namespace: &str, arguments: &[&str]) -> String {
        let context_flag = if program == "helm" {
            "--kube-context"
        } else {
            "--context"
        };
        let flags = [
            ("--kubeconfig", self.kubeconfig),
            (context_flag, self.context),
            ("-n", Some(namespace).filter(|it| !it.is_empty())),
        ];
        let flags = flags
            .into_iter()
            .filter_map(|(flag, value)| Some([flag, value?]))
            .flatten();
        [program]
            .into_iter()
            .chain(flags)
            .chain(arguments.iter().copied())
            .map(shell_word)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

impl Check<'_> {
    /// Builds the command `kubectl VERB... KIND/NAME ARGUMENTS...`.
    pub(super) fn kubectl(&self, verb: &[&str], key: &ObjectKey, api_version: &str, arguments: &[&str]) -> String {
        let (group, version) = split_api_version(api_version);
        let preferred = self
            .cluster
            .discovery()
            .present()
            .and_then(|discovery| discovery.preferred(&key.group, &key.kind));
        let kind = key.kind.to_lowercase();
        let object = match preferred {
            // A field's path may differ between versions.
            Some(preferred) if preferred.api_version() != api_version => {
                format!("{kind}.{version}.{group}/{}", key.name)
            }
            _ if key.is_built_in() => format!("{kind}/{}", key.name),
            _ => format!("{kind}.{group}/{}", key.name),
        };
        self.target
            .command("kubectl", &key.namespace, &[verb, &[&object], arguments].concat())
    }

    /// Builds a kubectl command that is about no single object.
    pub(super) fn kubectl_with(&self, arguments: &[&str]) -> String {
        self.target.command("kubectl", "", arguments)
    }

    pub(super) fn helm(&self, verb: &str, arguments: &[&str]) -> String {
        let id = &self.source.id;
        let is_in_config_maps = self
            .source
            .release
            .as_ref()
            .is_some_and(|release| release.storage() == Storage::ConfigMap);
        let driver = if is_in_config_maps {
            "HELM_DRIVER=configmap "
        } else {
            ""
        };
        let words: Vec<_> = verb
            .split(' ')
            .chain([id.name.as_str()])
            .chain(arguments.iter().copied())
            .collect();
        format!("{driver}{}", self.target.command("helm", &id.namespace, &words))
    }

    /// Builds the command `flux VERB KIND NAME FLAGS...`.
    fn flux(&self, verb: &str, definition: &Object, flags: &[&str]) -> String {
        let key = &definition.key;
        self.target.command(
            "flux",
            &key.namespace,
            &[&[verb, &key.kind.to_lowercase(), &key.name], flags].concat(),
        )
    }

    pub(super) fn describe(&self, object: &Object) -> String {
        self.kubectl(&["describe"], &object.key, &object.api_version, &[])
    }

    /// The last step of a fix for a failed apply.
    pub(super) fn apply_again(&self) -> String {
        match self.source.tool() {
            Some(tool) => format!(
                "Then have {} try again. An edit to a manifest belongs in its source.",
                tool.name()
            ),
            None if self.source.release.is_some() => "Then upgrade again.".into(),
            None => "Then apply again.".into(),
        }
    }

    /// Returns a fix that has the source apply a member again, for when a command cannot carry the value.
    pub(super) fn reapply(&self, member: &Member) -> Fix {
        let source = self.source;
        match (source.profile().reapply, &source.controller) {
            (Reapply::LastApplied, _) => self.reapply_with_kubectl(member),
            (Reapply::Files, _) => Fix::prose("Apply the file, or change it to match the cluster."),
            (_, Some(controller)) => self.reapply_with_controller(controller),
            (Reapply::Rollback | Reapply::Controller, None) => match self.rollback() {
                Rollback::Safe(fix) => fix,
                Rollback::Harmful(harm) => Fix::prose(format!(
                    "Put {} back by hand, from `helm get manifest` and with Helm's labels. {harm}",
                    member.key
                )),
                Rollback::Useless => Fix::prose("Upgrade the release, with the same chart and values."),
            },
        }
    }

    fn reapply_with_kubectl(&self, member: &Member) -> Fix {
        let manifest = self.kubectl(&["apply", "view-last-applied"], &member.key, &member.api_version, &[]);
        let own = self.declared.iter().filter(|object| object.member.key == member.key);
        if let Some(values) = self.controllers_values(own) {
            return Fix::command(manifest).effect(format!(
                "shows the value to put back by hand; applying all of it would overwrite {values}"
            ));
        }
        let apply = self
            .target
            .command("kubectl", &member.key.namespace, &["apply", "-f", "-"]);
        Fix::command(format!("{manifest} | {apply}"))
            .effect("applies its last manifest again; pods that change restart")
    }

    fn reapply_with_controller(&self, controller: &Controller) -> Fix {
        let advice = format!("Have {} apply its source again.", controller.title);
        if let Some(values) = self.controllers_values(&self.declared) {
            return Fix::prose(format!("{advice} That overwrites {values}."));
        }
        match (controller.tool, controller.definition) {
            (Tool::Flux, Some(definition)) if controller.is_suspended => self.resume(definition),
            (Tool::Flux, Some(definition)) => {
                // Without the flag, Flux upgrades a release only when its chart or its values have changed.
                let force: &[&str] = if definition.key.kind == "HelmRelease" {
                    &["--force"]
                } else {
                    &[]
                };
                Fix::command(self.flux("reconcile", definition, force))
                    .effect("applies its source again; pods that change restart")
            }
            _ => Fix::prose(advice),
        }
    }

    pub(super) fn resume(&self, definition: &Object) -> Fix {
        Fix::command(self.flux("resume", definition, &[]))
            .effect("applies all that has changed in its source since it was suspended; pods that change restart")
    }
}

/// Returns the advice for another program's value. No command overwrites that, since the program may need it, and may
/// write it again.
pub fn hand_over(check: &Check, member: &Member, difference: &Difference, program: &str) -> String {
    let remedy = match difference.kind {
        Kind::Added => "add an ignore rule".into(),
        _ => format!("stop declaring it in {}", place_to_edit(check.source, member)),
    };
    format!(
        "If {program} is meant to manage this field, {remedy}. If not, stop {program} first: it may write it again."
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_every_word_back_as_it_was() {
        let words = [
            "app=web:1.0",
            "",
            "a b",
            "$(id)",
            "it's",
            "`x`;y",
            "=ls",
            r#"{"a":"\n"}"#,
        ];
        let command = Target {
            context: Some("prod eu"),
            ..Target::default()
        }
        .command("kubectl", "", &words);
        assert!(
            command.starts_with("kubectl --context 'prod eu' app=web:1.0 ''"),
            "{command}"
        );
        assert_eq!(shlex::split(&command).unwrap()[3..], words);
    }
}
