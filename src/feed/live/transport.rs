//! The only way to the server. It sends GET, with the user's credentials, and nothing else.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::{BoxFuture, FutureExt, TryFutureExt};
use http::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, RETRY_AFTER, USER_AGENT};
use http::{HeaderMap, HeaderValue, Version};
use http_body_util::{BodyExt, Empty};
use hyper::body::Incoming;
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::ConfigExt;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use rustls::sign::CertifiedKey;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout};
use tower::{Layer, Service, ServiceExt, service_fn};
use tower_http::decompression::{Decompression, DecompressionBody};

use super::ConnectError;
use super::access::route::{self, Dialer};
use super::access::{Credentials, Keyring, Target, tls};
use super::fault::{Fault, Status};
use super::request::Request;

/// The API server allows 100 streams on a connection, and hyper would queue any more behind watches that never end.
const STREAMS_PER_LANE: usize = 90;

/// Enough to fill a fast link that has a long round trip. The larger one bounds what a connection buffers.
const STREAM_WINDOW: u32 = 4 << 20;
const CONNECTION_WINDOW: u32 = 16 << 20;
const FRAME_SIZE: u32 = 32 << 10;

/// Pings find a dead connection that holds only watches, while the probe travels on another.
const PING_AFTER: Duration = Duration::from_secs(6);
const PING_TIMEOUT: Duration = Duration::from_secs(8);

/// The server gives up on a request after a minute, so by then its answer is lost.
const LOST_AFTER: Duration = Duration::from_secs(65);

/// Nearer than this, the server takes longer to compress an answer than to send it.
const FAR: Duration = Duration::from_millis(10);

/// The most that is read in one piece, which is far above any schema document.
const DOCUMENT_LIMIT: usize = 256 << 20;

type Lane = Arc<Client<HttpsConnector<Dialer>, Empty<Bytes>>>;

#[derive(Clone)]
pub struct Transport(Arc<Shared>);

struct Shared {
    /// With no slash at the end.
    server: String,
    headers: HeaderMap,
    may_compress: bool,
    lost_after: Duration,
    trust: ClientConfig,
    server_name: Option<ServerName<'static>>,
    dialer: Dialer,
    keyring: Arc<Keyring>,
    state: Mutex<State>,
}

struct State {
    /// The client certificate that the lanes present.
    certificate: Option<Arc<CertifiedKey>>,
    /// Each is one HTTP/2 connection, or a pool of HTTP/1.1 ones. An answer holds its lane while it lasts.
    lanes: Vec<Lane>,
    is_http2: bool,
    round_trip: Option<Duration>,
    heard: Instant,
}

/// A successful answer, whose body is still arriving.
pub struct Answer {
    body: DecompressionBody<Incoming>,
    quiet_for: Duration,
    transport: Transport,
    _lane: Lane,
}

impl Transport {
    pub async fn open(target: &Target, may_prompt: bool, patience: Duration) -> Result<Transport, ConnectError> {
        let config = &target.config;
        let unusable = |why: String| {
            let problem = format!("cannot connect to {}: {why}", target.describe_server());
            ConnectError::new(problem, "Correct the kubeconfig, or choose another context with --context.")
        };
        let trust = tls::trust(config).map_err(unusable)?;
        let server_name = config.tls_server_name.clone().map(ServerName::try_from).transpose();
        let server_name = server_name.map_err(|_| unusable("its tls-server-name is no host name".into()))?;
        let headers = fixed_headers(config).await.ok_or_else(|| unusable("the user to act as is not valid".into()))?;
        let keyring =
            Keyring::open(target, may_prompt, patience).await.map_err(|fault| ConnectError::of(&fault, target))?;
        let state =
            State { certificate: None, lanes: Vec::new(), is_http2: false, round_trip: None, heard: Instant::now() };
        Ok(Transport(Arc::new(Shared {
            server: route::without_password(&config.cluster_url) + config.cluster_url.path().trim_end_matches('/'),
            headers,
            may_compress: !config.disable_compression,
            lost_after: patience.max(LOST_AFTER),
            dialer: route::dialer(target.proxy.as_ref(), &trust),
            trust,
            server_name,
            keyring,
            state: Mutex::new(state),
        })))
    }

    pub async fn get(&self, request: &Request) -> Result<Answer, Fault> {
        let keyring = &self.0.keyring;
        let credentials = keyring.credentials().await;
        match self.send(request, &credentials).await {
            Err(fault) if fault.code() == Some(401) => match keyring.replace_rejected(&credentials).await? {
                Some(renewed) => self.send(request, &renewed).await,
                None => Err(fault),
            },
            answer => answer,
        }
    }

    /// When a successful answer last brought any bytes.
    pub fn last_heard(&self) -> Instant {
        self.state().heard
    }

    pub fn round_trip(&self) -> Duration {
        self.state().round_trip.unwrap_or_default()
    }

    /// Makes later requests use new connections.
    pub fn abandon_connections(&self) {
        self.state().lanes.clear();
    }

    async fn send(&self, request: &Request, credentials: &Credentials) -> Result<Answer, Fault> {
        let compress = self.0.may_compress && request.is_compressible && self.round_trip() > FAR;
        let mut message = http::Request::get(format!("{}{}", self.0.server, request.target))
            .header(ACCEPT, request.accept)
            .header(ACCEPT_ENCODING, if compress { "gzip" } else { "identity" })
            .body(Empty::new())
            .map_err(|error| Fault::Unreadable(format!("it cannot be asked for: {error}")))?;
        message.headers_mut().extend(self.0.headers.clone());
        message.headers_mut().extend(credentials.authorization.clone().map(|value| (AUTHORIZATION, value)));

        let (lane, sent) = (self.lane(credentials.certificate.as_ref()), Instant::now());
        let response = timeout(self.0.lost_after, exchange(&lane, message)).await;
        let response = response.unwrap_or(Err(Fault::Silent(self.0.lost_after)));
        let (head, body) = response.inspect_err(|fault| log::info!("GET {}: {fault}", request.target))?.into_parts();
        log::debug!("GET {}: {} after {:.1?}", request.target, head.status, sent.elapsed());
        self.note_response(head.version, sent.elapsed());

        let quiet_for = request.quiet_for.unwrap_or(self.0.lost_after);
        let answer = Answer { body, quiet_for, transport: self.clone(), _lane: lane };
        if head.status.is_success() {
            credentials.is_accepted.store(true, Ordering::Relaxed);
            self.state().heard = Instant::now();
            return Ok(answer);
        }
        let retry_after = head.headers.get(RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok());
        Err(Fault::status(head.status.as_u16(), &answer.refusal().await.message, retry_after.map(Duration::from_secs)))
    }

    fn note_response(&self, version: Version, took: Duration) {
        let mut state = self.state();
        state.is_http2 = version == Version::HTTP_2;
        // The first answer also waited for the TCP and TLS handshakes.
        state.round_trip = Some(state.round_trip.map_or(took / 3, |shortest| shortest.min(took)));
    }

    fn lane(&self, certificate: Option<&Arc<CertifiedKey>>) -> Lane {
        let mut state = self.state();
        if state.certificate.as_ref().map(|known| &known.cert) != certificate.map(|new| &new.cert) {
            state.certificate = certificate.cloned();
            state.lanes.clear();
        }
        if let Some(lane) = state.lanes.iter().find(|lane| Arc::strong_count(lane) <= STREAMS_PER_LANE) {
            return lane.clone();
        }
        let tls = tls::with_certificate(&self.0.trust, certificate);
        let mut connector = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
        if let Some(name) = &self.0.server_name {
            connector = connector.with_server_name_resolver(FixedServerNameResolver::new(name.clone()));
        }
        let client = Client::builder(TokioExecutor::new())
            .timer(TokioTimer::new())
            .pool_timer(TokioTimer::new())
            // Unless it knows, hyper opens a connection for each request that is waiting, and then keeps one.
            .http2_only(state.is_http2)
            .http2_initial_stream_window_size(STREAM_WINDOW)
            .http2_initial_connection_window_size(CONNECTION_WINDOW)
            .http2_max_frame_size(FRAME_SIZE)
            .http2_keep_alive_interval(PING_AFTER)
            .http2_keep_alive_timeout(PING_TIMEOUT.max(self.0.lost_after.saturating_sub(LOST_AFTER)))
            .build(connector.enable_all_versions().wrap_connector(self.0.dialer.clone()));
        let lane = Arc::new(client);
        state.lanes.push(lane.clone());
        lane
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Answer {
    /// The next bytes, or none at the end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Fault> {
        let chunk = self.next_data().await?;
        self.transport.state().heard = Instant::now();
        Ok(chunk)
    }

    pub async fn bytes(mut self, mut on_progress: impl FnMut()) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            on_progress();
            bytes.extend_from_slice(&chunk);
            if bytes.len() > DOCUMENT_LIMIT {
                return Err(Fault::Unreadable(format!("the answer is over {} MiB", DOCUMENT_LIMIT >> 20)));
            }
        }
        Ok(bytes)
    }

    pub async fn json<T: DeserializeOwned>(self) -> Result<T, Fault> {
        serde_json::from_slice(&self.bytes(|| ()).await?).map_err(|error| Fault::json(&error))
    }

    /// Only Kubernetes' own form is repeated to the user: a proxy's error page may echo the request's headers.
    async fn refusal(mut self) -> Status {
        let mut bytes = Vec::new();
        while let (true, Ok(Some(chunk))) = (bytes.len() < 1 << 16, self.next_data().await) {
            bytes.extend_from_slice(&chunk);
        }
        serde_json::from_slice(&bytes).ok().filter(|status: &Status| status.code != 0).unwrap_or_default()
    }

    async fn next_data(&mut self) -> Result<Option<Bytes>, Fault> {
        let frame = timeout(self.quiet_for, self.body.frame()).await.map_err(|_| Fault::Silent(self.quiet_for))?;
        let frame = frame
            .transpose()
            .map_err(|error| Fault::Connection(format!("the answer was cut short: {}", Fault::network(&*error))))?;
        Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
    }
}

fn exchange(
    lane: &Lane,
    message: http::Request<Empty<Bytes>>,
) -> BoxFuture<'_, Result<http::Response<DecompressionBody<Incoming>>, Fault>> {
    Decompression::new(&**lane).call(message).map_err(|error| Fault::network(&error)).boxed()
}

/// The headers of every request. kube hands out those of impersonation only by adding them to one.
async fn fixed_headers(config: &kube::Config) -> Option<HeaderMap> {
    let echo = service_fn(|request: http::Request<()>| std::future::ready(Ok::<_, ()>(request.into_parts().0.headers)));
    let mut headers = config.extra_headers_layer().ok()?.layer(echo).oneshot(http::Request::default()).await.ok()?;
    headers.insert(USER_AGENT, HeaderValue::from_static(concat!("kubedrift/", env!("CARGO_PKG_VERSION"))));
    Some(headers)
}
