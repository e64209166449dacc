//! Holds the current credentials, and renews them once however many requests find that they have run out.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::Instant;

use super::credentials::Credentials;
use super::kubeconfig::Target;
use super::login::Login;
use crate::feed::live::fault::Fault;

/// The least time between two logins. A plugin whose clock differs from ours can issue credentials that seem to have
/// expired already.
const BETWEEN_LOGINS: Duration = Duration::from_secs(1);

/// The next login waits this long after one that failed, or whose credentials the server never accepted.
const AFTER_FAILURE: Duration = Duration::from_secs(10);

/// Logins are kept by `Target::login_key`, so that connecting again does not prompt again.
static LOGINS: Mutex<BTreeMap<String, Arc<RenewingLogin>>> = Mutex::const_new(BTreeMap::new());

pub struct RenewingLogin {
    login: Arc<Login>,
    /// The lock is held during a login, so that other requests wait for its outcome.
    latest: Arc<Mutex<Latest>>,
}

struct Latest {
    credentials: Arc<Credentials>,
    tried: Instant,
    failure: Option<Fault>,
}

impl RenewingLogin {
    pub async fn open(
        target: &Target,
        may_prompt: bool,
        request_timeout: Duration,
    ) -> Result<Arc<RenewingLogin>, Fault> {
        let mut all = LOGINS.lock().await;
        if let Some(known) = all.get(&target.login_key) {
            return Ok(known.clone());
        }
        let login = Login::new(target, request_timeout)?;
        let credentials = Arc::new(login.obtain(may_prompt).await?);
        let latest = Latest {
            credentials,
            tried: Instant::now(),
            failure: None,
        };
        let renewing = Arc::new(RenewingLogin {
            login: Arc::new(login),
            latest: Arc::new(Mutex::new(latest)),
        });
        all.insert(target.login_key.clone(), renewing.clone());
        Ok(renewing)
    }

    /// Credentials that cannot be renewed are still returned: a token's file may be gone while the token is good.
    pub async fn credentials(&self) -> Arc<Credentials> {
        let latest = self.latest.clone().lock_owned().await;
        let current = latest.credentials.clone();
        let wait = if latest.failure.is_some() {
            AFTER_FAILURE
        } else {
            BETWEEN_LOGINS
        };
        if current.expires.is_some_and(|end| end <= Timestamp::now()) && latest.tried.elapsed() >= wait {
            return self.renew(latest).await.unwrap_or(current);
        }
        current
    }

    /// Returns `None` if no newer credentials can be obtained for now.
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

    /// The login runs in a task of its own, so that a plugin outlives the request that happened to start it.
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
