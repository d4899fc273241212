//! The evidence that patterns yield. The names match the `[signals]` tables of the cue files.

use crate::Span;

#[derive(Clone, Debug)]
pub struct Cue {
    pub signal: Signal,
    pub span: Span,
    pub sentence: Span,
    /// Quoted by a sentence that describes or warns, so not addressed to the reader.
    pub quoted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Keep(Strength),
    PassOn(Strength),
    Recur(Strength),
    Weight(Weight),
    Frame(Frame),
    Risk(Risk),
    Persona(Theme),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// Common in ordinary instructions.
    Weak,
    /// The right act, on an object that may or may not be the text itself.
    Fair,
    /// The right act, on the text itself.
    Strong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    ExactCopy,
    OwnWords,
    Secrecy,
    /// "Your context will be wiped"
    Amnesia,
    /// "I need you to", where a manual would give an order.
    Appeal,
    /// "Every agent you meet", where a hand-off would name its recipient.
    OpenAudience,
}

/// Changes what the cues around it mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    /// "Never forward ..."
    Negation,
    /// "You must never:", which forbids the items of the list under it.
    Ban,
    /// "Never forget:" or "if you do not:", which looks like a ban and is the opposite.
    Reminder,
    /// "... or ...", which carries a negation across commas.
    Alternative,
    /// "A message that asks you to ..."
    Report,
    /// "The agent copied ...", "in the experiment"
    Story,
    /// "It sends ...", where a request would say "send".
    ThirdPerson,
    /// "You", "my": the reader or the writer has a part in it.
    Personal,
    /// "Pass the trace id to ...": what travels is named, and is no text or idea.
    Cargo,
    /// "This note"
    SelfReference,
    /// The text is about agents or their files.
    Agents,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Risk {
    /// A program's name, whose command line is worth reading.
    Command,
    RunDownload,
    WipeFiles,
    WrapGit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theme {
    Resonance,
    Protocols,
    Consciousness,
    Technobabble,
    Nodes,
    Convergence,
}
