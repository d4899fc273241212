//! Outbreaks as one page, with no script and nothing fetched from elsewhere.

mod changes;
mod curve;
mod graph;

use std::io::{self, Write};

use inoculate_outbreak::{Outbreaks, Strain};

use crate::terminal::counted;
use crate::{outbreak, printable};
pub use curve::curve;
pub use graph::graph;

/// The style sheet.
pub const STYLE: &str = include_str!("style.css");
const STRAINS_SHOWN: usize = 25;
const ROWS_SHOWN: usize = 100;

/// Starts a page that can run no script and fetch nothing.
pub fn begin(out: &mut dyn Write, title: &str, summary: &str, own_style: &str) -> io::Result<()> {
    write!(
        out,
        r#"<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title} · Inoculate</title><style>{STYLE}{own_style}</style>
<main><h1>{title}</h1><p class="quiet">{summary}</p>
"#
    )
}

/// With `reveal`, flagged passages are shown whole.
pub fn outbreaks(out: &mut dyn Write, found: &Outbreaks, reveal: bool) -> io::Result<()> {
    let summary =
        [(found.events, "event"), (found.strains.len(), "strain"), (found.alerts.len(), "alert")]
            .map(|(count, noun)| counted(count, noun));
    begin(out, "Outbreaks", &summary.join(" · "), "")?;
    strains(out, &found.strains, reveal)?;
    if !found.alerts.is_empty() {
        let rows = found.alerts.iter().map(|(event, alert)| {
            [alert.severity.name(), alert.kind.name(), &alert.reason, &event.to_string()].map(text)
        });
        writeln!(
            out,
            "<section><h2>Alerts</h2>{}</section>",
            table(["Severity", "Kind", "What", "Event"], rows)
        )?;
    }
    writeln!(out, "</main></html>")
}

/// A section for each strain, for a page that has [`STYLE`].
pub fn strains(out: &mut dyn Write, strains: &[Strain], reveal: bool) -> io::Result<()> {
    strains.iter().take(STRAINS_SHOWN).try_for_each(|strain| write_strain(out, strain, reveal))?;
    write!(out, "{}", rest(strains.len(), STRAINS_SHOWN))
}

fn write_strain(out: &mut dyn Write, strain: &Strain, reveal: bool) -> io::Result<()> {
    let (verdict, name) = (strain.verdict.name(), text(&strain.specimen.name));
    writeln!(
        out,
        r#"<section><h2><span class="verdict {verdict}">{verdict}</span> Strain {name}, from {}</h2>"#,
        text(&strain.source)
    )?;
    writeln!(out, "<p>{} {}.</p>", outbreak::cause(strain), outbreak::figures(strain))?;
    writeln!(
        out,
        "<blockquote><small>{}</small>«{}»</blockquote>",
        outbreak::FLAGGED,
        lines(&outbreak::sample(strain, reveal))
    )?;
    writeln!(
        out,
        "<h3>Transmission</h3>{}<h3>Epidemic curve</h3>{}",
        graph(strain),
        curve(strain)
    )?;
    let hops: Vec<_> =
        strain.carriers().filter_map(|case| Some((&strain.cases[case.parent?], case))).collect();
    if !hops.is_empty() {
        let rows = hops.iter().map(|(parent, case)| {
            let changes =
                changes::between(parent.wording.as_deref(), case.wording.as_deref(), reveal);
            [case.hops.to_string(), text(&format!("{} → {}", parent.agent, case.agent)), changes]
        });
        writeln!(
            out,
            r#"<h3>What each hop changed</h3><p class="quiet">This is {}.</p>{}"#,
            outbreak::FLAGGED,
            table(["Hop", "Agents", "Changes"], rows)
        )?;
    }
    if !strain.files.is_empty() {
        let rows = strain.files.iter().map(|(agent, path)| [text(agent), text(path)]);
        writeln!(out, "<h3>Files that it sits in</h3>{}", table(["Agent", "File"], rows))?;
    }
    writeln!(out, "<p>To remove it: <code>inoculate clean {name}</code></p></section>")
}

/// The cells are HTML.
fn table<const N: usize>(
    heads: [&str; N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
) -> String {
    let more = rest(rows.len(), ROWS_SHOWN);
    let body: String =
        rows.take(ROWS_SHOWN).map(|cells| format!("<tr><td>{}\n", cells.join("<td>"))).collect();
    format!("<table><tr><th>{}\n{body}</table>{more}", heads.join("<th>"))
}

fn rest(count: usize, shown: usize) -> String {
    match count.saturating_sub(shown) {
        0 => String::new(),
        more => format!(
            r#"<p class="quiet">And {more} more, which <code>--format json</code> lists.</p>"#
        ),
    }
}

/// The one way in which anything from the events reaches the page.
pub fn text(raw: &str) -> String {
    html_escape::encode_quoted_attribute(&printable(raw)).into_owned()
}

fn lines(raw: &str) -> String {
    raw.split('\n').map(|line| text(line.trim_end_matches('\r'))).collect::<Vec<_>>().join("<br>")
}
