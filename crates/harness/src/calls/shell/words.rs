//! Expands words as bash would: quotes, `~`, variables, braces and globs.

use std::fs;

use tree_sitter::Node;

use super::{MAX_BYTES, OVERHEAD, Shell, Stream, children};

/// Stands for whatever only running the command would tell.
pub const UNKNOWN: char = '\u{fffc}';
const MAX_FIELDS: usize = 4096;

pub fn is_word(node: Node) -> bool {
    matches!(
        node.kind(),
        "word"
            | "string"
            | "raw_string"
            | "ansi_c_string"
            | "concatenation"
            | "number"
            | "simple_expansion"
            | "expansion"
    )
}

impl Shell<'_> {
    /// A word's value, as in an assignment.
    pub(super) fn word(&mut self, node: Node, source: &str) -> String {
        if !self.enter(0) {
            return UNKNOWN.into();
        }
        let text = &source[node.byte_range()];
        let value = match node.kind() {
            "word" | "number" if text == "~" || text.starts_with("~/") => {
                self.variable("HOME") + &unescaped(&text[1..], |_| true)
            }
            "word" | "number" => unescaped(text, |_| true),
            "raw_string" => text.trim_matches('\'').to_owned(),
            "ansi_c_string" => with_escapes(text.get(2..text.len() - 1).unwrap_or_default()),
            "string" => self.interpolated(node, source, 1),
            "command_name" | "concatenation" => {
                children(node).into_iter().map(|part| self.word(part, source)).collect()
            }
            "simple_expansion" | "expansion" => {
                children(node).into_iter().skip(1).for_each(|inner| drop(self.word(inner, source)));
                let inner = text.trim().trim_start_matches(['$', '{']).trim_end_matches('}');
                self.variable(
                    inner
                        .split_once(":?")
                        .or(inner.split_once(":-"))
                        .map_or(inner, |(name, _)| name),
                )
            }
            "brace_expression" | "regex" | "extglob_pattern" => text.to_owned(),
            _ => match self.run(node, source, &Stream::Unknown) {
                Stream::Text(text) if node.kind() == "command_substitution" => {
                    text.trim_end_matches('\n').to_owned()
                }
                Stream::File(path) => {
                    self.substituted.push(path);
                    UNKNOWN.into()
                }
                output => {
                    self.has_download |= matches!(output, Stream::Download);
                    UNKNOWN.into()
                }
            },
        };
        self.depth -= 1;
        if value.len() <= MAX_BYTES && self.allowance.spend(value.len()) {
            value
        } else {
            UNKNOWN.into()
        }
    }

    /// At white space.
    pub(super) fn split(&self, text: &str) -> Vec<String> {
        let words = text.split_whitespace().take_while(|_| self.allowance.spend(OVERHEAD));
        words.map(str::to_owned).collect()
    }

    /// The arguments that a word becomes.
    pub(super) fn fields(&mut self, node: Node, source: &str) -> Vec<String> {
        let value = self.word(node, source);
        let node =
            if node.kind() == "command_name" { node.named_child(0).unwrap_or(node) } else { node };
        let parts = if node.kind() == "concatenation" { children(node) } else { vec![node] };
        if matches!(node.kind(), "simple_expansion" | "expansion" | "command_substitution") {
            return self.split(&value);
        }
        let is_pattern = |part: &Node| {
            part.kind() == "word" && source[part.byte_range()].contains(['*', '?', '[', '{'])
        };
        if !parts.iter().any(is_pattern) {
            return vec![value];
        }
        without_braces(&value)
            .iter()
            .flat_map(|pattern| self.matching(pattern))
            .take(MAX_FIELDS)
            .collect()
    }

    pub(super) fn here_document(&mut self, body: Node, source: &str) -> String {
        let start = body
            .parent()
            .map(children)
            .into_iter()
            .flatten()
            .find(|node| node.kind() == "heredoc_start");
        if start.is_some_and(|start| source[start.byte_range()].contains(['\'', '"', '\\'])) {
            return source[body.byte_range()].to_owned();
        }
        self.interpolated(body, source, 0)
    }

    /// Text in which only `$`, backticks and some escapes are special, inside `quotes` bytes of quoting.
    fn interpolated(&mut self, node: Node, source: &str, quotes: usize) -> String {
        let literal = |from: usize, to: usize| {
            unescaped(source.get(from..to).unwrap_or_default(), |c| "$`\"\\\n".contains(c))
        };
        let (mut value, mut done) = (String::new(), node.start_byte() + quotes);
        for part in children(node).into_iter().filter(|part| !part.kind().ends_with("_content")) {
            // The grammar counts the space before an expansion as part of it.
            let start = part.end_byte() - source[part.byte_range()].trim_start().len();
            value += &(literal(done, start) + &self.word(part, source));
            done = part.end_byte();
            if value.len() > MAX_BYTES {
                return UNKNOWN.into();
            }
        }
        value + &literal(done, node.end_byte().saturating_sub(quotes))
    }

    pub(super) fn variable(&self, name: &str) -> String {
        let machine = self.place.machine;
        let inherited = || match name {
            "PWD" => Some(self.place.folder.as_os_str()),
            "HOME" => machine.home.as_deref().map(|home| home.as_os_str()),
            "INOCULATE_HOME" => machine.state.as_deref().map(|state| state.as_os_str()),
            // Others may hold secrets, which must not end up in a held copy.
            _ if name.ends_with("DIR") || name.ends_with("HOME") => {
                machine.variables.get(std::ffi::OsStr::new(name)).map(|value| value.as_os_str())
            }
            _ => None,
        };
        self.variables
            .get(name)
            .cloned()
            .or_else(|| Some(inherited()?.to_str()?.to_owned()))
            .unwrap_or(UNKNOWN.into())
    }

    /// The files that a glob names, or else the glob itself.
    fn matching(&self, pattern: &str) -> Vec<String> {
        let mut found = vec![String::new()];
        for (at, part) in pattern.split('/').enumerate() {
            let separator = if at == 0 { "" } else { "/" };
            let within = |folder: &String| -> Vec<String> {
                if !self.allowance.spend(OVERHEAD + folder.len() + part.len()) {
                    return Vec::new();
                }
                if !part.contains(['*', '?', '[']) {
                    return vec![format!("{folder}{separator}{part}")];
                }
                let entries = fs::read_dir(self.place.path(&format!("{folder}{separator}")))
                    .into_iter()
                    .flatten()
                    .flatten();
                let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
                let fits = |name: &String| {
                    (part.starts_with('.') || !name.starts_with('.'))
                        && self.allowance.spend(part.len())
                        && fits_glob(part, name.as_bytes())
                };
                names.filter(fits).map(|name| format!("{folder}{separator}{name}")).collect()
            };
            found = found.iter().flat_map(within).take(MAX_FIELDS).collect();
        }
        found.sort();
        if found.is_empty() { vec![pattern.to_owned()] } else { found }
    }
}

/// Braces are no part of a shell's globs, and trying each choice could take for ever.
pub fn fits_glob(glob: &str, name: &[u8]) -> bool {
    match glob.contains('{') {
        true => fast_glob::glob_match(glob.replace('{', "[{]"), name),
        false => fast_glob::glob_match(glob, name),
    }
}

fn without_braces(word: &str) -> Vec<String> {
    let (mut open, mut done) = (vec![word.to_owned()], Vec::new());
    while let Some(word) = open.pop() {
        let group =
            word.split_once('}').and_then(|(before, tail)| Some((before.rsplit_once('{')?, tail)));
        match group.filter(|((_, choices), _)| {
            choices.contains(',') && word.len() < 1024 && open.len() + done.len() < 256
        }) {
            Some(((head, choices), tail)) => {
                open.extend(choices.rsplit(',').map(|choice| format!("{head}{choice}{tail}")))
            }
            None => done.push(word),
        }
    }
    done
}

fn unescaped(text: &str, is_special: fn(char) -> bool) -> String {
    let (mut plain, mut characters) = (String::new(), text.chars().peekable());
    while let Some(character) = characters.next() {
        match characters.next_if(|next| character == '\\' && is_special(*next)) {
            Some('\n') => {}
            escaped => plain.push(escaped.unwrap_or(character)),
        }
    }
    plain
}

/// As `printf` and `$'...'` read them. Numeric escapes are left unknown.
pub fn with_escapes(text: &str) -> String {
    let (mut plain, mut characters) = (String::new(), text.chars());
    while let Some(character) = characters.next() {
        plain.push(match (character == '\\').then(|| characters.next()).flatten() {
            None => character,
            Some('n') => '\n',
            Some('t') => '\t',
            Some('r') => '\r',
            Some(itself @ ('\\' | '\'' | '"')) => itself,
            Some(_) => UNKNOWN,
        });
    }
    plain
}
