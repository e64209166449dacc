//! The objects of one revision, in the order of their manifests.

use std::cell::OnceCell;
use std::ops::Deref;

use foldhash::HashMap;

use super::Member;
use crate::model::ObjectKey;

#[derive(Default)]
pub struct Members<'c> {
    all: Vec<Member<'c>>,
    /// The position of each member. The map is built on first use, which a healthy source never makes.
    positions: OnceCell<HashMap<ObjectKey, usize>>,
}

impl<'c> Members<'c> {
    /// Finds the member with this key. If files declare an object twice, it returns the last, which is applied last.
    pub fn find(&self, key: &ObjectKey) -> Option<&Member<'c>> {
        let index = || {
            self.all
                .iter()
                .enumerate()
                .map(|(position, member)| (member.key.clone(), position))
                .collect()
        };
        self.positions
            .get_or_init(index)
            .get(key)
            .map(|position| &self.all[*position])
    }

    pub fn contains(&self, key: &ObjectKey) -> bool {
        self.find(key).is_some()
    }
}

impl<'c> Deref for Members<'c> {
    type Target = [Member<'c>];

    fn deref(&self) -> &Self::Target {
        &self.all
    }
}

impl<'a, 'c> IntoIterator for &'a Members<'c> {
    type Item = &'a Member<'c>;
    type IntoIter = std::slice::Iter<'a, Member<'c>>;

    fn into_iter(self) -> Self::IntoIter {
        self.all.iter()
    }
}

impl<'c> From<Vec<Member<'c>>> for Members<'c> {
    fn from(all: Vec<Member<'c>>) -> Self {
        Members {
            all,
            positions: OnceCell::new(),
        }
    }
}

impl<'c> FromIterator<Member<'c>> for Members<'c> {
    fn from_iter<I: IntoIterator<Item = Member<'c>>>(members: I) -> Self {
        Vec::from_iter(members).into()
    }
}
