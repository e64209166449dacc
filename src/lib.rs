//! kubedrift shows what in a Kubernetes cluster differs from what was declared, why, and how to fix it.

mod apply;
pub mod cli;
mod diff;
pub mod feed;
mod health;
pub mod mask;
pub mod model;
mod present;
mod query;
mod report;
mod rules;
pub mod session;
pub mod sources;
pub mod state;
pub mod template;
pub mod ui;
mod view;
mod wrap;
pub mod yaml;
