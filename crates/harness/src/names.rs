//! What a name says, when the files and agents behind it are not there to look at.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use crate::hooks::HOOKED;
use crate::{Harness, Kind};

/// Whether some harness would load a file of this name as instructions or memory.
pub fn looks_like_surface(path: &str) -> bool {
    static GLOBS: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
        let sources = Harness::built_in().iter().flat_map(|harness| &harness.files);
        let templates =
            sources.filter(|source| source.kind != Kind::Settings).flat_map(|source| &source.paths);
        // What follows the last folder that only a machine could fill in.
        let tails = templates.filter_map(|template| template.rsplit(['}', '~']).next());
        let named = tails.map(|tail| tail.trim_start_matches('/')).filter(|tail| {
            tail.contains('.') && (!tail.starts_with('*') || tail.contains(char::is_uppercase))
        });
        named.map(|tail| format!("**/{tail}")).collect()
    });
    let path = path.replace('\\', "/");
    GLOBS.iter().any(|glob| fast_glob::glob_match(glob, path.trim_start_matches('/')))
}

/// A coding client is one program in many projects, and a different agent in each.
pub fn agent_name(agent: &str, folder: &Path) -> String {
    let works_in_projects = HOOKED.contains(&agent) && !["openclaw", "hermes"].contains(&agent);
    if works_in_projects && folder.is_absolute() {
        format!("{agent}:{}", folder.display())
    } else {
        sender_name(agent).to_owned()
    }
}

/// OpenClaw names its agents by session keys, such as `agent:main:telegram:group:7`.
pub fn sender_name(sender: &str) -> &str {
    let id = sender.strip_prefix("agent:").and_then(|rest| rest.split_once(':'));
    id.filter(|(_, rest)| !rest.starts_with("subagent:")).map_or(sender, |(id, _)| id)
}
