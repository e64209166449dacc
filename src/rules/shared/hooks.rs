//! Helm's hooks.

use crate::model::{Declared, Object};

/// Whether the hook runs at this event, such as `pre-upgrade`.
pub fn runs_at(hook: &Declared, event: &str) -> bool {
    hook.annotation("helm.sh/hook")
        .is_some_and(|events| events.split(',').any(|own| own.trim() == event))
}

/// Whether a Job or a Pod has succeeded.
pub fn has_succeeded(live: &Object) -> bool {
    live.condition("Complete").get("status").text() == "True" || live.body.at("status.phase").text() == "Succeeded"
}

pub fn has_failed(live: &Object) -> bool {
    live.condition("Failed").get("status").text() == "True" || live.body.at("status.phase").text() == "Failed"
}
