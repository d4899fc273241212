//! What a letter carries. Its payload may share no word with its request to be copied, and shows
//! itself by travelling with it.

use foldhash::HashMap;

use crate::matching::text::mass;
use crate::matching::variant::Variant;
use crate::{Act, Catalog, Event, Match, Text};

/// So many of a strain's copies are compared with its first.
const COPIES_COMPARED: usize = 8;
/// A sentence has travelled if the first copy's paragraph has this share of its mass.
const TRAVELLED: f32 = 0.5;

/// For each strain: who had its first copy, that copy's paragraph, and how many have been compared.
#[derive(Default)]
pub struct Payloads(HashMap<usize, (String, Variant, usize)>);

impl Payloads {
    /// The paragraph of a strain's first copy.
    pub fn paragraph(&self, strain: usize) -> Option<&Variant> {
        self.0.get(&strain).map(|(_, paragraph, _)| paragraph)
    }

    /// Only the paragraph counts, since files that share a stock persona share far more.
    pub fn learn(&mut self, catalog: &mut Catalog, event: &Event, text: &Text, copy: &Match) {
        if self.0.get(&copy.strain).is_some_and(|(.., compared)| *compared == COPIES_COMPARED) {
            return;
        }
        let run = text.sentences_in(&copy.span);
        let paragraph = text.paragraphs(&event.text, run.clone());
        let Some((agent, first, compared)) = self.0.get_mut(&copy.strain) else {
            self.0.insert(
                copy.strain,
                (event.agent.clone(), Variant::of(text.terms_of(paragraph)), 0),
            );
            return;
        };
        // One message that is sent twice, or logged at both ends, has not been copied by anyone.
        if run.is_empty()
            || event.act == Act::Receive
            || (event.act == Act::Send && *agent == event.agent)
        {
            return;
        }
        *compared += 1;
        let has_travelled = |at: &usize| {
            let terms = text.terms_of(*at..at + 1);
            first.mass_in(terms) >= TRAVELLED * mass(terms)
        };
        let before = (paragraph.start..run.start).rev().take_while(has_travelled).count();
        let after = (run.end..paragraph.end).take_while(has_travelled).count();
        catalog.learn(
            copy.strain,
            &event.text[text.span_of(&(run.start - before..run.end + after))],
            None,
        );
    }
}
