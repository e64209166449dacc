//! What the cases cannot share a cluster for, or need a terminal for: older versions of Flux, and files in the UI.

use crate::harness::{Cluster, Trial, key};
use crate::tests;

pub fn tests() -> Vec<Trial> {
    tests![
        older_helm_releases_are_tied_to_their_release,
        kustomize_output_is_checked_from_a_pipe_and_opened_in_the_ui
    ]
}

fn older_helm_releases_are_tied_to_their_release() {
    let cluster = Cluster::private();
    for version in ["v2beta1", "v2beta2"] {
        let namespace = cluster.namespace(version);
        namespace.sh(&format!(
            r#"crd helm.toolkit.fluxcd.io/{version} HelmRelease helmreleases
            k create -f - <<<'{{apiVersion: helm.toolkit.fluxcd.io/{version}, kind: HelmRelease, metadata: {{name: shop}},
              spec: {{chart: {{spec: {{chart: shop, valuesFiles: [a.yaml]}}}}}}, status: {{lastReleaseRevision: 1}}}}'
            fails flux_release shop 1.4.4+1 <<<'{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a, labels: {{v: "1.4.4+1"}}}}}}'"#
        ));
        let report = namespace
            .kubedrift(["check", "-n", namespace.name(), "-o", "json"])
            .run()
            .exits(1)
            .json();
        let root = &report["findings"][0];
        assert_eq!(root["rule"], "chart-version-mutated", "{report}");
        assert!(
            root["message"].to_string().contains("the HelmRelease has valuesFiles"),
            "{root}"
        );
        assert_eq!(report["findings"][1]["caused_by"], root["id"]);
        cluster.sh("kubectl delete crd helmreleases.helm.toolkit.fluxcd.io; rm -rf \"$KUBECACHEDIR\"");
    }
}

fn kustomize_output_is_checked_from_a_pipe_and_opened_in_the_ui() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("kustomize");
    let built = namespace.sh(
        "mkdir app; deployment web >app/web.yaml; k apply -f app/web.yaml >/dev/null
        echo '{resources: [web.yaml], labels: [{pairs: {team: shop}, includeSelectors: true}]}' >app/kustomization.yaml
        kubectl kustomize app | tee built.yaml",
    );
    let output = namespace
        .kubedrift(["check", "-f", "-", "-n", namespace.name()])
        .stdin(built)
        .run();
    output.exits(1).says("immutable-change").says("matchLabels");

    let mut terminal = namespace
        .kubedrift(["-f", "built.yaml", "-n", namespace.name()])
        .terminal(100, 30);
    terminal
        .wait_for("error[immutable-change]")
        .send(":releases")
        .send(key::ENTER)
        .wait_for("immutable selector changed")
        .send(key::ENTER)
        .wait_for("built.yaml:");
}
