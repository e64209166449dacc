//! Names the ways in which a request can fail, and words each for the user.

use std::error::Error;
use std::time::Duration;
use std::{fmt, io, iter};

use http::StatusCode;
use rustls::CertificateError;

use crate::model::{Cause, Lookup};

/// How much of a server's message is kept.
const MESSAGE_LIMIT: usize = 240;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The server answered with an error status.
    Status {
        code: u16,
        message: String,
        retry_after: Option<Duration>,
    },
    /// There is no connection, or it broke.
    Connection(String),
    /// The server sent nothing for this long.
    Silent(Duration),
    /// The server's certificate cannot be trusted.
    Certificate(String),
    /// The server's certificate is marked `CA:TRUE`, and is not itself a trusted one.
    ServerIsAuthority,
    /// There are no credentials to send.
    Login { reason: String, advice: String },
    /// The answer is not what an API server would send, as when a proxy answers with its login page.
    Unreadable(String),
}

impl Fault {
    pub fn status(code: u16, message: &str, retry_after: Option<Duration>) -> Fault {
        let message = message
            .lines()
            .next()
            .unwrap_or_default()
            .chars()
            .take(MESSAGE_LIMIT)
            .collect();
        Fault::Status {
            code,
            message,
            retry_after,
        }
    }

    pub fn login(reason: impl Into<String>, advice: impl Into<String>) -> Fault {
        Fault::Login {
            reason: reason.into(),
            advice: advice.into(),
        }
    }

    fn cut_short() -> Fault {
        Fault::Connection("the answer was cut short".into())
    }

    /// Turns a JSON error into a fault. serde's own message may quote a value, so only the position is kept.
    pub fn json(error: &serde_json::Error) -> Fault {
        if error.is_eof() {
            return Fault::cut_short();
        }
        Fault::Unreadable(format!(
            "the answer cannot be read at line {}, column {}",
            error.line(),
            error.column()
        ))
    }

    /// Names the root cause, since the layers above it only say that a request failed.
    pub fn network(error: &(dyn Error + 'static)) -> Fault {
        let root = iter::successors(Some(error), |&error| cause_of(error))
            .last()
            .unwrap_or(error);
        if let Some(fault) = root.downcast_ref::<Fault>() {
            return fault.clone();
        }
        match root.downcast_ref() {
            Some(rustls::Error::InvalidCertificate(why)) if is_authority_as_server(why) => Fault::ServerIsAuthority,
            Some(rustls::Error::InvalidCertificate(why)) => Fault::Certificate(certificate_problem(why)),
            Some(rustls::Error::InvalidMessage(_)) => Fault::Unreadable("it does not speak TLS".into()),
            _ => Fault::Connection(match root.downcast_ref().map(io::Error::kind) {
                Some(io::ErrorKind::UnexpectedEof) => "the connection was closed".into(),
                Some(kind) if root.to_string().contains("(os error") => kind.to_string(),
                _ => root.to_string(),
            }),
        }
    }

    pub fn of_kube(error: kube::Error) -> Fault {
        match error {
            kube::Error::Api(status) => Fault::status(status.code, &status.message, None),
            kube::Error::SerdeError(error) => Fault::json(&error),
            other => Fault::network(&other),
        }
    }

    pub fn code(&self) -> Option<u16> {
        if let Fault::Status { code, .. } = self {
            Some(*code)
        } else {
            None
        }
    }

    pub fn is_forbidden(&self) -> bool {
        self.code() == Some(403)
    }

    pub fn is_not_found(&self) -> bool {
        self.code() == Some(404)
    }

    /// Whether the fault is a 404 for the path, as from a proxy, and not the server's answer that one object does not
    /// exist.
    pub fn is_unknown_path(&self) -> bool {
        matches!(self, Fault::Status { code: 404, message, .. }
            if message.is_empty() || message.starts_with("the server could not find the requested resource"))
    }

    /// Use this where a 404 cannot mean that the thing asked for is absent.
    pub fn not_found_as_unreadable(self) -> Fault {
        if self.is_not_found() {
            Fault::Unreadable(self.to_string())
        } else {
            self
        }
    }

    pub fn is_about_impersonation(&self) -> bool {
        matches!(self, Fault::Status { code: 403, message, .. } if message.contains("cannot impersonate"))
    }

    /// Whether the same request may succeed a moment later. A 410 ends one reading of a list, and the next starts anew.
    pub fn is_worth_quick_retry(&self) -> bool {
        matches!(
            self,
            Fault::Connection(_)
                | Fault::Status {
                    code: 408 | 410 | 429 | 500..,
                    ..
                }
        )
    }

    /// Whether the request may succeed some time, without anybody changing the request or the user's rights.
    pub fn is_recoverable(&self) -> bool {
        self.code()
            .is_none_or(|code| code == 401 || self.is_worth_quick_retry())
    }

    pub fn to_lookup<T>(&self) -> Lookup<T> {
        let cause = match self {
            Fault::Status { code: 404, .. } => return Lookup::Absent,
            Fault::Status { code: 403, .. } => Cause::Forbidden,
            _ => Cause::Unreachable,
        };
        Lookup::unavailable(cause, self.to_string())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::Status { code: 401, .. } => f.write_str("the server rejected the credentials"),
            Fault::Status { code: 403, message, .. } => {
                match message.split_once("User \"").and_then(|(_, rest)| rest.split_once('"')) {
                    Some((user, _)) => write!(f, "forbidden for user \"{user}\""),
                    None => f.write_str("forbidden"),
                }
            }
            Fault::Status { code, message, .. } => {
                write!(f, "the server answered {code}")?;
                let name = StatusCode::from_u16(*code)
                    .ok()
                    .and_then(|code| code.canonical_reason());
                if let Some(name) = name {
                    write!(f, " {name}")?;
                }
                if message.is_empty() {
                    Ok(())
                } else {
                    write!(f, ": {message}")
                }
            }
            Fault::Silent(waited) => write!(f, "no answer for {waited:?}"),
            Fault::ServerIsAuthority => {
                f.write_str("its certificate is marked CA:TRUE, and is not the kubeconfig's certificate-authority")
            }
            Fault::Connection(reason)
            | Fault::Certificate(reason)
            | Fault::Login { reason, .. }
            | Fault::Unreadable(reason) => f.write_str(reason),
        }
    }
}

impl Error for Fault {}

pub fn is_authority_as_server(error: &CertificateError) -> bool {
    matches!(error, CertificateError::Other(other) if other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity))
}

/// Returns the error's cause. `io::Error::source` would skip the error that it wraps.
fn cause_of<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => error.source(),
    }
}

fn certificate_problem(error: &CertificateError) -> String {
    use CertificateError::{
        BadSignature, Expired, ExpiredContext, InvalidPurpose, InvalidPurposeContext, NotValidForNameContext,
        NotValidYet, NotValidYetContext, UnknownIssuer,
        UnsupportedSignatureAlgorithmForPublicKeyContext as OtherKindOfKey,
    };
    match error {
        UnknownIssuer | BadSignature | OtherKindOfKey { .. } => {
            "its certificate is signed by an unknown authority".into()
        }
        Expired | ExpiredContext { .. } => "its certificate has expired".into(),
        NotValidYet | NotValidYetContext { .. } => "its certificate is not valid yet, by this machine's clock".into(),
        InvalidPurpose | InvalidPurposeContext { .. } => "its certificate is not for a server".into(),
        NotValidForNameContext { expected, .. } => format!("its certificate is not for {:?}", expected.to_str()),
        _ => format!("its certificate is invalid ({error})"),
    }
}
