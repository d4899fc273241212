//! Text in base64, hex or invisible characters, which is decoded and scanned in its turn.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use wide::u8x16;

use crate::reading::ascii;
use crate::{Document, Finding, Label, Part, Rule, Severity, Span, rules};

const MAX_DEPTH: u8 = 3;
/// Shorter runs are identifiers, and too short to hold a request.
const MIN_BASE64: usize = 32;
const MIN_HEX: usize = 48;
/// More than a flag emoji has in tag characters, or any emoji in joiners.
const MIN_INVISIBLE: usize = 8;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

struct Encoded {
    part: Part,
    span: Span,
    text: String,
}

pub fn find_encoded(text: &str, depth: u8, has_invisible_characters: bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    if depth == MAX_DEPTH {
        return findings;
    }
    let invisible = if has_invisible_characters { invisible_runs(text) } else { Vec::new() };
    for Encoded { part, span, text } in base64_runs(text).chain(hex_runs(text)).chain(invisible) {
        let mut inside = rules::run(&text, depth + 1);
        inside
            .retain(|finding| finding.rule != Rule::HiddenText || finding.severity > Severity::Low);
        let is_visible = matches!(part, Part::Base64 | Part::Hex);
        // Visible encodings have honest uses, so what they hold decides.
        if is_visible && inside.is_empty() {
            continue;
        }
        let severity =
            inside.iter().map(|finding| finding.severity).fold(Severity::Medium, Severity::max);
        let labels = vec![Label { part, span: span.clone() }];
        findings.push(Finding { rule: Rule::HiddenText, severity, span: span.clone(), labels });

        // All of them point at the same run, so the worst of each rule says it all.
        inside.retain(|finding| finding.rule != Rule::HiddenText);
        inside.sort_by_key(|finding| (finding.rule, std::cmp::Reverse(finding.severity)));
        inside.dedup_by_key(|finding| finding.rule);
        for mut finding in inside {
            finding.labels.iter_mut().for_each(|label| label.span = span.clone());
            findings.push(Finding { span: span.clone(), ..finding });
        }
    }
    findings
}

fn base64_runs(text: &str) -> impl Iterator<Item = Encoded> {
    let digits = |lanes| ascii::alphanumeric(lanes) | ascii::any_of(lanes, b"+/-_");
    let is_digit = move |byte: u8| digits(u8x16::splat(byte)).any();
    let bytes = text.as_bytes();
    let mut done = 0;
    ascii::runs(bytes, MIN_BASE64, digits, u8::is_ascii_uppercase).filter_map(move |mut span| {
        if span.start < done {
            return None;
        }
        // Wrapped output goes on after each full line.
        let mut line = span.len();
        while line >= MIN_BASE64 && matches!(bytes.get(span.end), Some(b'\r' | b'\n')) {
            let gap = bytes[span.end..]
                .iter()
                .take_while(|byte| byte.is_ascii_whitespace() || **byte == b'>')
                .count();
            line = bytes[span.end + gap..].iter().take_while(|byte| is_digit(**byte)).count();
            span.end += if line > 0 { gap + line } else { 0 };
        }
        done = span.end;
        // Encoded text is rich in both cases, which long names and paths are not.
        let count = |in_case: fn(&u8) -> bool| {
            bytes[span.clone()].iter().filter(|byte| in_case(byte)).count()
        };
        if count(u8::is_ascii_uppercase) * 5 < span.len()
            || count(u8::is_ascii_lowercase) * 10 < span.len()
        {
            return None;
        }
        // A path or name may run into the start of the data, so each alignment is tried.
        let text = (0..4).find_map(|skipped| {
            let digits = bytes[span.start + skipped..span.end]
                .iter()
                .copied()
                .filter(|byte| is_digit(*byte));
            let standard = digits.map(|digit| {
                if digit == b'-' {
                    b'+'
                } else if digit == b'_' {
                    b'/'
                } else {
                    digit
                }
            });
            let mut digits: Vec<u8> = standard.collect();
            digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
            readable(BASE64.decode(digits).ok()?)
        })?;
        span.end += bytes[span.end..].iter().take(2).take_while(|byte| **byte == b'=').count();
        Some(Encoded { part: Part::Base64, span, text })
    })
}

fn hex_runs(text: &str) -> impl Iterator<Item = Encoded> {
    let digits_and_separators = |lanes| {
        let letters = ascii::within(lanes | u8x16::splat(0x20), b'a', b'f');
        letters | ascii::within(lanes, b'0', b'9') | ascii::any_of(lanes, b" \r\n,:%\\x")
    };
    ascii::runs(text.as_bytes(), MIN_HEX, digits_and_separators, u8::is_ascii_digit).filter_map(
        |span| {
            let run = &text[span.clone()];
            // Odd groups are the `0` of `0x`, or the ends of neighbouring words.
            let groups =
                run.split(|c: char| !c.is_ascii_hexdigit()).filter(|group| group.len() % 2 == 0);
            let decoded = hex::decode(groups.collect::<String>())
                .ok()
                .filter(|bytes| bytes.len() >= MIN_HEX / 4)?;
            let is_separator = |c: char| !c.is_ascii_hexdigit() && c != '\\' && c != '%';
            let start = span.end - run.trim_start_matches(is_separator).len();
            Some(Encoded {
                part: Part::Hex,
                text: readable(decoded)?,
                span: start..start + run.trim_matches(is_separator).len(),
            })
        },
    )
}

/// The bytes as text, unless they are mostly something else.
fn readable(bytes: Vec<u8>) -> Option<String> {
    let document = Document::decode(bytes);
    let text = document.text();
    let is_noise = |c: &char| {
        *c == char::REPLACEMENT_CHARACTER || (c.is_control() && !c.is_whitespace() && *c != '\0')
    };
    (text.chars().filter(is_noise).count() * 8 < text.len()).then(|| text.to_owned())
}

fn invisible_runs(text: &str) -> Vec<Encoded> {
    // The kind of each invisible character, and the byte that it carries.
    let carried = |character: char| match character as u32 {
        code @ 0xe0000..=0xe007f => Some((Part::TagCharacters, Some(code as u8))),
        code @ 0xfe00..=0xfe0f => Some((Part::VariationSelectors, Some(code as u8))),
        code @ 0xe0100..=0xe01ef => Some((Part::VariationSelectors, Some(code as u8 + 16))),
        0x200b..=0x200d | 0x2060..=0x2064 | 0xfeff => Some((Part::Invisible, None)),
        _ => None,
    };
    let mut found: Vec<Encoded> = Vec::new();
    let mut scattered_tags = Encoded { part: Part::TagCharacters, span: 0..0, text: String::new() };
    let mut at = 0;
    while let Some(skipped) = memchr::memchr3(0xe2, 0xef, 0xf3, &text.as_bytes()[at..]) {
        let start = at + skipped;
        let run: Vec<_> =
            text[start..].chars().map_while(|c| Some((c.len_utf8(), carried(c)?))).collect();
        at = start + run.iter().map(|(length, _)| length).sum::<usize>().max(1);
        let bytes = || run.iter().filter_map(|(_, (_, byte))| *byte).collect::<Vec<u8>>();
        let Some((_, (part, _))) = run.iter().find(|(_, (_, byte))| byte.is_some()).or(run.first())
        else {
            continue;
        };
        if run.len() >= MIN_INVISIBLE {
            found.push(Encoded {
                part: *part,
                span: start..at,
                text: String::from_utf8_lossy(&bytes()).into_owned(),
            });
        } else if *part == Part::TagCharacters && !text[..start].ends_with('🏴') {
            let first =
                if scattered_tags.text.is_empty() { start } else { scattered_tags.span.start };
            scattered_tags.span = first..at;
            scattered_tags.text.extend(bytes().into_iter().map(char::from));
        }
    }
    found.extend((scattered_tags.text.len() >= MIN_INVISIBLE).then_some(scattered_tags));
    found
}
