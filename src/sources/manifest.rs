//! Turns the text of manifests into declared objects, as kubectl and Helm read it.

use std::ops::Range;
use std::sync::Arc;

use crate::model::{Declared, Origin, Path, SourceFile, Step, Str, Value};
use crate::yaml::{self, Parsed};

#[derive(Debug, Default)]
pub struct Manifests {
    pub objects: Vec<Declared>,
    /// Documents that are no manifests, such as `fleet.yaml` or a chart's values.
    pub others: Vec<Declared>,
    /// Each document that cannot be read: where it is, and why.
    pub unreadable: Vec<(String, String)>,
}

/// Reads a release's manifest, or a hook's.
pub fn read(text: &str) -> Manifests {
    read_from(text, None)
}

pub fn read_file(file: &Arc<SourceFile>) -> Manifests {
    read_from(&file.text, Some(file))
}

fn read_from(text: &str, file: Option<&Arc<SourceFile>>) -> Manifests {
    let mut manifests = Manifests::default();
    for document in yaml::documents(text).starting_at(registry_chatter(text)) {
        let place = DocumentSpan {
            file,
            text: &text[document.range.clone()],
            range: document.range,
            line: document.line,
        };
        match document.parsed {
            Ok(parsed) => manifests.add(parsed, &place, Path::default()),
            Err(error) => manifests
                .unreadable
                .push((place.describe(error.line), error.problem.to_string())),
        }
    }
    manifests
}

/// The length of the lines that Helm prints ahead of its output when it pulls a chart from a registry.
fn registry_chatter(text: &str) -> usize {
    let is_chatter = |line: &&str| line.starts_with("Pulled: ") || line.starts_with("Digest: ");
    text.split_inclusive('\n').take_while(is_chatter).map(str::len).sum()
}

impl Manifests {
    fn add(&mut self, parsed: Parsed, place: &DocumentSpan, within: Path) {
        let body = &parsed.value;
        let has = |field| body.get(field).non_empty().is_some();
        let is_named = !body.at("metadata.name").is_null();
        let into = match (has("apiVersion"), has("kind")) {
            _ if body.is_null() => return,
            _ if is_list(body) => return self.add_items(parsed, place, &within),
            (true, true) => &mut self.objects,
            (true, false) if is_named => return self.lacks("kind", place, &within),
            (false, true) if is_named => return self.lacks("apiVersion", place, &within),
            _ if !within.0.is_empty() => return self.lacks("apiVersion and kind", place, &within),
            _ => &mut self.others,
        };
        into.push(Declared::new(parsed.value, parsed.spellings, place.origin(within)));
    }

    fn add_items(
        &mut self,
        Parsed {
            value: mut list,
            spellings,
        }: Parsed,
        place: &DocumentSpan,
        within: &Path,
    ) {
        if list.entries().all(|(key, _)| key != "items") && list.entries().any(|(_, value)| !value.items().is_empty()) {
            return self.lacks("items", place, within);
        }
        let Some(Value::List(items)) = list.get_mut("items").map(std::mem::take) else {
            return;
        };
        let mut items: Vec<_> = items
            .into_iter()
            .map(|value| Parsed {
                value,
                spellings: Vec::new(),
            })
            .collect();
        for (path, spelling) in spellings {
            if let [Step::Field(field), Step::Item { index, .. }, rest @ ..] = &*path.0
                && field == "items"
                && let Some(item) = items.get_mut(*index)
            {
                item.spellings.push((Path(rest.to_vec()), spelling));
            }
        }
        let item_kind = list.get("kind").text().strip_suffix("List").unwrap_or_default();
        for (index, mut item) in items.into_iter().enumerate() {
            // The items of a `PodList` from the server do not repeat their type.
            if let Some(body) = item.value.as_map_mut()
                && !item_kind.is_empty()
                && body.get("kind").or(body.get("apiVersion")).is_none()
            {
                body.insert("kind", item_kind.into());
                body.insert("apiVersion", list.get("apiVersion").clone());
            }
            self.add(
                item,
                place,
                within.field("items").then(Step::Item {
                    index,
                    keys: Vec::new(),
                }),
            );
        }
    }

    fn lacks(&mut self, field: &str, place: &DocumentSpan, within: &Path) {
        // Finding an item's line would take a pass over the whole list for each one.
        let item = if within.0.is_empty() {
            "the manifest".into()
        } else {
            within.to_string()
        };
        self.unreadable
            .push((place.describe(place.first_line()), format!("{item} has no {field}")));
    }
}

/// Whether the document is a list of objects. A custom resource may be called `AccessList` too, but it has a name and a
/// list has none.
fn is_list(body: &Value) -> bool {
    let kind = body.get("kind").text();
    let has_items = matches!(body.get("items"), Value::List(_));
    let is_unnamed = body.at("metadata.name").is_null() && body.at("metadata.generateName").is_null();
    kind.ends_with("List") && (has_items || body.get("items").is_null() && (kind == "List" || is_unnamed))
}

/// Where a document is written.
struct DocumentSpan<'a> {
    file: Option<&'a Arc<SourceFile>>,
    text: &'a str,
    range: Range<usize>,
    line: usize,
}

impl DocumentSpan<'_> {
    fn origin(&self, within: Path) -> Origin {
        let template = self.template().map(Str::from);
        match self.file {
            Some(file) => Origin::File {
                file: file.clone(),
                document: self.range.clone(),
                within,
                template,
            },
            None => template.map_or(Origin::Unknown, Origin::Template),
        }
    }

    fn describe(&self, line: usize) -> String {
        match (self.file, self.template()) {
            (Some(file), _) => format!("{}, line {line}", file.name),
            (None, Some(template)) => format!("{template}, line {line} of the manifest"),
            (None, None) => format!("line {line} of the manifest"),
        }
    }

    fn template(&self) -> Option<&str> {
        self.leading_comments().find_map(|line| line.strip_prefix("# Source: "))
    }

    fn first_line(&self) -> usize {
        self.line + self.leading_comments().count()
    }

    fn leading_comments(&self) -> impl Iterator<Item = &str> {
        self.text
            .lines()
            .map(str::trim)
            .take_while(|line| line.is_empty() || line.starts_with('#'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(objects: &[Declared]) -> Vec<String> {
        objects.iter().map(|object| object.key("").to_string()).collect()
    }

    #[test]
    fn objects_keep_their_template_and_comments_declare_nothing() {
        let manifests = read(
            "---\n# Source: c/a.yaml\n# off\n---\n# Source: c/b.yaml\n{apiVersion: v1, kind: Pod, metadata: {name: b}}\n",
        );
        assert_eq!(names(&manifests.objects), ["Pod b"]);
        assert_eq!(manifests.objects[0].template(), Some("c/b.yaml"));
        assert!(manifests.others.is_empty() && manifests.unreadable.is_empty());
    }

    #[test]
    fn nested_lists_are_unpacked_with_their_positions_and_spellings() {
        let text = "kind: List\nitems:\n- {apiVersion: v1, kind: PodList, items: [{metadata: {name: a, labels: {v: 1.10}}}]}\n";
        let manifests = read_file(&Arc::new(SourceFile::new("f".into(), text.into())));
        assert_eq!(names(&manifests.objects), ["Pod a"]);
        let Declared {
            spellings,
            origin: Origin::File { within, .. },
            ..
        } = &manifests.objects[0]
        else {
            panic!()
        };
        assert_eq!(within.to_string(), "items[0].items[0]");
        assert_eq!(*spellings, [(Path::of("metadata.labels.v"), "1.10".into())]);
    }

    #[test]
    fn custom_kind_that_ends_in_list_is_an_object() {
        let manifests = read(
            "{apiVersion: a/v1, kind: AccessList, metadata: {name: a}}\n---\n{apiVersion: v1, kind: PodList, items: null}",
        );
        assert_eq!(names(&manifests.objects), ["AccessList a"]);
    }

    #[test]
    fn registry_lines_are_skipped_without_a_separator() {
        let manifests = read("Pulled: r/c:1\nDigest: sha256:0\napiVersion: v1\nkind: Pod\n");
        assert_eq!(
            manifests.objects[0].body.to_json(),
            r#"{"apiVersion":"v1","kind":"Pod"}"#
        );
    }

    #[test]
    fn half_a_manifest_is_unreadable_and_a_chart_file_is_none() {
        let manifests = read("apiVersion: v2\nname: chart\n---\n# Source: c/a.yaml\nkind: Pod\nmetadata: {name: a}\n");
        assert_eq!(manifests.others.len(), 1);
        assert_eq!(
            manifests.unreadable,
            [(
                "c/a.yaml, line 5 of the manifest".into(),
                "the manifest has no apiVersion".into()
            )]
        );
    }
}
