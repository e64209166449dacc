//! Lists all that is hidden in real charts, for a person to read. `docs/secrets.md` has the command.

use std::{env, fs};

use anyhow::{Context, anyhow};
use kubedrift::mask::{HIDDEN, Mask};
use kubedrift::model::{ObjectKey, Path, Trail, Value};
use kubedrift::sources::manifest;
use kubedrift::yaml;

fn main() -> anyhow::Result<()> {
    let folder = env::args()
        .nth(1)
        .context("name a folder with each chart's NAME/values.yaml and NAME.yaml")?;
    let (mut in_manifests, mut in_values) = ([0; 2], [0; 2]);
    for entry in fs::read_dir(folder)? {
        let chart = entry?.path();
        if !chart.is_dir() {
            continue;
        }
        let values =
            yaml::parse(&fs::read_to_string(chart.join("values.yaml"))?).map_err(|error| anyhow!("{error}"))?;
        let objects = manifest::read(&fs::read_to_string(chart.with_extension("yaml"))?).objects;
        let mask = Mask::of(|secrets| {
            for object in &objects {
                secrets.learn_object(&object.key(""), &object.body);
            }
            // As for a user who copies the whole file, which hides the most.
            secrets.learn_values(&values);
        });
        println!("== {}", chart.display());
        count(&mask, None, &values, &mut in_values);
        for object in objects.iter().filter(|object| object.kind() != "Secret") {
            count(&mask, Some(&object.key("")), &object.body, &mut in_manifests);
        }
    }
    println!("hidden of all lines: {in_manifests:?} in manifests other than Secrets, {in_values:?} in values");
    Ok(())
}

/// Adds to the number of lines with something hidden, and to that of all lines.
fn count(mask: &Mask, object: Option<&ObjectKey>, body: &Value, [hidden, all]: &mut [usize; 2]) {
    let shown = serde_json::json!(mask.shown(object, &Path::default(), body));
    let shown: Value = serde_json::from_value(shown).expect("any JSON is a value");
    Trail::walk(body, &mut |trail| {
        if trail.value.is_scalar() && !trail.value.is_zero() {
            let (raw, path) = (trail.value.to_string(), trail.path());
            let masked = path.find(&shown).map_or(HIDDEN.into(), Value::to_string);
            for (raw, masked) in raw.lines().zip(masked.lines().chain(std::iter::repeat(HIDDEN))) {
                *all += 1;
                if masked != raw {
                    *hidden += 1;
                    println!("{path}: {}", around_change(raw, masked));
                }
            }
        }
        true
    });
}

/// The part of the line that is hidden, and what leads up to it.
fn around_change(raw: &str, masked: &str) -> String {
    let start = masked.find(HIDDEN).unwrap_or_default();
    let before = &raw[raw.ceil_char_boundary(start.saturating_sub(40))..start];
    format!("{before}>>{:.60}", &raw[start..])
}
