//! Who the server is, the way to it, and who the user is: all that a kubeconfig says, read as kubectl reads it.

mod keyring;
mod kubeconfig;
mod login;
mod oidc;
mod plugin;
pub mod route;
mod signatures;
pub mod tls;

pub use keyring::Keyring;
pub use kubeconfig::{Target, has_context};
pub use login::Credentials;
