//! The UI on a real cluster.

use std::time::Duration;

use super::{press, select, selected, settle};
use crate::harness::{Cluster, Namespace, Terminal, Trial, key};
use crate::tests;

pub fn tests() -> Vec<Trial> {
    tests![
        edit_appears_and_the_cursor_keeps_its_row,
        open_diff_follows_the_cluster,
        edit_that_is_seen_keeps_its_own_time,
        timeline_tells_an_upgrade_once,
        secret_is_revealed_only_after_asking,
        wide_and_hostile_text_stays_in_its_place,
        namespaces_can_be_switched,
        namespaces_and_contexts_are_listed_and_completed,
        unreadable_secrets_make_it_partial_and_never_ok,
        outage_makes_it_stale_until_the_server_is_back,
        user_who_cannot_watch_can_refresh,
    ]
}

/// Installs releases of one ConfigMap each.
fn install(namespace: &Namespace, names: &[&str]) {
    for name in names {
        let manifest = format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{mode: safe}}}}");
        namespace.sh(&format!("release {name} <<<'{manifest}'"));
    }
}

fn edit(namespace: &Namespace, name: &str, value: &str) {
    namespace.sh(&format!(
        r#"k patch configmap {name} --patch '{{"data": {{"mode": "{value}"}}}}'"#
    ));
}

fn open(namespace: &Namespace, columns: u16) -> Terminal {
    let mut terminal = namespace.kubedrift(["-n", namespace.name()]).terminal(columns, 24);
    settle(&mut terminal);
    terminal
}

fn edit_appears_and_the_cursor_keeps_its_row() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("ui-edit");
    install(&namespace, &["alpha", "beta", "gamma"]);
    let mut terminal = open(&namespace, 100);
    select(terminal.wait_for("LIVE").wait_for("3 ok"), "beta");
    edit(&namespace, "gamma", "reckless");
    let screen = settle(terminal.wait_for("1 warning"));
    let rows: Vec<_> = screen.lines().skip(4).take(3).collect();
    assert!(rows[0].contains("WRN") && rows[0].contains("gamma"), "{screen}");
    assert!(rows[2].starts_with('›') && rows[2].contains("beta"), "{screen}");
    edit(&namespace, "gamma", "safe");
    assert!(selected(&settle(terminal.wait_for("3 ok"))).contains("beta"));
}

fn open_diff_follows_the_cluster() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("ui-diff");
    install(&namespace, &["web"]);
    let mut terminal = open(&namespace, 100);
    press(&mut terminal, &["d"]);
    edit(&namespace, "web", "reckless");
    terminal.wait_for("mode: reckless").wait_for("kubectl-patch");
    edit(&namespace, "web", "safe");
    terminal.wait_until_gone("reckless");
}

/// The cluster dates both edits by the second, since one tool made them.
fn edit_that_is_seen_keeps_its_own_time() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("ui-time");
    install(&namespace, &["web"]);
    let mut terminal = open(&namespace, 120);
    let edited_at = |screen: &str| {
        let row = screen.lines().find(|row| row.starts_with(" By "));
        row.and_then(|row| row.split(", ").nth(1))
            .unwrap_or_else(|| panic!("no time in {screen}"))
            .to_owned()
    };
    edit(&namespace, "web", "reckless");
    let first = edited_at(&press(terminal.wait_for("1 warning"), &["f"]));
    std::thread::sleep(Duration::from_secs(2));
    namespace.sh(r#"k patch configmap web --patch '{"data": {"extra": "key"}}'"#);
    select(terminal.wait_for("key extra added"), "key mode changed");
    assert_eq!(edited_at(&terminal.text()), first);
    select(&mut terminal, "key extra added");
    assert!(edited_at(&terminal.text()) > first);
}

fn timeline_tells_an_upgrade_once() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("ui-upgrade");
    install(&namespace, &["web"]);
    let mut terminal = open(&namespace, 120);
    press(&mut terminal, &["t"]);
    namespace.sh("release web 1.1.0 <<<'{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {mode: new}}'");
    edit(&namespace, "web", "reckless");
    let screen = settle(terminal.wait_for("by kubectl-patch").wait_for("rev 2: "));
    assert!(
        screen.contains("2 applied  1 changed") && !screen.contains("by helm"),
        "{screen}"
    );
}

fn secret_is_revealed_only_after_asking() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("ui-reveal");
    namespace.sh(
        r#"release db <<<'{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: first-planted}}'
        k patch secret db --patch '{"stringData": {"password": "second-planted"}}'"#,
    );
    let mut terminal = open(&namespace, 100);
    press(&mut terminal, &[key::ENTER, key::ENTER, "c", "q"]);
    terminal.send("x").wait_for("unmasked");
    press(&mut terminal, &["n"]);
    assert!(!String::from_utf8_lossy(&terminal.bytes()).contains("planted"));
    assert!(
        press(&mut terminal, &["xy"]).contains("second-planted"),
        "{}",
        terminal.text()
    );
    assert!(!press(&mut terminal, &["q"]).contains("planted"));
}

fn wide_and_hostile_text_stays_in_its_place() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("ui-wide");
    install(&namespace, &["web"]);
    // Only a list this long has its detail beside it.
    namespace.sh(r#"for n in {1..10}; do echo "---
{apiVersion: v1, kind: ConfigMap, metadata: {name: app-$n, annotations: {argocd.argoproj.io/tracking-id: 'app-$n:/ConfigMap:$NS/app-$n'}}}"
        done | k create --field-manager argocd-controller -f -"#);
    edit(
        &namespace,
        "web",
        &format!(r"{}e\u0301\u001b]0;title\u0007end", "日本語".repeat(20)),
    );
    let mut terminal = open(&namespace, 210);
    let screen = press(&mut terminal, &["d"]);
    assert_eq!(screen.matches('語').count(), 20, "{screen}");
    assert!(screen.contains("e\u{301}") && screen.contains("end"), "{screen}");
    assert!(!String::from_utf8_lossy(&terminal.bytes()).contains("\x1b]"));
    press(&mut terminal, &["q"]);
    let cells = terminal.screen();
    let rule = |row| (0..210).find(|&column| cells.cell(row, column).is_some_and(|cell| cell.contents() == "│"));
    assert!(
        rule(3).is_some() && (3..23).all(|row| rule(row) == rule(3)),
        "{}",
        terminal.text()
    );
}

fn namespaces_and_contexts_are_listed_and_completed() {
    let cluster = Cluster::shared();
    let (first, second) = (cluster.namespace("ui-from"), cluster.namespace("ui-completed"));
    install(&first, &["alpha"]);
    install(&second, &["beta"]);
    let mut terminal = open(&first, 120);
    terminal.send(":ns completed").wait_for(second.name());
    terminal.send("\t\r").wait_for("/beta");
    terminal.send(":ctx\r").wait_for("2 to choose from").wait_for("oncall");
    terminal.send("on\t").wait_for(":ctx oncall");
}

fn namespaces_can_be_switched() {
    let cluster = Cluster::shared();
    let (first, second) = (cluster.namespace("ui-first"), cluster.namespace("ui-second"));
    install(&first, &["alpha"]);
    install(&second, &["beta"]);
    let mut terminal = open(&first, 120);
    terminal
        .send(&format!(":ns {}\r", second.name()))
        .wait_for("/beta")
        .wait_until_gone("/alpha");
    terminal
        .send("0")
        .wait_for("ns:all")
        .send(&format!("/{}\r", first.name()))
        .wait_for("/alpha");
    terminal
        .send(":ctx no-such-context\r")
        .wait_for("Cannot switch")
        .wait_for("no-such-context");
}

fn unreadable_secrets_make_it_partial_and_never_ok() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("ui-partial");
    install(&namespace, &["web"]);
    let user = cluster
        .user()
        .with_role_in("system:aggregate-to-view", namespace.name());
    let mut terminal = user.kubedrift(["-n", namespace.name()]).terminal(80, 24);
    let screen = settle(&mut terminal);
    assert!(
        screen.contains("PARTIAL") && selected(&screen).contains("/web") && !screen.contains("ok "),
        "{screen}"
    );
    let status = press(&mut terminal, &["!"]);
    assert!(status.contains("Secrets") && status.contains("forbidden"), "{status}");
}

fn outage_makes_it_stale_until_the_server_is_back() {
    let cluster = Cluster::private();
    let namespace = cluster.namespace("ui-outage");
    install(&namespace, &["web"]);
    let mut terminal = open(&namespace, 80);
    cluster.stop();
    terminal
        .wait_for("STALE")
        .send("!")
        .wait_for("This is the cluster as of")
        .send("q");
    cluster.start();
    edit(&namespace, "web", "reckless");
    terminal.wait_for("LIVE").wait_for("1 warning");
}

fn user_who_cannot_watch_can_refresh() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("ui-unwatched");
    install(&namespace, &["web"]);
    let role = namespace.name();
    cluster.sh(&format!(
        "kubectl create clusterrole {role} --verb get,list --resource '*.*'"
    ));
    let mut terminal = cluster.user().with_role(role).kubedrift(["-n", role]).terminal(80, 24);
    settle(terminal.wait_for("NOT LIVE"));
    edit(&namespace, "web", "reckless");
    assert!(!terminal.comes_to(Duration::from_millis(300), |screen| screen.contains("warning")));
    terminal.send("r").wait_for("1 warning");
}
