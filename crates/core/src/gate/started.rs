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

pub struct Started<'a> {
    pub harness: &'static Harness,
    arguments: &'a [OsString],
}

impl<'a> Started<'a> {
    pub fn by(program: &Path, arguments: &'a [OsString]) -> Option<Self> {
        let name = program.file_stem()?.to_str()?;
        if !LAUNCHERS.contains(&name) {
            return Some(Self { harness: harness_of(name)?, arguments });
        }
        arguments.iter().enumerate().find_map(|(at, argument)| {
            // Such as `openclaw@latest`, `@google/gemini-cli` or `bin/openclaw.mjs`.
            let last = Path::new(argument).file_name().and_then(OsStr::to_str)?;
            let harness = harness_of(last.split(['@', '.', '-']).next()?)?;
            let is_variable = argument.as_encoded_bytes().contains(&b'=');
            (!is_variable).then(|| Self { harness, arguments: &arguments[at + 1..] })
        })
    }

    /// Confining a mere client of a server would protect nothing.
    pub fn require_own_tools(&self) -> Result<()> {
        let Self { harness, arguments } = self;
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
}

fn harness_of(program: &str) -> Option<&'static Harness> {
    Harness::built_in().iter().find(|harness| harness.name.split('-').next() == Some(program))
}
