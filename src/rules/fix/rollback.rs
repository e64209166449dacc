//! Whether applying the declared revision again is safe to propose.

use crate::diff::{Difference, Kind};
use crate::model::{Fix, Manager, Value, some_of};
use crate::rules::shared::next_apply;
use crate::rules::shared::wording::field;
use crate::rules::{Check, Compared};
use crate::sources::helm::record::Record;
use crate::sources::managers;

pub enum Rollback {
    Safe(Fix),
    /// A sentence that says what it would destroy.
    Harmful(String),
    /// There is no revision to go back to, or a controller would undo it.
    Useless,
}

impl Check<'_> {
    pub(in crate::rules) fn rollback(&self) -> Rollback {
        let declared = self.source.release.as_ref().and_then(|release| release.declared);
        declared.map_or(Rollback::Useless, |declared| self.rollback_to(declared))
    }

    pub(in crate::rules) fn rollback_to(&self, declared: &Record) -> Rollback {
        let source = self.source;
        if source.controller.is_some() && !source.is_suspended() {
            return Rollback::Useless;
        }
        let revision = declared.revision.to_string();
        let dropped = source.wanted().iter().filter(|member| declared.manifest_of(&member.key).is_none());
        let dropped: Vec<_> = dropped
            .filter(|member| member.live().is_some_and(|it| it.annotation("helm.sh/resource-policy") != Some("keep")))
            .map(|member| &member.key)
            .collect();
        if let Some(holder) = dropped.iter().find(|key| key.holds_data()) {
            return Rollback::Harmful(format!(
                "A rollback to revision {revision} would delete {holder}, and its data."
            ));
        }
        if let Some(values) = self.controllers_values(&self.declared) {
            return Rollback::Harmful(format!("A rollback to revision {revision} would overwrite {values}."));
        }
        let flags: &[&str] = if declared.server_side_apply { &["--force-conflicts"] } else { &[] };
        let names: Vec<_> = dropped.iter().map(ToString::to_string).collect();
        let deletes = if names.is_empty() { String::new() } else { format!(" and deletes {}", names.join(", ")) };
        let command = self.helm("rollback", &[&[&*revision], flags].concat());
        let effect = format!("resets all that revision {revision} declares{deletes}; pods that change restart");
        Rollback::Safe(Fix::command(command).effect(effect))
    }

    /// The values of other programs that applying these objects again would overwrite, in words.
    pub(super) fn controllers_values<'a, 'c: 'a>(
        &self,
        objects: impl IntoIterator<Item = &'a Compared<'c>>,
    ) -> Option<String> {
        let mut values = Vec::new();
        for object in objects {
            for difference in object.differences.iter().filter(|difference| difference.kind == Kind::Changed) {
                if let Some(writer) = self.overwritten_program(object, difference) {
                    values.push(format!(
                        "the {} of {}, which {writer} set",
                        field(&difference.path),
                        object.member.key
                    ));
                }
            }
        }
        (!values.is_empty()).then(|| some_of(values, 2))
    }

    fn overwritten_program(&self, object: &Compared, difference: &Difference) -> Option<String> {
        let is_patched = object.member.key.is_built_in() || self.source.release.is_none();
        if !is_patched && !self.source.is_helm_server_side() || next_apply::is_left_to_server(difference) {
            return None;
        }
        // A chart's hook may fill in with kubectl what the chart leaves empty.
        let is_filled_in = difference.path.ends_with("caBundle") && difference.declared.is_some_and(Value::is_zero);
        let counts =
            |it: &Manager| !self.source.is_applier(it) && (is_filled_in || !managers::is_interactive(&it.name));
        object.ownership.owners(&difference.live_path).actor(counts).map(|actor| actor.manager.to_string())
    }
}
