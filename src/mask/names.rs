//! What a name says about its value: `password`, `SORT_KEY`, `--token-ttl` or `checksum/config`.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::words::is_among;

/// What a name says about its value. The variants run from the most public to the most secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sense {
    /// A checksum, an id or a certificate, which is shown however random it looks.
    Public,
    /// A name, a tag or a commit, which may be a hash in one case.
    Identifier,
    /// The value says where something is, or how it is used.
    Setting,
    Neutral,
    /// The name may be a credential's, as `STRIPE_KEY` is. A plain word is shown.
    Doubtful,
    /// The name is a credential's, so even a plain word is hidden.
    Credential,
    /// The name is a password's, so even a number is hidden.
    Password,
    /// The data of a Secret that is written out in values or in a text. Even an address is hidden.
    SecretData,
}

/// The words that settle a name's sense when they end it.
const LAST_WORDS: &[(Sense, &str)] = &[
    (
        Sense::Public,
        "id ids uid uids uuid guid tenant subscription subscriptions hash checksum digest sha md etag fingerprint \
         thumbprint integrity cert certs certificate certificates crt ca cacert cabundle bundle pubkey",
    ),
    (
        Sense::Identifier,
        "name names namespace namespaces kind kinds type types group groups version tag image images repository repo \
         registry chart commit commits revision revisions rev ref refs from branch build release context cluster \
         server status phase reason class policy mode strategy options managers selector labels expressions items \
         tolerations taints pvc pod pods node volume containerd docker tree blob arn git checkout",
    ),
    (
        Sense::Setting,
        "file files filename path paths dir directory folder location url urls uri endpoint host hosts hostname \
         smarthost address addr domain port region zone bucket user username email to account owner team role \
         database db schema table topic queue channel receiver project org env environment stage tier level format \
         enabled enable disabled required optional method methods provider backend driver engine store storage source \
         issuer audience scope scopes claim realm algorithm alg encryption encoding scheme protocol prefix suffix \
         header field attribute param pattern regex label annotations ttl length size count limit seconds minutes \
         hours days age expiry expiration expires lifetime lifespan validity duration period timeout interval \
         schedule rotation timezone locale by matchers severity title description mechanism mechanisms hasher action equal manager mount model subject rate cache",
    ),
    (Sense::Doubtful, "key keys auth cookie"),
    (
        Sense::Credential,
        "creds salt pepper dsn sig signature authorization bearer jwt pat psk",
    ),
    (Sense::Password, "pass pw pin passcode"),
];

/// The words that count at the end of a longer word too, as in `PGPASSWORD`.
const ENDINGS: &[(Sense, &str)] = &[
    (
        Sense::Password,
        "password passwords passwd pwd passphrase requirepass masterauth dbpass storepass keypass bindpw rootpw",
    ),
    (
        Sense::Credential,
        "secret secrets token tokens credential credentials apikey accesskey privatekey secretkey authkey \
         dockerconfigjson kubeconfig community",
    ),
];

/// Words at the end that only say which one of several it is, or how it is written.
const QUALIFIERS: &str = "v b base value values data string plain raw json txt old new prod production staging users";
/// Beside these words, a key, a cookie or `auth` is a credential.
const SECRET_KINDS: &str = "api access secret private signing encryption master license licence app application \
    client shared session auth hmac jwt account admin write ingest gossip unseal erlang release redis rediscli basic";
/// After these words, a key is not a credential.
const PLAIN_KEYS: &str = "sort partition cache primary foreign label topology index group shard object \
    message time log idempotency password user username annotation taint lock leader";
/// After these words, `secret` is the name of a Secret.
const NAMED_SECRETS: &str = "pull tls cert certificate ca external sealed from env auth";
/// A name that begins with one of these is a switch, a limit or a reference.
const SETTING_BEGINNINGS: &str = "existing use enable disable skip create automount max min num";

static BY_LAST_WORD: LazyLock<HashMap<&str, Sense>> = LazyLock::new(|| each_word(LAST_WORDS).collect());
static BY_ENDING: LazyLock<Vec<(&str, Sense)>> = LazyLock::new(|| each_word(ENDINGS).collect());

impl Sense {
    /// The sense of a field in a map that has this one, and whose own name is `parent`.
    pub fn of_field(self, parent: &str, field: &str) -> Sense {
        let own = match field {
            "$patch" => Sense::Setting,
            "key" if self < Sense::Neutral => Sense::Setting,
            "key" if self >= Sense::Credential => Sense::Doubtful,
            "key" | "keys" => sense_of(&format!("{parent} key")),
            _ => sense_of(field),
        };
        match (self, own) {
            // Among passwords, a field called `user` or `db` says whose password it is.
            (Sense::Password, Sense::Setting) => Sense::Credential,
            (Sense::SecretData, _) | (Sense::Doubtful | Sense::Credential | Sense::Password, Sense::Neutral) => self,
            _ => own,
        }
    }
}

pub(super) fn sense_of(name: &str) -> Sense {
    // An annotation's prefix is a domain, such as `external-secrets.io`.
    let (prefix, name) = name.rsplit_once('/').unwrap_or(("", name));
    let spaced = spaced(name);
    let mut words: Vec<_> = spaced.split_ascii_whitespace().collect();
    let has = |wanted: &str| words.contains(&wanted);
    if prefix.starts_with("checksum") || has("checksum") || has("public") && has("key") {
        return Sense::Public;
    }
    // These send a request on, in nginx.
    if matches!(words[..], ["proxy" | "fastcgi" | "uwsgi" | "grpc", "pass"]) && name.starts_with(char::is_lowercase) {
        return Sense::Setting;
    }
    if words == ["string", "data"] {
        return Sense::SecretData;
    }
    if has("auth") && has("users") {
        return Sense::Password;
    }
    while words.len() > 1 && words.pop_if(|last| is_among(QUALIFIERS, last)).is_some() {}
    let Some((last, earlier)) = words.split_last() else {
        return Sense::Neutral;
    };
    let previous = earlier.last().copied().unwrap_or_default();
    let strongest = || earlier.iter().map(|word| of_word(word)).max().unwrap_or(Sense::Neutral);
    match of_word(last) {
        // These are `password_hash`, and Vault's `secret_id`.
        Sense::Public if of_word(previous) == Sense::Password || (previous, *last) == ("secret", "id") => {
            Sense::Credential
        }
        sense if sense < Sense::Neutral => sense,
        Sense::Password if words[0] != "existing" => Sense::Password,
        _ if !earlier.is_empty() && is_among(SETTING_BEGINNINGS, words[0]) => Sense::Setting,
        // PagerDuty's is a secret and RabbitMQ's is not, so only its place or look can tell.
        Sense::Doubtful if previous == "routing" => Sense::Neutral,
        Sense::Doubtful if is_among(PLAIN_KEYS, previous) => Sense::Setting,
        // As `passwordSecretKey` does, these name an entry of a Secret.
        Sense::Doubtful if *last == "key" && strongest() == Sense::Password => Sense::Doubtful,
        Sense::Doubtful if earlier.iter().any(|word| is_among(SECRET_KINDS, word)) => Sense::Credential,
        // `AUTH_SECRET` is a credential, and an Ingress's `auth-secret` is a name.
        Sense::Credential if last.starts_with("secret") && is_among(NAMED_SECRETS, previous) => {
            if previous == "auth" && prefix.is_empty() {
                Sense::Credential
            } else {
                Sense::Setting
            }
        }
        Sense::Neutral if strongest() >= Sense::Credential => Sense::Doubtful,
        sense => sense,
    }
}

/// Whether the text is no more than a word that names credentials, such as `password`.
pub(super) fn is_credential_word(text: &str) -> bool {
    BY_ENDING.iter().any(|(word, _)| word.eq_ignore_ascii_case(text))
}

/// Returns the words that can mark a credential. A name that has none of them in it is no credential's.
pub(super) fn telling_words() -> impl Iterator<Item = &'static str> {
    each_word(LAST_WORDS)
        .chain(each_word(ENDINGS))
        .filter(|(_, sense)| *sense >= Sense::Doubtful)
        .map(|(word, _)| word)
}

fn of_word(word: &str) -> Sense {
    let by_ending = || {
        BY_ENDING
            .iter()
            .find(|(ending, _)| word.ends_with(ending))
            .map(|(_, sense)| *sense)
    };
    BY_LAST_WORD
        .get(word)
        .copied()
        .or_else(by_ending)
        .unwrap_or(Sense::Neutral)
}

fn each_word(table: &'static [(Sense, &str)]) -> impl Iterator<Item = (&'static str, Sense)> {
    table
        .iter()
        .flat_map(|(sense, words)| words.split(' ').map(|word| (word, *sense)))
}

/// Spells `clientSecret2`, `client-secret` and `CLIENT_SECRET` alike, and `JWTSecret` as two words.
fn spaced(name: &str) -> String {
    let (bytes, mut spaced) = (name.as_bytes(), String::with_capacity(name.len() + 4));
    for (at, byte) in bytes.iter().enumerate() {
        let is_lower = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
        if byte.is_ascii_uppercase() && (at > 0 && is_lower(at - 1) || is_lower(at + 1) && is_lower(at + 2)) {
            spaced.push(' ');
        }
        spaced.push(if byte.is_ascii_alphabetic() {
            byte.to_ascii_lowercase().into()
        } else {
            ' '
        });
    }
    spaced
}
