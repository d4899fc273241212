//! Takes the timings, and prints them as Markdown.

use std::fs::File;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::bed::Bed;
use crate::installation::Running;
use crate::{Result, is_wanted};

/// Runs go on until either is reached.
const ENOUGH_TIME: Duration = Duration::from_millis(700);
const ENOUGH_RUNS: usize = 3001;

/// Each figure, after its feature and interface.
#[derive(Default)]
pub struct Table(Vec<(String, &'static str, f64)>);

impl Table {
    pub fn add(&mut self, feature: &str, interface: &'static str, figure: f64) {
        if is_wanted(&format!("{interface}: {feature}")) {
            self.0.push((feature.to_owned(), interface, figure));
        }
    }

    /// The median of `work`, in milliseconds.
    pub fn time<T, E: Into<Box<dyn std::error::Error>>>(
        &mut self,
        feature: &str,
        interface: &'static str,
        mut work: impl FnMut() -> std::result::Result<T, E>,
    ) -> Result {
        self.time_after(feature, interface, |_| Ok(()), |()| work().map_err(Into::into))
    }

    /// The same, where `prepare` is given the run's number, and is not timed.
    pub fn time_after<P, T>(
        &mut self,
        feature: &str,
        interface: &'static str,
        mut prepare: impl FnMut(usize) -> Result<P>,
        mut work: impl FnMut(P) -> Result<T>,
    ) -> Result {
        if !is_wanted(&format!("{interface}: {feature}")) {
            return Ok(());
        }
        let (mut times, begun) = (Vec::new(), Instant::now());
        let is_short = |runs: usize| {
            begun.elapsed() < if runs < 3 { 10 * ENOUGH_TIME } else { ENOUGH_TIME }
                && runs < ENOUGH_RUNS
        };
        while is_short(times.len()) {
            let (prepared, started) = (prepare(times.len())?, Instant::now());
            std::hint::black_box(work(prepared)?);
            times.push(started.elapsed());
        }
        times.sort();
        self.add(feature, interface, times[times.len() / 2].as_secs_f64() * 1e3);
        Ok(())
    }

    /// A whole process, whose stdin is what `input` gives for each run.
    pub fn time_process(
        &mut self,
        feature: &str,
        interface: &'static str,
        bed: &Bed,
        mut command: Command,
        mut input: impl FnMut(usize) -> Result<String>,
    ) -> Result {
        let prepare = |run| {
            bed.write("../input", &input(run)?)?;
            Ok(File::open(bed.path("../input"))?)
        };
        command.stdout(Stdio::null()).stderr(Stdio::null());
        self.time_after(feature, interface, prepare, |input| {
            match command.stdin(input).status()?.code() {
                Some(0 | 1) => Ok(()),
                _ => Err(format!("{interface}: {feature} failed").into()),
            }
        })
    }

    /// The time of a command, and its peak memory in one more run.
    pub fn time_and_weigh(&mut self, feature: &str, bed: &Bed, arguments: &str) -> Result {
        self.time_process(feature, "Command", bed, bed.command(arguments), nothing)?;
        if !is_wanted(&format!("Command: {feature}")) {
            return Ok(());
        }
        let mut process = Running(bed.command(arguments).stdout(Stdio::null()).spawn()?);
        let mut peak = 0;
        while process.0.try_wait()?.is_none() {
            peak = process.megabytes("VmHWM").unwrap_or(peak);
            std::thread::sleep(Duration::from_micros(500));
        }
        self.add(&format!("{feature}: peak MB"), "Command", peak as f64);
        Ok(())
    }

    pub fn print(&self, interfaces: &[&str]) {
        println!(
            "\n| Feature | {} |\n|{}",
            interfaces.join(" | "),
            "---|".repeat(interfaces.len() + 1)
        );
        let shown = self.0.iter().filter(|(_, interface, _)| interfaces.contains(interface));
        let features: std::collections::BTreeSet<&String> =
            shown.map(|(feature, ..)| feature).collect();
        for feature in features {
            let cell = |interface: &&str| {
                let own = self.0.iter().filter(|row| (&row.0, row.1) == (feature, *interface));
                own.map(|row| rounded(row.2)).collect::<Vec<_>>().join(" / ")
            };
            println!(
                "| {feature} | {} |",
                interfaces.iter().map(cell).collect::<Vec<_>>().join(" | ")
            );
        }
    }
}

pub fn nothing(_: usize) -> Result<String> {
    Ok(String::new())
}

fn rounded(figure: f64) -> String {
    let decimals = [10.0, 1.0, 0.1].into_iter().filter(|step| figure < *step).count();
    format!("{figure:.decimals$}")
}
