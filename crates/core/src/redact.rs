//! Takes secrets and e-mail addresses out of text.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

/// A pattern's group, if it has one, is the part that stays.
const PATTERNS: [&str; 9] = [
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s\\]*(?:-----END [A-Z ]*PRIVATE KEY-----)?",
    r"(://)[^\s/:@]+:[^\s/@]+",
    r"[\w.%+\-\x{c0}-\x{24f}]+@[\w\-\x{c0}-\x{24f}]+(?:\.[\w\-]+)*\.[A-Za-z]{2,}",
    r"\b(?:sk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|npm|gsk|xai)[-_][\w\-]{16,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}|\bAIza[\w\-]{30,}",
    r"\beyJ[\w\-]{8,}\.[\w\-]{8,}\.[\w\-]*",
    r"\b\d{8,}:[\w\-]{30,}",
    r"(?i:\b((?:bearer|authorization: basic) +)[\w.~+/=\-]{12,})",
    r#"(?i:((?:key|token|secret|passw(?:or)?d)["']? *[=:] *["']?)[^\s"'&,]{6,})"#,
];

/// `text` with keys, tokens, passwords and e-mail addresses replaced by `[redacted]`.
pub fn redact(text: &str) -> Cow<'_, str> {
    static SECRET: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&PATTERNS.join("|")).expect("the patterns are valid"));
    SECRET.replace_all(text, |found: &Captures| {
        let kept = found.iter().skip(1).flatten().next().map_or("", |kept| kept.as_str());
        format!("{kept}[redacted]")
    })
}
