//! One side of a comparison: a copy of what its sources hold, which outlives the session that read them.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::diff::edits::{self, Edit};
use crate::diff::{self, Kind, Ownership};
use crate::mask::{Secrets, Text};
use crate::model::{Lookup, Manager, Object, ObjectKey, Path, SourceId, Str, Value};
use crate::query::context::Context;
use crate::sources::helm::record::Chart;
use crate::sources::{Member, Source, argocd};
use crate::view::{Gap, Overview};

/// One side of a comparison. It holds secrets, and shows them to nothing but the comparison.
pub struct ComparedSide {
    pub(super) name: Text,
    pub(super) releases: BTreeMap<SourceId, ComparedRelease>,
    /// The namespaces that this side covers. The list is empty if it covers all of them.
    pub(super) namespaces: Vec<Text>,
    pub(super) gaps: Vec<Gap>,
    /// Whether a gap may hide whole releases.
    pub(super) may_lack_releases: bool,
    /// When a snapshot or a dump was taken.
    pub(super) recorded: Option<Timestamp>,
    pub(super) shows_secrets: bool,
}

pub(super) struct ComparedRelease {
    /// The release's chart and status, by name.
    pub facts: Vec<(&'static str, String)>,
    pub chart: Option<Chart>,
    /// The release's values, or `None` if there are none or they are unknown.
    pub values: Option<Value>,
    /// The deployed revision's number and time, which no other record shares.
    pub record: Option<(u32, Timestamp)>,
    /// The namespace that the release is installed into.
    pub home: Str,
    /// The release's objects, by key, with the release's own namespace left out.
    pub objects: BTreeMap<ObjectKey, Lookup<Object>>,
    /// Whether all that the release declares is known.
    pub is_whole: bool,
    /// Every Secret, as declared and as live.
    secrets: Vec<(ObjectKey, Value)>,
    /// The release's HelmRelease or the like, which says where its values come from. It is null if there is none.
    definition: Value,
}

impl ComparedSide {
    /// Copies the sources of a settled overview.
    pub fn take(context: &Context, name: Text, overview: &Overview) -> ComparedSide {
        let is_a_sources = |gap: &Gap| {
            overview
                .sources
                .iter()
                .any(|source| source.gaps.contains(gap) && source.revision.is_some())
        };
        ComparedSide {
            name,
            releases: overview
                .sources
                .iter()
                .map(|view| (view.id.clone(), ComparedRelease::of(&context.source(&view.id))))
                .collect(),
            namespaces: overview.namespaces.clone(),
            gaps: overview.gaps.clone(),
            may_lack_releases: !overview.gaps.iter().all(is_a_sources),
            recorded: context.options.identity.recorded,
            shows_secrets: context.options.show_secrets,
        }
    }
}

impl ComparedRelease {
    pub fn chart_name(&self) -> Option<Text> {
        let (_, chart) = self.facts.iter().find(|(name, _)| *name == "chart")?;
        Some(Text::name(chart))
    }

    fn of(source: &Source) -> ComparedRelease {
        let record = source.release.as_ref().and_then(|release| release.declared);
        let application = source.application();
        // Two clusters may have synced the same manifests at different commits, so what they ask for is compared.
        let asked = application.and_then(|it| argocd::Origin::of(it.body.get("spec")));
        let chart = record
            .map(|record| record.chart.to_string())
            .or(asked.map(|origin| origin.to_string()))
            .or(source.chart.clone());
        let facts = [
            ("appVersion", record.map(|record| record.chart.app_version.to_string())),
            ("chart", chart),
            ("status", source.status.map(|status| status.to_string())),
        ];
        let home = record.map_or(&source.id.namespace, |record| &record.namespace);
        let object = |member: &Member| {
            let namespace = if member.key.namespace == *home {
                Str::default()
            } else {
                member.key.namespace.clone()
            };
            (
                ObjectKey {
                    namespace,
                    ..member.key.clone()
                },
                member
                    .live
                    .clone()
                    .map(|live| without_bookkeeping(source, member, live)),
            )
        };
        let secrets = source
            .all_members()
            .filter(|member| member.key.is_secret())
            .flat_map(|member| {
                std::iter::once(member.body())
                    .chain(member.live().map(|live| &live.body))
                    .map(|body| (member.key.clone(), body.clone()))
            });
        ComparedRelease {
            facts: facts
                .into_iter()
                .filter_map(|(name, fact)| Some((name, fact.filter(|it| !it.is_empty())?)))
                .collect(),
            chart: record.map(|record| Chart {
                template_digests: BTreeMap::new(),
                ..record.chart.clone()
            }),
            values: record
                .map(|record| record.values.clone())
                .or(application.map(|it| argocd::values(it.body.get("spec")))),
            record: record.and_then(|record| Some((record.revision, record.deployed?))),
            home: home.clone(),
            objects: source.all_members().map(object).collect(),
            is_whole: source.gaps.is_empty() && source.unchecked.is_none(),
            secrets: secrets.collect(),
            definition: source
                .definition()
                .map(|definition| definition.body.clone())
                .unwrap_or_default(),
        }
    }

    pub fn teach(&self, secrets: &mut Secrets) {
        let values = self.values.as_ref().unwrap_or(&Value::Null);
        secrets.learn_values(values);
        secrets.learn_merged_values(&self.definition, values);
        let live = self
            .objects
            .values()
            .filter_map(|live| live.as_ref().present())
            .map(|live| (&live.key, &live.body));
        for (key, body) in live.chain(self.secrets.iter().map(|(key, body)| (key, body))) {
            secrets.learn_object(key, body);
        }
    }
}

/// Whether a program's addition here is one that controllers make by design. Elsewhere the program may be a script.
fn is_left_to_controllers(member: &Member, path: &Path) -> bool {
    let declared = member.declared.as_ref().map_or(&Value::Null, |declared| &declared.body);
    let is_empty_shell = |field| path.is_under(field) && declared.get(field).is_zero();
    // OpenShift gives each ServiceAccount a pull secret with a random name.
    let is_generated = || {
        member
            .live()
            .is_some_and(|live| live.body.get("imagePullSecrets").to_string().contains("-dockercfg-"))
    };
    path.is_under("metadata")
        || is_empty_shell("data")
        || is_empty_shell("rules")
        || path.is_under("imagePullSecrets") && is_generated()
}

/// Leaves out what controllers have added: their annotations, generated keys and aggregated rules.
fn without_bookkeeping(source: &Source, member: &Member, live: &Object) -> Object {
    let is_controller = |it: &Manager| it.subresource.is_empty() && source.is_controller(it);
    let mut copy = live.clone();
    if live.managers.iter().any(is_controller) {
        let ownership = Ownership::of(live);
        let added = member
            .differences()
            .into_iter()
            .filter(|it| it.kind == Kind::Added && is_left_to_controllers(member, &it.path));
        let theirs = added.flat_map(|addition| diff::credited(&member.key, addition, &ownership, &is_controller));
        let undone: Vec<_> = theirs.map(|it| Edit::new(it.live_path, it.live, it.declared)).collect();
        copy.body = edits::applied(&live.body, &undone);
    }
    copy
}
