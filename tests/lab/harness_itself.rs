//! The harness can fail a wrong answer, says what it lacks, and leaves nothing running.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::cases::Answer;
use crate::harness::{Cluster, Output, Pair, Terminal, Trial, eventually, output_of, script};
use crate::tests;

pub fn tests() -> Vec<Trial> {
    tests![
        wrong_reports_are_faults,
        needs_select_the_pairs,
        missing_tools_are_named,
        cluster_and_argo_cd_end_when_their_owner_is_killed,
        cluster_comes_back_with_its_data_and_audits_its_users,
        terminal_carries_keys_sizes_and_a_hang_up,
    ]
}

fn wrong_reports_are_faults() {
    #[track_caller]
    fn check(case: &str, status: i32, findings: &[&Value], expected: &[&str]) {
        let output = Output {
            status: Some(status),
            stdout: json!({"findings": findings}).to_string(),
            stderr: String::new(),
        };
        assert_eq!(Answer::read(case, "shop").expect("a case").faults_of(&output), expected);
    }
    let object = json!({"kind": "Secret", "name": "shop"});
    let alarm = json!({"rule": "drift-changed", "severity": "warning", "object": object, "message": "hunter2"});
    let info = json!({"rule": "drift-changed", "severity": "info", "object": object});

    check("# expect: drift-changed Secret/$NS", 1, &[&alarm, &info], &[]);
    check("# expect: none\n# allow: drift-changed", 1, &[&alarm], &[]);
    check(
        "# expect: none",
        1,
        &[&alarm],
        &[r#"false alarm: "drift-changed" "hunter2""#],
    );
    check(
        "# expect: drift-changed Secret",
        1,
        &[&info],
        &["missed: drift-changed Secret"],
    );
    check("# expect-info: drift-changed Secret", 0, &[&info], &[]);
    check(
        "# expect-info: drift-changed Service",
        0,
        &[&info],
        &["missed info: drift-changed Service"],
    );
    check(
        "# expect: drift-changed\n# never: hunter2",
        1,
        &[&alarm],
        &[r#"printed "hunter2""#],
    );
    check(
        "# expect: drift-changed",
        0,
        &[&alarm],
        &["the exit status should be 1"],
    );
    check(
        "# expect: drift-changed",
        1,
        &[&alarm, &alarm],
        &[r#"raised twice: "drift-changed" "hunter2""#],
    );
    assert!(Answer::read("# No answer.", "shop").is_err());
    assert!(Answer::read("# expect: none\n# nevr: hunter2", "shop").is_err());
}

fn needs_select_the_pairs() {
    let selected = |needs: &str| {
        let answer = Answer::read(&format!("# expect: none\n# needs: {needs}"), "shop").expect("a case");
        [Pair::HELM_3, Pair::HELM_4, Pair::OLD].map(|pair| answer.applies_to(pair))
    };
    assert_eq!(selected("k8s>=1.22 helm<4"), [true, false, false]);
    assert_eq!(selected("helm>=3.10"), [true, true, false]);
    assert_eq!(selected("k8s<1.20"), [false, false, true]);
}

fn missing_tools_are_named() {
    let empty = tempfile::tempdir().expect("a temporary folder");
    let install = || {
        let mut command = Command::new("/bin/bash");
        command
            .arg(script("cluster"))
            .args(["tool", "kubernetes-helm=3.19.0"])
            .env_remove("LAB_BIN");
        command.env("PATH", empty.path()).env("LAB_TOOLS", empty.path());
        command
    };
    output_of(&mut install())
        .exits(1)
        .says("Install micromamba")
        .says("LAB_BIN");
    output_of(install().env("LAB_BIN", empty.path()))
        .exits(1)
        .says("there is no program")
        .says("/helm");
}

fn cluster_and_argo_cd_end_when_their_owner_is_killed() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let mut owner = Command::new("cat")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("cat");
    let mut holder = Command::new(script("cluster"))
        .arg("hold")
        .arg(folder.path())
        .arg(Pair::usual().kubernetes)
        .stdin(owner.stdout.take().expect("a pipe"))
        .stdout(Stdio::piped())
        .spawn()
        .expect("the cluster script");
    assert!(
        BufReader::new(holder.stdout.take().expect("a pipe"))
            .lines()
            .next()
            .is_some(),
        "no cluster started"
    );
    output_of(Command::new(script("argocd")).arg("up").arg(folder.path())).exits(0);
    let names = [
        "apiserver",
        "etcd",
        "argocd/argocd/redis",
        "argocd/argocd/repo-server",
        "argocd/argocd/controller",
    ];
    let servers = names.map(|name| {
        let pid = fs::read_to_string(folder.path().join(name).with_extension("pid")).expect("a pid file");
        Path::new("/proc").join(pid.trim()).join("exe")
    });
    assert!(servers.iter().all(|server| server.exists()));

    owner.kill().and_then(|()| owner.wait()).expect("the owner to end");
    holder.wait().expect("the holder to end");
    assert!(!servers.iter().any(|server| server.exists()) && !folder.path().exists());
}

fn cluster_comes_back_with_its_data_and_audits_its_users() {
    let cluster = Cluster::private();
    let namespace = cluster.namespace("outage");
    namespace.sh("k create configmap kept");
    let user = cluster
        .user()
        .with_role_in("system:aggregate-to-view", namespace.name());

    cluster.stop();
    assert!(TcpStream::connect(("127.0.0.1", cluster.port())).is_err());
    cluster.start();

    let kubectl = |line: &str| {
        output_of(
            cluster
                .command("kubectl")
                .env("KUBECONFIG", user.kubeconfig())
                .args(line.split(' ')),
        )
    };
    kubectl("get configmaps").exits(0).says("kept");
    kubectl("delete configmap kept").exits(1).says("forbidden");
    eventually("the delete is audited", || {
        user.requests().iter().any(|request| request.verb == "delete")
    });
}

fn terminal_carries_keys_sizes_and_a_hang_up() {
    let mut shell = Command::new("/bin/bash");
    shell.args([
        "-c",
        r#"while :; do read -r word && echo "got $word at $(/bin/stty size)"; done"#,
    ]);
    let mut terminal = Terminal::spawn(&shell, tempfile::tempdir().expect("a temporary folder"), 80, 24);
    terminal.send("one\r").wait_for("got one at 24 80");
    terminal.resize(100, 30).send("two\r").wait_for("got two at 30 100");
    assert!(!terminal.is_raw());
    assert_eq!(terminal.hang_up().wait_for_exit().signal(), Some("Hangup"));
}
