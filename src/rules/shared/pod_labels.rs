//! Finds the pods and pod templates that a selector selects, without trying each of them.

use foldhash::HashMap;

use crate::model::{ObjectKey, Selector, Str, Value};

/// The labels that controllers add to pods, and that no template has.
const ADDED_TO_PODS: &[&str] = &[
    "statefulset.kubernetes.io/pod-name",
    "apps.kubernetes.io/pod-index",
    "controller-revision-hash",
    "pod-template-hash",
    "rollouts-pod-template-hash",
    "job-name",
    "batch.kubernetes.io/job-name",
];

/// The labels of a pod, or of a workload's pods.
#[derive(Clone, Copy)]
pub struct Pods<'a> {
    pub owner: &'a ObjectKey,
    pub labels: &'a Value,
}

#[derive(Default)]
pub struct PodIndex<'a> {
    all: Vec<Pods<'a>>,
    by_name: HashMap<&'a str, Vec<Pods<'a>>>,
    by_label: HashMap<(Str, Str), Vec<Pods<'a>>>,
}

pub fn pods_of<'a>(owner: &'a ObjectKey, body: &'a Value) -> Option<Pods<'a>> {
    owner.pod_template(body).map(|(_, template)| Pods {
        owner,
        labels: template.at("metadata.labels"),
    })
}

fn selects(selector: &Selector, labels: &Value) -> bool {
    selector
        .unmet(labels)
        .all(|key| ADDED_TO_PODS.contains(&key.as_str()) && labels.get(key).is_null())
}

impl<'a> PodIndex<'a> {
    pub fn iter(&self) -> impl Iterator<Item = Pods<'a>> {
        self.all.iter().copied()
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = Pods<'a>> {
        self.by_name.get(name).into_iter().flatten().copied()
    }

    pub fn selected_by(&self, selector: &Selector) -> impl Iterator<Item = Pods<'a>> {
        let required = selector
            .wanted()
            .filter(|(key, _)| !ADDED_TO_PODS.contains(&key.as_str()));
        let bearers = required.map(|(key, value)| self.by_label.get(&(key.clone(), value.clone())));
        let fewest = bearers
            .map(|pods| pods.map_or(&[][..], Vec::as_slice))
            .min_by_key(|pods| pods.len());
        fewest
            .unwrap_or(&self.all)
            .iter()
            .copied()
            .filter(|pods| selects(selector, pods.labels))
    }
}

impl<'a> FromIterator<Pods<'a>> for PodIndex<'a> {
    fn from_iter<I: IntoIterator<Item = Pods<'a>>>(all: I) -> Self {
        let mut index = PodIndex {
            all: all.into_iter().collect(),
            ..PodIndex::default()
        };
        for pods in &index.all {
            index.by_name.entry(&pods.owner.name).or_default().push(*pods);
            for (key, value) in pods.labels.entries() {
                index
                    .by_label
                    .entry((key.clone(), Selector::label_text(value)))
                    .or_default()
                    .push(*pods);
            }
        }
        index
    }
}
