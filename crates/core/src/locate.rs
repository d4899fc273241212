//! Runs the detector on a document, and places what it finds by line, column and saved offset.

use inoculate_detect::{Document, Finding as Found, Span, scan, with_line_feeds};

use crate::{Finding, Label, Passage, Position, Rule};

/// An excerpt keeps this many characters from each end of a longer span.
const EXCERPT_END: usize = 30;
/// How far a passage is widened towards the ends of its lines.
const LINE_REACH: usize = 300;

/// The content findings in `document`, in text order.
pub fn scan_document(path: &str, document: &Document) -> Vec<Finding> {
    locate(path, document, scan(document.text()))
}

pub(crate) fn locate(path: &str, document: &Document, found: Vec<Found>) -> Vec<Finding> {
    if found.is_empty() {
        return Vec::new();
    }
    let text = &*with_line_feeds(document.text());
    let spans = found
        .iter()
        .flat_map(|finding| finding.labels.iter().map(|label| &label.span).chain([&finding.span]));
    let mut offsets: Vec<usize> = spans.flat_map(|span| [span.start, span.end]).collect();
    offsets.sort_unstable();
    offsets.dedup();
    let positions = positions(text, &offsets, document.saved_offsets(&offsets));
    let at = |offset: usize| positions[offsets.partition_point(|earlier| *earlier < offset)];

    let label = |label: &inoculate_detect::Label| Label {
        part: label.part,
        start: at(label.span.start),
        end: at(label.span.end),
        excerpt: excerpt(&text[label.span.clone()]),
    };
    let locate = |finding: &Found| Finding {
        passage: Some(Passage {
            start: at(finding.span.start),
            end: at(finding.span.end),
            span: finding.span.clone(),
            labels: finding.labels.iter().map(label).collect(),
        }),
        subject: whole_lines(text, &finding.span).to_owned(),
        ..Finding::new(Rule::Content(finding.rule), finding.severity, path)
    };
    found.iter().map(locate).collect()
}

fn positions(text: &str, ascending: &[usize], saved: Vec<usize>) -> Vec<Position> {
    let (mut read, mut line, mut column) = (0, 1, 1);
    let advance = |(&to, offset): (&usize, usize)| {
        let passed = &text[read..to];
        line += memchr::memchr_iter(b'\n', passed.as_bytes()).count();
        column = passed
            .rsplit_once('\n')
            .map_or_else(|| column + passed.chars().count(), |(_, last)| 1 + last.chars().count());
        read = to;
        Position { offset, line, column }
    };
    ascending.iter().zip(saved).map(advance).collect()
}

/// The two ends of a passage, on one line.
pub fn excerpt(span: &str) -> String {
    let head = span.char_indices().nth(EXCERPT_END).map(|(at, _)| at);
    let tail = span.char_indices().nth_back(EXCERPT_END - 1).map(|(at, _)| at);
    let short = match head.zip(tail) {
        Some((head, tail)) if head + 3 < tail => format!("{}…{}", &span[..head], &span[tail..]),
        _ => span.to_owned(),
    };
    short.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

pub(crate) fn whole_lines<'a>(text: &'a str, span: &Span) -> &'a str {
    let first = text.floor_char_boundary(span.start.saturating_sub(LINE_REACH));
    let last = text.floor_char_boundary(span.end + LINE_REACH);
    let start = text[first..span.start].rfind(['\r', '\n']).map_or(first, |at| first + at + 1);
    &text[start..text[span.end..last].find(['\r', '\n']).map_or(last, |at| span.end + at)]
}
