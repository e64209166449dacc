//! Finds placeholders of Fleet, Flux, Helm, Go or a Vault plugin in places where nothing will expand them.
//!
//! Shells, Prometheus and many other programs have placeholders of their own, so the more common a syntax is, the fewer
//! places it counts in.

mod fleet;
mod places;
mod variables;

use base64::prelude::{BASE64_STANDARD, Engine};

pub(super) use variables::will_be_substituted;

use super::shared::wording::{field, only_at_source, place_to_edit};
use super::{Check, Findings};
use crate::model::placeholder::{self, Syntax};
use crate::model::{Finding, LAST_APPLIED, Mark, Path, Rule, Trail, Value};
use crate::sources::Member;

/// One placeholder in one string.
struct Found<'a> {
    syntax: Syntax,
    /// The whole string, decoded where it is a Secret's.
    text: &'a str,
    range: std::ops::Range<usize>,
    path: Path,
}

/// What a finding says beyond where the placeholder is.
struct Diagnosis {
    tool: &'static str,
    cause: String,
    /// What the placeholder stands for, where the cluster holds that.
    meant: Option<String>,
    fix: String,
}

pub(super) fn check(check: &Check, findings: &mut Findings) {
    fleet::check_settings(check, findings);
    for member in check.manifests().filter(|member| !places::holds_templates(&member.key)) {
        let mut reported = Vec::new();
        Trail::walk(member.body(), &mut |trail| {
            let Value::Str(text) = trail.value else {
                return trail.field != "status" || trail.parent.is_some_and(|it| it.parent.is_some());
            };
            let is_encoded = member.key.is_secret() && trail.parent_field() == "data";
            let decoded = is_encoded
                .then(|| {
                    BASE64_STANDARD
                        .decode(text)
                        .ok()
                        .and_then(|bytes| String::from_utf8(bytes).ok())
                })
                .flatten();
            let text = decoded.as_deref().unwrap_or(text);
            let placeholders = if trail.field == LAST_APPLIED {
                Vec::new()
            } else {
                placeholder::find(text)
            };
            for found in placeholders {
                let found = Found {
                    syntax: found.syntax,
                    text,
                    range: found.range,
                    path: trail.path(),
                };
                if places::is_dead_end(check, member, &found)
                    && findings.account_for(Rule::PlaceholderUnresolved, &member.key, &found.path)
                    && !reported.iter().any(|earlier| earlier == found.placeholder())
                {
                    reported.push(found.placeholder().to_string());
                    report(check, member, &found, trail.value, findings);
                }
            }
            false
        });
    }
}

fn report(check: &Check, member: &Member, found: &Found, value: &Value, findings: &mut Findings) {
    let (key, placeholder) = (&member.key, found.placeholder());
    let Diagnosis {
        tool,
        cause,
        meant,
        fix,
    } = diagnose(check, member, found);
    let field = field(&found.path);
    let instead = meant
        .map(|meant| format!(", where {meant} was meant"))
        .unwrap_or_default();
    let rest = if placeholder.ends_with('=') { "...)" } else { "" };
    let message = format!("{key} has the unresolved {tool} {placeholder}{rest} in {field}{instead}.");
    let finding = findings.report(
        Rule::PlaceholderUnresolved,
        format!("{tool} in {}", field.trim_start_matches("env ")),
        message,
    );
    finding
        .at(member, &found.path)
        .note("Cause", cause)
        .fix(fix + &only_at_source(check.source))
        .time = check.source.applied;
    found.mark(finding, value);
    let source = check.source;
    let is_applied = !source.is_proposed() && source.failure.is_none() && source.attempts.is_empty();
    let live = member.live().and_then(|live| found.path.find(&live.body));
    if is_applied && live.is_some_and(|live| live != value) {
        finding.downgrade_to_info(
            "Harmless",
            "The live object has another value there, so it was replaced when it was applied, or later.",
        );
    } else if found.syntax == Syntax::Variable && will_be_substituted(check, member) {
        finding.downgrade_to_info(
            "Harmless",
            "A Kustomization among the files has postBuild, which substitutes such variables.",
        );
    }
}

fn diagnose(check: &Check, member: &Member, found: &Found) -> Diagnosis {
    let place = place_to_edit(check.source, member);
    let in_values = in_values(check.source.values(), found.placeholder()).map(|path| format!("the value {path}"));
    let plain = |tool, cause: &str, fix| Diagnosis {
        tool,
        cause: cause.into(),
        meant: None,
        fix,
    };
    match found.syntax {
        Syntax::FleetLabel | Syntax::FleetTemplate | Syntax::FleetBraces => fleet::diagnose(check, found),
        Syntax::Variable => variables::diagnose(check, member, found),
        Syntax::Helm | Syntax::Template => plain(
            "template",
            "Helm prints values as they are, unless the chart passes them through tpl.",
            format!("Write the result out in {}, or have the chart print it with tpl.", in_values.unwrap_or(place)),
        ),
        Syntax::GoFormat | Syntax::GoMissing => plain(
            "Go placeholder",
            "Go prints this where a template's value is unset, or of the wrong type for printf.",
            format!("Set the missing value, or quote one that is a number; see {place}."),
        ),
        Syntax::Vault | Syntax::VaultKey => plain(
            "Vault placeholder",
            "The manifest was applied without the plugin that replaces it.",
            "Render the manifests with the Vault plugin, as Argo CD does when the Application names it, and apply again.".into(),
        ),
    }
}

/// Where the user's values hold the text.
fn in_values(values: &Value, text: &str) -> Option<Path> {
    let mut found = None;
    Trail::walk(values, &mut |trail| {
        if found.is_none() && trail.value.text().contains(text) {
            found = Some(trail.path());
        }
        found.is_none()
    });
    found
}

impl Found<'_> {
    fn placeholder(&self) -> &str {
        &self.text[self.range.clone()]
    }

    fn is_whole(&self) -> bool {
        self.placeholder() == self.text.trim()
    }

    /// Shows a short value with the placeholder marked. A long one would bury it.
    fn mark(&self, finding: &mut Finding, value: &Value) {
        if self.text.len() <= 200 && !self.text.contains('\n') {
            finding.desired = Some(value.clone());
            finding.mark = Some(Mark {
                text: self.text.into(),
                range: self.range.clone(),
                reason: "never replaced".into(),
            });
        }
    }
}
