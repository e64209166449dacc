//! Turns the kubeconfig's user into credentials.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures_util::future::{BoxFuture, FutureExt};
use http::HeaderValue;
use http::header::AUTHORIZATION;
use jiff::{SignedDuration, Timestamp};
use kube::client::ConfigExt;
use kube::client::middleware::AuthLayer;
use kube::config::AuthInfo;
use rustls::sign::CertifiedKey;
use secrecy::ExposeSecret;
use tower::{BoxError, Layer, ServiceExt, service_fn};

use super::credentials::{CORRECT_THE_USER, Credentials, basic, bearer};
use super::kubeconfig::Target;
use super::oidc::Oidc;
use super::{plugin, tls};
use crate::feed::live::fault::Fault;

/// How long a token that another program keeps fresh is used before it is looked up again.
const LOOK_AGAIN_AFTER: SignedDuration = SignedDuration::from_mins(1);

pub struct Login {
    user: AuthInfo,
    provider: Option<Provider>,
    /// How long a plugin may take when nobody can see it.
    plugin_limit: Duration,
}

/// An `auth-provider` is the way of logging in that came before plugins.
enum Provider {
    Oidc(Oidc),
    /// kube handles every other provider, such as `gcp`.
    Other(AuthLayer),
}

impl Login {
    pub fn new(target: &Target, request_timeout: Duration) -> Result<Login, Fault> {
        let config = &target.config;
        let user = config.auth_info.clone();
        let provider = match &user.auth_provider {
            Some(provider) if provider.name == "oidc" => Some(Provider::Oidc(Oidc::new(
                provider.config.clone(),
                target.user_entry.clone(),
            ))),
            Some(_) => config
                .auth_layer()
                .map_err(|_| provider_failed(&user))?
                .map(Provider::Other),
            None => None,
        };
        Ok(Login {
            user,
            provider,
            plugin_limit: request_timeout * 4,
        })
    }

    /// Obtains the user's credentials. As in kubectl, a plugin runs only for a user who has no other credentials.
    pub async fn obtain(&self, may_prompt: bool) -> Result<Credentials, Fault> {
        let soon = Timestamp::now() + LOOK_AGAIN_AFTER;
        let (authorization, expires) = match &self.provider {
            Some(Provider::Oidc(oidc)) => {
                let (token, expires) = oidc.token()?;
                (Some(bearer(&token)?), expires)
            }
            Some(Provider::Other(provider)) => (
                Some(
                    ask_provider(provider)
                        .await
                        .ok_or_else(|| provider_failed(&self.user))?,
                ),
                Some(soon),
            ),
            None if self.user.token_file.is_some() => (self.authorization()?, Some(soon)),
            None => (self.authorization()?, None),
        };
        let certificate = self.certificate()?;
        if let (None, None, Some(exec)) = (&authorization, &certificate, &self.user.exec) {
            return plugin::run(exec, may_prompt, self.plugin_limit).await;
        }
        Ok(Credentials {
            authorization,
            certificate,
            expires,
            is_accepted: false.into(),
        })
    }

    fn authorization(&self) -> Result<Option<HeaderValue>, Fault> {
        let user = &self.user;
        match (user.token_file.as_deref().map(read_token), &user.token, &user.username) {
            (Some(Ok(token)), ..) => bearer(&token).map(Some),
            (_, Some(token), _) => bearer(token.expose_secret()).map(Some),
            (Some(Err(fault)), ..) => Err(fault),
            (None, None, Some(name)) => {
                let password = user.password.as_ref().map_or("", ExposeSecret::expose_secret);
                basic(name, password).map(Some)
            }
            (None, None, None) => Ok(None),
        }
    }

    fn certificate(&self) -> Result<Option<Arc<CertifiedKey>>, Fault> {
        let user = &self.user;
        let (data, path) = (
            user.client_certificate_data.as_deref(),
            user.client_certificate.as_deref(),
        );
        let Some(chain) = data_or_file("client-certificate", data, path)? else {
            return Ok(None);
        };
        let key = user.client_key_data.as_ref().map(ExposeSecret::expose_secret);
        let key = data_or_file("client-key", key, user.client_key.as_deref())?;
        let key = key.ok_or_else(|| Fault::login("the client certificate has no key", CORRECT_THE_USER))?;
        tls::client_certificate(&chain, &key).map(Some)
    }
}

fn data_or_file(field: &str, base64: Option<&str>, path: Option<&str>) -> Result<Option<Vec<u8>>, Fault> {
    let invalid = |_| Fault::login(format!("the {field}-data is not valid base64"), CORRECT_THE_USER);
    match (base64, path) {
        (Some(data), _) => STANDARD.decode(data).map(Some).map_err(invalid),
        (None, Some(path)) => read(field, path).map(Some),
        (None, None) => Ok(None),
    }
}

/// Reads the file that a field names. The error names the field and not the path, which is sometimes the key itself,
/// pasted into the wrong field.
fn read(field: &str, path: &str) -> Result<Vec<u8>, Fault> {
    fs::read(path).map_err(|error| Fault::login(format!("cannot read the {field}: {error}"), CORRECT_THE_USER))
}

fn read_token(path: &str) -> Result<String, Fault> {
    let token = String::from_utf8_lossy(&read("tokenFile", path)?).into_owned();
    if token.trim().is_empty() {
        Err(Fault::login("the tokenFile is empty", CORRECT_THE_USER))
    } else {
        Ok(token)
    }
}

/// kube hands out a provider's token only by adding it to a request, so this passes it one that goes nowhere.
fn ask_provider(provider: &AuthLayer) -> BoxFuture<'static, Option<HeaderValue>> {
    let echo = service_fn(|request: http::Request<String>| {
        std::future::ready(Ok::<_, BoxError>(http::Response::new(
            request.headers().get(AUTHORIZATION).cloned(),
        )))
    });
    provider
        .layer(echo)
        .oneshot(http::Request::default())
        .map(|echoed| echoed.ok()?.into_body())
        .boxed()
}

/// Builds the fault for a provider that failed. It leaves out kube's own message, which may quote the provider's
/// output.
fn provider_failed(user: &AuthInfo) -> Fault {
    let name = user.auth_provider.as_ref().map_or("", |provider| &provider.name);
    Fault::login(
        format!("the auth-provider {name:?} gave no token"),
        "Log in again, or move to a credential plugin.",
    )
}
