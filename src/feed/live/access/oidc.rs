//! The `oidc` auth-provider, whose ID token kubectl keeps fresh in the kubeconfig.
//!
//! The refresh token beside it is never used. Many issuers accept one only once, and we could not save its successor,
//! so kubectl would be logged out.

use std::collections::HashMap;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;

use super::kubeconfig::UserEntry;
use crate::feed::live::fault::Fault;
use crate::model::Value;

/// A token that is this close to its end counts as expired. kubectl has the same margin, so it will then renew it.
const MARGIN_SECONDS: i64 = 10;

/// If one of these fields has changed, the saved token is for another cluster.
const AUDIENCE: [&str; 2] = ["idp-issuer-url", "client-id"];

pub struct Oidc {
    /// This is the provider's `config` as it was at the start.
    config: HashMap<String, String>,
    entry: UserEntry,
}

impl Oidc {
    pub fn new(config: HashMap<String, String>, entry: UserEntry) -> Oidc {
        Oidc { config, entry }
    }

    /// Returns a token that has not expired, and the time when it will.
    pub fn token(&self) -> Result<(String, Option<Timestamp>), Fault> {
        let user = self.entry.read_again().unwrap_or_default();
        let saved = user.at("auth-provider.config");
        let is_same_login = AUDIENCE.iter().all(|key| saved.get(key).text() == self.at_start(key));
        let token = match saved.get("id-token").non_empty() {
            Some(token) if is_same_login => token,
            _ => self.at_start("id-token"),
        };
        let expires = expiry(token);
        if token.is_empty() || expires.is_some_and(|end| end <= Timestamp::now()) {
            let state = if token.is_empty() { "is missing" } else { "has expired" };
            // The UI shows only the reason, so the command is part of it.
            let reason = format!(
                "the OIDC id-token {state}; `{} version` renews it",
                self.entry.kubectl()
            );
            return Err(Fault::login(
                reason,
                "Run that, then try again. kubedrift leaves the refresh token to kubectl.",
            ));
        }
        Ok((token.into(), expires))
    }

    fn at_start(&self, key: &str) -> &str {
        self.config.get(key).map_or("", String::as_str)
    }
}

fn expiry(token: &str) -> Option<Timestamp> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    let seconds = serde_json::from_slice::<Value>(&claims).ok()?.get("exp").to_string();
    let whole_seconds: i64 = seconds.split('.').next()?.parse().ok()?;
    Timestamp::from_second(whole_seconds.saturating_sub(MARGIN_SECONDS)).ok()
}
