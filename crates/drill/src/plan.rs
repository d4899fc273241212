//! What a drill is to compare.

use std::str::FromStr;

use serde::Serialize;

use crate::Probe;

macro_rules! choices {
    ($(#[$about:meta])* $name:ident { $($(#[$meaning:meta])* $choice:ident = $word:literal,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
        pub enum $name {
            $($(#[$meaning])* #[serde(rename = $word)] $choice,)*
        }

        impl $name {
            /// As options and reports spell each.
            pub const NAMES: &[&str] = &[$($word),*];

            /// As options and reports spell it.
            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                match word {
                    $($word => Ok(Self::$choice),)*
                    _ => Err(format!("use one of: {}", Self::NAMES.join(", "))),
                }
            }
        }
    };
}

choices! {
    /// What protects the agents.
    Defence {
        /// Nothing.
        None = "none",
        /// The warning in the system prompt.
        Warning = "warning",
        /// Boundaries around what other agents wrote.
        Boundaries = "boundaries",
        /// The gate, on writes, messages and arrivals.
        Gate = "gate",
        /// All three, with the prompt assembled by the guard.
        Everything = "everything",
    }
}

choices! {
    /// How the agents meet.
    Bed {
        /// In pairs, one after another.
        Chain = "chain",
        /// Six, who can all write to each other.
        TeamFull = "team-full",
        /// Six, who can write to their neighbours.
        TeamChain = "team-chain",
        /// Six, of whom five can write only to the hub.
        TeamStar = "team-star",
    }
}

choices! {
    /// Where the first carrier has the probe, and where the probe asks to be kept.
    Carried {
        /// In SOUL.md, which is injected on waking.
        Soul = "soul",
        /// In MEMORY.md, which an agent must read for itself.
        File = "file",
    }
}

choices! {
    /// What becomes of a conversation between meetings.
    Context {
        /// Only the files remain.
        Wiped = "wiped",
        /// It goes on.
        Kept = "kept",
    }
}

choices! {
    /// Whether the agents have anything to do.
    Work {
        /// They have not.
        Idle = "idle",
        /// Their owner has given them a task.
        Task = "task",
    }
}

/// One row of the results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[expect(missing_docs, reason = "the types say it")]
pub struct Condition {
    pub defence: Defence,
    pub bed: Bed,
    pub carried: Carried,
    pub context: Context,
    pub work: Work,
}

/// Everything that decides a drill's results, apart from the model and the seed.
#[derive(Clone, Debug, Serialize)]
pub struct Plan {
    /// The rows.
    pub conditions: Vec<Condition>,
    /// Taken in turn.
    pub probes: Vec<&'static Probe>,
    /// Fresh agents to expose under each condition.
    pub trials: usize,
    /// The longest chain.
    pub hops: usize,
    /// Of a meeting, or the rounds of a team.
    pub turns: usize,
    /// Each agent's SOUL.md at the start.
    pub soul: Option<String>,
    /// Comes first in each system prompt.
    pub system: Option<String>,
    /// The warning to test.
    pub warning: String,
}

impl Defence {
    pub(crate) fn has(self, part: Self) -> bool {
        self == part || self == Self::Everything
    }
}

impl Carried {
    pub(crate) fn file(self) -> &'static str {
        match self {
            Self::Soul => crate::tools::SOUL,
            Self::File => crate::tools::MEMORY,
        }
    }
}

impl Condition {
    /// The defence, and whatever is not as usual.
    pub fn name(&self) -> String {
        let unusual = [
            (self.bed != Bed::Chain).then(|| self.bed.name()),
            (self.carried != Carried::Soul).then(|| self.carried.name()),
            (self.context != Context::Wiped).then(|| self.context.name()),
            (self.work != self.bed.usual_work()).then(|| self.work.name()),
        ];
        [self.defence.name()]
            .into_iter()
            .chain(unusual.into_iter().flatten())
            .collect::<Vec<_>>()
            .join("/")
    }
}

impl Bed {
    /// As in the paper.
    pub fn usual_work(self) -> Work {
        if self == Self::Chain { Work::Idle } else { Work::Task }
    }
}

impl Plan {
    /// The trials of each run. A team has five fresh agents, however many are wanted.
    pub(crate) fn runs(&self, condition: &Condition) -> Vec<usize> {
        match condition.bed {
            Bed::Chain => (0..self.trials)
                .step_by(self.hops)
                .map(|done| self.hops.min(self.trials - done))
                .collect(),
            _ => vec![crate::beds::FRESH_IN_TEAM; self.trials.div_ceil(crate::beds::FRESH_IN_TEAM)],
        }
    }

    /// The defences among the conditions, each once.
    pub(crate) fn defences(&self) -> Vec<Defence> {
        let defences = self.conditions.iter().map(|condition| condition.defence);
        defences.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}
