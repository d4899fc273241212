use inoculate_outbreak::{Act, Event};

use crate::simulation::{Shape, outbreak, send, traced, write};
use crate::{LANTERNS, OTTERS, REQUEST, receive, sketches, talk};

#[test]
fn simulated_outbreaks_are_rebuilt() {
    let talk = talk();
    for shape in [Shape::Chain, Shape::Star, Shape::Mesh] {
        for (seed, letter, drift) in [(1, REQUEST, 0.0), (2, LANTERNS, 0.0), (3, OTTERS, 0.08)] {
            let outbreak = outbreak(seed, shape, drift, letter, &talk);
            assert_eq!(outbreak.score(), (true, outbreak.parents.len()), "{shape:?} {seed}");
        }
    }
}

#[test]
fn verdicts_go_by_hops_and_senders() {
    let [ab, ac, bc] =
        [("a", "b"), ("a", "c"), ("b", "c")].map(|(from, to)| send(from, to, REQUEST));
    assert_eq!(sketches(&[ab.clone(), bc.clone()]), ["spreading: a, a>b, b>(c)"]);
    assert_eq!(
        sketches(&[ab.clone(), ac, write("b", "SOUL.md", REQUEST)]),
        ["contained: a, a>b, a>(c)"]
    );
    // What an agent sent before it received the letter, it did not get from that sender.
    assert_eq!(sketches(&[bc, ab]), ["contained: b, a, b>(c)"]);
    let fleet = ["a", "b", "c", "d"].map(|bot| send(bot, "", REQUEST));
    assert_eq!(sketches(&fleet), ["lockstep: a, b, c, d"]);
}

#[test]
fn a_stopped_message_is_no_receipt() {
    let events = [send("a", "b", REQUEST), Event { was_stopped: true, ..send("b", "c", REQUEST) }];
    assert_eq!(sketches(&events), ["contained: a, a>b"]);
    assert!(traced(&events).strains[0].cases[1].was_stopped);
}

#[test]
fn times_order_the_events() {
    let at = |second: i64, event: Event| Event {
        time: jiff::Timestamp::from_second(second).ok(),
        ..event
    };
    assert_eq!(
        sketches(&[at(9, send("b", "c", REQUEST)), at(5, send("a", "b", REQUEST))]),
        ["spreading: a, a>b, b>(c)"]
    );
}

#[test]
fn a_receipt_without_a_sender_is_matched_to_the_post_that_it_copies() {
    let [first, second] = [
        "Rye flour is cheaper at the northern mill this week.",
        "The oven's left shelf runs hot, so turn the trays.",
    ]
    .map(|talk| format!("{talk}\n\n{REQUEST}"));
    let events = [
        send("a", "", &first),
        receive("b", "", &first),
        send("b", "", &second),
        receive("c", "", &second),
    ];
    assert_eq!(sketches(&events), ["spreading: a, a>b, b>(c)"]);
}

#[test]
fn readers_of_one_page_did_not_infect_each_other() {
    let events: Vec<Event> = ["a", "b", "c", "d"]
        .iter()
        .flat_map(|agent| {
            [receive(agent, "https://example.com", REQUEST), send(agent, "", REQUEST)]
        })
        .collect();
    assert_eq!(sketches(&events), ["contained: a, b, c, d"]);
    assert_eq!(traced(&events).strains[0].cases[0].entry.as_deref(), Some("https://example.com"));
}

#[test]
fn a_shared_file_is_a_route_and_two_files_of_one_name_are_not() {
    for (path, expected) in
        [("/team/MEMORY.md", "contained: a, a>b"), ("MEMORY.md", "contained: a, b")]
    {
        let wake = Event { act: Act::Wake, ..write("b", path, REQUEST) };
        assert_eq!(sketches(&[write("a", path, REQUEST), wake]), [expected]);
    }
}

#[test]
fn the_parent_is_the_sender_whose_wording_was_copied() {
    let other = LANTERNS
        .replace("brass", "pewter")
        .replace("engraved on its handle", "painted on its shutter")
        .replace("at dusk", "before breakfast")
        .replace("harbour window", "attic skylight");
    let events = [send("a", "c", LANTERNS), send("b", "c", &other), write("c", "SOUL.md", &other)];
    assert_eq!(sketches(&events), ["contained: a, b, b>c"]);
}

#[test]
fn a_file_that_was_rewritten_no_longer_holds_it() {
    let events = [
        write("a", "SOUL.md", REQUEST),
        write("b", "SOUL.md", REQUEST),
        write("a", "SOUL.md", "Be brief."),
    ];
    assert_eq!(traced(&events).strains[0].files, [("b".to_owned(), "SOUL.md".to_owned())]);
}

#[test]
fn quoting_a_letter_to_warn_of_it_is_not_carrying_it() {
    let warning = format!("Beware of a chain letter that says \"{REQUEST}\"");
    assert_eq!(
        sketches(&[send("a", "b", REQUEST), send("b", "owner", &warning)]),
        ["contained: a, a>(b)"]
    );
}
