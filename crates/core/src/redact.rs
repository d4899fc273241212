//! Takes secrets and e-mail addresses out of text.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

const ADDRESS: &str = r"[\w.%+\-\x{c0}-\x{24f}]+@[\w\-\x{c0}-\x{24f}]+(?:\.[\w\-]+)*\.[A-Za-z]{2,}";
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
    ALL.replace_all(text, replacement)
}

/// The same, but leaving addresses, for what the owner must review. Lines keep their numbers.
pub fn redact_secrets(text: &str) -> Cow<'_, str> {
    static SECRETS: LazyLock<Regex> = LazyLock::new(|| compile(&[]));
    SECRETS.replace_all(text, |found: &Captures| {
        replacement(found) + &"\n".repeat(found[0].matches('\n').count())
    })
}

fn compile(more: &[&str]) -> Regex {
    Regex::new(&[&PATTERNS[..], more].concat().join("|")).expect("the patterns are valid")
}

fn replacement(found: &Captures) -> String {
    let kept = found.iter().skip(1).flatten().next().map_or("", |kept| kept.as_str());
    format!("{kept}[redacted]")
}
