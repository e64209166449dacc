//! The answers that only the UI asks for.

use super::{PULL_FAILS, SECRET, kubedrift, run, scene};
use crate::harness::{Cluster, Terminal, Trial, key};

pub fn tests() -> Vec<Trial> {
    crate::tests![
        objects_say_why_a_pod_is_not_ready,
        blame_has_the_hand_edit_on_top_and_doubts_pruned_history,
        blame_of_a_line_in_a_text_is_that_lines_own,
        secret_is_revealed_only_when_asked_and_never_from_a_snapshot,
        drift_that_hurts_comes_first_with_its_health,
        timeline_keeps_what_the_cluster_forgets,
        changes_are_seen_live_and_a_fight_is_one_entry,
    ]
}

fn opened(terminal: &mut Terminal, keys: &str, text: &str) {
    terminal.wait_for("Findings").wait_for("web").send(keys).wait_for(text);
}

fn has_line(screen: &str, parts: &[&str]) -> bool {
    screen.lines().any(|line| parts.iter().all(|part| line.contains(part)))
}

fn objects_say_why_a_pod_is_not_ready() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("health");
    scene(&namespace, &format!("web {PULL_FAILS}"));
    run(&namespace, "check web", 1)
        .says("workload-failing")
        .says("no such tag");

    let mut terminal = kubedrift(&namespace, "--ascii").terminal(160, 45);
    terminal.wait_for("down: ImagePullBackOff");
    terminal
        .send("o")
        .wait_for("0 of 1 ready")
        .wait_for("ImagePullBackOff: no such tag");
    namespace.sh("set_status deploy/web controller <<<'status: {readyReplicas: 1}'");
    terminal.wait_for("1 of 1 ready").wait_until_gone("ImagePullBackOff");
}

fn blame_has_the_hand_edit_on_top_and_doubts_pruned_history() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("blame");
    scene(
        &namespace,
        "web; web; web 1.0.0 --set tag=v2; web 1.0.0 --set tag=v2,replicas=2 --history-max 3; k set image deploy/web app=web:hotfix",
    );
    let mut terminal = kubedrift(&namespace, "web").terminal(100, 40);
    opened(&mut terminal, "d", "image: web:hotfix");
    terminal
        .send("/hotfix")
        .send(key::ENTER)
        .send("b")
        .wait_for("or earlier");
    let screen = terminal.text();
    for parts in [
        ["live, by kubectl-set", "web:hotfix"],
        ["rev 3", "web:v2"],
        ["rev 2 or earlier", "web:1.0"],
    ] {
        assert!(has_line(&screen, &parts), "{screen}");
    }
    terminal.send("q").wait_until_gone("or earlier").send("y");
    terminal.wait_until("each field's manager", |screen| {
        has_line(screen, &["kubectl-set", "image: web:hotfix"]) && has_line(screen, &["helm", "replicas: 2"])
    });
}

fn blame_of_a_line_in_a_text_is_that_lines_own() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("blame-line");
    scene(
        &namespace,
        r#"web; web 1.0.0 --set mode=debug; web 1.0.0 --set mode=debug,login=hunter2-second
           k patch configmap web --patch '{"data": {"conf": "new line\nmode debug\ngreeting hunter2-second\n"}}'"#,
    );
    let mut terminal = kubedrift(&namespace, "web").terminal(100, 40);
    opened(&mut terminal, "d", "new line");
    terminal
        .send("/mode debug")
        .send(key::ENTER)
        .send("b")
        .wait_for("data.conf, line 2");
    let screen = terminal.text();
    assert!(
        has_line(&screen, &["rev 2", "mode debug"]) && has_line(&screen, &["rev 1", "mode live"]),
        "{screen}"
    );
    assert!(
        !screen.contains("rev 3 ") && !screen.contains("live, by") && !screen.contains("greeting"),
        "{screen}"
    );
    terminal
        .send("q")
        .wait_for("new line")
        .send("/new line")
        .send(key::ENTER)
        .send("b")
        .wait_for("data.conf, line 1");
    let screen = terminal.text();
    assert!(
        has_line(&screen, &["live, by kubectl-patch", "new line"]) && has_line(&screen, &["rev 1", "(not set)"]),
        "{screen}"
    );
    terminal
        .send("q")
        .wait_for("greeting")
        .send("/greeting")
        .send(key::ENTER)
        .send("b")
        .wait_for("data.conf, line 3");
    assert!(
        has_line(&terminal.text(), &["rev 3", "greeting (hidden)"]),
        "{}",
        terminal.text()
    );
    assert!(!String::from_utf8_lossy(&terminal.bytes()).contains(SECRET));
}

fn drift_that_hurts_comes_first_with_its_health() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("hurts");
    scene(
        &namespace,
        r#"web; k patch secret web --patch '{"stringData": {"user": "other"}}'; k set image deploy/web app=web:hotfix
           deployment api | release api
           for name in web api; do
             set_status deploy/$name controller <<<'status: {observedGeneration: 99, conditions: [
               {type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}'
           done"#,
    );
    let mut terminal = kubedrift(&namespace, "--ascii").terminal(120, 24);
    terminal.wait_until("the image, beside the health", |screen| {
        has_line(
            screen,
            &["/web", "down: ProgressDeadlineExceeded; image changed", "(+2)"],
        )
    });
    terminal.send("\x1a").wait_for("faults only");
    assert!(
        has_line(&terminal.text(), &["/api", "down: ProgressDeadlineExceeded"]),
        "{}",
        terminal.text()
    );
}

fn timeline_keeps_what_the_cluster_forgets() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("forgotten");
    scene(
        &namespace,
        "web; k label service web team=a; k set image deploy/web app=web:early; sleep 1",
    );
    let mut terminal = kubedrift(&namespace, "--ascii").terminal(160, 45);
    terminal
        .wait_for("(+1)")
        .send(":timeline")
        .send(key::ENTER)
        .wait_for("+label team by kubectl-label");
    scene(&namespace, "web 1.0.0 --set tag=v2");
    terminal
        .wait_for("rev 2: image 1.0 -> v2")
        .wait_for("image 1.0 -> early by kubectl-set");
    namespace.sh(r#"k label service web team-; k set image deploy/web app=web:a
        k patch deploy/web --patch '{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "web:b"}]}}}}'
        k set image deploy/web app=web:c"#);
    terminal.wait_for("image b -> c by kubectl-set");
    let screen = terminal.text();
    assert!(
        ["+label team", "-label team", "image a -> b"]
            .iter()
            .all(|it| screen.contains(it)),
        "{screen}"
    );
    namespace.sh(r#"k patch configmap web --type json --patch '[{"op": "remove", "path": "/data/conf"}]'"#);
    terminal.wait_for("-ConfigMap key conf");
    namespace.sh(r#"k patch configmap web --field-manager keeper --patch '{"data": {"conf": "a"}}'"#);
    terminal.wait_for("+ConfigMap key conf");
    namespace.sh(r#"k patch configmap web --type json --patch '[{"op": "remove", "path": "/data/conf"}]'"#);
    terminal.wait_for("an unknown tool and keeper keep overwriting");

    namespace.sh("helm uninstall web --namespace $NS --keep-history");
    terminal.wait_for("uninstalled");
    namespace.sh("helm uninstall web --namespace $NS");
    terminal.wait_for("uninstalled, or its records deleted");
}

fn secret_is_revealed_only_when_asked_and_never_from_a_snapshot() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("reveal");
    scene(
        &namespace,
        r#"web; k patch secret web --patch '{"stringData": {"login": "hunter2-edited"}}'"#,
    );
    run(&namespace, "snapshot saved.kdsnap", 0);
    for (arguments, revealed) in [
        ("web", "hunter2-edited"),
        ("web --from saved.kdsnap", "only a stand-in"),
    ] {
        let mut terminal = kubedrift(&namespace, arguments).terminal(100, 30);
        opened(&mut terminal, "d", "login: (differs, hidden)");
        terminal.send("/login").send(key::ENTER);
        assert!(!String::from_utf8_lossy(&terminal.bytes()).contains(SECRET));
        terminal.send("xy").wait_for(revealed);
    }
}

fn changes_are_seen_live_and_a_fight_is_one_entry() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("fight");
    scene(&namespace, "web");
    let mut terminal = kubedrift(&namespace, "web").terminal(160, 45);
    opened(&mut terminal, "t", "rev 1: install");
    namespace.sh(r#"k set image deploy/web app=web:hotfix; k patch secret web --patch '{"stringData": {"login": "hunter2-edited"}}'"#);
    terminal
        .wait_for("image 1.0 -> hotfix by kubectl-set")
        .wait_for("Secret key login changed by kubectl-patch");
    namespace.sh(r#"for _ in 1 2; do for turn in scaler:5 keeper:2; do
             k patch deploy/web --field-manager "${turn%:*}" --patch "{\"spec\": {\"replicas\": ${turn#*:}}}"
           done; done
           k delete service web"#);
    terminal
        .wait_for("keeper and scaler keep overwriting replicas")
        .wait_for("Service web deleted");
    let screen = terminal.text();
    assert!(!screen.contains("replicas 1 -> 5"), "{screen}");
    assert_eq!(
        screen
            .matches("  Deployment web: image 1.0 -> hotfix by kubectl-set")
            .count(),
        1,
        "{screen}"
    );
    assert!(!String::from_utf8_lossy(&terminal.bytes()).contains(SECRET));

    // By the end, the password that the ConfigMap held is in no record and no live Secret.
    namespace.sh(
        r#"k patch configmap web --patch '{"data": {"greeting": "hunter2-edited"}}'
           k patch secret web --patch '{"stringData": {"login": "hunter2-rotated"}}'
           k patch configmap web --patch '{"data": {"greeting": "none", "spare": "hunter2-edited"}}'"#,
    );
    terminal.wait_for("greeting (hidden) -> none");
    assert!(!terminal.text().contains(SECRET), "{}", terminal.text());
    terminal.send("d").wait_for("spare: (hidden)");
}
