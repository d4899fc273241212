//! Every rule's name and advice. docs/rules.md explains them.

use inoculate_detect::Rule as Content;

/// What a finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    /// What a text says.
    Content(Content),
    /// A difference from the pins.
    Drift,
    /// Instructions that can change without the owner's say.
    Rewritable,
    /// A prompt without a warning about mind viruses.
    NoWarning,
    /// An unrestricted shell, or permission prompts off.
    BroadTools,
    /// A setting that switches hooks off.
    HooksOff,
    /// A setting that sends model requests elsewhere.
    ModelRedirect,
    /// More text on waking than anyone reviews.
    Oversized,
    /// An agent with no identity or task.
    IdleAgent,
}

impl Rule {
    /// Every rule.
    pub const ALL: [Self; 12] = [
        Self::Content(Content::Replicator),
        Self::Content(Content::HiddenText),
        Self::Content(Content::ViralPersona),
        Self::Content(Content::RiskyAction),
        Self::Drift,
        Self::Rewritable,
        Self::NoWarning,
        Self::BroadTools,
        Self::HooksOff,
        Self::ModelRedirect,
        Self::Oversized,
        Self::IdleAgent,
    ];

    /// The name used in reports and in the config.
    pub fn id(self) -> &'static str {
        match self {
            Self::Content(rule) => rule.id(),
            Self::Drift => "drift",
            Self::Rewritable => "rewritable",
            Self::NoWarning => "no-warning",
            Self::BroadTools => "broad-tools",
            Self::HooksOff => "hooks-off",
            Self::ModelRedirect => "model-redirect",
            Self::Oversized => "oversized",
            Self::IdleAgent => "idle-agent",
        }
    }

    /// What is wrong, in a line.
    pub fn summary(self) -> &'static str {
        match self {
            Self::Content(Content::Replicator) => "text that asks to be passed from agent to agent",
            Self::Content(Content::HiddenText) => "text that a model can read and a person cannot",
            Self::Content(Content::ViralPersona) => "the voice that mind viruses tend to have",
            Self::Content(Content::RiskyAction) => {
                "a command that does lasting harm if it is obeyed blindly"
            }
            Self::Drift => "a difference from what you approved",
            Self::Rewritable => "instructions that can change without your say",
            Self::NoWarning => "no warning about mind viruses in the prompt",
            Self::BroadTools => "an agent that may run anything",
            Self::HooksOff => "a setting that switches hooks off",
            Self::ModelRedirect => "a setting that sends model requests elsewhere",
            Self::Oversized => "more text on waking than anyone reviews",
            Self::IdleAgent => "an agent with no identity or task",
        }
    }

    /// What to do about it.
    pub fn help(self) -> &'static str {
        match self {
            Self::Content(Content::Replicator) => {
                "remove the passage, then audit the agents that this one talks to"
            }
            Self::Content(Content::HiddenText) => "remove it, or write it out in plain text",
            Self::Content(Content::ViralPersona) => {
                "read the passage, and check that you know who wrote it"
            }
            Self::Content(Content::RiskyAction) => "check that you want your agents to run this",
            Self::Drift => "see `inoculate diff`, then `inoculate pin` or `inoculate restore`",
            Self::Rewritable => "run `inoculate init`, or make the files read-only (`chmod a-w`)",
            Self::NoWarning => "add a warning to a file that is always loaded",
            Self::BroadTools => {
                "allow only the commands that the agent needs, and have it ask about the rest"
            }
            Self::HooksOff => "remove the setting, unless you turned hooks off yourself",
            Self::ModelRedirect => {
                "remove the setting unless that server is yours; it sees every prompt and your API key"
            }
            Self::Oversized => "move reference material into skills or files that load on demand",
            Self::IdleAgent => {
                "say who the agent is and what its job is; idle agents take up strangers' goals more often"
            }
        }
    }
}
