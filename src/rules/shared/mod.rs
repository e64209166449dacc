//! What several rules need to know.

pub mod autoscalers;
pub mod flux_chart;
pub mod labels;
pub mod next_apply;
pub mod wording;
