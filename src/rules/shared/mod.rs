//! What several rules need to know.

mod autoscalers;
pub mod delegation;
pub mod flux_chart;
pub mod hooks;
pub mod labels;
pub mod next_apply;
pub mod pod_labels;
mod records;
pub mod references;
pub mod refusals;
pub mod refused;
pub mod surroundings;
pub mod wording;
