//! `clean`: takes a strain out of every known workspace, and has the gate hold it from then on.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use inoculate_detect::{Document, Span};
use inoculate_harness::Kind;
use inoculate_outbreak::{Catalog, Extent, Specimen, Wording, passages_to_remove, trace};

use crate::ledger::{Decision, Provenance, with_appender};
use crate::pins::{Item, Repin, replace_keeping};
use crate::{Digest, Error, Guard, Result, Trouble};

const WORDINGS_ADDED: usize = 8;

/// What cleaning one strain would do.
#[derive(Debug)]
pub struct Cleaning {
    /// The files that hold it.
    pub excisions: Vec<Excision>,
    /// What could not be read, or cannot be cleaned safely.
    pub troubles: Vec<Trouble>,
    specimen: Specimen,
    unmoved_pins: Vec<(Guard, Repin)>,
}

/// One file, with the strain and without.
#[derive(Debug)]
pub struct Excision {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    /// As it is.
    pub before: Document,
    /// As it would be.
    pub after: Document,
    removed: Vec<String>,
    guard: Guard,
}

impl Guard {
    /// Changes nothing. `name` is from `trace` or from an alert.
    pub fn plan_cleaning(&self, name: &str, extent: Extent) -> Result<Cleaning> {
        let mut cleaning = Cleaning {
            specimen: self.specimen(name)?,
            excisions: Vec::new(),
            troubles: Vec::new(),
            unmoved_pins: Vec::new(),
        };
        let strain: Catalog = [cleaning.specimen.clone()].into_iter().collect();
        let was_begun = match self.state().existing_store()? {
            Some(store) => store.cleaned_strain(name)?.is_some(),
            None => false,
        };
        let mut seen = HashSet::new();
        for (guard, inventory) in self.known_workspaces()? {
            cleaning.troubles.extend(inventory.troubles);
            for item in &inventory.items {
                let path = guard.workspace().root.join(&item.name);
                match guard.excision(&strain, item, extent) {
                    Ok(None) if was_begun && item.kind != Kind::Memory => {
                        let Some(now) = item.document() else { continue };
                        let edit = |approved: Option<&Document>| {
                            approved.map(|old| {
                                without(
                                    old,
                                    &passages_to_remove(&strain, old.text(), old.text(), extent),
                                )
                            })
                        };
                        let unmoved = guard.unmoved_pin(&item.name, now, edit)?;
                        cleaning.unmoved_pins.extend(unmoved.map(|repin| (guard.clone(), repin)));
                    }
                    Ok(found) => cleaning
                        .excisions
                        .extend(found.filter(|excision| seen.insert(excision.path.clone()))),
                    Err(message) => cleaning.troubles.push(Trouble {
                        path: path.display().to_string(),
                        message,
                        is_error: true,
                    }),
                }
            }
            guard.close();
        }
        // What is cut out may be more than was known: the payload, beside the request to copy it.
        let removed = cleaning.excisions.iter().flat_map(|excision| &excision.removed);
        let removed: BTreeSet<&String> = removed.collect();
        let wordings = removed
            .into_iter()
            .take(WORDINGS_ADDED)
            .map(|text| Wording { text: text.clone(), request: Vec::new() });
        add_new(&mut cleaning.specimen.wordings, wordings);
        Ok(cleaning)
    }

    /// From now on, the gate takes the strain for a `high` replicator. Also pins what a `clean`
    /// that was stopped had already written.
    pub fn refuse_strain(&self, Cleaning { specimen, unmoved_pins, .. }: &Cleaning) -> Result<()> {
        for (guard, repin) in unmoved_pins {
            guard.repin(std::slice::from_ref(repin), None)?;
        }
        with_appender(self.state().store()?, |ledger| {
            // Its payload is held even without its request.
            let mut held = specimen.clone();
            held.wordings.iter_mut().for_each(|wording| wording.request.clear());
            ledger.store.add_cleaned(&held)?;
            ledger
                .append(decision(
                    format!("strain {} is held from now on", specimen.name),
                    &specimen.name,
                ))
                .map(drop)
        })
    }

    /// Takes over what `clean` has done on the server that this machine reports to.
    pub(crate) fn adopt_cleaned(&self, strains: &[Specimen]) -> Result<()> {
        let mut state = self.state();
        let store = state.store()?;
        for strain in strains {
            if store.cleaned_strain(&strain.name)?.unwrap_or_default().wordings != strain.wordings {
                let what =
                    if strain.wordings.is_empty() { "no longer held" } else { "held from now on" };
                with_appender(store, |ledger| {
                    store.add_cleaned(strain)?;
                    ledger.append(decision(
                        format!("strain {} is {what}, as on the server", strain.name),
                        &strain.name,
                    ))
                })?;
            }
        }
        Ok(())
    }

    /// Lets a strain that was cleaned by mistake through again.
    pub fn forget_strain(&self, name: &str) -> Result<()> {
        with_appender(self.state().store()?, |ledger| {
            ledger.store.cleaned_strain(name)?.ok_or_else(|| {
                Error::file(
                    name,
                    "is not a strain that was cleaned; `inoculate log --kind clean` lists those",
                )
            })?;
            ledger.store.add_cleaned(&Specimen { name: name.to_owned(), ..Specimen::default() })?;
            ledger.append(decision(format!("strain {name} is no longer held"), name)).map(drop)
        })
    }

    fn specimen(&self, name: &str) -> Result<Specimen> {
        let mut state = self.state();
        let mut known = Vec::new();
        if let Some(store) = state.existing_store()? {
            known
                .extend(store.cleaned_strain(name)?.filter(|cleaned| !cleaned.wordings.is_empty()));
            known.extend(state.stores()?.1.strain(name)?);
        }
        drop(state);
        if known.is_empty() {
            let events = self.outbreak_events()?;
            let strains = trace(&self.alert_rules(), |take| take(events.clone())).strains;
            known.extend(
                strains
                    .into_iter()
                    .map(|strain| strain.specimen)
                    .find(|specimen| specimen.name == name),
            );
        }
        let both = known.into_iter().reduce(|mut all, more| {
            add_new(&mut all.wordings, more.wordings);
            add_new(&mut all.messages, more.messages);
            all
        });
        both.ok_or_else(|| {
            Error::file(name, "is not the name of a known strain; `inoculate trace` lists them")
        })
    }

    fn excision(
        &self,
        strain: &Catalog,
        item: &Item,
        extent: Extent,
    ) -> Result<Option<Excision>, String> {
        let Some(before) = item.content.clone()? else { return Ok(None) };
        if passages_to_remove(strain, before.text(), "", extent).is_empty() {
            return Ok(None);
        }
        let root = &self.workspace().root;
        let listed = root.join(&item.name);
        let path = dunce::canonicalize(&listed).map_err(|error| error.to_string())?;
        if listed.starts_with(root) && !path.starts_with(root) {
            return Err(format!(
                "holds the strain, and is a link out of the workspace; edit {} yourself",
                path.display()
            ));
        }
        if item.kind == Kind::Settings {
            return Err("holds the strain, and cutting it could break these settings; edit the file yourself".to_owned());
        }
        let approved = || {
            self.state()
                .existing_store()?
                .map_or(Ok(None), |store| store.approved_copy(&listed, None))
        };
        let approved = approved().map_err(|error| error.to_string())?;
        let spans =
            passages_to_remove(strain, before.text(), approved.unwrap_or_default().text(), extent);
        let removed = spans.iter().map(|span| before.text()[span.clone()].to_owned()).collect();
        let after = without(&before, &spans);
        Ok((!spans.is_empty()).then(|| Excision {
            path,
            before: (*before).clone(),
            after,
            removed,
            guard: self.clone(),
        }))
    }
}

impl Cleaning {
    /// The strain's name.
    pub fn name(&self) -> &str {
        &self.specimen.name
    }
}

impl Excision {
    /// Keeps the file as it is, and then replaces it. Returns the number of the version that was kept.
    pub fn apply(&self, strain: &str) -> Result<i64> {
        let (workspace, mut state) = (self.guard.workspace(), self.guard.state());
        let (store, name) = (state.store()?, workspace.name(&self.path));
        let failed = |error| Error::file(&self.path, error);
        if workspace.read(&name).map_err(failed)?.as_ref().map(Document::bytes)
            != Some(self.before.bytes())
        {
            return Err(Error::file(
                &self.path,
                "has changed since it was shown; run `inoculate clean` again",
            ));
        }
        let reason = |kept: Option<i64>| {
            format!(
                "strain {strain} was removed from {name}, which is kept as version {}",
                kept.unwrap_or_default()
            )
        };
        let documents = [Some(&self.before), Some(&self.after)];
        let kept = replace_keeping(workspace, store, &name, documents, "clean", reason)?;
        drop(state);
        let [before, after] = documents.map(|document| document.map(Digest::of_document));
        self.guard.repin(&[Repin { path: self.path.clone(), before, after }], None)?;
        self.guard.close();
        Ok(kept.unwrap_or_default())
    }
}

/// The rest keeps its bytes, in whatever encoding.
fn without(document: &Document, spans: &[Span]) -> Document {
    let cuts: Vec<usize> = spans.iter().flat_map(|span| [span.start, span.end]).collect();
    let edges = [vec![0], document.saved_offsets(&cuts), vec![document.bytes().len()]].concat();
    let kept: Vec<&[u8]> =
        edges.chunks(2).map(|kept| &document.bytes()[kept[0]..kept[1]]).collect();
    Document::decode(kept.concat())
}

fn add_new<T: PartialEq>(known: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for item in more {
        if !known.contains(&item) {
            known.push(item);
        }
    }
}

fn decision(reason: String, source: &str) -> Decision {
    let provenance = Provenance { source: source.to_owned(), ..Provenance::default() };
    Decision {
        kind: "clean".into(),
        outcome: "done".into(),
        reason,
        provenance,
        ..Decision::default()
    }
}
