//! `init` and `uninstall`: the changes to the user's files, planned first and then made.

mod warning_block;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use inoculate_detect::Document;
use inoculate_harness::hooks::{HOOKED, Protection, Rewrite, rewrites};
use inoculate_harness::{Harness, Kind, Loaded, Surface};

use crate::pins::{Basis, Change, Repin};
use crate::store::Cause;
use crate::{Difference, Digest, Error, Guard, PinOptions, Pinned, Result, Trouble};

/// What installing or uninstalling would do.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// The harnesses that it covers.
    pub harnesses: Vec<String>,
    /// `now` is what each file would become.
    pub changes: Vec<Difference>,
    /// The files that it cannot change.
    pub troubles: Vec<Trouble>,
    unmoved_pins: Vec<Repin>,
}

impl Guard {
    /// Plans to protect the named harnesses or, with none, those in use. `program` runs Inoculate,
    /// and `options` follow `hook NAME`.
    pub fn plan_install(
        &self,
        named: &[String],
        program: &str,
        options: &[String],
    ) -> Result<Setup> {
        if let Some(unknown) = named.iter().find(|name| Harness::named(name).is_none()) {
            return Err(Error::file(
                unknown,
                format!("is not a harness; those with hooks are {}", HOOKED.join(", ")),
            ));
        }
        let workspace = self.workspace();
        let warning = self.warning();
        let config = self.state().baseline()?.parse_config_file();
        let config = config.map_err(|why| Error::file(crate::config::FILE_NAME, why))?;
        let custom = config.harnesses();
        let all = || Harness::built_in().iter().chain(&custom);
        let surface = Surface::discover(&workspace.root, all(), &workspace.machine);
        let (mut edits, mut harnesses): (BTreeMap<PathBuf, Rewrite>, _) =
            (BTreeMap::new(), Vec::new());
        for harness in all() {
            let home = harness.home_on(&workspace.machine);
            let agents =
                || surface.agents.iter().filter(|agent| agent.harness.name == harness.name);
            let (has_home, is_named) =
                (home.as_ref().is_some_and(|home| home.is_dir()), named.contains(&harness.name));
            if !is_named && !(named.is_empty() && (has_home || agents().any(|agent| agent.in_use)))
            {
                continue;
            }
            harnesses.push(harness.name.clone());
            // Many programs read a SOUL.md, so one is no reason to set OpenClaw up.
            let hooked = HOOKED.into_iter().find(|name| {
                *name == harness.name && (is_named || has_home || *name != "openclaw")
            });
            if let Some((name, home)) = hooked.zip(home.as_ref()) {
                let command: Vec<String> = [program, "hook", name]
                    .into_iter()
                    .map(str::to_owned)
                    .chain(options.iter().cloned())
                    .collect();
                edits.extend(rewrites(name, home, Some(&command)));
            }
            // Gemini's hooks do not reach its subagents, and its instruction files do.
            if hooked.is_none_or(|name| name == "gemini") {
                let standing = agents().filter_map(|agent| {
                    let files = agent.loads.iter().filter(|load| {
                        load.loaded == Loaded::Always && load.kind == Kind::Instructions
                    });
                    files.map(|load| load.path.clone()).find(|path| {
                        path.starts_with(&agent.workspace) && path.starts_with(&workspace.root)
                    })
                });
                let mut files: Vec<PathBuf> = standing.collect();
                files.extend(
                    home.filter(|_| files.is_empty() && hooked.is_some())
                        .map(|home| home.join("GEMINI.md")),
                );
                for file in files {
                    let warning = warning.clone();
                    edits.insert(
                        dunce::canonicalize(&file).unwrap_or(file),
                        Box::new(move |text| Ok(warning_block::add(text, &warning))),
                    );
                }
            }
        }
        Ok(Setup { harnesses, ..self.planned(edits) })
    }

    /// Plans to take out every hook, and the warnings that were put into this workspace's files.
    pub fn plan_uninstall(&self) -> Result<Setup> {
        let workspace = self.workspace();
        let custom =
            self.state().baseline_at_least()?.0.parse_config_file().unwrap_or_default().harnesses();
        let surface = Surface::discover(
            &workspace.root,
            Harness::built_in().iter().chain(&custom),
            &workspace.machine,
        );
        let mut edits: BTreeMap<PathBuf, Rewrite> = BTreeMap::new();
        let marked = surface.files.iter().filter(|(_, file)| {
            file.document.as_ref().is_some_and(|document| warning_block::is_in(document.text()))
        });
        for (path, _) in marked {
            edits.insert(
                dunce::canonicalize(path).unwrap_or(path.clone()),
                Box::new(|text| Ok(warning_block::remove(text))),
            );
        }
        for name in HOOKED {
            let home = Harness::named(name).and_then(|harness| harness.home_on(&workspace.machine));
            edits.extend(home.iter().flat_map(|home| rewrites(name, home, None)));
        }
        let mut setup = self.planned(edits);
        for change in &mut setup.changes {
            if let Some(original) = self.before_install(change)? {
                change.now = Ok(Some(original));
            }
        }
        Ok(setup)
    }

    /// The very bytes that `init` replaced, if nobody has touched the file since.
    fn before_install(&self, change: &Difference) -> Result<Option<Document>> {
        let mut state = self.state();
        let Some(store) = state.existing_store()? else { return Ok(None) };
        let (versions, now) = (
            store.versions(&self.workspace().path(&change.path))?,
            change.before.as_ref().map(Digest::of_document),
        );
        let install = versions
            .windows(2)
            .rfind(|pair| pair[1].cause == Cause::Installed && pair[1].digest == now);
        let original = install.map(|pair| store.copy(&pair[0])).transpose()?.flatten();
        // An `init` that only updated the hooks replaced a file that had some.
        let has_ours = |text: &str| {
            text.contains("inoculate")
                && (warning_block::is_in(text)
                    || HOOKED.iter().any(|name| {
                        text.contains(&format!(" hook {name}")) || text.contains("\"hook\"")
                    }))
        };
        Ok(original.filter(|original| !has_ours(original.text())))
    }

    fn planned(&self, edits: BTreeMap<PathBuf, Rewrite>) -> Setup {
        let mut setup = Setup::default();
        for (path, rewrite) in edits {
            // A settings file is often a link into the owner's dotfiles.
            let name = self.workspace().name(&dunce::canonicalize(&path).unwrap_or(path));
            let mut change = || -> Result<Option<Difference>, String> {
                let before = self.workspace().read(&name).map_err(|error| error.to_string())?;
                let (text, bytes) =
                    before.as_ref().map_or(("", &[][..]), |before| (before.text(), before.bytes()));
                let after = rewrite(text)?;
                if after == text {
                    let edit = |approved: Option<&Document>| {
                        rewrite(approved.map_or("", Document::text)).ok().map(Document::from)
                    };
                    let unmoved = before.map(|now| self.unmoved_pin(&name, &now, edit));
                    setup.unmoved_pins.extend(unmoved.and_then(Result::ok).flatten());
                    return Ok(None);
                }
                let mark = bytes.strip_suffix(text.as_bytes()).ok_or("is not saved as UTF-8")?;
                let now = (!after.is_empty())
                    .then(|| Document::decode([mark, after.as_bytes()].concat()));
                Ok(Some(Difference { path: name.clone(), before, now: Ok(now), caution: None }))
            };
            match change() {
                Ok(change) => setup.changes.extend(change),
                Err(why) => setup.troubles.push(Trouble {
                    path: name,
                    message: format!("{why}; mend that, and run this again"),
                    is_error: true,
                }),
            }
        }
        setup
    }

    /// Makes the changes, keeping each file as it was. With `pins`, a workspace that is not yet
    /// pinned here is. Otherwise only the pins of the changed files move, so no drift is approved.
    pub fn set_up(&self, setup: &Setup, pins: bool) -> Result<Option<Pinned>> {
        let (workspace, mut repins) = (self.workspace(), setup.unmoved_pins.clone());
        for change in &setup.changes {
            let (path, after) =
                (workspace.path(&change.path), change.now.as_ref().ok().and_then(Option::as_ref));
            if let Some(before) = &change.before {
                let mut state = self.state();
                let store = state.store()?;
                store.write(|| {
                    store.add_version(&path, Cause::Replaced, Some(before), None)?;
                    after
                        .filter(|_| pins)
                        .map(|after| store.add_version(&path, Cause::Installed, Some(after), None))
                        .transpose()
                })?;
            }
            workspace
                .replace(&change.path, after.map(Document::bytes))
                .map_err(|error| Error::file(&change.path, error))?;
            if let Some(folder) = path
                .parent()
                .filter(|folder| after.is_none() && folder.ends_with("extensions/inoculate"))
            {
                // It fails until the last file has gone.
                let _ = fs::remove_dir(folder);
            }
            repins.push(Repin {
                path,
                before: change.before.as_ref().map(Digest::of_document),
                after: after.map(Digest::of_document),
            });
        }
        if pins {
            let baseline = self.state().baseline()?;
            if baseline.basis != Basis::Approved {
                return self.pin(&PinOptions::default()).map(Some);
            }
            // A first `init` may have been stopped just before it wrote the lockfile.
            if let Some(fault) = baseline.fault.filter(|fault| fault.change == Change::Missing) {
                for lockfile in self.diff(&[fault.path.into()], None)? {
                    self.restore(&lockfile)?;
                }
            }
        }
        self.repin(&repins, None).map(|_| None)
    }

    /// Whether a harness's calls go through the gate, going by its own folder.
    pub fn protection(&self, harness: &str) -> Protection {
        let home =
            Harness::named(harness).and_then(|harness| harness.home_on(&self.workspace().machine));
        Protection::in_home(harness, home.as_deref().map(Path::new))
    }
}
