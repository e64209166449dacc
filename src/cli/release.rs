//! Finds the one source that the user means by RELEASE.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{anyhow, bail};

use crate::model::{SourceId, SourceKind, Str};
use crate::state::Scope;
use crate::view::{Overview, Source};

/// A release as the user names it: `[KIND:][NAMESPACE/]NAME`.
#[derive(Clone, Debug, PartialEq)]
pub struct Release {
    kind: Option<SourceKind>,
    /// The namespace is empty for a source that is in no namespace.
    namespace: Option<Str>,
    name: Str,
}

impl Release {
    /// Narrows the scope so that only what could be this release is loaded.
    pub fn narrow(&self, scope: &mut Scope) {
        scope.name = Some(self.name.clone());
        if let Some(namespace) = self.namespace.as_ref().filter(|namespace| !namespace.is_empty()) {
            scope.namespaces = vec![namespace.clone()];
        }
    }

    /// Keeps this release alone in the overview. The result is empty only where a gap may hide the release.
    pub fn select(&self, overview: &Overview) -> anyhow::Result<Overview> {
        let selected = self.among(overview)?;
        if selected.sources.is_empty() && selected.gaps.is_empty() {
            let (searched, advice) = match overview.namespaces.as_slice() {
                [] => ("any namespace".to_owned(), ""),
                [only] => (
                    format!("namespace \"{only}\""),
                    " Or name its namespace: NAMESPACE/NAME.",
                ),
                _ => ("those namespaces".to_owned(), " Or name its namespace: NAMESPACE/NAME."),
            };
            let advice = if self.namespace.is_some() { "" } else { advice };
            bail!("no release \"{self}\" in {searched}\nRun `kubedrift` with no release to see them all.{advice}");
        }
        Ok(selected)
    }

    /// Works as `select` does, except that a missing release is no error.
    pub fn among(&self, overview: &Overview) -> anyhow::Result<Overview> {
        let mut candidates: Vec<_> = overview
            .sources
            .iter()
            .filter(|source| self.is_named(&source.id))
            .cloned()
            .collect();
        // A release that is only installed into the namespace yields to one that is stored there.
        let is_stored_there = |source: &Arc<Source>| Some(&source.id.namespace) == self.namespace.as_ref();
        if candidates.iter().any(is_stored_there) {
            candidates.retain(is_stored_there);
        }
        if candidates.len() > 1 {
            bail!(
                "\"{self}\" could mean {} releases\nName one of them:\n{}",
                candidates.len(),
                names(&candidates)
            );
        }

        let own = |source: &&Arc<Source>| candidates.iter().any(|candidate| candidate.id == source.id);
        let own_gaps: BTreeSet<_> = overview
            .sources
            .iter()
            .filter(own)
            .flat_map(|source| &source.gaps)
            .collect();
        let any_gaps: BTreeSet<_> = overview.sources.iter().flat_map(|source| &source.gaps).collect();
        let gaps = overview
            .gaps
            .iter()
            .filter(|gap| candidates.is_empty() || own_gaps.contains(gap) || !any_gaps.contains(gap));
        Ok(Overview {
            gaps: gaps.cloned().collect(),
            sources: candidates,
            ..overview.clone()
        })
    }

    pub fn is_named(&self, id: &SourceId) -> bool {
        id.name == self.name && self.kind.is_none_or(|kind| kind == id.kind)
    }

    pub fn may_be_hidden(&self) -> anyhow::Error {
        anyhow!("no release \"{self}\" was found, but it may be among what could not be read")
    }
}

/// The name is checked because one that cannot exist would look like an empty namespace.
pub fn namespace_name(name: &str) -> Result<Str, &'static str> {
    let is_legal = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if (1..=63).contains(&name.len()) && name.chars().all(is_legal) {
        Ok(name.into())
    } else {
        Err("a namespace has 1 to 63 lower-case letters, digits and dashes")
    }
}

/// Gives each candidate a line, with its kind only where the kinds differ.
fn names(candidates: &[Arc<Source>]) -> String {
    let is_mixed = candidates.iter().any(|source| source.id.kind != candidates[0].id.kind);
    let line = |source: &Arc<Source>| {
        let SourceId { kind, namespace, name } = source.id.clone();
        let kind = if is_mixed { Some(kind) } else { None };
        format!(
            "    {}",
            Release {
                kind,
                namespace: Some(namespace),
                name
            }
        )
    };
    candidates.iter().map(line).collect::<Vec<_>>().join("\n")
}

impl FromStr for Release {
    type Err = String;

    fn from_str(text: &str) -> Result<Release, String> {
        let (kind, rest) = text
            .split_once(':')
            .map_or((None, text), |(kind, rest)| (Some(kind), rest));
        let known = |name| {
            let mut kinds = SourceKind::ALL.into_iter().filter(|kind| !kind.is_proposed());
            let names: Vec<_> = kinds.clone().map(SourceKind::name).collect();
            let kind = kinds.find(|kind| kind.name() == name);
            kind.ok_or_else(|| format!("the kind before `:` must be one of {}", names.join(", ")))
        };
        let (namespace, name) = match rest.split_once('/') {
            Some(("", name)) => (Some(Str::default()), name),
            Some((namespace, name)) => (Some(namespace_name(namespace)?), name),
            None => (None, rest),
        };
        // The name goes into a label selector.
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)) {
            return Err("expected a release's NAME, NAMESPACE/NAME or KIND:NAMESPACE/NAME; files go after -f".into());
        }
        Ok(Release {
            kind: kind.map(known).transpose()?,
            namespace,
            name: name.into(),
        })
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(kind) = self.kind {
            write!(f, "{}:", kind.name())?;
        }
        if let Some(namespace) = &self.namespace {
            write!(f, "{namespace}/")?;
        }
        f.write_str(&self.name)
    }
}
