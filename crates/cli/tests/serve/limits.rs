//! Requests that are refused, each in its provider's format.

use std::net::TcpListener;
use std::time::Duration;

use serde_json::json;

use crate::formats::{FORMATS, Format, write};
use crate::rig::{CHAT, Provider, Rig};
use crate::sandbox::Sandbox;
use crate::transport::{gzipped, zstandard};

#[test]
fn a_body_over_the_limit_gets_each_providers_own_error() {
    let rig = Rig::with("[serve.limits]\nbody_mib = 1");
    let sized = |bytes: usize| format!(r#"{{"x":"{}"}}"#, "a".repeat(bytes - 8));
    assert!(rig.forwarded(CHAT, &sized(1 << 20)).body.len() > 1 << 20);
    let errors = FORMATS.map(|format| {
        rig.ask(&format!("POST {}", format.path()), &[], sized(5 << 20))
            .expect(413, "limit of 1 MiB")
            .json()
    });
    let kinds = json!([
        errors[0]["error"]["type"],
        errors[2]["type"],
        errors[2]["error"]["type"],
        errors[3]["error"]["code"]
    ]);
    assert_eq!(kinds, json!(["invalid_request_error", "error", "request_too_large", 413]));
    for (encoding, body) in
        [("gzip", gzipped(&sized(3 << 20))), ("zstd", zstandard(&sized((1 << 20) + 1)))]
    {
        rig.ask(&format!("POST {CHAT}"), &[&format!("content-encoding: {encoding}")], body)
            .expect(413, "limit");
    }
    let mut chunked = rig.connect();
    chunked.write(
        "POST /v1/messages HTTP/1.1\r\nhost: localhost\r\ntransfer-encoding: chunked\r\n\r\n",
    );
    chunked.write_chunk(sized(2 << 20));
    chunked.message().unwrap().expect(413, "limit");
    let endless = Format::Messages.events("", &[write("a.txt", &"a".repeat(20_000))]).concat();
    assert!(!rig.stream("/v1/messages", &endless, 1 << 16).is_whole);
}

#[test]
fn compressed_bodies_count_at_their_full_size_until_the_provider_has_them() {
    let (sandbox, provider) = (
        Sandbox::pinned(&[("inoculate.toml", "[serve.limits]\nbody_mib = 16")]),
        TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let mut deaf = Provider::start();
    deaf.url = format!("http://{}", provider.local_addr().unwrap());
    let rig = Rig::start(sandbox, deaf, &[]);
    let body = gzipped(&format!(r#"{{"x":"{}"}}"#, "a".repeat(15 << 20)));
    let send = || rig.send(&format!("POST {CHAT}"), &["content-encoding: gzip"], &body);
    let (sender, arrivals) = std::sync::mpsc::channel();
    std::thread::spawn(move || provider.incoming().take(8).try_for_each(|peer| sender.send(peer)));
    let arrival = || arrivals.recv_timeout(Duration::from_secs(20)).unwrap();
    let _unread: Vec<_> = (0..8).map(|_| (send(), arrival())).collect();
    send().message().unwrap().expect(503, "too many large requests");
}

#[test]
fn what_cannot_be_read_is_never_passed_on() {
    let rig = Rig::new();
    let nested =
        |depth: usize| format!(r#"{{"x":{}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1));
    rig.forwarded(CHAT, &nested(120));
    let cases = [
        (nested(121), "nested more than 120"),
        (nested(1_000_000), "nested more than 120"),
        (format!(r#"{{"messages": [{}0]}}"#, "0,".repeat(500_000)), "more than 500000 members"),
        (r#"{"messages": [], "m\u0065ssages": []}"#.to_owned(), "`messages` twice"),
        (r#"{"messages": [], "MESSAGES": []}"#.to_owned(), "`messages` twice"),
        (
            r#"{"messages": [{"role": "user", "content": "Hi", "content": "Bye"}]}"#.to_owned(),
            "`content` twice",
        ),
        (r#"{"messages": [{"role": "user", "content": "Bad \q"}]}"#.to_owned(), "not valid JSON"),
        (r#"{"messages": [], } {}"#.to_owned(), "not valid JSON"),
        ("[]".to_owned(), "not valid JSON"),
        (String::new(), "not valid JSON"),
    ];
    for (body, phrase) in cases {
        rig.ask(&format!("POST {CHAT}"), &[], body).expect(400, phrase);
    }
    rig.ask(&format!("POST {CHAT}"), &[], b"{\"x\": \"\xff\"}").expect(400, "not UTF-8");
    rig.ask(&format!("POST {CHAT}"), &["content-encoding: br"], "{}").expect(415, "gzip");
    rig.ask(&format!("POST {CHAT}"), &["content-encoding: gzip"], "{}").expect(400, "decompressed");
}

#[test]
fn every_copy_of_a_key_in_a_block_is_inspected() {
    let body = format!(
        r#"{{"messages": [{{"role": "user", "content": [{{"text": "{}", "text": "Hi"}}]}}]}}"#,
        crate::LETTER
    );
    assert!(Rig::new().forwarded(CHAT, &body).body.contains(crate::FLAGGED));
}

#[test]
fn connections_past_the_limit_are_told_so() {
    let rig = Rig::with("[serve.limits]\nconnections = 2");
    let _open = [rig.open_stream(CHAT), rig.open_stream(CHAT)];
    rig.ask("POST /v1/messages", &[], "{}").expect(503, "overloaded_error");
}

#[test]
fn silence_from_either_end_is_ended() {
    let rig = Rig::with("[serve.limits]\nclient_idle_seconds = 1\nprovider_idle_seconds = 1");
    let (mut mute, mut slow, mut waiting) =
        (rig.connect(), rig.connect(), rig.send("POST /v1/messages", &[], "{}"));
    let _unanswered = rig.provider.next();
    let (mut client, mut provider) = rig.open_stream(CHAT);
    provider.write_chunk(Format::Chat.events("Sure.", &[write("a.txt", "A")])[..4].concat());
    slow.write("POST /v1/messages HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9\r\n\r\n{");
    slow.message().unwrap().expect(408, "timeout_error");
    waiting.message().unwrap().expect(504, "timeout_error");
    assert!(mute.is_closed() && !client.message().unwrap().is_whole);
}
