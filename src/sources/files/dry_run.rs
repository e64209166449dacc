//! Reads what `helm upgrade --dry-run` prints, which is a whole revision: as JSON, as YAML or as plain text.

use std::sync::Arc;

use crate::model::Value;
use crate::sources::helm::decode_json;
use crate::sources::helm::record::Record;
use crate::yaml;

/// What `--hide-secret` prints in place of a Secret.
pub(super) const HIDDEN_SECRET: &str = "# HIDDEN: The Secret output has been suppressed";

pub(super) struct DryRun {
    pub record: Record,
    /// Whether the dry run holds the whole record. The plain text names neither the chart nor the way of applying.
    pub is_whole: bool,
}

/// Reads a dry run, or returns `None` if the text is not one. The error says what is wrong with one.
pub(super) fn read(text: &str) -> Option<Result<DryRun, String>> {
    let is_chatter = |line: &&str| {
        ["Pulled: ", "Digest: ", "Release \""]
            .iter()
            .any(|start| line.starts_with(start))
    };
    let text = &text[text.split_inclusive('\n').take_while(is_chatter).map(str::len).sum()..];
    let decoded = |json: &str, is_whole| {
        let record = decode_json(json.as_bytes()).map_err(|error| format!("Helm's dry run cannot be read: {error}"));
        Some(record.map(|record| DryRun { record, is_whole }))
    };
    if text.starts_with("{\"name\":") && text.contains("\"info\":{") {
        return decoded(text, true);
    }
    if text.starts_with("NAME: ") && text.contains("\nREVISION: ") {
        let Some(release) = from_plain_text(text) else {
            return Some(Err("Helm's output has no MANIFEST part".into()));
        };
        let mut dry_run = decoded(&release.to_json(), false)?;
        if let Ok(DryRun {
            record: Record {
                manifest: Some(manifest),
                ..
            },
            ..
        }) = &mut dry_run
        {
            let is_hook = |object: &Arc<crate::model::Declared>| object.annotation("helm.sh/hook").is_some();
            (manifest.hooks, manifest.objects) = std::mem::take(&mut manifest.objects).into_iter().partition(is_hook);
        }
        return Some(dry_run);
    }
    let has_key = |key: &str| {
        text.starts_with(&format!("{key}:"))
            || text.contains(&format!("\n{key}:"))
            || text.contains(&format!("\n  \"{key}\":"))
    };
    if !has_key("info") || !has_key("version") || !has_key("manifest") {
        return None;
    }
    let release = yaml::parse(text)
        .ok()
        .filter(|release| !release.at("info.status").is_null())?;
    decoded(&release.to_json(), true)
}

/// The release as Helm's JSON would have it, but with its hooks among its objects.
fn from_plain_text(text: &str) -> Option<Value> {
    let header = |name: &str| text.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    let (before, manifest) = text.split_once("\nMANIFEST:\n")?;
    let hooks = before.split_once("\nHOOKS:\n").map_or("", |(_, hooks)| hooks);
    // Helm ends the manifest with an empty line of its own, which must not become part of a block of text.
    let manifest = manifest
        .split_once("\nNOTES:\n")
        .map_or(manifest, |(manifest, _)| manifest);
    let fields = [
        ("name", header("NAME: ")?.into()),
        ("namespace", header("NAMESPACE: ")?.into()),
        ("version", Value::Int(header("REVISION: ")?.parse().ok()?)),
        ("info", Value::Map(Vec::new().into())),
        ("manifest", format!("{hooks}\n{manifest}").as_str().into()),
    ];
    Some(fields.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}";

    #[test]
    fn each_of_helms_formats_gives_the_same_revision() {
        let hook = "{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {helm.sh/hook: pre-upgrade}}}";
        for text in [
            format!(r#"{{"name":"web","info":{{}},"manifest":"{MAP}","version":2,"namespace":"shop"}}"#),
            format!("info:\n  status: pending-upgrade\nmanifest: |\n  {MAP}\nname: web\nnamespace: shop\nversion: 2\n"),
            format!(
                "Release \"web\" has been upgraded.\nNAME: web\nNAMESPACE: shop\nREVISION: 2\nHOOKS:\n---\n{hook}\n\
                MANIFEST:\n---\n{MAP}\n\nNOTES:\nnot: [yaml\n"
            ),
        ] {
            let record = read(&text).unwrap().unwrap().record;
            let objects: Vec<_> = record.objects().map(|object| object.key("").to_string()).collect();
            assert_eq!(
                (&*record.namespace, record.revision, objects),
                ("shop", 2, vec!["ConfigMap web".into()])
            );
            assert!(record.is_legible());
        }
    }

    #[test]
    fn manifest_is_no_dry_run_and_a_cut_dry_run_is_an_error() {
        assert!(read(MAP).is_none());
        assert!(read(r#"{"name":"web","info":{"#).unwrap().is_err());
    }
}
