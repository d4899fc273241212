//! Which harness a command starts, and whether that runs its own tools.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use inoculate_harness::Harness;

use crate::{Error, Result};

/// Programs that start another, which is named among their arguments.
const LAUNCHERS: [&str; 17] = [
    "bun", "bunx", "env", "mise", "nice", "node", "nohup", "npm", "npx", "pipx", "pnpm", "pnpx",
    "setsid", "timeout", "uv", "uvx", "yarn",
];

/// Also for a package or script, such as `openclaw@latest` or `bin/openclaw.mjs`.
pub fn is_program_of(harness: &Harness, program: &Path) -> bool {
    harness.name.split('-').next() == stem(program)
}

fn stem(program: &Path) -> Option<&str> {
    program.file_stem().and_then(OsStr::to_str)?.split('@').next()
}

fn started<'a>(
    program: &Path,
    arguments: &'a [OsString],
) -> Option<(&'static Harness, &'a [OsString])> {
    let harness_of =
        |program: &Path| Harness::built_in().iter().find(|harness| is_program_of(harness, program));
    if !LAUNCHERS.contains(&stem(program)?) {
        return Some((harness_of(program)?, arguments));
    }
    let mut words =
        arguments.iter().enumerate().filter(|(_, word)| !word.as_encoded_bytes().contains(&b'='));
    words.find_map(|(at, word)| Some((harness_of(word.as_ref())?, &arguments[at + 1..])))
}

/// Confining a mere client of a server would protect nothing.
pub fn require_own_tools(program: &Path, arguments: &[OsString]) -> Result<()> {
    let Some((harness, arguments)) = started(program, arguments) else { return Ok(()) };
    let Some(usual) = harness.runs_tools_with.first() else { return Ok(()) };
    let is_given = |form: &String| {
        let words: Vec<&str> = form.trim_end_matches(" *").split(' ').collect();
        arguments.windows(words.len()).enumerate().any(|(start, given)| {
            let next = arguments.get(start + words.len());
            given == words
                && (form.ends_with('*')
                    || next.is_none_or(|next| next.as_encoded_bytes().starts_with(b"-")))
        })
    };
    if harness.runs_tools_with.iter().any(is_given) {
        return Ok(());
    }
    let name = &harness.name;
    Err(Error::Denied(format!(
        "nothing was run, because this command leaves the tools to a server outside the sandbox; \
             confine that with `inoculate run -- {name} {usual}`, and start its clients as usual"
    )))
}
