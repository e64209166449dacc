//! Finds the settings of a HelmRelease, or of its chart, that rewrite the chart's version.

use crate::model::{Object, Path, Value};

/// A setting that makes Flux append build metadata to a chart's version.
pub struct Rewrite {
    /// Where the setting is in the HelmRelease.
    pub path: Path,
    pub cause: String,
    pub fix: &'static str,
}

/// Returns the settings that rewrite the version, or `None` if they are in a HelmChart that cannot be read.
pub fn rewrites(helm_release: &Value, chart_source: Option<&Object>) -> Option<Vec<Rewrite>> {
    let reference = helm_release.at("spec.chartRef");
    let (spec, place, holder) = match reference.get("kind").text() {
        "" => (
            helm_release.at("spec.chart.spec"),
            "spec.chart.spec",
            "the HelmRelease".to_string(),
        ),
        "HelmChart" => (
            chart_source?.body.get("spec"),
            "spec.chartRef",
            format!("HelmChart {}", reference.get("name")),
        ),
        kind => {
            return Some(vec![Rewrite {
                path: Path::of("spec.chartRef"),
                cause: format!(
                    "chartRef names {kind} {}, so Flux appends the artifact's digest",
                    reference.get("name")
                ),
                fix: "use spec.chart with a HelmRepository, or run helm-controller with --feature-gates=DisableChartDigestTracking=true",
            }]);
        }
    };
    let path = |field| {
        if reference.is_null() {
            Path::of(place).field(field)
        } else {
            Path::of(place)
        }
    };
    let mut rewrites = Vec::new();
    if spec.get("reconcileStrategy").text() == "Revision" && spec.at("sourceRef.kind").text() != "HelmRepository" {
        rewrites.push(Rewrite {
            path: path("reconcileStrategy"),
            cause: format!("{holder} has reconcileStrategy: Revision, so Flux appends the source's revision"),
            fix: "set reconcileStrategy to ChartVersion, and raise the version in Chart.yaml with each change",
        });
    }
    if let Some(field) = ["valuesFiles", "valuesFile"]
        .into_iter()
        .find(|field| !spec.get(field).is_zero())
    {
        rewrites.push(Rewrite {
            path: path(field),
            cause: format!("{holder} has {field}, so Flux repackages the chart and appends the HelmChart's generation"),
            fix: "move the valuesFiles into spec.values or spec.valuesFrom",
        });
    }
    Some(rewrites)
}

pub struct LikelySetting {
    pub name: &'static str,
    pub has_values_files: bool,
}

/// The setting that a version's build metadata suggests, where it has the shape of Flux's.
pub fn likely_setting(version: &str) -> Option<LikelySetting> {
    let setting = |name, has_values_files| Some(LikelySetting { name, has_values_files });
    let suffix = version.split_once('+')?.1;
    let is_number = |text: &str| !text.is_empty() && text.len() < 8 && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_hash = |text: &str| [12, 40].contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    match suffix.split_once('.') {
        None if is_number(suffix) => setting("valuesFiles", true),
        None if is_hash(suffix) => setting("reconcileStrategy: Revision or an OCI chartRef", false),
        Some((hash, number)) if is_hash(hash) && is_number(number) => {
            setting("reconcileStrategy: Revision with valuesFiles", true)
        }
        _ => None,
    }
}
