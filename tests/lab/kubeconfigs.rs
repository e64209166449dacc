//! Every kubeconfig that kubectl accepts works, and every one that does not says why without giving a secret away.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};
use std::{fs, mem};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Cluster, Kubedrift, Output, Pair, Trial, eventually, output_of};
use crate::proxy::{Action, Listener, Proxy};
use crate::proxy_tunnel::Tunnel;
use crate::tests;

/// Stands for any credential in a kubeconfig that does not work.
const SECRET: &str = "s3cr3t-never-printed";

/// Their middle parts are `{"exp":99999999999}`, the same again, and `{"exp":1}`.
const LASTING_ID_TOKEN: &str = "e30.eyJleHAiOjk5OTk5OTk5OTk5fQ.e30";
const RENEWED_ID_TOKEN: &str = "e30.eyJleHAiOjk5OTk5OTk5OTk5fQ.bmV3";
const EXPIRED_ID_TOKEN: &str = "e30.eyJleHAiOjF9.e30";

pub fn tests() -> Vec<Trial> {
    let mut all = tests![
        merged_files_with_relative_paths_and_gaps,
        duplicate_keys_empty_fields_and_utf16,
        credentials_are_never_dropped_in_silence,
        impersonation_by_flag_and_by_file,
        tls_server_name_is_what_is_verified,
        version_1_client_certificate_from_files_and_from_a_plugin,
        server_certificate_that_is_its_own_authority,
        server_certificate_marked_as_an_authority_and_signed_by_another,
        uncommon_keys_of_clients_and_servers,
        authorities_of_each_curve_that_sign_with_sha512,
        proxies_in_the_kubeconfig_and_the_environment,
        oidc_provider_sends_its_token,
        oidc_token_is_renewed_by_kubectl_alone,
        ui_takes_up_the_oidc_token_that_kubectl_saves,
        plugin_prompts_once_before_the_ui_starts,
        kubeconfig_from_a_pipe_serves_every_session,
        plugin_is_kept_off_the_terminal_after_that,
        failing_plugin_is_named_and_not_quoted,
        missing_kubeconfig_and_unknown_context_say_what_to_do,
        malformed_kubeconfig_is_never_quoted,
        refused_connection_bad_certificate_and_rejected_login,
    ];
    // It shows as ignored where user namespaces are forbidden, as in a container with Docker's defaults.
    let can_unshare = Command::new("unshare")
        .args(["-rm", "true"])
        .output()
        .is_ok_and(|run| run.status.success());
    all.extend(
        tests![service_account_of_a_pod]
            .into_iter()
            .map(|test| test.with_ignored_flag(!can_unshare)),
    );
    all
}

/// The namespace of a healthy release in the shared cluster.
static NAMESPACE: LazyLock<String> = LazyLock::new(|| {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("kubeconfigs");
    namespace.sh(crate::faults::INSTALL);
    namespace.name().to_owned()
});

/// A cluster, and a folder for kubeconfigs and what they refer to.
struct Bench {
    cluster: Arc<Cluster>,
    folder: TempDir,
}

impl Bench {
    fn new() -> Self {
        Self::on(Cluster::shared())
    }

    fn on(cluster: Arc<Cluster>) -> Self {
        let bench = Self {
            cluster,
            folder: tempfile::tempdir().expect("a temporary folder"),
        };
        bench.sh(&format!("cp '{}'/ca.* .", bench.cluster.folder().display()));
        bench
    }

    /// A kubeconfig that works, with these fields of its cluster changed, and this user.
    fn kubeconfig(&self, changes: Value, user: Value) -> PathBuf {
        let mut cluster = json!({"server": server(self.cluster.port()), "certificate-authority": "ca.crt"});
        let Value::Object(changes) = changes else {
            panic!("the changes are no map")
        };
        cluster.as_object_mut().expect("a map").extend(changes);
        let mut config = json!({
            "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "me"}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "me"}}],
        });
        config["users"][0]["user"] = user;
        self.write("config", config.to_string())
    }

    fn check(&self, changes: Value, user: Value) -> Output {
        check().kubeconfig(self.kubeconfig(changes, user)).run()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), content).expect("a writable folder");
        self.path(name)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn sh(&self, script: &str) -> String {
        output_of(Command::new("bash").args(["-ec", script]).current_dir(&self.folder))
            .exits(0)
            .stdout
    }

    /// A user whose plugin is this script, run in the folder and named by a relative path.
    fn plugin(&self, script: &str) -> Value {
        self.write(
            "plugin.txt",
            format!("#!/bin/sh\ncd \"${{0%/*}}\"\necho >>runs\n{script}\n"),
        );
        // Written by another process, or a thread that forks meanwhile would keep it busy.
        self.sh("install plugin.txt plugin");
        json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "./plugin", "args": [SECRET],
            "interactiveMode": "IfAvailable"}})
    }

    fn kubectl_accepts(&self, kubeconfig: &Path) -> bool {
        let mut kubectl = self.cluster.command("kubectl");
        kubectl.args(["get", "--raw", "/api", "--kubeconfig"]).arg(kubeconfig);
        kubectl.output().expect("kubectl").status.success()
    }

    fn plugin_runs(&self) -> usize {
        fs::read(self.path("runs")).expect("the plugin's count").len()
    }
}

fn check() -> Kubedrift {
    Kubedrift::new(["check", "-o", "json", "-n", &NAMESPACE])
}

fn server(port: u16) -> String {
    format!("https://127.0.0.1:{port}")
}

fn admin() -> Value {
    json!({"token": "admin-token"})
}

#[track_caller]
fn works(output: Output) {
    assert_eq!(output.exits(0).json()["sources"][0]["name"], "web");
}

/// Requires one line for the cause and one for the next step.
#[track_caller]
fn fails(output: Output, cause: &str, next_step: &str) {
    let output = output.exits(2).never_says(SECRET);
    let lines: Vec<_> = output.stderr.lines().collect();
    let [first, second] = lines[..] else {
        panic!("it said {lines:?}")
    };
    assert!(
        first.starts_with("error: ") && first.contains(cause) && second.contains(next_step),
        "it said {lines:?}"
    );
}

fn merged_files_with_relative_paths_and_gaps() {
    let bench = Bench::new();
    bench.sh("mkdir sub; echo admin-token >sub/token");
    let first = "current-context: ''\nusers: [{name: me, user: {tokenFile: token}}]\ncontexts: [{name: broken}]";
    let last = "current-context: broken\nclusters: [{name: lab, cluster: {server: 'https://127.0.0.1:1'}}]";
    let paths = [
        bench.write("sub/first", first),
        bench.path("absent"),
        bench.write("empty", ""),
        bench.kubeconfig(json!({}), json!({"token": "overridden"})),
        bench.write("last", last),
    ];
    works(
        check()
            .env("KUBECONFIG", std::env::join_paths(paths).expect("a list of paths"))
            .run(),
    );
}

fn duplicate_keys_empty_fields_and_utf16() {
    let bench = Bench::new();
    let text = format!(
        "\u{feff}current-context: lab\r
preferences: {{}}\r
contexts: [{{name: lab, context: {{cluster: lab, user: me, namespace: ''}}}}]\r
clusters: [{{name: lab, cluster: {{server: '{}/', certificate-authority: ca.crt, certificate-authority-data: ''}}}}]\r
users: [{{name: me, user: {{token: overridden, token: admin-token, client-key-data: '', exec: null}}}}]\r\n",
        server(bench.cluster.port())
    );
    for bytes in [
        text.clone().into_bytes(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        let path = bench.write("config", bytes);
        assert!(bench.kubectl_accepts(&path));
        works(check().kubeconfig(path).run());
    }
}

fn credentials_are_never_dropped_in_silence() {
    let bench = Bench::new();
    bench.write("empty", "\n");
    let capitals = json!({"server": server(bench.cluster.port()).to_uppercase()});
    for (changes, user) in [
        (capitals, admin()),
        (json!({}), json!({"tokenFile": "empty", "token": "admin-token"})),
    ] {
        let path = bench.kubeconfig(changes, user);
        assert!(bench.kubectl_accepts(&path));
        works(check().kubeconfig(path).run());
    }
    fails(
        bench.check(json!({}), json!({"tokenFile": "empty"})),
        "the tokenFile is empty",
        "Correct the user",
    );
    bench.sh(r#"sed -i 's/"name":"me"/"name":"you"/' config"#);
    fails(
        check().kubeconfig(bench.path("config")).run(),
        "its user \"me\" is not defined",
        "Correct it",
    );
}

fn impersonation_by_flag_and_by_file() {
    let bench = Bench::new();
    let output = check()
        .args(["--as", "nobody"])
        .kubeconfig(bench.cluster.kubeconfig())
        .run();
    output.exits(2).says("forbidden for user").says("nobody");
    works(bench.check(
        json!({}),
        json!({"token": "admin-token", "as": "nobody", "as-groups": ["system:masters"]}),
    ));
    let output = check()
        .args(["--as", "admin"])
        .kubeconfig(bench.cluster.user().kubeconfig())
        .run();
    fails(output, "cannot impersonate", "--as");
}

fn tls_server_name_is_what_is_verified() {
    let bench = Bench::new();
    bench.sh(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=api -CA ca.crt -CAkey ca.key \
         -addext subjectAltName=DNS:api.example.com -addext basicConstraints=CA:FALSE -keyout key -out crt",
    );
    let proxy = Proxy::presenting(&bench.cluster, &bench.path("crt"), &bench.path("key"));
    works(bench.check(
        json!({"server": server(proxy.port()), "tls-server-name": "api.example.com"}),
        admin(),
    ));
    assert_eq!(
        proxy.count("GET /"),
        proxy.count(concat!("user-agent: kubedrift/", env!("CARGO_PKG_VERSION")))
    );
    fails(
        bench.check(json!({"server": server(proxy.port())}), admin()),
        "not for \"127.0.0.1\"",
        "tls-server-name",
    );
}

fn version_1_client_certificate_from_files_and_from_a_plugin() {
    let bench = Bench::on(Cluster::private_for(Pair::usual(), &["--client-ca-file=ca.crt"]).into());
    let text = bench.sh(
        "openssl req -new -newkey rsa:2048 -nodes -subj /CN=me/O=system:masters -keyout key -out csr
         # From OpenSSL 3.2 on, version 1 has to be asked for.
         openssl req -x509v1 -in csr -CA ca.crt -CAkey ca.key -config /dev/null -out crt ||
           openssl x509 -req -in csr -CA ca.crt -CAkey ca.key -out crt
         openssl x509 -in crt -noout -text",
    );
    assert!(text.contains("Version: 1 "), "{text}");
    let pem = |name| fs::read_to_string(bench.path(name)).expect("a PEM file");
    let issued = json!({"status": {"clientCertificateData": pem("crt"), "clientKeyData": pem("key")}});
    bench.write("issued", issued.to_string());
    for user in [
        json!({"client-certificate": "crt", "client-key": "key"}),
        bench.plugin("cat issued"),
    ] {
        Kubedrift::new(["check", "-A"])
            .kubeconfig(bench.kubeconfig(json!({}), user))
            .run()
            .exits(0);
    }
}

fn server_certificate_that_is_its_own_authority() {
    let bench = Bench::new();
    bench.sh(
        "openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=own -keyout key -out csr
         sign() { openssl x509 -req -in csr -signkey key -out $1 -days $2 \
           -extfile <(printf 'basicConstraints=critical,CA:TRUE\nsubjectAltName=%b' $3); }
         sign good 1 IP:127.0.0.1; sign expired -1 IP:127.0.0.1; sign misnamed 1 DNS:other.example.com
         sign for-clients 1 'IP:127.0.0.1\\nextendedKeyUsage=clientAuth'",
    );
    let check = |presented: &str, trusted: &str| {
        let proxy = Proxy::presenting(&bench.cluster, &bench.path(presented), &bench.path("key"));
        bench.check(
            json!({"server": server(proxy.port()), "certificate-authority": trusted}),
            admin(),
        )
    };
    works(check("good", "good"));
    fails(check("expired", "expired"), "has expired", "certificate-authority");
    fails(
        check("for-clients", "for-clients"),
        "is not for a server",
        "certificate-authority",
    );
    fails(check("misnamed", "misnamed"), "is not for", "certificate-authority");
    fails(check("good", "ca.crt"), "is marked CA:TRUE", "certificate-authority");
}

fn server_certificate_marked_as_an_authority_and_signed_by_another() {
    let bench = Bench::new();
    bench.sh(
        "openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=api -keyout key -out csr
         openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=lab-ca -keyout forged-ca.key -out forged-ca.crt
         sign() { openssl x509 -req -in csr -CA $2.crt -CAkey $2.key -out $1 -days $3 \
           -extfile <(printf 'basicConstraints=critical,CA:TRUE\nsubjectAltName=%b' $4); }
         sign good ca 1 IP:127.0.0.1; sign expired ca -1 IP:127.0.0.1; sign misnamed ca 1 DNS:other.example.com
         sign forged forged-ca 1 IP:127.0.0.1; sign for-clients ca 1 'IP:127.0.0.1\\nextendedKeyUsage=clientAuth'",
    );
    let check = |presented: &str| {
        let proxy = Proxy::presenting(&bench.cluster, &bench.path(presented), &bench.path("key"));
        let path = bench.kubeconfig(json!({"server": server(proxy.port())}), admin());
        assert_eq!(
            bench.kubectl_accepts(&path),
            presented == "good",
            "kubectl, on {presented}"
        );
        check().kubeconfig(path).run()
    };
    fails(check("expired"), "has expired", "certificate-authority");
    for presented in ["good", "misnamed", "forged", "for-clients"] {
        fails(
            check(presented),
            "is marked CA:TRUE",
            "marked CA:FALSE, or set the cluster's certificate-authority",
        );
    }

    // The step that the refusal names works, for the good certificate alone.
    let trusting_itself = |presented: &str| {
        let proxy = Proxy::presenting(&bench.cluster, &bench.path(presented), &bench.path("key"));
        bench.check(
            json!({"server": server(proxy.port()), "certificate-authority": presented}),
            admin(),
        )
    };
    works(trusting_itself("good"));
    fails(trusting_itself("expired"), "has expired", "certificate-authority");
    fails(trusting_itself("misnamed"), "is not for", "certificate-authority");
    fails(
        trusting_itself("for-clients"),
        "is not for a server",
        "certificate-authority",
    );
}

fn uncommon_keys_of_clients_and_servers() {
    let keys = Bench::new();
    keys.sh("p521='-newkey ec -pkeyopt ec_paramgen_curve:P-521 -nodes'
         for name in ca other-ca; do openssl req -x509 $p521 -subj /CN=p521-ca -keyout $name.key -out $name.crt; done
         sign() { openssl req -x509 -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE \
           -subj /CN=me/O=system:masters -keyout $1.key -out $1.crt ${@:2}; }
         sign server $p521 -addext subjectAltName=DNS:p521.example.com; sign p521 $p521 -sha512
         sign small -newkey rsa:1024 -nodes; sign large -newkey rsa:4160 -nodes
         for name in small large p521; do openssl pkey -traditional -in $name.key -out old-$name.key; cp $name.crt old-$name.crt; done");
    let path = |name: &str| keys.path(name).display().to_string();
    let flags = [
        format!("--client-ca-file={}", path("ca.crt")),
        format!("--tls-sni-cert-key={},{}", path("server.crt"), path("server.key")),
    ];
    let bench = Bench::on(Cluster::private_for(Pair::usual(), &flags.each_ref().map(String::as_str)).into());
    let trusting = |name| json!({"certificate-authority": path(name), "tls-server-name": "p521.example.com"});
    for name in ["small", "old-small", "large", "old-large", "p521", "old-p521"] {
        let user =
            json!({"client-certificate": path(&format!("{name}.crt")), "client-key": path(&format!("{name}.key"))});
        let kubeconfig = bench.kubeconfig(trusting("ca.crt"), user);
        assert!(bench.kubectl_accepts(&kubeconfig), "kubectl, on {name}");
        let output = Kubedrift::new(["check", "-A"]).kubeconfig(kubeconfig).run();
        if name.ends_with("small") {
            fails(
                output,
                "must be RSA of 2048 to 8192 bits",
                "Ask for a new client certificate",
            );
        } else {
            output.exits(0);
        }
    }
    fails(
        bench.check(trusting("other-ca.crt"), admin()),
        "unknown authority",
        "certificate-authority",
    );
}

fn authorities_of_each_curve_that_sign_with_sha512() {
    let keys = Bench::new();
    let curves = ["P-256", "P-384", "P-521"];
    keys.sh("for curve in P-256 P-384 P-521; do
           new() { openssl req -x509 -sha512 -newkey ec -pkeyopt ec_paramgen_curve:$curve -nodes \
             -keyout $1.key -out $1.crt ${@:2}; }
           for name in ca other-ca; do new $name-$curve -subj /CN=ca; done
           new $curve -subj /CN=server -CA ca-$curve.crt -CAkey ca-$curve.key -addext basicConstraints=CA:FALSE \
             -addext subjectAltName=DNS:${curve,}.example.com
         done");
    let path = |name: String| keys.path(&name).display().to_string();
    let flags = curves.map(|it| {
        format!(
            "--tls-sni-cert-key={},{}",
            path(format!("{it}.crt")),
            path(format!("{it}.key"))
        )
    });
    let bench = Bench::on(Cluster::private_for(Pair::usual(), &flags.each_ref().map(String::as_str)).into());
    for curve in curves {
        let trusting = |authority| {
            let name = format!("{}.example.com", curve.to_lowercase());
            json!({"certificate-authority": path(format!("{authority}-{curve}.crt")), "tls-server-name": name})
        };
        let kubeconfig = bench.kubeconfig(trusting("ca"), admin());
        assert!(bench.kubectl_accepts(&kubeconfig), "kubectl, on {curve}");
        Kubedrift::new(["check", "-A"]).kubeconfig(kubeconfig).run().exits(0);
        fails(
            bench.check(trusting("other-ca"), admin()),
            "unknown authority",
            "certificate-authority",
        );
    }
}

fn proxies_in_the_kubeconfig_and_the_environment() {
    let bench = Bench::new();
    let (http, socks) = (Tunnel::http(bench.cluster.port()), Tunnel::socks(bench.cluster.port()));
    // Nothing listens there, so only a proxy leads to the server.
    let behind =
        |proxy: &str| json!({"server": "https://lab.localhost:1", "tls-server-name": "localhost", "proxy-url": proxy});

    works(bench.check(
        behind(&format!("socks5://me:p%40ss@127.0.0.1:{}", socks.port())),
        admin(),
    ));
    assert_eq!(
        socks.greetings(),
        "me:p@ss@lab.localhost",
        "one connection carries it all"
    );
    works(bench.check(behind(&format!("http://me:p%40ss@127.0.0.1:{}", http.port())), admin()));
    assert!(http.greetings().contains("Basic bWU6cEBzcw=="), "{}", http.greetings());

    let from_environment = format!("127.0.0.1:{}", http.port());
    works(
        check()
            .kubeconfig(bench.kubeconfig(behind(""), admin()))
            .env("https_proxy", from_environment)
            .run(),
    );
    let dead = format!("http://me:{SECRET}@127.0.0.1:1");
    works(
        check()
            .kubeconfig(bench.cluster.kubeconfig())
            .env("HTTPS_PROXY", &dead)
            .run(),
    );
    fails(
        bench.check(behind(&dead), admin()),
        "through the proxy http://127.0.0.1:1",
        "tunnel",
    );
}

fn oidc_provider_sends_its_token() {
    let bench = Bench::new();
    let proxy = Proxy::to(&bench.cluster);
    proxy.rule(|_| Action::Rewrite(LASTING_ID_TOKEN, "admin-token"));
    let user = json!({"auth-provider": {"name": "oidc", "config": {"id-token": LASTING_ID_TOKEN}}});
    works(bench.check(json!({"server": server(proxy.port())}), user));
}

/// A server and its issuer, which accepts the refresh token once. Returns a kubeconfig with that `id-token` too.
fn with_issuer(bench: &Bench, id_token: &str) -> (Proxy, PathBuf) {
    let proxy = Proxy::to(&bench.cluster);
    let issuer = format!("{}/issuer", server(proxy.port()));
    let metadata = json!({"token_endpoint": format!("{issuer}/token")});
    let mut is_spent = false;
    proxy.rule(move |request| match request.split(' ').nth(1) {
        Some("/issuer/.well-known/openid-configuration") => Action::Answer(metadata.clone()),
        Some("/issuer/token") if mem::replace(&mut is_spent, true) => Action::Refuse(400),
        Some("/issuer/token") => Action::Answer(json!({"id_token": LASTING_ID_TOKEN, "access_token": "unused"})),
        _ => Action::Rewrite(LASTING_ID_TOKEN, "admin-token"),
    });
    let config = json!({"idp-issuer-url": issuer, "idp-certificate-authority": bench.path("ca.crt"),
        "client-id": "me", "id-token": id_token, "refresh-token": SECRET});
    let user = json!({"auth-provider": {"name": "oidc", "config": config}});
    let path = bench.kubeconfig(json!({"server": server(proxy.port())}), user);
    (proxy, path)
}

fn oidc_token_is_renewed_by_kubectl_alone() {
    let bench = Bench::new();
    let (proxy, path) = with_issuer(&bench, EXPIRED_ID_TOKEN);
    let check = || check().args(["--kubeconfig"]).args([&path]).run();
    let refused = check();
    let command = refused.stderr.split('`').nth(1).expect("a command").to_owned();
    fails(refused, "id-token has expired", "Run that");
    assert_eq!(proxy.count("/issuer"), 0);

    bench.cluster.sh(&command);
    works(check());
    assert_eq!(proxy.count("/issuer/token"), 1);
}

fn ui_takes_up_the_oidc_token_that_kubectl_saves() {
    let bench = Bench::new();
    let (proxy, path) = with_issuer(&bench, LASTING_ID_TOKEN);
    let mut terminal = Kubedrift::new(["-n", &NAMESPACE]).kubeconfig(&path).terminal(160, 24);
    terminal.wait_for("web-1.0.0");

    let text = fs::read_to_string(&path).expect("a kubeconfig");
    bench.write("config", text.replace(LASTING_ID_TOKEN, EXPIRED_ID_TOKEN));
    proxy.rule(|_| Action::Refuse(401));
    terminal.wait_for("kubectl --context lab version");
    assert_eq!(proxy.count("/issuer"), 0);

    proxy.rule(|request| {
        if request.contains(RENEWED_ID_TOKEN) {
            Action::Rewrite(RENEWED_ID_TOKEN, "admin-token")
        } else {
            Action::Refuse(401)
        }
    });
    bench.write("config", text.replace(LASTING_ID_TOKEN, RENEWED_ID_TOKEN));
    terminal.wait_for("LIVE");
}

fn service_account_of_a_pod() {
    let bench = Bench::new();
    let pod = r#"mount -t tmpfs none /var/run; account=/var/run/secrets/kubernetes.io/serviceaccount; mkdir -p $account
        cp ca.crt $account; printf admin-token >$account/token; printf default >$account/namespace; exec "$@""#;
    let mut command = Command::new("unshare");
    command
        .args(["-rm", "sh", "-ec", pod, "pod"])
        .arg(Kubedrift::binary())
        .args(check().command().get_args());
    command
        .current_dir(&bench.folder)
        .env("HOME", bench.folder.path())
        .env("KUBECONFIG", bench.path("absent"));
    command
        .env("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        .env("KUBERNETES_SERVICE_PORT", bench.cluster.port().to_string());
    works(output_of(&mut command));
}

fn plugin_prompts_once_before_the_ui_starts() {
    let bench = Bench::new();
    let user = bench.plugin(r#"printf 'Token? ' >&2; read -r token; echo "{\"status\": {\"token\": \"$token\"}}""#);
    let mut terminal = Kubedrift::new(["web", "-n", &NAMESPACE])
        .kubeconfig(bench.kubeconfig(json!({}), user))
        .terminal(120, 24);
    terminal
        .wait_for("Token?")
        .send("admin-token\r")
        .wait_for("There is no alarm");
    terminal.send(":ns default\r").wait_for("ns:default");
    assert_eq!(bench.plugin_runs(), 1);
}

/// `kubedrift RELEASE` looks for its release in one session, and shows it in another.
fn kubeconfig_from_a_pipe_serves_every_session() {
    let bench = Bench::new();
    let user = bench.plugin(r#"echo '{"status": {"token": "admin-token"}}'"#);
    bench.kubeconfig(json!({}), user);
    bench.sh("mkfifo pipe; timeout 60 sh -c 'cat config >pipe' &");
    Kubedrift::new(["web", "-n", &NAMESPACE])
        .kubeconfig(bench.path("pipe"))
        .terminal(120, 24)
        .wait_for("There is no alarm");
    assert_eq!(bench.plugin_runs(), 1);
}

fn plugin_is_kept_off_the_terminal_after_that() {
    let bench = Bench::new();
    let user = bench.plugin(
        r#"if [ "$(wc -l <runs)" -gt 1 ]; then echo SCRIBBLE >&2; (echo SCRIBBLE >/dev/tty; read -r _ </dev/tty); read -r _; fi
        echo '{"status": {"token": "admin-token", "expirationTimestamp": "2001-01-01T00:00:00Z"}}'"#,
    );
    let mut terminal = Kubedrift::new(["-n", &NAMESPACE])
        .kubeconfig(bench.kubeconfig(json!({}), user))
        .terminal(120, 24);
    terminal.wait_for("web-1.0.0");
    eventually("the token is renewed twice", || bench.plugin_runs() > 2);
    assert!(!String::from_utf8_lossy(&terminal.bytes()).contains("SCRIBBLE"));
}

fn failing_plugin_is_named_and_not_quoted() {
    let bench = Bench::new();
    fails(
        bench.check(json!({}), bench.plugin("echo $1; exit 3")),
        "plugin\" failed (exit status: 3)",
        "Log in",
    );
    fails(
        bench.check(json!({}), bench.plugin("echo $1")),
        "printed no usable credentials",
        "Log in",
    );
    assert_eq!(bench.plugin_runs(), 2);
    let hanging = bench.kubeconfig(json!({}), bench.plugin("exec sleep 100"));
    fails(
        check().args(["--request-timeout", "1"]).kubeconfig(hanging).run(),
        "did not finish in 4s",
        "Log in",
    );
    let absent = json!({"exec": {"command": "kubedrift-absent-plugin", "installHint": "Get it\nfrom IT."}});
    fails(
        bench.check(json!({}), absent),
        "\"kubedrift-absent-plugin\" is not installed",
        "Get it from IT.",
    );
}

fn missing_kubeconfig_and_unknown_context_say_what_to_do() {
    let bench = Bench::new();
    fails(check().run(), "there is no kubeconfig at", "--demo");
    fails(
        check().args(["--kubeconfig", "absent"]).run(),
        "absent: file not found",
        "--kubeconfig",
    );
    let unknown = check()
        .args(["--context", "prod"])
        .kubeconfig(bench.kubeconfig(json!({}), admin()))
        .run();
    fails(unknown, "there is no context \"prod\"", "one of these: lab.");
    let unset = bench.write("unset", "contexts: [{name: b}, {name: a}]");
    fails(
        check().kubeconfig(unset).run(),
        "no current context",
        "--context: a, b.",
    );
}

fn malformed_kubeconfig_is_never_quoted() {
    let bench = Bench::new();
    let unclosed = bench.write("unclosed", format!("users:\n- user: {{token: {SECRET}]\n"));
    fails(check().kubeconfig(unclosed).run(), "line 2", "Correct the file");
    fails(
        check().kubeconfig(bench.write("token", SECRET)).run(),
        "not a kubeconfig",
        "Correct the file",
    );
    fails(
        bench.check(json!({}), json!({"exec": SECRET})),
        "wrong type",
        "Correct it",
    );
    fails(
        bench.check(json!({}), json!({"token": format!("{SECRET}\n{SECRET}")})),
        "line break",
        "Correct the user",
    );
    let no_key = json!({"client-certificate": "ca.crt", "client-key-data": SECRET});
    fails(bench.check(json!({}), no_key), "not valid base64", "Correct the user");
    let pasted = json!({"client-certificate": "ca.crt", "client-key": SECRET});
    fails(bench.check(json!({}), pasted), "client-key", "Correct the user");
    fails(
        bench.check(json!({"insecure-skip-tls-verify": true}), admin()),
        "both",
        "Correct it",
    );
}

fn refused_connection_bad_certificate_and_rejected_login() {
    let bench = Bench::new();
    let user = || json!({"token": SECRET});
    let refused = json!({"server": format!("https://me:{SECRET}@127.0.0.1:1")});
    fails(
        bench.check(refused, user()),
        "https://127.0.0.1:1 (context \"lab\"): connection refused",
        "--context",
    );
    fails(
        bench.check(json!({}), user()),
        "rejected the credentials",
        "Log in again",
    );

    bench.sh(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=other -keyout key -out crt",
    );
    fails(
        bench.check(json!({"certificate-authority": "crt"}), user()),
        "unknown authority",
        "certificate-authority",
    );
    works(bench.check(
        json!({"certificate-authority": "", "insecure-skip-tls-verify": true}),
        admin(),
    ));

    let mute = Listener::start(|mut stream| std::io::copy(&mut stream, &mut std::io::sink()).map(drop));
    let hurried = check().args(["--request-timeout", "1s"]);
    let output = hurried
        .kubeconfig(bench.kubeconfig(json!({"server": server(mute.port)}), user()))
        .run();
    fails(output, "no answer for 1s", "--request-timeout");
}
