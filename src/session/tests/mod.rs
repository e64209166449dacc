//! Tests that need no server: YAML goes in, and findings come out of the real engine and rules.
//!
//! A scene stores what it is given, and nothing more. What the server, Helm or Argo CD would do is for the lab to say.

mod diffs;
mod engine;
mod feed;
mod gitops;
mod references;
mod rules;
mod running;
mod scene;
mod upgrades;

pub use scene::Scene;

/// A Deployment and a Service, both called web.
pub const WEB: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: 'web:1.0'}]}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
";

pub const SETTINGS: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: live}}";
