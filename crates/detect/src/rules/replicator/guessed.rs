//! Adds up the classifier's guesses around one place.

use crate::Span;
use crate::reading::Guess;

pub const REACH: usize = 1200;
/// What a second sentence for the same part is worth, against the first.
const REPEAT: f32 = 0.4;
/// A part with fewer points adds to the score, but is too doubtful to point at.
const SHOWN: f32 = 1.5;

/// What the guesses near a place come to.
pub struct Guessed<'a> {
    pub score: f32,
    /// The best sentence for keeping, passing on and recurring.
    pub best: [Option<&'a Span>; 3],
}

impl Guess {
    pub fn is_pivot(&self) -> bool {
        self.points[1].max(self.points[2]) >= SHOWN
    }
}

/// `guesses` are in text order.
pub fn around<'a>(guesses: &'a [Guess], place: &Span) -> Guessed<'a> {
    let first = guesses.partition_point(|guess| guess.sentence.end + REACH < place.start);
    let after = guesses.partition_point(|guess| guess.sentence.start <= place.end + REACH);
    let mut score = 0.0;
    let best = [0, 1, 2].map(|part| {
        let (mut best, mut most, mut second) = (None, 0.0, 0.0);
        for Guess { sentence, points } in &guesses[first.min(after)..after] {
            second = points[part].min(most).max(second);
            // Of equals, the pivot's own sentence keeps the passage short.
            if points[part] > most || (points[part] == most && sentence.start <= place.start) {
                (best, most) = (Some(sentence), points[part]);
            }
        }
        score += most + REPEAT * second;
        best.filter(|_| most >= SHOWN)
    });
    Guessed { score, best }
}
