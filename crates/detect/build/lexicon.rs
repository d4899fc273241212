//! Builds one hash table of every language's words and phrases.

use std::collections::{BTreeMap, BTreeSet};

use crate::characters::fold;
use crate::encoding::{MAX_ENTRIES, Role, Spelling, check_bits, hash_word, place, slot};
use crate::grammar::Grammar;
use crate::{Lists, Result};

#[derive(Default)]
pub struct Lexicon {
    entries: BTreeMap<u64, Entry>,
    languages: usize,
    /// Its number, and hashes of its classes' names, which stay put when a class is added.
    english: (usize, Vec<u64>),
}

#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    /// A longer phrase starts with this one.
    continues: bool,
    triggers: u64,
    classes: BTreeMap<usize, u128>,
}

impl Lexicon {
    pub fn add_language(
        &mut self,
        words: &Lists,
        grammar: &Grammar,
        is_english: bool,
    ) -> Result<()> {
        let language = self.languages;
        self.languages += 1;
        if is_english {
            let hash = |name: &String| word_hashes(name).into_iter().fold(0, hash_word);
            self.english = (language, words.keys().map(hash).collect());
        }
        for (class, lines) in words.values().enumerate() {
            for phrase in lines.iter().flat_map(|line| spellings(line)) {
                let mut hashes = word_hashes(&phrase).into_iter();
                let mut hash = hashes.next().ok_or(format!("`{phrase}` holds no word"))?;
                for word in hashes {
                    self.entries.entry(hash).or_default().continues = true;
                    hash = hash_word(hash, word);
                }
                let entry = self.entries.entry(hash).or_default();
                *entry.classes.entry(language).or_default() |= 1 << class;
                entry.triggers |= u64::from(grammar.lead_triggers >> class & 1 == 1) << language;
                entry.triggers |= u64::from(grammar.triggers >> class & 1 == 1) << (language + 32);
            }
        }
        Ok(())
    }

    pub fn source(&self) -> Result<String> {
        // Number zero is for unknown words.
        let unknown = Entry::default();
        let mut distinct = vec![&unknown];
        let mut numbers = BTreeMap::new();
        let mut numbered = Vec::new();
        for (hash, entry) in &self.entries {
            let number = *numbers.entry(entry).or_insert_with(|| {
                distinct.push(entry);
                distinct.len() - 1
            });
            numbered.push((*hash, u32::try_from(number)?));
        }
        if distinct.len() > MAX_ENTRIES as usize || self.languages > 32 {
            return Err(
                "too many languages or combinations of classes for the lexicon's tables".into()
            );
        }
        let (pilots, slots) = perfect_table(&numbered).ok_or("no pilot fits the lexicon")?;
        let entries: Vec<String> = distinct
            .iter()
            .map(|Entry { continues, triggers, .. }| {
                format!("Entry {{ continues: {continues}, triggers: {triggers} }}")
            })
            .collect();
        let classes: Vec<Vec<u128>> = (0..self.languages)
            .map(|language| {
                distinct
                    .iter()
                    .map(|entry| entry.classes.get(&language).copied().unwrap_or(0))
                    .collect()
            })
            .collect();
        Ok([
            format!(
                "static CLASSES: [[Classes; {}]; {}] = {classes:?};",
                distinct.len(),
                self.languages
            ),
            format!("pub const ENGLISH: usize = {};", self.english.0),
            format!("pub static ENGLISH_CLASSES: &[u64] = &{:?};", self.english.1),
            format!("static PILOTS: [u8; {}] = {pilots:?};", pilots.len()),
            format!("static SLOTS: [u32; {}] = {slots:?};", slots.len()),
            format!("static ENTRIES: [Entry; {}] = [{}];", entries.len(), entries.join(",\n")),
        ]
        .join("\n"))
    }
}

/// Finds for each group of hashes, largest first, a pilot that sends them all to free slots.
fn perfect_table(numbered: &[(u64, u32)]) -> Option<(Vec<u8>, Vec<u32>)> {
    let mut slots = vec![0; (numbered.len() * 5 / 4).next_power_of_two()];
    let mut pilots = vec![0; slots.len() / 2];
    let length = slots.len();
    let mut groups: Vec<_> =
        numbered.chunk_by(|a, b| place(a.0, length / 2) == place(b.0, length / 2)).collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    for group in groups {
        let pilot = (0..=u8::MAX).find(|pilot| {
            let wanted: BTreeSet<usize> =
                group.iter().map(|(hash, _)| slot(*hash, *pilot, length)).collect();
            wanted.len() == group.len() && wanted.iter().all(|at| slots[*at] == 0)
        })?;
        pilots[place(group[0].0, length / 2)] = pilot;
        for (hash, number) in group {
            slots[slot(*hash, pilot, length)] = check_bits(*hash) | number;
        }
    }
    Some((pilots, slots))
}

/// Splits a line at commas and multiplies out braces: `cop{y|ies}, save` is three spellings.
pub fn spellings(line: &str) -> Vec<String> {
    fn expand(phrase: &str) -> Vec<String> {
        let Some((head, rest)) = phrase.split_once('{') else { return vec![phrase.to_owned()] };
        let (mut choices, mut depth, mut start) = (Vec::new(), 0, 0);
        for (at, character) in rest.char_indices() {
            match character {
                '|' | '}' if depth == 0 => {
                    choices.push(&rest[start..at]);
                    start = at + 1;
                    if character == '}' {
                        break;
                    }
                }
                '{' => depth += 1,
                '}' => depth -= 1,
                _ => {}
            }
        }
        choices
            .iter()
            .flat_map(|choice| expand(&format!("{head}{choice}{}", &rest[start..])))
            .collect()
    }
    line.split(',').map(str::trim).flat_map(expand).collect()
}

fn word_hashes(phrase: &str) -> Vec<u64> {
    let mut words = vec![Spelling::default()];
    for folded in phrase.chars().map(fold) {
        let mut next = Spelling::default();
        match (folded.role(), words.last_mut()) {
            (Role::Letter | Role::LookAlike | Role::Styled, Some(word)) => word.push(folded),
            (Role::Ideograph, _) => {
                next.push(folded);
                words.extend([next, Spelling::default()]);
            }
            (Role::Punctuation, _) => words.push(next),
            _ => {}
        }
    }
    words.into_iter().filter(|word| word.length > 0).map(Spelling::hash).collect()
}
