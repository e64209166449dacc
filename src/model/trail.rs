//! Walks a value without allocating. Most of what is walked holds nothing of interest, so a path is built only on request.

use super::{Path, Step, Value};

/// A value, and the way to it.
pub struct Trail<'t, 'v> {
    pub value: &'v Value,
    /// The field that holds the value or, for a list item, its list.
    pub field: &'v str,
    index: Option<usize>,
    pub parent: Option<&'t Trail<'t, 'v>>,
}

impl<'v> Trail<'_, 'v> {
    /// Visits `root` and, wherever `visit` returns true, what is below it.
    pub fn walk(root: &'v Value, visit: &mut impl FnMut(&Trail<'_, 'v>) -> bool) {
        Trail {
            value: root,
            field: "",
            index: None,
            parent: None,
        }
        .descend(visit);
    }

    fn descend(&self, visit: &mut impl FnMut(&Trail<'_, 'v>) -> bool) {
        if !visit(self) {
            return;
        }
        for (field, value) in self.value.entries() {
            Trail {
                value,
                field,
                index: None,
                parent: Some(self),
            }
            .descend(visit);
        }
        for (index, value) in self.value.items().iter().enumerate() {
            Trail {
                value,
                field: self.field,
                index: Some(index),
                parent: Some(self),
            }
            .descend(visit);
        }
    }

    pub fn is_item(&self) -> bool {
        self.index.is_some()
    }

    pub fn parent_field(&self) -> &'v str {
        self.parent.map_or("", |parent| parent.field)
    }

    pub fn path(&self) -> Path {
        let Some(parent) = self.parent else {
            return Path::default();
        };
        let mut path = parent.path();
        path.0.push(
            self.index
                .map_or_else(|| Step::Field(self.field.into()), |index| Step::item(index, self.value)),
        );
        path
    }
}
