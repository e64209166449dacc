mod planted;
mod tokens;

use super::*;
use crate::model::LAST_APPLIED;

fn masked_values(values: &str) -> String {
    Mask::of(|_| {})
        .shown(None, &Path::default(), &yaml::parse(values).unwrap())
        .value
        .to_json()
}

fn mask_of_secret(data: &str) -> Mask<'static> {
    let body = Value::from_iter([(
        "data",
        Value::from_iter([("x", BASE64_STANDARD.encode(data).as_str().into())]),
    )]);
    Mask::of(move |secrets| secrets.learn_object(&ObjectKey::new("", "Secret", "shop", "postgres-login"), &body))
}

#[test]
fn values_under_credential_like_keys_are_hidden() {
    for values in [
        "db: {password: xyz}",
        "PGPASSWORD: xyz",
        "externalDatabase: {rootPassword2: xyz}",
        "apiKey: xyz",
        "env: [{name: REDIS_AUTH, value: xyz}]",
        "url: 'postgres://shop:a/xyz@db/shop'",
        "url: 'https://xyz45678901234567890@example.com'",
        "config: '<password>xyz</password>'",
        "config: \"db:\\n  password: |\\n    xyz\\n  port: 1\"",
        "config: \"- name: DB_PASSWORD\\n  value: xyz\"",
        r#"error: 'core.EnvVar{Name:"DB_PASSWORD", Value:"xyz"}'"#,
        "password: '%!s(string=xyz)'",
        "license: {key: xyz}",
        "credentials: {shop: [xyz]}",
        "env: [{name: DB_PASS, value: xyz}]",
        "args: [--token, xyz]",
        "args: [--client-secret=xyz]",
        "url: 'postgres://shop:xyz@db/shop'",
        "url: 'https://example.com/?access_token=xyz&a=b'",
        "config: \"[db]\\npassword = xyz abc\\n\"",
        r#"config: '{"token": "a\"xyz"}'"#,
        r#"config: '{"passwords": ["abc", "xyz"], "port": 1}'"#,
        "pem: \"-----BEGIN EC PRIVATE KEY-----\\nxyz\\n-----END EC PRIVATE KEY-----\"",
    ] {
        let masked = masked_values(values);
        assert!(
            !masked.contains("xyz") && masked.contains(HIDDEN),
            "{values} became {masked}"
        );
    }
}

#[test]
fn assignments_are_hidden_whole_in_each_common_syntax() {
    for (raw, expected) in [
        ("db.password=ab&xyz c\nport=1", "db.password=*\nport=1"),
        ("export PGPASSWORD=ab,xyz; psql", "export PGPASSWORD=*; psql"),
        ("PGPASSWORD=xyz psql", "PGPASSWORD=* psql"),
        ("--db-password=ab&xyz", "--db-password=*"),
        ("http://h/?token=a,xyz&b=c", "http://h/?token=*&b=c"),
        ("Server=h;Pwd={x y};A=b", "Server=h;Pwd=*;A=b"),
        ("array('dbpassword' => 'xyz')", "array('dbpassword' => '*')"),
        ("define('DB_PASSWORD', 'xyz');", "define('DB_PASSWORD', '*');"),
        ("password: 'it''s-xyz' # a", "password: '*' # a"),
        (r#"admin_password = """xyz""""#, r#"admin_password = """*""""#),
        ("# password: xyz\npw: xyz", "# password: *\npw: *"),
        (
            "password: |+\n  xyz\ntoken: >- # a\n  xyz\nport: 1",
            "password: |+\n  *\ntoken: >- # a\n  *\nport: 1",
        ),
        (
            "secret:\n  xyz\ntokens:\n- xyz\nport: 1",
            "secret:\n  *\ntokens:\n- *\nport: 1",
        ),
        (
            "credentials:\n  shop: 'xyz'\n  fileRef:\n    a: b\nc: d",
            "credentials:\n  shop: '*'\n  fileRef:\n    a: b\nc: d",
        ),
        ("{\"password\":\n  \"xyz\"}", "{\"password\":\n  \"*\"}"),
        (
            r#"{"creds": {"a": "xyz", "n": 1, "name": "b"}, "c": "d"}"#,
            r#"{"creds": {"a": "*", "n": 1, "name": "b"}, "c": "d"}"#,
        ),
        (
            "app --token \\\n  xyz --password  xyz -passwd xyz -v",
            "app --token \\\n  * --password  * -passwd * -v",
        ),
        (
            "requirepass xyz\nmasterauth xyz\n  HTTP_Passwd xyz",
            "requirepass *\nmasterauth *\n  HTTP_Passwd *",
        ),
        ("CREATE USER a WITH PASSWORD 'xyz';", "CREATE USER a WITH PASSWORD '*';"),
        (
            r#"-H "X-Api-Key: xyz" -H "authorization: bearer xyz456789012""#,
            r#"-H "X-Api-Key: *" -H "authorization: bearer *""#,
        ),
        (
            r#"<a name="password" value="xyz"/>"#,
            r#"<a name="password" value="*"/>"#,
        ),
        (
            "<name>s3.secret.key</name><value>xyz</value>",
            "<name>s3.secret.key</name><value>*</value>",
        ),
        (
            "<password><![CDATA[x<z]]></password><token>\n x y\n</token>",
            "<password><![CDATA[*]]></password><token>\n *\n</token>",
        ),
        (
            "redis://:ab/xyz@h postgres://me@corp:xyz@h",
            "redis://:*@h postgres://me@corp:*@h",
        ),
        ("jdbc:oracle:thin:scott/xyz@h", "jdbc:oracle:thin:scott/*@h"),
    ] {
        assert_eq!(text(raw).replace(HIDDEN, "*"), expected);
    }
}

#[test]
fn innocent_lines_of_config_files_and_templates_are_left_alone() {
    for raw in [
        "location / {\n  proxy_pass http://web;\n}",
        "password must be set\ntoken expired",
        "passCredentials:\n  description: Pass them on\n  type: boolean",
        r#"curl -H "X-Token: $metadata_token""#,
        "usage: login <password> <host>",
        "- name: tls\n  secret:\n    secretName: tls\n    items:\n      - key: ca\n        path: ca\n- name: other",
        "name: {{ .Release.Name }}-secret\nkubectl get secret web-token -o yaml",
        r#"{"resources": ["secrets", "pods"], "secret": {"items": [{"key": "a", "path": "b"}]}}"#,
    ] {
        assert_eq!(&*text(raw), raw);
    }
}

#[test]
fn any_mixture_of_keys_and_punctuation_keeps_its_lines() {
    let pieces = [
        "password",
        "--token",
        "é",
        " ",
        "\n",
        "\r",
        "\\",
        "'",
        "\"",
        ":",
        "=",
        ">",
        "<",
        "|",
        "-",
        "{",
        "[",
        "}",
        ",",
        "plum-orchard",
        "value",
        "name",
        "data",
        "kind: Secret",
        "{{",
        "(",
        "#",
        "/",
        "]",
        "q7Vx2LmZ8r",
        " is ",
    ];
    let (mut random, mask) = (fastrand::Rng::with_seed(1), mask_of_secret("plum-orchard\né"));
    for _ in 0..20_000 {
        let raw: String = (0..12).map(|_| pieces[random.usize(..pieces.len())]).collect();
        assert_eq!(
            mask.scrub(&raw, Sense::Neutral).matches('\n').count(),
            raw.matches('\n').count(),
            "{raw:?}"
        );
    }
}

#[test]
fn references_and_switches_are_no_secrets() {
    for values in [
        "tls: {secretName: a}",
        "url: 'https://example.com:8443/users/a@example.com'",
        "auth: {existingSecret: a, passwordFile: /a, usePassword: true}",
        "env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: a, key: b}}}]",
        "imagePullSecrets: [{name: a}]",
        "tolerations: [{key: a}]",
        "external-secrets: {replicas: 2}",
        "password: '<path:kv/data/a#b>'",
        "script: 'mysql --password=$DB_PASSWORD'",
        r#"patch: '{"secrets":[{"name":"a"}]}'"#,
        "note: 'cannot list secrets: forbidden'",
    ] {
        assert!(!masked_values(values).contains(HIDDEN), "{values}");
    }
}

#[test]
fn known_secret_is_hidden_in_any_text_and_encoding() {
    let mask = mask_of_secret("plum \"orchard\"");
    let text = mask.text(r#"a plum "orchard" b cGx1bSAib3JjaGFyZCI c plum \"orchard\" d plum+%22orchard%22"#);
    assert_eq!(&*text, "a (hidden) b (hidden) c (hidden) d (hidden)");
}

#[test]
fn known_secret_is_hidden_as_go_and_templates_spell_it() {
    let mask = mask_of_secret("plum&'s \"or~chard");
    for spelling in [
        r#"plum\u0026's \"or~chard"#,
        r#"plum\\u0026's \\\"or~chard"#,
        "plum%26%27s%20%22or~chard",
        "plum&''s \"or~chard",
    ] {
        assert_eq!(&*mask.text(&format!("a {spelling} b")), "a (hidden) b");
    }
    for user in ["a:", "ab:", "abc:"] {
        let masked = mask.text(&BASE64_STANDARD.encode(format!("{user}plum&'s \"or~chard@host")));
        assert!(masked.contains(HIDDEN) && masked.len() <= 24, "{masked}");
    }
}

#[test]
fn long_secret_is_hidden_in_a_url() {
    let mask = mask_of_secret(&"plum/".repeat(100));
    assert_eq!(&*mask.text(&format!("a={}", "plum%2F".repeat(100))), "a=(hidden)");
}

#[test]
fn long_list_under_a_credentials_key_is_hidden_to_its_end() {
    assert!(!text(&format!(r#"{{"tokens": ["{}", "xyz"]}}"#, "xyz".repeat(10_000))).contains("xyz"));
}

#[test]
fn known_secret_is_hidden_however_it_is_indented() {
    let mask = mask_of_secret("plum\n  orchard\n");
    assert_eq!(
        &*mask.text("a:\n  b: |\n    plum\n      orchard\n  c: plum"),
        "a:\n  b: |\n    (hidden)\n      (hidden)\n  c: plum"
    );
    assert_eq!(
        &*mask.text(r"b: |\n    plum\n      orchard\n  c"),
        r"b: |\n    (hidden)\n  c"
    );
}

#[test]
fn literal_that_a_template_makes_a_secret_from_is_hidden() {
    let template = |literal| {
        format!("kind: Secret\ndata:\n  x: {{{{ printf \"%s-%s\" \"{literal}\" (include \"shop.fullname\" .) }}}}")
    };
    assert_eq!(
        *mask_of_secret("plum-orchard-shop").template(&template("plum-orchard")),
        template(HIDDEN)
    );
}

#[test]
fn secrets_in_binary_data_and_beside_a_key_are_hidden() {
    let (key, path) = (ObjectKey::new("", "ConfigMap", "", ""), Path::of("binaryData.conf"));
    let shown = |raw| {
        Mask::of(|_| {})
            .shown(Some(&key), &path, &BASE64_STANDARD.encode(raw).as_str().into())
            .text
    };
    assert_eq!([&*shown("password = xyz"), &*shown("abc")], [HIDDEN, "YWJj"]);

    let values = yaml::parse("extraEnv: [{key: DB_PASSWORD, value: plum-orchard}]").unwrap();
    assert_eq!(
        &*Mask::of(|secrets| secrets.learn_values(&values)).text("plum-orchard"),
        HIDDEN
    );
}

#[test]
fn secret_that_is_part_of_a_name_does_not_hide_the_name() {
    assert_eq!(
        &*mask_of_secret("postgres").text("Secret postgres-login"),
        "Secret postgres-login"
    );
}

#[test]
fn secret_inside_last_applied_is_hidden() {
    let manifest = r#"{"apiVersion":"v1","kind":"Secret","stringData":{"a":"xyz"}}"#;
    let path = Path::of("metadata.annotations").field(LAST_APPLIED);
    let shown = Mask::of(|_| {}).shown(Some(&ObjectKey::new("", "ConfigMap", "", "")), &path, &manifest.into());
    assert_eq!(
        &*shown.text,
        r#"{"apiVersion":"v1","data":{"a":"(hidden)"},"kind":"Secret"}"#
    );
}

#[test]
fn control_characters_are_escaped_even_when_revealing() {
    assert_eq!(
        &*Mask::revealing().text("a\u{1b}[2J\r\u{9b}\u{202e}\n"),
        "a\\u{1b}[2J\\r\\u{9b}\\u{202e}\n"
    );
}

#[test]
fn what_is_passed_off_as_a_name_is_masked_all_the_same() {
    assert_eq!(
        &*Text::name("failed: postgres://shop:xyz@db\n"),
        "failed: postgres://shop:(hidden)@db\\n"
    );
    assert_eq!(&*Text::name("web-0123456789abcdef0123"), "web-0123456789abcdef0123");
}
