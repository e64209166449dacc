//! The kubectl command that puts one field back as it was declared.

use crate::diff::{Difference, Kind};
use crate::model::{Fix, NextApply, Path, SourceKind, Step, Str, Value};
use crate::rules::shared::next_apply;
use crate::rules::shared::wording::place_to_edit;
use crate::rules::{Check, Compared};

/// The longest command to offer. Nobody reads a longer one before running it.
const MAX_COMMAND: usize = 700;

/// Built-in lists whose items a strategic merge patch finds by their first key.
const MERGED_LISTS: &[&str] = &[
    "containers",
    "initContainers",
    "env",
    "ports",
    "volumes",
    "volumeMounts",
    "imagePullSecrets",
    "hostAliases",
    "secrets",
    "webhooks",
];

/// Fields that say whether data outlives its object.
const DELETION_POLICIES: &[&str] = &[
    "persistentVolumeReclaimPolicy",
    "persistentVolumeClaimRetentionPolicy",
    "deletionPolicy",
    "deletionProtection",
];

pub fn restore(check: &Check, object: &Compared, difference: &Difference, next_apply: NextApply) -> Fix {
    let (source, member) = (check.source, object.member);
    if let Some(risk) = risk_to_data(object, difference) {
        let place = place_to_edit(source, member);
        return Fix::prose(format!(
            "Undoing this {risk}. If it is meant to stay, declare it in {place}."
        ));
    }
    let discreet = if next_apply == NextApply::Keeps {
        by_hand(check, object, difference)
    } else {
        check.reapply(member)
    };
    if source.is_proposed() && next_apply != NextApply::Keeps {
        return discreet;
    }

    let command = command(check, object, difference);
    let is_secret_data = member.key.is_secret() && difference.live_path.is_under("data");
    let fix = if command.quotes_value && (command.text.len() > MAX_COMMAND || is_secret_data) {
        discreet
    } else {
        let effects = effects(check, object, difference, next_apply, &command);
        effects
            .into_iter()
            .fold(Fix::command(command.text), Fix::effect)
            .or_discreetly(discreet, command.quotes_value)
    };
    match source.tool() {
        Some(tool) => fix.effect(format!(
            "to keep the change, make it in the source that {} applies",
            tool.name()
        )),
        None if source.release.is_some() => fix.effect("to keep the change, put it in the chart or its values"),
        None => fix,
    }
}

struct Command {
    text: String,
    quotes_value: bool,
    /// Whether the command finds list items by their position.
    is_positional: bool,
}

fn command(check: &Check, object: &Compared, difference: &Difference) -> Command {
    let member = object.member;
    let kubectl = |verb: &[&str], arguments: &[&str]| check.kubectl(verb, &member.key, &member.api_version, arguments);
    let quotes_value = difference.declared.is_some();
    if let Some(text) = shorthand(object, difference, kubectl) {
        return Command {
            text,
            quotes_value,
            is_positional: false,
        };
    }
    if member.key.is_built_in()
        && let Some(json) = deletion(&object.live.body, difference)
    {
        let text = kubectl(&["patch"], &["--type", "strategic", "-p", &json]);
        return Command {
            text,
            quotes_value,
            is_positional: false,
        };
    }
    let (kind, json) = patch(object, difference);
    let text = kubectl(&["patch"], &["--type", kind, "-p", &json]);
    Command {
        text,
        quotes_value: quotes_value || is_unnamed_item(difference),
        is_positional: true,
    }
}

fn by_hand(check: &Check, object: &Compared, difference: &Difference) -> Fix {
    let change = if difference.declared.is_some() {
        "set it back to its declared value"
    } else {
        "remove it"
    };
    Fix::command(check.kubectl(&["edit"], &object.member.key, &object.member.api_version, &[]))
        .effect(format!("find {} and {change}", difference.path))
}

/// What the command does besides putting the field back.
fn effects(
    check: &Check,
    object: &Compared,
    difference: &Difference,
    next_apply: NextApply,
    command: &Command,
) -> Vec<&'static str> {
    let (key, path) = (&object.member.key, &difference.live_path);
    let mut effects = Vec::new();
    if command.is_positional && shifts_another(object, difference) {
        effects.push("moves the list's later items, so check again before you fix those");
    }
    if key.group != "batch" && key.pod_template(&object.live.body).is_some() && path.is_under("spec.template") {
        effects.push("restarts the pods");
    }
    if key.is_secret() && difference.kind == Kind::Added && path.is_under("data") {
        effects.push("deletes the key, so save its value first if this is the only copy");
    }
    // The server then holds kubectl's value against any other, even the declared one in another spelling.
    if next_apply::can_conflict(check.source) && next_apply != NextApply::Keeps {
        effects.push(next_apply::KUBECTL_OWNS_IT);
    }
    effects
}

/// What undoing the edit would put at stake, where someone made it to protect data.
fn risk_to_data(object: &Compared, difference: &Difference) -> Option<&'static str> {
    let (path, live) = (&difference.path, &object.live.body);
    let is_keep_mark = SourceKind::ALL
        .iter()
        .flat_map(|kind| kind.profile().keep)
        .any(|(key, _)| *key == path.last_field());
    let is_policy = path.fields().any(|field| DELETION_POLICIES.contains(&field));
    let now = difference.live.map(Value::to_json).unwrap_or_default();
    if is_keep_mark && !object.member.key.is_disposable() && difference.live.is_some()
        || is_policy && ["Retain", "Orphan", "true"].iter().any(|word| now.contains(word))
    {
        return Some("takes away what protects its data from deletion");
    }
    let declared_replicas = difference.declared.and_then(Value::as_int).unwrap_or(1);
    let scales_down = path.is("spec.replicas") && difference.live.and_then(Value::as_int) > Some(declared_replicas);
    let deletes_claims = live.at("spec.persistentVolumeClaimRetentionPolicy.whenScaled").text() == "Delete";
    (scales_down && deletes_claims).then_some("deletes the claims of the pods that go, and their data")
}

/// Whether the difference is a list item with no key to name it. A patch can be sure of such an item only by spelling
/// it out.
fn is_unnamed_item(difference: &Difference) -> bool {
    let (Some(step @ Step::Item { .. }), Some(item)) = (difference.live_path.0.last(), difference.live) else {
        return false;
    };
    name_of_item(step, item).is_none()
}

/// The key that tells the item apart, and its value.
fn name_of_item<'s>(step: &'s Step, item: &Value) -> Option<&'s (Str, Value)> {
    let Step::Item { keys, .. } = step else { return None };
    keys.first().filter(|(key, id)| !id.is_null() && item.get(key) == id)
}

/// Whether adding or removing this item moves one that differs too, whose own patch is then refused.
fn shifts_another(object: &Compared, difference: &Difference) -> bool {
    let Some((Step::Item { index, .. }, list)) = difference.live_path.0.split_last() else {
        return false;
    };
    let is_later = |other: &Difference| {
        let step = other.live_path.0.strip_prefix(list).and_then(<[Step]>::first);
        (other.kind != difference.kind || other.live_path != difference.live_path)
            && matches!(step, Some(Step::Item { index: at, .. }) if at >= index)
    };
    difference.declared.is_some() != difference.live.is_some() && object.differences.iter().any(is_later)
}

/// kubectl's own commands for common edits, which people know and can check at a glance.
fn shorthand(
    object: &Compared,
    difference: &Difference,
    kubectl: impl Fn(&[&str], &[&str]) -> String,
) -> Option<String> {
    let key = &object.member.key;
    let path = &difference.live_path;
    let name_of = |step: &Step| {
        if let Step::Item { keys, .. } = step {
            keys.first().map(|(_, name)| name.to_string())
        } else {
            None
        }
    };
    let setting = |name: &str| match difference.declared {
        _ if name.starts_with('-') || name.contains(|c: char| !c.is_ascii_alphanumeric() && !"-_./".contains(c)) => {
            None
        }
        None => Some(format!("{name}-")),
        Some(value) => value
            .as_str()
            .filter(|text| !text.contains(char::is_control))
            .map(|text| format!("{name}={text}")),
    };
    let is_workload = key.is_built_in() && key.kind != "Pod" && key.pod_template(&object.live.body).is_some();
    match &path.0[..] {
        [_, _, Step::Field(name)] if path.is_under("metadata.labels") => {
            Some(kubectl(&["label", "--overwrite"], &[&setting(name)?]))
        }
        [_, _, Step::Field(name)] if path.is_under("metadata.annotations") => {
            Some(kubectl(&["annotate", "--overwrite"], &[&setting(name)?]))
        }
        _ if !is_workload => None,
        _ if path.is("spec.replicas") => Some(kubectl(
            &["scale"],
            &["--replicas", &difference.declared?.as_int()?.to_string()],
        )),
        [.., container, _] if path.ends_with("containers.image") => {
            Some(kubectl(&["set", "image"], &[&setting(&name_of(container)?)?]))
        }
        [.., container, _, variable] if path.ends_with("containers.env") && difference.kind == Kind::Added => {
            Some(kubectl(
                &["set", "env"],
                &["-c", &name_of(container)?, &setting(&name_of(variable)?)?],
            ))
        }
        [.., container, _, variable, _] if path.ends_with("containers.env.value") && difference.declared.is_some() => {
            Some(kubectl(
                &["set", "env"],
                &["-c", &name_of(container)?, &setting(&name_of(variable)?)?],
            ))
        }
        _ => None,
    }
}

/// Removes an added item by its key, so that the command still works after another fix has shifted the list.
fn deletion(live: &Value, difference: &Difference) -> Option<String> {
    let steps = &difference.live_path.0;
    if difference.kind != Kind::Added || difference.in_atomic_list || steps.last()?.field().is_some() {
        return None;
    }
    let mut patch = Value::from_iter([("$patch", Value::from("delete"))]);
    for (depth, step) in steps.iter().enumerate().rev() {
        patch = match step {
            Step::Field(name) => Value::from_iter([(name.clone(), patch)]),
            Step::Item { keys, .. } => {
                let (list, (key, id)) = (Path(steps[..depth].to_vec()), keys.first()?);
                let namesakes = list
                    .find(live)?
                    .items()
                    .iter()
                    .filter(|item| item.get(key) == id)
                    .count();
                if namesakes != 1 || !MERGED_LISTS.contains(&list.last_field()) {
                    return None;
                }
                patch.as_map_mut()?.insert(key, id.clone());
                Value::from_iter([patch])
            }
        };
    }
    Some(patch.to_json())
}

/// Builds a merge patch if that can express the fix, or else a JSON patch that first tests that list items have not
/// moved.
fn patch(object: &Compared, difference: &Difference) -> (&'static str, String) {
    let (live, path) = (&object.live.body, &difference.live_path);
    let dependants = dependants(object, difference);
    if dependants.is_empty() && path.0.iter().all(|step| step.field().is_some()) {
        return (
            "merge",
            nested(&path.0, difference.declared.cloned().unwrap_or_default()).to_json(),
        );
    }
    let operation = |op: &str, path: &Path, value: Option<&Value>| {
        let fields = [("op", op.into()), ("path", path.pointer().as_str().into())];
        fields
            .into_iter()
            .chain(value.map(|value| ("value", value.clone())))
            .collect::<Value>()
    };
    let (mut operations, mut reached, mut here) = (Vec::new(), Path::default(), live);
    let mut steps = path.0.iter();
    while let Some(step) = steps.next() {
        let is_last = steps.as_slice().is_empty();
        let child = if let Step::Item { index, .. } = step {
            here.items().get(*index)
        } else {
            step.find(here)
        };
        let is_gone = is_last && difference.kind == Kind::Removed;
        let (Some(child), false) = (child, is_gone) else {
            reached.0.push(match step {
                Step::Item { index, .. } => Step::Item {
                    index: here.items().len().min(*index),
                    keys: Vec::new(),
                },
                field @ Step::Field(_) => field.clone(),
            });
            let value = nested(steps.as_slice(), difference.declared.cloned().unwrap_or_default());
            operations.push(operation("add", &reached, Some(&value)));
            return ("json", Value::from_iter(operations).to_json());
        };
        reached.0.push(step.clone());
        if let Some((key, id)) = name_of_item(step, child) {
            operations.push(operation("test", &reached.field(key), Some(id)));
        } else if is_last && difference.declared.is_none() && step.field().is_none() {
            operations.push(operation("test", &reached, Some(child)));
        }
        here = child;
    }
    operations.push(operation(
        if difference.declared.is_some() {
            "replace"
        } else {
            "remove"
        },
        path,
        difference.declared,
    ));
    operations.extend(dependants.iter().map(|dependant| operation("remove", dependant, None)));
    ("json", Value::from_iter(operations).to_json())
}

/// The live fields that the server would refuse beside the restored `type` or `kind`, or that it copied from the field.
fn dependants(object: &Compared, difference: &Difference) -> Vec<Path> {
    let (declared, live) = (object.member.body(), &object.live.body);
    let (path, restored) = (&difference.live_path, difference.declared.map_or("", Value::text));
    let mut fields = Vec::new();
    if (path.is("spec.strategy.type") || path.is("spec.updateStrategy.type"))
        && ["Recreate", "OnDelete"].contains(&restored)
    {
        fields.push(Path(path.0[..2].to_vec()).field("rollingUpdate"));
    }
    if path.is("spec.type") && ["", "ClusterIP"].contains(&restored) && !live.at("spec.clusterIP").is_null() {
        let ports = (0..live.at("spec.ports").items().len()).map(|index| Step::Item {
            index,
            keys: Vec::new(),
        });
        fields.extend(ports.map(|port| Path::of("spec.ports").then(port).field("nodePort")));
        fields.extend(["spec.externalTrafficPolicy", "spec.healthCheckNodePort"].map(Path::of));
    }
    if path.is("subjects.kind") {
        fields.push(Path(path.0[..2].to_vec()).field("apiGroup"));
    }
    if let [spec, limits, item, Step::Field(origin), amount @ ..] = &path.0[..]
        && path.is_under("spec.limits")
        && difference.kind == Kind::Added
    {
        let copies = ["max", "default", "defaultRequest"]
            .into_iter()
            .skip_while(|name| origin != name)
            .skip(1);
        let limit = Path(vec![spec.clone(), limits.clone(), item.clone()]);
        let copies = copies.map(|name| Path([&limit.field(name).0, amount].concat()));
        fields.extend(copies.filter(|copy| copy.find(live) == difference.live && copy.find(declared).is_none()));
    }
    fields.retain(|field| field.find(live).is_some());
    fields
}

/// Wraps `value` in the maps and lists that `steps` lead through.
fn nested(steps: &[Step], value: Value) -> Value {
    steps.iter().rev().fold(value, |value, step| match step {
        Step::Field(name) => Value::from_iter([(name.clone(), value)]),
        Step::Item { .. } => Value::from_iter([value]),
    })
}
