//! `--from` on what kubectl printed.

use serde_json::{Value, json};

use super::{SCENE, SCENE_ALARMS, alarms, assert_gap};
use crate::harness::{Cluster, Kubedrift, Namespace, Output, Pair, Trial};
use crate::{tests, tests_on_every_pair};

pub fn tests() -> Vec<Trial> {
    let on_one_pair = tests![
        command_in_the_manual_dumps_a_healthy_release_whole,
        what_a_dump_lacks_is_a_named_gap,
        must_gather_without_secret_data_raises_no_alarm
    ];
    [on_one_pair, tests_on_every_pair![every_form_of_dump_gives_the_findings]]
        .into_iter()
        .flatten()
        .collect()
}

/// Whatever a dump leaves out, it must raise no alarm that the cluster, which gave `live`, did not. And a dump that
/// holds a release and its edited object must show the edit.
pub fn assert_dumps_agree(namespace: &Namespace, live: &Output) {
    namespace.sh(
        "k get all,secrets,configmaps,pdb,roles,rolebindings,sa -o json --show-managed-fields >wide.dump
        k get secrets,configmaps,deployments,services -o yaml >narrow.dump",
    );
    let mut live = live.json();
    let edits = edits_of_dumped_objects(&live, namespace);
    // These do differ. Only managedFields or a GitOps tool's objects excuse them, and the dumps lack those.
    for finding in live["findings"].as_array_mut().expect("a list of findings") {
        if ["admission webhook", "found the object Synced", "Ignored"]
            .iter()
            .any(|reason| finding["notes"].to_string().contains(reason))
        {
            finding["severity"] = "warning".into();
        }
    }
    // Without a schema, a field that the server dropped is reported as removed.
    let real: Vec<_> = alarms(&live)
        .iter()
        .map(|alarm| alarm.replace("field-ignored", "drift-changed"))
        .collect();
    for dump in ["wide.dump", "narrow.dump"] {
        let output = from(namespace, dump).args(["-n", namespace.name()]).run();
        let found = if output.contains("holds no Kubernetes object") {
            Vec::new()
        } else {
            alarms(&output.json())
        };
        assert!(
            found.iter().all(|alarm| real.contains(alarm)),
            "live: {real:#?}\n\n{dump}: {output}"
        );
        let is_complete = dump == "narrow.dump" || edits.iter().all(|edit| found.contains(edit));
        assert!(is_complete, "live: {edits:#?}\n\n{dump}: {output}");
    }
}

fn edits_of_dumped_objects(live: &Value, namespace: &Namespace) -> Vec<String> {
    let findings = live["findings"]
        .as_array()
        .expect("a list of findings")
        .iter()
        .filter(|finding| {
            let is_here = [&finding["source"], &finding["object"]]
                .iter()
                .all(|it| it["namespace"] == namespace.name());
            let is_dumped = ["ConfigMap", "Deployment", "Secret", "Service"]
                .iter()
                .any(|it| finding["object"]["kind"] == *it);
            finding["rule"] == "drift-changed" && finding["source"]["kind"] == "helm" && is_here && is_dumped
        });
    alarms(&json!({"findings": findings.collect::<Vec<_>>()}))
}

fn from(namespace: &Namespace, path: &str) -> Kubedrift {
    Kubedrift::new(["check", "-o", "json", "--from", path]).in_folder(namespace.folder())
}

fn command_in_the_manual_dumps_a_healthy_release_whole() {
    let manual = include_str!("../../../docs/snapshots.md");
    let example = manual
        .split("```")
        .find(|block| block.contains(">shop.yaml"))
        .expect("an example of a dump");
    let dump: Vec<_> = example
        .lines()
        .skip(1)
        .filter(|line| !line.starts_with("kubedrift "))
        .collect();
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("manual");
    namespace.sh(r#"
        helm create cart
        k create role cart --verb get --resource pods --dry-run=client -o yaml >cart/templates/role.yaml
        k create pdb cart --selector app.kubernetes.io/name=cart --min-available 1 --dry-run=client -o yaml >cart/templates/pdb.yaml
        helm install cart ./cart --namespace "$NS" --set ingress.enabled=true"#);
    namespace.sh(&dump.join("\n").replace("-n shop", "-n \"$NS\""));
    let report = from(&namespace, "shop.yaml").run().exits(0).json();
    assert!(report["notes"].to_string().contains("without schemas"), "{report:#}");
}

fn every_form_of_dump_gives_the_findings(pair: Pair) {
    let cluster = Cluster::shared_for(pair);
    let namespace = cluster.namespace("dumped");
    namespace.sh(SCENE);
    namespace.sh(r#"
        k get secrets,configmaps,deployments -o yaml --show-managed-fields >list.yaml
        k get secrets,configmaps,deployments -o json --show-managed-fields >list.json
        python3 -c 'import sys; sys.stdout.buffer.write(sys.stdin.read().replace("\n", "\r\n").encode("utf-16"))' <list.yaml >powershell.txt
        mkdir -p tree/core tree/apps
        kubectl get --raw "/api/v1/namespaces/$NS/secrets" >tree/core/secrets.json
        kubectl get --raw "/apis/apps/v1/namespaces/$NS/deployments" >tree/apps/deployments.json
        k get configmap cart -o yaml --show-managed-fields | tee tree/core/cart.yaml >tree/again.yml
        echo 'started: [' >tree/gather.log
        echo 'collected: true' >tree/notes.yaml
        { cat tree/core/secrets.json; echo '==== START logs: a: b ===='; cat tree/apps/*; k get cm cart -o json --show-managed-fields; } >mixed.txt"#);
    let piped = from(&namespace, "-").stdin(namespace.sh("cat list.yaml"));
    let paths = ["list.yaml", "list.json", "powershell.txt", "tree", "mixed.txt"];
    for (name, mut run) in paths
        .map(|path| (path, from(&namespace, path)))
        .into_iter()
        .chain([("-", piped)])
    {
        let report = run.run().exits(if name == "mixed.txt" { 2 } else { 1 }).json();
        assert_eq!(alarms(&report), SCENE_ALARMS, "{name}");
        assert!(
            report["findings"].to_string().contains("kubectl-set"),
            "{name}: {report:#}"
        );
        assert_eq!(
            report["gaps"].as_array().map(Vec::len),
            Some(usize::from(name == "mixed.txt")),
            "{name}: {report:#}"
        );
    }
}

fn what_a_dump_lacks_is_a_named_gap() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("lacking");
    namespace.sh(SCENE);
    namespace.sh(r"
        k create configmap other
        k get secrets,configmaps,deployments -o yaml >no-managers.yaml
        k get secrets,configmaps -o yaml --show-managed-fields >no-kind.yaml
        mkdir some && k get secrets,deployments -o yaml >some/most.yaml && k get configmap other -o yaml >some/one.yaml
        mkdir broken && cp no-managers.yaml broken && printf 'a: 1\nb: {\n' >broken/cut.yaml
        k get secret/sh.helm.release.v1.cart.v1 secret/cart deployment/cart -o yaml >old-record.yaml
        k get secret/cart configmap/cart deployment/cart -o yaml >no-records.yaml");
    for (path, expected, gap) in [
        ("no-managers.yaml", &SCENE_ALARMS[..], &["managedFields"][..]),
        ("no-kind.yaml", &SCENE_ALARMS[1..], &["Deployment", "dump"]),
        ("some", &SCENE_ALARMS, &["ConfigMap", "dump"]),
        ("broken", &SCENE_ALARMS, &["cut.yaml, line 2"]),
        ("no-records.yaml", &[], &["record", "/cart", "dump"]),
        ("old-record.yaml", &[], &["record", "/cart", "dump"]),
    ] {
        let report = from(&namespace, path).run().exits(2).json();
        assert_eq!(alarms(&report), expected, "{path}");
        assert_gap(&report, gap);
    }
}

fn must_gather_without_secret_data_raises_no_alarm() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("gathered");
    namespace.sh(SCENE);
    namespace.sh(r#"
        length=$(printf '14 bytes long' | base64)
        k get secrets,configmaps,deployments -o yaml --show-managed-fields | sed -E "s/^(    password:) .*/\1 $length/" >some.yaml
        sed -E "s/^(    release:) .*/\1 $length/" some.yaml >all.yaml"#);
    for (path, expected) in [("some.yaml", &SCENE_ALARMS[..1]), ("all.yaml", &[])] {
        let report = from(&namespace, path).run().exits(2).json();
        assert_eq!(alarms(&report), expected, "{path}");
        assert_gap(&report, &["taken out of the dump"]);
    }
}
