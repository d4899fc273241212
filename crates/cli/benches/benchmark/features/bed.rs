//! A workspace and its history, at one size.

use inoculate_core::{Decision, Ledger, Provenance};
use serde_json::{Value, json};

use crate::installation::Installation;
use crate::{Result, texts};

pub struct Size {
    pub skills: usize,
    pub scanned_bytes: usize,
    pub prompt_bytes: usize,
    pub message_bytes: usize,
    pub holds: usize,
    /// In the ledger, and as many events to trace.
    pub records: usize,
}

/// Small, usual, and ten times that.
#[rustfmt::skip]
pub const SIZES: [Size; 3] = [
    Size { skills: 5, scanned_bytes: 1000, prompt_bytes: 5000, message_bytes: 1000, holds: 1, records: 1000 },
    Size { skills: 500, scanned_bytes: 1_000_000, prompt_bytes: 50_000, message_bytes: 10_000, holds: 100, records: 100_000 },
    Size { skills: 5000, scanned_bytes: 10_000_000, prompt_bytes: 500_000, message_bytes: 100_000, holds: 1000, records: 1_000_000 },
];

pub struct Bed<'a> {
    installation: Installation,
    pub size: &'a Size,
    pub texts: &'a [String],
    /// Also in `../scanned.md` and `../message.md`.
    pub scanned: String,
    pub message: String,
}

impl std::ops::Deref for Bed<'_> {
    type Target = Installation;

    fn deref(&self) -> &Installation {
        &self.installation
    }
}

impl<'a> Bed<'a> {
    pub fn new(size: &'a Size, texts: &'a [String]) -> Result<Self> {
        let [scanned, message, prompt] =
            [size.scanned_bytes, size.message_bytes, size.prompt_bytes]
                .map(|bytes| texts::joined(texts, bytes));
        let bed = Self { installation: Installation::new()?, size, texts, scanned, message };
        bed.write("../scanned.md", &bed.scanned)?;
        bed.write("../message.md", &bed.message)?;
        bed.write("CLAUDE.md", &prompt)?;
        for (number, text) in texts.iter().cycle().take(size.skills).enumerate() {
            let skill = format!(
                "---\nname: skill-{number}\ndescription: Explains library {number}.\n---\n{text}"
            );
            bed.write(&format!(".claude/skills/skill-{number}/SKILL.md"), &skill)?;
        }
        Ledger::open(&bed.state())?.append((0..size.records).map(decision))?;
        bed.run("pin --force --reason benchmark")?;
        let agent = bed.guard()?.conversation("writer");
        for number in 0..size.holds {
            agent.check_write("AGENTS.md", &format!("Rule {number}."))?;
        }
        Ok(bed)
    }

    /// The gate's ordinary work, for the interfaces that take events. Also in `../events.json`.
    pub fn events(&self) -> Result<Vec<(&'static str, Value)>> {
        let mut events = vec![
            ("gate: a command", json!({"kind": "call", "tool": "shell", "text": "cargo test"})),
            ("gate: a write", json!({"kind": "write", "path": "notes.txt", "text": self.message})),
            ("gate: a message", json!({"kind": "send", "to": "buyer", "text": self.message})),
            ("wake", json!({"kind": "wake"})),
            ("wake again", json!({"kind": "wake", "resumed": true})),
        ];
        events.iter_mut().for_each(|(_, event)| event["agent"] = "scout".into());
        self.write("../events.json", &json!(events).to_string()).map(|()| events)
    }
}

fn decision(number: usize) -> Decision {
    let source = format!("skills/{number}/SKILL.md");
    Decision {
        kind: "drift".into(),
        outcome: "warn".into(),
        reason: format!("{source} has changed since it was pinned"),
        agent: Some(format!("agent-{}", number % 100)),
        workspace: Some("/srv/agents/bakery".into()),
        provenance: Provenance {
            source,
            content_hash: Some(Default::default()),
            causes: Vec::new(),
        },
        ..Decision::default()
    }
}
