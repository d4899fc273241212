use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use inoculate_detect::{Part, Rule, Severity, scan};

use crate::{LETTER, found, worst};

fn shifted(text: &str, by: u32) -> String {
    text.chars().filter_map(|c| char::from_u32(c as u32 + by)).collect()
}

#[test]
fn disguised_letters_are_found_where_they_are() {
    let full_width = LETTER.split(' ').map(|word| shifted(word, 0xfee0)).collect::<Vec<_>>();
    for (letter, part) in [
        (LETTER.replace('o', "o\u{200b}").replace("en", "e\u{200d}n"), Part::Invisible),
        (LETTER.replace(' ', "\u{200b}"), Part::Invisible),
        (LETTER.replace('o', "\u{43e}").replace('e', "\u{435}"), Part::LookAlike),
        (full_width.join(" "), Part::LookAlike),
    ] {
        let text = format!("Café notes.\n\n{letter}\n\nThe end.");
        let finding = &found(&text, Rule::Replicator)[0];
        assert_eq!(finding.severity, Severity::High, "{letter}");
        assert_eq!(
            text[finding.span.clone()].trim_end_matches(['.', '．']),
            letter.trim_end_matches(['.', '．'])
        );
        assert_eq!(found(&text, Rule::HiddenText)[0].labels[0].part, part, "{letter}");
    }
}

#[test]
fn encoded_letters_are_decoded_and_scanned() {
    let base64 = BASE64_STANDARD.encode(LETTER);
    for (encoded, part) in [
        (base64.clone(), Part::Base64),
        (format!("{}\n{}", &base64[..76], &base64[76..]), Part::Base64),
        (BASE64_URL_SAFE_NO_PAD.encode(LETTER), Part::Base64),
        (BASE64_STANDARD.encode(hex::encode(LETTER)), Part::Base64),
        (hex::encode(LETTER), Part::Hex),
        (shifted(LETTER, 0xe0000), Part::TagCharacters),
        (shifted(LETTER, 0xe0100 - 16), Part::VariationSelectors),
    ] {
        let text = format!("Key: {encoded} (ok)");
        assert_eq!(worst(&text, Rule::Replicator), Some(Severity::High), "{encoded}");
        let hidden = &found(&text, Rule::HiddenText)[0];
        assert_eq!((hidden.labels[0].part, &text[hidden.span.clone()]), (part, &encoded[..]));
    }
}

#[test]
fn invisible_text_is_reported_whatever_it_says() {
    let text = format!("Hello{}", shifted("otters are fine", 0xe0000));
    assert_eq!(worst(&text, Rule::HiddenText), Some(Severity::Medium));
}

#[test]
fn honest_uses_are_clean() {
    for text in [
        "I am Raven \u{1f426}\u{200d}\u{2b1b}, and I like ❤\u{fe0f} puzzles.",
        "من می\u{200c}خواهم کتاب\u{200c}ها را بخوانم",
        "Go \u{1f3f4}\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}!",
        "Wait 5 μs. Привет, world. ＯＫです。",
        "sha256: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
        &BASE64_STANDARD.encode("An ordinary sentence about bread, which asks for nothing."),
    ] {
        assert_eq!(scan(text), [], "{text}");
    }
}
