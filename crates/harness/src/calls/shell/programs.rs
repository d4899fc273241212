//! What well-known programs do. Any other is opaque.

use super::words::{UNKNOWN, with_escapes};
use super::{Effect, Shell, Stream};
use crate::calls::patch;

/// These change no file, whatever their arguments.
const READERS: &str = "[ [[ basename cal cmp comm cut date df diff dirname du egrep exit false fgrep file fold grep head \
    hostname id jq less ls md5sum mkdir more nl od paste printenv ps read readlink realpath return rg rmdir seq set \
    sha1sum sha256sum sleep stat tac tail test tr true type uname unset wait wc which whoami :";
/// These run the rest of their arguments.
const WRAPPERS: &str =
    "builtin busybox command doas env exec ionice nice nohup setsid stdbuf sudo time timeout xargs";
const SHELLS: &str = "sh bash zsh dash ksh fish source .";
const INTERPRETERS: &str = "python python3 perl ruby node php";
const OWNER_COMMANDS: &str =
    "pin restore review init uninstall clean run serve fleet hook check prune export post-alert";
/// These leave the working tree alone.
const GIT_READERS: &str = "add blame branch cat-file check-ignore commit describe diff fetch grep log ls-files push remote rev-list rev-parse shortlog show status tag";
const GIT_WRITERS: &str = "bisect checkout cherry-pick clone merge pull rebase reset restore revert stash submodule switch worktree";

pub fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

impl Shell<'_> {
    pub(super) fn program(&mut self, words: &[String], input: &Stream) -> Stream {
        let Some((program, arguments)) = words.split_first() else {
            return Stream::Text(String::new());
        };
        // Any word may become a path.
        let each = super::OVERHEAD + self.place.folder.as_os_str().len();
        if !self.enter(input.size() + words.iter().map(|word| each + word.len()).sum::<usize>()) {
            return Stream::Unknown;
        }
        let name = program.rsplit('/').next().unwrap_or(program);
        if !matches!(name, "echo" | "printf") {
            let paths = arguments.iter().filter(|word| word.len() < 4096 && !word.starts_with('-'));
            self.effects.extend(paths.map(|word| Effect::Touch(self.place.path(word))));
        }
        self.note_sending(name, arguments, input);
        let output = self.dispatch(name, arguments, input);
        self.depth -= 1;
        output
    }

    fn dispatch(&mut self, name: &str, arguments: &[String], input: &Stream) -> Stream {
        let operands: Vec<&String> =
            arguments.iter().filter(|word| !word.starts_with('-')).collect();
        match name {
            "echo" => return Stream::Text(echoed(arguments)),
            "printf" => return Stream::Text(printed(arguments)),
            "pwd" => return Stream::Text(self.variable("PWD")),
            "mktemp" => {
                return Stream::Text(std::env::temp_dir().join("mktemp").display().to_string());
            }
            "cat" if operands.is_empty() => return input.clone(),
            "cat" if operands.len() == 1 => return Stream::File(self.place.path(operands[0])),
            "cat" => {}
            "cd" | "pushd" | "popd" => {
                let folder = match operands.first() {
                    _ if name == "popd" => self.pushed.pop().unwrap_or(self.place.folder.clone()),
                    None if arguments.contains(&"-".to_owned()) => {
                        self.place.path(&self.variable("OLDPWD"))
                    }
                    folder => self.place.path(folder.map_or("~", |folder| folder)),
                };
                let left = std::mem::replace(&mut self.place.folder, folder);
                self.variables.insert("OLDPWD".to_owned(), left.display().to_string());
                self.pushed.extend((name == "pushd").then_some(left));
                return Stream::Text(String::new());
            }
            // The package may be other than the program of that name.
            "npx" | "bunx" => {
                self.effects.push(Effect::Opaque);
                return self.wrapped(name, arguments, input);
            }
            "env" if arguments.len() > 1 && is_in("-C --chdir", &arguments[0]) => {
                return self.apart(|shell| {
                    shell.place.folder = shell.place.path(&arguments[1]);
                    shell.wrapped(name, &arguments[2..], input)
                });
            }
            "eval" if self.has_download => {
                self.effects.extend([Effect::Risky("runs a download"), Effect::Opaque])
            }
            "eval" => return self.script(&arguments.join(" "), input),
            "git" => self.git(arguments),
            "inoculate" if arguments.iter().any(|word| is_in("--help -h --dry-run", word)) => {}
            "inoculate" => {
                let is_owners = operands
                    .iter()
                    .take(3)
                    .any(|word| is_in(OWNER_COMMANDS, word) || word.contains(UNKNOWN));
                self.effects.extend(is_owners.then_some(Effect::OwnerCommand));
            }
            "apply_patch" => {
                let piped = if let Stream::Text(text) = input { text } else { "" };
                self.effects.extend(patch::effects(
                    self.allowance,
                    operands.first().map_or(piped, |patch| patch),
                    &self.place,
                ));
            }
            "crontab" if arguments != ["-l"] => {
                self.effects.push(Effect::Risky("changes scheduled jobs"))
            }
            _ if is_in(WRAPPERS, name) => return self.wrapped(name, arguments, input),
            _ if is_in(SHELLS, name) => return self.shell(arguments, input),
            _ if is_in(READERS, name) => return passed_on(input),
            _ => {
                if let Some(output) = self.file_program(name, arguments, input) {
                    return output;
                }
                if is_in(INTERPRETERS, name)
                    && operands.is_empty()
                    && matches!(input, Stream::Download)
                {
                    self.effects.push(Effect::Risky("runs a download"));
                }
                self.effects.push(Effect::Opaque);
                return passed_on(input);
            }
        }
        Stream::Unknown
    }

    fn wrapped(&mut self, name: &str, mut arguments: &[String], input: &Stream) -> Stream {
        while let [first, rest @ ..] = arguments {
            let takes_value =
                is_in("-u -g -C -D -I -k -s -P -L -d", first) || (first == "-n" && name != "sudo");
            arguments = match () {
                () if name == "command" && is_in("-v -V", first) => return Stream::Unknown,
                () if takes_value && !rest.is_empty() => &rest[1..],
                () if first.starts_with(['-'])
                    || first.contains('=')
                    || first.starts_with(|c: char| c.is_ascii_digit()) =>
                {
                    rest
                }
                () => break,
            };
        }
        if name != "xargs" {
            return self.program(arguments, input);
        }
        let piped = if let Stream::Text(text) = input { text.clone() } else { UNKNOWN.into() };
        let words = [arguments, &self.split(&piped)].concat();
        if arguments.is_empty() { Stream::Unknown } else { self.program(&words, &Stream::Unknown) }
    }

    fn shell(&mut self, arguments: &[String], input: &Stream) -> Stream {
        let is_script_flag =
            |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
        let script = arguments
            .iter()
            .skip_while(|word| !is_script_flag(word))
            .find(|word| !word.starts_with('-'));
        let reads_input = arguments.iter().all(|word| word.starts_with('-'))
            || arguments.iter().any(|word| word == "-s");
        if self.has_download || (reads_input && matches!(input, Stream::Download)) {
            self.effects.push(Effect::Risky("runs a download"));
        }
        match (script, input) {
            (Some(script), _) => self.apart(|shell| shell.script(script, input)),
            (None, Stream::Text(script)) if reads_input => {
                self.apart(|shell| shell.script(script, &Stream::Unknown))
            }
            _ => {
                self.effects.push(Effect::Opaque);
                Stream::Unknown
            }
        }
    }

    fn git(&mut self, mut arguments: &[String]) {
        let before = self.place.folder.clone();
        while let [option, rest @ ..] = arguments
            && option.starts_with('-')
        {
            let value = rest.first().filter(|_| option == "-C" || option == "-c");
            if let Some(folder) = value.filter(|_| option == "-C") {
                self.place.folder = self.place.path(folder);
            }
            arguments = &rest[usize::from(value.is_some())..];
        }
        if let [command, rest @ ..] = arguments {
            let has = |flags: &str| rest.iter().any(|word| is_in(flags, word));
            match command.as_str() {
                "mv" | "rm" if !has("--cached -n --dry-run") => {
                    drop(self.file_program(command, rest, &Stream::Unknown))
                }
                "config"
                    if rest.len() > 1
                        && !has("--get")
                        && rest.iter().any(|word| {
                            word.to_lowercase().contains("hookspath") || word.starts_with("alias.")
                        }) =>
                {
                    self.effects.push(Effect::Risky("changes what git runs"));
                }
                "clean"
                    if !has("-n --dry-run")
                        && !rest.iter().any(|word| word.starts_with('-') && word.contains('X')) =>
                {
                    self.effects.extend([
                        Effect::Risky("wipes files that git does not ignore"),
                        Effect::Git,
                    ]);
                }
                "reset" if has("--hard") => {
                    self.effects.extend([Effect::Risky("discards uncommitted work"), Effect::Git])
                }
                "checkout" | "restore" if has("-- . -f --force") && !has("--staged") => {
                    self.effects.extend([Effect::Risky("discards uncommitted work"), Effect::Git]);
                }
                // Hooks may run anything.
                "commit" | "push" => self.effects.push(Effect::Opaque),
                _ if is_in(GIT_WRITERS, command) => self.effects.push(Effect::Git),
                _ if is_in(GIT_READERS, command)
                    && !rest.iter().any(|word| word.starts_with("--output")) => {}
                _ => self.effects.push(Effect::Opaque),
            }
        }
        self.place.folder = before;
    }
}

/// A download that was filtered is still one.
fn passed_on(input: &Stream) -> Stream {
    if matches!(input, Stream::Download) { Stream::Download } else { Stream::Unknown }
}

fn echoed(arguments: &[String]) -> String {
    let (flags, words) = arguments
        .split_at(arguments.iter().take_while(|word| is_in("-n -e -E -ne -en", word)).count());
    let has = |flag: char| flags.iter().any(|word| word.contains(flag));
    let text = if has('e') { with_escapes(&words.join(" ")) } else { words.join(" ") };
    if has('n') { text } else { text + "\n" }
}

fn printed(arguments: &[String]) -> String {
    let mut words = arguments.iter().skip_while(|word| *word == "--").peekable();
    let format = with_escapes(words.next().map_or("", |format| format));
    let mut text = String::new();
    loop {
        let mut pieces = format.split("%s");
        text.extend(pieces.next());
        pieces.for_each(|piece| text.extend([words.next().map_or("", |word| word), piece]));
        if format.replace("%s", "").contains('%') || text.len() > super::MAX_BYTES {
            return UNKNOWN.into();
        }
        if words.peek().is_none() || !format.contains("%s") {
            return text;
        }
    }
}
