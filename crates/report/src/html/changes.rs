//! How one carrier's wording differs from the one before.

use std::time::Duration;

use inoculate_core::redact_secrets;
use similar::{DiffTag, TextDiff};

use super::text;

const PATIENCE: Duration = Duration::from_millis(100);
/// Unless the text is to be revealed, this many changes are shown, and this much of each.
const CHANGES_SHOWN: usize = 6;
const CHARACTERS_SHOWN: usize = 40;

/// HTML.
pub fn between(before: Option<&str>, after: Option<&str>, reveal: bool) -> String {
    let Some((before, after)) = before.zip(after) else { return "Not kept".to_owned() };
    let [before, after] =
        [before, after].map(|text| if reveal { text.into() } else { redact_secrets(text) });
    let [before, after] = [&before, &after].map(|text| text.split_whitespace().collect::<Vec<_>>());
    if before == after {
        return "An exact copy".to_owned();
    }
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&before, &after);
    let marked = |tag: &str, words: &[&str]| {
        let words = words.join(" ");
        let cut = words.char_indices().nth(CHARACTERS_SHOWN).filter(|_| !reveal);
        let shown = cut.map_or(text(&words), |(at, _)| text(&words[..at]) + "…");
        if words.is_empty() { shown } else { format!("<{tag}>{shown}</{tag}> ") }
    };
    let pieces = diff.ops().iter().filter_map(|change| match change.as_tag_tuple() {
        (DiffTag::Equal, same, _) => reveal.then(|| marked("span", &before[same])),
        (_, old, new) => Some(marked("del", &before[old]) + &marked("ins", &after[new])),
    });
    let pieces: Vec<String> = pieces.collect();
    let shown = if reveal { pieces.len() } else { pieces.len().min(CHANGES_SHOWN) };
    let more = if shown < pieces.len() {
        format!("· and {} more", pieces.len() - shown)
    } else {
        String::new()
    };
    format!(
        "<b>{:.0}% the same.</b> {}{more}",
        diff.ratio() * 100.0,
        pieces[..shown].join(if reveal { "" } else { "· " })
    )
}
