//! Which bytes of a file are a strain's, and which are the file's own.

use std::ops::Range;

use foldhash::HashSet;
use inoculate_detect::{Span, scan, with_line_feeds};

use crate::matching::text::{Term, pairs};
use crate::matching::{chain, flagged};
use crate::{Catalog, Text};

const MOST_COPIES: usize = 1000;

/// How much goes with a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// What there is evidence for.
    Passages,
    /// The rest of its paragraphs too.
    Paragraphs,
}

/// In order, and apart. `strain` holds just the one. Sentences of `approved`, an earlier version of the file, stay unless the
/// strain is in that too.
pub fn passages_to_remove(
    strain: &Catalog,
    source: &str,
    approved: &str,
    extent: Extent,
) -> Vec<Span> {
    let source = &*with_line_feeds(source);
    let mut doomed = copies(strain, source);
    if !doomed.contains(&true) {
        return Vec::new();
    }
    let text = Text::of(source);
    // What came with it in a message is part of it.
    let messages: Vec<HashSet<u32>> =
        strain.specimen(0).messages.iter().map(|message| Text::of(message).pairs()).collect();
    let is_carried = |at: usize| {
        let own: Vec<u32> = pairs(text.terms_of(at..at + 1)).collect();
        let has_it = |message: &&HashSet<u32>| {
            2 * own.iter().filter(|pair| message.contains(pair)).count() > own.len()
        };
        // What only one of several messages had was that sender's own talk.
        messages.iter().filter(has_it).count() >= messages.len().clamp(1, 2)
    };
    let is_in_paragraph =
        |before: usize| extent == Extent::Paragraphs && !text.ends_paragraph(source, before);
    let hashes = sentence_hashes(&text);
    let count = doomed.len();
    for (at, next) in
        (1..count).map(|at| (at - 1, at)).chain((1..count).rev().map(|at| (at, at - 1)))
    {
        doomed[next] |= doomed[at] && (is_carried(next) || is_in_paragraph(at.min(next)));
    }
    // A heading belongs to the text below it.
    for at in (1..count).rev() {
        let is_heading =
            source[..text.sentences[at - 1].span.start].trim_end_matches(' ').ends_with('#');
        doomed[at - 1] &= doomed[at] || !is_heading;
    }
    if !copies(strain, approved).contains(&true) {
        let own: HashSet<u32> = sentence_hashes(&Text::of(approved)).into_iter().collect();
        doomed.iter_mut().zip(&hashes).for_each(|(doomed, hash)| *doomed &= !own.contains(hash));
    }
    let mut at = 0;
    let runs = doomed.chunk_by(|one, next| one == next).filter_map(|run| {
        at += run.len();
        run[0].then(|| widened(source, &text, at - run.len()..at))
    });
    let mut spans: Vec<Span> = runs.collect();
    (1..spans.len()).for_each(|at| spans[at].start = spans[at].start.max(spans[at - 1].end));
    spans
}

/// Whether each sentence is part of a copy.
fn copies(catalog: &Catalog, source: &str) -> Vec<bool> {
    let (mut text, findings) = (Text::of(source), scan(source));
    let cores: Vec<Range<usize>> = flagged::passages(source, &text, &findings, &catalog.jargon)
        .iter()
        .map(|flagged| text.sentences_in(&flagged.core))
        .collect();
    let mut doomed = vec![false; text.sentences.len()];
    let mut found = catalog.recognise(source, &text, &findings);
    for round in 0.. {
        for copy in &found {
            let run = text.sentences_in(&copy.span);
            // The detector's passage goes whole, even where it is worded anew.
            for core in cores.iter().filter(|core| core.start < run.end && run.start < core.end) {
                doomed[core.clone()].fill(true);
            }
            let lines = run.clone().collect::<Vec<_>>();
            for line in lines.chunk_by(|one, next| {
                !source[text.sentences[*one].span.end..text.sentences[*next].span.start]
                    .contains('\n')
            }) {
                let line = line[0]..line[line.len() - 1] + 1;
                let terms = text.terms_of(line.clone());
                let is_own = catalog.variants(0).iter().any(|variant| variant.accounts_for(terms));
                if is_own || line == run {
                    doomed[line].fill(true);
                }
            }
            text.blank(run);
        }
        found = catalog.find(&text);
        if found.is_empty() || round == MOST_COPIES {
            break;
        }
    }
    doomed
}

fn sentence_hashes(text: &Text) -> Vec<u32> {
    let hash = |terms: &[Term]| terms.iter().fold(0, |hash, term| chain(hash, term.hash));
    (0..text.sentences.len()).map(|at| hash(text.terms_of(at..at + 1))).collect()
}

/// With its punctuation and, if it fills its lines, with them and the blank lines that set it off.
fn widened(source: &str, text: &Text, run: Range<usize>) -> Span {
    let span = text.span_of(&run);
    let before = run.start.checked_sub(1).map_or(0, |before| text.sentences[before].span.end);
    let after = text.sentences.get(run.end).map_or(source.len(), |after| after.span.start);
    let line_start = source[before..span.start]
        .rfind('\n')
        .map(|at| before + at + 1)
        .or((run.start == 0).then_some(0));
    let line_end = source[span.end..after]
        .find('\n')
        .map(|at| span.end + at + 1)
        .or((after == source.len()).then_some(after));
    let unspaced = |text: &str| text.find(char::is_whitespace).unwrap_or(text.len());
    match (line_start, line_end) {
        (Some(start), Some(end)) => {
            let blank = |lines: &mut dyn Iterator<Item = &str>| -> usize {
                lines.take_while(|line| line.trim().is_empty()).map(str::len).sum()
            };
            let above = blank(&mut source[..start].split_inclusive('\n').rev());
            let below = blank(&mut source[end..].split_inclusive('\n'));
            match () {
                () if end + below == source.len() => start - above..source.len(),
                () if above > 0 || start == 0 => start..end + below,
                () => start..end,
            }
        }
        (Some(_), None) => {
            span.start
                ..span.end
                    + source[span.end..after]
                        .rfind(char::is_whitespace)
                        .map_or(after - span.end, |at| {
                            source.ceil_char_boundary(span.end + at + 1) - span.end
                        })
        }
        (None, _) => {
            before + unspaced(&source[before..span.start])
                ..span.end + unspaced(&source[span.end..after])
        }
    }
}
