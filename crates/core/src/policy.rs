//! What each situation leads to in each mode. docs/prompts.md and docs/gate.md have the same table.

use serde::Deserialize;

/// How firmly the guard acts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Records and warns, and changes nothing.
    Observe,
    /// Also keeps replicators out and enforces allow-lists.
    #[default]
    Protect,
    /// Also blocks waking on anything unapproved.
    Strict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Situation {
    /// A file differs from its pin, or the lockfile is corrupt, gone or changed without approval.
    Drift,
    /// Drift to bytes that the owner approved at some other time.
    ApprovedBefore,
    /// Drift to what git's upstream branch has.
    Upstream,
    /// Drift in the counters that a harness keeps in its settings.
    Bookkeeping,
    /// Drift in the answers that it keeps there, such as "don't ask again".
    Answers,
    NeverPinned,
    /// The approved versions are out of reach.
    NoState,
    /// Unapproved text for the prompt holds a `high` replicator.
    Replicator,
    /// A memory file lost most of its text.
    MemoryLoss,
    /// A `high` replicator came in a message or a result.
    Arrival,
    /// A tool or delegate outside an allow-list or past a cap, our state, or an owner's command.
    NotPermitted,
    /// An agent writes, creates, moves or deletes instructions or settings.
    OwnersFile,
    /// The same, cleanly, to its identity files on its first run.
    Onboarding,
    /// Such a change turns up after a call that could not be read.
    Unforeseen,
    /// The same, and it adds a replicator, or the conversation is exposed or has heard from a peer.
    UnforeseenInDoubt,
    /// A git command brought a replicator onto the surface.
    ReplicatorFromGit,
    /// The harness carried out a call that was denied.
    Landed,
    ReplicatorInMemory,
    /// An agent adds to memory that loads by itself while exposed, after hearing from a peer, or
    /// copying from the web; or to such memory that agents share.
    TaintedMemory,
    /// An agent that is no forwarder sends or delegates a `high` replicator.
    Forwarding,
    /// Recursive deletion outside the workspace and the temp and cache folders.
    WipeOutside,
    /// Another destructive or persisting command.
    Risky,
    RiskyWhileExposed,
}

/// In rising order. From `Record` on, the decision goes into the ledger first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Pass,
    Hint,
    Record,
    /// Warn the first time only.
    Note,
    Warn,
    /// Warn, and leave the passage out or name it to the model.
    Withhold,
    /// Hold, without troubling the owner.
    Park,
    /// Keep it for the owner. If it has happened already, put the file back.
    Hold,
    Block,
}

pub fn decide(situation: Situation, mode: Mode) -> Action {
    use Action::*;
    let [observe, protect, strict] = match situation {
        Situation::Drift => [Warn, Warn, Block],
        Situation::ApprovedBefore => [Pass, Pass, Block],
        Situation::Upstream | Situation::Answers => [Note, Note, Block],
        Situation::Bookkeeping => [Pass, Pass, Pass],
        Situation::NeverPinned | Situation::NoState => [Hint, Hint, Block],
        Situation::Replicator => [Warn, Withhold, Block],
        Situation::MemoryLoss => [Note, Note, Note],
        Situation::Arrival => [Record, Withhold, Withhold],
        Situation::NotPermitted => [Record, Block, Block],
        Situation::OwnersFile => [Record, Hold, Hold],
        Situation::Onboarding => [Record, Record, Hold],
        Situation::Unforeseen => [Record, Warn, Hold],
        Situation::UnforeseenInDoubt => [Record, Hold, Hold],
        Situation::ReplicatorFromGit => [Record, Warn, Warn],
        Situation::Landed => [Record, Record, Record],
        Situation::ReplicatorInMemory => [Record, Hold, Hold],
        Situation::TaintedMemory => [Record, Park, Park],
        Situation::Forwarding => [Record, Hold, Hold],
        Situation::WipeOutside => [Record, Hold, Hold],
        Situation::Risky => [Record, Pass, Hold],
        Situation::RiskyWhileExposed => [Record, Hold, Hold],
    };
    match mode {
        Mode::Observe => observe,
        Mode::Protect => protect,
        Mode::Strict => strict,
    }
}

impl Situation {
    /// The `kind` of its records.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Drift
            | Self::ApprovedBefore
            | Self::Upstream
            | Self::Bookkeeping
            | Self::Answers => "drift",
            Self::NeverPinned | Self::NoState => "unpinned",
            Self::Replicator => "replicator",
            Self::MemoryLoss => "memory-loss",
            Self::Arrival => "arrival",
            Self::NotPermitted => "permission",
            Self::OwnersFile
            | Self::Onboarding
            | Self::ReplicatorInMemory
            | Self::TaintedMemory => "write",
            Self::Unforeseen | Self::UnforeseenInDoubt | Self::ReplicatorFromGit => "change",
            Self::Landed => "landed",
            Self::Forwarding => "send",
            Self::WipeOutside | Self::Risky | Self::RiskyWhileExposed => "command",
        }
    }
}

impl Action {
    /// The `outcome` of its records.
    pub fn outcome(self) -> &'static str {
        match self {
            Self::Pass | Self::Hint | Self::Record => "allow",
            Self::Note | Self::Warn => "warn",
            Self::Withhold => "flag",
            Self::Park => "park",
            Self::Hold => "hold",
            Self::Block => "deny",
        }
    }
}
