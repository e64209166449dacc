//! Turns the findings that the user or a GitOps tool has accepted into info.

use crate::model::Rule;

/// One entry of the config's `ignore` list. A finding must match every field that is given; `*` matches any text.
#[derive(Clone, Debug, Default)]
pub struct IgnoreRule {
    pub rule: Option<Rule>,
    pub namespace: Option<String>,
    pub release: Option<String>,
    pub kind: Option<String>,
    pub name: Option<String>,
    /// Covers the fields below it too.
    pub path: Option<String>,
    pub manager: Option<String>,
    pub reason: String,
}
