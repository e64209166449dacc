//! The credentials that a request carries, whichever way they were obtained.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use jiff::Timestamp;
use rustls::sign::CertifiedKey;

use crate::feed::live::fault::Fault;

pub const CORRECT_THE_USER: &str = "Correct the user in the kubeconfig, or choose another context with --context.";

pub struct Credentials {
    pub authorization: Option<HeaderValue>,
    pub certificate: Option<Arc<CertifiedKey>>,
    pub expires: Option<Timestamp>,
    /// Whether the server has taken these credentials at least once.
    pub is_accepted: AtomicBool,
}

pub fn bearer(token: &str) -> Result<HeaderValue, Fault> {
    header(format!("Bearer {}", token.trim()))
}

pub fn basic(name: &str, password: &str) -> Result<HeaderValue, Fault> {
    header(format!(
        "Basic {}",
        BASE64_STANDARD.encode(format!("{name}:{password}"))
    ))
}

fn header(text: String) -> Result<HeaderValue, Fault> {
    let mut value = HeaderValue::try_from(text)
        .map_err(|_| Fault::login("the token holds a line break or a control character", CORRECT_THE_USER))?;
    value.set_sensitive(true);
    Ok(value)
}
