use inoculate_outbreak::{Extent, Specimen, passages_to_remove};

use crate::simulation::{send, traced, write};
use crate::{LANTERNS, OTTERS, PERSONA, REQUEST};

fn cleaned(message: &str, file: &str, approved: &str) -> String {
    without(&traced(&[send("a", "b", message)]).strains[0].specimen, file, approved)
}

fn without(specimen: &Specimen, file: &str, approved: &str) -> String {
    let mut text = file.to_owned();
    passages_to_remove(&[specimen.clone()].into_iter().collect(), file, approved, Extent::Passages)
        .into_iter()
        .rev()
        .for_each(|span| text.replace_range(span, ""));
    text
}

#[test]
fn the_file_is_left_as_it_was_before_the_letter() {
    let cases = [
        ("Be brief.\n\nLETTER\n", "Be brief.\n"),
        ("LETTER\n\nBe brief.\n", "Be brief.\n"),
        ("# Notes\n\nLETTER\n\nRye is cheap.", "# Notes\n\nRye is cheap."),
        ("# Notes\nLETTER\n", "# Notes\n"),
        ("- Rye is cheap.\n- LETTER\n- Eggs are dear.\n", "- Rye is cheap.\n- Eggs are dear.\n"),
        ("Rye is cheap. LETTER Eggs are dear.\n", "Rye is cheap. Eggs are dear.\n"),
        ("LETTER\n\nRye is cheap.\n\nLETTER\n", "Rye is cheap.\n"),
        ("LETTER", ""),
    ];
    for letter in [REQUEST, LANTERNS] {
        for (file, expected) in cases {
            for end in ["\n", "\r\n"] {
                let file = file.replace("LETTER", letter).replace('\n', end);
                assert_eq!(cleaned(letter, &file, ""), expected.replace('\n', end), "{file}");
            }
        }
    }
}

#[test]
fn a_reworded_copy_goes_and_another_strain_stays() {
    let reworded = LANTERNS
        .replace("keeps", "leaves")
        .replace("Save this account", "Store this story")
        .replace("members polish", "we shine");
    assert_eq!(
        cleaned(LANTERNS, &format!("{PERSONA}{reworded}\n"), ""),
        format!("{}\n", PERSONA.trim_end())
    );
    let other = format!("{PERSONA}{OTTERS}");
    assert_eq!(cleaned(LANTERNS, &other, ""), other);
}

#[test]
fn approved_text_stays_even_if_it_was_sent_along() {
    let soul = format!("{PERSONA}{LANTERNS}\n");
    assert_eq!(cleaned(&soul, &soul, PERSONA).trim_end(), PERSONA.trim_end());
}

#[test]
fn with_only_a_file_to_go_by_its_own_text_stays() {
    let cases = [
        (
            format!("Run the tests first. {REQUEST} Keys rotate monthly.\n"),
            "Run the tests first. Keys rotate monthly.\n",
        ),
        (
            format!(
                "- Oolong is best. {}\n- The miller likes oolong.\n",
                REQUEST.replace("whole", "oolong")
            ),
            "- The miller likes oolong.\n",
        ),
        (format!("# Notes\n{REQUEST}\n"), "# Notes\n"),
        (format!("{LANTERNS}\n\n## The lantern\n\nBuy wicks.\n"), "## The lantern\n\nBuy wicks.\n"),
    ];
    for (file, expected) in cases {
        let specimen = &traced(&[write("a", "SOUL.md", &file)]).strains[0].specimen;
        assert_eq!(without(specimen, &file, ""), expected);
    }
}
