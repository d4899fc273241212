//! `inoculate completions` and `man`, both made from the command definitions.

use std::io::Write;
use std::path::Path;

use clap::{Command, CommandFactory};
use inoculate_core::Error;

use crate::arguments::Arguments;
use crate::status::{Outcome, Status};

pub fn completions(out: &mut dyn Write, shell: clap_complete::Shell) -> Outcome {
    let (all, mut script) = (Arguments::command(), Vec::new());
    // The generators would offer hidden commands too.
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set());
    let mut command = Command::new("inoculate")
        .version(env!("CARGO_PKG_VERSION"))
        .args(all.get_arguments())
        .subcommands(shown);
    clap_complete::generate(shell, &mut command, "inoculate", &mut script);
    out.write_all(&script)?;
    Ok(Status::Fine)
}

pub fn man(out: &mut dyn Write, folder: Option<&Path>) -> Outcome {
    let command = Arguments::command().disable_help_subcommand(true);
    match folder {
        Some(folder) => std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(command, folder))
            .map_err(|error| Error::file(folder, inoculate_harness::with_advice(error)))?,
        None => clap_mangen::Man::new(command).render(out)?,
    }
    Ok(Status::Fine)
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    fn check_examples(command: &Command, name: &str) {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let examples: Vec<_> =
            help.lines().filter_map(|line| line.find(name).map(|at| &line[at..])).collect();
        assert!(!examples.is_empty(), "{name} has no example");
        for example in examples {
            // A quoted value is one word, and ends these examples.
            let words = example.split(['|', '<', '>']).next().unwrap().replace(" '", " quoted'");
            let words = words.split('\'').next().unwrap().split_whitespace();
            assert!(Arguments::try_parse_from(words).is_ok(), "{example}");
        }
        for inner in command.get_subcommands().filter(|inner| !inner.is_hide_set()) {
            check_examples(inner, &format!("{name} {}", inner.get_name()));
        }
    }

    #[test]
    fn each_command_has_an_example_that_parses() {
        let mut command = Arguments::command().disable_help_subcommand(true);
        command.build();
        check_examples(&command, "inoculate");
    }
}
