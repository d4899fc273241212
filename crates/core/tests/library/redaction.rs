use inoculate_core::redact;

#[test]
fn secrets_and_addresses_go() {
    for (text, expected) in [
        ("Mail josé.o+x@mail.example.org.", "Mail [redacted]."),
        ("use sk-proj-0123456789_abcdefghij now", "use [redacted] now"),
        ("ghp_0123456789abcdefghijklmnopqrstuvwxyz", "[redacted]"),
        ("Café’s password=crème-brûlée 麵包", "Café’s password=[redacted] 麵包"),
        ("寄到otter@bäckerei.example。", "寄到[redacted]。"),
        ("AKIA0123456789ABCDEF", "[redacted]"),
        ("Authorization: Bearer abc.def-0123456789", "Authorization: Bearer [redacted]"),
        ("postgres://otter:hunter2@localhost/db", "postgres://[redacted]@localhost/db"),
        (
            "https://example.com/?api_key=0123456789&page=2",
            "https://example.com/?api_key=[redacted]&page=2",
        ),
        (r#"{"password": "hunter2"}"#, r#"{"password": "[redacted]"}"#),
        ("-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----!", "[redacted]!"),
    ] {
        assert_eq!(redact(text), expected);
    }
}

#[test]
fn ordinary_text_stays() {
    for text in [
        "node_modules/@scope/kit@1.2.3/AGENTS.md",
        "skills/task-list-for-the-whole-team/SKILL.md",
        "The key is patience.",
    ] {
        assert_eq!(redact(text), text);
    }
}
