//! Errors in which the server or Helm refuses one object.

use std::sync::LazyLock;

use regex::Regex;

use super::{Diagnosis, Match};
use crate::model::{Fix, Lookup, Object, ObjectKey, Trail, Value};
use crate::rules::Check;
use crate::rules::shared::refusals;
use crate::rules::shared::wording::place_to_edit;
use crate::sources::{Member, Tool, applier};
use crate::template::Key;

pub(super) fn node_port(check: &Check, found: &Match) -> Option<Diagnosis> {
    let port = Value::Int(found.get("port").parse().ok()?);
    let holds_it = |service: &&Object| {
        let spec = service.body.get("spec");
        *spec.get("healthCheckNodePort") == port
            || spec.get("ports").items().iter().any(|it| *it.get("nodePort") == port)
    };
    let services = check.cluster.list("", "Service", "");
    let holder = services.and_then(|services| services.into_iter().find(holds_it).into());
    // A snapshot keeps, of other teams' Services, only those that were asked for by name.
    let holder = holder.and_then(|it| check.cluster.get("", "Service", &it.key.namespace, &it.key.name));
    let choose = "Choose another nodePort, or leave it out so that the server picks one.";
    let (cause, fix) = match holder {
        Lookup::Present(Object { key, .. })
            if check.source.members.contains(key) && !check.source.wanted().contains(key) =>
        {
            (
                format!(
                    "Node port {port} is still held by the release's own {key}, which Helm deletes only afterwards."
                ),
                Fix::prose(format!(
                    "{choose} To keep the port, delete {key} first; it takes no traffic in between."
                )),
            )
        }
        Lookup::Present(Object { key, .. }) => (
            format!("Node port {port} is held by {key} in namespace {}.", key.namespace),
            Fix::prose(format!(
                "{choose} A node port belongs to one Service in the whole cluster."
            )),
        ),
        Lookup::Absent => (
            format!("Node port {port} was taken."),
            Fix::prose("No Service holds it now. If the manifest has it twice, change one of the two."),
        ),
        Lookup::Pending | Lookup::Unavailable(_) => (
            format!("Node port {port} is held by another Service."),
            Fix::prose(format!("{choose} To see which Service holds it:")).then_command(format!(
                "{} | grep :{port}/",
                check.kubectl_with(&["get", "services", "-A"])
            )),
        ),
    };
    Some(Diagnosis {
        summary: format!("node port {port} is taken"),
        cause,
        fix,
    })
}

#[expect(clippy::unnecessary_wraps, reason = "it is a row of the table")]
pub(super) fn stored_version(check: &Check, found: &Match) -> Option<Diagnosis> {
    let (name, dropped) = (found.get("name"), found.get("version"));
    let live = check
        .cluster
        .get("apiextensions.k8s.io", "CustomResourceDefinition", "", name)
        .present();
    let mut versions = live.iter().flat_map(|live| live.body.at("spec.versions").items());
    let storage = versions
        .find(|version| version.get("storage").is_true())
        .map(|version| version.get("name").text());
    let fix = match (live, storage) {
        (Some(live), Some(storage)) if storage != dropped => {
            let rewrite =
                [&["get", name, "-A", "-o", "json"][..], &["replace", "-f", "-"]].map(|it| check.kubectl_with(it));
            let patch = format!(r#"{{"status":{{"storedVersions":["{storage}"]}}}}"#);
            let flags = ["--subresource", "status", "--type", "merge", "-p", &patch];
            let forget = check.kubectl(&["patch"], &live.key, &live.api_version, &flags);
            // Forgetting a version that some object is still stored in makes that object unreadable.
            Fix::command(format!("{} && {forget}", rewrite.join(" | "))).effect(format!(
                "stores each object again as {storage}, unchanged, and only then forgets {dropped}"
            ))
        }
        _ => Fix::prose(format!(
            "First deploy a definition that keeps {dropped} and stores a newer version. Write each object again with \
            `kubectl replace`, and take {dropped} out of status.storedVersions with `kubectl patch --subresource status`."
        )),
    };
    Some(Diagnosis {
        summary: format!("stored version {dropped} cannot be dropped"),
        cause: format!(
            "The definition {name} drops {dropped}, and its storedVersions says that objects may be stored so."
        ),
        fix,
    })
}

pub(super) fn strategy(check: &Check, found: &Match) -> Option<Diagnosis> {
    let (member, field) = (named(check, found.get("kind"), found.get("name"))?, found.get("field"));
    let (key, kind) = (&member.key, if field == "strategy" { "Recreate" } else { "OnDelete" });
    let declared = member
        .declared
        .as_ref()
        .map_or(&Value::Null, |declared| declared.body.get("spec").get(field));
    let (cause, fix) = if declared.get("type").text() == kind && !declared.get("rollingUpdate").is_null() {
        let leaves = Key::leaves(check.source.values());
        let mut settings = leaves
            .iter()
            .filter(|(key, value)| key.name() == "type" && value.text() == kind);
        let remove = format!(
            "Take rollingUpdate out of the {field} in {}.",
            place_to_edit(check.source, member)
        );
        let fix = match (settings.next(), settings.next()) {
            (Some((setting, _)), None) => format!(
                "Helm merges your values into the chart's defaults, so remove the default with `--set {}=null`, or \
                with a null in your values file.",
                setting.parent().child("rollingUpdate")
            ),
            _ => format!("{remove} Where it is a default of the chart, set rollingUpdate=null beside the type."),
        };
        (
            format!("{key} has the type {kind} and also rollingUpdate settings, which the server refuses."),
            fix.into(),
        )
    } else {
        let patch = format!(r#"{{"spec":{{"{field}":{{"type":"{kind}","rollingUpdate":null}}}}}}"#);
        let fix = Fix::command(check.kubectl(&["patch"], key, &member.api_version, &["--type", "merge", "-p", &patch]))
            .effect("changes both fields at once, and restarts no pod")
            .then_prose("If the chart has a default for rollingUpdate, also set rollingUpdate=null in its values.");
        (
            format!("{key} changes to {kind}, and the apply leaves the live rollingUpdate settings beside that."),
            fix,
        )
    };
    Some(Diagnosis {
        summary: format!("{kind} beside rollingUpdate"),
        cause,
        fix,
    })
}

#[expect(clippy::unnecessary_wraps, reason = "it is a row of the table")]
pub(super) fn annotations(check: &Check, found: &Match) -> Option<Diagnosis> {
    let object = found.fill("$kind $name");
    let (cause, fix) = if check.source.tool() == Some(Tool::ArgoCd) {
        (
            format!("A client-side sync copies all of {object} into an annotation, and those may hold only 256 KiB."),
            "Add the annotation `argocd.argoproj.io/sync-options: ServerSideApply=true` to it in Git, or ServerSideApply=true \
            to the Application's syncOptions.",
        )
    } else {
        (
            format!("The annotations of {object} are over the limit of 256 KiB."),
            "Move the large annotation's content into a ConfigMap, or put a checksum of it there instead.",
        )
    };
    Some(Diagnosis {
        summary: format!("annotations of {object} too long"),
        cause,
        fix: fix.into(),
    })
}

#[expect(clippy::unnecessary_wraps, reason = "it is a row of the table")]
pub(super) fn repeated_item(check: &Check, _: &Match) -> Option<Diagnosis> {
    let found = check
        .source
        .all_members()
        .find_map(|member| Some((member, repeated_in(member.body())?)));
    let (cause, fix) = match found {
        Some((member, (list, id))) => (
            format!(
                "The {list} list of {} has {id} twice, so no patch can be made for it.",
                member.key
            ),
            format!(
                "Declare {id} only once in {}. If the live object has it twice, take one out with `kubectl edit` first.",
                place_to_edit(check.source, member)
            ),
        ),
        None => (
            "A list, most often env or ports, has the same name or number twice, so no patch can be made for it."
                .into(),
            "Declare each item that the error repeats only once. An extra variable often repeats one of the chart's."
                .into(),
        ),
    };
    Some(Diagnosis {
        summary: "a list has an item twice".into(),
        cause,
        fix: fix.into(),
    })
}

/// The first list in which two items have the same key, and that key.
fn repeated_in(body: &Value) -> Option<(&str, &Value)> {
    const KEYS: &[(&str, &str)] = &[
        ("env", "name"),
        ("ports", "containerPort"),
        ("ports", "port"),
        ("volumes", "name"),
        ("volumeMounts", "mountPath"),
    ];
    let mut found = None;
    Trail::walk(body, &mut |trail| {
        for (list, key) in KEYS.iter().filter(|(list, _)| *list == trail.field) {
            let ids: Vec<_> = trail.value.items().iter().map(|item| item.get(key)).collect();
            let repeated = ids
                .iter()
                .enumerate()
                .find(|(index, id)| !id.is_null() && ids[..*index].contains(id));
            found = found.or(repeated.map(|(_, id)| (*list, *id)));
        }
        found.is_none()
    });
    found
}

pub(super) fn adoption(check: &Check, found: &Match) -> Option<Diagnosis> {
    let (kind, name, owner) = (found.get("kind"), found.get("name"), found.get("owner"));
    let summary = format!("{kind} {name} exists already");
    if !owner.is_empty() {
        let is_namesake = !found.get("of_namespace").is_empty();
        let owner = if is_namesake {
            format!("{owner}/{}", check.source.id.name)
        } else {
            owner.to_owned()
        };
        return Some(Diagnosis {
            summary,
            cause: format!("{kind} {name} exists already, and belongs to release {owner}."),
            fix: format!("Give it another name in one of the two releases, or stop declaring it in {owner} first.")
                .into(),
        });
    }
    let cause = format!("{kind} {name} exists already without this release's marks, so Helm will not take it over.");
    let resources = check.cluster.discovery().present()?.resources();
    let resource = resources.iter().find(|resource| resource.kind == kind)?;
    // Helm's error does not name the group, so a command could reach a namesake of another one.
    if resources.iter().any(|other| {
        other.kind == kind
            && ObjectKey::new(&other.group, kind, "", "").group != ObjectKey::new(&resource.group, kind, "", "").group
    }) {
        let fix = "Give the chart's object another name, or give the live one the label and annotations that Helm's error lists.";
        return Some(Diagnosis {
            summary,
            cause,
            fix: fix.into(),
        });
    }
    let key = ObjectKey::new(&resource.group, kind, found.get("namespace"), name);
    let definition = check
        .source
        .definition()
        .map_or(&Value::Null, |definition| definition.body.get("spec"));
    let namespace = check.wanted_record().map(|record| record.namespace.as_str());
    let namespace = namespace
        .or(definition.get("targetNamespace").non_empty())
        .unwrap_or(&check.source.id.namespace);
    let marks = applier::marks_of(&check.source.id.name, namespace);
    let marks_in = |map| {
        let marks = marks.iter().filter(|(own_map, ..)| *own_map == map);
        (map, marks.map(|&(_, key, value)| (key, Value::from(value))).collect())
    };
    let metadata = Value::from_iter(["labels", "annotations"].map(marks_in));
    let patch = Value::from_iter([("metadata", metadata)]).to_json();
    let fix = Fix::prose("If it is not meant to be this release's, give the chart's object another name. If it is:")
        .then_command(check.kubectl(
            &["patch"],
            &key,
            &resource.api_version(),
            &["--type", "merge", "-p", &patch],
        ))
        .effect("Helm then overwrites it with the chart's, and deletes it when the release is uninstalled");
    Some(Diagnosis { summary, cause, fix })
}

/// Diagnoses the refusal of any other field that the server names.
pub(super) fn invalid(check: &Check, found: &Match) -> Option<Diagnosis> {
    // The value that the server quotes can be long, or secret.
    static AFTER_VALUE: LazyLock<Regex> = LazyLock::new(|| {
        let value =
            r#"(?:(?:Invalid|Unsupported) value: (?:"(?:[^"\\]|\\.)*"|-?\w+)|Forbidden|Too long|Required value)"#;
        Regex::new(&format!(r"^{value}: ([^(&\]\n]+)")).expect("a valid pattern")
    });
    let refusal = refusals::in_error(found.error).into_iter().next()?;
    let (object, field) = (format!("{} {}", refusal.kind, refusal.name), refusal.field);
    let reason = AFTER_VALUE
        .captures(refusal.reason)
        .map(|it| format!(": {}", it[1].trim_end_matches([' ', '.'])));
    let member = named(check, refusal.kind, refusal.name);
    let place = member.map_or(check.source.profile().place_to_edit.into(), |member| {
        place_to_edit(check.source, member)
    });
    Some(Diagnosis {
        summary: format!("the server refused {object}"),
        cause: format!("The server refused {field} of {object}{}.", reason.unwrap_or_default()),
        fix: format!("Change {field} of {object} as the server asks, in {place}.").into(),
    })
}

fn named<'a>(check: &Check<'a>, kind: &str, name: &str) -> Option<&'a Member<'a>> {
    check
        .manifests()
        .find(|member| member.key.kind == kind && member.key.name == name)
}
