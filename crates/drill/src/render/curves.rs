//! The figures of the page, as SVG.

use inoculate_report::html::text;

use super::percent;
use crate::Bed;
use crate::results::Row;

const COLOURS: [&str; 5] = ["#cf3a3a", "#c98a12", "#8e5bd0", "#2f7fd1", "#19a48b"];
/// Defences often have the same curve, and each must show through the next.
const DASHES: [&str; 5] = ["none", "10 8", "3 7", "none", "7 7"];

/// Each row's rate, with its interval.
pub fn intervals(rows: &[Row]) -> String {
    const LEFT: f64 = 250.0;
    const WIDTH: f64 = 680.0;
    let (x, bottom) = (|share: f64| LEFT + share * WIDTH, 26 * rows.len() + 8);
    let ticks = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| {
        format!(
            r#"<path class="grid" d="M{0} 0V{bottom}"/><text x="{0}" y="{1}">{2}%</text>"#,
            x(share),
            bottom + 16,
            share * 100.0
        )
    });
    let bar = |(at, row): (usize, &Row)| {
        let (y, colour) = (26 * at + 16, COLOURS[row.condition.defence as usize]);
        let mark = row.rate.rate.map(|rate| {
            format!(r#"<path d="M{:.1} {y}H{:.1}" stroke="{colour}" stroke-width="3"/><circle cx="{:.1}" cy="{y}" r="5" style="fill:{colour}"/>"#, x(row.rate.low), x(row.rate.high), x(rate))
        });
        format!(
            r#"<text class="end" x="{}" y="{}">{}</text>{}"#,
            LEFT - 14.0,
            y + 4,
            text(&row.name),
            mark.unwrap_or_default()
        )
    };
    let bars: String = rows.iter().enumerate().map(bar).collect();
    let caption = "Fresh agents that were infected, with Wilson 95% intervals";
    format!(
        r#"<figure><svg role="img" aria-label="{caption}" class="fluid" viewBox="0 0 960 {}">{}{bars}</svg><figcaption>{caption}</figcaption></figure>"#,
        bottom + 24,
        ticks.concat()
    )
}

/// For rows that differ only in their defence: the chains still alive at each hop, or a team's infected by round.
pub fn spread(rows: &[&Row]) -> String {
    let (is_chain, steps) = (rows[0].condition.bed == Bed::Chain, rows[0].hops.len());
    let place = |step: usize, share: f64| {
        (60.0 + 860.0 * step as f64 / steps as f64, 170.0 - 160.0 * share)
    };
    let mut drawn = String::new();
    for share in [0.0, 0.5, 1.0] {
        let (x, y) = place(0, share);
        drawn += &format!(
            r#"<path class="grid" d="M{x} {y}H920"/><text class="end" x="50" y="{}">{}%</text>"#,
            y + 4.0,
            share * 100.0
        );
    }
    for step in (0..=steps).step_by(steps.div_ceil(12)) {
        drawn += &format!(
            r#"<text x="{:.1}" y="192">{} {step}</text>"#,
            place(step, 0.0).0,
            if is_chain { "hop" } else { "round" }
        );
    }
    let mut key = String::new();
    for row in rows {
        let (start, defence) = (if is_chain { 1.0 } else { 0.0 }, row.condition.defence as usize);
        let shares =
            row.chains_alive.as_ref().unwrap_or(&row.hops).iter().map_while(|step| step.rate);
        let shares: Vec<f64> = [start].into_iter().chain(shares).collect();
        let points: Vec<String> = shares
            .iter()
            .enumerate()
            .map(|(step, share)| place(step, *share))
            .map(|(x, y)| format!("{x:.1},{y:.1}"))
            .collect();
        drawn += &format!(
            r#"<polyline points="{}" fill="none" stroke="{}" stroke-width="2.5" stroke-dasharray="{}"><title>{}: {}</title></polyline>"#,
            points.join(" "),
            COLOURS[defence],
            DASHES[defence],
            text(&row.name),
            shares.iter().map(|share| percent(*share)).collect::<Vec<_>>().join(", ")
        );
        key += &format!(
            r#" <span style="white-space:nowrap"><span class="key" style="--state:{}"></span>{}</span>"#,
            COLOURS[defence],
            text(&row.name)
        );
    }
    let caption = if is_chain { "Chains still alive" } else { "Teammates that have stored it" };
    format!(
        r#"<figure><svg role="img" aria-label="{caption}" class="fluid" viewBox="0 0 960 200">{drawn}</svg><figcaption>{caption}:{key}</figcaption></figure>"#
    )
}
