//! Describes what can be asked of the server. kube's builders turn it into a path and a query.

use std::time::Duration;

use http::header::{ACCEPT, IF_NONE_MATCH};
use http::{HeaderValue, Uri};
use kube::Resource as _;
use kube::core::params::{GetParams, ListParams, WatchParams};
use kube::core::{ApiResource, DynamicObject};

use super::fault::Fault;
use crate::feed::{Detail, Query};
use crate::model::{Resource, Str};

/// The `Accept` headers that ask for metadata. Unlike kube's own, they let a server that cannot trim its objects send
/// them whole.
const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// The server is asked to end a watch after this long, so one that stays silent for longer is known to be lost.
const WATCH_SECONDS: u32 = 600;

/// Leaves out the Events that every pod, Job and GitOps run makes. Warnings, scalings and stopped containers remain.
const NOT_ROUTINE: &str = "reason!=Scheduled,reason!=Pulling,reason!=Pulled,reason!=Created,reason!=Started,\
    reason!=SuccessfulCreate,reason!=Completed,reason!=SawCompletedJob,reason!=ResourceUpdated,\
    reason!=ReconciliationSucceeded,reason!=ArtifactUpToDate,reason!=GitOperationSucceeded";

#[derive(Clone, Debug)]
pub struct Request {
    /// This is the path and the query, or the reason why no request can be built.
    target: Result<String, Fault>,
    accept: &'static str,
    /// The ETag of an answer that is known already, so that the server need not send it again.
    known: Option<HeaderValue>,
    expected: Expected,
}

/// The kind of body that the answer will have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    Document,
    WatchEvents { longest_silence: Duration },
}

/// Where a page of a list starts.
#[derive(Clone, Copy)]
pub enum PageStart<'a> {
    FirstFromEtcd,
    FirstFromCache,
    Continue(&'a str),
}

impl Request {
    pub fn at(path: impl Into<String>) -> Request {
        Request {
            target: Ok(path.into()),
            accept: "application/json",
            known: None,
            expected: Expected::Document,
        }
    }

    /// With a resource version, the server may answer from its cache with an object that is no older.
    pub fn object(resource: &Resource, namespace: &str, name: &str, no_older_than: &str) -> Request {
        let params = GetParams {
            resource_version: non_empty(no_older_than),
        };
        Request::built(collection(resource, namespace).get(name, &params))
    }

    pub fn page(query: &Query, limit: u32, start: PageStart) -> Request {
        let params = ListParams {
            label_selector: non_empty(&query.selector),
            field_selector: field_selector(&query.resource),
            limit: Some(limit),
            continue_token: if let PageStart::Continue(token) = start {
                Some(token.into())
            } else {
                None
            },
            ..ListParams::default()
        };
        let mut request = Request::built(collection(&query.resource, &query.namespace).list(&params));
        // kube leaves this version out when there is a limit, and the server would then read etcd.
        if let (PageStart::FirstFromCache, Ok(target)) = (start, &mut request.target) {
            target.push_str("&resourceVersion=0");
        }
        if query.detail == Detail::Metadata {
            request.accepting(METADATA_LIST)
        } else {
            request
        }
    }

    pub fn watch(query: &Query, version: &Str) -> Request {
        let params = WatchParams {
            label_selector: non_empty(&query.selector),
            field_selector: field_selector(&query.resource),
            timeout: Some(WATCH_SECONDS),
            ..WatchParams::default()
        };
        let longest_silence = Duration::from_secs((WATCH_SECONDS + 30).into());
        let request = Request {
            expected: Expected::WatchEvents { longest_silence },
            ..Request::built(collection(&query.resource, &query.namespace).watch(&params, version))
        };
        if query.detail == Detail::Metadata {
            request.accepting(METADATA)
        } else {
            request
        }
    }

    pub fn accepting(self, accept: &'static str) -> Request {
        Request { accept, ..self }
    }

    pub fn unless_still(self, etag: Option<&str>) -> Request {
        let known = etag.and_then(|etag| HeaderValue::from_str(etag).ok());
        Request { known, ..self }
    }

    pub fn to_http(&self) -> Result<http::Request<Vec<u8>>, Fault> {
        let mut request = http::Request::new(Vec::new());
        *request.uri_mut() = Uri::try_from(self.target.clone()?).map_err(invalid)?;
        request
            .headers_mut()
            .insert(ACCEPT, HeaderValue::from_static(self.accept));
        if let Some(etag) = &self.known {
            request.headers_mut().insert(IF_NONE_MATCH, etag.clone());
        }
        request.extensions_mut().insert(self.expected);
        Ok(request)
    }

    fn built(request: Result<http::Request<Vec<u8>>, kube::core::request::Error>) -> Request {
        Request {
            target: request.map(|request| request.uri().to_string()).map_err(invalid),
            ..Request::at("")
        }
    }
}

/// An empty namespace means all of them.
fn collection(resource: &Resource, namespace: &str) -> kube::core::Request {
    let kind = ApiResource {
        group: resource.group.to_string(),
        version: resource.version.to_string(),
        api_version: escape_api_version(&resource.api_version()),
        kind: resource.kind.to_string(),
        plural: escape(&resource.plural),
    };
    let namespace = if resource.namespaced && !namespace.is_empty() {
        Some(namespace)
    } else {
        None
    };
    kube::core::Request::new(DynamicObject::url_path(&kind, namespace))
}

/// Most Events are routine, and those are never read.
fn field_selector(resource: &Resource) -> Option<String> {
    if resource.group.is_empty() && resource.kind == "Event" {
        Some(NOT_ROUTINE.into())
    } else {
        None
    }
}

fn non_empty(text: &str) -> Option<String> {
    if text.is_empty() { None } else { Some(text.into()) }
}

fn invalid(error: impl std::fmt::Display) -> Fault {
    Fault::Unreadable(format!("the request is not valid: {error}"))
}

/// Returns a path such as `api/v1` or `apis/apps/v1`.
pub fn api_path(api_version: &str) -> String {
    let root = if api_version.contains('/') { "apis" } else { "api" };
    format!("{root}/{}", escape_api_version(api_version))
}

/// An API version can come from a manifest, and kube does not escape it.
fn escape_api_version(api_version: &str) -> String {
    api_version.splitn(2, '/').map(escape).collect::<Vec<_>>().join("/")
}

/// Whether the server could hold an object of this name. It would take any other for a different path.
pub fn is_possible_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '%'])
}

fn escape(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes())
        .collect::<String>()
        .replace('+', "%20")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_selectors_are_escaped() {
        let pods = Resource::core("Pod", "pods");
        let object = Request::object(&pods, "a b", "x?watch=1", "");
        assert_eq!(object.target.unwrap(), "/api/v1/namespaces/a%20b/pods/x%3Fwatch=1");
        let query = Query {
            resource: pods.into(),
            namespace: "".into(),
            selector: "a=b,c&d".into(),
            detail: Detail::Whole,
        };
        let page = Request::page(&query, 5, PageStart::FirstFromCache);
        assert_eq!(
            page.target.unwrap(),
            "/api/v1/pods?&labelSelector=a%3Db%2Cc%26d&limit=5&resourceVersion=0"
        );
    }

    #[test]
    fn name_that_leads_to_a_subresource_is_impossible() {
        assert!(!is_possible_name("web/proxy"));
        assert!(!is_possible_name(".."));
        assert!(is_possible_name("system:node"));
    }
}
