//! Joins what several contexts gave into one view, in which every gap and note names its context.

use super::{Freshness, Gap, Overview, Timeline, Unmanaged};
use crate::mask::{Text, line_of};

/// One of the contexts that an overview was joined from.
#[derive(Clone, Debug)]
pub struct JoinedContext {
    pub name: Text,
    /// Whether a release that it lacks is known not to be there.
    pub is_complete: bool,
}

impl Overview {
    /// Joins the overviews of several contexts. A context that could not be opened comes with the reason, and becomes a
    /// gap.
    pub fn joined(parts: Vec<(Text, Result<Overview, Text>)>) -> Overview {
        let mut whole = Overview {
            context: None,
            joined_from: Vec::new(),
            user: None,
            namespaces: Vec::new(),
            freshness: Freshness::Connecting,
            settled: true,
            gaps: Vec::new(),
            notes: Vec::new(),
            sources: Vec::new(),
            gone: Vec::new(),
        };
        let mut covers_all_namespaces = false;
        for (name, part) in parts {
            let is_complete = part.as_ref().is_ok_and(Overview::is_complete);
            match part {
                Ok(part) => {
                    covers_all_namespaces |= part.namespaces.is_empty();
                    whole.namespaces.extend(part.namespaces);
                    whole.gaps.extend(part.gaps.into_iter().map(|gap| gap_in(&name, gap)));
                    whole.notes.extend(part.notes.iter().map(|note| note_in(&name, note)));
                    whole.sources.extend(part.sources);
                }
                Err(reason) => whole.gaps.push(Gap {
                    what: line_of!("context {}", name),
                    reason,
                    advice: None,
                }),
            }
            whole.joined_from.push(JoinedContext { name, is_complete });
        }
        if covers_all_namespaces {
            whole.namespaces.clear();
        }
        whole.namespaces.sort();
        whole.namespaces.dedup();
        whole.sources.sort_by(|a, b| a.id.cmp(&b.id));
        whole
    }
}

impl Timeline {
    pub fn joined(parts: Vec<(Text, Timeline)>) -> Timeline {
        let mut whole = Timeline::default();
        for (name, mut part) in parts {
            for entry in &mut part.entries {
                entry.context = Some(name.clone());
            }
            whole.entries.extend(part.entries);
            whole.gaps.extend(part.gaps.into_iter().map(|gap| gap_in(&name, gap)));
            whole.notes.extend(part.notes.iter().map(|note| note_in(&name, note)));
        }
        whole.entries.sort_by_key(|entry| std::cmp::Reverse(entry.time));
        whole
    }
}

impl Unmanaged {
    pub fn joined(parts: Vec<(Text, Unmanaged)>) -> Unmanaged {
        let mut whole = Unmanaged::default();
        for (name, mut part) in parts {
            for object in &mut part.objects {
                object.context = Some(name.clone());
            }
            whole.objects.extend(part.objects);
            whole.gaps.extend(part.gaps.into_iter().map(|gap| gap_in(&name, gap)));
        }
        whole
    }
}

fn gap_in(context: &Text, gap: Gap) -> Gap {
    Gap {
        what: line_of!("{} in context {}", gap.what, context),
        ..gap
    }
}

fn note_in(context: &Text, note: &Text) -> Text {
    line_of!("In context {}: {}", context, note)
}
