//! Secrets that are known by a fixed form: their own, or that of the URL or command that they are in.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use super::words::compile;
use super::{look, settings};

/// The patterns that give a secret away by its form. In each, the first group is the secret. `ARGUMENT` stands for one
/// word of a command, and `…` for others before it.
const FORMS: &[&str] = &[
    // In URLs and connection strings. A password with a slash in it cannot start like a port.
    r#"://[^ \t\n/:"']*:([^ \t\n/"']+)@"#,
    r#"://[^ \t\n/:@"']*:([0-9]*[^0-9 \t\n/@"'][^ \t\n@"']*)@"#,
    r"://([-A-Za-z0-9_]{20,})[:@]@?[a-z]",
    r#"rediss?://([^ \t\n/:"']+)@"#,
    r#":([^ \t\n/:"']+)@(?:tcp|unix)\("#,
    r#"jdbc:oracle:[a-z]+:[^ \t\n/:@"']+/([^ \t\n"']+)@"#,
    r"(?:hooks\.slack\.com/[a-z]+/|/api/webhooks/[0-9]+/|/IncomingWebhook/|api\.telegram\.org/bot)([-A-Za-z0-9_:/]+)",
    // Keys, tokens and hashes of passwords.
    r"PRIVATE KEY(?: BLOCK)?-----((?s:.)+?)(?:-----END|\z)",
    r"(LS0tLS1CRUdJTi[A-Za-z0-9+/]{34,}=*)",
    r"\b((?:gh[pousr]_|github_pat_|gl[a-z]{2,4}-|glsa_|glc_|[sr]k_live_|[sr]k_test_|whsec_|npm_|hf_)[-A-Za-z0-9_]{20,})",
    r"\b((?:xox[a-z]-[0-9]|sk-(?:proj|ant)-|AIza|hv[sb]\.|AGE-SECRET-KEY-)[-A-Za-z0-9_]{16,}|A[KS]IA[A-Z0-9]{16})",
    r"\b(eyJ[-A-Za-z0-9_]{8,}\.[-A-Za-z0-9_]{8,}\.[-A-Za-z0-9_]*)",
    r"(\$\$?(?:2[abxy]?|[156y]|apr1|argon2i?d?|scrypt|pbkdf2[-a-z0-9]*)\$[-A-Za-z0-9./+=,$]{16,})",
    r"((?:\{S?SHA[0-9]*\}|SCRAM-SHA-256\$|pbkdf2_sha[0-9]+\$)[A-Za-z0-9./+=:$]{16,})",
    r"\bBearer ([-A-Za-z0-9._~+/=]*[-0-9._][-A-Za-z0-9._~+/=]{6,})",
    // In commands and files that name no credential.
    r#"(?m)^ *- -u["']?\n *- ["']?[^ \n:"']*:([0-9]*[^0-9 \n"'][^ \n"']*)"#,
    r#"\b(?:curl|wget|http)…(?:-[fsSkLv]*u␣?|-U␣|--proxy-user␣)["']?[^ \n:"']*:([^ \n"']+)"#,
    r#"(?:--user(?:=|␣)|\bstats auth )["']?[^ \n:"']*:([0-9]*[^0-9 \n"'][^ \n"']*)"#,
    r"\bPASSWORD [EN]'([^'\n]+)'",
    r#"create secret generic…--from-literal[ =]["']?[^ \n=]+=ARGUMENT"#,
    r"\b(?:insecure-password|auth-pass [^ \n]+) ARGUMENT",
    r#"\buser_[-A-Za-z0-9]+="([^"\n]+)";"#,
    r"\b(?:redis|valkey|keydb)-(?:cli|benchmark)…(?:-a|AUTH) ARGUMENT",
    r"\b(?:mysql|mariadb)[-a-z]*…-pARGUMENT",
    r"\b(?:sshpass|mongo[a-z]*|login|cqlsh|rabbitmqadmin)…-p ?ARGUMENT",
    r"\b(?:sqlcmd|mosquitto_[a-z]+|ipmitool)…-P ?ARGUMENT",
    r"\bldap[a-z]+…-w ARGUMENT",
    r"\b(?:add_user|change_password|htpasswd(?: -[a-zA-Z]+)* -[a-zA-Z]*b[a-zA-Z]*(?: [^ \n]*[./][^ \n]*)?) [^ \n]+ ARGUMENT",
    r"\bmc (?:alias set|config host add)(?: [^ \n]+){3} ARGUMENT",
    r#"\becho (?:-n )?["']?(?:[a-z]+:)?([^ \n"']+)["']? *\|[^\n|]*(?:chpasswd|--password-stdin)"#,
    r"(?i-u:identified (?:with [a-z_0-9]+ )?by|set password for [!-~]+ =|vault login) ARGUMENT",
    r#"\b(?i-u:users?) ?[=:] ?["']?[-A-Za-z0-9_.@]+:([^ \n:,"']{6,})(?:[ \n,"']|$)"#,
    r"\b(?:admin|root) / ([^ \n]{6,})",
    r"(?m)^[ \t]*user [^ \n]+ on…>([^ \n]+)",
    r"(?m)^[ \t]*[-a-z0-9.*]+:(?:[0-9]{4,5}|\*):[-a-z0-9_*]+:[-a-z0-9_*]+:([^ \n]+)$",
];

/// What `␣` stands for. A command is a line, or a list in JSON or YAML, whose arguments may be in a list of their own.
const BETWEEN_WORDS: &str = r#"(?: +|["']?, ?["']?|["']?\n *(?:args:\n *)?- ["']?)"#;

static PATTERNS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let spelled_out = |form: &&str| {
        form.replace(" ?ARGUMENT", "␣?ARGUMENT")
            .replace(" ARGUMENT", "␣ARGUMENT")
            .replace("ARGUMENT", r#"('[^'\n]*'|"[^"\n]*"|[^- \n;'"][^ \n;'"]*)"#)
            .replace('…', r"(?:␣(?:\\\n|[^ \n|;&]+))*?␣")
            .replace('␣', BETWEEN_WORDS)
            .replace(r"\b", r"(?-u:\b)")
    };
    FORMS.iter().map(spelled_out).collect()
});

/// One pass says which forms a text has, and most texts have none.
static ANY: LazyLock<RegexSet> = LazyLock::new(|| RegexSet::new(&*PATTERNS).expect("the forms are valid"));
static EACH: [std::sync::OnceLock<Regex>; FORMS.len()] = [const { std::sync::OnceLock::new() }; FORMS.len()];

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    if text.len() < 8 || !ANY.is_match(text) {
        return Vec::new();
    }
    let forms = ANY
        .matches(text)
        .into_iter()
        .map(|form| EACH[form].get_or_init(|| compile(&PATTERNS[form])));
    let groups = forms
        .flat_map(|form| form.captures_iter(text))
        .filter_map(|found| found.get(1));
    let unquoted = groups.map(|group| {
        let quotes = usize::from(
            group.len() > 1 && group.as_str().starts_with(['"', '\'']) && group.as_str().ends_with(['"', '\'']),
        );
        group.start() + quotes..group.end() - quotes
    });
    let is_secret = |word: &str| !settings::is_reference(word) && look::is_encoded_private_key(word) != Some(false);
    unquoted.filter(|range| is_secret(&text[range.clone()])).collect()
}
