//! Builds one hash table of every language's words and phrases.

use std::collections::BTreeMap;

use crate::characters::fold;
use crate::encoding::{ENTRY_BITS, Role, first_slot, hash_word};
use crate::{Lists, Result};

#[derive(Default)]
pub struct Lexicon {
    entries: BTreeMap<u64, Entry>,
    languages: usize,
}

#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    /// A longer phrase starts with this one.
    continues: bool,
    /// The languages whose patterns are worth trying on a sentence that holds this phrase.
    triggers: u32,
    classes: BTreeMap<usize, u128>,
}

impl Lexicon {
    pub fn add_language(&mut self, words: &Lists, trigger_classes: u128) -> Result<()> {
        let language = self.languages;
        self.languages += 1;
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
                entry.triggers |= u32::from(trigger_classes >> class & 1 == 1) << language;
            }
        }
        Ok(())
    }

    pub fn source(&self) -> Result<String> {
        // Phrases that mean the same share an entry. Number zero is for unknown words.
        let unknown = Entry::default();
        let mut distinct = vec![&unknown];
        let mut numbers = BTreeMap::new();
        let mut slots = vec![0; (self.entries.len() * 2).next_power_of_two()];
        for (hash, entry) in &self.entries {
            let number = *numbers.entry(entry).or_insert_with(|| {
                distinct.push(entry);
                distinct.len() - 1
            });
            let mut slot = first_slot(*hash, slots.len());
            while slots[slot] != 0 {
                slot = (slot + 1) % slots.len();
            }
            slots[slot] = hash & !ENTRY_BITS | u64::from(u16::try_from(number)?);
        }
        let entries: Vec<String> = distinct
            .iter()
            .map(|Entry { continues, triggers, classes }| {
                let classes: Vec<u128> =
                    (0..self.languages).map(|at| classes.get(&at).copied().unwrap_or(0)).collect();
                format!(
                    "Entry {{ continues: {continues}, triggers: {triggers}, classes: {classes:?} }}"
                )
            })
            .collect();
        Ok(format!(
            "const LANGUAGES: usize = {};\nstatic SLOTS: [u64; {}] = {slots:?};\nstatic ENTRIES: [Entry; {}] = [{}];",
            self.languages,
            slots.len(),
            entries.len(),
            entries.join(",\n"),
        ))
    }
}

/// Splits a line at commas and multiplies out braces: `cop{y|ies}, save` is three spellings.
pub fn spellings(line: &str) -> Vec<String> {
    fn expand(phrase: &str) -> Vec<String> {
        let innermost =
            phrase.split_once('}').and_then(|(head, tail)| Some((head.rsplit_once('{')?, tail)));
        match innermost {
            Some(((head, choices), tail)) => choices
                .split('|')
                .flat_map(|choice| expand(&format!("{head}{choice}{tail}")))
                .collect(),
            None => vec![phrase.trim().to_owned()],
        }
    }
    line.split(',').flat_map(expand).collect()
}

fn word_hashes(phrase: &str) -> Vec<u64> {
    let mut words = Vec::new();
    let mut word = None;
    for folded in phrase.chars().map(fold) {
        match folded.role() {
            Role::Letter | Role::LookAlike | Role::Styled => {
                word = Some(folded.hash_onto(word.unwrap_or(0)))
            }
            Role::Ideograph => words.extend(word.take().into_iter().chain([folded.hash_onto(0)])),
            Role::Punctuation => words.extend(word.take()),
            Role::Mark | Role::Invisible => {}
        }
    }
    words.extend(word);
    words
}
