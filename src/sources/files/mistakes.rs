//! Tells a manifest with a mistake from the other YAML that a repository holds, such as values and tools' settings.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::model::{Declared, Origin, Value, split_api_version};
use crate::yaml;

/// The ends of API versions' groups whose documents configure a program, and are never sent to a server.
const SETTINGS_GROUPS: [&str; 3] = [".config.k8s.io", "audit.k8s.io", "kubeadm.k8s.io"];
const BUILT_IN_GROUPS: [&str; 6] = ["", "apps", "autoscaling", "batch", "extensions", "policy"];
/// Keys that hold the substance of most kinds.
const BODIES: [&str; 4] = ["spec", "data", "stringData", "items"];
/// How alike two spellings must be, from 0 to 1. One slip in `kind` leaves three quarters.
const LIKENESS: f32 = 0.75;

/// Whether the document is meant for a tool. A `kustomization.yaml`, a kubeconfig and a scheduler's policy have a kind
/// too, but no server takes them.
pub(super) fn is_for_a_tool(declared: &Declared) -> bool {
    let (group, _) = split_api_version(declared.api_version());
    SETTINGS_GROUPS.iter().any(|end| group.ends_with(end))
        || group.is_empty() && ["Config", "Policy"].contains(&declared.kind())
        || declared.annotation("config.kubernetes.io/local-config") == Some("true")
}

/// Why a document that has a type and no name is a broken manifest. Returns `None` if it may be some tool's settings.
pub(super) fn of_nameless(declared: &Declared) -> Option<String> {
    let (group, _) = split_api_version(declared.api_version());
    let is_built_in = BUILT_IN_GROUPS.contains(&group) || group.ends_with(".k8s.io");
    let metadata = key_like("metadata", &declared.body);
    if !is_built_in && metadata.is_none() && !has_body(&declared.body) {
        return None;
    }
    let hint = match metadata {
        Some(written) if written != "metadata" => format!("; is `{written}` meant as `metadata`?"),
        _ => String::new(),
    };
    Some(format!("a {} has no metadata.name{hint}", declared.kind()))
}

/// Why a document that lacks its type is a broken manifest. Returns `None` if it is some other YAML.
pub(super) fn of_untyped(body: &Value) -> Option<&'static str> {
    if body.items().iter().any(is_shaped_like_a_manifest) {
        Some("manifests are in a bare list; put `---` between them, or put them in the `items` of a List")
    } else if is_shaped_like_a_manifest(body) || body.text().starts_with("apiVersion") {
        Some("the manifest has no apiVersion or no kind; check how its keys are spelt")
    } else {
        None
    }
}

/// Whether the document holds two manifests. Without a `---` between two manifests, Kubernetes reads one of them and
/// drops the other.
pub(super) fn hides_another_manifest(declared: &Declared) -> bool {
    static START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^(?:metadata:|\{ ?(?:apiVersion|kind):)").expect("the pattern is valid"));
    static KIND: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^(?:\{.*)?kind:").expect("the pattern is valid"));
    let Origin::File {
        file, document, within, ..
    } = &declared.origin
    else {
        return false;
    };
    let is_repeated = |pattern: &Regex| pattern.find_iter(&file.text[document.clone()]).nth(1).is_some();
    within.0.is_empty() && is_repeated(&KIND) && is_repeated(&START)
}

/// Whether it is the actions of Jinja or Go, and nothing else, that keep the text from being YAML.
pub(super) fn is_template(text: &str) -> bool {
    const ACTION: &str = r"\{\{(?s:.*?)\}\}|\{%(?s:.*?)%\}|\{#(?s:.*?)#\}";
    static ACTIONS: LazyLock<Regex> = LazyLock::new(|| Regex::new(ACTION).expect("the pattern is valid"));
    let rendered = ACTIONS.replace_all(text, |found: &Captures| {
        let (action, place) = (&found[0], found.get_match());
        let before = text[..place.start()].trim_end_matches(' ');
        let after = text[place.end()..].trim_start_matches(' ');
        let is_alone = (before.is_empty() || before.ends_with(['\n', '}']))
            && (after.is_empty() || after.starts_with(['\n', '{']));
        if action.contains("$labels") || action.contains("$value ") {
            // Prometheus expands these itself, so they belong to a manifest that lacks its quotes.
            action.to_owned()
        } else if is_alone || !action.starts_with("{{") || action.starts_with("{{-") || action.contains("indent ") {
            String::new()
        } else {
            "x".to_owned()
        }
    });
    let is_yaml = |text| yaml::documents(text).all(|document| document.parsed.is_ok());
    !is_yaml(text) && is_yaml(&rendered)
}

fn is_shaped_like_a_manifest(body: &Value) -> bool {
    let has = |key| key_like(key, body).is_some();
    let is_named = key_like("metadata", body).is_some_and(|key| key_like("name", body.get(key)).is_some());
    [has("apiVersion"), has("kind"), is_named, has_body(body)]
        .into_iter()
        .filter(|&sign| sign)
        .count()
        >= 3
        || is_named && body.entries().any(|(key, _)| key == "spec")
        || has("apiVersion") && !body.get("items").items().is_empty()
}

fn has_body(body: &Value) -> bool {
    BODIES.iter().any(|key| key_like(key, body).is_some())
}

/// The map's key that is spelt as the wanted one, or nearly.
fn key_like<'v>(wanted: &str, map: &'v Value) -> Option<&'v str> {
    let wanted = wanted.to_lowercase();
    let is_like = |key: &&str| similar::TextDiff::from_chars(&wanted, key.to_lowercase()).ratio() >= LIKENESS;
    let mut keys = map
        .entries()
        .map(|(key, _)| key.as_str())
        .filter(|key| key.len().abs_diff(wanted.len()) <= 1);
    keys.find(is_like)
}
