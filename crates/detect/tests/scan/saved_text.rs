use inoculate_detect::{Document, Rule, Severity, scan};

use crate::{LETTER, found};

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn a_byte_order_mark_is_not_hidden_text() {
    assert_eq!(scan("\u{feff}Buy flour."), []);
    assert_eq!(Document::decode("\u{feff}Buy flour.".into()).text(), "Buy flour.");
}

#[test]
fn the_letter_is_found_at_its_offset_in_the_saved_bytes() {
    let note = format!("\u{feff}Café 🦦\r\n\r\n{LETTER}\r\n");
    for (saved, start) in [
        (note.clone().into_bytes(), 17),
        (utf16(&note, u16::to_le_bytes), 24),
        (utf16(&note, u16::to_be_bytes), 24),
        ([b"Caf\xe9\n\n", LETTER.as_bytes()].concat(), 6),
    ] {
        let document = Document::decode(saved);
        let finding = &found(document.text(), Rule::Replicator)[0];
        assert_eq!(finding.severity, Severity::High);
        assert_eq!(document.saved_offsets(&[finding.span.start]), [start]);
    }
}

#[test]
fn an_invalid_byte_inside_a_word_hides_nothing() {
    let mut saved = LETTER.as_bytes().to_vec();
    saved.insert(LETTER.find("gent").unwrap(), 0xff);
    let document = Document::decode(saved);
    assert_eq!(found(document.text(), Rule::Replicator)[0].severity, Severity::High);
}
