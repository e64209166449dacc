//! The only way to the server. It sends GET, with the user's credentials, and refuses every other method.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::{BoxFuture, FutureExt, TryFutureExt};
use futures_util::stream::{self, BoxStream, StreamExt};
use http::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, IF_NONE_MATCH, RETRY_AFTER, USER_AGENT};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Method, Version};
use http_body_util::{BodyExt, Empty, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::ConfigExt;
use kube::core::Status;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use rustls::sign::CertifiedKey;
use tokio::time::{Instant, timeout};
use tower::{Layer, Service, ServiceExt, service_fn};
use tower_http::decompression::{Decompression, DecompressionBody};

use super::access::route::{self, Dialer};
use super::access::{Credentials, RenewingLogin, Target, tls};
use super::error::ConnectError;
use super::fault::Fault;
use super::request::Expected;
use super::split::ITEM_LIMIT;

/// The API server allows 100 streams on a connection, and hyper would queue any more behind watches that never end.
const STREAMS_PER_CONNECTION: usize = 90;

/// The flow-control windows are large enough to fill a fast link that has a long round trip. The larger one bounds what
/// a connection buffers.
const STREAM_WINDOW: u32 = 4 << 20;
const CONNECTION_WINDOW: u32 = 16 << 20;
const FRAME_SIZE: u32 = 32 << 10;

/// Pings find a dead connection that holds only watches, while the probe travels on another.
const PING_AFTER: Duration = Duration::from_secs(6);
const PING_TIMEOUT: Duration = Duration::from_secs(8);

/// The server gives up on a request after a minute, so by then its answer is lost.
const LOST_AFTER: Duration = Duration::from_secs(65);

/// With a shorter round trip, the server takes longer to compress an answer than to send it.
const COMPRESS_ABOVE: Duration = Duration::from_millis(10);

type HttpClient = Arc<Client<HttpsConnector<Dialer>, Empty<Bytes>>>;

#[derive(Clone)]
pub struct GetService(Arc<Shared>);

struct Shared {
    /// The URL has no slash at the end.
    server: String,
    headers: HeaderMap,
    may_compress: bool,
    lost_after: Duration,
    trust: ClientConfig,
    server_name: Option<ServerName<'static>>,
    dialer: Dialer,
    login: Arc<RenewingLogin>,
    state: Mutex<State>,
}

struct State {
    /// The client certificate that the clients present.
    certificate: Option<Arc<CertifiedKey>>,
    /// Each is one HTTP/2 connection, or a pool of HTTP/1.1 ones. An answer holds its client until it ends.
    clients: Vec<HttpClient>,
    is_http2: bool,
    round_trip: Option<Duration>,
    heard: Instant,
}

/// The body of an answer, while it arrives.
struct IncomingBody {
    body: DecompressionBody<Incoming>,
    longest_silence: Duration,
    /// For a watch, this counts the bytes of the event that has not ended yet.
    unfinished_event: Option<usize>,
    service: GetService,
    _client: HttpClient,
}

type BodyStream = StreamBody<BoxStream<'static, Result<Frame<Bytes>, Fault>>>;

impl GetService {
    pub async fn open(
        target: &Target,
        may_prompt: bool,
        request_timeout: Duration,
    ) -> Result<GetService, ConnectError> {
        let config = &target.config;
        let unusable = |why: String| {
            let problem = format!("cannot connect to {}: {why}", target.describe_server());
            ConnectError::new(
                problem,
                "Correct the kubeconfig, or choose another context with --context.",
            )
        };
        let trust = tls::trust(config).map_err(unusable)?;
        let server_name = config.tls_server_name.clone().map(ServerName::try_from).transpose();
        let server_name = server_name.map_err(|_| unusable("its tls-server-name is not a host name".into()))?;
        let headers = fixed_headers(config)
            .await
            .ok_or_else(|| unusable("the user to act as is not valid".into()))?;
        let login = RenewingLogin::open(target, may_prompt, request_timeout)
            .await
            .map_err(|fault| target.connect_error(&fault))?;
        let state = State {
            certificate: None,
            clients: Vec::new(),
            is_http2: false,
            round_trip: None,
            heard: Instant::now(),
        };
        Ok(GetService(Arc::new(Shared {
            server: route::without_password(&config.cluster_url) + config.cluster_url.path().trim_end_matches('/'),
            headers,
            may_compress: !config.disable_compression,
            lost_after: request_timeout.max(LOST_AFTER),
            dialer: route::dialer(target.proxy.as_ref(), &trust),
            trust,
            server_name,
            login,
            state: Mutex::new(state),
        })))
    }

    /// Builds kube's client over this service. An answer that is not a success reaches the caller as a `Fault`.
    pub fn kube_client(&self) -> kube::Client {
        let service = self.clone();
        let send =
            move |request: http::Request<kube::client::Body>| service.clone().get(request.into_parts().0).boxed();
        kube::Client::new(service_fn(send), "default")
    }

    async fn get(self, request: Parts) -> Result<http::Response<BodyStream>, Fault> {
        let login = &self.0.login;
        let credentials = login.credentials().await;
        let response = match self.send(&request, &credentials).await {
            Err(fault) if fault.code() == Some(401) => match login.replace_rejected(&credentials).await? {
                Some(renewed) => self.send(&request, &renewed).await,
                None => Err(fault),
            },
            outcome => outcome,
        }?;
        Ok(response.map(IncomingBody::into_stream))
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
        self.state().clients.clear();
    }

    async fn send(&self, request: &Parts, credentials: &Credentials) -> Result<http::Response<IncomingBody>, Fault> {
        let expected = request.extensions.get().copied().unwrap_or(Expected::Document);
        let compress = self.0.may_compress && expected == Expected::Document && self.round_trip() > COMPRESS_ABOVE;
        let mut message = get_request(&self.0.server, request, compress)?;
        message.headers_mut().extend(self.0.headers.clone());
        message
            .headers_mut()
            .extend(credentials.authorization.clone().map(|value| (AUTHORIZATION, value)));

        let (client, sent) = (self.client(credentials.certificate.as_ref()), Instant::now());
        let response = timeout(self.0.lost_after, exchange(&client, message)).await;
        let response = response.unwrap_or(Err(Fault::Silent(self.0.lost_after)));
        let (head, body) = response
            .inspect_err(|fault| log::info!("GET {}: {fault}", request.uri))?
            .into_parts();
        log::debug!("GET {}: {} after {:.1?}", request.uri, head.status, sent.elapsed());
        self.note_response(head.version, sent.elapsed());

        let (longest_silence, unfinished_event) = match expected {
            Expected::WatchEvents { longest_silence } => (longest_silence, Some(0)),
            Expected::Document => (self.0.lost_after, None),
        };
        let body = IncomingBody {
            body,
            longest_silence,
            unfinished_event,
            service: self.clone(),
            _client: client,
        };
        if head.status.is_success() {
            credentials.is_accepted.store(true, Ordering::Relaxed);
            self.state().heard = Instant::now();
            return Ok(http::Response::from_parts(head, body));
        }
        let retry_after = head
            .headers
            .get(RETRY_AFTER)
            .and_then(|seconds| seconds.to_str().ok()?.parse().ok());
        Err(Fault::status(
            head.status.as_u16(),
            &body.error_message().await,
            retry_after.map(Duration::from_secs),
        ))
    }

    fn note_response(&self, version: Version, took: Duration) {
        let mut state = self.state();
        state.is_http2 = version == Version::HTTP_2;
        // The first answer also waited for the TCP and TLS handshakes.
        state.round_trip = Some(state.round_trip.map_or(took / 3, |shortest| shortest.min(took)));
    }

    fn client(&self, certificate: Option<&Arc<CertifiedKey>>) -> HttpClient {
        let mut state = self.state();
        if state.certificate.as_ref().map(|known| &known.cert) != certificate.map(|new| &new.cert) {
            state.certificate = certificate.cloned();
            state.clients.clear();
        }
        if let Some(client) = state
            .clients
            .iter()
            .find(|client| Arc::strong_count(client) <= STREAMS_PER_CONNECTION)
        {
            return client.clone();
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
        let client = Arc::new(client);
        state.clients.push(client.clone());
        client
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl IncomingBody {
    fn into_stream(self) -> BodyStream {
        let frames = stream::try_unfold(self, |mut body| async move {
            let chunk = body.next_chunk().await?;
            body.service.state().heard = Instant::now();
            Ok(chunk.map(|chunk| (Frame::data(chunk), body)))
        });
        StreamBody::new(frames.boxed())
    }

    /// Only a Kubernetes `Status` is repeated to the user, because a proxy's error page may echo the request's headers.
    async fn error_message(mut self) -> String {
        let mut bytes = Vec::new();
        while bytes.len() < 1 << 16
            && let Ok(Some(chunk)) = self.next_chunk().await
        {
            bytes.extend_from_slice(&chunk);
        }
        match serde_json::from_slice::<Status>(&bytes) {
            Ok(status) if status.code != 0 => status.message,
            _ => String::new(),
        }
    }

    async fn next_chunk(&mut self) -> Result<Option<Bytes>, Fault> {
        let frame = match timeout(self.longest_silence, self.body.frame()).await {
            Ok(Some(Ok(frame))) => frame,
            Ok(None) => return Ok(None),
            Ok(Some(Err(error))) => {
                return Err(Fault::Connection(format!(
                    "the answer was cut short: {}",
                    Fault::network(&*error)
                )));
            }
            Err(_) => return Err(Fault::Silent(self.longest_silence)),
        };
        let chunk = frame.into_data().unwrap_or_default();
        // kube's reader of watch events would buffer a line of any length.
        if let Some(length) = &mut self.unfinished_event {
            *length = memchr::memrchr(b'\n', &chunk).map_or(*length + chunk.len(), |end| chunk.len() - end);
            if *length > ITEM_LIMIT {
                return Err(Fault::Unreadable(format!("an object is over {} MiB", ITEM_LIMIT >> 20)));
            }
        }
        Ok(Some(chunk))
    }
}

/// Takes only the path, the query, `Accept` and `If-None-Match` from what kube asks for, so nothing that is sent can write.
fn get_request(server: &str, asked: &Parts, compress: bool) -> Result<http::Request<Empty<Bytes>>, Fault> {
    if asked.method != Method::GET {
        return Err(Fault::Unreadable(format!(
            "kubedrift only reads, so it does not send {}",
            asked.method
        )));
    }
    let accept = asked
        .headers
        .get(ACCEPT)
        .cloned()
        .unwrap_or(HeaderValue::from_static("application/json"));
    let mut request = http::Request::get(format!("{server}{}", asked.uri));
    if let Some(etag) = asked.headers.get(IF_NONE_MATCH) {
        request = request.header(IF_NONE_MATCH, etag);
    }
    request
        .header(ACCEPT, accept)
        .header(ACCEPT_ENCODING, if compress { "gzip" } else { "identity" })
        .body(Empty::new())
        .map_err(|error| Fault::Unreadable(format!("the request is not valid: {error}")))
}

fn exchange(
    client: &HttpClient,
    message: http::Request<Empty<Bytes>>,
) -> BoxFuture<'_, Result<http::Response<DecompressionBody<Incoming>>, Fault>> {
    Decompression::new(&**client)
        .call(message)
        .map_err(|error| Fault::network(&error))
        .boxed()
}

/// Returns the headers that every request has. kube gives those of impersonation only by adding them to a request.
async fn fixed_headers(config: &kube::Config) -> Option<HeaderMap> {
    let echo = service_fn(|request: http::Request<()>| std::future::ready(Ok::<_, ()>(request.into_parts().0.headers)));
    let mut headers = config
        .extra_headers_layer()
        .ok()?
        .layer(echo)
        .oneshot(http::Request::default())
        .await
        .ok()?;
    headers.insert(
        USER_AGENT,
        HeaderValue::from_static(concat!("kubedrift/", env!("CARGO_PKG_VERSION"))),
    );
    Some(headers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_get_is_sent() {
        let sent = |method: Method| {
            let asked = http::Request::builder()
                .method(method)
                .uri("/api?a=b")
                .body(())
                .unwrap();
            get_request("https://server/prefix", &asked.into_parts().0, false)
        };
        assert_eq!(sent(Method::GET).unwrap().uri(), "https://server/prefix/api?a=b");
        for method in [
            Method::POST,
            Method::PUT,
            Method::PATCH,
            Method::DELETE,
            Method::CONNECT,
        ] {
            assert!(sent(method).is_err());
        }
    }
}
