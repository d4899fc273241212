//! Tokens, web pages, and where a request may go.

use crate::SOUL;
use crate::rig::{CHAT, Provider, Rig, response};
use crate::sandbox::Sandbox;

#[test]
fn every_operation_that_the_document_gives_the_owner_needs_the_owners_token() {
    let rig = Rig::new();
    let agents = format!(
        "authorization: Bearer {}",
        rig.sandbox.run(&["serve", "token", "scout"]).out.trim()
    );
    let document = rig.ask("GET /inoculate/openapi.json", &[], "").json();
    let mut owners = 0;
    for (path, methods) in document["paths"].as_object().unwrap() {
        let (method, operation) = methods.as_object().unwrap().iter().next().unwrap();
        let line = format!("{} /inoculate{}", method.to_uppercase(), path.replace("{id}", "1"));
        if operation["operationId"] == "report" {
            rig.ask(&line, &[&rig.owner_header()], "").expect(403, "a machine's token");
            continue;
        }
        let answers = [&[][..], &[&agents[..]], &[&rig.owner_header()]]
            .map(|headers| rig.ask(&line, headers, ""));
        let is_owners = operation["security"].is_null();
        assert_eq!(
            [answers[0].status() == 401, answers[1].status() == 403],
            [is_owners; 2],
            "{line}"
        );
        assert!(
            ![401, 403, 405].contains(&answers[2].status())
                && !answers[2].body.contains("no such path"),
            "{line}"
        );
        owners += usize::from(is_owners);
    }
    assert_eq!(owners, 13);
    rig.ask("GET /inoculate/api/holds", &["authorization: Bearer ino_owner_0"], "")
        .expect(401, "wrong");
}

#[test]
fn web_pages_reach_neither_the_proxy_nor_the_api() {
    let rig = Rig::new();
    let owner = rig.owner_header();
    for header in [
        "origin: https://example.com",
        "origin: null",
        "origin: http://localhost:3000",
        "sec-fetch-site: same-site",
        "host: rebound.example.com:8470",
        "host: localhost.example.com",
    ] {
        rig.ask(&format!("POST {CHAT}"), &[header], "{}").expect(403, "Inoculate");
        rig.ask("POST /inoculate/api/scan", &[header], r#"{"text": ""}"#).expect(403, "Inoculate");
    }
    rig.ask("POST /inoculate/api/holds/1/approve", &[&owner, "origin: https://example.com"], "")
        .expect(403, "other sites");
    rig.ask("GET /inoculate/api/holds", &[&owner, "host: [::1]:1", "origin: http://[::1]:1"], "")
        .expect(200, "holds");
    rig.ask("GET /v1/files/f/content", &["sec-fetch-site: none"], "").expect(403, "web pages");
    let page = rig.ask("GET /inoculate/", &[], "").expect(200, "main.js");
    assert!(page.header("content-security-policy").unwrap().contains("frame-ancestors 'none'"));
}

#[test]
fn a_request_cannot_choose_the_host_or_leave_the_upstreams_path() {
    let (rig, other) = (Rig::new(), Provider::start());
    let host = other.url.replace("http://", "");
    rig.ask(&format!("GET {}/v1/models", other.url), &[], "").expect(400, "not a forward proxy");
    rig.ask(&format!("CONNECT {host}"), &[], "").expect(400, "not a forward proxy");
    rig.ask("GET /v1/%2e%2e/admin", &[], "").expect(400, "`..`");
    rig.ask(&format!("GET /upstreams/{host}/v1/models"), &[], "").expect(404, "one of");
    for path in [format!("//{host}/"), format!("/agents/a/@{host}/")] {
        rig.pass(
            &format!("GET {path}"),
            &[&format!("host: {host}"), &format!("x-forwarded-host: {host}")],
            "",
            response(200, "", ""),
        );
    }
    assert!(!other.was_asked());
}

#[test]
fn where_tokens_are_required_one_names_its_agent_until_it_is_revoked() {
    let rig = Rig::start(Sandbox::pinned(&[SOUL]), Provider::start(), &["--require-tokens"]);
    let token = rig.sandbox.run(&["serve", "token", "scout"]).out.trim().to_owned();
    let header = format!("x-inoculate-token: {token}");
    for line in [
        format!("POST {CHAT}"),
        "GET /v1/models".to_owned(),
        "POST /inoculate/api/check".to_owned(),
        "GET /inoculate/metrics".to_owned(),
    ] {
        rig.ask(&line, &[], "{}").expect(401, "needs a token");
    }
    rig.ask("GET /inoculate/health", &[], "").expect(200, "ok");
    let by_header = rig
        .pass(
            &format!("POST {CHAT}"),
            &[&header, "host: proxy.example.com"],
            "{}",
            response(200, "", "{}"),
        )
        .asked;
    let by_path = rig.forwarded(&format!("/tokens/{token}{CHAT}"), &"{}");
    assert!(!(by_header.head + &by_path.head).contains(&token));
    rig.owner("GET /status", "").expect(200, r#""name":"scout""#);
    rig.ask(&format!("POST /agents/boss{CHAT}"), &[&header], "{}").expect(403, "another agent's");
    rig.ask("POST /inoculate/api/check", &[&header], r#"{"agent": "boss", "kind": "wake"}"#)
        .expect(403, "another agent's");
    rig.ask(&format!("POST {CHAT}"), &[&header, &rig.owner_header()], "{}")
        .expect(403, "must not have the owner's token");
    rig.sandbox.run(&["serve", "token", "scout", "--revoke"]).expect(0, &["revoked: 1"]);
    rig.ask(&format!("POST {CHAT}"), &[&header], "{}").expect(401, "revoked");
}

#[test]
fn any_other_address_than_loopback_requires_tokens() {
    let rig = Rig::start(Sandbox::pinned(&[SOUL]), Provider::start(), &["--listen", "0.0.0.0:0"]);
    rig.ask(&format!("POST {CHAT}"), &[], "{}").expect(401, "needs a token");
}
