//! An error names a webhook, and the operator needs its configuration.

use super::{Diagnosis, Match};
use crate::model::{Fix, Lookup, Object, Value};
use crate::rules::Check;

const GROUP: &str = "admissionregistration.k8s.io";
const KINDS: [&str; 2] = ["ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"];

#[expect(clippy::unnecessary_wraps, reason = "it is a row of the table")]
pub(super) fn unreachable(check: &Check, found: &Match) -> Option<Diagnosis> {
    let name = found.get("name");
    let summary = format!("webhook {name} cannot be called");
    let Lookup::Present((configuration, webhook)) = configuration_of(check, name) else {
        let fix = match configuration_of(check, name) {
            Lookup::Absent => Fix::prose("No configuration has that webhook any more."),
            _ => Fix::command(check.kubectl_with(&["get", &KINDS.join(",").to_lowercase(), "-o", "yaml"]))
                .effect(format!(
                    "shows which configuration has {name}, and the Service that it calls"
                ))
                .then_prose("Bring that Service's pods back, or remove the configuration if its product is gone."),
        };
        return Some(Diagnosis {
            summary,
            cause: format!("The server could not call the webhook {name}."),
            fix,
        });
    };
    let key = &configuration.key;
    let service = webhook.at("clientConfig.service");
    let (namespace, service) = (service.get("namespace").text(), service.get("name").text());
    let is_gone = !service.is_empty() && matches!(check.cluster.get("", "Service", namespace, service), Lookup::Absent);
    let (why, remedy) = if is_gone {
        (
            format!("its Service {namespace}/{service} does not exist"),
            "Install what served it again.".to_owned(),
        )
    } else if found.error.contains("x509") || found.error.contains("tls: ") {
        let remedy =
            "Put the authority of its server's certificate in the webhook's caBundle, or renew the certificate.";
        (
            "the server does not trust its certificate".to_owned(),
            remedy.to_owned(),
        )
    } else if service.is_empty() {
        (
            "its address does not answer".to_owned(),
            "Bring the server at the webhook's URL back.".to_owned(),
        )
    } else {
        let remedy =
            format!("Get the pods behind Service {namespace}/{service} ready, and reachable from the API server.");
        (format!("its Service {namespace}/{service} does not answer"), remedy)
    };
    let mut fix = Fix::prose(remedy);
    if !check.source.declares(key) {
        // Nothing proves that it is left over, and it may enforce a policy, so no command deletes it.
        fix = fix
            .then_prose(format!(
                "If {key} is left from something that was uninstalled, delete it. To see whose it is:"
            ))
            .then_command(check.describe(configuration));
    }
    Some(Diagnosis {
        summary,
        cause: format!("The webhook {name} of {key} cannot be called: {why}."),
        fix,
    })
}

#[expect(clippy::unnecessary_wraps, reason = "it is a row of the table")]
pub(super) fn denied(check: &Check, found: &Match) -> Option<Diagnosis> {
    let name = found.get("name");
    let owner = configuration_of(check, name)
        .present()
        .map(|(it, _)| format!(" of {}", it.key))
        .unwrap_or_default();
    Some(Diagnosis {
        summary: format!("webhook {name} refused it"),
        cause: format!("The webhook {name}{owner} refused an object."),
        fix: "Change the object as the webhook's message asks, or have the policy's owner exempt it.".into(),
    })
}

fn configuration_of<'c>(check: &Check<'c>, name: &str) -> Lookup<(&'c Object, &'c Value)> {
    let lists = KINDS.map(|kind| check.cluster.list(GROUP, kind, ""));
    let mut configurations = lists.iter().filter_map(|list| list.as_ref().present()).flatten();
    let found = configurations.find_map(|&configuration| {
        let mut webhooks = configuration.body.get("webhooks").items().iter();
        Some((
            configuration,
            webhooks.find(|webhook| webhook.get("name").text() == name)?,
        ))
    });
    let [validating, mutating] = lists;
    found.map_or_else(
        || validating.and_then(|_| mutating).and_then(|_| Lookup::Absent),
        Lookup::Present,
    )
}
