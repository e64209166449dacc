//! Sends requests with kube's client, over the service that can only send GET.

use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::{BoxStream, StreamExt};
use http_body_util::BodyExt;
use kube::client::Body;
use kube::core::WatchEvent;
use serde_json::value::RawValue;
use tokio::time::Instant;

use super::access::Target;
use super::error::ConnectError;
use super::fault::Fault;
use super::request::Request;
use super::service::GetService;
use crate::model::Str;

/// No more than this is read in one piece, which is far above any schema document.
const DOCUMENT_LIMIT: usize = 256 << 20;

pub struct Transport {
    client: kube::Client,
    service: GetService,
}

/// A successful answer, whose body is still arriving.
pub struct Answer(http::Response<Body>);

/// The objects are left as JSON, since kubedrift has its own model of them.
pub type WatchEvents = BoxStream<'static, Result<WatchEvent<Box<RawValue>>, Fault>>;

impl Transport {
    pub async fn open(target: &Target, may_prompt: bool, request_timeout: Duration) -> Result<Transport, ConnectError> {
        let service = GetService::open(target, may_prompt, request_timeout).await?;
        Ok(Transport {
            client: service.kube_client(),
            service,
        })
    }

    pub async fn get(&self, request: &Request) -> Result<Answer, Fault> {
        let response = self
            .client
            .send(request.to_http()?.map(Body::from))
            .await
            .map_err(Fault::of_kube)?;
        Ok(Answer(response))
    }

    /// Returns as soon as the server has accepted the watch.
    pub async fn watch(&self, request: &Request) -> Result<WatchEvents, Fault> {
        let events = self
            .client
            .request_events(request.to_http()?)
            .await
            .map_err(Fault::of_kube)?;
        Ok(events.map(|event| event.map_err(Fault::of_kube)).boxed())
    }

    /// Every user may ask for the version, and the server answers from memory.
    pub async fn server_version(&self) -> Result<Str, Fault> {
        let version = self
            .client
            .apiserver_version()
            .await
            .map_err(Fault::of_kube)?
            .git_version;
        if version.is_empty() {
            return Err(Fault::Unreadable("its answer names no Kubernetes version".into()));
        }
        Ok(version.into())
    }

    /// When a successful answer last brought any bytes.
    pub fn last_heard(&self) -> Instant {
        self.service.last_heard()
    }

    pub fn round_trip(&self) -> Duration {
        self.service.round_trip()
    }

    /// Makes later requests use new connections.
    pub fn abandon_connections(&self) {
        self.service.abandon_connections();
    }
}

impl Answer {
    pub fn etag(&self) -> Option<String> {
        Some(self.0.headers().get(http::header::ETAG)?.to_str().ok()?.to_owned())
    }

    /// Returns the next bytes, or `None` at the end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Fault> {
        let frame = self.0.body_mut().frame().await.transpose().map_err(Fault::of_kube)?;
        Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
    }

    pub async fn bytes(mut self, mut on_progress: impl FnMut()) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            on_progress();
            bytes.extend_from_slice(&chunk);
            if bytes.len() > DOCUMENT_LIMIT {
                return Err(Fault::Unreadable(format!(
                    "the answer is over {} MiB",
                    DOCUMENT_LIMIT >> 20
                )));
            }
        }
        Ok(bytes)
    }
}
