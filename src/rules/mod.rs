//! One file a rule.

pub mod ignore;
pub mod manual;

use crate::model::Finding;
use crate::sources::{Cluster, Source};

pub struct Target<'a> {
    pub kubeconfig: Option<&'a str>,
    pub context: Option<&'a str>,
}

pub fn check(_: &dyn Cluster, _: &Source, _: &Target, _: &[ignore::IgnoreRule]) -> Vec<Finding> {
    Vec::new()
}
