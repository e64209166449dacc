use super::{discreet, each, run, scene};
use crate::harness::{Cluster, Pair, Trial};

pub fn tests() -> Vec<Trial> {
    let once = crate::tests![
        each_revision_says_what_it_changed_and_no_live_object_is_read,
        unreadable_revision_hides_no_other,
        object_in_an_unreadable_document_is_not_called_removed,
        description_of_an_only_revision_is_masked,
        application_has_its_syncs_for_a_history,
    ];
    once.into_iter()
        .chain(crate::tests_on_every_pair![
            failed_upgrade_says_which_object_is_at_which_revision
        ])
        .collect()
}

fn each_revision_says_what_it_changed_and_no_live_object_is_read() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("history");
    scene(
        &namespace,
        "web; web 1.0.1; web 1.0.1 --set tag=v2,extra=true; web 1.0.1 --reuse-values --set login=hunter2-second
         helm rollback web 3 --namespace $NS",
    );
    let user = cluster.user().with_role_in("cluster-admin", namespace.name());
    let history = discreet(
        user.kubedrift(["history", "web", "-n", namespace.name(), "-o", "json"])
            .run()
            .exits(0),
    )
    .json();
    let summaries = [
        "rollback to 3: ConfigMap key conf changed, Secret key login changed, values: login removed, was (hidden)",
        "ConfigMap key conf changed, Secret key login changed, values: login set to (hidden)",
        "image 1.0 -> v2, +ConfigMap extra, values: extra set to true, tag",
        "version only; same templates, values",
        "install",
    ];
    assert_eq!(each(&history["revisions"], "summary"), summaries);
    let requests = user.requests();
    assert!(
        !requests
            .iter()
            .any(|it| it.uri.contains("/deployments") || it.uri.contains("/services")),
        "{requests:#?}"
    );
}

fn description_of_an_only_revision_is_masked() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("described");
    namespace.sh("release web 1.0.0 --description 'now with hunter2-first' <<<'
        {apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {login: hunter2-first}}'");
    run(&namespace, "history web", 0).says("now with (hidden)");
}

fn failed_upgrade_says_which_object_is_at_which_revision(pair: Pair) {
    let cluster = Cluster::shared_for(pair);
    let namespace = cluster.namespace("mixture");
    scene(&namespace, "web; fails_with immutable web 1.0.0 --set app=other");
    let history = run(&namespace, "history web -o json", 0)
        .says("field is immutable")
        .json();
    assert_eq!(each(&history["revisions"], "last_good"), ["false", "true"]);
    let failed = &history["revisions"][0];
    assert_eq!(failed["reach"], "3 of 4 objects match it, 1 does not");
    assert_eq!(each(&failed["objects"], "state"), ["still at rev 1", "at rev 2"]);
    assert_eq!(failed["objects"][0]["object"]["kind"], "Deployment");

    let diff = run(&namespace, "diff web -o json", 0).json();
    assert_eq!(each(&diff["sections"], "title"), ["Service web"]);
    assert_eq!(each(&diff["sections"], "note"), ["at rev 2, which failed"]);
}

fn unreadable_revision_hides_no_other() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("damaged");
    scene(
        &namespace,
        r#"web; web; web; web 1.0.0 --set replicas=3
           k patch secret sh.helm.release.v1.web.v2 --patch '{"stringData": {"release": "?"}}'"#,
    );
    let history = run(&namespace, "history web -o json", 2).json();
    let summaries = [
        "replicas 1 -> 3, values: replicas",
        "unknown, since rev 2 cannot be read",
        "cannot be read: it is not valid base64",
        "install",
    ];
    assert_eq!(each(&history["revisions"], "summary"), summaries);
    assert_eq!(
        each(&history["gaps"], "what"),
        [format!("revision 2 of release {}/web", namespace.name())]
    );
    run(&namespace, "diff web 1 3", 0);
    run(&namespace, "diff web 1 2", 2).says("not valid base64");
}

fn object_in_an_unreadable_document_is_not_called_removed() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("illegible");
    scene(
        &namespace,
        r#"web; web; rewrite_release web 2 'r["manifest"] = r["manifest"].replace("replicas: 1", "replicas: [1")'"#,
    );
    for command in ["history web", "timeline web"] {
        run(&namespace, command, 2)
            .says("part of a manifest cannot be read")
            .never_says("Deployment web");
    }
    run(&namespace, "diff web 1 2", 2).never_says("removed");
}

fn application_has_its_syncs_for_a_history() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("syncs");
    namespace.sh(r#"
crd argoproj.io/v1alpha1 Application applications
sync() {
  echo "{id: $1, revision: $2, deployedAt: '2024-01-0$(($1 + 1))T00:00:00Z',
         source: {path: apps/web, helm: {values: '{replicas: $3, password: hunter2-$3}'}}}"
}
k create -f - <<<"{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web}, spec: {source: {path: apps/web}},
  status: {history: [$(sync 0 v1 1), $(sync 1 v2 3)]}}"
"#);
    let history = run(&namespace, "history web -o json", 0).json();
    let summaries = [
        "revision v1 -> v2, values: password, replicas",
        "first on record, at v1",
    ];
    assert_eq!(each(&history["revisions"], "summary"), summaries);
    run(&namespace, "diff web 0 1 --values", 1)
        .says("+ replicas: 3")
        .says("password: (differs, hidden)");
    run(&namespace, "diff web 0 1 --templates", 2).says("keeps no templates");
    assert_eq!(
        each(&run(&namespace, "timeline web -o json", 0).json()["entries"], "kind"),
        ["sync", "sync"]
    );
}
