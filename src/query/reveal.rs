//! One value, unmasked, because the user asked for it.

use super::{NoAnswer, Result, arrived, show};
use crate::mask::{self, HIDDEN, Mask, line_of};
use crate::model::SourceId;
use crate::present::lines;
use crate::present::sections;
use crate::query::context::Context;
use crate::view::{Change, Document, Field, LineKind, Section, Side};

pub fn answer(context: &Context, id: &SourceId, field: &Field) -> Result<Document> {
    let (key, side, path) = &*field.place;
    let key = key.as_ref();
    // Whoever reveals a secret that has drifted wants to see how.
    let sides = if matches!(side, Side::Revision(_)) || key.is_none() {
        vec![*side]
    } else {
        vec![Side::Declared, Side::Live]
    };
    let bodies: Vec<_> = sides
        .into_iter()
        .map(|side| show::body_at(context, id, key, side))
        .collect();
    arrived(context)?;
    let bodies = bodies.into_iter().collect::<Result<Vec<_>>>()?;
    let mut values: Vec<_> = bodies
        .iter()
        .filter_map(|(body, name)| Some((path.find(body)?, name.clone())))
        .collect();
    if let [(declared, name), (live, _)] = values.as_mut_slice()
        && declared == live
    {
        *name = "declared and live".into();
        values.pop();
    }

    let source = context.source(id);
    let (hiding, revealing) = (context.mask(&source, []), Mask::revealing());
    let mut sections = Vec::new();
    for (value, name) in values {
        if !value.is_scalar() && hiding.shown(key, path, value).text.matches(HIDDEN).count() > 1 {
            return Err(NoAnswer::Refused(
                "this holds several secrets; move to the line of the one to reveal".into(),
            ));
        }
        let text = revealing.shown(key, path, value).text;
        if context.options.identity.recorded.is_some() && mask::has_stand_in(&text) {
            return Err(NoAnswer::Refused(
                "a snapshot holds only a stand-in for this secret, never its value".into(),
            ));
        }
        let lines = text
            .each_line()
            .map(|text| lines::line(LineKind::Context, text))
            .collect();
        sections.push(Section {
            title: name,
            lines,
            ..sections::titled(id, Change::Same)
        });
    }
    if sections.is_empty() {
        return Err(NoAnswer::Refused("the field is no longer there".into()));
    }
    let place = key.map_or_else(|| "values".into(), |key| line_of!("{}", key));
    Ok(Document {
        summary: line_of!("{}: {}", place, revealing.text(&path.to_string())),
        sections,
        ..Document::default()
    })
}
