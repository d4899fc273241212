//! Turns a language's patterns into Rust source.

use crate::encoding::{NEEDS, PATTERN_SET_WORDS};
use crate::lexicon::spellings;
use crate::{CueFile, Result};

/// The most words between neighbouring parts of an `a & b` pattern.
const FREE_ORDER_GAP: &str = " ~7 ";

pub struct Grammar {
    pub source: String,
    /// No pattern can match a sentence that holds none of these classes.
    pub triggers: u128,
    /// The same, for leads.
    pub lead_triggers: u128,
}

/// A pattern's steps, and sets of classes, rarest first, that must each have a member present.
struct Sequence {
    steps: Vec<String>,
    needs: Vec<u128>,
}

struct Compiler<'a> {
    file: &'a CueFile,
    /// A guess at how often each class occurs: short words are the common ones.
    commonness: Vec<f64>,
}

pub fn compile(file: &CueFile) -> Result<Grammar> {
    if file.words.len().max(file.phrases.len()) > 128 {
        return Err("a language has at most 128 word classes, and as many phrases".into());
    }
    let commonness = file.words.values().map(|lines| {
        lines
            .iter()
            .flat_map(|line| spellings(line))
            .map(|word| 0.4f64.powi(word.len() as i32))
            .sum()
    });
    let compiler = Compiler { file, commonness: commonness.collect() };

    let (mut phrases, mut steps) = (Vec::new(), Vec::new());
    for patterns in file.phrases.values() {
        let choices: Vec<String> = compiler
            .sequences(patterns)?
            .iter()
            .map(|sequence| sequence.source(&mut steps))
            .collect();
        phrases.push(format!("&[{}]", choices.join(", ")));
    }
    let mut signals = Vec::new();
    let (mut triggers, mut lead_triggers, mut leads) = (0, 0, [0u64; PATTERN_SET_WORDS]);
    let mut supplies = vec![[[0u64; PATTERN_SET_WORDS]; NEEDS]; file.words.len()];
    for (signal, grades) in &file.signals {
        for (grade, patterns) in grades {
            for sequence in compiler.sequences(patterns)? {
                let number = signals.len();
                if number == PATTERN_SET_WORDS * 64 {
                    return Err(format!("a language has at most {number} signal patterns").into());
                }
                for (class, supplied) in supplies.iter_mut().enumerate() {
                    for (need, set) in sequence.needs().into_iter().zip(supplied) {
                        set[number / 64] |= u64::from(need >> class & 1 == 1) << (number % 64);
                    }
                }
                triggers |= sequence.needs[0];
                if is_lead(signal, grade) {
                    lead_triggers |= sequence.needs[0];
                    leads[number / 64] |= 1 << (number % 64);
                }
                signals.push(format!(
                    "(Signal::{}({}), {})",
                    camel_case(signal),
                    camel_case(grade),
                    sequence.source(&mut steps)
                ));
            }
        }
    }
    let [phrases, signals, steps] = [phrases, signals, steps].map(|list| list.join(",\n"));
    let source = format!(
        "Grammar {{ phrases: &[{phrases}], signals: &[{signals}], steps: &[{steps}], leads: {leads:?}, supplies: &{supplies:?} }}"
    );
    Ok(Grammar { source, triggers, lead_triggers })
}

/// Whether a finding can start from this signal. The others only add to one.
fn is_lead(signal: &str, grade: &str) -> bool {
    matches!((signal, grade), ("pass_on" | "recur", "strong" | "fair") | ("persona" | "risk", _))
}

impl Sequence {
    fn needs(&self) -> [u128; NEEDS] {
        std::array::from_fn(|at| self.needs[at % self.needs.len()])
    }

    /// Adds its steps to the language's.
    fn source(&self, steps: &mut Vec<String>) -> String {
        let first = steps.len();
        steps.extend_from_slice(&self.steps);
        format!("Pattern {{ needs: {:?}, steps: {first}..{} }}", self.needs(), steps.len())
    }
}

impl Compiler<'_> {
    fn sequences(&self, patterns: &[String]) -> Result<Vec<Sequence>> {
        patterns
            .iter()
            .flat_map(|pattern| orders(&pattern.split('&').collect::<Vec<_>>()))
            .map(|pattern| {
                self.sequence(&pattern).map_err(|error| format!("in `{pattern}`: {error}").into())
            })
            .collect()
    }

    fn sequence(&self, pattern: &str) -> Result<Sequence> {
        let mut steps = Vec::new();
        let mut needs = Vec::new();
        for token in pattern.split_whitespace() {
            steps.push(if token == "$" {
                "ClauseEnd".to_owned()
            } else if let Some(words) = token.strip_prefix('~') {
                format!("Gap({})", words.parse::<u8>()? * self.file.tokens_per_word.unwrap_or(1))
            } else if let Some(names) = token.strip_prefix('!') {
                format!("Not({})", self.choice(names)?.0)
            } else if let Some(names) = token.strip_suffix('?') {
                format!("Maybe({})", self.choice(names)?.0)
            } else {
                let (choice, choice_needs) = self.choice(token)?;
                needs.extend(choice_needs);
                format!("One({choice})")
            });
        }
        needs.sort_by(|a, b| self.commonness_of(*a).total_cmp(&self.commonness_of(*b)));
        needs.dedup();
        if needs.is_empty() {
            return Err("a pattern needs a part that is not optional".into());
        }
        Ok(Sequence { steps, needs })
    }

    /// Compiles `a|b|c`. Its needs are the rarest, and the second rarest, of each alternative.
    fn choice(&self, names: &str) -> Result<(String, [u128; 2])> {
        let (mut classes, mut phrases, mut needs) = (0u128, 0u128, [0, 0]);
        for name in names.split('|') {
            if let Some(class) = self.file.words.keys().position(|known| known == name) {
                classes |= 1 << class;
            } else if let Some(phrase) = self.file.phrases.keys().position(|known| known == name) {
                phrases |= 1 << phrase;
                for sequence in self.sequences(&self.file.phrases[name])? {
                    needs[0] |= sequence.needs[0];
                    needs[1] |= sequence.needs.get(1).unwrap_or(&sequence.needs[0]);
                }
            } else {
                return Err(format!("`{name}` is in neither [words] nor [phrases]").into());
            }
        }
        Ok((
            format!("Choice {{ classes: {classes}, phrases: {phrases} }}"),
            needs.map(|need| need | classes),
        ))
    }

    fn commonness_of(&self, classes: u128) -> f64 {
        self.commonness
            .iter()
            .enumerate()
            .filter(|(at, _)| classes >> at & 1 == 1)
            .map(|(_, share)| share)
            .sum()
    }
}

/// Every order of the parts, as patterns with gaps.
fn orders(parts: &[&str]) -> Vec<String> {
    if let [only] = parts {
        return vec![(*only).to_owned()];
    }
    (0..parts.len())
        .flat_map(|first| {
            let rest = [&parts[..first], &parts[first + 1..]].concat();
            orders(&rest)
                .into_iter()
                .map(move |tail| format!("{}{FREE_ORDER_GAP}{tail}", parts[first]))
        })
        .collect()
}

fn camel_case(name: &str) -> String {
    name.split('_').flat_map(|word| [word[..1].to_uppercase(), word[1..].to_owned()]).collect()
}
