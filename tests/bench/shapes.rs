//! Inputs that are large in one way only. Each is one release, `shape`, installed by helm in a cluster of its own.

use crate::commands::release_beside_peers;
use crate::harness::Cluster;
use crate::measure::Meter;
use crate::screen::Screen;
use crate::table::{Row, time};
use crate::{interface, size};

/// A ConfigMap in which every line was changed by hand, so that the diff has twice as many.
pub fn long_diff() {
    let lines = size() * 25;
    let cluster = Cluster::private();
    cluster.sh(&format!(
        r#"table() {{ printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: shape}}\ndata:\n  rows: |\n'; seq -f "    row %g = $1" {lines}; }}
        table old | release shape
        table new >edit.yaml
        k patch configmap shape --type merge --patch-file edit.yaml"#
    ));
    let (meter, what) = (Meter::new(&cluster), format!("a diff of {} lines", lines * 2));
    release_beside_peers(&meter, &what, "default", "shape", 1);
    let mut screen = Screen::open(&meter);
    screen.wait_until_checked(1, 1);
    screen.rest();
    Row::new(
        format!("UI: {what} filled"),
        time(screen.press_until("d", "1 of 1 object differs")),
    )
    .print();
    interface::print_keys(&format!("in {what}"), screen.scroll());
}

/// A record close to the 1 MiB that a Secret can hold. Random text keeps gzip from shrinking it.
pub fn big_record() {
    let cluster = Cluster::private();
    let record_size = cluster.sh(r#"for part in $(seq 34); do
          printf -- '---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: part-%s}\ndata:\n  blob: |\n' "$part"
          openssl rand -base64 9000 | sed 's/^/    /'
        done >template
        for revision in 1 2 3; do release shape "1.0.$revision" <template >/dev/null; done
        k get secret sh.helm.release.v1.shape.v3 -o 'jsonpath={.data.release}' | base64 -d | wc -c"#);
    let what = format!("records of {} bytes", record_size.trim());
    release_beside_peers(&Meter::new(&cluster), &what, "default", "shape", 0);
}

/// ConfigMaps of 100 keys, each key changed by hand.
pub fn many_findings() {
    let maps = size().div_ceil(20);
    let findings = maps * 100;
    let cluster = Cluster::private();
    cluster.sh(&format!(
        r#"maps() {{
          for map in $(seq {maps}); do
            printf -- '---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: map-%s}}\ndata:\n' "$map"
            seq -f "  setting-%g: $1" 100
          done
        }}
        maps old | release shape
        maps new | k apply --server-side --force-conflicts -f -"#
    ));
    let (meter, what) = (Meter::new(&cluster), format!("{findings} findings"));
    release_beside_peers(&meter, &what, "default", "shape", findings);
    for format in ["text", "markdown"] {
        Row::new(
            format!("`check -o {format}`, {what}"),
            meter.kubedrift(&format!("check -o {format}"), 1),
        )
        .print();
    }
    let mut screen = Screen::open(&meter);
    screen.wait_until_checked(1, 1);
    screen.rest();
    interface::print_keys(&format!("opening {what}"), Vec::from_iter(screen.press("f")));
    interface::print_keys(&format!("among {what}"), screen.scroll());
}

/// Custom kinds, ten to an API group. The release has one object of each.
pub fn many_kinds() {
    let kinds = (size() * 3).div_ceil(10);
    let cluster = Cluster::private();
    cluster.sh(&format!(
        r#"for n in $(seq {kinds}); do
          group=group$((n / 10)).example.com
          echo "---
        {{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: thing${{n}}s.$group}},
          spec: {{group: $group, scope: Namespaced, names: {{kind: Thing$n, plural: thing${{n}}s}},
            versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object,
              properties: {{spec: {{type: object, properties: {{size: {{type: integer}}}}}}}}}}}}}}]}}}}" >>definitions
          printf -- '---\napiVersion: %s/v1\nkind: Thing%s\nmetadata: {{name: shape}}\nspec: {{size: 1}}\n' "$group" "$n" >>template
        done
        kubectl create --validate=false -f definitions
        kubectl wait --for condition=established crd --all --timeout 5m
        release shape <template"#
    ));
    let (meter, what) = (Meter::new(&cluster), format!("{kinds} custom kinds"));
    release_beside_peers(&meter, &what, "default", "shape", 0);
    Row::new(
        format!("`check -A`, {what}"),
        meter.kubedrift("check -A -o json", 0).finding(0),
    )
    .print();
}
