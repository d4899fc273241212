//! The programs that write, move and remove the files named in their arguments.

use std::path::{Path, PathBuf};

use super::programs::is_in;
use super::words::{UNKNOWN, fits_glob};
use super::{Edit, Effect, Shell, Stream};

/// Past this many, what `find` does is left to the check after the call.
const FOUND_FILES: usize = 500;
/// What searching a tree counts as.
const SEARCH_BYTES: usize = 256 << 10;

/// A program's arguments, sorted out.
struct Arguments<'a> {
    /// Each option, a letter at a time for short ones, and its value.
    options: Vec<(String, &'a str)>,
    operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    /// `with_value` lists the options that take one.
    fn parse(words: &'a [String], with_value: &str) -> Self {
        let (mut options, mut operands) = (Vec::new(), Vec::new());
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if word == "--" {
                operands.extend(words.by_ref());
            } else if let Some(long) = word.strip_prefix("--") {
                let (name, value) =
                    long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
                let value =
                    value.or_else(|| is_in(with_value, name).then(|| words.next()).flatten());
                options.push((name.to_owned(), value.unwrap_or_default()));
            } else if let Some(letters) =
                word.strip_prefix('-').filter(|letters| !letters.is_empty())
            {
                for (at, letter) in letters.char_indices() {
                    let (name, rest) = letters[at..].split_at(letter.len_utf8());
                    if is_in(with_value, name) {
                        options.push((
                            name.to_owned(),
                            if rest.is_empty() { words.next().unwrap_or_default() } else { rest },
                        ));
                        break;
                    }
                    options.push((name.to_owned(), ""));
                }
            } else {
                operands.push(word);
            }
        }
        Self { options, operands }
    }

    fn value(&self, names: &str) -> Option<&'a str> {
        self.options.iter().find(|(name, _)| is_in(names, name)).map(|(_, value)| *value)
    }

    fn has(&self, names: &str) -> bool {
        self.value(names).is_some()
    }
}

impl Shell<'_> {
    /// `None` for a program that is not one of these, or that may do more.
    pub(super) fn file_program(
        &mut self,
        name: &str,
        words: &[String],
        input: &Stream,
    ) -> Option<Stream> {
        let parse = |with_value| Arguments::parse(words, with_value);
        match name {
            "tee" | "sponge" => {
                let arguments = parse("");
                for file in &arguments.operands {
                    self.write(self.place.path(file), input, arguments.has("a append"));
                }
                return Some(input.clone());
            }
            "rm" | "unlink" | "shred" | "trash" => {
                let arguments = parse("");
                arguments
                    .operands
                    .iter()
                    .for_each(|file| self.remove(file, arguments.has("r R recursive")));
            }
            "cp" | "mv" | "ln" | "install" => {
                self.copy(name, &parse("t target-directory m mode o g S"))
            }
            "rsync" => {
                let arguments = parse("e exclude include");
                self.copy(name, &arguments);
                arguments
                    .operands
                    .last()
                    .filter(|_| arguments.has("delete"))
                    .into_iter()
                    .for_each(|folder| self.remove(folder, true));
            }
            "touch" => {
                for file in parse("d t r").operands {
                    self.write(self.place.path(file), &Stream::Text(String::new()), true);
                }
            }
            "truncate" => self.rewrite(parse("s size r").operands),
            "dd" => self.rewrite(words.iter().filter_map(|word| word.strip_prefix("of="))),
            "sort" => self.rewrite(parse("o output k t").value("o output")),
            "sed" | "gsed" | "perl" => {
                let arguments = parse("e f expression file");
                if arguments.has("i in-place") {
                    self.rewrite(
                        arguments
                            .operands
                            .iter()
                            .copied()
                            .skip(usize::from(!arguments.has("e f expression file"))),
                    );
                }
                // Their scripts can write other files too.
                return None;
            }
            "curl" | "wget" => {
                let output = if name == "curl" { "o output" } else { "O output-document" };
                self.effects.extend([Effect::Fetch, Effect::Opaque]);
                let arguments = Arguments::parse(words, &format!("{output} H d X u A F"));
                let keeps_name = if name == "curl" {
                    arguments.has("O remote-name")
                } else {
                    !arguments.has(output)
                };
                let named = arguments
                    .operands
                    .iter()
                    .filter_map(|url| url.rsplit('/').next())
                    .filter(|_| keeps_name);
                self.rewrite(
                    arguments.value(output).filter(|file| *file != "-").into_iter().chain(named),
                );
                return Some(Stream::Download);
            }
            "patch" => {
                self.rewrite(parse("p i d").operands.first().copied());
                return None;
            }
            "awk" | "gawk" => {
                let arguments = parse("i v F f");
                let files =
                    arguments.operands.iter().copied().skip(usize::from(!arguments.has("f")));
                self.rewrite(files.filter(|_| arguments.value("i") == Some("inplace")));
                return None;
            }
            "find" => self.find(words),
            _ => return None,
        }
        Some(Stream::Unknown)
    }

    fn rewrite<'w>(&mut self, files: impl IntoIterator<Item = &'w str>) {
        files
            .into_iter()
            .for_each(|file| self.write(self.place.path(file), &Stream::Unknown, false));
    }

    fn remove(&mut self, file: &str, is_recursive: bool) {
        let path = self.place.path(file);
        if path.to_string_lossy().contains(UNKNOWN) {
            self.effects.extend([
                Effect::Risky("deletes files that cannot be named in advance"),
                Effect::Opaque,
            ]);
        }
        if !file.is_empty() {
            self.effects.push(if is_recursive { Effect::Wipe(path) } else { Effect::Remove(path) });
        }
    }

    fn copy(&mut self, program: &str, arguments: &Arguments) {
        let (target, sources) =
            match (arguments.value("t target-directory"), &arguments.operands[..]) {
                (Some(folder), sources) => (folder, sources),
                (None, only @ [_]) => (".", only),
                (None, [sources @ .., target]) => (*target, sources),
                (None, []) => return,
            };
        let is_folder = !arguments.has("T no-target-directory")
            && (target.ends_with('/') || sources.len() > 1 || self.place.path(target).is_dir());
        for source in sources {
            let name =
                Path::new(source).file_name().filter(|_| is_folder && !source.ends_with("/."));
            let to: PathBuf = self.place.path(target).iter().chain(name).collect();
            let from = self.place.path(source);
            // Folders and links bring files that are not named here.
            if program == "ln" || !from.is_file() {
                self.effects.push(Effect::Opaque);
            }
            // A hard link is a second name to write by.
            if program == "ln" && !arguments.has("s symbolic") {
                self.effects.push(Effect::Write(from.clone(), Edit::Unknown));
            }
            self.write(to, &Stream::File(from.clone()), false);
            self.effects.extend((program == "mv").then_some(Effect::Remove(from)));
        }
    }

    fn find(&mut self, words: &[String]) {
        let has = |flags: &str| words.iter().any(|word| is_in(flags, word));
        if !has("-delete -exec -execdir -ok -okdir -fprint -fprintf -fls") {
            return;
        }
        self.effects.push(Effect::Opaque);
        let mut roots: Vec<&str> = words
            .iter()
            .map(String::as_str)
            .take_while(|word| !word.starts_with(['-', '(', '!']))
            .collect();
        roots.extend(roots.is_empty().then_some("."));
        let names: Vec<&String> = words
            .array_windows()
            .filter(|[option, _]| option == "-name")
            .map(|[_, name]| name)
            .collect();
        let action =
            words.iter().skip_while(|word| !is_in("-exec -execdir -ok -okdir", word)).skip(1);
        let action: Vec<&String> = action.take_while(|word| !is_in("; +", word)).collect();
        for root in roots {
            let folder = crate::tidy(&self.place.path(root));
            let is_listable = !names.is_empty()
                && self.allowance.spend(
                    SEARCH_BYTES
                        + FOUND_FILES * action.iter().map(|word| word.len()).sum::<usize>(),
                )
                && !has("! -not -iname -path -regex")
                && folder.starts_with(&self.start);
            if !is_listable {
                // A filtered search is no wipe of the whole folder, so `*` stands for what it finds.
                let is_filtered = has("-name -iname -path -regex -empty -mtime -newer");
                let doomed = has("-delete rm shred")
                    .then(|| if is_filtered { format!("{root}/*") } else { root.to_owned() });
                doomed.iter().for_each(|doomed| self.remove(doomed, true));
                continue;
            }
            let fits = |name: &std::ffi::OsStr, _| {
                names.iter().any(|glob| fits_glob(glob, name.as_encoded_bytes()))
            };
            for found in crate::walk(&folder, usize::MAX, &fits)
                .paths
                .iter()
                .take(FOUND_FILES)
                .filter_map(|path| path.to_str())
            {
                if has("-delete") {
                    self.remove(found, false);
                }
                self.program(
                    &action.iter().map(|word| word.replace("{}", found)).collect::<Vec<_>>(),
                    &Stream::Unknown,
                );
            }
        }
    }
}
