//! The files given with `-f`, as one source.

mod batches;
mod dry_run;
mod mistakes;

use std::collections::HashMap;
use std::sync::Arc;

pub use batches::{Batch, Destination};

use super::{Cluster, Source, manifest};
use crate::model::{Declared, Gap, SourceFile, SourceId, SourceKind, Str, some_of};

const WHAT_A_MANIFEST_IS: &str =
    "A manifest has apiVersion, kind and metadata.name. Render a chart first: helm template ... | kubedrift check -f -";

/// What one path on the command line leads to.
#[derive(Debug, Default)]
pub struct Argument {
    pub name: String,
    pub is_folder: bool,
    /// The files that it leads to. A file that two arguments lead to has the same name in both.
    pub files: Vec<Arc<SourceFile>>,
    /// The files that are templates by their name or their place, and were not opened.
    pub templates: Vec<String>,
    /// Each path that could not be read, and why.
    pub unreadable: Vec<(String, String)>,
}

/// The files' documents, read once.
pub struct FileSet {
    pub id: SourceId,
    /// What the folders hold that is not meant to be applied as it stands.
    pub notes: Vec<String>,
    default_namespace: Str,
    objects: Vec<Declared>,
    dry_runs: Vec<dry_run::DryRun>,
    settings: Vec<Declared>,
    gaps: Vec<Gap>,
}

/// What came of reading a file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    /// The file gave something to check, or a gap.
    Counted,
    Template,
    Empty,
    OtherYaml,
}

impl FileSet {
    pub fn read(arguments: &[Argument], default_namespace: &str) -> FileSet {
        let label = arguments
            .iter()
            .map(|argument| &*argument.name)
            .collect::<Vec<_>>()
            .join(", ");
        let mut set = FileSet {
            id: SourceId::new(SourceKind::File, "", &label),
            notes: Vec::new(),
            default_namespace: default_namespace.into(),
            objects: Vec::new(),
            dry_runs: Vec::new(),
            settings: Vec::new(),
            gaps: Vec::new(),
        };
        let (mut outcomes, mut templates, mut empty) = (HashMap::new(), Vec::new(), Vec::new());
        for argument in arguments {
            let before = set.objects.len();
            let mut is_counted = !argument.unreadable.is_empty();
            set.add_gaps(argument.unreadable.iter().cloned());
            templates.extend(argument.templates.iter().cloned());
            for file in &argument.files {
                match *outcomes
                    .entry(&file.name)
                    .or_insert_with(|| set.add(file, argument.is_folder))
                {
                    Outcome::Counted => is_counted = true,
                    Outcome::Template if argument.is_folder => templates.push(file.name.clone()),
                    Outcome::Empty if argument.is_folder => empty.push(file.name.clone()),
                    Outcome::Template | Outcome::Empty | Outcome::OtherYaml => {}
                }
            }
            if !is_counted && set.objects.len() == before {
                let (what, reason) = (argument.name.clone(), "it holds no manifest".into());
                set.gaps.push(Gap {
                    what,
                    reason,
                    advice: Some(WHAT_A_MANIFEST_IS.into()),
                });
            }
        }
        for (names, what) in [
            (templates, "Templates are checked only once they are rendered"),
            (empty, "Empty files"),
        ] {
            if !names.is_empty() {
                set.notes.push(format!("{what}: {}.", some_of(names, 5)));
            }
        }
        set
    }

    fn add(&mut self, file: &Arc<SourceFile>, is_in_folder: bool) -> Outcome {
        if file.text.contains(dry_run::HIDDEN_SECRET) {
            self.add_gaps([(
                file.name.clone(),
                "Helm left its Secrets out; run it without --hide-secret".into(),
            )]);
        }
        match dry_run::read(&file.text) {
            Some(Ok(dry_run)) => {
                let unreadable = dry_run
                    .record
                    .manifest
                    .iter()
                    .flat_map(|manifest| manifest.unreadable.clone());
                self.add_gaps(unreadable);
                self.dry_runs.push(dry_run);
                Outcome::Counted
            }
            Some(Err(reason)) => {
                self.add_gaps([(file.name.clone(), reason)]);
                Outcome::Counted
            }
            None => self.add_manifests(file, is_in_folder),
        }
    }

    fn add_manifests(&mut self, file: &Arc<SourceFile>, is_in_folder: bool) -> Outcome {
        let manifest::Manifests {
            objects,
            others,
            mut unreadable,
        } = manifest::read_file(file);
        let is_template = is_in_folder && !unreadable.is_empty() && mistakes::is_template(&file.text);
        let before = self.objects.len() + self.settings.len();
        let mut mistake = |reason: String| unreadable.push((file.name.clone(), reason));
        for declared in objects
            .into_iter()
            .filter(|declared| !mistakes::is_for_a_tool(declared))
        {
            if mistakes::hides_another_manifest(&declared) {
                mistake(format!(
                    "a `---` line is missing between {} and another manifest, which is therefore lost",
                    declared.key("")
                ));
            }
            if is_named(&declared) {
                self.objects.push(declared);
            } else if let Some(reason) = mistakes::of_nameless(&declared) {
                mistake(reason);
            }
        }
        for document in others {
            if is_fleet_yaml(&document) {
                self.settings.push(document);
            } else if let Some(reason) = mistakes::of_untyped(&document.body) {
                mistake(reason.into());
            }
        }
        if is_template {
            Outcome::Template
        } else if !unreadable.is_empty() || self.objects.len() + self.settings.len() > before {
            self.add_gaps(unreadable);
            Outcome::Counted
        } else if file.text.trim().is_empty() {
            Outcome::Empty
        } else {
            Outcome::OtherYaml
        }
    }

    fn add_gaps(&mut self, unreadable: impl IntoIterator<Item = (String, String)>) {
        self.gaps.extend(unreadable.into_iter().map(|(what, reason)| Gap {
            what,
            reason,
            advice: None,
        }));
    }

    /// What could not be read.
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// Whether Helm's dry runs are all that there is, so that each document names its release.
    pub fn is_dry_run(&self) -> bool {
        self.objects.is_empty()
    }

    pub(super) fn resolve<'c>(&'c self, cluster: &'c dyn Cluster, source: &mut Source<'c>) {
        let mut members = Vec::new();
        for batch in self.batches(cluster, None, false) {
            members.extend(batch.members);
            source.hooks.extend(batch.hooks);
        }
        source.members = members.into();
        source.settings = &self.settings;
        source.gaps.clone_from(&self.gaps);
    }
}

fn is_named(declared: &Declared) -> bool {
    ["metadata.name", "metadata.generateName"]
        .iter()
        .any(|field| !declared.body.at(field).is_null())
}

fn is_fleet_yaml(document: &Declared) -> bool {
    !document.body.at("helm.values").is_null() || !document.body.get("targetCustomizations").is_null()
}
