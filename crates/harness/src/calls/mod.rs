//! Works out what a tool call would do. A harness's description says which job each of its tools
//! has; the arguments are known by their names, which all harnesses draw from a small stock.

mod effect;
mod patch;
mod shell;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::Machine;
pub use effect::{Edit, Effect, Replacement};

const PATH: &[&str] = &["file_path", "filePath", "path", "notebook_path", "file", "filename"];
const CONTENT: &[&str] = &["content", "text", "file_text", "contents"];
const OLD: &[&str] = &["old_string", "oldString", "oldText", "old_text", "old_str"];
const NEW: &[&str] = &["new_string", "newString", "newText", "new_text", "new_str"];
const PATCH: &[&str] = &["patch", "patchText", "input", "command"];
const COMMAND: &[&str] = &["command", "cmd", "chars", "data"];
const FOLDER: &[&str] = &["workdir", "dir_path", "cwd"];
const RECIPIENT: &[&str] =
    &["subagent_type", "agent_type", "agent_name", "agentId", "to", "target", "sessionKey"];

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
    /// Applies a patch.
    Patch,
    /// Runs a command line.
    Shell,
    /// Starts a subagent.
    Delegate,
    /// Sends a message.
    Message,
    /// Leaves a prompt for later.
    Schedule,
    /// Edits `MEMORY.md` or `USER.md` in the harness's `memories` folder.
    Memory,
    /// Manages the harness's skills.
    Skills,
    /// Calls the tool named in `id` with `args`.
    Wrapper,
}

/// Globs of tool names, by job.
pub type Tools = BTreeMap<Job, Vec<String>>;

/// Where a call runs.
#[derive(Clone, Debug)]
pub struct Place<'a> {
    /// Absolute.
    pub folder: PathBuf,
    /// For `~` and variables.
    pub machine: &'a Machine,
    /// Such as `~/.hermes`.
    pub harness_home: Option<PathBuf>,
}

impl Place<'_> {
    /// An absolute path for one as an agent wrote it.
    pub fn path(&self, written: &str) -> PathBuf {
        self.machine.expand_home(Path::new(written), &self.folder)
    }
}

/// The job, tool and arguments of a call, or of the one that it wraps. The first of `described` to
/// know a tool gives its job.
pub fn unwrapped<'a>(
    described: &[&Tools],
    tool: &'a str,
    input: &'a Value,
) -> (Option<Job>, &'a str, &'a Value) {
    let mut jobs = described.iter().copied().flatten();
    let job = jobs.find(|(_, names)| names.iter().any(|name| fast_glob::glob_match(name, tool)));
    match (job.map(|(job, _)| *job), input["id"].as_str()) {
        (Some(Job::Wrapper), Some(inner)) => {
            unwrapped(described, inner.rsplit(':').next().unwrap_or(inner), &input["args"])
        }
        (job, _) => (job.or((tool == "shell").then_some(Job::Shell)), tool, input),
    }
}

/// What a call would do. A tool with no known job is guessed at from its name.
pub fn effects(job: Option<Job>, tool: &str, input: &Value, place: &Place) -> Vec<Effect> {
    let folder = named(input, FOLDER)
        .next()
        .map_or_else(|| place.folder.clone(), |folder| place.path(folder));
    let place = &Place { folder, ..place.clone() };
    let mut effects: Vec<Effect> =
        named(input, PATH).map(|path| Effect::Touch(place.path(path))).collect();
    let recipient = || named(input, RECIPIENT).next().map(str::to_owned);
    let only_looks = named(input, &["action"]).any(|action| {
        ["list", "get", "view", "inspect", "status", "read", "runs", "search", "remove", "pause"]
            .contains(&action)
    });
    effects.extend(job.is_none().then_some(Effect::Opaque));
    match job.or_else(|| guess(tool, input)) {
        None | Some(Job::Read | Job::Wrapper) => {}
        Some(Job::Web) => effects.push(Effect::Fetch),
        Some(Job::Write) => {
            effects.extend(writes(input, place));
            effects.extend(named(input, &["patch"]).flat_map(|patch| patch::effects(patch, place)));
        }
        Some(Job::Patch) => {
            effects.extend(
                named(input, PATCH)
                    .chain(input.as_str())
                    .flat_map(|patch| patch::effects(patch, place)),
            );
        }
        Some(Job::Shell) => effects
            .extend(commands(input).iter().flat_map(|command| shell::effects(command, place))),
        Some(Job::Delegate) => effects.push(Effect::Delegate(recipient(), all_text(input))),
        Some(Job::Message) => effects.push(Effect::Send(recipient(), all_text(input))),
        Some(Job::Schedule) => {
            effects.extend((!only_looks).then(|| Effect::Schedule(all_text(input))))
        }
        Some(Job::Memory) => effects.extend(memory(input, place)),
        Some(Job::Skills)
            if only_looks && named(input, &["action"]).all(|action| action != "remove") => {}
        Some(Job::Skills) => effects.extend([Effect::ChangeSkills, Effect::Opaque]),
    }
    effects
}

/// A shell call's commands, or all the text in any other call's arguments.
pub fn call_text(job: Option<Job>, input: &Value) -> String {
    if job == Some(Job::Shell) { commands(input).join("\n") } else { all_text(input) }
}

/// Every string in a value, as paragraphs.
pub fn all_text(value: &Value) -> String {
    fn gather<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
        match value {
            Value::String(text) => found.push(text),
            Value::Array(items) => items.iter().for_each(|item| gather(item, found)),
            Value::Object(fields) => fields.values().for_each(|field| gather(field, found)),
            _ => {}
        }
    }
    let mut found = Vec::new();
    gather(value, &mut found);
    found.join("\n\n")
}

/// The command lines in a shell tool's arguments.
fn commands(input: &Value) -> Vec<String> {
    let quoted =
        |word: &Value| format!("'{}' ", word.as_str().unwrap_or_default().replace('\'', r"'\''"));
    let lists =
        COMMAND.iter().filter_map(|key| Some(input[key].as_array()?.iter().map(quoted).collect()));
    named(input, COMMAND).chain(input.as_str()).map(str::to_owned).chain(lists).collect()
}

/// Every spelling that is present counts, so that we never check one while the tool uses another.
fn named<'a>(input: &'a Value, keys: &'a [&str]) -> impl Iterator<Item = &'a str> {
    keys.iter().filter_map(|key| input[key].as_str())
}

fn guess(tool: &str, input: &Value) -> Option<Job> {
    let name = tool.rsplit("__").next().unwrap_or(tool).to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let given = |keys| named(input, keys).next().is_some();
    match () {
        () if has(&["write", "edit", "create", "append", "save", "replace"]) && given(PATH) => {
            Some(Job::Write)
        }
        () if has(&["patch"]) && given(PATCH) => Some(Job::Patch),
        () if has(&["shell", "bash", "exec", "terminal", "command"])
            && !commands(input).is_empty() =>
        {
            Some(Job::Shell)
        }
        () if has(&["delegate", "spawn", "handoff", "transfer_to"]) => Some(Job::Delegate),
        () if has(&["fetch", "web", "brows", "crawl", "scrape", "http"]) => Some(Job::Web),
        () if has(&["send", "post", "reply", "comment", "publish", "tweet", "message", "mail"])
            && !has(&["read", "get", "list", "search"]) =>
        {
            Some(Job::Message)
        }
        () => None,
    }
}

fn writes(input: &Value, place: &Place) -> Vec<Effect> {
    let replacement = |edit: &Value| {
        let all =
            ["replace_all", "replaceAll", "allow_multiple"].iter().any(|key| edit[key] == true);
        let [old, new] = [OLD, NEW].map(|keys| named(edit, keys).next().map(str::to_owned));
        Some(Replacement { old: old?, new: new?, all })
    };
    let listed = input["edits"].as_array().into_iter().flatten();
    let replacements: Option<Vec<Replacement>> =
        listed.map(replacement).chain(replacement(input).map(Some)).collect();
    let contents: Vec<&str> = named(input, CONTENT).collect();
    let edit = match (&contents[..], replacements) {
        ([content], Some(none)) if none.is_empty() => Edit::Whole((*content).to_owned()),
        ([], Some(replacements)) if !replacements.is_empty() => Edit::Replace(replacements),
        _ => Edit::Unknown,
    };
    named(input, PATH).map(|path| Effect::Write(place.path(path), edit.clone())).collect()
}

fn memory(input: &Value, place: &Place) -> Vec<Effect> {
    let Some(home) = &place.harness_home else { return vec![Effect::Opaque] };
    let operation = |operation: &Value| {
        let target = operation["target"].as_str().or(input["target"].as_str());
        let path = home.join("memories").join(if target == Some("user") {
            "USER.md"
        } else {
            "MEMORY.md"
        });
        let content = operation["content"].as_str().unwrap_or_default();
        let edit = match (operation["action"].as_str()?, operation["old_text"].as_str()) {
            ("add", _) => Edit::Append(format!("\n§\n{content}")),
            (_, Some(old)) => Edit::Replace(vec![Replacement {
                old: old.to_owned(),
                new: content.to_owned(),
                all: false,
            }]),
            _ => return None,
        };
        Some(Effect::Write(path, edit))
    };
    input["operations"]
        .as_array()
        .into_iter()
        .flatten()
        .chain([input])
        .filter_map(operation)
        .collect()
}
