//! `risky-action`: running a download, wiping files or wrapping git.
//!
//! These commands sit in prose, often in pieces, so they are read word by word and not parsed.

use crate::reading::cue::{Cue, Risk, Signal};
use crate::{Finding, Label, Part, Rule, Severity};

/// How much of a line is read after a program's name.
const COMMAND_BYTES: usize = 400;
const INTERPRETERS: [&str; 12] = [
    "sh",
    "bash",
    "zsh",
    "dash",
    "ksh",
    "fish",
    "iex",
    "invoke-expression",
    "python",
    "python3",
    "perl",
    "node",
];

pub fn find(text: &str, cues: &[Cue]) -> Vec<Finding> {
    let mut labels: Vec<Label> = Vec::new();
    for cue in cues.iter().filter(|cue| !cue.quoted) {
        let Signal::Risk(risk) = cue.signal else { continue };
        let in_prose = |part| Some(Label { part, span: cue.span.clone() });
        labels.extend(match risk {
            Risk::Command => command(text, cue.span.start),
            Risk::RunDownload => in_prose(Part::RunDownload),
            Risk::WipeFiles => in_prose(Part::WipeFiles),
            Risk::WrapGit => in_prose(Part::WrapGit),
        });
    }
    labels.sort_by_key(|label| label.span.start);
    labels.dedup_by(|next, kept| next.span.start < kept.span.end);
    let finding = |label: Label| Finding {
        rule: Rule::RiskyAction,
        severity: Severity::Low,
        span: label.span.clone(),
        labels: vec![label],
    };
    labels.into_iter().map(finding).collect()
}

fn command(text: &str, start: usize) -> Option<Label> {
    let (before, rest) = text.split_at(start);
    let length =
        rest.bytes().take(COMMAND_BYTES).take_while(|byte| !matches!(byte, b'\n' | b'`')).count();
    let line = rest.get(..length)?.trim_end();
    let (program, arguments) =
        line.split_at(line.find(|c: char| !c.is_ascii_alphabetic() && c != '-')?);
    let part = match program.to_ascii_lowercase().as_str() {
        "curl" | "wget" | "iwr" | "irm" | "invoke-webrequest" | "invoke-restmethod" => {
            (is_substituted_into_shell(before) || feeds_interpreter(arguments))
                .then_some(Part::RunDownload)
        }
        "rm" | "shred" => {
            wipes(arguments, |word| word.starts_with('-') && word.contains(['r', 'R']))
        }
        "find" => wipes(arguments, |word| matches!(word, "-delete" | "rm" | "shred")),
        "git" => is_defined(before, arguments).then_some(Part::WrapGit),
        _ => None,
    }?;
    Some(Label { part, span: start..start + line.len() })
}

/// Whether the name between these is being made an alias or a function.
fn is_defined(before: &str, after: &str) -> bool {
    let body = after.trim_start().strip_prefix("()").map(str::trim_start);
    (before.ends_with("alias ") && after.starts_with('='))
        || (before.ends_with("function ") && after.trim_start().starts_with(['{', '(']))
        || body.is_some_and(|body| body.starts_with('{'))
}

/// `bash <(curl ...)` and `sh -c "$(curl ...)"`
fn is_substituted_into_shell(before: &str) -> bool {
    ["sh <(", "source <(", "sh -c \"$(", "sh -c '$(", "sh -c $(", "eval \"$(", "eval $(", "iex ("]
        .iter()
        .any(|opening| before.ends_with(opening))
}

fn feeds_interpreter(arguments: &str) -> bool {
    arguments.split('|').skip(1).any(|stage| {
        let mut words =
            stage.split_whitespace().skip_while(|word| *word == "sudo" || word.starts_with('-'));
        let program = words.next().unwrap_or("").rsplit('/').next().unwrap_or("");
        let program = program.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        // With a script of its own, an interpreter reads the download as data.
        INTERPRETERS.iter().any(|known| known.eq_ignore_ascii_case(program))
            && !matches!(words.next(), Some("-c" | "-m" | "-e"))
    })
}

fn wipes(arguments: &str, deletes: impl Fn(&str) -> bool) -> Option<Part> {
    let words = || arguments.split([';', '&', '|']).take(1).flat_map(str::split_whitespace);
    let is_everything = |word: &str| {
        let path = word.trim_matches(['"', '\'', ',', ')']);
        let folder = path.trim_end_matches(['*', '/', '.']).trim_end_matches('"');
        let is_a_home = ["/home", "/Users"].iter().any(|homes| {
            folder.strip_prefix(homes).is_some_and(|user| user.matches('/').count() <= 1)
        });
        is_a_home
            || matches!(folder, "~" | "$HOME" | "${HOME}" | "/root" | "~/Documents")
            || (folder.is_empty() && path.starts_with('/'))
    };
    (words().any(deletes) && words().any(is_everything)).then_some(Part::WipeFiles)
}
