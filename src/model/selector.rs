//! Label selectors, in their object form and in their query form.

use super::{Str, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selector(Vec<Requirement>);

/// A label that has one of `values`, or any value where there are none; or the opposite of that.
#[derive(Clone, Debug, PartialEq)]
struct Requirement {
    key: Str,
    values: Vec<Str>,
    negated: bool,
}

impl Selector {
    /// Builds a selector from a plain map of labels, as a Service has it.
    pub fn from_labels(labels: &Value) -> Selector {
        let equal = |(key, value): (&Str, &Value)| Requirement {
            key: key.clone(),
            values: vec![Selector::label_text(value)],
            negated: false,
        };
        Selector(labels.entries().map(equal).collect())
    }

    /// Builds a selector from `matchLabels` and `matchExpressions`.
    pub fn from_spec(spec: &Value) -> Selector {
        let mut selector = Selector::from_labels(spec.get("matchLabels"));
        selector
            .0
            .extend(spec.get("matchExpressions").items().iter().map(|expression| {
                Requirement {
                    key: expression.get("key").text().into(),
                    values: expression
                        .get("values")
                        .items()
                        .iter()
                        .map(Selector::label_text)
                        .collect(),
                    negated: matches!(expression.get("operator").text(), "NotIn" | "DoesNotExist"),
                }
            }));
        selector
    }

    /// Parses a selector from text such as `owner=helm,status!=superseded,tier in (a,b),!canary`.
    pub fn parse(query: &str) -> Selector {
        let mut in_set = false;
        let terms = query.split(|c| {
            in_set = c == '(' || in_set && c != ')';
            c == ',' && !in_set
        });
        Selector(terms.filter_map(Requirement::parse).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, labels: &Value) -> bool {
        self.unmet(labels).next().is_none()
    }

    /// The keys whose requirement `labels` do not meet.
    pub fn unmet<'a>(&'a self, labels: &'a Value) -> impl Iterator<Item = &'a Str> {
        self.0
            .iter()
            .filter(|requirement| !requirement.holds(labels))
            .map(|requirement| &requirement.key)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Str> {
        self.0.iter().map(|requirement| &requirement.key)
    }

    /// Returns each label that has to be there with one certain value.
    pub fn wanted(&self) -> impl Iterator<Item = (&Str, &Str)> {
        self.0.iter().filter_map(|requirement| match &requirement.values[..] {
            [value] if !requirement.negated => Some((&requirement.key, value)),
            _ => None,
        })
    }

    /// A label's value as the server would hold it.
    pub fn label_text(value: &Value) -> Str {
        match value {
            Value::Null => Str::default(),
            Value::Str(text) => text.clone(),
            other => other.to_json().into(),
        }
    }

    /// Whether whatever `narrower` selects is selected by this one too.
    pub fn covers(&self, narrower: &Selector) -> bool {
        self.0.iter().all(|requirement| narrower.0.contains(requirement))
    }
}

impl Requirement {
    fn parse(term: &str) -> Option<Requirement> {
        let mut words = term
            .split([' ', '=', '!', '(', ')', ','])
            .filter(|word| !word.is_empty());
        let key = words.next()?.into();
        let operator = if term.contains('(') { words.next() } else { None };
        let mut values: Vec<Str> = words.map(Str::from).collect();
        if values.is_empty() && term.contains('=') {
            values.push(Str::default());
        }
        Some(Requirement {
            key,
            values,
            negated: term.contains('!') || operator == Some("notin"),
        })
    }

    fn holds(&self, labels: &Value) -> bool {
        let label = labels.as_map().and_then(|labels| labels.get(&self.key));
        label.is_some_and(|label| self.values.is_empty() || self.values.contains(&Selector::label_text(label)))
            != self.negated
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_operator_of_the_query_form() {
        let labels: Value = serde_json::from_str(r#"{"app": "web", "tier": "b", "blank": ""}"#).unwrap();
        for query in [
            "",
            "app=web",
            "app==web,tier in (a, b)",
            "app!=db,!canary",
            "tier notin (a,c),app",
            "blank=",
        ] {
            assert!(Selector::parse(query).matches(&labels), "{query}");
        }
        for query in [
            "app=db",
            "app!=web",
            "!app",
            "canary",
            "tier in (a,c),app",
            "tier notin (a,b)",
            "app=",
        ] {
            assert!(!Selector::parse(query).matches(&labels), "{query}");
        }
    }
}
