//! One source of desired state, whatever its kind, with each declared object beside its live counterpart.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::Tool;
use super::helm::Release;
use super::profile::Profile;
use super::witness::Witness;
use super::{Cluster, Member, Members, managers};
use crate::model::{
    Cause, Declared, Gap, Lookup, Manager, Object, ObjectKey, RevisionStatus, SourceId, SourceStatus, Str, Unavailable,
    Value, some_of,
};

#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Source<'c> {
    pub id: SourceId,
    pub revision: Option<u32>,
    pub status: Option<SourceStatus>,
    pub chart: Option<String>,
    pub app_version: Option<Str>,
    pub applied: Option<Timestamp>,
    pub controller: Option<Controller<'c>>,
    /// What is declared: the newest deployed revision or, with none, the newest.
    pub members: Members<'c>,
    /// Whether `members` come from a deployed revision, rather than one that never finished.
    pub is_deployed: bool,
    /// Later revisions that failed or are pending, oldest first.
    pub attempts: Vec<Attempt<'c>>,
    /// Objects of the next apply that are not meant to last. They have no live side.
    pub hooks: Vec<Member<'c>>,
    /// Live objects that bear the source's marks, though it does not declare them.
    pub surplus: Vec<&'c Object>,
    /// Whether `surplus` is wanted.
    pub seeks_orphans: bool,
    /// Whether `members` are a revision that a plan proposes.
    pub is_planned: bool,
    /// Files that configure a tool and are no manifests, such as `fleet.yaml`.
    pub settings: &'c [Declared],
    pub failure: Option<Failure>,
    pub witness: Witness,
    pub release: Option<Release<'c>>,
    /// Whether Helm's records of the release are gone, though its objects run on.
    pub has_lost_records: bool,
    /// Why the objects were not checked, where that is no gap: they are on another cluster, say.
    pub unchecked: Option<String>,
    pub gaps: Vec<Gap>,
    /// What limits the check, though no right would lift that limit.
    pub notes: Vec<String>,
    /// The workloads that the last check of a running session found failing.
    pub failing_before: Vec<ObjectKey>,
}

pub struct Attempt<'c> {
    pub revision: u32,
    pub status: RevisionStatus,
    pub members: Members<'c>,
}

/// What applies the source on people's behalf.
pub struct Controller<'c> {
    pub tool: Tool,
    /// The controller's title, as in `Flux HelmRelease flux-system/cart`.
    pub title: String,
    /// The controller's own object, or `None` if only its marks can be seen.
    pub definition: Option<&'c Object>,
    pub is_suspended: bool,
}

/// A failure of the latest apply.
#[derive(Default)]
pub struct Failure {
    pub revision: Option<u32>,
    pub time: Option<Timestamp>,
    /// Each tool's own words, under a heading such as "Helm said".
    pub said: Vec<(&'static str, String)>,
    /// Whether the tool is trying again.
    pub is_retrying: bool,
    /// The Flux source that cannot be fetched, where nothing else has failed.
    pub broken_origin: Option<(ObjectKey, Str)>,
}

impl<'c> Source<'c> {
    pub(super) fn new(id: SourceId) -> Self {
        Source {
            id,
            revision: None,
            status: None,
            chart: None,
            app_version: None,
            applied: None,
            controller: None,
            members: Members::default(),
            is_deployed: true,
            attempts: Vec::new(),
            hooks: Vec::new(),
            surplus: Vec::new(),
            seeks_orphans: true,
            is_planned: false,
            settings: &[],
            failure: None,
            witness: Witness::default(),
            release: None,
            has_lost_records: false,
            unchecked: None,
            gaps: Vec::new(),
            notes: Vec::new(),
            failing_before: Vec::new(),
        }
    }

    /// What the next apply will most likely send.
    pub fn wanted(&self) -> &Members<'c> {
        self.attempts.last().map_or(&self.members, |attempt| &attempt.members)
    }

    /// The members of every revision that may have reached the cluster, newest first.
    pub fn all_members(&self) -> impl Iterator<Item = &Member<'c>> {
        self.attempts
            .iter()
            .rev()
            .flat_map(|attempt| &attempt.members)
            .chain(&self.members)
    }

    pub fn declares(&self, key: &ObjectKey) -> bool {
        self.members.contains(key) || self.attempts.iter().any(|attempt| attempt.members.contains(key))
    }

    /// The user's values for what the next apply will send.
    pub fn values(&self) -> &'c Value {
        self.release
            .as_ref()
            .and_then(Release::wanted)
            .map_or(&Value::Null, |record| &record.values)
    }

    /// Whether this is a release that Helm applies server-side, as Helm 4 does.
    pub fn is_helm_server_side(&self) -> bool {
        self.release
            .as_ref()
            .and_then(Release::wanted)
            .is_some_and(|record| record.server_side_apply)
    }

    pub fn profile(&self) -> &'static Profile {
        self.id.kind.profile()
    }

    /// Whether the source has yet to be applied.
    pub fn is_proposed(&self) -> bool {
        self.is_planned || self.id.kind.is_proposed()
    }

    /// The Argo CD Application that is this source, where it can be read.
    pub fn application(&self) -> Option<&'c Object> {
        if self.tool() == Some(Tool::ArgoCd) {
            self.definition()
        } else {
            None
        }
    }

    pub fn tool(&self) -> Option<Tool> {
        self.controller.as_ref().map(|controller| controller.tool)
    }

    /// The name of the tool that applies the source.
    pub fn applier(&self) -> &'static str {
        self.tool().map_or(self.profile().tool, Tool::name)
    }

    pub fn is_suspended(&self) -> bool {
        self.controller
            .as_ref()
            .is_some_and(|controller| controller.is_suspended)
    }

    pub fn definition(&self) -> Option<&'c Object> {
        self.controller.as_ref()?.definition
    }

    /// Whether the manager is the tool that applies this source.
    pub fn is_applier(&self, manager: &Manager) -> bool {
        (self.profile().is_applier)(manager) || self.release.as_ref().is_some_and(|it| it.was_written_by(manager))
    }

    /// Whether the manager stands for someone who went around the source.
    pub fn is_hand_edit(&self, manager: &Manager) -> bool {
        managers::is_persons_tool(&manager.name) && !self.is_applier(manager)
    }

    pub fn is_controller(&self, manager: &Manager) -> bool {
        !self.is_applier(manager) && !managers::is_persons_tool(&manager.name)
    }

    /// Adds the gap that a failed look-up leaves. `advice` says what it costs, and what to do.
    pub(super) fn add_gap(&mut self, cluster: &dyn Cluster, why: &Arc<Unavailable>, what: String, advice: String) {
        cluster.mark_reported(why);
        let gap = Gap {
            what,
            reason: why.reason.clone(),
            advice: Some(advice),
        };
        if !self.gaps.contains(&gap) {
            self.gaps.push(gap);
        }
    }

    /// Adds a gap or a note for a source that a controller has marked, and whose own object, of that `kind`, cannot be
    /// had.
    pub(super) fn add_unseen_definition(&mut self, cluster: &dyn Cluster, kind: &str, definition: &Lookup<&Object>) {
        let cost = if self.release.is_some() {
            "a change that is held back, or that fails before Helm runs, cannot be seen"
        } else {
            "a deleted object, a failed sync or a change that is held back cannot be seen"
        };
        match definition {
            Lookup::Unavailable(why) if why.cause == Cause::Forbidden => {
                let advice = format!("Without it, {cost}. Ask for list and watch on {kind}s in all namespaces.");
                self.add_gap(cluster, why, format!("the {kind} of {}", self.id), advice);
            }
            Lookup::Absent => {
                self.notes
                    .push(format!("The {kind} of some objects is not on this cluster, so {cost}."));
            }
            _ => {}
        }
    }

    /// Adds a gap for the members whose live side cannot be read, one for each kind, namespace and reason.
    pub(super) fn note_what_is_out_of_reach(&mut self, cluster: &dyn Cluster) {
        if matches!(cluster.discovery(), Lookup::Absent) {
            return;
        }
        let mut groups = BTreeMap::<_, Vec<&str>>::new();
        for member in self.all_members() {
            if let Lookup::Unavailable(why) = &member.live {
                cluster.mark_reported(why);
                let names = groups.entry((
                    &member.key.kind,
                    &member.key.namespace,
                    &why.reason,
                    why.cause == Cause::Forbidden,
                ));
                names.or_default().push(&member.key.name);
            }
        }
        let gaps: Vec<_> = groups
            .into_iter()
            .map(|((kind, namespace, reason, is_forbidden), mut names)| {
                names.sort_unstable();
                names.dedup();
                let place = if namespace.is_empty() {
                    String::new()
                } else {
                    format!(" in namespace \"{namespace}\"")
                };
                let ask = if is_forbidden {
                    " Ask for get, list and watch on that kind."
                } else {
                    ""
                };
                Gap {
                    what: format!("{kind} {}{place}", some_of(names.into_iter().map(String::from), 3)),
                    reason: reason.clone(),
                    advice: Some(format!("{} declares it, and it was not compared.{ask}", self.id)),
                }
            })
            .collect();
        self.gaps.extend(gaps);
    }
}
