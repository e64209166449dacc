//! The `oidc` auth-provider: an ID token, and a refresh token to get the next one with.
//!
//! kube's own knows no `idp-certificate-authority` and no proxy, and insists on a client secret.

use std::collections::HashMap;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{Request, Uri};
use http_body_util::{BodyExt, Limited};
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use jiff::Timestamp;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::login::data_or_file;
use super::route::{self, Proxy};
use super::tls;
use crate::feed::live::fault::Fault;
use crate::model::Value;

/// A token that is this close to its end counts as expired, as in kubectl.
const MARGIN_SECONDS: i64 = 10;
const PATIENCE: Duration = Duration::from_secs(15);
const ANSWER_LIMIT: usize = 1 << 20;

pub struct Oidc {
    /// The provider's `config`, with the latest tokens in it. They are never written back.
    config: Mutex<Config>,
}

struct Config(HashMap<String, String>);

impl Oidc {
    pub fn new(config: HashMap<String, String>) -> Oidc {
        Oidc { config: Mutex::new(Config(config)) }
    }

    /// A token that is good for now, and when to ask again.
    pub async fn token(&self) -> Result<(String, Option<Timestamp>), Fault> {
        let mut config = self.config.lock().await;
        if config.expiry().is_none_or(|end| end <= Timestamp::now()) {
            let refreshed = timeout(PATIENCE, config.refresh()).await.unwrap_or(Err(Fault::Silent(PATIENCE)));
            refreshed.map_err(|why| {
                let problem = format!("the OIDC token has expired, and its issuer gave no new one: {why}");
                Fault::login(problem, "Log in again, or correct the auth-provider in the kubeconfig.")
            })?;
        }
        Ok((config.get("id-token").unwrap_or_default().into(), config.expiry()))
    }
}

impl Config {
    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    fn require(&self, key: &str) -> Result<&str, Fault> {
        self.get(key).ok_or_else(|| Fault::Unreadable(format!("the kubeconfig has no {key}")))
    }

    fn expiry(&self) -> Option<Timestamp> {
        let claims = BASE64_URL_SAFE_NO_PAD.decode(self.get("id-token")?.split('.').nth(1)?).ok()?;
        let seconds = serde_json::from_slice::<Value>(&claims).ok()?.get("exp").to_string();
        let whole_seconds: i64 = seconds.split('.').next()?.parse().ok()?;
        Timestamp::from_second(whole_seconds.saturating_sub(MARGIN_SECONDS)).ok()
    }

    async fn refresh(&mut self) -> Result<(), Fault> {
        let (refresh_token, id) = (self.require("refresh-token")?, self.require("client-id")?);
        let issuer = self.require("idp-issuer-url")?.trim_end_matches('/');
        let metadata = self.send(Request::get(format!("{issuer}/.well-known/openid-configuration")), &[]).await?;
        let post = || Request::post(metadata.get("token_endpoint").text());

        let grant = [("grant_type", "refresh_token"), ("refresh_token", refresh_token)];
        let secret = self.get("client-secret");
        let escape = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        let login = BASE64_STANDARD.encode(format!("{}:{}", escape(id), escape(secret.unwrap_or_default())));
        // An issuer wants the client named in a header or in the form, and only trying tells which.
        let tokens = match self.send(post().header(AUTHORIZATION, format!("Basic {login}")), &grant).await {
            Err(Fault::Unreadable(_)) => {
                let client = [("client_id", id)].into_iter().chain(secret.map(|secret| ("client_secret", secret)));
                self.send(post(), &grant.into_iter().chain(client).collect::<Vec<_>>()).await
            }
            answer => answer,
        }?;

        let id_token = tokens.get("id_token").non_empty();
        let id_token = id_token.ok_or_else(|| Fault::Unreadable("its answer has no id_token".into()))?;
        self.0.insert("id-token".into(), id_token.into());
        self.0.extend(tokens.get("refresh_token").non_empty().map(|next| ("refresh-token".into(), next.into())));
        Ok(())
    }

    /// No fault quotes the answer, which may echo a token.
    async fn send(&self, request: http::request::Builder, form: &[(&str, &str)]) -> Result<Value, Fault> {
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
        let request = request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(body);
        let request = request.map_err(|_| Fault::Unreadable("its address is no URL".into()))?;
        let tls = self.trust(request.uri())?;
        let dialer = route::dialer(Proxy::from_environment(request.uri()).as_ref(), &tls);
        let connector = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http().enable_http1();
        let client = Client::builder(TokioExecutor::new()).build(connector.wrap_connector(dialer));

        let response = client.request(request).await.map_err(|error| Fault::network(&error))?;
        if !response.status().is_success() {
            return Err(Fault::Unreadable(format!("it answered {}", response.status())));
        }
        let body = Limited::new(response.into_body(), ANSWER_LIMIT).collect().await;
        let body = body.map_err(|error| Fault::network(&*error))?.to_bytes();
        serde_json::from_slice(&body).map_err(|error| Fault::json(&error))
    }

    fn trust(&self, server: &Uri) -> Result<rustls::ClientConfig, Fault> {
        const FIELD: &str = "idp-certificate-authority";
        let pem = data_or_file(FIELD, self.get(&format!("{FIELD}-data")), self.get(FIELD))?;
        let mut issuer = kube::Config::new(server.clone());
        issuer.root_cert =
            pem.map(|pem| CertificateDer::pem_slice_iter(&pem).flatten().map(|der| der.to_vec()).collect());
        tls::trust(&issuer).map_err(Fault::Certificate)
    }
}
