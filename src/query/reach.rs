//! Which revision each object is at, after an upgrade that failed or was interrupted.

use std::collections::BTreeMap;

use crate::diff::Kind;
use crate::diff::edits::{self, are_related};
use crate::model::{Lookup, ObjectKey, Path};
use crate::sources::Member;

/// A revision that may have reached the cluster.
pub struct Candidate<'a, 'c> {
    pub number: u32,
    pub members: &'a [Member<'c>],
}

#[derive(Clone, Debug, PartialEq)]
pub enum ObjectState {
    /// Every revision has the object alike, and the object exists.
    Untouched,
    /// The newest revision that the live object agrees with, wherever the revisions differ.
    At(u32),
    Neither,
    Absent,
    Unknown(String),
}

/// Works out which revision each object is at. `candidates` come oldest first. Each object comes with its member in the
/// newest of them that has one.
pub fn places<'a, 'c>(candidates: &[Candidate<'a, 'c>]) -> Vec<(&'a Member<'c>, ObjectState)> {
    let mut objects = BTreeMap::<&ObjectKey, Vec<_>>::new();
    for candidate in candidates.iter().rev() {
        for member in candidate.members {
            objects.entry(&member.key).or_default().push((candidate.number, member));
        }
    }
    objects
        .into_values()
        .map(|versions| (versions[0].1, place(&versions, candidates.len())))
        .collect()
}

/// Works out which revision one object is at. `versions` come newest first.
fn place(versions: &[(u32, &Member)], revisions: usize) -> ObjectState {
    match &versions[0].1.live {
        Lookup::Present(_) => {}
        Lookup::Absent => return ObjectState::Absent,
        Lookup::Pending => return ObjectState::Unknown("loading".into()),
        Lookup::Unavailable(why) => return ObjectState::Unknown(why.reason.clone()),
    }
    let steps = versions
        .windows(2)
        .flat_map(|pair| edits::between(pair[1].1.body(), pair[0].1.body()));
    let contested: Vec<_> = steps.map(|edit| edit.path).collect();
    if contested.is_empty() && versions.len() == revisions {
        return ObjectState::Untouched;
    }
    versions
        .iter()
        .find(|(_, member)| agrees(member, &contested))
        .map_or(ObjectState::Neither, |(number, _)| ObjectState::At(*number))
}

/// Whether the live object agrees with this revision at the `contested` paths. A hand edit elsewhere in the object says
/// nothing about which revision was applied.
fn agrees(member: &Member, contested: &[Path]) -> bool {
    let mut differences = member
        .differences()
        .into_iter()
        .filter(|difference| difference.kind != Kind::Unknown);
    member.is_served
        && !differences.any(|difference| {
            let mut places = contested.iter().filter(|path| are_related(path, &difference.path));
            places.any(|path| difference.declared.is_some() || path.find(member.body()).is_none())
        })
}
