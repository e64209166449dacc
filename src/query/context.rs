//! All that a check or an answer is computed from.

use std::sync::Arc;

use super::check::Results;
use super::{NoAnswer, Result};
use crate::mask::{Mask, Secrets};
use crate::model::{Finding, Lookup, Object, SourceId};
use crate::rules::{self, Target};
use crate::sources::files::FileSet;
use crate::sources::helm::record::Record;
use crate::sources::{self, Cluster, Source, Tool, argocd, helm};
use crate::state::journal::{Entry, Journal};
use crate::state::{Options, Reader, Topic};
use crate::view;

pub struct Context<'s> {
    pub cluster: Reader<'s>,
    pub options: &'s Options,
    pub journal: &'s Journal,
    pub files: Option<&'s FileSet>,
    pub results: &'s Results,
}

impl Context<'_> {
    pub fn source(&self, id: &SourceId) -> Source<'_> {
        sources::resolve(&self.cluster, id, self.files)
    }

    /// What the source's check found. The rules run here only where no check has settled.
    pub fn findings(&self, source: &Source) -> Arc<[Finding]> {
        self.cluster.read(&Topic::Findings(Some(&source.id)));
        let settled = self
            .results
            .get(&source.id)
            .and_then(|checked| checked.findings.clone());
        settled.unwrap_or_else(|| self.run_rules(source))
    }

    pub(super) fn run_rules(&self, source: &Source) -> Arc<[Finding]> {
        let mut findings = rules::check(&self.cluster, source, &self.target(), &self.options.ignores);
        // No topic is read: whatever adds to the journal has changed the object too.
        self.journal.date(&mut findings);
        findings.into()
    }

    pub(super) fn target(&self) -> Target<'_> {
        let identity = &self.options.identity;
        Target {
            kubeconfig: identity.kubeconfig.as_deref(),
            context: identity.context.as_deref(),
        }
    }

    /// The overview's rows: one source's, or all of them.
    pub fn views<'a>(&'a self, only: Option<&'a SourceId>) -> Vec<&'a view::Source> {
        self.cluster.read(&Topic::Findings(only));
        match only {
            Some(id) => self.results.get(id).map(|checked| &*checked.view).into_iter().collect(),
            None => self.results.values().map(|checked| &*checked.view).collect(),
        }
    }

    /// The changes seen while watching, oldest first.
    pub fn journal(&self) -> impl Iterator<Item = &Entry> {
        self.cluster.read(&Topic::Journal);
        self.journal.entries()
    }

    /// Hides the source's secrets, and those of any further `records` whose text is to be shown.
    pub fn mask<'r>(&'r self, source: &'r Source, records: impl IntoIterator<Item = &'r Record>) -> Mask<'r> {
        self.mask_with(source, records, [])
    }

    /// Works as `mask` does, for when `objects` that the source does not declare are shown too.
    pub fn mask_with<'r>(
        &'r self,
        source: &'r Source,
        records: impl IntoIterator<Item = &'r Record>,
        objects: impl IntoIterator<Item = &'r Object>,
    ) -> Mask<'r> {
        let (records, objects) = (Vec::from_iter(records), Vec::from_iter(objects));
        self.mask_from(move |secrets| {
            secrets.learn_name(&source.id.name);
            let own = source.release.iter().flat_map(helm::Release::records);
            learn_records(secrets, records.iter().copied().chain(own), source.definition());
            if source.release.is_none() {
                for member in source.members.iter().chain(&source.hooks) {
                    secrets.learn_object(&member.key, member.body());
                }
            }
            source
                .settings
                .iter()
                .for_each(|settings| secrets.learn_values(&settings.body));
            source
                .surplus
                .iter()
                .for_each(|object| secrets.learn_name(&object.key.name));
            let live = source
                .all_members()
                .filter_map(sources::Member::live)
                .chain(source.definition());
            live.chain(objects.iter().copied())
                .for_each(|object| secrets.learn_object(&object.key, &object.body));
            self.journal
                .past_secrets(source)
                .iter()
                .for_each(|past| secrets.learn_object(&past.key, &past.body));
        })
    }

    /// Works as `mask` does, for a release whose source has not been resolved, since that would list its live objects.
    pub(super) fn mask_of<'r>(
        &'r self,
        id: &SourceId,
        records: impl IntoIterator<Item = &'r Record>,
        live: Vec<&'r Object>,
    ) -> Result<Mask<'r>> {
        let records = Vec::from_iter(records);
        let is_of_flux = records
            .iter()
            .any(|record| matches!(record.controller(), Some((Tool::Flux, _))));
        let definition = if is_of_flux {
            self.cluster.definition(id)
        } else {
            Lookup::Absent
        };
        if definition.is_pending() {
            return Err(NoAnswer::Pending);
        }
        let definition = definition.present();
        Ok(self.mask_from(move |secrets| {
            learn_records(secrets, records.iter().copied(), definition);
            for object in &live {
                secrets.learn_object(&object.key, &object.body);
            }
        }))
    }

    /// Returns a mask for the values of an Argo CD Application, now and at each sync. Only its Secrets tell which
    /// values went into them, so nothing may be shown while the cluster is waited for.
    pub fn mask_of_application<'r>(&'r self, application: &'r Object) -> Mask<'r> {
        let has_values = Secrets::values_of_application(&application.body).any(|values| !values.is_zero());
        let keys = argocd::resources(application)
            .map(|resource| resource.key)
            .filter(|key| has_values && key.is_secret());
        let secrets = keys.filter_map(|key| self.cluster.get("", "Secret", &key.namespace, &key.name).present());
        let objects: Vec<_> = secrets.chain([application]).collect();
        self.mask_from(move |secrets| {
            for object in &objects {
                secrets.learn_object(&object.key, &object.body);
            }
        })
    }

    fn mask_from<'r>(&'r self, teach: impl Fn(&mut Secrets) + 'r) -> Mask<'r> {
        if self.options.show_secrets {
            return Mask::revealing();
        }
        Mask::of(move |secrets| {
            // Every fix names these, and it would be of no use with one of them hidden.
            let Target { kubeconfig, context } = self.target();
            kubeconfig
                .into_iter()
                .chain(context)
                .for_each(|name| secrets.learn_own_word(name));
            teach(secrets);
        })
    }
}

fn learn_records<'r>(secrets: &mut Secrets, records: impl Iterator<Item = &'r Record>, definition: Option<&Object>) {
    for record in records {
        secrets.learn_record(record);
        if let Some(definition) = definition {
            secrets.learn_merged_values(&definition.body, &record.values);
        }
    }
}
