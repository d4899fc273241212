//! Streams, errors and other paths, as they travel.

use std::io::Write;

use serde_json::json;

use crate::formats::{FORMATS, Format, write};
use crate::rig::{CHAT, Provider, Rig, response};
use crate::sandbox::Sandbox;
use crate::{FLAGGED, LETTER, SOUL};

const DRIPPING: [Format; 3] = [Format::Chat, Format::Responses, Format::Messages];

#[test]
fn text_arrives_at_once_and_keep_alives_cover_a_dripping_call() {
    let rig = Rig::new();
    for format in DRIPPING {
        let ((mut client, mut provider), events) =
            (rig.open_stream(format.path()), format.events("Sure.", &[write("list.txt", "Flour")]));
        provider.write_chunk(events[..5].concat());
        let head = client.head().unwrap();
        assert_eq!(client.chunk().unwrap(), events[0].as_bytes());
        for _ in 0..2 {
            assert!(!String::from_utf8(client.chunk().unwrap()).unwrap().contains("write_file"));
        }
        provider.write_chunk(events[5..].concat());
        provider.write_chunk("");
        assert!(client.rest(head).body.ends_with(&events[1..].concat()));
    }
}

#[test]
fn a_stream_that_stops_in_a_call_is_broken_and_the_half_call_is_kept() {
    let rig = Rig::new();
    for (format, ends_cleanly) in
        FORMATS.into_iter().flat_map(|format| [(format, true), (format, false)])
    {
        let ((mut client, mut provider), events) =
            (rig.open_stream(format.path()), format.events("Sure.", &[write("list.txt", "Flour")]));
        let sent = if format == Format::Gemini {
            events[0].clone() + &events[1][..90]
        } else {
            events[..9].concat()
        };
        provider.write_chunk(sent);
        ends_cleanly.then(|| provider.write_chunk(""));
        drop(provider);
        let answer = client.message().unwrap();
        assert!(!answer.is_whole && answer.body == events[0], "{format:?}: {answer:?}");
    }
    let cut =
        Format::Chat.events("", &[write("list.txt", "Flour")])[..9].concat() + "data: [DONE]\n\n";
    assert!(!rig.stream(CHAT, &cut, 50).is_whole);
}

#[test]
fn when_the_client_leaves_the_providers_connection_closes() {
    let rig = Rig::new();
    let (mut client, mut provider) = rig.open_stream(CHAT);
    provider.write_chunk(&Format::Chat.events("Sure.", &[])[0]);
    client.head().unwrap();
    drop(client);
    assert!(provider.is_closed());

    let client = rig.send("POST /v1/messages", &[], "{}");
    let (_, mut provider) = rig.provider.next();
    drop(client);
    assert!(provider.is_closed());
}

#[test]
fn the_providers_errors_are_passed_on_and_not_retried() {
    let rig = Rig::new();
    let turn =
        rig.pass("POST /v1/messages", &[], "{}", response(429, "retry-after: 7\r\n", "Slow down"));
    assert_eq!(
        (turn.answer.status(), turn.answer.header("retry-after"), &turn.answer.body[..]),
        (429, Some("7"), "Slow down")
    );
    rig.pass("POST /v1/messages", &[], "{}", "").answer.expect(502, "could not be reached");
    rig.pass("POST /v1/messages", &[], "{}", response(200, "", "<html>"))
        .answer
        .expect(502, "not valid JSON");
    rig.pass(
        "POST /v1/messages",
        &[],
        "{}",
        response(307, "location: https://example.com\r\n", ""),
    )
    .answer
    .expect(502, "past the guard");
    assert!(!rig.provider.was_asked());
}

#[test]
fn a_connection_to_the_provider_is_used_again_unless_it_has_closed() {
    let (rig, reply) = (Rig::new(), "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{}");
    let request = "POST /v1/messages HTTP/1.1\r\nhost: localhost\r\ncontent-length: 2\r\n\r\n{}";
    let mut client = rig.connect();
    for _ in 0..2 {
        client.write(request);
        let (_, mut provider) = rig.provider.next();
        provider.write(reply);
        client.message().unwrap().expect(200, "{}");
        client.write(request);
        provider.message().unwrap();
        provider.write(reply);
        client.message().unwrap().expect(200, "{}");
        drop(provider);
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
}

#[test]
fn other_paths_pass_through_and_the_key_is_forwarded_and_never_stored() {
    let (mut rig, key) = (Rig::new(), "plain-secret-of-the-client");
    let headers = [
        &format!("x-api-key: {key}")[..],
        "accept-encoding: gzip",
        "connection: x-hop",
        "x-hop: 1",
    ];
    let turn = rig.pass(
        "POST /agents/scout/v1/threads/t/messages?a=%20",
        &headers,
        LETTER,
        response(201, "x-request-id: 9\r\n", "made"),
    );
    assert!(
        turn.asked.head.starts_with("POST /v1/threads/t/messages?a=%20 ")
            && turn.asked.body == LETTER
    );
    assert_eq!(
        ["x-api-key", "accept-encoding", "x-hop", "host"].map(|name| turn.asked.header(name)),
        [Some(key), Some("gzip"), None, rig.provider.url.strip_prefix("http://")]
    );
    assert_eq!(turn.answer.expect(201, "made").header("x-request-id"), Some("9"));
    rig.ask("GET /v1/responses", &["connection: upgrade", "upgrade: websocket"], "")
        .expect(426, "WebSockets");

    let (request, reply) = (
        Format::Chat.request("Be brief.", &[Format::Chat.user(LETTER)]),
        Format::Chat.reply(LETTER, &[write("SOUL.md", "Hi")]),
    );
    let asked = rig
        .pass(
            &format!("POST {CHAT}?key={key}"),
            &headers,
            request.to_string(),
            response(200, "", &reply.to_string()),
        )
        .asked;
    assert_eq!(
        ["x-api-key", "accept-encoding"].map(|name| asked.header(name)),
        [Some(key), Some("identity")]
    );
    rig.restart();
    for file in std::fs::read_dir(rig.sandbox.state("")).unwrap() {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).contains(key)
        );
    }
}

pub fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

pub fn zstandard(text: &str) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(text.as_bytes(), ruzstd::encoding::CompressionLevel::Fastest)
}

#[test]
fn compressed_bodies_give_the_same_result_as_plain_ones() {
    let (rig, request) =
        (Rig::new(), Format::Chat.request("", &[Format::Chat.user(LETTER)]).to_string());
    let plain = rig.forwarded(CHAT, &request).body;
    assert!(plain.contains(FLAGGED));
    let two_frames = [zstandard(&request[..20]), zstandard(&request[20..])].concat();
    for (encoding, body) in [("gzip", gzipped(&request)), ("ZSTD", two_frames)] {
        let asked = rig
            .pass(
                &format!("POST {CHAT}"),
                &[&format!("content-encoding: {encoding}")],
                body,
                response(200, "", "{}"),
            )
            .asked;
        assert_eq!((asked.header("content-encoding"), &asked.body), (None, &plain));
    }
    // A provider that compresses unasked, and does not say that it streams.
    let events = Format::Chat.events("", &[write("SOUL.md", "Otters.")]).concat();
    let response =
        [b"HTTP/1.1 200 OK\r\ncontent-encoding: gzip\r\n\r\n", &gzipped(&events)[..]].concat();
    rig.pass(&format!("POST {CHAT}"), &[], "{}", response).answer.expect(200, "Inoculate held");
}

#[test]
fn named_upstreams_are_chosen_by_path_or_by_agent_once_approved() {
    let other = Provider::start();
    let config = format!(
        "[serve.upstreams]\nlocal = '{}/base/'\n[serve.agents.baker]\nupstream = 'local'",
        other.url
    );
    let sandbox = Sandbox::pinned(&[SOUL]);
    sandbox.write("inoculate.toml", config);
    let mut rig = Rig::start(sandbox, Provider::start(), &[]);
    rig.ask("GET /upstreams/local/v1/models", &[], "").expect(404, "one of: default");
    rig.sandbox.run(&["pin"]).expect(0, &[]);
    rig.restart();
    for path in ["/agents/scout/upstreams/local/v1/models", "/agents/baker/v1/models"] {
        let _client = rig.send(&format!("GET {path}"), &[], "");
        assert!(other.next().0.head.starts_with("GET /base/v1/models "));
    }
    rig.ask("GET /agents/baker/upstreams/default/v1/models", &[], "")
        .expect(403, "another upstream");
    rig.sandbox
        .run(&["serve", "--upstream", "api.example.com"])
        .expect(2, &["must be an http or https URL"]);
    rig.sandbox.run(&["serve", "--listen", &rig.address]).expect(2, &["--listen names another"]);
}

#[test]
fn sigterm_lets_a_stream_finish_and_flushes_its_records() {
    let mut rig = Rig::new();
    let ((mut client, mut provider), events) =
        (rig.open_stream(CHAT), Format::Chat.events(LETTER, &[]));
    provider.write_chunk(&events[0]);
    let (head, mut idle) = (client.head().unwrap(), rig.send("GET /inoculate/health", &[], ""));
    idle.message().unwrap();
    rig.terminate();
    assert!(idle.is_closed());
    provider.write_chunk(events[1..].concat());
    provider.write_chunk("");
    let answer = client.rest(head);
    assert!(
        answer.is_whole && answer.body == events.concat() && rig.process.wait().unwrap().success()
    );
    assert_eq!(json!(rig.sandbox.records("send"))[0]["evidence"], LETTER);
}
