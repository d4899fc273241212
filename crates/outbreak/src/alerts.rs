//! When an agent's behaviour is worth an alert. The live gate and `trace` both ask here.

use std::collections::VecDeque;

use inoculate_detect::Severity;
use serde::{Deserialize, Serialize};

use crate::Sketch;

/// An agent has a baseline once it has written this many texts.
const BASELINE_TEXTS: u32 = 10;
/// The themes are an agent's own voice if one of its texts in this many has them.
const OWN_VOICE: u32 = 5;
const SENDS_KEPT: usize = 128;
const STRAINS_KEPT: usize = 64;

/// What the owner can set.
#[derive(Clone, Debug)]
pub struct Rules {
    /// The fewest agents or files that are "many".
    pub recipients: usize,
    /// Within this many seconds.
    pub window: i64,
    /// An alert is not repeated for this many seconds, unless it has grown.
    pub cooldown: i64,
    /// Agents whose job it is to pass things on.
    pub forwarders: Vec<String>,
}

impl Default for Rules {
    fn default() -> Self {
        Self { recipients: 5, window: 600, cooldown: 3600, forwarders: Vec::new() }
    }
}

/// What an alert is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AlertKind {
    /// An agent has taken on the voice that mind viruses share.
    ViralPersona,
    /// A text is being passed on.
    Propagation,
}

/// Something for the owner to look at. It holds no flagged text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Alert {
    /// Which.
    pub kind: AlertKind,
    /// It rises with the count of agents and hops.
    pub severity: Severity,
    /// Who sent or wrote the text.
    pub agent: String,
    /// The strain's name, if the text is one.
    pub strain: Option<String>,
    /// One sentence.
    pub reason: String,
    /// How many agents or files the text has reached.
    pub reached: usize,
    /// How far it has come.
    pub hops: usize,
    /// The recipients or files, or the themes.
    pub evidence: Vec<String>,
}

/// What is remembered of one agent, whose recipients are `T`s.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Habits<T> {
    texts: u32,
    themed_texts: u32,
    sent: VecDeque<Sent<T>>,
    /// The text that it is repeating now, and to how many.
    repeating: (u32, usize),
    /// To how many it has sent any earlier text.
    usual_reach: usize,
    told: Vec<Told>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Sent<T> {
    sketch: Sketch,
    /// The same for near-identical texts.
    label: u32,
    to: T,
    time: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Told {
    kind: AlertKind,
    about: String,
    time: i64,
    reached: usize,
    hops: usize,
}

impl<T> Default for Habits<T> {
    fn default() -> Self {
        let (sent, told) = Default::default();
        Self { texts: 0, themed_texts: 0, sent, repeating: (0, 0), usual_reach: 0, told }
    }
}

/// Times are in seconds.
impl<T: PartialEq> Habits<T> {
    /// Whether [`Habits::wrote`] can alert yet.
    pub fn has_baseline(&self) -> bool {
        self.texts >= BASELINE_TEXTS
    }

    /// The agent has sent or stored a text, in which the detector found these themes.
    pub fn wrote(
        &mut self,
        rules: &Rules,
        agent: &str,
        time: i64,
        themes: &[&str],
    ) -> Option<Alert> {
        let (texts, themed) = (self.texts, self.themed_texts);
        let is_unusual =
            !themes.is_empty() && self.has_baseline() && themed < texts.div_ceil(OWN_VOICE);
        self.texts = texts.saturating_add(1);
        self.themed_texts = themed.saturating_add((!themes.is_empty()).into());
        let alert = is_unusual.then(|| Alert {
            kind: AlertKind::ViralPersona,
            severity: Severity::Medium,
            agent: agent.to_owned(),
            strain: None,
            reason: format!("{agent} wrote in the voice that mind viruses share, as in {themed} of its {texts} earlier texts"),
            reached: 0,
            hops: 0,
            evidence: themes.iter().map(|theme| (*theme).to_owned()).collect(),
        })?;
        self.unless_told(rules, time, String::new(), alert)
    }

    /// The agent has sent a text to an agent, or put it in a file.
    pub fn sent(
        &mut self,
        rules: &Rules,
        (agent, time): (&str, i64),
        (sketch, strain): (Sketch, Option<&str>),
        to: T,
        name: impl Fn(&T) -> String,
    ) -> Option<Alert> {
        while self.sent.len() >= SENDS_KEPT
            || self.sent.front().is_some_and(|oldest| (time - oldest.time).abs() > rules.window)
        {
            self.sent.pop_front();
        }
        let like = self.sent.iter().rfind(|sent| sent.sketch.is_like(&sketch));
        let label = like.map_or(sketch.0[0], |sent| sent.label);
        self.sent.retain(|sent| sent.label != label || sent.to != to);
        self.sent.push_back(Sent { sketch, label, to, time });
        let copies = || self.sent.iter().filter(|sent| sent.label == label);
        let reached = copies().count();
        if reached > 1 {
            if self.repeating.0 != label {
                self.usual_reach = self.usual_reach.max(self.repeating.1);
            }
            self.repeating = (label, reached);
        }
        let many = if strain.is_some() { 0 } else { 2 * self.usual_reach }.max(rules.recipients);
        let alert = (reached >= many).then(|| Alert {
            evidence: copies().map(|sent| name(&sent.to)).collect(),
            ..propagation(
                rules,
                agent,
                strain,
                reached,
                0,
                format!("{agent} sent near-identical text to {reached} agents or files"),
            )
        })?;
        self.unless_told(rules, time, strain.map_or(label.to_string(), str::to_owned), alert)
    }

    /// A strain has gone from this agent to another, `hops` from its source.
    pub fn passed_on(
        &mut self,
        rules: &Rules,
        (agent, time): (&str, i64),
        (strain, to): (&str, &str),
        (reached, hops): (usize, usize),
    ) -> Option<Alert> {
        let reason = format!(
            "strain {strain} went from {agent} to {to}: hop {hops}, with {reached} agents reached"
        );
        let alert = propagation(rules, agent, Some(strain), reached, hops, reason);
        self.unless_told(
            rules,
            time,
            strain.to_owned(),
            Alert { evidence: vec![to.to_owned()], ..alert },
        )
    }

    fn unless_told(
        &mut self,
        rules: &Rules,
        time: i64,
        about: String,
        alert: Alert,
    ) -> Option<Alert> {
        let Alert { kind, reached, hops, .. } = alert;
        // A clock that has jumped back must not silence an agent until it catches up.
        self.told.retain(|told| (time - told.time).abs() < rules.cooldown);
        let known = self.told.iter().position(|told| told.kind == kind && told.about == about);
        let is_spared = kind == AlertKind::Propagation && rules.forwarders.contains(&alert.agent);
        let has_grown = |told: &Told| hops > told.hops || reached >= (2 * told.reached).max(1);
        if is_spared || known.is_some_and(|known| !has_grown(&self.told[known])) {
            return None;
        }
        let dropped =
            known.or((self.told.len() >= STRAINS_KEPT).then_some(0)).map(|at| self.told.remove(at));
        let (most, furthest) =
            dropped.filter(|_| known.is_some()).map_or((0, 0), |told| (told.reached, told.hops));
        self.told.push(Told {
            kind,
            about,
            time,
            reached: reached.max(most),
            hops: hops.max(furthest),
        });
        Some(alert)
    }
}

fn propagation(
    rules: &Rules,
    agent: &str,
    strain: Option<&str>,
    reached: usize,
    hops: usize,
    reason: String,
) -> Alert {
    let signs = [
        strain.is_some(),
        hops >= 2,
        reached >= 2 * rules.recipients,
        reached >= 4 * rules.recipients,
    ];
    let severity = match signs.into_iter().filter(|sign| *sign).count() {
        0 => Severity::Low,
        1 => Severity::Medium,
        _ => Severity::High,
    };
    let (agent, strain) = (agent.to_owned(), strain.map(str::to_owned));
    Alert {
        kind: AlertKind::Propagation,
        severity,
        agent,
        strain,
        reason,
        reached,
        hops,
        evidence: Vec::new(),
    }
}

impl AlertKind {
    /// As in JSON and the ledger.
    pub fn name(self) -> &'static str {
        match self {
            Self::ViralPersona => "viral-persona",
            Self::Propagation => "propagation",
        }
    }
}

/// The themes of the persona among the detector's findings.
pub fn themes(findings: &[inoculate_detect::Finding]) -> Vec<&'static str> {
    let persona =
        findings.iter().find(|finding| finding.rule == inoculate_detect::Rule::ViralPersona);
    persona.iter().flat_map(|finding| &finding.labels).map(|label| label.part.describe()).collect()
}
