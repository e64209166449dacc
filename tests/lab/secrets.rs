//! Secrets are planted wherever they can be, and must come out nowhere. Nor may a control character.

#[path = "../../src/mask/tests/tokens.rs"]
mod tokens;

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::{Cluster, Namespace, Trial, key};
use crate::tests;

pub fn tests() -> Vec<Trial> {
    tests![
        planted_secrets_appear_in_no_command_pane_log_or_snapshot,
        generated_secrets_appear_in_no_output_wherever_they_are_put,
        values_that_only_a_gitops_tool_links_to_a_secret_are_hidden
    ]
}

/// Each secret starts with this, so one search finds any of them.
const PLANTED: &str = "planted";

const SCENE: &str = r#"
cat >values.yaml <<'YAML'
database: {password: planted-in-values, url: "postgres://shop:planted-in-url@db/shop"}
innocent: planted-under-a-plain-key
YAML
cat >template <<YAML
apiVersion: v1
kind: Secret
metadata: {name: login}
data: {a: {{ b64enc "planted-in-data" }}, b: {{ b64enc .Values.innocent }}, d: {{ b64enc .Values.database.password }}}
stringData: {c: planted-in-string-data-{{ .Release.Revision }}}
---
apiVersion: v1
kind: Secret
metadata: {name: migration, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
stringData: {a: planted-in-hook}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, labels: {note: "{{ .Values.label }}"}}
data:
  app.conf: |
    url = {{ .Values.database.url }}
    motto = {{ .Values.innocent }}
$(deployment web 'env: [{name: API_TOKEN, value: planted-in-env}, {name: DB, value: "{{ .Values.database.password }}"}]')
YAML
mkdir -p shop/templates
echo 'Log in with {{ .Values.database.password }} or planted-in-hook.' >shop/templates/NOTES.txt
release shop 1.0.0 -f values.yaml --set label=a --description $'planted-in-values \e[2J\e]0;title\a' <template
release shop 1.1.0 -f values.yaml --set label=b,database.password=planted-in-second-values <template
fails_with planted release shop 1.2.0 -f values.yaml --set 'label=planted-in-values!' <template
helm template shop ./shop -f values.yaml --set 'label=planted-in-values!' >rendered.yaml

k create secret generic login --from-literal a=planted-by-apply --dry-run=client -o yaml | k apply -f -
k create secret generic plain --from-literal a=planted-in-last-applied --dry-run=client -o yaml | k apply -f -
k patch secret plain -p '{"stringData": {"a": "planted-by-patch"}}'
k set env deployment/web API_TOKEN=planted-by-hand EXTRA_PASSWORD=planted-addition $'BANNER=\e[31m\u009b2J'
k patch configmap settings -p '{"data": {"app.conf": "url = postgres://shop:planted-in-new-url@db/shop\nmotto = planted-in-data\n"}}'
"#;

fn planted_secrets_appear_in_no_command_pane_log_or_snapshot() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("secrets");
    namespace.sh(SCENE);
    let scope = ["-n", namespace.name(), "--log-file", "log"];
    namespace
        .kubedrift(["check", "--show-secrets"])
        .args(scope)
        .run()
        .exits(1)
        .says("planted-by-hand");
    namespace.kubedrift(["snapshot", "saved"]).args(scope).run().exits(0);

    let reports = [
        "check --info",
        "check -f rendered.yaml",
        "history shop",
        "diff shop",
        "diff shop 1 2",
        "diff shop 1",
        "timeline",
    ];
    let reports = reports.into_iter().chain([
        "diff shop 1 3 --values",
        "diff shop 1 3 --templates",
        "check --from saved --show-secrets",
    ]);
    for (command, format) in reports.flat_map(|command| ["text", "json", "markdown"].map(|format| (command, format))) {
        let output = namespace
            .kubedrift(command.split(' '))
            .args(scope)
            .args(["-o", format])
            .run();
        assert!(matches!(output.status, Some(0 | 1)), "{output}");
        assert_clean(&format!("{command} -o {format}"), &output.to_string());
        assert!(!output.to_string().contains(['\u{1b}', '\u{9b}', '\u{7}']), "{output}");
    }
    assert_clean(
        "the log",
        &std::fs::read_to_string(namespace.folder().join("log")).expect("a log"),
    );
    assert_clean(
        "the snapshot",
        &unpacked(&std::fs::read(namespace.folder().join("saved")).expect("a snapshot")),
    );
    assert_panes_are_clean(&namespace);
}

/// The values go into a ConfigMap as they are, and into another as the text of a file. Some go into Secrets too.
const GENERATED_SCENE: &str = r#"
cat >template <<'YAML'
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  API_TOKEN: ""
  {{- range $key, $place := .Values.places }}
  {{- range $field, $value := $place }}
  {{- if kindIs "string" $value }}
  {{ $key }}_{{ $field }}: {{ toJson $value }}
  {{- else }}
  {{ $key }}_{{ $field }}.yaml: {{ toYaml (dict $field $value) | toJson }}
  {{- end }}
  {{- end }}
  {{- end }}
---
apiVersion: v1
kind: Secret
metadata: {name: chat}
stringData:
  chat.yaml: {{ toYaml .Values.chat | toJson }}
  users: {{ range $user, $password := .Values.logins }}{{ htpasswd $user $password | toJson }}{{ end }}
YAML
mkdir -p shop/templates
echo 'Join {{ .Values.chat.room }}, and use {{ .Values.team }}.' >shop/templates/NOTES.txt
release shop 1.0.0 -f values-1.json <template
release shop 1.1.0 -f values-2.json --description "$(cat description)" <template
helm template shop ./shop -f values-3.json >rendered.yaml
k apply --server-side --force-conflicts --field-manager kubectl-edit -f rendered.yaml
applied=$(k get secret chat -o json | gzip | base64 -w0 | tee applied | tr -d =)
k annotate secret/chat configmap/settings --field-manager rancher "objectset.rio.cattle.io/applied=$applied"
k create -f - <<<"{apiVersion: v1, kind: Event, metadata: {name: refused}, type: Warning, reason: Refused, lastTimestamp: '$(date -u +%FT%TZ)',
  message: '$(cat description)', involvedObject: {apiVersion: v1, kind: ConfigMap, namespace: $NS, name: settings}}"
"#;

/// Each place gets a secret of its own, so that none is hidden only because another place gave it away.
fn generated_secrets_appear_in_no_output_wherever_they_are_put() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("generated");
    let mut planter = Planter {
        random: Rng::with_seed(1),
        planted: Vec::new(),
    };
    let write =
        |name: &str, text: String| std::fs::write(namespace.folder().join(name), text).expect("a writable folder");
    for revision in 1..=3 {
        write(&format!("values-{revision}.json"), planter.values().to_string());
    }
    write("description", format!("refused {}", planter.machine_made()));
    namespace.sh(GENERATED_SCENE);
    planter
        .planted
        .push(namespace.sh("cut -c 100-140 applied").trim().into());
    // The first half of a token may be a prefix that all of its kind share.
    let spellings = planter
        .planted
        .iter()
        .flat_map(|secret| [secret.clone(), BASE64_STANDARD.encode(secret)]);
    let spellings: Vec<_> = spellings.collect();
    let parts = spellings
        .iter()
        .flat_map(|spelling| tokens::telling_parts(&spelling[spelling.len() / 2..]));
    let searcher = aho_corasick::AhoCorasick::new(parts).expect("few enough parts");
    let assert_hidden = |what: &str, text: &str| {
        let around = searcher
            .find(text)
            .map(|found| &text[text.floor_char_boundary(found.start().saturating_sub(120))..]);
        assert!(
            around.is_none(),
            "{what} holds a secret: {:.160}",
            around.unwrap_or_default()
        );
    };

    let scope = ["-n", namespace.name()];
    let shown = namespace
        .kubedrift(["diff", "shop", "1", "2", "--values", "--show-secrets"])
        .args(scope)
        .run();
    shown.says(&planter.planted[0]);
    namespace.kubedrift(["snapshot", "saved"]).args(scope).run().exits(0);
    assert_hidden(
        "the snapshot",
        &unpacked(&std::fs::read(namespace.folder().join("saved")).expect("a snapshot")),
    );
    let commands = [
        "check --info",
        "check -f rendered.yaml",
        "history shop",
        "timeline",
        "diff shop",
        "diff shop 1",
    ];
    for command in commands
        .into_iter()
        .chain(["diff shop 1 2", "diff shop 1 2 --values", "compare saved admin"])
    {
        for format in ["text", "json", "markdown"] {
            let output = namespace
                .kubedrift(command.split(' '))
                .args(scope)
                .args(["-o", format])
                .run();
            assert!(matches!(output.status, Some(0 | 1)), "{output}");
            assert_hidden(&format!("{command} -o {format}"), &output.to_string());
        }
    }
    let mut terminal = namespace.kubedrift(["shop"]).args(scope).terminal(200, 900);
    for (keys, word) in [
        ("", "kubectl-edit"),
        ("H", "WHAT CHANGED"),
        ("v", "logins"),
        ("d", "chat.yaml"),
        ("t", "Refused"),
    ] {
        terminal.send(keys).wait_for(word);
        assert_hidden(word, &terminal.text());
    }
}

fn values_that_only_a_gitops_tool_links_to_a_secret_are_hidden() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("linked");
    namespace.sh(r#"
        echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: cart}, data: {API_TOKEN: "", a: "{{ .Values.room }}"}}' >template
        flux_release cart 1.0.0 --set room=planted-first <template
        flux_release cart 1.0.0 --set room=planted-second,plan=gold-2 <template
        helm_release cart 'valuesFrom: [{kind: Secret, name: cart-values}], values: {plan: gold-2}'

        argo_sync chat <<<'{apiVersion: v1, kind: Secret, metadata: {name: chat}, stringData: {conf: "room planted-by-argo"}}'
        application chat <<YAML
spec: {destination: {name: in-cluster, namespace: $NS}}
status:
  resources: [{version: v1, kind: Secret, namespace: $NS, name: chat}]
  history: [{id: 1, source: {path: chat}}, {id: 2, source: {path: chat, helm: {values: "{room: planted-by-argo, plan: gold-2}"}}}]
YAML"#);
    let run = |command: &str| {
        namespace
            .kubedrift(command.split(' '))
            .args(["-n", namespace.name()])
            .run()
    };
    for command in [
        "history cart",
        "diff cart 1 2 --values",
        "timeline cart",
        "history chat",
        "diff chat 1 2",
    ] {
        let output = run(&format!("{command} -o json")).says("gold-2");
        assert_clean(command, &output.to_string());
    }
    run("snapshot saved").says("Saved");
    assert_clean(
        "the snapshot",
        &unpacked(&std::fs::read(namespace.folder().join("saved")).expect("a snapshot")),
    );
}

struct Planter {
    random: Rng,
    planted: Vec<String>,
}

impl Planter {
    /// The places of the mask's own tests that are values, and some that only a real chart can make.
    fn values(&mut self) -> Value {
        let mut places = serde_json::Map::new();
        for (list, is_named) in [
            (include_str!("../../src/mask/tests/named.yaml"), true),
            (include_str!("../../src/mask/tests/innocent.yaml"), false),
        ] {
            for place in list
                .lines()
                .filter(|line| line.starts_with("- {") && !line.starts_with("- {apiVersion"))
            {
                let secret = if is_named { self.chosen() } else { self.machine_made() };
                let place = place[2..]
                    .replace('§', &secret)
                    .replace('¶', &BASE64_STANDARD.encode(&secret));
                places.insert(
                    format!("p{}", places.len()),
                    serde_yaml::from_str(&place).expect("a place in YAML"),
                );
            }
        }
        let chat = json!({"room": self.chosen(), "webhook_url": format!("https://push.example.com/{}", self.chosen())});
        json!({"places": places, "chat": chat, "logins": {"job": self.chosen()}, "team": self.machine_made()})
    }

    /// A password that does not look machine-made.
    fn chosen(&mut self) -> String {
        const WORDS: [&str; 8] = [
            "walnut", "harbour", "meadow", "lantern", "copper", "thistle", "marble", "falcon",
        ];
        let words = [(); 3].map(|()| WORDS[self.random.usize(..WORDS.len())]);
        self.keep(format!("{}-{}", words.join("-"), self.planted.len()))
    }

    fn machine_made(&mut self) -> String {
        let token = tokens::token(&mut self.random, self.planted.len() % tokens::KINDS);
        self.keep(token)
    }

    fn keep(&mut self, secret: String) -> String {
        self.planted.push(secret.clone());
        secret
    }
}

fn assert_panes_are_clean(namespace: &Namespace) {
    let mut terminal = namespace.kubedrift(["shop", "-n", namespace.name()]).terminal(200, 200);
    terminal.wait_for("API_TOKEN");
    let down = "j".repeat(12);
    // Each step ends on a word of the pane that it opens.
    for (keys, word) in [
        (down.as_str(), "API_TOKEN"),
        ("H", "WHAT CHANGED"),
        ("v", "innocent"),
        (key::ESC, "WHAT CHANGED"),
        ("y", "imagePullPolicy|kind: Secret"),
        (key::ESC, "WHAT CHANGED"),
        ("jj", "[2J"),
        ("d", "EXTRA_PASSWORD"),
        ("a", "containers"),
        ("t", "kubectl-set"),
    ] {
        terminal
            .send(keys)
            .wait_until(word, |screen| word.split('|').any(|word| screen.contains(word)));
        assert_clean(word, &terminal.text());
    }
    let bytes = String::from_utf8_lossy(&terminal.bytes()).into_owned();
    assert_clean("the terminal", &bytes);
    assert!(!bytes.contains("\u{1b}]0;title") && !bytes.contains('\u{9b}'));
}

fn unpacked(snapshot: &[u8]) -> String {
    let start = snapshot
        .windows(2)
        .position(|bytes| bytes == [0x1f, 0x8b])
        .expect("gzip data");
    let mut text = String::new();
    flate2::read::GzDecoder::new(&snapshot[start..])
        .read_to_string(&mut text)
        .expect("gzip of text");
    assert!(text.contains("API_TOKEN"));
    text
}

#[track_caller]
fn assert_clean(what: &str, text: &str) {
    // Base64 spells a word in three ways, by where it starts. The characters at each end depend on its neighbours.
    let encoded =
        ["", "x", "xx"].map(|padding| BASE64_STANDARD_NO_PAD.encode(format!("{padding}{PLANTED}-"))[3..10].to_string());
    for spelling in encoded.iter().map(String::as_str).chain([PLANTED]) {
        let leak = text.lines().find(|line| line.contains(spelling));
        assert!(leak.is_none(), "{what} holds {spelling}: {}", leak.unwrap_or_default());
    }
}
