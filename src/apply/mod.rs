//! Predicts one apply of one object: what the server stores afterwards, or why it refuses.
//!
//! The manifest is merged into the live object in the applier's way, the result is stored as the server would store it,
//! and then it is validated. This module never calls the cluster and never picks a severity.

mod changes;
mod defaults;
mod derived;
mod field;
pub mod immutable;
mod patch;
mod refusal;
mod server_side;
mod services;
mod storing;
#[cfg(test)]
mod tests;
mod types;
mod validation;

use field::Field;
pub use refusal::{Reason, Refusal};

pub use types::{HELM_VALIDATES_UNTIL, STRING};

use crate::diff::edits::Edit;
use crate::model::{Manager, Object, ObjectKey, Path, Schema, Value};

/// One object on its way to the server. In a manifest, a Secret's `stringData` is in base64 already.
pub struct Apply<'a> {
    pub key: &'a ObjectKey,
    pub schema: Schema<'a>,
    /// What the applier believes it sent last time, or null.
    pub old: &'a Value,
    pub new: &'a Value,
    /// The live object, or `None` if the object has to be created.
    pub live: Option<&'a Object>,
    pub method: Method<'a>,
    /// The server's minor version, such as the 34 of Kubernetes 1.34. An unknown server counts as a current one.
    pub server_minor: Option<u32>,
}

#[derive(Clone, Copy)]
pub enum Method<'a> {
    /// A three-way patch for a built-in kind. A custom resource gets only what changed between the two manifests.
    HelmPatch,
    /// A three-way patch, as `kubectl apply` and Argo CD send it.
    KubectlPatch,
    /// `is_own` picks the entries of managedFields that the applier has, or takes over, as its own.
    ServerSide {
        force: bool,
        is_own: &'a dyn Fn(&Manager) -> bool,
    },
}

pub struct Prediction {
    /// The object as it would be stored were it not refused. Defaults are left out of what is new in it.
    pub stored: Value,
    /// The changes from the live object to the stored one. A created object has none.
    pub changes: Vec<Edit>,
    pub refusals: Vec<Refusal>,
}

impl Apply<'_> {
    pub fn predict(&self) -> Prediction {
        let root = self.root();
        let live = self.live.map_or(&Value::Null, |live| &live.body);
        let mut refusals = types::check(self);
        let mut merged = match (self.live, self.method) {
            (None, _) => self.new.clone(),
            (Some(live), Method::ServerSide { force, is_own }) => {
                let (merged, mut found) = server_side::merge(&root, self.new, live, is_own);
                if force {
                    found.retain(|refusal| !matches!(refusal.reason, Reason::Conflict(_)));
                }
                refusals.extend(found);
                merged
            }
            (Some(_), _) => patch::merge(self, live, &mut refusals),
        };
        if self.key.is("", "Service") {
            refusals.extend(services::allocate(self, &mut merged, live));
        }
        // Kubernetes 1.18 has this field of a Secret and a ConfigMap in its schema, and drops it.
        if self.key.group.is_empty() && self.is_server_older_than(19) {
            field::set(&mut merged, "immutable", Value::Null);
        }
        let stored = storing::store(&root, merged, live);
        let changes = if self.live.is_some() {
            changes::between(&root, live, &stored)
        } else {
            Vec::new()
        };
        if self.live.is_none() || !changes.is_empty() {
            refusals.extend(validation::new_faults(self, &stored, live));
            refusals.extend(immutable::refusals(self, live, &changes));
            refusals.extend(immutable::lost_toleration(self, live, &stored));
        }
        Prediction {
            stored,
            changes,
            refusals,
        }
    }

    fn root(&self) -> Field<'_> {
        Field {
            object: self.key,
            schema: self.schema,
            path: Path::default(),
        }
    }

    fn is_server_side(&self) -> bool {
        matches!(self.method, Method::ServerSide { .. })
    }

    fn is_server_older_than(&self, minor: u32) -> bool {
        self.server_minor.is_some_and(|own| own < minor)
    }
}
