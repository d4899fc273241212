//! Assembles a system prompt from the very bytes that were checked.

pub(crate) mod boundary;
pub(crate) mod wording;

use std::path::{Path, PathBuf};

use inoculate_detect::{Document, Span};
use inoculate_harness::Kind;

use crate::gate::Arrival;
use crate::guard::Waking;
use crate::pins::{Baseline, Item, texts};
use crate::policy::Action;
use crate::{Conversation, Origin, Result, Untrusted};

/// The parts of a system prompt: its program's own words first, then files and named texts in order, then
/// context, then the warning.
#[derive(Debug)]
#[must_use]
pub struct PromptBuilder<'a> {
    conversation: &'a Conversation,
    instructions: Vec<Item>,
    files: Vec<(PathBuf, Option<Document>)>,
    context: Vec<(Untrusted, Item)>,
}

/// An assembled system prompt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prompt {
    /// For the model.
    pub text: String,
    /// For the owner: show or log them.
    pub warnings: Vec<String>,
}

impl<'a> PromptBuilder<'a> {
    pub(crate) fn new(conversation: &'a Conversation) -> Self {
        Self { conversation, instructions: Vec::new(), files: Vec::new(), context: Vec::new() }
    }

    /// Adds instructions that are part of the program. They are scanned, and need no pin.
    pub fn instructions(mut self, text: impl Into<String>) -> Self {
        let name = format!("the instructions of {}", self.conversation.agent());
        self.instructions.push(Item::new(
            name,
            Kind::default(),
            Ok(Some(Document::from(text.into()).into())),
        ));
        self
    }

    /// Adds a text that the program keeps, as in a database row. It is memory, unless
    /// [`crate::Guard::pin_text`] has pinned its name.
    pub fn text(self, name: &str, text: impl Into<Vec<u8>>) -> Self {
        self.file_as_read(texts::full_name(name), text)
    }

    /// Adds a file of instructions or memory, relative to the workspace.
    pub fn file(mut self, path: impl AsRef<Path>) -> Self {
        self.files.push((path.as_ref().to_owned(), None));
        self
    }

    /// Adds a file that the caller has read already. These bytes are checked, and not the file.
    pub fn file_as_read(mut self, path: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> Self {
        self.files.push((path.as_ref().to_owned(), Some(Document::decode(bytes.into()))));
        self
    }

    /// Adds text that nobody has approved, inside a boundary.
    pub fn context(mut self, kind: Untrusted, source: &str, text: impl Into<Vec<u8>>) -> Self {
        let content = Ok(Some(Document::decode(text.into()).into()));
        self.context.push((kind, Item::new(source.to_owned(), Kind::default(), content)));
        self
    }

    /// Checks the parts, records what is wrong, and joins them. Fails with [`crate::Error::Blocked`] if
    /// the agent may not wake.
    pub fn assemble(self) -> Result<Prompt> {
        let workspace = self.conversation.guard.workspace();
        let (kinds, mut context): (Vec<Untrusted>, Vec<Item>) = self.context.into_iter().unzip();
        context.extend(self.instructions);
        let file_count = self.files.len();
        let gather = |baseline: &Baseline| {
            let item =
                |(path, given): (PathBuf, _)| Item::for_prompt(workspace, baseline, &path, given);
            Ok(Waking { files: self.files.into_iter().map(item).collect::<Result<_>>()?, context })
        };
        let woken = self.conversation.wake(gather)?;

        let warning = woken.config.warning();
        let injected = |item: &Item| {
            let withheld = woken.concerns.iter().filter(|concern| {
                concern.action == Action::Withhold
                    && concern.name == item.name
                    && concern.digest == item.digest
            });
            let text = item.document().map_or("", Document::text);
            without(text, withheld.map(|concern| concern.span.clone()))
        };
        let mut sections: Vec<String> = Vec::new();
        let (context, instructions) = woken.waking.context.split_at(kinds.len());
        for item in instructions.iter().chain(&woken.waking.files[..file_count]) {
            let text = injected(item);
            // A copy on a line of its own gives way to the one at the end.
            let lines = text.split_inclusive('\n').filter(|line| line.trim() != warning);
            let text = if text.contains(warning) { lines.collect() } else { text };
            sections.push(boundary::defanged(text.trim_end()).into_owned());
        }
        let mut heard = Vec::new();
        for (kind, item) in kinds.into_iter().zip(context) {
            let text = injected(item);
            sections.push(boundary::wrap(kind, &item.name, text.trim_end()));
            if kind.origin() != Origin::Tool {
                heard.push(
                    Arrival::new(kind.origin(), &item.name, text.into()).heard(&woken.config, None),
                );
            }
        }
        self.conversation.remember(heard)?;
        sections.retain(|section| !section.is_empty());
        sections.push(warning.to_owned());
        Ok(Prompt { text: sections.join("\n\n") + "\n", warnings: woken.warnings })
    }
}

/// `spans` start in text order, and may overlap.
fn without(text: &str, spans: impl Iterator<Item = Span>) -> String {
    let (mut kept, mut done) = (String::with_capacity(text.len()), 0);
    for span in spans {
        if span.start >= done {
            kept.extend([&text[done..span.start], wording::LEFT_OUT]);
        }
        done = done.max(span.end + usize::from(text[span.end..].starts_with(['.', '!', '?'])));
    }
    kept + &text[done..]
}
