//! Holds the current credentials, and renews them once however many requests find that they have run out.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::Instant;

use super::Target;
use super::login::{Credentials, Login};
use crate::feed::live::fault::Fault;

/// A plugin whose clock differs from ours can issue credentials that seem to have expired already.
const BETWEEN_LOGINS: Duration = Duration::from_secs(1);

/// The wait after a login that failed, or whose credentials the server never took.
const AFTER_FAILURE: Duration = Duration::from_secs(10);

/// The logins made so far, by `Target::login`. Connecting again must not prompt again.
static KEYRINGS: Mutex<BTreeMap<String, Arc<Keyring>>> = Mutex::const_new(BTreeMap::new());

pub struct Keyring {
    login: Arc<Login>,
    /// Held during a login, which makes other requests wait for its outcome.
    latest: Arc<Mutex<Latest>>,
}

struct Latest {
    credentials: Arc<Credentials>,
    tried: Instant,
    failure: Option<Fault>,
}

impl Keyring {
    pub async fn open(target: &Target, may_prompt: bool, patience: Duration) -> Result<Arc<Keyring>, Fault> {
        let mut all = KEYRINGS.lock().await;
        if let Some(known) = all.get(&target.login) {
            return Ok(known.clone());
        }
        let login = Login::new(target, patience)?;
        let credentials = Arc::new(login.obtain(may_prompt).await?);
        let latest = Latest { credentials, tried: Instant::now(), failure: None };
        let keyring = Arc::new(Keyring { login: Arc::new(login), latest: Arc::new(Mutex::new(latest)) });
        all.insert(target.login.clone(), keyring.clone());
        Ok(keyring)
    }

    /// Those that cannot be renewed are still worth a try: a token's file may be gone while the token is good.
    pub async fn credentials(&self) -> Arc<Credentials> {
        let latest = self.latest.clone().lock_owned().await;
        let current = latest.credentials.clone();
        let wait = if latest.failure.is_some() { AFTER_FAILURE } else { BETWEEN_LOGINS };
        if current.expires.is_some_and(|end| end <= Timestamp::now()) && latest.tried.elapsed() >= wait {
            return self.renew(latest).await.unwrap_or(current);
        }
        current
    }

    /// None where there are no better ones to be had for now.
    pub async fn replace_rejected(&self, rejected: &Arc<Credentials>) -> Result<Option<Arc<Credentials>>, Fault> {
        let latest = self.latest.clone().lock_owned().await;
        if !Arc::ptr_eq(&latest.credentials, rejected) {
            return Ok(Some(latest.credentials.clone()));
        }
        let has_failed = latest.failure.is_some() || !rejected.is_accepted.load(Ordering::Relaxed);
        if has_failed && latest.tried.elapsed() < AFTER_FAILURE {
            return latest.failure.clone().map_or(Ok(None), Err);
        }
        self.renew(latest).await.map(Some)
    }

    /// In a task of its own, so that a plugin outlives the request that happened to start it.
    async fn renew(&self, mut latest: OwnedMutexGuard<Latest>) -> Result<Arc<Credentials>, Fault> {
        let login = self.login.clone();
        let renewal = tokio::spawn(async move {
            let outcome = login.obtain(false).await.map(Arc::new);
            latest.tried = Instant::now();
            latest.failure = outcome.as_ref().err().cloned();
            outcome.inspect(|renewed| latest.credentials = renewed.clone())
        });
        renewal.await.map_err(|error| Fault::network(&error))?
    }
}
