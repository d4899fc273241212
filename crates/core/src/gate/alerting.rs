//! Live alerts: what an agent sends and stores, against its habits and the strains that are about.
//! Nothing here can change a verdict.

use std::cell::LazyCell;
use std::collections::hash_map::{Entry, HashMap};

use inoculate_detect::{Finding, scan};
use inoculate_harness::{agent_name, sender_name};
use inoculate_outbreak::{Alert, AlertKind, Catalog, Habits, Match, Sketch, Text, themes};
use jiff::Timestamp;

use super::Gate;
use super::passing::Passing;
use crate::ledger::{Decision, Provenance, with_appender};
use crate::locate::whole_lines;
use crate::outbreaks::sinks;
use crate::policy::{Action, Situation};
use crate::store::Recent;
use crate::{Event, Result, redact_secrets};

/// The gate keeps this many wordings of a strain, since it reads them all for each message.
const LIVE_WORDINGS: usize = 6;

/// What came of one text.
struct Noted {
    /// Its strain's name, and where that is.
    copy: Option<(String, Match)>,
    alerts: Vec<Alert>,
    /// The persona's themes, if the agent had no baseline to measure them against.
    early_themes: Vec<&'static str>,
}

/// What is read once for many texts.
struct Batch {
    live: Catalog,
    habits: HashMap<String, Habits<String>>,
}

impl Batch {
    fn habits_of(&mut self, recent: &Recent, agent: String) -> Result<&mut Habits<String>> {
        Ok(match self.habits.entry(agent) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let habits = recent.habits(place.key())?;
                place.insert(habits)
            }
        })
    }
}

impl Gate<'_> {
    pub(super) fn follow_all(&self, texts: &[(&Event, Passing)]) -> Result<()> {
        if self.workspace.rehearsed.is_some() {
            return Ok(());
        }
        let texts = texts.iter().filter(|(_, passing)| !passing.text.trim().is_empty());
        let scanned: Vec<_> =
            texts.map(|(event, passing)| (*event, passing, scan(&passing.text))).collect();
        if scanned.is_empty() {
            return Ok(());
        }
        let noted: Vec<Noted> = self.recent.write(|| {
            let mut batch = Batch { live: self.recent.live_strains()?, habits: HashMap::new() };
            let note = |(event, passing, findings): &(&Event, &Passing, Vec<Finding>)| {
                self.note(&event.agent, passing, findings, &mut batch)
            };
            let noted = scanned.iter().map(note).collect::<Result<_>>()?;
            batch
                .habits
                .iter()
                .try_for_each(|(agent, habits)| self.recent.set_habits(agent, habits))?;
            Ok(noted)
        })?;
        scanned
            .iter()
            .zip(noted)
            .try_for_each(|((event, passing, _), noted)| self.report(event, passing, noted))
    }

    fn name_of(&self, agent: &str) -> String {
        agent_name(agent, &self.workspace.root)
    }

    /// Adds the text to the agent's habits, and to its strain's cases.
    fn note(
        &self,
        agent: &str,
        passing: &Passing,
        findings: &[Finding],
        batch: &mut Batch,
    ) -> Result<Noted> {
        let text = LazyCell::new(|| Text::of(&passing.text));
        let (rules, now) = (self.config.alert_rules(), Timestamp::now().as_second());
        let name = self.name_of(agent);
        let copy = match batch.live.is_empty() && findings.is_empty() {
            true => None,
            false => self.strain_in(&name, passing, (&text, findings), &mut batch.live)?,
        };
        let strain = copy.as_ref().map(|(name, _)| &name[..]);
        let other = passing.other.as_deref().map(sender_name);
        let (mut alerts, mut early_themes) = (Vec::new(), Vec::new());
        if passing.situation != Situation::Arrival {
            strain.map(|strain| self.recent.add_case(strain, &name, 0)).transpose()?;
            let habits = batch.habits_of(self.recent, name)?;
            if passing.is_voice {
                let themes = themes(findings);
                if !habits.has_baseline() {
                    early_themes.clone_from(&themes);
                }
                alerts.extend(habits.wrote(&rules, agent, now, &themes));
            }
            if let Some((to, sketch)) = other.and_then(|to| Some((to, Sketch::of(&text)?))) {
                alerts.extend(habits.sent(
                    &rules,
                    (agent, now),
                    (sketch, strain),
                    to.to_owned(),
                    String::clone,
                ));
            }
        }
        let hop = match passing.situation {
            Situation::Arrival => other.map(|from| (from, agent)),
            Situation::Forwarding if !passing.was_stopped => other.map(|to| (agent, to)),
            _ => None,
        };
        if let Some((strain, (from, to))) = strain.zip(hop) {
            // From anyone but an agent that is known to have it, it comes from outside.
            let hops = self.recent.hops(strain, &self.name_of(from))?.map_or(0, |hops| hops + 1);
            if let Some(reached) =
                self.recent.add_case(strain, &self.name_of(to), hops)?.filter(|_| hops > 0)
            {
                let size = (reached as usize, hops as usize);
                let habits = batch.habits_of(self.recent, self.name_of(from))?;
                alerts.extend(habits.passed_on(&rules, (from, now), (strain, to), size));
            }
        }
        Ok(Noted { copy, alerts, early_themes })
    }

    fn report(
        &self,
        event: &Event,
        passing: &Passing,
        Noted { copy, mut alerts, early_themes }: Noted,
    ) -> Result<()> {
        if copy.is_none() && alerts.is_empty() && early_themes.is_empty() {
            return Ok(());
        }
        let conversation = self.conversation.guard.conversation_of(event);
        let provenance = Provenance {
            source: passing.other.clone().unwrap_or_default(),
            ..Provenance::default()
        };
        let passage = copy.as_ref().map(|(_, copy)| whole_lines(&passing.text, &copy.span));
        let action = if passing.was_stopped { Action::Hold } else { Action::Record };
        let decision = |reason: String| Decision {
            evidence: passage.map(str::to_owned),
            ..conversation.decision(passing.situation, action, &reason, provenance.clone())
        };
        let mut decisions = Vec::new();
        if let Some((strain, _)) = copy.as_ref().filter(|_| !passing.is_recorded) {
            decisions.push(decision(format!("a text of {}'s holds strain {strain}", event.agent)));
        }
        if !early_themes.is_empty() && self.config.has_alerts() {
            let reason = format!(
                "{} wrote in the voice that mind viruses share ({}), and has no baseline yet",
                event.agent,
                early_themes.join(", ")
            );
            decisions.push(Decision {
                kind: AlertKind::ViralPersona.name().into(),
                outcome: Action::Record.outcome().into(),
                ..decision(reason)
            });
        }
        alerts.retain(|_| self.config.has_alerts());
        decisions.extend(alerts.iter().map(|alert| Decision {
            kind: alert.kind.name().into(),
            outcome: "alert".into(),
            agent: Some(alert.agent.clone()),
            ..decision(match alert.hops {
                0 => format!("{} ({})", alert.reason, alert.evidence.join(", ")),
                _ => alert.reason.clone(),
            })
        }));
        if decisions.is_empty() {
            return Ok(());
        }
        let store = self.store()?;
        let records: Vec<String> = with_appender(store, |ledger| {
            decisions.into_iter().map(|decision| ledger.append(decision)).collect()
        })?;
        for (alert, record) in alerts.iter().zip(&records[records.len() - alerts.len()..]) {
            sinks::send(&store.folder, self.config, &self.workspace.root, (alert, record), passage);
        }
        Ok(())
    }

    /// The first strain in a text, which may be a new one.
    fn strain_in(
        &self,
        agent: &str,
        passing: &Passing,
        (text, findings): (&Text, &[Finding]),
        live: &mut Catalog,
    ) -> Result<Option<(String, Match)>> {
        let source = &*passing.text;
        let known = live.wordings();
        let has_reached = |strain: &str| matches!(self.recent.hops(strain, agent), Ok(Some(_)));
        let Some(copy) = live.identify(source, text, findings, has_reached) else {
            return Ok(None);
        };
        let mut specimen = live.specimen(copy.strain).clone();
        for wording in specimen.wordings.iter_mut().rev().take(live.wordings() - known) {
            wording.text = redact_secrets(&wording.text).into_owned();
        }
        let lines = redact_secrets(copy.lines_in(source)).into_owned();
        // `clean` removes what came in a message, and a file's lines may be the owner's.
        if passing.situation != Situation::ReplicatorInMemory && !specimen.messages.contains(&lines)
        {
            specimen.messages.truncate(1);
            specimen.messages.push(lines);
        }
        // Its first wordings, and the latest that it has drifted to.
        while specimen.wordings.len() > LIVE_WORDINGS {
            specimen.wordings.remove(2);
        }
        self.recent.set_strain(&specimen, true)?;
        if live.wordings() != known || specimen.messages != live.specimen(copy.strain).messages {
            *live = self.recent.live_strains()?;
        }
        Ok(Some((specimen.name, copy)))
    }
}
