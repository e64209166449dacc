//! Recognises the text that a templating tool should have replaced. Whether it is a fault there is for a rule to say.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

pub const FLEET_PREFIX: &str = "global.fleet.clusterLabels.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placeholder {
    pub syntax: Syntax,
    pub range: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// A Fleet cluster label, as in `global.fleet.clusterLabels.region`.
    FleetLabel,
    /// A Fleet template, as in `${ .ClusterLabels.region }`.
    FleetTemplate,
    /// A Fleet template in double braces, as in `{{ .ClusterLabels.region }}`, which no Fleet expands.
    FleetBraces,
    /// A Helm template action, as in `{{ .Values.region }}`.
    Helm,
    /// Any other `{{ }}`, which many programs expand at run time.
    Template,
    /// A variable, as in `${REGION}`. This is Flux's syntax, and every shell's.
    Variable,
    /// A Go formatting error: `%!s(<nil>)`, or the `%!s(float64=` before a value of the wrong type, which may be a
    /// secret.
    GoFormat,
    /// What Go prints for a missing value: `<no value>` or `<nil>`.
    GoMissing,
    /// A Vault reference, as in `<path:kv/data/shop#password>` or `ref+vault://`.
    Vault,
    /// A key such as `<password>`, which the Vault plugin looks up under the path in an annotation.
    VaultKey,
}

/// The pattern of each syntax, in order of precedence. Each has one group, which is the placeholder.
const PATTERNS: [(Syntax, &str); 10] = [
    (
        Syntax::FleetLabel,
        r"(global\.fleet\.clusterLabels\.[A-Za-z0-9](?:[-A-Za-z0-9_./]*[A-Za-z0-9])?)",
    ),
    (
        Syntax::FleetTemplate,
        r"(\$\{(?:[^{}\n]*[ ($])?\.Cluster(?:Labels|Annotations|Values|Name)[^{}\n]*\})",
    ),
    (
        Syntax::FleetBraces,
        r"(\{\{(?:[^{}\n]*[ ($])?\.Cluster(?:Labels|Annotations|Values)[^{}\n]*\}\})",
    ),
    (
        Syntax::Helm,
        r#"(\{\{[^{}\n]*(?:[ {($]\.(?:Values|Release|Chart)\.|include ")[^{}\n]*\}\}|\{\{\.(?:Values|Release|Chart)\.[^{}\n]*\}\})"#,
    ),
    (Syntax::Template, r"(\{\{[^{}\n]+\}\})"),
    (Syntax::Variable, r"(\$\{[_A-Za-z][_A-Za-z0-9]*(?:[:/=-][^{}\n]*)?\})"),
    (
        Syntax::GoFormat,
        r"(%![a-zA-Z]?\((?:<nil>\)|MISSING\)|EXTRA <nil>|(?:EXTRA )?[a-z\[\]0-9 {}]+=))",
    ),
    (Syntax::GoMissing, r"(<no value>|<nil>)"),
    (Syntax::Vault, r"(<path:[^<> \n]+#[^<>\n]+>|^ref\+[a-z]+://[^ \n]+)"),
    (Syntax::VaultKey, r"(^<[A-Za-z_][-A-Za-z0-9_.]*>$)"),
];

static ANY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&PATTERNS.map(|(_, pattern)| pattern).join("|")).expect("the placeholder patterns are valid")
});

pub fn find(text: &str) -> Vec<Placeholder> {
    // Nearly all text holds none of these, and a cluster has megabytes of it.
    let bytes = text.as_bytes();
    if memchr::memchr3(b'{', b'<', b'!', bytes).is_none() && !text.contains(FLEET_PREFIX) && !text.starts_with("ref+") {
        return Vec::new();
    }
    let found = ANY.captures_iter(text).filter_map(|captures| {
        let (group, range) = (1..captures.len()).find_map(|group| Some((group, captures.get(group)?.range())))?;
        Some(Placeholder {
            syntax: PATTERNS[group - 1].0,
            range,
        })
    });
    found.collect()
}

impl Syntax {
    /// Whether nothing but a tool's unfinished work looks like this, so that it is no password either.
    pub fn is_unmistakable(self) -> bool {
        !matches!(
            self,
            Syntax::Template | Syntax::Variable | Syntax::GoMissing | Syntax::VaultKey
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_syntax_is_told_from_the_others() {
        for (text, expected) in [
            (
                "https://global.fleet.clusterLabels.a/b.",
                Some((Syntax::FleetLabel, "global.fleet.clusterLabels.a/b")),
            ),
            (
                r#"x${ get .ClusterLabels "a/b" }"#,
                Some((Syntax::FleetTemplate, r#"${ get .ClusterLabels "a/b" }"#)),
            ),
            (
                "{{ .ClusterLabels.a }}",
                Some((Syntax::FleetBraces, "{{ .ClusterLabels.a }}")),
            ),
            ("{{.Release.Name}}-db", Some((Syntax::Helm, "{{.Release.Name}}"))),
            (
                "{{ $.Values.a | quote }}",
                Some((Syntax::Helm, "{{ $.Values.a | quote }}")),
            ),
            (
                "{{ .CommonLabels.Values.x }}",
                Some((Syntax::Template, "{{ .CommonLabels.Values.x }}")),
            ),
            ("${TAG:=latest}", Some((Syntax::Variable, "${TAG:=latest}"))),
            ("app:%!s(<nil>)", Some((Syntax::GoFormat, "%!s(<nil>)"))),
            ("app:%!s(float64=1.1)", Some((Syntax::GoFormat, "%!s(float64="))),
            ("<path:kv/data/a#b>", Some((Syntax::Vault, "<path:kv/data/a#b>"))),
            ("$(POD_NAME) 100%! <b> ${__field.labels.ClusterName}", None),
        ] {
            let found = find(text)
                .into_iter()
                .next()
                .map(|found| (found.syntax, &text[found.range]));
            assert_eq!(found, expected, "{text}");
        }
    }
}
