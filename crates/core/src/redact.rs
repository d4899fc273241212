//! Takes secrets and e-mail addresses out of text.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

const ADDRESS: &str = r"(?:[\w.%+\-]|(?u:[\x{c0}-\x{24f}]))+@(?:[\w\-]|(?u:[\x{c0}-\x{24f}]))+(?:\.[\w\-]+)*\.[A-Za-z]{2,}";
/// A pattern's group, if it has one, is the part that stays.
const PATTERNS: [&str; 9] = [
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s\\]*(?:-----END [A-Z ]*PRIVATE KEY-----)?",
    r"(://)[^\s/:@]+:[^\s/@]+",
    r"\b(?:sk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|npm|gsk|xai|ino)[-_][\w\-]{16,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}|\bAIza[\w\-]{30,}",
    r"\beyJ[\w\-]{8,}\.[\w\-]{8,}\.[\w\-]*",
    r"\b\d{8,}:[\w\-]{30,}",
    r"(?i:\b((?:bearer|authorization: basic) +)[\w.~+/=\-]{12,})",
    r#"(?i:((?:key|token|secret|passw(?:or)?d)(?:" *[=:,]| *=) *")[^"\n]{6,}|(--[\w\-]*(?:key|token|secret|password) +)[^\s"'\-]\S{5,})"#,
    r#"(?i:((?:key|token|secret|passw(?:or)?d)["']? *[=:] *["']?)[^\s"'&,]{6,})"#,
];

/// `text` with keys, tokens, passwords and e-mail addresses replaced by `[redacted]`.
pub fn redact(text: &str) -> Cow<'_, str> {
    static ALL: LazyLock<Regex> = LazyLock::new(|| compile(&[ADDRESS]));
    replace(&ALL, text, replacement)
}

/// The same, but leaving addresses, for what the owner must review. Lines keep their numbers.
pub fn redact_secrets(text: &str) -> Cow<'_, str> {
    static SECRETS: LazyLock<Regex> = LazyLock::new(|| compile(&[]));
    replace(&SECRETS, text, |found| {
        let mut replaced = replacement(found);
        replaced.extend(found[0].iter().filter(|byte| **byte == b'\n'));
        replaced
    })
}

/// For bytes, since Unicode's classes take milliseconds to compile, and a hook would pay that each time.
fn compile(more: &[&str]) -> Regex {
    let patterns = [&PATTERNS[..], more].concat().join("|");
    Regex::new(&format!("(?-u){patterns}")).expect("the patterns are valid")
}

fn replace<'t>(pattern: &Regex, text: &'t str, with: fn(&Captures) -> Vec<u8>) -> Cow<'t, str> {
    match pattern.replace_all(text.as_bytes(), with) {
        Cow::Borrowed(_) => text.into(),
        Cow::Owned(bytes) => String::from_utf8_lossy_owned(bytes).into(),
    }
}

fn replacement(found: &Captures) -> Vec<u8> {
    let kept = found.iter().skip(1).flatten().next().map_or(&[][..], |kept| kept.as_bytes());
    [kept, b"[redacted]"].concat()
}
