//! Opens the byte stream to the server: directly, or through an HTTP, HTTPS or SOCKS5 proxy.

use std::net::IpAddr;
use std::time::Duration;
use std::{env, fmt};

use http::Uri;
use hyper_rustls::{HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use rustls::ClientConfig;
use tokio::net::TcpStream;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt};

const TCP_KEEPALIVE: Duration = Duration::from_secs(15);

/// The stream is encrypted already only where it leads to an HTTPS proxy.
pub type Dialer = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;

#[derive(Clone)]
pub struct Proxy(Intercept);

impl Proxy {
    pub fn at(url: &str) -> Option<Proxy> {
        let proxy = Matcher::builder()
            .all(url)
            .build_lossy()
            .intercept(&Uri::from_static("https://server"))?;
        matches!(proxy.uri().scheme_str()?, "http" | "https" | "socks5" | "socks5h").then_some(Proxy(proxy))
    }

    /// Reads the proxy from the environment as Go does: `ALL_PROXY` means nothing, loopback is never proxied, and an
    /// exemption may name a port.
    pub fn from_environment(server: &Uri) -> Option<Proxy> {
        let variable = |name: &str| {
            [name.to_uppercase(), name.to_lowercase()]
                .into_iter()
                .flat_map(env::var)
                .find(|value| !value.is_empty())
        };
        let url = variable(&format!("{}_proxy", server.scheme_str()?))?;
        if is_exempt(server, &variable("no_proxy").unwrap_or_default()) {
            None
        } else {
            Proxy::at(&url)
        }
    }

    fn is_encrypted(&self) -> bool {
        self.0.uri().scheme_str() == Some("https")
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&without_password(self.0.uri()))
    }
}

/// `tls` serves only to reach an HTTPS proxy.
pub fn dialer(proxy: Option<&Proxy>, tls: &ClientConfig) -> Dialer {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(TCP_KEEPALIVE));
    tcp.set_keepalive_interval(Some(TCP_KEEPALIVE));
    tcp.set_keepalive_retries(Some(2));
    let Some(proxy @ Proxy(intercept)) = proxy else {
        return Dialer::new(tcp.map_response(MaybeHttpsStream::Http).map_err(BoxError::from));
    };
    if proxy.is_encrypted() || intercept.uri().scheme_str() == Some("http") {
        let to_proxy = HttpsConnectorBuilder::new()
            .with_tls_config(tls.clone())
            .https_or_http()
            .enable_http1();
        let mut tunnel = Tunnel::new(intercept.uri().clone(), to_proxy.wrap_connector(tcp));
        if let Some(login) = intercept.basic_auth() {
            tunnel = tunnel.with_auth(login.clone());
        }
        return Dialer::new(tunnel.map_err(BoxError::from));
    }
    let mut socks = SocksV5::new(intercept.uri().clone(), tcp);
    if let Some((user, password)) = intercept.raw_auth() {
        socks = socks.with_auth(user.to_owned(), password.to_owned());
    }
    Dialer::new(socks.map_response(MaybeHttpsStream::Http).map_err(BoxError::from))
}

/// Returns only the scheme, host and port.
pub fn without_password(url: &Uri) -> String {
    let port = url.port().map_or_else(String::new, |port| format!(":{port}"));
    format!(
        "{}://{}{port}",
        url.scheme_str().unwrap_or("http"),
        url.host().unwrap_or_default()
    )
}

fn is_exempt(server: &Uri, no_proxy: &str) -> bool {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']);
    if host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
        return true;
    }
    let port = format!(
        ":{}",
        server
            .port_u16()
            .unwrap_or(if server.scheme_str() == Some("http") { 80 } else { 443 })
    );
    let entries: Vec<_> = no_proxy.split(',').map(str::trim).collect();
    let hosts = entries
        .iter()
        .map(|entry| entry.strip_suffix(&port).unwrap_or(entry).trim_start_matches('*'));
    let matcher = Matcher::builder()
        .all("proxy")
        .no(hosts.collect::<Vec<_>>().join(","))
        .build_lossy();
    entries.contains(&"*") || matcher.intercept(server).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exemptions_follow_go() {
        for (server, no_proxy, expected) in [
            ("https://127.0.0.1:6443", "", true),
            ("https://[::1]:6443", "", true),
            ("https://api.corp.test", "", false),
            ("https://api.corp.test", "other.test, corp.test", true),
            ("https://api.corp.test", "*.corp.test", true),
            ("https://api.corp.test", "orp.test", false),
            ("https://api.corp.test:6443", "api.corp.test:6443", true),
            ("https://api.corp.test:6443", "api.corp.test:443", false),
            ("https://10.2.3.4:6443", "10.0.0.0/8", true),
            ("https://10.2.3.4:6443", "*", true),
        ] {
            assert_eq!(
                is_exempt(&Uri::from_static(server), no_proxy),
                expected,
                "{server} with {no_proxy:?}"
            );
        }
    }

    #[test]
    fn proxy_is_shown_without_its_password() {
        let shown = Proxy::at("http://me:hunter2@proxy.test:3128").map(|proxy| proxy.to_string());
        assert_eq!(shown.as_deref(), Some("http://proxy.test:3128"));
    }
}
