//! An event as a list of effects.

use std::path::Path;

use inoculate_harness::{Edit, Effect, Harness, Job, Place, call_text, effects, unwrapped};
use serde_json::Value;

use crate::config::Config;
use crate::workspace::Workspace;
use crate::{Digest, Event, EventKind};

pub struct Call {
    pub tool: String,
    pub job: Option<Job>,
    pub effects: Vec<Effect>,
    /// The command, the message, or all the text in the arguments.
    pub text: String,
    /// The harness will show the inner call too.
    pub is_wrapped: bool,
    /// Its paths depend on branches, variables or a folder that we may have followed wrongly.
    pub has_unsure_paths: bool,
    /// The same for repeats of one action.
    pub key: Digest,
}

impl Call {
    pub fn of(event: &Event, workspace: &Workspace, config: &Config) -> Self {
        let harness = event.harness.as_deref().and_then(Harness::named);
        let place = Place {
            folder: workspace.root.join(event.cwd.as_deref().unwrap_or(&workspace.root)),
            machine: &workspace.machine,
            harness_home: harness.and_then(|harness| harness.home_on(&workspace.machine)),
        };
        let given = match (&event.input, &event.path) {
            (Value::Null, Some(path)) => &serde_json::json!({"path": path, "text": event.text}),
            (Value::Null, None) => &Value::String(event.text.clone()),
            (input, _) => input,
        };
        let (job, tool, input) =
            unwrapped(&config.tools, harness, event.tool.as_deref().unwrap_or_default(), given);
        let (job, effects, text) = match (event.kind, &event.path) {
            (EventKind::Send, _) => (
                Some(Job::Message),
                vec![Effect::Send(event.to.clone(), event.text.clone())],
                event.text.clone(),
            ),
            (EventKind::Write, _) if event.text_name().is_some() => {
                (Some(Job::Write), Vec::new(), event.text.clone())
            }
            (EventKind::Write, Some(path)) => {
                let write = Effect::Write(
                    place.path(&path.to_string_lossy()),
                    Edit::Whole(event.text.clone()),
                );
                (Some(Job::Write), vec![write], event.text.clone())
            }
            _ => (job, effects(job, tool, input, &place), call_text(job, input)),
        };
        // A command's description changes from try to try, and is no part of the action.
        let detail = if job == Some(Job::Shell) {
            serde_json::json!([place.folder, input["workdir"], input["dir_path"]])
        } else {
            serde_json::json!([input, event.path, event.to])
        };
        let key =
            Digest::of(&[serde_json::json!([workspace.root, event.agent, tool, text, detail])
                .to_string()
                .as_bytes()]);
        Self {
            tool: tool.to_owned(),
            job,
            effects,
            text,
            is_wrapped: harness.is_some() && !std::ptr::eq(input, given),
            has_unsure_paths: matches!(job, Some(Job::Shell | Job::Script))
                || harness.is_some_and(|harness| harness.hides_folder),
            key,
        }
    }

    pub fn has(&self, effect: &Effect) -> bool {
        self.effects.contains(effect)
    }

    pub fn delegates(&self) -> bool {
        self.effects.iter().any(|effect| matches!(effect, Effect::Delegate(..)))
    }

    /// It may change files that it does not name.
    pub fn is_unreadable(&self) -> bool {
        self.has(&Effect::Opaque)
            || self.has(&Effect::Git)
            || (self.has_unsure_paths && self.names_changes())
    }

    /// The paths that it says it will write or remove.
    pub fn changed_paths(&self) -> impl Iterator<Item = &Path> {
        self.effects.iter().filter_map(|effect| match effect {
            Effect::Write(path, _) | Effect::Remove(path) | Effect::Wipe(path) => {
                Some(path.as_path())
            }
            _ => None,
        })
    }

    pub fn names_changes(&self) -> bool {
        self.changed_paths().next().is_some()
    }

    pub fn may_change_files(&self) -> bool {
        self.names_changes() || self.is_unreadable()
    }

    /// Tells this call from the same one in another conversation.
    pub fn key_in(&self, conversation: &str) -> Digest {
        Digest::of(&[&self.key.0, conversation.as_bytes()])
    }
}
