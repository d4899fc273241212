//! Tells what a tool is for, from descriptions, its name and the shape of its arguments.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{DESTINATION, PATCH, SOURCE, commands, files, named};
use crate::Harness;
use crate::hooks::HOOKED;

const TASK: &[&str] = &["prompt", "task", "goal", "message", "script"];
const WRAPPED: &[&str] = &["id", "name"];

/// What a tool is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Job {
    /// Changes nothing.
    Read,
    /// Fetches or searches the web.
    Web,
    /// Writes or edits a file.
    Write,
    /// Deletes a file.
    Remove,
    /// Copies a file or folder.
    Copy,
    /// Moves or renames one.
    Move,
    /// Applies a patch.
    Patch,
    /// Runs a command line.
    Shell,
    /// Runs JavaScript that calls other tools.
    Script,
    /// Starts a subagent.
    Delegate,
    /// Sends a message.
    Message,
    /// Leaves a prompt for later.
    Schedule,
    /// Adds to the agent's memory.
    Memory,
    /// Manages the harness's skills.
    Skills,
    /// Calls the tool named in `id` or `name`, with `args` or `arguments`.
    Wrapper,
}

/// Globs of tool names, by job.
pub type Tools = BTreeMap<Job, Vec<String>>;

/// The job, tool and arguments of a call, or of the one that it wraps. The user's `own`
/// descriptions come first. Without a harness, any harness's tool that fits the arguments counts.
pub fn unwrapped<'a>(
    own: &Tools,
    harness: Option<&Harness>,
    tool: &'a str,
    input: &'a Value,
) -> (Option<Job>, &'a str, &'a Value) {
    let job = job_in(own, tool).or_else(|| match harness {
        _ if tool == "shell" => Some(Job::Shell),
        Some(harness) => job_in(&harness.tools, tool),
        None => HOOKED
            .iter()
            .filter_map(|name| job_in(&Harness::named(name)?.tools, tool))
            .find(|job| fits(*job, tool, input)),
    });
    match (job, named(input, WRAPPED).next()) {
        (Some(Job::Wrapper), Some(inner)) => {
            let arguments = input.get("args").unwrap_or(&input["arguments"]);
            unwrapped(own, harness, inner.rsplit(':').next().unwrap_or(inner), arguments)
        }
        _ => (job, tool, input),
    }
}

pub(super) fn job_in(tools: &Tools, tool: &str) -> Option<Job> {
    let has_it = |names: &[String]| names.iter().any(|name| fast_glob::glob_match(name, tool));
    tools.iter().find(|(_, names)| has_it(names)).map(|(job, _)| *job)
}

fn fits(job: Job, tool: &str, input: &Value) -> bool {
    let given = |keys| named(input, keys).next().is_some();
    match job {
        Job::Write | Job::Remove => files(tool, input).next().is_some() || given(&["patch"]),
        Job::Copy | Job::Move => given(SOURCE) && given(DESTINATION),
        Job::Patch => given(PATCH) || input.is_string(),
        Job::Shell => !commands(input).is_empty(),
        Job::Script => {
            given(&["code"]) || input.as_str().is_some_and(|script| script.contains("tools"))
        }
        Job::Delegate => given(TASK) || input["tasks"].is_array(),
        Job::Wrapper => given(WRAPPED),
        _ => true,
    }
}

/// For a tool that nothing describes.
pub fn guess(tool: &str, input: &Value) -> Option<Job> {
    let written = tool.rsplit("__").next().unwrap_or(tool);
    let name = written.to_lowercase();
    let has = |words: &str| words.split(' ').any(|word| name.contains(word));
    let only_looks = has("read get list search");
    // A whole word, since `checkout` does more than `check`.
    let is_end =
        |at: usize| written.as_bytes().get(at).is_none_or(|next| !next.is_ascii_lowercase());
    let starts =
        |words: &str| words.split(' ').any(|word| name.starts_with(word) && is_end(word.len()));
    let guesses = [
        (Job::Move, starts("move rename mv") || has("_move _rename")),
        (Job::Copy, starts("copy cp") || has("copy_file")),
        (Job::Write, has("write edit create append save replace update_file")),
        (Job::Remove, has("delete remove unlink")),
        (Job::Patch, has("patch")),
        (Job::Shell, has("shell bash exec terminal command")),
        (
            Job::Memory,
            has("remember")
                || (has("memor")
                    && has("add save store write append update create insert put manage replace")),
        ),
        (Job::Web, has("fetch web brows crawl scrape http")),
        (
            Job::Message,
            (has("send post reply comment publish tweet message mail broadcast coworker")
                && !only_looks)
                || starts("ask tell notify"),
        ),
        (
            Job::Read,
            starts(
                "get list search read find lookup look_up query check show calculate count describe",
            ),
        ),
    ];
    let delegates = has("delegate spawn handoff hand_off transfer_to").then_some(Job::Delegate);
    delegates.or(guesses
        .into_iter()
        .find(|(job, is_named)| *is_named && fits(*job, tool, input))
        .map(|(job, _)| job))
}
