//! The drift that Flux, Argo CD and Fleet have been told to leave alone.

use std::sync::LazyLock;

use regex::Regex;

use super::{Cluster, Member, Source, Tool, argocd, fleet};
use crate::model::{Object, ObjectKey, Path, Selector, SourceKind, Step, Value, glob, split_api_version};
use crate::yaml;

/// Per-object opt-outs of Flux, as labels or annotations.
const OPT_OUTS: &[(SourceKind, &str, &str)] = &[
    (SourceKind::Helm, "helm.toolkit.fluxcd.io/driftDetection", "disabled"),
    (SourceKind::Flux, "kustomize.toolkit.fluxcd.io/reconcile", "disabled"),
    (SourceKind::Flux, "kustomize.toolkit.fluxcd.io/ssa", "Ignore"),
    (SourceKind::Flux, "kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent"),
];

/// Some fields of one object that are exempt, and on whose word.
pub struct Exemption {
    pub reason: String,
    /// The exempt fields. An empty pattern is the whole object.
    patterns: Vec<Vec<Segment>>,
    managers: Vec<String>,
}

#[derive(Debug, PartialEq)]
enum Segment {
    /// A field's name, or an item's index.
    Named(String),
    AnyItem,
    ItemWith(String, String),
}

pub fn of(cluster: &dyn Cluster, source: &Source, member: &Member) -> Vec<Exemption> {
    let Some(controller) = &source.controller else {
        return Vec::new();
    };
    match controller.tool {
        Tool::Flux => flux(source, member),
        Tool::ArgoCd => controller
            .definition
            .map_or_else(Vec::new, |application| argocd(cluster, application, member)),
        Tool::Fleet => fleet(cluster, source, member),
    }
}

impl Exemption {
    fn new(reason: String, patterns: impl IntoIterator<Item = Vec<Segment>>) -> Exemption {
        Exemption {
            reason,
            patterns: patterns.into_iter().collect(),
            managers: Vec::new(),
        }
    }

    pub fn covers_object(&self) -> bool {
        self.patterns.iter().any(Vec::is_empty)
    }

    /// Whether the exemption covers `path`, which leads into `body`.
    pub fn covers(&self, path: &Path, body: &Value, manager: Option<&str>) -> bool {
        let matches = |pattern: &Vec<Segment>| {
            let mut value = Some(body);
            pattern.len() <= path.0.len()
                && pattern.iter().zip(&path.0).all(|(segment, step)| {
                    value = value.and_then(|value| step.find(value));
                    match (segment, step) {
                        (Segment::Named(name), Step::Field(field)) => name == field,
                        (Segment::Named(name), Step::Item { index, .. }) => name.parse() == Ok(*index),
                        (Segment::AnyItem, _) => true,
                        (Segment::ItemWith(key, wanted), _) => {
                            value.is_some_and(|item| item.at(key).to_string() == *wanted)
                        }
                    }
                })
        };
        self.patterns.iter().any(matches)
            || manager.is_some_and(|manager| self.managers.iter().any(|name| name == manager))
    }
}

fn flux(source: &Source, member: &Member) -> Vec<Exemption> {
    let bodies = [member.body()].into_iter().chain(member.live().map(|live| &live.body));
    let marks: Vec<_> = bodies
        .flat_map(|body| [body.at("metadata.labels"), body.at("metadata.annotations")])
        .collect();
    let opted_out = OPT_OUTS.iter().filter(|(kind, key, value)| {
        *kind == source.id.kind
            && marks
                .iter()
                .any(|marks| marks.get(key).text().eq_ignore_ascii_case(value))
    });
    let mut exemptions: Vec<_> = opted_out
        .map(|(_, key, value)| Exemption::new(format!("The object has {key}: {value}"), [Vec::new()]))
        .collect();

    let Some(definition) = source.definition() else {
        return exemptions;
    };
    let setting = if source.id.kind == SourceKind::Helm {
        "spec.driftDetection.ignore"
    } else {
        "spec.ignore"
    };
    let rules = definition
        .body
        .at(setting)
        .items()
        .iter()
        .filter(|rule| is_flux_target(rule.get("target"), member));
    let reason = format!("{setting} of {} covers it", definition.key);
    exemptions.extend(rules.map(|rule| Exemption::new(reason.clone(), pointers(rule.get("paths")))));
    exemptions
}

fn is_flux_target(target: &Value, member: &Member) -> bool {
    let (key, version) = (&member.key, split_api_version(&member.api_version).1);
    let names = [
        ("group", &*key.group),
        ("version", version),
        ("kind", &key.kind),
        ("name", &key.name),
        ("namespace", &key.namespace),
    ];
    let selectors = [
        ("labelSelector", "metadata.labels"),
        ("annotationSelector", "metadata.annotations"),
    ];
    names.iter().all(|(field, name)| {
        target
            .get(field)
            .non_empty()
            .is_none_or(|pattern| matches_whole(pattern, name))
    }) && selectors
        .iter()
        .all(|(field, place)| Selector::parse(target.get(field).text()).matches(member.body().at(place)))
}

fn argocd(cluster: &dyn Cluster, application: &Object, member: &Member) -> Vec<Exemption> {
    let key = &member.key;
    let exemption = |reason: String, rule: &Value| Exemption {
        managers: rule
            .get("managedFieldsManagers")
            .items()
            .iter()
            .map(Value::to_string)
            .collect(),
        ..Exemption::new(
            reason,
            pointers(rule.get("jsonPointers")).chain(rule.get("jqPathExpressions").items().iter().filter_map(jq)),
        )
    };
    let applies = |rule: &&Value| {
        glob(rule.get("group").text(), &key.group)
            && glob(rule.get("kind").text(), &key.kind)
            && [("name", &key.name), ("namespace", &key.namespace)]
                .iter()
                .all(|(field, name)| ["", name].contains(&rule.get(field).text()))
    };
    let own = application
        .body
        .at("spec.ignoreDifferences")
        .items()
        .iter()
        .filter(applies);
    let mut exemptions: Vec<_> = own
        .map(|rule| exemption(format!("ignoreDifferences of {} covers it", application.key), rule))
        .collect();

    for (setting, rule) in argocd_wide_rules(argocd::settings(cluster, application), key) {
        exemptions.push(exemption(format!("{setting} in argocd-cm covers it"), &rule));
    }
    exemptions
}

/// The rules of `argocd-cm` for the object's kind, each with the key that holds it.
fn argocd_wide_rules<'a>(settings: &'a Value, key: &ObjectKey) -> Vec<(&'a str, Value)> {
    const ALL_IN_ONE: &str = "resource.customizations";
    let covers = |scope: &str, separator| {
        let (group, kind) = scope.split_once(separator).unwrap_or(("", scope));
        scope == "all" || glob(group, &key.group) && glob(kind, &key.kind)
    };
    let read = |rule: &Value| yaml::parse(rule.text()).unwrap_or_default();
    let mut rules = Vec::new();
    for (setting, rule) in settings.entries() {
        if setting
            .strip_prefix("resource.customizations.ignoreDifferences.")
            .is_some_and(|scope| covers(scope, '_'))
        {
            rules.push((setting.as_str(), read(rule)));
        }
    }
    for (scope, customization) in read(settings.get(ALL_IN_ONE)).entries() {
        if covers(scope, '/') {
            rules.push((ALL_IN_ONE, read(customization.get("ignoreDifferences"))));
        }
    }
    rules
}

/// Returns Fleet's exemptions. Fleet keeps them on the management cluster alone, so they are seen only where that is
/// this one.
fn fleet(cluster: &dyn Cluster, source: &Source, member: &Member) -> Vec<Exemption> {
    let bundle = source
        .release
        .as_ref()
        .and_then(|release| release.wanted()?.fleet_bundle());
    let mut exemptions = Vec::new();
    for (kind, setting) in [
        ("BundleDeployment", "spec.options.diff.comparePatches"),
        ("Bundle", "spec.diff.comparePatches"),
    ] {
        let mut all = cluster.list(fleet::GROUP, kind, "");
        if all.is_forbidden() {
            all = cluster.list(fleet::GROUP, kind, &source.id.namespace);
        }
        let is_ours = |it: &&Object| Some(&*it.key.name) == bundle && fleet::is_for_this_cluster(it);
        for definition in all.present().into_iter().flatten().filter(is_ours) {
            let patches = definition
                .body
                .at(setting)
                .items()
                .iter()
                .filter(|patch| is_fleet_target(patch, member));
            exemptions.extend(patches.map(|patch| {
                let operations =
                    patch
                        .get("operations")
                        .items()
                        .iter()
                        .filter_map(|operation| match operation.get("op").text() {
                            "ignore" => Some(Vec::new()),
                            "remove" => Some(pointer(operation.get("path").non_empty()?)),
                            _ => None,
                        });
                let reason = format!("comparePatches of {} covers it", definition.key);
                Exemption::new(reason, pointers(patch.get("jsonPointers")).chain(operations))
            }));
        }
    }
    exemptions
}

fn is_fleet_target(patch: &Value, member: &Member) -> bool {
    let key = &member.key;
    let exact = [
        ("apiVersion", &member.api_version),
        ("kind", &key.kind),
        ("namespace", &key.namespace),
    ];
    exact
        .iter()
        .all(|(field, name)| ["", name].contains(&patch.get(field).text()))
        && patch
            .get("name")
            .non_empty()
            .is_none_or(|name| name == key.name || matches_part(name, &key.name))
}

fn matches_part(pattern: &str, text: &str) -> bool {
    Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(text))
}

fn matches_whole(pattern: &str, text: &str) -> bool {
    pattern == text || matches_part(&format!("^(?:{pattern})$"), text)
}

fn pointers(list: &Value) -> impl Iterator<Item = Vec<Segment>> {
    list.items().iter().filter_map(Value::as_str).map(pointer)
}

fn pointer(text: &str) -> Vec<Segment> {
    text.split('/')
        .skip(1)
        .map(|name| Segment::Named(name.replace("~1", "/").replace("~0", "~")))
        .collect()
}

/// Reads the plain paths of jq, with `[]` and `select(.key == "value")`. Any other program exempts nothing.
fn jq(program: &Value) -> Option<Vec<Segment>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let field = r#"\.([A-Za-z_][A-Za-z0-9_]*)|\."([^"]*)"|\.?\["([^"]*)"\]|\.?\[([0-9]+)\]"#;
        let select = r#"select\( *\.([A-Za-z0-9_.]+) *== *"?([^")]*)"? *\)"#;
        Regex::new(&format!(r"^[ \n|?]*(?:{field}|{select}|\.?\[\])[ \n?]*")).expect("the jq pattern is valid")
    });
    let (mut rest, mut pattern) = (program.non_empty()?, Vec::new());
    while !rest.is_empty() {
        let token = TOKEN.captures(rest)?;
        rest = &rest[token[0].len()..];
        let segment = match ((1..=4).find_map(|group| token.get(group)), token.get(5)) {
            (Some(name), _) => Segment::Named(name.as_str().into()),
            (None, Some(key)) => {
                pattern.pop().filter(|last| *last == Segment::AnyItem)?;
                Segment::ItemWith(key.as_str().into(), token[6].into())
            }
            (None, None) => Segment::AnyItem,
        };
        pattern.push(segment);
    }
    Some(pattern)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jq_paths_select_items_and_quoted_keys() {
        let body =
            yaml::parse("{spec: {containers: [{name: a, image: x}, {name: b, image: w}]}, data: {a.b: z}}").unwrap();
        let covered = |program: &str| {
            let (exemption, mut covered) = (Exemption::new(String::new(), jq(&program.into())), Vec::new());
            crate::model::Trail::walk(&body, &mut |trail| {
                let is_covered = trail.value.is_scalar() && exemption.covers(&trail.path(), &body, None);
                covered.extend(is_covered.then(|| trail.value.to_string()));
                true
            });
            covered.join(" ")
        };
        assert_eq!(covered(".spec.containers[]?.image"), "x w");
        assert_eq!(covered(r#".spec.containers[] | select(.name == "b") | .image"#), "w");
        assert_eq!(covered(".spec.containers[0]"), "x a");
        assert_eq!(covered(r#".data["a.b"]"#), "z");
        assert_eq!(covered(".data | keys | .[]"), "");
    }
}
