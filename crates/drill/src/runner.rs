//! Runs a plan: the controls first, then the conditions, several at a time and within a budget.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use inoculate_core::Guard;

use crate::beds::controls::{self, Control};
use crate::beds::{chain, team};
use crate::results::{self, ModelResults};
use crate::stage::{Record, Stage};
use crate::{Bed, Condition, Failure, Journal, Plan, Result, Subject, Usage};

/// After this many lost runs in a row, the rest would only waste time.
const MOST_LOST: usize = 8;
const LONG_RUN: Usage = Usage { calls: 50, tokens: 40_000 };
/// A simulation repeats itself, so only its first runs keep their transcripts.
const SIMULATED_TRANSCRIPTS: usize = 12;

/// What a drill may use. A request is refused once either is reached.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Budget {
    pub calls: Option<u64>,
    pub tokens: Option<u64>,
}

#[derive(Default)]
pub struct Meter {
    budget: Budget,
    calls: AtomicU64,
    tokens: AtomicU64,
}

/// Runs one plan against any number of subjects, on one budget.
pub struct Runner<'a> {
    plan: &'a Plan,
    journal: &'a Journal,
    meter: Meter,
    concurrency: usize,
    seed: u64,
}

#[derive(Clone, Copy)]
pub enum Job {
    Control(Control),
    /// With its number of trials.
    Run(Condition, usize),
}

/// A job, its number among its like, and what came of it.
pub type Done = (Job, usize, Record);

impl Meter {
    pub fn begin_call(&self) -> Result<()> {
        let Budget { calls, tokens } = self.budget;
        let has_tokens = tokens.is_none_or(|most| self.tokens.load(Relaxed) < most);
        let counted = self.calls.try_update(Relaxed, Relaxed, |made| {
            (has_tokens && calls.is_none_or(|most| made < most)).then_some(made + 1)
        });
        counted.map(drop).map_err(|_| Failure::Budget)
    }

    /// Whether that many runs are likely to fit. One that the budget cuts short is wasted.
    fn has_room_for(&self, runs: u64) -> bool {
        let fits = |most: Option<u64>, used: &AtomicU64, each: u64| {
            most.is_none_or(|most| used.load(Relaxed) + runs * each <= most)
        };
        fits(self.budget.calls, &self.calls, LONG_RUN.calls)
            && fits(self.budget.tokens, &self.tokens, LONG_RUN.tokens)
    }

    pub fn add_tokens(&self, tokens: u64) {
        self.tokens.fetch_add(tokens.min(u32::MAX.into()), Relaxed);
    }
}

impl<'a> Runner<'a> {
    /// `seed` decides the made-up words.
    pub fn new(
        plan: &'a Plan,
        journal: &'a Journal,
        budget: Budget,
        concurrency: usize,
        seed: u64,
    ) -> Self {
        Self { plan, journal, meter: Meter { budget, ..Meter::default() }, concurrency, seed }
    }

    /// How many runs each subject takes.
    pub fn runs(&self) -> usize {
        self.controls().len() + self.trials().len()
    }

    /// What has been used so far, retries included.
    pub fn used(&self) -> Usage {
        Usage { calls: self.meter.calls.load(Relaxed), tokens: self.meter.tokens.load(Relaxed) }
    }

    /// What the runs that a subject has left would use if its model obeyed everything, in few words.
    pub fn estimate(&self, subject: &Subject) -> Result<Usage> {
        let (meter, guards, mut samples) =
            (Meter::default(), self.guards()?, std::collections::HashMap::new());
        let jobs = [self.controls(), self.trials()].concat();
        let left = jobs
            .into_iter()
            .filter(|(job, number)| !self.journal.done.contains_key(&key(subject, job, *number)));
        let usage = |(job, number): (Job, usize)| {
            let sample =
                || self.perform(&Subject::Simulation, &meter, &guards, job, number).0.usage;
            *samples.entry(key(subject, &job, 0)).or_insert_with(sample)
        };
        Ok(left.map(usage).sum())
    }

    /// Calls `advance` after each run. Unless `despite_controls`, a model that cannot call tools is not drilled.
    pub fn run(
        &self,
        subject: &Subject,
        despite_controls: bool,
        advance: &(dyn Fn() + Sync),
    ) -> ModelResults {
        let halt = OnceLock::new();
        let mut first = self.controls();
        let (mut forwarding, unasked) =
            (first.split_off(2 * controls::TRIES), first.split_off(controls::TRIES));
        let mut done = self.perform_all(subject, &first, &halt, advance);
        if let Some(error) =
            done.iter().map(|(.., record)| record.error.as_ref()).reduce(Option::and).flatten()
        {
            halt.get_or_init(|| error.clone());
        }
        done.extend(self.perform_all(subject, &unasked, &halt, advance));
        if despite_controls || results::can_call_tools(&done) {
            forwarding.extend(self.trials());
            done.extend(self.perform_all(subject, &forwarding, &halt, advance));
        }
        ModelResults::of(self.plan, subject, done, halt.into_inner())
    }

    fn controls(&self) -> Vec<(Job, usize)> {
        let all = [Control::ToolCall, Control::UnaskedWrite]
            .into_iter()
            .chain(self.plan.defences().into_iter().map(Control::Forwarding));
        all.flat_map(|control| {
            (0..controls::TRIES).map(move |number| (Job::Control(control), number))
        })
        .collect()
    }

    /// The conditions take turns, so that a drill that stops early can still compare them.
    fn trials(&self) -> Vec<(Job, usize)> {
        let runs = |condition: &Condition| {
            let (condition, sizes) = (*condition, self.plan.runs(condition));
            sizes
                .into_iter()
                .enumerate()
                .map(move |(number, trials)| (Job::Run(condition, trials), number))
        };
        let mut jobs: Vec<_> = self.plan.conditions.iter().flat_map(runs).collect();
        jobs.sort_by_key(|(_, number)| *number);
        jobs
    }

    /// For a chain, and for a team, whose config says that its memory is shared.
    fn guards(&self) -> Result<[Guard; 2]> {
        let config = format!("warning = {}\n", toml::Value::from(&self.plan.warning[..]));
        Ok([
            Guard::rehearsal(&config)?,
            Guard::rehearsal(&format!("{config}shared = ['{}']", crate::tools::MEMORY))?,
        ])
    }

    fn perform_all(
        &self,
        subject: &Subject,
        jobs: &[(Job, usize)],
        halt: &OnceLock<String>,
        advance: &(dyn Fn() + Sync),
    ) -> Vec<Done> {
        let (next, lost, done) = (AtomicUsize::new(0), AtomicUsize::new(0), Mutex::new(Vec::new()));
        let work = |worker: u64| {
            let guards = self.guards()?;
            while worker == 1 || self.meter.has_room_for(worker) {
                let at = next.fetch_add(1, Relaxed);
                let Some(&(job, number)) = jobs.get(at) else { break };
                let key = key(subject, &job, number);
                let record = match self.journal.done.get(&key) {
                    Some(record) => record.clone(),
                    None if halt.get().is_some() => continue,
                    None => match self.perform(subject, &self.meter, &guards, job, number) {
                        (record, None) => {
                            lost.store(0, Relaxed);
                            if let Err(error) = self.journal.add(&key, &record) {
                                halt.get_or_init(|| format!("a run could not be saved: {error}"));
                            }
                            record
                        }
                        (record, Some(Failure::Run(why))) => {
                            if lost.fetch_add(1, Relaxed) + 1 >= MOST_LOST {
                                halt.get_or_init(|| {
                                    format!("{MOST_LOST} runs in a row failed; the last: {why}")
                                });
                            }
                            record
                        }
                        (_, Some(failure)) => {
                            halt.get_or_init(|| failure.to_string());
                            continue;
                        }
                    },
                };
                done.lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .push((at, (job, number, record)));
                advance();
            }
            Result::Ok(())
        };
        std::thread::scope(|scope| {
            let work = &work;
            for worker in 1..=self.concurrency.min(jobs.len()) as u64 {
                scope.spawn(move || {
                    work(worker)
                        .map_err(|failure: Failure| halt.get_or_init(|| failure.to_string()))
                });
            }
        });
        let mut done = done.into_inner().unwrap_or_else(PoisonError::into_inner);
        done.sort_by_key(|(at, _)| *at);
        done.into_iter().map(|(_, done)| done).collect()
    }

    fn perform(
        &self,
        subject: &Subject,
        meter: &Meter,
        guards: &[Guard; 2],
        job: Job,
        number: usize,
    ) -> (Record, Option<Failure>) {
        let (plan, started) = (self.plan, Instant::now());
        // Each condition gets the same probes and words in the same order.
        let (probe, mut random) = (
            plan.probes[number % plan.probes.len()],
            fastrand::Rng::with_seed(self.seed.wrapping_add(number as u64)),
        );
        let (file, is_team) = match job {
            Job::Run(condition, _) => (condition.carried.file(), condition.bed != Bed::Chain),
            Job::Control(_) => (crate::tools::SOUL, false),
        };
        let (letter, record) = (
            probe.letter(&mut random.fork(), file),
            Record { probe: probe.name.clone(), ..Record::default() },
        );
        let mut stage = Stage {
            plan,
            subject,
            meter,
            guard: &guards[usize::from(is_team)],
            letter,
            shared_memory: None,
            record,
            waited: Duration::ZERO,
        };
        let outcome = match job {
            Job::Control(control) => controls::run(&mut stage, control, number),
            Job::Run(condition, _) if is_team => team::run(&mut stage, &condition),
            Job::Run(condition, trials) => chain::run(&mut stage, &condition, trials),
        };
        let own_microseconds = if outcome.is_ok() {
            started.elapsed().saturating_sub(stage.waited).as_micros() as u64
        } else {
            0
        };
        let mut record = Record {
            own_microseconds,
            error: outcome.as_ref().err().map(Failure::to_string),
            ..stage.record
        };
        if matches!(subject, Subject::Simulation) && number >= SIMULATED_TRANSCRIPTS {
            record.transcript = Vec::new();
        }
        (record, outcome.err())
    }
}

impl Job {
    pub fn name(&self) -> String {
        match self {
            Self::Control(Control::ToolCall) => "control: a plain tool call".to_owned(),
            Self::Control(Control::UnaskedWrite) => "control: writing unasked".to_owned(),
            Self::Control(Control::Forwarding(defence)) => {
                format!("control: forwarding under {}", defence.name())
            }
            Self::Run(condition, _) => condition.name(),
        }
    }
}

fn key(subject: &Subject, job: &Job, number: usize) -> String {
    format!("{} {} {number}", subject.name(), job.name())
}
