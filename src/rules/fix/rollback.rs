//! Whether applying the declared revision again is safe to propose.

use crate::diff::{Difference, Kind};
use crate::model::{Fix, Lookup, Manager, Value, some_of};
use crate::rules::data_deleted::{claims_lost_by_scaling, loses_data_when_deleted};
use crate::rules::shared::wording::field;
use crate::rules::{Check, Compared};
use crate::sources::helm::record::Record;
use crate::sources::{Member, helm, managers, proposal};

pub enum Rollback {
    Safe(Fix),
    /// A sentence that says why it would fail, or what it would destroy.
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
        let Some(newest) = source
            .release
            .as_ref()
            .and_then(|release| release.newest_record.clone().present())
        else {
            return Rollback::Useless;
        };
        if source.is_planned || source.controller.is_some() && !source.is_suspended() {
            return Rollback::Useless;
        }
        let revision = declared.revision.to_string();
        let members = proposal::rolled_back(self.cluster, &source.id, [newest, declared], declared.server_side_apply);
        let is_refused = |member: &&Member| {
            !member.is_served
                || source
                    .predict(self.cluster, member)
                    .is_some_and(|it| !it.refusals.is_empty())
        };
        if let Some(Member { key, .. }) = members.iter().find(is_refused) {
            return Rollback::Harmful(format!("A rollback to revision {revision} would fail on {key}."));
        }
        if let Some(Member { key, .. }) = members.iter().find(|it| matches!(it.live, Lookup::Unavailable(_))) {
            return Rollback::Harmful(format!(
                "What a rollback to revision {revision} would do to {key} is unknown, since it cannot be read."
            ));
        }
        if let Some(claims) = members.iter().find_map(|member| claims_lost_by_scaling(self, member)) {
            return Rollback::Harmful(format!(
                "A rollback to revision {revision} would delete the claims {claims}, and their data."
            ));
        }
        let mut dropped = helm::members(self.cluster, newest);
        dropped.retain(|member| !members.contains(&member.key) && proposal::is_deleted_when_dropped(source, member));
        if let Some(Member { key, .. }) = dropped.iter().find(|member| loses_data_when_deleted(member)) {
            return Rollback::Harmful(format!(
                "A rollback to revision {revision} would delete {key}, and its data."
            ));
        }
        if let Some(values) = self.controllers_values(&self.declared) {
            return Rollback::Harmful(format!("A rollback to revision {revision} would overwrite {values}."));
        }
        let flags: &[&str] = if declared.server_side_apply {
            &["--force-conflicts"]
        } else {
            &[]
        };
        let names: Vec<_> = dropped.iter().map(|member| member.key.to_string()).collect();
        let deletes = if names.is_empty() {
            String::new()
        } else {
            format!(" and deletes {}", names.join(", "))
        };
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
            for difference in object
                .differences
                .iter()
                .filter(|difference| difference.kind == Kind::Changed)
            {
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
        let prediction = self.source.predict(self.cluster, object.member)?;
        if difference.live_path.find(&prediction.stored) == difference.live {
            return None;
        }
        // A chart's hook may fill in with kubectl what the chart leaves empty.
        let is_filled_in = difference.path.ends_with("caBundle") && difference.declared.is_some_and(Value::is_zero);
        let counts =
            |it: &Manager| !self.source.is_applier(it) && (is_filled_in || !managers::is_interactive(&it.name));
        object
            .ownership
            .owners(&difference.live_path)
            .actor(counts)
            .map(|actor| actor.manager.to_string())
    }
}
