//! What `pin`, `verify` and `restore` did.

use std::io::{self, Write};

use inoculate_core::{Basis, Change, Pinned, Restored, Severity, Verification, Version};

use super::{DIM, GOOD, Options, counted, remark, style_of, write_findings};
use crate::printable;

/// `pin` lists no more changes than this.
const CHANGES_SHOWN: usize = 30;

/// Writes the changes, then the files that were refused.
pub fn pinned(out: &mut dyn Write, pinned: &Pinned, options: Options) -> io::Result<()> {
    for (path, change) in pinned.changes.iter().take(CHANGES_SHOWN) {
        let word = if *change == Change::Missing { "dropped" } else { change.name() };
        writeln!(out, "  {word:<8} {}", options.path(path))?;
    }
    if pinned.changes.len() > CHANGES_SHOWN {
        writeln!(out, "  {DIM}and {} more{DIM:#}", pinned.changes.len() - CHANGES_SHOWN)?;
    }
    for loss in &pinned.losses {
        let (path, number) = (&loss.path, loss.before.number);
        remark(
            out,
            "alert",
            &format!(
                "{path} had lost most of its text; `inoculate restore {path} --version {number}` brings it back"
            ),
        )?;
    }
    write_findings(out, &pinned.refused, options)?;
    for findings in pinned.refused.chunk_by(|one, next| one.path == next.path) {
        let advice = "remove the passage, or pin it with --force --reason TEXT";
        remark(out, "refused", &format!("{} was not pinned; {advice}", findings[0].path))?;
    }
    if pinned.files + pinned.journalled + pinned.refused.len() + pinned.changes.len() == 0 {
        remark(
            out,
            "note",
            "nothing here is loaded; list your own agent's files in inoculate.toml",
        )?;
    }
    let memory = match pinned.journalled {
        0 => String::new(),
        count => format!(", {} journalled", counted(count, "memory file")),
    };
    let unchanged = if pinned.changes.is_empty() { "; no pin changed" } else { "" };
    writeln!(out, "{} pinned{memory}{unchanged}", counted(pinned.files, "file"))
}

/// Writes the drift, the alerts and what to do.
pub fn verification(
    out: &mut dyn Write,
    verification: &Verification,
    options: Options,
) -> io::Result<()> {
    let bad = style_of(Severity::High);
    for drift in &verification.drift {
        let why = match &drift.change {
            Change::Unreadable(why) => format!(": {}", printable(why)),
            _ => String::new(),
        };
        writeln!(
            out,
            "  {bad}{:<10}{bad:#} {}{why}",
            drift.change.name(),
            options.path(&drift.path)
        )?;
    }
    verification.losses.iter().try_for_each(|loss| remark(out, "alert", &loss.message()))?;
    let (matching, drifted) =
        (counted(verification.matching, "file"), counted(verification.drift.len(), "file"));
    match (verification.basis, verification.passed()) {
        (Basis::NeverPinned, _) => writeln!(
            out,
            "There is no inoculate.lock here. Run `inoculate pin` to approve the files as they are."
        ),
        (Basis::Approved, true) => writeln!(out, "{matching} {GOOD}as approved{GOOD:#}"),
        (Basis::Lockfile, true) => writeln!(
            out,
            "{matching} {GOOD}as in inoculate.lock{GOOD:#}, which has not been approved on this machine"
        ),
        (Basis::Agenthood, true) => writeln!(
            out,
            "{matching} {GOOD}as in agenthood.lock{GOOD:#}; `inoculate pin` would cover the rest"
        ),
        (Basis::Approved, false) => writeln!(
            out,
            "{drifted} drifted. See `inoculate diff`, then `inoculate pin` to approve or `inoculate restore` to undo."
        ),
        (_, false) => writeln!(
            out,
            "{drifted} drifted from the lockfile. Review the change in git, then run `inoculate pin`."
        ),
    }
}

/// Writes what became of a file, and how to get back what was there.
pub fn restored(out: &mut dyn Write, restored: &Restored, options: Options) -> io::Result<()> {
    let word = if restored.was_removed { "removed" } else { "restored" };
    let kept =
        restored.kept_as.map(|number| format!("; what was there is kept as version {number}"));
    writeln!(out, "{word} {}{DIM}{}{DIM:#}", options.path(&restored.path), kept.unwrap_or_default())
}

/// Writes a file's versions as a table.
pub fn history(out: &mut dyn Write, versions: &[Version]) -> io::Result<()> {
    writeln!(out, "{DIM}VERSION  TIME (UTC)           KEPT AS    BYTES{DIM:#}")?;
    versions.iter().try_for_each(|version| {
        let size = version.digest.map_or("absent".to_owned(), |_| version.size.to_string());
        writeln!(
            out,
            "{:>7}  {:.19}  {:<9}{size:>7}",
            version.number,
            printable(&version.time),
            version.cause.name()
        )
    })
}
