//! What the rules need from a chart's templates, defaults and files, worked out while a record is decoded.
//!
//! Those parts are most of a record's memory and are not kept, and a snapshot masks the values that this looks at.

mod definitions;
mod mangled;
mod misspelt;

use std::sync::Arc;

pub use definitions::Definition;
pub use mangled::Mangled;
pub use misspelt::Misspelt;
use serde::{Deserialize, Serialize};

use crate::model::Declared;
use crate::model::{Str, Value};
use crate::template::Key;

/// What an inspection of a record found. This type is part of a snapshot's format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inspection {
    pub definitions: Vec<Arc<Definition>>,
    pub mangled: Vec<Mangled>,
    pub misspelt: Vec<Misspelt>,
}

/// Each file's name and text. It is a function, since most records give no reason to decode them.
pub type Files<'a> = &'a dyn Fn() -> Vec<(Str, Arc<String>)>;

pub struct Subject<'a> {
    pub values: &'a Value,
    pub defaults: &'a Value,
    /// The chart's `Chart.yaml`.
    pub metadata: &'a Value,
    pub templates: Files<'a>,
    /// The chart's other files.
    pub files: Files<'a>,
    pub objects: &'a [Arc<Declared>],
    pub hooks: &'a [Arc<Declared>],
}

impl Inspection {
    pub(super) fn of(subject: &Subject, definitions: Vec<Arc<Definition>>) -> Inspection {
        Inspection {
            definitions,
            mangled: mangled::find(subject),
            misspelt: misspelt::find(subject),
        }
    }

    /// Returns a copy with every key changed. An inspection holds no value.
    pub fn map_keys(&self, change: &impl Fn(&str) -> Str) -> Inspection {
        let key = |key: &Key| Key(key.0.iter().map(|name| change(name)).collect());
        let definition = |it: &Arc<Definition>| {
            Arc::new(Definition {
                versions: it.versions.map_text(change),
                ..(**it).clone()
            })
        };
        let mangled = |it: &Mangled| Mangled {
            field: key(&it.field),
            value: key(&it.value),
            ..it.clone()
        };
        let misspelt = |it: &Misspelt| Misspelt {
            given: key(&it.given),
            meant: key(&it.meant),
        };
        Inspection {
            definitions: self.definitions.iter().map(definition).collect(),
            mangled: self.mangled.iter().map(mangled).collect(),
            misspelt: self.misspelt.iter().map(misspelt).collect(),
        }
    }
}
