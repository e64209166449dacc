//! Reads a kubeconfig as kubectl does: which server to trust, how to reach it, and how to log in.

mod credentials;
mod kubeconfig;
mod login;
mod oidc;
mod plugin;
mod renewal;
pub mod route;
pub mod tls;

pub use credentials::Credentials;
pub use kubeconfig::{Target, context_names};
pub use plugin::is_plugin_in_foreground;
pub use renewal::RenewingLogin;
