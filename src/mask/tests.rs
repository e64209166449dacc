use super::*;

fn masked_values(values: &str) -> String {
    Mask::default().shown(None, &Path::default(), &yaml::parse(values).unwrap()).value.to_json()
}

fn mask_of_secret(data: &str) -> Mask {
    let mut secrets = Secrets::default();
    let body = Value::from_iter([("data", Value::from_iter([("x", BASE64_STANDARD.encode(data).as_str().into())]))]);
    secrets.learn_object(&ObjectKey::new("", "Secret", "shop", "postgres-login"), &body);
    secrets.into_mask()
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
        assert!(!masked.contains("xyz") && masked.contains(HIDDEN), "{values} became {masked}");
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
fn secret_that_is_part_of_a_name_does_not_hide_the_name() {
    assert_eq!(&*mask_of_secret("postgres").text("Secret postgres-login"), "Secret postgres-login");
}

#[test]
fn secret_inside_last_applied_is_hidden() {
    let manifest = r#"{"apiVersion":"v1","kind":"Secret","stringData":{"a":"xyz"}}"#;
    let path = Path::of("metadata.annotations").field(LAST_APPLIED);
    let shown = Mask::default().shown(Some(&ObjectKey::new("", "ConfigMap", "", "")), &path, &manifest.into());
    assert_eq!(&*shown.text, r#"{"apiVersion":"v1","data":{"a":"(hidden)"},"kind":"Secret"}"#);
}

#[test]
fn control_characters_are_escaped_even_when_revealing() {
    assert_eq!(&*Mask::revealing().text("a\u{1b}[2J\r\u{9b}\u{202e}\n"), "a\\u{1b}[2J\\r\\u{9b}\\u{202e}\n");
}
