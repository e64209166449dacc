//! kubedrift shows what in a Kubernetes cluster differs from what was declared, why, and how to fix it.

pub mod cli;
pub mod diff;
pub mod feed;
pub mod mask;
pub mod model;
pub mod report;
pub mod rules;
pub mod sources;
pub mod state;
pub mod ui;
pub mod view;
pub mod yaml;
