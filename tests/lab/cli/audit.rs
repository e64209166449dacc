//! `list`, several contexts at once, and `check --baseline`.

use serde_json::Value;

use crate::harness::{Cluster, Kubedrift, Namespace, Trial};

pub fn tests() -> Vec<Trial> {
    crate::tests![
        contexts_are_read_side_by_side_and_one_that_is_down_is_a_gap,
        baseline_leaves_only_the_news,
        what_people_made_is_listed_and_is_no_alarm,
        plugin_that_contexts_share_runs_once,
        second_context_is_refused_where_only_one_can_be_read,
    ]
}

const WEB: &str = r#"
    mkdir -p web/templates
    printf 'apiVersion: v2\nname: web\nversion: %s\nappVersion: "7.1"\n' "$VERSION" >web/Chart.yaml
    k create configmap web --from-literal mode=live --from-literal size=1 --dry-run=client -o yaml >web/templates/map.yaml
    k create secret generic web --from-literal password=hunter2-declared --dry-run=client -o yaml >web/templates/secret.yaml
    helm install web ./web --namespace "$NS"
"#;

fn kubedrift(namespace: &Namespace, words: &str) -> Kubedrift {
    Kubedrift::new(words.split(' '))
        .args(["--kubeconfig", "contexts", "-n", namespace.name()])
        .in_folder(namespace.folder())
}

/// Writes the kubeconfig `contexts`, or adds to it: the namespace's cluster, under each of the names.
fn add_contexts(folder: &Namespace, of: &Namespace, names: &str) {
    let own = of.sh("kubectl config view --raw --minify --flatten -o json");
    let own: Value = serde_json::from_str(&own).expect("a kubeconfig");
    let path = folder.folder().join("contexts");
    let empty = serde_json::json!({"apiVersion": "v1", "kind": "Config", "clusters": [], "users": [], "contexts": []});
    let mut all = std::fs::read(&path).map_or(empty, |bytes| serde_json::from_slice(&bytes).expect("a kubeconfig"));
    for name in names.split(' ') {
        let context = serde_json::json!({"cluster": name, "user": name});
        for (list, key, value) in [
            ("clusters", "cluster", &own["clusters"][0]["cluster"]),
            ("users", "user", &own["users"][0]["user"]),
            ("contexts", "context", &context),
        ] {
            all[list]
                .as_array_mut()
                .expect("a list")
                .push(serde_json::json!({"name": name, key: value}));
        }
        all["current-context"] = name.into();
    }
    std::fs::write(path, all.to_string()).expect("a writable folder");
}

fn texts<'a>(list: &'a Value, pointer: &str) -> Vec<&'a str> {
    let items = list.as_array().expect("a list").iter();
    items
        .map(|item| item.pointer(pointer).and_then(Value::as_str).unwrap_or_default())
        .collect()
}

fn contexts_are_read_side_by_side_and_one_that_is_down_is_a_gap() {
    let (shared, other) = (Cluster::shared(), Cluster::private());
    let prod = shared.namespace("audited");
    let staging = Namespace::create(&other, prod.name().to_owned());
    prod.sh(&format!("VERSION=1.0.0; {WEB}"));
    staging.sh(&format!(
        r#"VERSION=1.1.0; {WEB} k patch configmap web --patch '{{"data": {{"mode": "debug"}}}}'"#
    ));
    add_contexts(&prod, &prod, "prod-eu prod-us");
    add_contexts(&prod, &staging, "staging");

    kubedrift(&prod, "list --context prod-eu")
        .run()
        .exits(0)
        .says("web-1.0.0  7.1          deployed");
    let list = kubedrift(&prod, "--context prod-* list --context staging")
        .run()
        .exits(0);
    list.says("web-1.0.0  web-1.0.0  web-1.1.0 *  staging: ConfigMap key mode changed");
    kubedrift(&prod, "list --context * -o markdown")
        .run()
        .exits(0)
        .says("| prod-eu | prod-us | staging |");

    let report = kubedrift(&prod, "check --context * -o json").run().exits(1).json();
    assert_eq!(texts(&report["sources"], "/context"), ["prod-eu", "prod-us", "staging"]);
    assert_eq!(texts(&report["findings"], "/source/context"), ["staging"]);
    assert!(
        texts(&report["findings"], "/fix")[0].contains("--kubeconfig contexts --context staging"),
        "{report:#}"
    );
    let timeline = kubedrift(&prod, "timeline web --context prod-eu --context staging -o json")
        .run()
        .exits(0)
        .json();
    let mut contexts = texts(&timeline["entries"], "/source/context");
    contexts.sort_unstable();
    assert_eq!(contexts, ["prod-eu", "staging", "staging"]);

    other.stop();
    kubedrift(&prod, "list --context *")
        .run()
        .exits(2)
        .says("web-1.0.0  web-1.0.0  ?")
        .says("context staging");
    kubedrift(&prod, "check --context prod-eu --context test-*")
        .run()
        .exits(2)
        .says("no context of the kubeconfig matches");
}

fn plugin_that_contexts_share_runs_once() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("plugged");
    add_contexts(&namespace, &namespace, "one two three");
    let path = namespace.folder().join("contexts");
    let mut kubeconfig: Value = serde_json::from_slice(&std::fs::read(&path).expect("a file")).expect("a kubeconfig");
    let api_version = "client.authentication.k8s.io/v1beta1";
    let status = serde_json::json!({"token": kubeconfig["users"][0]["user"]["token"]});
    let credential = serde_json::json!({"apiVersion": api_version, "kind": "ExecCredential", "status": status});
    // The pause stands for a person who types a password.
    let script = format!("echo run >>runs; sleep 2; echo '{credential}'");
    for user in kubeconfig["users"].as_array_mut().expect("a list") {
        user["user"] =
            serde_json::json!({"exec": {"apiVersion": api_version, "command": "sh", "args": ["-c", script]}});
    }
    std::fs::write(path, kubeconfig.to_string()).expect("a writable folder");
    kubedrift(&namespace, "list --context *").run().exits(0);
    assert_eq!(namespace.sh("cat runs").trim(), "run");
}

fn what_people_made_is_listed_and_is_no_alarm() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("unmanaged");
    namespace.sh(&format!(
        r#"VERSION=1.0.0; {WEB}
        k create deployment debug --image busybox; k expose deployment debug --port 80 --type LoadBalancer
        k create clusterrolebinding "$NS" --clusterrole cluster-admin --user "$NS"
        k create configmap operated --field-manager operator; k label configmap operated seen=yes
        k create configmap applied --dry-run=client -o yaml | k apply -f -
        k delete configmap web; k create configmap web --from-literal mode=live --from-literal size=1"#
    ));
    add_contexts(&namespace, &namespace, "prod");
    let report = kubedrift(&namespace, "list --unmanaged -o json").run().exits(0).json();
    assert_eq!(texts(&report["unmanaged"], "/object/kind"), ["Deployment", "Service"]);
    assert_eq!(
        texts(&report["unmanaged"], "/actor/manager"),
        ["kubectl-create", "kubectl-expose"]
    );
    add_contexts(&namespace, &namespace, "twin");
    let both = kubedrift(&namespace, "list --unmanaged --context * -o json")
        .run()
        .exits(0)
        .json();
    assert_eq!(texts(&both["unmanaged"], "/context"), ["prod", "prod", "twin", "twin"]);
    let everywhere = cluster.kubedrift(["list", "--unmanaged", "-o", "json"]).run().json();
    let rows = ["/object/kind", "/object/name"].map(|pointer| texts(&everywhere["unmanaged"], pointer));
    assert!(
        rows[0]
            .iter()
            .zip(&rows[1])
            .any(|row| row == (&"ClusterRoleBinding", &namespace.name()))
    );
    kubedrift(&namespace, "list --unmanaged --as nobody")
        .run()
        .exits(2)
        .says("Unmanaged objects were not looked for");
}

fn baseline_leaves_only_the_news() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("baseline");
    let set = |object: &str, key: &str, value: &str| {
        let map = if object == "secret" { "stringData" } else { "data" };
        namespace.sh(&format!(
            r#"k patch {object} web --patch '{{"{map}": {{"{key}": "{value}"}}}}'"#
        ));
    };
    let save = |words: &str, status| {
        let output = kubedrift(&namespace, words).run().exits(status).never_says("hunter2");
        std::fs::write(namespace.folder().join("last.json"), &output.stdout).expect("a writable folder");
        output.json()
    };
    namespace.sh(&format!("VERSION=1.0.0; {WEB}"));
    add_contexts(&namespace, &namespace, "prod");
    set("configmap", "mode", "debug");
    set("secret", "password", "hunter2-edited");
    save("check -o json", 1);
    // Each report can be the next one's baseline.
    for _ in 0..2 {
        let report = save("check --baseline last.json -o json", 0);
        assert_eq!(texts(&report["findings"], "/baseline"), ["known", "known"]);
        assert_eq!(texts(&report["findings"], "/baseline_severity"), ["warning", "warning"]);
    }

    set("configmap", "mode", "trace");
    set("configmap", "size", "2");
    set("secret", "password", "hunter2-again!");
    let report = save("check --baseline last.json -o json", 1);
    assert_eq!(
        texts(&report["findings"], "/path"),
        ["data.password", "data.mode", "data.size"]
    );
    assert_eq!(texts(&report["findings"], "/baseline"), ["changed", "changed", "new"]);

    set("configmap", "size", "1");
    kubedrift(&namespace, "check --baseline last.json")
        .run()
        .exits(0)
        .says("Gone since the baseline")
        .says("key size");
    add_contexts(&namespace, &namespace, "other");
    kubedrift(&namespace, "check --baseline last.json --context prod --context other")
        .run()
        .exits(1)
        .says("The baseline has no release of context other");
    let unreadable = kubedrift(
        &namespace,
        "check --context prod --baseline last.json --as nobody -o json",
    )
    .run()
    .exits(2)
    .json();
    assert_eq!(unreadable["gone"], serde_json::json!([]));
    kubedrift(&namespace, "check --baseline contexts")
        .run()
        .exits(2)
        .says("not a report from `kubedrift check -o json`");
}

fn second_context_is_refused_where_only_one_can_be_read() {
    for words in [
        "--context a history web --context b",
        "--context a --context b",
        "--demo list --context a*",
    ] {
        Kubedrift::new(words.split(' ')).run().exits(2).says("several contexts");
    }
}
