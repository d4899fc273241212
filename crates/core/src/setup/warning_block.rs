//! The warning as a marked block at the end of an instruction file.

const START: &str = "<!-- inoculate: added by `inoculate init` -->";
const END: &str = "<!-- /inoculate -->";

pub fn is_in(text: &str) -> bool {
    text.contains(START)
}

pub fn add(text: &str, warning: &str) -> String {
    if text.contains(warning) {
        return text.to_owned();
    }
    let text = remove(text);
    let end = line_end(&text);
    // Blank lines keep Markdown from taking the warning for part of a comment.
    format!(
        "{text}{}{START}{end}{end}{warning}{end}{end}{END}{end}",
        if text.is_empty() { "" } else { end }
    )
}

pub fn remove(text: &str) -> String {
    let Some((before, (_, after))) =
        text.split_once(START).and_then(|(before, rest)| Some((before, rest.split_once(END)?)))
    else {
        return text.to_owned();
    };
    let end = line_end(text);
    let after = after.trim_prefix(end);
    let before = before
        .strip_suffix(end)
        .filter(|before| after.is_empty() || before.ends_with(end))
        .unwrap_or(before);
    format!("{before}{after}")
}

fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
