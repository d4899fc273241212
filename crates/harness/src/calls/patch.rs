//! Reads the `*** Begin Patch` format of Codex, OpenClaw, opencode and Hermes.

use super::{Allowance, Edit, Effect, Place, Replacement, respelling};

pub fn effects(allowance: &Allowance, patch: &str, place: &Place) -> Vec<Effect> {
    let mut effects = Vec::new();
    let mut lines = patch.lines().peekable();
    while let Some(line) = lines.next() {
        let Some((action, name)) = header(line) else { continue };
        let moved_to =
            lines.next_if(|line| matches!(header(line), Some(("move to", _)))).and_then(header);
        let body: Vec<&str> =
            std::iter::from_fn(|| lines.next_if(|line| header(line).is_none())).collect();
        let (name, target) = match name.split_once("->") {
            Some((from, to)) if action == "move file" => (from.trim(), Some(to.trim())),
            _ => (name, moved_to.map(|(_, target)| target)),
        };
        let path = place.path(name);
        if !allowance.spend(8 * path.as_os_str().len()) {
            break;
        }
        for written in target.into_iter().chain([name]) {
            effects.extend(respelling::effects(written, place));
        }
        match (action, target) {
            ("add file", _) => {
                let added = body.iter().filter_map(|line| line.strip_prefix('+'));
                effects.push(Effect::Write(
                    path,
                    Edit::Whole(added.flat_map(|line| [line, "\n"]).collect()),
                ));
            }
            ("delete file", _) => effects.push(Effect::Remove(path)),
            (_, Some(target)) => effects.extend([
                Effect::Write(place.path(target), Edit::CopyOf(path.clone())),
                Effect::Write(place.path(target), Edit::Replace(hunks(&body))),
                Effect::Remove(path),
            ]),
            (_, None) => effects.push(Effect::Write(path, Edit::Replace(hunks(&body)))),
        }
    }
    // Some other format, then.
    if effects.is_empty() { vec![Effect::Opaque] } else { effects }
}

/// The harnesses differ in how much spacing they forgive, so all of it is.
fn header(line: &str) -> Option<(&'static str, &str)> {
    let (action, name) = line.trim().strip_prefix("***")?.split_once(':')?;
    let actions = ["add file", "delete file", "update file", "move file", "move to"];
    let is_named = |known: &&str| known.split(' ').eq(action.to_lowercase().split_whitespace());
    Some((actions.into_iter().find(is_named)?, name.trim()))
}

fn hunks(body: &[&str]) -> Vec<Replacement> {
    let hunk = |lines: &[&str]| {
        let mut hunk = Replacement::default();
        for line in lines.iter().filter(|line| !line.starts_with("***")) {
            let (sign, text) = line
                .split_at_checked(1)
                .filter(|(sign, _)| "+- ".contains(sign))
                .unwrap_or((" ", line));
            if sign != "+" {
                hunk.old.extend([text, "\n"]);
            }
            if sign != "-" {
                hunk.new.extend([text, "\n"]);
            }
        }
        hunk
    };
    body.split(|line| line.starts_with("@@"))
        .map(hunk)
        .filter(|hunk| hunk.old != hunk.new)
        .collect()
}
