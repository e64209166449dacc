//! Tells a secret by where it is: in a Secret, or under a key that sounds like a credential.

use crate::model::{ObjectKey, Path, Step, Value};

/// A key with a word that ends in one of these holds a credential, as `PGPASSWORD` does.
const CREDENTIAL_ENDINGS: &[&str] = &[
    "password",
    "passwords",
    "passwd",
    "passphrase",
    "secret",
    "secrets",
    "token",
    "tokens",
    "credential",
    "credentials",
    "apikey",
    "accesskey",
    "privatekey",
    "secretkey",
    "dockerconfigjson",
    "kubeconfig",
    "requirepass",
    "masterauth",
    "dbpass",
];
/// So does a key with one of these words.
const CREDENTIAL_WORDS: &[&str] = &["pass", "pwd", "pw", "pin", "salt", "dsn", "creds", "authorization", "htpasswd"];

/// A key that ends in one of these says where a credential is, or how it is used.
const REFERENCE_ENDINGS: &[&str] = &[
    "name",
    "names",
    "namespace",
    "ref",
    "refs",
    "selector",
    "from",
    "file",
    "path",
    "dir",
    "url",
    "uri",
    "endpoint",
    "enabled",
    "type",
    "kind",
    "mode",
    "provider",
    "class",
    "store",
    "ttl",
    "length",
    "seconds",
    "expiry",
    "timeout",
    "interval",
    "header",
    "labels",
    "annotations",
    "version",
    "policy",
];
const REFERENCE_BEGINNINGS: &[&str] = &["existing", "use", "enable", "automount", "max", "min", "external", "sealed"];
const REFERENCES: &[&str] = &["imagePullSecrets", "pullSecrets", "imagePullSecret", "topologyKey", "labelKey"];

/// Under these, `key` names a label or an entry.
const KEYED_BY_NAME: &[&str] = &["tolerations", "matchExpressions", "matchFields", "items", "taints"];

/// The only places in built-in kinds where people choose the keys.
const FREE_MAPS: &[&str] = &["data", "binaryData", "annotations", "parameters", "volumeAttributes", "options"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sense {
    Credential,
    Reference,
    Neutral,
}

pub(super) fn is_secret_data(object: Option<&ObjectKey>, path: &Path) -> bool {
    object.is_some_and(ObjectKey::is_secret) && (path.is_under("data") || path.is_under("stringData"))
}

/// `object` is none for a release's values.
pub(super) fn is_secret(object: Option<&ObjectKey>, path: &Path, value: &Value) -> bool {
    if matches!(value, Value::Null | Value::Bool(_)) || ["true", "false", "yes", "no"].contains(&value.text()) {
        return false;
    }
    let built_in = object.is_some_and(ObjectKey::is_built_in);
    let (mut sense, mut parent, mut item_name) = (Sense::Neutral, "", None);
    for step in &path.0 {
        let field = match step {
            Step::Field(field) => field.as_str(),
            Step::Item { keys, .. } => {
                item_name = keys.iter().find(|(key, _)| key == "name").map(|(_, name)| name.text());
                continue;
            }
        };
        let own = match (field, item_name.take()) {
            ("value", Some(name)) if name.ends_with("_AUTH") => Sense::Credential,
            ("value", Some(name)) => sense_of(name),
            _ if ["labels", "matchLabels"].contains(&parent) || built_in && !FREE_MAPS.contains(&parent) => {
                Sense::Reference
            }
            ("key", _) if sense == Sense::Reference || KEYED_BY_NAME.contains(&parent) => Sense::Reference,
            ("key", _) => Sense::Credential,
            _ => sense_of(field),
        };
        sense = if own == Sense::Neutral { sense } else { own };
        parent = field;
    }
    sense == Sense::Credential
}

/// For `[--password, hunter2]`.
pub(super) fn follows_secret_flag(items: &[Value], index: usize) -> bool {
    let flag = index.checked_sub(1).and_then(|before| items[before].text().strip_prefix('-'));
    flag.is_some_and(|flag| !flag.contains(['=', ' ']) && sense_of(flag) == Sense::Credential)
        && items[index].is_scalar()
        && !items[index].text().starts_with(['-', '$'])
}

/// For `{key: DB_PASSWORD, value: hunter2}`, which some charts take in place of an env entry.
pub(super) fn keyed_secret(item: &Value) -> Option<&str> {
    item.get("value").non_empty().filter(|_| sense_of(item.get("key").text()) == Sense::Credential)
}

pub(super) fn sense_of(key: &str) -> Sense {
    if key.starts_with("checksum/") || key.ends_with("-from-secret") {
        return Sense::Reference;
    }
    // An annotation's prefix is a domain, such as `external-secrets.io`.
    let words = words(key.rsplit('/').next().unwrap_or(key));
    let (Some(first), Some(last)) = (words.first(), words.last()) else { return Sense::Neutral };
    let is_credential = |word: &String| {
        CREDENTIAL_WORDS.contains(&word.as_str()) || CREDENTIAL_ENDINGS.iter().any(|ending| word.ends_with(ending))
    };
    let is_password = last.ends_with("password") && first != "existing";
    if REFERENCES.contains(&key) || REFERENCE_ENDINGS.contains(&last.as_str()) {
        Sense::Reference
    } else if is_password {
        Sense::Credential
    } else if words.len() > 1
        && REFERENCE_BEGINNINGS.contains(&first.as_str())
        && (first != "external" || last == "secrets")
    {
        Sense::Reference
    } else if words.iter().any(is_credential)
        || words.len() > 1 && last == "key" && !words.iter().any(|word| word == "public")
    {
        Sense::Credential
    } else {
        Sense::Neutral
    }
}

/// Splits `clientSecret`, `client-secret` and `CLIENT_SECRET` alike, without a trailing number.
fn words(key: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), '-');
    for c in key.chars() {
        if c.is_alphabetic() {
            match words.last_mut() {
                Some(word) if previous.is_alphabetic() && !(previous.is_lowercase() && c.is_uppercase()) => {
                    word.push(c.to_ascii_lowercase());
                }
                _ => words.push(c.to_ascii_lowercase().into()),
            }
        }
        previous = c;
    }
    words
}
