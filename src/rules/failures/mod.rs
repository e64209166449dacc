//! The commonest errors of Helm, Argo CD and Flux, each with its cause and a fix.

mod hooks;
mod objects;
mod webhooks;

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Check;
use crate::model::Fix;

/// A pattern for the error's words, and what they mean. The first that has an answer counts, so an error that another
/// can wrap, as a hook's failure wraps a webhook's, comes before that one.
const ERRORS: &[(&str, Meaning)] = &[
    (
        r#"failed calling (?:admission )?webhook \\?"(?<name>[^"\\]+)"#,
        Look(webhooks::unreachable),
    ),
    (
        r#"admission webhook \\?"(?<name>[^"\\]+)\\?" denied the request"#,
        Look(webhooks::denied),
    ),
    (
        r"ValidatingAdmissionPolicy '(?<name>[^']+)' with binding",
        Words {
            summary: "policy $name refused it",
            cause: "ValidatingAdmissionPolicy $name refused an object.",
            fix: "Change the object as the policy's message asks, or have its owner exempt the namespace.",
        },
    ),
    (
        r"(?:nodePort|NodePort): Invalid value: (?<port>\d+): provided port is already allocated",
        Look(objects::node_port),
    ),
    (
        r#"CustomResourceDefinition\S* \\?"(?<name>[^"\\]+)\\?" is invalid: \[?status\.storedVersions\[\d+\]: Invalid value: \\?"(?<version>\w+)"#,
        Look(objects::stored_version),
    ),
    (
        r#"(?<kind>\w+)\.apps \\?"(?<name>[^"\\]+)\\?" is invalid: .*?spec\.(?<field>strategy|updateStrategy)\.rollingUpdate: .*?(?:may not be specified|only allowed for)"#,
        Look(objects::strategy),
    ),
    (
        r#"(?<kind>[A-Z]\w*)\S* \\?"(?<name>[^"\\]+)\\?" is invalid: \[?metadata\.annotations: Too long"#,
        Look(objects::annotations),
    ),
    (
        r"doesn't match \$setElementOrder|duplicate entries for key",
        Look(objects::repeated_item),
    ),
    (
        r#"(?<kind>[A-Z]\w*) \\?"(?<name>[^"\\]+)\\?" in namespace \\?"(?<namespace>[^"\\]*)\\?" exists and cannot be imported(?s:.*?release-name(?<of_namespace>space)?\\?" must equal \\?"[^"]*": current value is \\?"(?<owner>[^"\\]+))?"#,
        Look(objects::adoption),
    ),
    (
        r"(?:exceeded|failed) quota: (?<name>[-.\w]+)",
        Words {
            summary: "quota $name refused it",
            cause: "ResourceQuota $name has no room for an object, or requires requests and limits that it lacks.",
            fix: "`kubectl describe resourcequota $name` shows what is used. Ask for less, free some, or raise the quota.",
        },
    ),
    (
        r#"User \\?"(?<user>[^"\\]+)\\?" cannot (?<verb>\w+) resource \\?"(?<resource>[^"\\]+)"#,
        Words {
            summary: "not allowed to $verb $resource",
            cause: "$user may not $verb $resource.",
            fix: "Bind $user to a role that allows $verb on $resource, or turn that part of the chart off.",
        },
    ),
    (
        r#"user \\?"(?<user>[^"\\]+)\\?".* is attempting to grant RBAC permissions not currently held"#,
        Words {
            summary: "it grants rights that the deployer lacks",
            cause: "A role in it grants rights that $user does not have.",
            fix: "Give $user the rights that the error lists, or have an administrator create the role.",
        },
    ),
    (
        r#"no matches for kind \\?"(?<kind>\w+)|could not find [-.\w]+/(?<kind2>\w+) for requested resource"#,
        Words {
            summary: "the cluster has no kind $kind$kind2",
            cause: "The cluster does not serve $kind$kind2 at the version that is declared.",
            fix: "Install the definition of $kind$kind2 first, or declare a version that `kubectl api-resources` lists.",
        },
    ),
    (
        r#"namespaces \\?"(?<name>[-\w]+)\\?" not found"#,
        Words {
            summary: "namespace $name does not exist",
            cause: "An object goes into namespace $name, which does not exist.",
            fix: "Create it with `kubectl create namespace $name`, or correct the name.",
        },
    ),
    (
        r"in namespace (?<name>[-\w]+) because it is being terminated",
        Words {
            summary: "namespace $name is being deleted",
            cause: "Namespace $name is being deleted, and takes no new objects.",
            fix: "`kubectl describe namespace $name` shows what it waits for. Once it is gone, create it again.",
        },
    ),
    (
        r"sh\.helm\.release\.v1\S+ is invalid: \S+ Too long|create: failed to create: Request entity too large",
        Words {
            summary: "the release is too large to record",
            cause: "Helm's record holds the whole chart and its manifest, and is over the limit of 1 MiB.",
            fix: "List large files that no template reads in .helmignore, or move the definitions to a chart of their own.",
        },
    ),
    (
        r"another operation \(install/upgrade/rollback\) is in progress",
        Words {
            summary: "a pending revision blocks it",
            cause: "The newest revision is still pending, and Helm takes that for a lock.",
            fix: "If no upgrade is running, roll back to the last deployed revision, which ends the pending one.",
        },
    ),
    (
        r"at <(?<path>[^>]+)>:\s+nil pointer evaluating",
        Words {
            summary: "a template reads a value that is not set",
            cause: "A template reads $path, and a map above that key is not set.",
            fix: "Set it in the values. If the chart's version changed, its values may have been renamed.",
        },
    ),
    (
        r"values don't meet the specifications of the schema",
        Words {
            summary: "the chart's schema refuses the values",
            cause: "The values do not fit the chart's values.schema.json.",
            fix: "Change or remove each key that the error lists. `helm lint` with the same values shows them too.",
        },
    ),
    (
        r#"(?s)[Hh]ook .*?\\?"(?<name>[^"\\]+)\\?" already exists"#,
        Look(hooks::exists),
    ),
    (
        r"(?<event>(?:pre|post)-(?:upgrade|rollback)) hooks failed|failed (?<event2>(?:pre|post)-install)",
        Look(hooks::of_helm),
    ),
    (
        r"backoff limit|one or more synchronization tasks completed unsuccessfully",
        Look(hooks::of_argo_cd),
    ),
    (
        r"failed: context canceled",
        Words {
            summary: "it was interrupted",
            cause: "Helm was interrupted, as when a CI job is cancelled.",
            fix: "The chart need not change.",
        },
    ),
    (r#"" is invalid: "#, Look(objects::invalid)),
];

use Meaning::{Look, Words};

enum Meaning {
    /// The meaning is a fixed text, in which `$name` stands for that group of the pattern.
    Words {
        summary: &'static str,
        cause: &'static str,
        fix: &'static str,
    },
    /// The cluster or the manifest has to be consulted.
    Look(fn(&Check, &Match) -> Option<Diagnosis>),
}

pub struct Diagnosis {
    /// The cause in a few words, for a list.
    pub summary: String,
    /// The cause, in one sentence.
    pub cause: String,
    /// Every step of the fix but the last, which is to apply again.
    pub fix: Fix,
}

struct Match<'a> {
    error: &'a str,
    groups: Captures<'a>,
}

pub fn diagnose(check: &Check, error: &str) -> Option<Diagnosis> {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        ERRORS
            .iter()
            .map(|(pattern, _)| Regex::new(pattern).expect("a valid pattern"))
            .collect()
    });
    PATTERNS.iter().zip(ERRORS).find_map(|(pattern, (_, meaning))| {
        let found = Match {
            error,
            groups: pattern.captures(error)?,
        };
        match meaning {
            Words { summary, cause, fix } => Some(Diagnosis {
                summary: found.fill(summary),
                cause: found.fill(cause),
                fix: found.fill(fix).into(),
            }),
            Look(look) => look(check, &found),
        }
    })
}

impl Match<'_> {
    /// Returns the text of a group, which is empty if the group took no part in the match.
    fn get(&self, group: &str) -> &str {
        self.groups.name(group).map_or("", |found| found.as_str())
    }

    fn fill(&self, text: &str) -> String {
        let mut filled = String::new();
        self.groups.expand(text, &mut filled);
        filled
    }
}
