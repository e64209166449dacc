//! Finds the objects that define sources, such as Applications, in whichever namespaces may be read.

use std::sync::Arc;

use super::{Reader, is_refused};
use crate::feed::{Detail, Query};
use crate::model::{Lookup, SourceKind, Str, Unavailable};
use crate::sources::claims;
use crate::state::shortfalls::Subject;
use crate::state::store::List;

/// The lists that hold one kind of definition.
pub(super) struct DefinitionLists<'s> {
    pub lists: Vec<(Query, &'s List)>,
    /// Why the lists do not cover all namespaces.
    pub refusal: Option<Arc<Unavailable>>,
}

impl<'s> Reader<'s> {
    /// Returns the lists of one kind of definition. Definitions are kept anywhere, so all namespaces come first, and
    /// then those that are known to matter.
    pub(super) fn definition_lists(
        &self,
        group: &str,
        kind: &str,
        namespace: Option<&Str>,
    ) -> Lookup<DefinitionLists<'s>> {
        self.resource(group, kind).and_then(|resource| {
            let list = |namespace: Str| {
                let (resource, selector) = (resource.clone(), Str::default());
                let query = Query {
                    resource,
                    namespace,
                    selector,
                    detail: Detail::Whole,
                };
                self.query(&query).map(|list| (query, list))
            };
            let everywhere = list(Str::default());
            let refusal = match &everywhere {
                Lookup::Unavailable(why) if is_refused(&everywhere) => Some(why.clone()),
                _ => {
                    return everywhere.map(|list| DefinitionLists {
                        lists: vec![list],
                        refusal: None,
                    });
                }
            };
            let mut lists = Vec::new();
            for namespace in self.scope.namespaces.iter().chain(namespace) {
                match list(namespace.clone()) {
                    Lookup::Present(list) => lists.push(list),
                    list if is_refused(&list) => {}
                    list => return list.and_then(|_| Lookup::Absent),
                }
            }
            Lookup::Present(DefinitionLists { lists, refusal })
        })
    }

    /// The lists of every kind that defines such sources. What they leave out has been recorded.
    pub fn load_definitions(&self, of: SourceKind) -> Vec<(Query, &'s List)> {
        let mut all = Vec::new();
        for (_, group, kind) in claims::DEFINITIONS.into_iter().filter(|(source, ..)| *source == of) {
            let found = self.recorded(|| Subject::Definitions(kind), self.definition_lists(group, kind, None));
            if let Lookup::Present(DefinitionLists { lists, refusal }) = found {
                all.extend(lists);
                if let Some(why) = refusal {
                    self.record_failure(Subject::Definitions(kind), why);
                }
            }
        }
        all
    }
}
