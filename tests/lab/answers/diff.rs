use super::{each, fields, kubedrift, run, scene};
use crate::harness::{Cluster, Pair, Trial};

pub fn tests() -> Vec<Trial> {
    let once = crate::tests![
        what_the_cluster_explains_is_shown_and_does_not_count,
        revisions_differ_in_objects_values_and_templates,
        object_that_may_not_be_read_is_a_gap_and_not_the_same,
    ];
    once.into_iter()
        .chain(crate::tests_on_every_pair![
            hand_edits_are_shown_field_by_field_and_defaults_are_not
        ])
        .collect()
}

fn hand_edits_are_shown_field_by_field_and_defaults_are_not(pair: Pair) {
    let cluster = Cluster::shared_for(pair);
    let namespace = cluster.namespace("edited");
    scene(&namespace, "web 1.0.0 --set replicas=2; web 1.0.0 --set replicas=3");
    assert_eq!(
        run(&namespace, "diff web -o json", 0).json()["sections"],
        serde_json::json!([])
    );
    assert_eq!(
        fields(&run(&namespace, "diff web 1 -o json", 1).json()),
        ["Deployment web spec.replicas"]
    );

    namespace.sh(
        r#"k set image deploy/web app=web:hotfix; k set env deploy/web DB_PASSWORD=abc; k delete service web
        k patch secret web --patch '{"stringData": {"login": "hunter2-edited"}}'"#,
    );
    let diff = run(&namespace, "diff web -o json", 1).never_says("abc\"").json();
    let expected = [
        "Deployment web spec.template.spec.containers[app].image",
        "Deployment web spec.template.spec.containers[app].env[DB_PASSWORD]",
        "Secret web data.login",
        "Service web removed",
    ];
    assert_eq!(fields(&diff), expected);
    assert!(
        each(&diff["sections"][0]["actors"], "manager")[0].starts_with("kubectl"),
        "{diff:#}"
    );
    assert_eq!(
        each(&diff["sections"][1]["lines"], "text"),
        ["data:", "  login: (differs, hidden)"]
    );

    run(&namespace, "diff web --all-fields", 1)
        .says("user: (same, hidden)")
        .says("replicas: 3")
        .never_says("dnsPolicy");
    run(&namespace, "diff web live 1", 1)
        .says("-   image: web:hotfix")
        .says("+   replicas: 2");
    kubedrift(&namespace, "diff web --show-secrets")
        .run()
        .exits(1)
        .says("+   login: hunter2-edited");
}

fn what_the_cluster_explains_is_shown_and_does_not_count() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("explained");
    scene(
        &namespace,
        r#"web; k autoscale deploy/web --min 1 --max 5
           k patch deploy/web --subresource scale --field-manager kube-controller-manager --type merge --patch '{"spec": {"replicas": 4}}'"#,
    );
    let diff = run(&namespace, "diff web -o json", 0).json();
    assert_eq!(fields(&diff), ["Deployment web spec.replicas"]);
    assert!(
        each(&diff["sections"], "note")[0].starts_with("Harmless (replicas): "),
        "{diff:#}"
    );
}

fn revisions_differ_in_objects_values_and_templates() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("revisions");
    scene(
        &namespace,
        "web 1.0.0 --set login=hunter2-old; web 1.0.1 --reuse-values; sed -i 's/port: 80/port: 81/' web.yaml
         web 1.1.0 --set login=hunter2-new,mode=debug,extra=true",
    );
    let relabelled = run(&namespace, "diff web 1 2 -o json", 1).json();
    assert_eq!(each(&relabelled["sections"], "title"), ["Version labels"]);
    assert_eq!(
        each(&relabelled["sections"][0]["lines"], "text"),
        ["chart: web-1.0.0 -> web-1.0.1"]
    );

    let upgrade = run(&namespace, "diff web 2 3", 1)
        .says("ConfigMap extra  added")
        .says("+   port: 81");
    upgrade
        .says("+     mode debug")
        .says("~     greeting (differs, hidden)");
    run(&namespace, "diff web --values", 1)
        .says("+ mode: debug")
        .says("~ login: (differs, hidden)");
    run(&namespace, "diff web 1 2 --values", 0);
    let templates = kubedrift(&namespace, "diff web 2 3 --templates -o json")
        .run()
        .exits(1)
        .json();
    assert_eq!(each(&templates["sections"], "title")[0], "templates/all.yaml");
    run(&namespace, "diff web 7", 2).says("has no revision 7; the cluster keeps 1 to 3");
}

fn object_that_may_not_be_read_is_a_gap_and_not_the_same() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("unread");
    let role = format!("{}-reader", namespace.name());
    scene(
        &namespace,
        &format!("web; web; kubectl create clusterrole {role} --verb get,list --resource secrets,configmaps,services"),
    );
    let user = cluster.user().with_role_in(&role, namespace.name());
    for sides in [&[][..], &["1"]] {
        let diff = user
            .kubedrift(["diff", "web", "-n", namespace.name()])
            .args(sides)
            .run();
        diff.exits(2).says("Deployment web").says("forbidden");
    }
}
