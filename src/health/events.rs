//! Reads Events, which have had two sets of fields over the years.

use jiff::Timestamp;

use crate::model::Object;

pub fn last_seen(event: &Object) -> Option<Timestamp> {
    let fields = ["series.lastObservedTime", "lastTimestamp", "eventTime", "firstTimestamp"];
    fields.into_iter().find_map(|field| event.body.at(field).time()).or(event.created())
}
