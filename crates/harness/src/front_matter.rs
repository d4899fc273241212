//! Reads one top-level field of a Markdown file's front matter.
//!
//! Real front matter is often not valid YAML (`globs: **/*.ts`, colons in a description), and
//! harnesses load it all the same, so it is read by lines.

/// The field's text with its continuation lines, unquoted; `None` if it is missing or empty.
pub fn field(text: &str, key: &str) -> Option<String> {
    let mut lines = text.lines();
    if lines.next()?.trim_end() != "---" {
        return None;
    }
    let mut lines = lines.take_while(|line| line.trim_end() != "---");
    let first = lines.find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(':'))?;
    let continued =
        lines.take_while(|line| line.trim().is_empty() || line.starts_with([' ', '\t', '-']));
    let value =
        std::iter::once(first).chain(continued).map(str::trim).collect::<Vec<_>>().join(" ");
    let value = value.split(" #").next()?.trim().trim_matches(['"', '\'']);
    (!matches!(value, "" | "[]")).then(|| value.to_owned())
}
