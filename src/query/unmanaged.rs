//! The objects that a person's tool made, and that no source declares and nothing owns.

use std::collections::{BTreeMap, BTreeSet};

use super::{Context, Result, arrived};
use crate::mask::Text;
use crate::model::{Gap, Lookup, Manager, Object, some_of};
use crate::present;
use crate::sources::{claims, managers};
use crate::view::{Actor, ObjectName, Unmanaged, UnmanagedObject};

pub fn answer(context: &Context) -> Result<Unmanaged> {
    let (mut found, mut unreadable) = (BTreeMap::new(), BTreeMap::<_, BTreeSet<_>>::new());
    for (kind, list) in context.cluster.indexed_objects() {
        match list {
            Lookup::Present(objects) => {
                let made = objects
                    .into_iter()
                    .filter_map(|object| Some((object, maker_by_hand(object)?)));
                found.extend(
                    made.map(|(object, maker)| ((object.key.namespace.clone(), object.key.clone()), (object, maker))),
                );
            }
            Lookup::Unavailable(why) => {
                unreadable
                    .entry(why.reason.clone())
                    .or_default()
                    .insert(kind.to_string());
            }
            Lookup::Absent | Lookup::Pending => {}
        }
    }
    // A source can declare an object that does not carry its labels.
    if !found.is_empty() {
        for view in context.views(None) {
            for member in context.source(&view.id).all_members() {
                found.remove(&(member.key.namespace.clone(), member.key.clone()));
            }
        }
    }
    arrived(context)?;

    let objects = found.into_values().map(|(object, maker)| UnmanagedObject {
        context: None,
        object: ObjectName::new(&object.key, &object.api_version),
        maker: Actor {
            manager: Text::name(&maker.name),
            time: object.created(),
        },
    });
    let gaps = unreadable.into_iter().map(|(reason, kinds)| {
        let what = format!("objects of kind {}", some_of(kinds, 3));
        let advice = Some("Unmanaged objects were not looked for among them.".into());
        present::gap(&Gap { what, reason, advice })
    });
    Ok(Unmanaged {
        objects: objects.collect(),
        gaps: gaps.collect(),
    })
}

/// The person's tool that wrote the object before anything else did.
fn maker_by_hand(object: &Object) -> Option<&Manager> {
    if !object.owners().is_empty() || !claims::marks(object).is_empty() {
        return None;
    }
    let writers = || object.managers.iter().filter(|manager| manager.subresource.is_empty());
    let first_write = writers().map(|manager| manager.time).min()?;
    writers().find(|manager| manager.time == first_write && managers::can_create_by_hand(&manager.name))
}
