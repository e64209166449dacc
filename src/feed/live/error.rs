//! Says why there is no connection, and what to do about it.

use super::fault::Fault;

/// Neither part ever holds a credential, or a line of a kubeconfig.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{problem}\n  {advice}")]
pub struct ConnectError {
    /// This clause says what failed and why.
    pub problem: String,
    /// This sentence gives the next step.
    pub advice: String,
}

impl ConnectError {
    pub(super) fn new(problem: impl Into<String>, advice: impl Into<String>) -> Self {
        ConnectError {
            problem: problem.into(),
            advice: advice.into(),
        }
    }

    pub(super) fn of(fault: &Fault, server: &str, user: Option<&str>) -> Self {
        let user = user.map_or_else(String::new, |user| format!(" as user {user:?}"));
        let (failed, advice) = match fault {
            Fault::Certificate(_) => (
                format!("cannot trust {server}"),
                "Check the cluster's certificate-authority and tls-server-name in the kubeconfig, or get a new kubeconfig.",
            ),
            Fault::ServerIsAuthority => (
                format!("cannot trust {server}"),
                "Give the server a certificate marked CA:FALSE, or set the cluster's certificate-authority to this very one.",
            ),
            Fault::Login { advice, .. } => (format!("cannot log in to {server}{user}"), advice.as_str()),
            Fault::Status { code: 401, .. } => (
                format!("cannot log in to {server}{user}"),
                "The credentials may have expired. Log in again, or choose another context with --context.",
            ),
            Fault::Status { message, .. } if fault.is_about_impersonation() => {
                return ConnectError::new(
                    format!("cannot act as another user on {server}: {message}"),
                    "Ask for the right to impersonate, or leave out --as and the kubeconfig's `as`.",
                );
            }
            Fault::Status { code: 429 | 500.., .. } => (
                format!("cannot use {server}"),
                "The server is overloaded or failing. Try again in a moment.",
            ),
            Fault::Status { .. } | Fault::Unreadable(_) => (
                format!("cannot use {server}"),
                "That does not look like a Kubernetes API server. Check the cluster's server in the kubeconfig.",
            ),
            Fault::Silent(_) => (
                format!("cannot reach {server}"),
                "Check your VPN or tunnel, or allow more time with --request-timeout.",
            ),
            Fault::Connection(_) => (
                format!("cannot reach {server}"),
                "Check that the cluster is up and your VPN or tunnel is open, or choose another context with --context.",
            ),
        };
        ConnectError::new(format!("{failed}: {fault}"), advice)
    }
}
