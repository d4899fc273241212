//! The epidemic curve: new cases over time.

use inoculate_outbreak::{Case, Strain};

const BARS: usize = 30;
const BAR: usize = 28;
const HEIGHT: usize = 120;
const LEFT: usize = 48;
const TOP: usize = 10;

/// An SVG figure, styled by the page. Unless every case has a time, it goes by the order of events.
pub fn curve(strain: &Strain) -> String {
    let cases = &strain.cases;
    let is_timed = cases.iter().all(|case| case.time.is_some());
    let moment = |case: &&Case| {
        case.time.filter(|_| is_timed).map_or(case.place as i64, |time| time.as_millisecond())
    };
    let Some((first, last)) = cases.iter().min_by_key(moment).zip(cases.iter().max_by_key(moment))
    else {
        return String::new();
    };
    let length = moment(&last) - moment(&first) + 1;
    // Carriers, and those only exposed.
    let mut counts = [[0, 0]; BARS];
    for case in cases {
        counts[((moment(&case) - moment(&first)) * BARS as i64 / length) as usize]
            [usize::from(case.carried.is_none())] += 1;
    }
    let peak = counts.iter().map(|[carriers, exposed]| carriers + exposed).max().unwrap_or(1);
    let (mut bars, bottom, right) = (String::new(), TOP + HEIGHT, LEFT + BARS * BAR);
    for (at, stack) in counts.iter().enumerate() {
        let mut y = bottom;
        for (count, state) in
            stack.iter().zip(["carrier", "exposed"]).filter(|(count, _)| **count > 0)
        {
            let height = (count * HEIGHT / peak).max(1);
            y = y.saturating_sub(height);
            bars += &format!(
                r#"<rect class="{state}" x="{}" y="{y}" width="{}" height="{height}"><title>{count} {state}</title></rect>"#,
                LEFT + at * BAR + 2,
                BAR - 4
            );
        }
    }
    let label = |case: &Case| {
        case.time
            .filter(|_| is_timed)
            .map_or(format!("event {}", case.place + 1), |time| format!("{time:.0}"))
    };
    format!(
        r#"<figure><svg role="img" aria-label="New cases over time" class="fluid" viewBox="0 0 {right} {}">{bars}<path class="axis" d="M{LEFT} {TOP}V{bottom}H{right}"/><text class="end" x="{scale}" y="{}">{peak}</text><text class="end" x="{scale}" y="{bottom}">0</text><text class="start" x="{LEFT}" y="{below}">{}</text><text class="end" x="{right}" y="{below}">{}</text></svg><figcaption>New cases, by when they first carried it or, if clean, received it</figcaption></figure>"#,
        bottom + 24,
        TOP + 8,
        label(first),
        label(last),
        scale = LEFT - 6,
        below = bottom + 18,
    )
}
