//! Reads a chart's templates: which values they can read, and what they would print for other values.
//!
//! A record holds no subchart and the cluster is not asked, so parts of a result may be unknown, and say so.

mod datum;
mod functions;
mod key;
mod output;
mod parse;
mod reads;
mod render;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
pub use datum::is_unknown;
pub use key::{Key, merged};
pub use output::Output;
pub use parse::name_length;
pub use reads::Reads;
pub use render::Renderer;

use crate::model::{Declared, ObjectKey, Value};

/// What two helpers of Bitnami's library chart print. Hundreds of charts pass every image and list through them.
const LIBRARY: &str = r#"
{{- define "common.images.image" -}}
  {{- with default .imageRoot.registry .global.imageRegistry }}{{ . }}/{{ end }}{{ .imageRoot.repository }}
  {{- with .imageRoot.digest }}@{{ . }}{{ else }}:{{ default .chart.AppVersion .imageRoot.tag }}{{ end }}
{{- end -}}
{{- define "common.tplvalues.render" -}}
  {{- tpl (ternary .value (toYaml .value) (typeIs "string" .value)) .context }}
{{- end -}}"#;

pub struct Templates<'t> {
    files: BTreeMap<&'t str, Vec<parse::Node<'t>>>,
    /// Each named template, and the file that defines it.
    defined: BTreeMap<String, (&'t str, Vec<parse::Node<'t>>)>,
}

impl<'t> Templates<'t> {
    /// Parses files from their names and texts. Returns `None` if one of them cannot be parsed.
    pub fn parse(files: impl IntoIterator<Item = (&'t str, &'t str)>) -> Option<Self> {
        let mut templates = Templates {
            files: BTreeMap::new(),
            defined: BTreeMap::new(),
        };
        for (file, text) in [("", LIBRARY)].into_iter().chain(files) {
            let parsed = parse::parse(text)?;
            templates
                .defined
                .extend(parsed.defined.into_iter().map(|(name, nodes)| (name, (file, nodes))));
            templates.files.insert(file, parsed.body);
        }
        templates.files.remove("");
        Some(templates)
    }

    pub fn files(&self) -> impl Iterator<Item = &'t str> {
        self.files.keys().copied()
    }

    /// The file that printed an object, unless that was a subchart's.
    pub fn file_of(&self, declared: &Declared) -> Option<&'t str> {
        let (_chart, file) = declared.template()?.split_once('/')?;
        self.files.get_key_value(file).map(|(file, _)| *file)
    }

    fn named(&self, name: &str) -> Option<(&'t str, &[parse::Node<'t>])> {
        let defined = self.defined.get(name).map(|(file, nodes)| (*file, &nodes[..]));
        defined.or_else(|| self.files.get_key_value(name).map(|(file, nodes)| (*file, &nodes[..])))
    }
}

/// The one rendered object that can be this one. A part of its name may be unknown.
pub fn find_object<'a>(rendered: &'a [Declared], key: &ObjectKey) -> Option<&'a Declared> {
    let mut fitting = rendered.iter().filter(|object| can_be(&object.body, key));
    match (fitting.next(), fitting.next()) {
        (Some(only), None) => Some(only),
        _ => None,
    }
}

pub fn can_be(rendered: &Value, key: &ObjectKey) -> bool {
    let fits = |text: &str, known: &str| match (text.split_once(datum::UNKNOWN), text.rsplit_once(datum::UNKNOWN)) {
        (Some((start, _)), Some((_, end))) => known.starts_with(start) && known.ends_with(end),
        _ => text == known,
    };
    fits(rendered.get("kind").text(), &key.kind) && fits(rendered.at("metadata.name").text(), &key.name)
}

/// An entry of a rendered Secret's `data`. What is unknown stays as it is, since it was never encoded.
pub fn secret_text(encoded: &str) -> String {
    BASE64_STANDARD
        .decode(encoded)
        .map_or_else(|_| encoded.into(), |bytes| String::from_utf8_lossy(&bytes).into())
}

/// Whether a rendered value is made up anew at each render.
pub fn is_random(text: &str) -> bool {
    text.contains(datum::RANDOM)
}
