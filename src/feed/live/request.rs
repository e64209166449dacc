//! What can be asked of the server. A request has no method and no body, so nothing here can write.

use std::time::Duration;

use crate::feed::Query;
use crate::model::Resource;

/// Leaves out the Events that every pod, Job and GitOps run makes. Warnings, scalings and stopped containers remain.
const NOT_ROUTINE: &str = "reason!=Scheduled,reason!=Pulling,reason!=Pulled,reason!=Created,reason!=Started,\
    reason!=SuccessfulCreate,reason!=Completed,reason!=SawCompletedJob,reason!=ResourceUpdated,\
    reason!=ReconciliationSucceeded,reason!=ArtifactUpToDate,reason!=GitOperationSucceeded";

#[derive(Clone, Debug)]
pub struct Request {
    /// The path and the query.
    pub target: String,
    pub accept: &'static str,
    /// False for what is compressed already.
    pub is_compressible: bool,
    /// How long the body may pause, where that is longer than for an ordinary answer.
    pub quiet_for: Option<Duration>,
}

impl Request {
    pub fn at(path: impl Into<String>) -> Request {
        Request { target: path.into(), accept: "application/json", is_compressible: true, quiet_for: None }
    }

    /// Every user may ask for it, and the server answers from memory.
    pub fn version() -> Request {
        Request::at("/version")
    }

    /// An empty namespace means all of them.
    pub fn collection(resource: &Resource, namespace: &str) -> Request {
        let all = Request::at(format!("/{}", api_path(&resource.api_version())));
        let scope =
            if resource.namespaced && !namespace.is_empty() { all.child("namespaces").child(namespace) } else { all };
        scope.child(&resource.plural)
    }

    /// The objects of a list. Most Events are routine, and those are never read.
    pub fn selection(query: &Query) -> Request {
        let is_event = query.resource.group.is_empty() && query.resource.kind == "Event";
        Request::collection(&query.resource, &query.namespace)
            .with("labelSelector", &query.selector)
            .with("fieldSelector", if is_event { NOT_ROUTINE } else { "" })
    }

    /// Names come from manifests, so they are escaped: none can reach a subresource or add a parameter.
    pub fn child(mut self, name: &str) -> Request {
        self.target.push('/');
        self.target.push_str(&escape(name));
        self
    }

    /// An empty value is left out.
    pub fn with(mut self, parameter: &str, value: &str) -> Request {
        if !value.is_empty() {
            let separator = if self.target.contains('?') { '&' } else { '?' };
            self.target = format!("{}{separator}{parameter}={}", self.target, escape(value));
        }
        self
    }

    pub fn accepting(self, accept: &'static str) -> Request {
        Request { accept, ..self }
    }

    pub fn incompressible(self) -> Request {
        Request { is_compressible: false, ..self }
    }
}

/// `api/v1` or `apis/apps/v1`.
pub fn api_path(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("apis/{}/{}", escape(group), escape(version)),
        None => format!("api/{}", escape(api_version)),
    }
}

/// Whether the server could hold an object of this name. It would take any other for a different path.
pub fn is_possible_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '%'])
}

fn escape(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_selectors_are_escaped() {
        let request = Request::collection(&Resource::core("Pod", "pods"), "a b").child("x?watch=1").with("l", "a=b,c");
        assert_eq!(request.target, "/api/v1/namespaces/a%20b/pods/x%3Fwatch%3D1?l=a%3Db%2Cc");
    }

    #[test]
    fn name_that_leads_to_a_subresource_is_impossible() {
        assert!(!is_possible_name("web/proxy"));
        assert!(!is_possible_name(".."));
        assert!(is_possible_name("system:node"));
    }
}
