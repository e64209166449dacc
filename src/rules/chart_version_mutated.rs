//! Finds a chart version that tooling rewrote, and the places where the result landed.
//!
//! Flux appends `+...` to the version, and a label, a name or an image tag cannot hold a `+`. Authors publish such
//! versions too, so the `+` alone proves nothing.

use super::shared::flux_chart::{self, LikelySetting, Rewrite};
use super::shared::wording::field;
use super::{Check, Findings};
use crate::model::{Fix, Location, Mutation, NextApply, Origin, Path, Rule, Str, Trail};
use crate::sources::helm::record::{Depth, Record};
use crate::sources::helm::{self, Release};
use crate::sources::{Member, Tool, flux};

const SAFE_VERSION: &str = r#"{{ .Chart.Version | replace "+" "_" | trunc 63 | trimSuffix "-" }}"#;

/// A place that holds the rewritten version.
struct Landing<'a> {
    member: &'a Member<'a>,
    path: Path,
    can_hold: bool,
}

pub(super) fn check(check: &Check, findings: &mut Findings) {
    if check.source.is_proposed() {
        return foresee(check, findings);
    }
    let Some((release, record)) = check
        .source
        .release
        .as_ref()
        .and_then(|release| Some((release, release.wanted()?)))
    else {
        return;
    };
    let to = &record.chart.version;
    let Some((base, _)) = to.split_once('+') else { return };
    // Fleet gives such a version to a bundle that has no chart.
    if record.fleet_bundle().is_some() && base == "v0.0.0" {
        return;
    }

    let helm_release = check.source.definition();
    let chart = helm_release.and_then(|it| flux::chart_source(check.cluster, &it.body, &it.key.namespace).present());
    let rewrites = helm_release.and_then(|it| flux_chart::rewrites(&it.body, chart));
    let likely = if check.source.tool() == Some(Tool::Flux) {
        flux_chart::likely_setting(to)
    } else {
        None
    };
    let (cause, setting) = match (rewrites.as_deref(), likely) {
        (Some(rewrites @ [_, ..]), Some(_)) => explain(rewrites),
        (None, Some(LikelySetting { name: setting, .. })) => (
            format!("it looks like the suffix that Flux adds for {setting}"),
            Some(format!("do without {setting}")),
        ),
        _ => match plain_revision(check, release, record, base) {
            Some(revision) => (
                format!("revision {revision} had the same chart without the suffix, so something repackaged it"),
                None,
            ),
            None => return,
        },
    };

    let landings = landings(check, to, base);
    let broken = landings.iter().find(|landing| !landing.can_hold);
    let message = format!("Chart version {base} became {to}: {cause}.");
    let finding = findings.report(Rule::ChartVersionMutated, format!("chart {base} became {to}"), message);
    finding.values(Some(&base.into()), Some(&to.as_str().into())).time = record.deployed;
    finding.notes.extend(chart.map(|chart| {
        (
            "Chart",
            format!("{} {}/{}", chart.key.kind, chart.key.namespace, chart.key.name),
        )
    }));
    let landed = landings
        .iter()
        .map(|it| (format!("{}, {}", it.member.key, field(&it.path)), it.can_hold));
    finding.mutation = Some(Mutation {
        from: base.into(),
        to: to.to_string(),
        cause,
        landed: landed.collect(),
    });
    let Some(broken) = broken else {
        return finding.downgrade_to_info("Harmless", "No label, name or image tag holds the \"+\".");
    };

    let named = broken
        .member
        .declared
        .as_ref()
        .and_then(|declared| declared.template())
        .map(|template| (template.into(), String::new()));
    let (template, line) = named.or_else(|| careless_template(check, release, record)).unzip();
    let in_chart = print_safely(&format!(
        "{}{}",
        template.as_deref().unwrap_or("the chart"),
        line.unwrap_or_default()
    ));
    finding.location = template.map(|template| Location {
        origin: Origin::Template(template),
        path: broken.path.clone(),
    });
    // The server takes any text for an image; it is the pull that fails.
    finding
        .next_apply(if broken.path.ends_with("image") {
            NextApply::Keeps
        } else {
            NextApply::Fails
        })
        .fix(match setting {
            Some(setting) => in_chart.then_prose(format!("Or, in the HelmRelease's source, {setting}.")),
            None => in_chart,
        });
}

/// What a HelmRelease in a file will do. Only the chart can tell whether that hurts.
fn foresee(check: &Check, findings: &mut Findings) {
    for member in check
        .source
        .members
        .iter()
        .filter(|member| member.key.is("helm.toolkit.fluxcd.io", "HelmRelease"))
    {
        let Some(rewrites) = flux_chart::rewrites(member.body(), None).filter(|rewrites| !rewrites.is_empty()) else {
            continue;
        };
        let (cause, setting) = explain(&rewrites);
        let from = member
            .body()
            .at("spec.chart.spec.version")
            .non_empty()
            .unwrap_or("the version");
        let message = format!("The chart version of {} will get a \"+\" suffix: {cause}.", member.key);
        let finding = findings
            .report(Rule::ChartVersionMutated, "chart version will get a + suffix", message)
            .at(member, &rewrites[0].path);
        finding.mutation = Some(Mutation {
            from: from.into(),
            to: format!("{from}+..."),
            cause,
            landed: Vec::new(),
        });
        finding.downgrade_to_info(
            "Note",
            "That fails only if the chart prints its version into a label, a name or an image tag as it is.",
        );
        let otherwise = format!("Or {}.", setting.unwrap_or_default());
        finding.fix(print_safely("the chart").then_prose(otherwise));
    }
}

fn print_safely(place: &str) -> Fix {
    Fix::prose(format!("In {place}, print the version as:")).then_code(SAFE_VERSION)
}

fn explain(rewrites: &[Rewrite]) -> (String, Option<String>) {
    let (causes, fixes): (Vec<_>, Vec<_>) = rewrites.iter().map(|rewrite| (&*rewrite.cause, rewrite.fix)).unzip();
    (causes.join(", and "), Some(fixes.join(", and ")))
}

/// The one line of the chart that prints its version as it is. Flux's post-renderer strips the manifest of template names.
fn careless_template(check: &Check, release: &Release, record: &Record) -> Option<(Str, String)> {
    let files = helm::record_of(check.cluster, release, record.revision, Depth::Whole)
        .present()?
        .files
        .as_ref()?;
    let lines = files
        .templates
        .iter()
        .flat_map(|(name, text)| text.lines().zip(1..).map(move |(line, number)| (name, line, number)));
    let careless = lines.filter(|(name, line, _)| {
        line.contains(".Chart.Version") && !line.contains("replace") && !name.ends_with(".txt")
    });
    let [(name, _, number)] = careless.collect::<Vec<_>>()[..] else {
        return None;
    };
    Some((
        format!("{}/{name}", record.chart.name).into(),
        format!(", line {number}"),
    ))
}

/// An earlier revision of the same chart, at the version without its suffix.
fn plain_revision(check: &Check, release: &Release, record: &Record, base: &str) -> Option<u32> {
    let earlier = release
        .revisions
        .iter()
        .filter(|revision| revision.number < record.revision)
        .rev()
        .take(10);
    let records: Vec<_> = earlier
        .filter_map(|revision| check.cluster.record(revision.holder, Depth::Summary).present())
        .collect();
    let is_plain = |it: &&Record| {
        it.chart.name == record.chart.name && it.chart.version.trim_start_matches('v') == base.trim_start_matches('v')
    };
    records.into_iter().find(is_plain).map(|plain| plain.revision)
}

/// Whether the text holds the version up to its "+". A label may be cut short there, and a name has its dots replaced.
pub(super) fn holds_raw(text: &str, base: &str) -> bool {
    text.contains('+')
        && [".", "-", "_"]
            .iter()
            .any(|dot| text.contains(&format!("{}+", base.replace('.', dot))))
}

fn landings<'a>(check: &Check<'a>, version: &str, base: &str) -> Vec<Landing<'a>> {
    let sanitised = [version.replace('+', "_"), version.replace('+', "-")];
    let mut landings = Vec::new();
    for member in check.source.wanted().iter().chain(&check.source.hooks) {
        Trail::walk(member.body(), &mut |trail| {
            let text = trail.value.text();
            let is_raw = holds_raw(text, base);
            if is_raw || sanitised.iter().any(|sanitised| text.contains(sanitised)) {
                let is_strict = ["labels", "matchLabels", "selector", "nodeSelector"].contains(&trail.parent_field())
                    || trail.field == "image"
                    || trail.field == "name" && trail.parent_field() == "metadata";
                landings.push(Landing {
                    member,
                    path: trail.path(),
                    can_hold: !(is_raw && is_strict),
                });
            }
            true
        });
    }
    landings.sort_by_key(|landing| landing.can_hold);
    landings
}
