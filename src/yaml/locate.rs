//! Finds where a field is written. Positions are not kept while reading, since few are ever asked for.

use std::ops::Range;

use libyaml_safer::{EventData, ScalarStyle};

use super::Error;
use super::events::Events;
use super::scalar::Scalar;
use crate::model::{Path, Step};

/// Returns the bytes of the value at this path in one document, or else of its nearest ancestor's key. Items go by index.
pub fn locate(document: &str, path: &Path) -> Option<Range<usize>> {
    let (events, root) = Events::open(document).ok()?;
    Search {
        events,
        document,
        end: 0,
    }
    .node(&root?, Some(&path.0))
    .ok()?
}

struct Search<'a> {
    events: Events<'a>,
    document: &'a str,
    /// Where the latest text that belongs to a value ends. A block's own end lies past the comments that follow it.
    end: usize,
}

type Found = Result<Option<Range<usize>>, Error>;

impl Search<'_> {
    /// Reads the node that starts with this event. `steps` is the rest of the path, unless the node is off it.
    fn node(&mut self, event: &EventData, steps: Option<&[Step]>) -> Found {
        let start = self.events.span().start;
        let below = match event {
            EventData::MappingStart { .. } => self.map(steps)?,
            EventData::SequenceStart { .. } => self.list(steps)?,
            _ => None,
        };
        let last = self.events.span();
        if !last.is_empty() {
            self.end = self.document[..last.end].trim_ascii_end().len();
        }
        Ok(match steps {
            Some([]) if start < self.end => Some(start..self.end),
            Some([]) => None,
            _ => below,
        })
    }

    fn map(&mut self, steps: Option<&[Step]>) -> Found {
        let mut found = None;
        while let Some(key) = self.events.child()? {
            let key_span = self.events.span();
            self.node(&key, None)?;
            let rest = match steps {
                Some([step, rest @ ..]) if is_key_of(key, step) => Some(rest),
                _ => None,
            };
            let value = self.events.next()?;
            let below = self.node(&value, rest)?;
            if rest.is_some() {
                found = below.or(Some(key_span));
            }
        }
        Ok(found)
    }

    fn list(&mut self, steps: Option<&[Step]>) -> Found {
        let (mut found, mut position) = (None, 0);
        while let Some(item) = self.events.child()? {
            let start = self.events.span().start;
            let rest = match steps {
                Some([Step::Item { index, .. }, rest @ ..]) if *index == position => Some(rest),
                _ => None,
            };
            let below = self.node(&item, rest)?;
            if rest.is_some() {
                // An item has no key, so its first line stands for it.
                let first_line = self.document.get(start..self.end).and_then(|item| item.lines().next());
                found = below.or(first_line.map(|line| start..start + line.len()));
            }
            position += 1;
        }
        Ok(found)
    }
}

fn is_key_of(key: EventData, step: &Step) -> bool {
    let EventData::Scalar { value, tag, style, .. } = key else {
        return false;
    };
    let key = Scalar::new(value, tag.as_deref(), style == ScalarStyle::Plain)
        .ok()
        .and_then(Scalar::into_key);
    key.is_some_and(|key| step.field() == Some(&key))
}
