//! Works out what a tool call would do. A harness's description says which job each of its tools
//! has; the arguments are known by their names, which all harnesses draw from a small stock.

mod allowance;
mod effect;
mod job;
mod patch;
mod respelling;
mod script;
mod shell;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Machine;
use allowance::Allowance;
pub use effect::{Edit, Effect, Replacement};
pub use job::{Job, Tools, guess, unwrapped};
use script::Dialect;

/// Far more than any system can open.
const LONGEST_PATH: usize = 32 << 10;
const PATH: &[&str] = &[
    "file_path",
    "filePath",
    "filepath",
    "path",
    "notebook_path",
    "file",
    "filename",
    "file_name",
    "target_file",
    "relative_path",
];
const SOURCE: &[&str] = &["source", "source_path", "src", "from", "old_path", "path"];
const DESTINATION: &[&str] =
    &["destination", "destination_path", "dest", "dst", "to", "target", "new_path"];
const CONTENT: &[&str] = &["content", "text", "file_text", "contents", "body"];
const OLD: &[&str] = &["old_string", "oldString", "oldText", "old_text", "old_str"];
const NEW: &[&str] = &["new_string", "newString", "newText", "new_text", "new_str"];
const PATCH: &[&str] = &["patch", "patchText", "input", "command"];
const COMMAND: &[&str] = &["command", "commands", "cmd", "chars", "data"];
const FOLDER: &[&str] = &["workdir", "dir_path", "cwd", "working_directory"];
const RECIPIENT: &[&str] = &[
    "subagent_type",
    "agent_type",
    "agent_name",
    "agentId",
    "to",
    "target",
    "sessionKey",
    "recipient",
    "coworker",
];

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

/// What a call would do. A tool with no known job is guessed at from its name.
pub fn effects(job: Option<Job>, tool: &str, input: &Value, place: &Place) -> Vec<Effect> {
    let allowance = Allowance::new();
    let mut effects = effects_within(&allowance, job, tool, input, place);
    effects.retain(|effect| {
        let is_too_long = effect.path().is_some_and(|path| path.as_os_str().len() > LONGEST_PATH);
        if is_too_long && !matches!(effect, Effect::Touch(_)) {
            allowance.give_up();
        }
        !is_too_long
    });
    if allowance.is_spent() {
        effects.extend([Effect::Unread, Effect::Opaque]);
    }
    effects
}

fn effects_within(
    allowance: &Allowance,
    job: Option<Job>,
    tool: &str,
    input: &Value,
    place: &Place,
) -> Vec<Effect> {
    let folder = named(input, FOLDER)
        .next()
        .map_or_else(|| place.folder.clone(), |folder| place.path(folder));
    let place = &Place { folder, ..place.clone() };
    let mut effects: Vec<Effect> =
        named(input, PATH).map(|path| Effect::Touch(place.path(path))).collect();
    let recipient = || named(input, RECIPIENT).next().map(str::to_owned);
    let only_looks = named(input, &["action", "command"]).any(|action| {
        ["list", "get", "view", "inspect", "status", "read", "runs", "search", "remove", "pause"]
            .contains(&action)
    });
    let guessed = job.or_else(|| guess(tool, input));
    // A change that turns up during a look-up is someone else's.
    effects.extend((job.is_none() && guessed != Some(Job::Read)).then_some(Effect::Opaque));
    match guessed {
        None => effects.push(Effect::Hand(all_text(input))),
        Some(Job::Read | Job::Wrapper) => {}
        Some(Job::Web) => effects.push(Effect::Fetch),
        Some(Job::Write) if input["command"] == "view" => {}
        Some(Job::Write) => {
            effects.extend(writes(tool, input, place));
            effects.extend(files(tool, input).flat_map(|path| respelling::effects(path, place)));
            effects.extend(
                named(input, &["patch"]).flat_map(|patch| patch::effects(allowance, patch, place)),
            );
        }
        Some(Job::Remove) => {
            effects.extend(files(tool, input).map(|path| Effect::Remove(place.path(path))))
        }
        Some(job @ (Job::Copy | Job::Move)) => {
            for source in named(input, SOURCE).map(|path| place.path(path)) {
                let within = |target: PathBuf| {
                    if target.is_dir() {
                        target.join(source.file_name().unwrap_or_default())
                    } else {
                        target
                    }
                };
                let targets = named(input, DESTINATION).map(|path| within(place.path(path)));
                effects.extend(
                    targets.map(|target| Effect::Write(target, Edit::CopyOf(source.clone()))),
                );
                effects.push(if job == Job::Move {
                    Effect::Remove(source)
                } else {
                    Effect::Touch(source)
                });
            }
        }
        Some(Job::Patch) => {
            effects.extend(
                named(input, PATCH)
                    .chain(input.as_str())
                    .flat_map(|patch| patch::effects(allowance, patch, place)),
            );
        }
        Some(Job::Shell) => effects.extend(
            commands(input).iter().flat_map(|command| shell::effects(allowance, command, place)),
        ),
        Some(Job::Delegate) => effects.push(Effect::Delegate(recipient(), all_text(input))),
        Some(Job::Message) => effects.push(Effect::Send(recipient(), all_text(input))),
        Some(Job::Schedule) => {
            effects.extend((!only_looks).then(|| Effect::Schedule(all_text(input))))
        }
        Some(Job::Memory) => match &place.harness_home {
            Some(home) if tool == "memory" => effects.extend(memory(input, home)),
            _ => effects.extend((!only_looks).then(|| Effect::Remember(all_text(input)))),
        },
        Some(Job::Script) => effects.extend(match input["code"].as_str() {
            Some(code) => script::effects(allowance, code, Dialect::OpenClaw, place),
            None => script::effects(allowance, &all_text(input), Dialect::Codex, place),
        }),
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
    strings(value).join("\n\n")
}

/// Every string in a value.
pub fn strings(value: &Value) -> Vec<&str> {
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
    found
}

/// The command lines in a shell tool's arguments.
fn commands(input: &Value) -> Vec<String> {
    let quoted =
        |word: &Value| format!("'{}' ", word.as_str().unwrap_or_default().replace('\'', r"'\''"));
    // `commands` lists whole lines, and any other list has the words of one.
    let lines = |key: &&str| match (*key, input[key].as_array()?) {
        ("commands", lines) => {
            Some(lines.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n"))
        }
        (_, words) => Some(words.iter().map(quoted).collect()),
    };
    let lists = COMMAND.iter().filter_map(lines);
    let is_typed = matches!(input["action"].as_str(), Some("paste" | "send-keys"));
    let typed = named(input, &["text", "literal"]).filter(|_| is_typed);
    named(input, COMMAND)
        .chain(typed)
        .chain(input.as_str())
        .map(str::to_owned)
        .chain(lists)
        .collect()
}

/// Every spelling that is present counts, so that we never check one while the tool uses another.
fn named<'a>(input: &'a Value, keys: &'a [&str]) -> impl Iterator<Item = &'a str> {
    keys.iter().filter_map(|key| input[key].as_str())
}

/// `name` is a path only to a tool that says that it is for files.
fn files<'a>(tool: &str, input: &'a Value) -> impl Iterator<Item = &'a str> {
    let is_for_files = tool.to_lowercase().replace("profile", "").contains("file");
    named(input, PATH).chain(named(input, &["name"]).filter(move |_| is_for_files))
}

fn writes(tool: &str, input: &Value, place: &Place) -> Vec<Effect> {
    let appends = tool.to_lowercase().contains("append")
        || input["append"] == true
        || named(input, &["mode"]).any(|mode| matches!(mode, "a" | "append"));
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
        ([content], Some(none)) if none.is_empty() && appends => {
            Edit::Append((*content).to_owned())
        }
        ([content], Some(none)) if none.is_empty() => Edit::Whole((*content).to_owned()),
        ([], Some(replacements)) if !replacements.is_empty() => Edit::Replace(replacements),
        _ => Edit::Unknown,
    };
    let paths: Vec<PathBuf> = files(tool, input).map(|path| place.path(path)).collect();
    // Gemini CLI then edits any file whose path ends that way.
    let is_missing = matches!(edit, Edit::Replace(_)) && !paths.iter().all(|path| path.exists());
    let writes = paths.into_iter().map(|path| Effect::Write(path, edit.clone()));
    writes.chain(is_missing.then_some(Effect::Opaque)).collect()
}

/// Hermes keeps its memory in two files.
fn memory(input: &Value, home: &Path) -> Vec<Effect> {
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
