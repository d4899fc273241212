//! Follows a command line through bash's grammar, as far as it can be read without running it.

mod files;
mod programs;
mod sending;
mod words;

use std::collections::HashMap;
use std::path::PathBuf;

use tree_sitter::Node;

use super::allowance::{Allowance, MAX_BYTES, MAX_DEPTH};
use super::{Edit, Effect, Place};

/// What each step, and each word or variable, counts as beside its bytes.
const OVERHEAD: usize = 128;

/// What a command writes to its standard output.
#[derive(Clone, Debug, Default)]
enum Stream {
    Text(String),
    File(PathBuf),
    Download,
    #[default]
    Unknown,
}

impl Stream {
    fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::File(path) => path.as_os_str().len(),
            _ => 0,
        }
    }
}

struct Shell<'a> {
    place: Place<'a>,
    /// Where the command starts. Only the tree below it is searched.
    start: PathBuf,
    variables: HashMap<String, String>,
    /// Where `popd` goes.
    pushed: Vec<PathBuf>,
    /// The files that substitutions have put into words.
    substituted: Vec<PathBuf>,
    effects: Vec<Effect>,
    depth: usize,
    allowance: &'a Allowance,
    /// A substitution in the words being read runs a download.
    has_download: bool,
}

pub fn effects(allowance: &Allowance, command: &str, place: &Place) -> Vec<Effect> {
    let mut shell = Shell {
        place: place.clone(),
        start: crate::tidy(&place.folder),
        variables: HashMap::new(),
        pushed: Vec::new(),
        substituted: Vec::new(),
        effects: Vec::new(),
        depth: 0,
        allowance,
        has_download: false,
    };
    shell.script(command, &Stream::Unknown);
    shell.effects
}

fn children<'t>(node: Node<'t>) -> Vec<Node<'t>> {
    node.named_children(&mut node.walk()).collect()
}

impl Shell<'_> {
    fn script(&mut self, source: &str, input: &Stream) -> Stream {
        let tree = self.allowance.parse(tree_sitter_bash::LANGUAGE, source);
        if tree.as_ref().is_none_or(|tree| tree.root_node().has_error()) {
            self.effects.push(Effect::Opaque);
        }
        tree.map_or(Stream::Unknown, |tree| self.run(tree.root_node(), source, input))
    }

    /// Runs `work` as a subshell, whose folder and variables do not outlast it.
    fn apart(&mut self, work: impl FnOnce(&mut Self) -> Stream) -> Stream {
        let copied = self.variables.iter().map(|(name, value)| OVERHEAD + name.len() + value.len());
        if self.allowance.is_spent() || !self.allowance.spend(copied.sum()) {
            return Stream::Unknown;
        }
        let before = (self.place.folder.clone(), self.variables.clone());
        let output = work(self);
        (self.place.folder, self.variables) = before;
        output
    }

    /// Takes one step down, which handles so many bytes, unless a limit has been reached.
    fn enter(&mut self, bytes: usize) -> bool {
        if self.depth == MAX_DEPTH {
            self.allowance.give_up();
        }
        let is_within =
            self.allowance.spend(OVERHEAD + self.place.folder.as_os_str().len() + bytes);
        self.depth += usize::from(is_within);
        is_within
    }

    /// Every branch is taken, and a function's body runs where it is defined.
    fn run(&mut self, node: Node, source: &str, input: &Stream) -> Stream {
        if !self.enter(input.size()) {
            return Stream::Unknown;
        }
        let output = match node.kind() {
            "command" | "redirected_statement" => self.redirected(node, source, input),
            "pipeline" => children(node).into_iter().fold(input.clone(), |input, stage| {
                self.apart(|shell| shell.run(stage, source, &input))
            }),
            "subshell" | "command_substitution" | "process_substitution" => {
                self.apart(|shell| shell.sequence(node, source, input))
            }
            "variable_assignment" => self.assign(node, source),
            "for_statement" => self.repeat(node, source),
            "comment" => Stream::Text(String::new()),
            _ => self.sequence(node, source, input),
        };
        self.depth -= 1;
        output
    }

    fn sequence(&mut self, node: Node, source: &str, input: &Stream) -> Stream {
        // `a && b && c` nests to the left, and may be longer than the depth limit.
        let mut last_first: Vec<Node> = children(node).into_iter().rev().collect();
        while let Some(list) = last_first.pop_if(|first| first.kind() == "list") {
            last_first.extend(children(list).into_iter().rev());
        }
        let outputs = last_first.into_iter().rev().map(|part| self.run(part, source, input));
        let joined = outputs.reduce(|earlier, later| match (earlier, later) {
            (Stream::Text(earlier), Stream::Text(later)) if earlier.len() < MAX_BYTES => {
                Stream::Text(earlier + &later)
            }
            (Stream::Download, _) | (_, Stream::Download) => Stream::Download,
            _ => Stream::Unknown,
        });
        joined.unwrap_or_default()
    }

    fn assign(&mut self, node: Node, source: &str) -> Stream {
        let value = node.child_by_field_name("value").map(|value| self.word(value, source));
        if let Some(name) = node.child_by_field_name("name") {
            let (appends, name) =
                (source[name.end_byte()..].starts_with("+="), &source[name.byte_range()]);
            let old = if appends { self.variable(name) } else { String::new() };
            if self.allowance.spend(old.len()) {
                self.variables.insert(name.to_owned(), old + &value.unwrap_or_default());
            }
        }
        Stream::Text(String::new())
    }

    fn repeat(&mut self, node: Node, source: &str) -> Stream {
        let listed: Vec<Node> = node.children_by_field_name("value", &mut node.walk()).collect();
        let mut values: Vec<String> =
            listed.into_iter().flat_map(|value| self.fields(value, source)).collect();
        values.extend(values.is_empty().then(|| words::UNKNOWN.to_string()));
        let allowance = self.allowance;
        if let (Some(name), Some(body)) =
            (node.child_by_field_name("variable"), node.child_by_field_name("body"))
        {
            for value in values.into_iter().take_while(|_| allowance.spend(name.byte_range().len()))
            {
                self.variables.insert(source[name.byte_range()].to_owned(), value);
                self.run(body, source, &Stream::Unknown);
            }
        }
        Stream::Unknown
    }

    /// A command or compound statement, with its redirections.
    fn redirected(&mut self, node: Node, source: &str, input: &Stream) -> Stream {
        let (mut input, mut outputs) = (input.clone(), Vec::new());
        let (mut arguments, mut extra_words, mut body, mut following) =
            (Vec::new(), Vec::new(), None, Vec::new());
        self.has_download = false;
        let mut parts = children(node);
        parts.reverse();
        while let Some(part) = parts.pop() {
            match part.kind() {
                "file_redirect" => {
                    let mut targets: Vec<Node> =
                        part.children_by_field_name("destination", &mut part.walk()).collect();
                    // The grammar takes the words after a target for more targets.
                    extra_words.extend(targets.drain(1.min(targets.len())..));
                    let operator =
                        source[part.byte_range()].trim_start_matches(|c: char| c.is_ascii_digit());
                    outputs.extend(targets.first().map(|target| {
                        (operator, source[part.byte_range()].starts_with('2'), *target)
                    }));
                }
                "herestring_redirect" => {
                    input = Stream::Text(
                        children(part)
                            .last()
                            .map(|word| self.word(*word, source))
                            .unwrap_or_default()
                            + "\n",
                    )
                }
                // What follows `<<END` on its line is parsed as part of the here-document.
                "heredoc_redirect" => {
                    for inner in children(part).into_iter().rev() {
                        match inner.kind() {
                            "heredoc_body" => {
                                input = Stream::Text(self.here_document(inner, source))
                            }
                            "heredoc_start" | "heredoc_end" => {}
                            "file_redirect" => parts.push(inner),
                            _ if words::is_word(inner) => extra_words.insert(0, inner),
                            _ => following.push(inner),
                        }
                    }
                }
                "variable_assignment" => drop(self.assign(part, source)),
                _ if node.kind() == "command" => arguments.extend(self.fields(part, source)),
                _ => body = Some(part),
            }
        }
        // In `a && b > file`, the grammar hangs the redirection on the list, and bash on `b`.
        while let Some(list) = body.filter(|body| matches!(body.kind(), "list" | "pipeline")) {
            let mut parts = children(list);
            body = parts.pop();
            let piped = parts
                .into_iter()
                .fold(Stream::Unknown, |piped, part| self.run(part, source, &piped));
            if list.kind() == "pipeline" && matches!(input, Stream::Unknown) {
                input = piped;
            }
        }
        let mut targets = Vec::new();
        for (operator, is_stderr, target) in outputs {
            let name = self.fields(target, source).pop().unwrap_or_default();
            let path = self.place.path(&name);
            self.effects.push(Effect::Touch(path.clone()));
            match operator {
                _ if operator.starts_with(">&") && (name == "-" || name.parse::<u8>().is_ok()) => {}
                _ if operator.starts_with('<') && !operator.starts_with("<>") => {
                    input = Stream::File(path)
                }
                _ => targets.push((
                    path,
                    operator.trim_start_matches('&').starts_with(">>"),
                    is_stderr,
                )),
            }
        }
        let mut output = match body {
            Some(body) if body.kind() != "command" || extra_words.is_empty() => {
                self.run(body, source, &input)
            }
            _ => {
                let words = body.map(children).unwrap_or_default().into_iter().chain(extra_words);
                arguments.extend(
                    words
                        .filter(|word| word.kind() != "variable_assignment")
                        .flat_map(|word| self.fields(word, source))
                        .collect::<Vec<_>>(),
                );
                self.program(&arguments, &input)
            }
        };
        for (path, appends, is_stderr) in targets {
            let written = if is_stderr {
                Stream::Unknown
            } else {
                std::mem::replace(&mut output, Stream::Text(String::new()))
            };
            self.write(path, &written, appends);
        }
        following.into_iter().fold(output, |output, next| self.run(next, source, &output))
    }

    fn write(&mut self, path: PathBuf, stream: &Stream, appends: bool) {
        let edit = match stream {
            _ if !self.allowance.spend(stream.size() + path.as_os_str().len()) => return,
            _ if path.starts_with("/dev") && !path.starts_with("/dev/shm") => return,
            Stream::Text(text) if text.contains(words::UNKNOWN) => Edit::Unknown,
            Stream::Text(text) if appends => Edit::Append(text.clone()),
            Stream::Text(text) => Edit::Whole(text.clone()),
            Stream::File(source) if !appends => Edit::CopyOf(source.clone()),
            _ => Edit::Unknown,
        };
        if path.to_string_lossy().contains(words::UNKNOWN) {
            self.effects.push(Effect::Opaque);
        }
        self.effects.push(Effect::Write(path, edit));
    }
}
