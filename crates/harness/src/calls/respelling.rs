//! Some harnesses repair a path before they use it, and so may write to another than the one given.

use percent_encoding::percent_decode_str;

use super::{Edit, Effect, Place};

/// What a change to this path may also be. Which of the two it is cannot be told in advance.
pub fn effects(written: &str, place: &Place) -> Vec<Effect> {
    let whole = written.replace('\0', "");
    let path = whole.split("</arg_value").next().unwrap_or_default().trim();
    let marked = path.strip_prefix('@');
    let unmarked =
        [marked.unwrap_or(path), marked.map_or(path, |path| path.trim_start_matches('/'))];
    let mut repaired: Vec<String> = unmarked
        .iter()
        .map(|path| {
            path.strip_prefix("file://localhost").or(path.strip_prefix("file://")).unwrap_or(path)
        })
        .map(|path| percent_decode_str(path).decode_utf8_lossy().into_owned())
        .filter(|path| path != written)
        .collect();
    repaired.dedup();
    let write = |path: &String| [Effect::Write(place.path(path), Edit::Unknown), Effect::Opaque];
    repaired.iter().flat_map(write).collect()
}
