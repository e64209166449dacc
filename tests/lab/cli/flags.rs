//! What the command line takes and refuses, and how the process behaves around its report.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::harness::{Cluster, Kubedrift, Trial, eventually, output_of};
use crate::proxy::{Action, Proxy};
use crate::tests;

pub fn tests() -> Vec<Trial> {
    tests![
        mistakes_say_what_is_accepted,
        ui_without_a_terminal_points_to_check,
        help_follows_the_name_of_the_plugin,
        completions_and_man_page_know_the_flags,
        closed_pipe_is_a_quiet_exit,
        full_disk_is_an_error,
        namespaces_add_up_on_both_sides_of_the_command,
        colour_and_ascii_follow_flags_and_environment,
        log_is_private_and_holds_no_credential,
        progress_shows_only_on_a_terminal_and_is_cleared,
        schemas_are_kept_until_the_server_has_others,
    ]
}

fn mistakes_say_what_is_accepted() {
    let mistakes = [
        ("check --offline", "name them with -f"),
        ("check cart -f a.yaml", "cannot be used with"),
        ("-f a.yaml check cart", "either RELEASE or -f"),
        ("-f a.yaml history cart", "-f goes with `check`"),
        ("cart check", "the release goes after the command"),
        (
            "--demo check --from a.kdsnap",
            "only one of --from, --demo and --offline",
        ),
        ("check -f - --from -", "cannot both read standard input"),
        ("check -f a.yaml -n one -n two", "give only one"),
        ("check -n Shop", "lower-case letters"),
        ("check ./deploy", "lower-case letters"),
        ("check flex:shop/cart", "helm, argocd, flux, kubectl"),
        ("check -o yaml", "text, json, markdown"),
        ("check --request-timeout soon", "such as 30s"),
        ("timeline --since 2", "such as 30s"),
        ("diff cart newest", "a revision's number, or `live`"),
        ("explain drift-chnged", "a similar value exists: 'drift-changed'"),
        ("check", "there is no kubeconfig"),
        ("check --from nowhere", "cannot read nowhere"),
        (
            "check --demo --log-file no/such/log",
            "cannot write the log no/such/log",
        ),
        ("check -f nowhere.yaml --offline", "nowhere.yaml"),
    ];
    for (line, advice) in mistakes {
        Kubedrift::new(line.split(' ')).run().exits(2).says(advice);
    }
}

fn ui_without_a_terminal_points_to_check() {
    let output = Kubedrift::new(["--demo"])
        .run()
        .exits(2)
        .says("not a terminal")
        .says("kubedrift check");
    assert_eq!(output.stdout, "");
}

fn help_follows_the_name_of_the_plugin() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let plugin = folder.path().join("kubectl-drift");
    symlink(Kubedrift::binary(), &plugin).expect("a link");
    output_of(Command::new(&plugin).arg("--help"))
        .exits(0)
        .says("Usage: kubectl drift")
        .says("kubectl drift --demo");
    output_of(Command::new(&plugin).args(["diff", "-h"]))
        .exits(0)
        .says("Usage: kubectl drift diff");
}

fn completions_and_man_page_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        Kubedrift::new(["completions", shell])
            .run()
            .exits(0)
            .says("fail-on")
            .says("request-timeout");
    }
    Kubedrift::new(["man"])
        .run()
        .exits(0)
        .says(".TH kubedrift 1")
        .says("KUBEDRIFT CHECK")
        .says(r"\-\-fail\-on");
}

fn closed_pipe_is_a_quiet_exit() {
    for (line, status) in [
        ("check --demo", 1),
        ("check --demo -o json", 1),
        ("explain", 0),
        ("completions zsh", 0),
    ] {
        let (reader, writer) = io::pipe().expect("a pipe");
        drop(reader);
        let output = Kubedrift::new(line.split(' '))
            .command()
            .stdout(writer)
            .output()
            .expect("a run");
        assert_eq!(
            (output.status.code(), &*String::from_utf8_lossy(&output.stderr)),
            (Some(status), ""),
            "{line}"
        );
    }
}

fn full_disk_is_an_error() {
    let full = File::options().write(true).open("/dev/full").expect("/dev/full");
    let output = Kubedrift::new(["explain"])
        .command()
        .stdout(full)
        .output()
        .expect("a run");
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output"));
}

fn namespaces_add_up_on_both_sides_of_the_command() {
    let output = Kubedrift::new(["--demo", "-n", "shop", "check", "-n", "pay"])
        .run()
        .exits(1);
    output
        .says("namespaces pay, shop")
        .says("shop/cart")
        .says("pay/billing")
        .never_says("edge/gateway");
}

fn colour_and_ascii_follow_flags_and_environment() {
    let explain = |flags: &[&str]| Kubedrift::new(["explain", "drift-added"]).args(flags);
    let on_terminal = |run: Kubedrift| {
        let mut terminal = run.terminal(80, 50);
        terminal.wait_for("remove it.").wait_for_exit();
        let bytes = terminal.bytes();
        (bytes.contains(&0x1b), bytes.is_ascii())
    };
    assert_eq!(on_terminal(explain(&[])), (true, false));
    assert_eq!(on_terminal(explain(&["--color", "never", "--ascii"])), (false, true));
    assert_eq!(
        on_terminal(explain(&[]).env("NO_COLOR", "1").env("LC_ALL", "C")),
        (false, true)
    );
    assert_eq!(on_terminal(explain(&[]).env("TERM", "vt100")), (false, true));
    explain(&[]).run().never_says("\x1b");
    explain(&["--color", "always"]).run().says("\x1b[1m");
}

fn log_is_private_and_holds_no_credential() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("logged");
    let user = cluster.user().with_role_in("cluster-admin", namespace.name());
    let path = namespace.folder().join("kubedrift.log");
    fs::write(&path, "earlier\n").expect("a log");

    user.kubedrift(["check", "--log-file"]).args([&path]).run().exits(0);
    let missing = "https://me:quince-hedge-77@example.com/dump";
    user.kubedrift(["check", "--from", missing, "--log-file"])
        .args([&path])
        .run()
        .exits(2)
        .never_says("quince");

    let log = fs::read_to_string(&path).expect("a log");
    assert!(
        log.starts_with("earlier\n") && log.contains("/secrets") && log.contains("example.com"),
        "{log}"
    );
    assert!(
        !log.contains("quince") && !log.contains(&format!("{}-token", user.name())),
        "{log}"
    );
    assert_eq!(path.metadata().expect("a log").permissions().mode() & 0o777, 0o600);
}

fn schemas_are_kept_until_the_server_has_others() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("cached");
    let definition = |size: &str| {
        format!(
            "---\n{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: reels.cache.example.com}},
            spec: {{group: cache.example.com, scope: Namespaced, names: {{kind: Reel, plural: reels}}, versions: [{{name: v1,
            served: true, storage: true, schema: {{openAPIV3Schema: {{type: object, properties: {{size: {{type: {size}}}}}}}}}}}]}}}}"
        )
    };
    namespace.sh(&format!(
        "serve reels.cache.example.com <<<'{}'
        echo '{{apiVersion: cache.example.com/v1, kind: Reel, metadata: {{name: a}}, size: 1}}' >reel.yaml",
        definition("integer")
    ));
    // Returns whether the number is taken for a wrong type, and whether the document was sent.
    let plan = |cache: &str| {
        namespace.sh("rm -f log");
        let mut kubedrift = namespace
            .kubedrift(["plan", "-f", "reel.yaml", "-n", namespace.name(), "--log-file", "log"])
            .env("XDG_CACHE_HOME", namespace.folder().join(cache));
        let is_refused = kubedrift.run().contains("has to be a string");
        (
            is_refused,
            namespace.sh("cat log").contains("cache.example.com/v1: 200"),
        )
    };
    assert_eq!([plan("cache"), plan("cache")], [(false, true), (false, false)]);
    namespace.sh("for file in cache/kubedrift/schemas/*; do echo damaged >$file; done");
    assert_eq!([plan("cache"), plan("reel.yaml/no-folder")], [(false, true); 2]);

    namespace.sh(&format!("kubectl apply -f - <<<'{}'", definition("string")));
    eventually("the new schema is used", || plan("cache").0);
}

fn progress_shows_only_on_a_terminal_and_is_cleared() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("slow");
    let user = cluster.user().with_role_in("cluster-admin", namespace.name());
    let proxy = Proxy::to(&cluster);
    let slow_check = || {
        // A check waits for every list of ConfigMaps. It need not wait for the records of a namespace that has none.
        proxy.on("/configmaps", 1, || Action::Refuse(429));
        Kubedrift::new(["check", "-n", namespace.name()]).kubeconfig(user.kubeconfig_through(proxy.port()))
    };
    assert_eq!(slow_check().run().exits(0).stderr, "");

    let mut terminal = slow_check().terminal(80, 24);
    terminal.wait_for("nothing to check").wait_for_exit();
    assert!(String::from_utf8_lossy(&terminal.bytes()).contains("reading the cluster"));
    assert!(!terminal.text().contains("reading the cluster"), "{}", terminal.text());
}
