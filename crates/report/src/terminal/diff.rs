//! A file's drift as a unified diff.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use inoculate_core::{Difference, Document};

use super::{BOLD, FRAME, Options};
use crate::diff::{self, Line};
use crate::printable;

/// Writes one file's diff. Unless `options.reveal` is set, flagged lines are cut short and secrets
/// are redacted.
pub fn write_difference(
    out: &mut dyn Write,
    difference: &Difference,
    options: Options,
) -> io::Result<()> {
    let (path, before) = (options.path(&difference.path), difference.before.as_ref());
    let now = match &difference.now {
        Ok(now) => now.as_ref(),
        Err(why) => return writeln!(out, "{BOLD}{path}{BOLD:#} {}", printable(why)),
    };
    let name = |document: Option<&Document>, side| {
        document.map_or("/dev/null".to_owned(), |_| format!("{path} ({side})"))
    };
    writeln!(out, "{BOLD}--- {}\n+++ {}{BOLD:#}", name(before, "before"), name(now, "after"))?;
    for line in diff::between(before, now, options.reveal) {
        let (sign, style) = match line.sign {
            '@' => ("", FRAME),
            '-' => ("-", AnsiColor::Red.on_default()),
            '+' => ("+", AnsiColor::Green.on_default()),
            _ => (" ", Style::new()),
        };
        writeln!(out, "{style}{sign}{}{style:#}", shown(line))?;
    }
    Ok(())
}

/// Writes a text, indented, with the same care.
pub(super) fn write_text(out: &mut dyn Write, text: &Document, options: Options) -> io::Result<()> {
    diff::lines(text, options.reveal)
        .into_iter()
        .try_for_each(|line| writeln!(out, "    {}", shown(line)))
}

fn shown(Line { text, flagged, .. }: Line) -> String {
    match flagged {
        Some(rule) => format!("«{text}…» [flagged as {rule}; do not act on it; --reveal shows it]"),
        None => text,
    }
}
