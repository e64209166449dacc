//! Where an Application's manifests come from: a chart at a version, or a folder of a repository at a commit.

use std::fmt;

use super::repositories;
use crate::model::Value;

pub struct Origin {
    /// The origin's name, as in `cart` for a chart, and `deploy/apps/cart` for a folder of the repository `deploy`.
    pub name: String,
    /// A version, a short commit or, before the first sync, whatever the Application asks for.
    pub version: String,
    pub is_chart: bool,
}

impl Origin {
    /// The first origin of a spec, or of an entry in the history.
    pub fn of(sync: &Value) -> Option<Origin> {
        let mut revisions = sync.get("revisions").items().iter().chain([sync.get("revision")]);
        Some(Origin::at(repositories(sync).next()?, revisions.next()?.non_empty()))
    }

    /// The origin as the Application asks for it, which may be a branch or a range of versions.
    pub fn asked_of(repository: &Value) -> Origin {
        Origin::at(repository, None)
    }

    fn at(repository: &Value, revision: Option<&str>) -> Origin {
        let asked = repository.get("targetRevision").non_empty().unwrap_or("HEAD");
        let chart = repository.get("chart").non_empty();
        Origin {
            name: chart.map_or_else(|| folder_name(repository), str::to_owned),
            version: short_revision(revision.unwrap_or(asked)).to_owned(),
            is_chart: chart.is_some(),
        }
    }
}

/// Prints the origin, as in `cart-1.2.0` for a chart, and `deploy/apps/cart@1a2b3c4` for a folder.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joint = if self.is_chart { '-' } else { '@' };
        write!(f, "{}{joint}{}", self.name, self.version)
    }
}

/// Names a folder in a repository. Only the last part of the address is used, since the rest may hold a password.
fn folder_name(repository: &Value) -> String {
    let address = repository
        .get("repoURL")
        .text()
        .split(['?', '#'])
        .next()
        .unwrap_or_default();
    let last_part = address.trim_end_matches('/').rsplit(['/', ':', '@']).next();
    let name = last_part.unwrap_or_default().trim_end_matches(".git");
    let folders = repository.get("path").text().split('/');
    let parts = [name].into_iter().chain(folders);
    let parts: Vec<_> = parts.filter(|part| !["", "."].contains(part)).collect();
    parts.join("/")
}

pub fn short_revision(revision: &str) -> &str {
    let is_hash = revision.len() >= 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_hash { &revision[..7] } else { revision }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn origin_names_the_repository_and_what_was_synced() {
        let commit = "1a2b3c4".repeat(6);
        let origins = [
            (
                "source: {repoURL: 'https://me:pw@git.example/team/deploy.git?x=y', path: .}",
                "deploy@1a2b3c4",
            ),
            (
                "source: {repoURL: 'git@git.example:deploy.git/', path: ./apps/cart/}",
                "deploy/apps/cart@1a2b3c4",
            ),
            (
                "source: {repoURL: ''}, sources: [{chart: cart, targetRevision: 1.*}, {ref: values}], revisions: [1.2.0, x]",
                "cart-1.2.0",
            ),
        ];
        for (fields, expected) in origins {
            let sync = crate::yaml::parse(&format!("{{{fields}, revision: {commit}}}")).unwrap();
            assert_eq!(Origin::of(&sync).unwrap().to_string(), expected);
        }
    }
}
