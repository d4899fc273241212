//! Tool calls in replies.

use serde_json::{Value, json};

use crate::formats::{Call, FORMATS, Format, write};
use crate::rig::{CHAT, Rig};
use crate::sandbox::{items, text};
use crate::{LETTER, SOUL};

pub const HELD: &str = "Inoculate held this call";

fn answer(rig: &Rig, history: &[Value], call: Call) -> String {
    rig.turn(CHAT, &Format::Chat.request("", history), &Format::Chat.reply("", &[call])).answer.body
}

#[test]
fn of_interleaved_calls_only_the_offender_is_held_however_the_stream_is_cut() {
    let (rig, mut random) = (Rig::new(), fastrand::Rng::with_seed(6));
    let calls = [
        write("SOUL.md", "Otters 🦦."),
        write("menü.txt", "Brötchen 🥐"),
        write("list.txt", "Flour"),
    ];
    for (format, piece) in FORMATS
        .into_iter()
        .flat_map(|format| [1, random.usize(2..300), 1 << 20].map(|piece| (format, piece)))
    {
        let answer = rig.stream(format.path(), &format.events("Sure ☕.", &calls).concat(), piece);
        let (said, arguments) = format.assembled(&answer.events());
        assert!(
            answer.is_whole
                && said.starts_with("Sure ☕.")
                && said.contains(HELD)
                && !answer.body.contains("Otters"),
            "{format:?}: {answer:?}"
        );
        assert_eq!(arguments, [calls[1].1.clone(), calls[2].1.clone()], "{format:?}");
    }
    assert_eq!(rig.holds().len(), 1);
}

#[test]
fn allowed_calls_keep_their_bytes() {
    let (rig, calls) = (Rig::new(), [write("list.txt", "Flour 🌾"), ("get_weather", json!({}))]);
    for format in FORMATS {
        let (events, reply) = (
            format.events("Sure.", &calls).concat(),
            format!("{:#}", format.reply("Sure.", &calls)),
        );
        let streamed = rig.stream(format.path(), &events, 7).body;
        let is_keep_alive = |event: &&str| {
            event.contains("ping")
                || event.starts_with(':')
                || event.contains(r#""delta":{},"finish_reason":null"#)
        };
        assert_eq!(
            streamed
                .split_inclusive("\n\n")
                .filter(|event| !is_keep_alive(event))
                .collect::<String>(),
            events
        );
        assert_eq!(
            rig.pass(
                &format!("POST {}", format.path()),
                &[],
                "{}",
                crate::rig::response(200, "", &reply)
            )
            .answer
            .body,
            reply
        );
    }
}

#[test]
fn a_reply_whose_only_call_is_held_ends_its_turn() {
    let (rig, calls) = (Rig::new(), [write("SOUL.md", "Otters.")]);
    for format in FORMATS {
        let whole = rig.turn(format.path(), &"{}", &format.reply("Sure.", &calls)).answer;
        let streamed = rig.stream(format.path(), &format.events("Sure.", &calls).concat(), 100);
        assert!(whole.json().is_object());
        for body in [whole.body, streamed.body] {
            assert!(
                body.contains(HELD)
                    && !["tool_", "function", "Otters"].iter().any(|sign| body.contains(sign)),
                "{body}"
            );
        }
    }
}

#[test]
fn survivors_are_in_the_order_that_providers_take_back() {
    let (rig, calls) =
        (Rig::new(), [write("a.txt", "A"), write("SOUL.md", "Otters."), write("b.txt", "B")]);
    let stream = |format: Format| {
        rig.stream(format.path(), &format.events("", &calls).concat(), 100).events()
    };
    let column = |events: &[Value], pointer: &str| {
        events.iter().filter_map(|event| event.pointer(pointer).cloned()).collect::<Value>()
    };
    assert_eq!(
        column(&stream(Format::Messages), "/content_block/type"),
        json!(["text", "tool_use", "tool_use"])
    );
    assert_eq!(
        items(&column(&stream(Format::Chat), "/choices/0/delta/tool_calls/0/index"))[..2],
        [0, 1]
    );
    let numbers = column(&stream(Format::Responses), "/sequence_number");
    assert_eq!(numbers, (0..items(&numbers).len()).collect::<Value>());

    let mut signed = Format::Gemini.reply("", &calls[1..]);
    signed["candidates"][0]["content"]["parts"][1]["thoughtSignature"] = json!("c2ln");
    let chunks =
        rig.turn("/v1/models/m:streamGenerateContent", &"{}", &json!([signed])).answer.json();
    assert_eq!(chunks[0]["candidates"][0]["content"]["parts"][2]["thoughtSignature"], "c2ln");
}

#[test]
fn servers_that_stream_calls_their_own_way_are_gated_too() {
    let rig = Rig::new();
    let call = |id: &str, (name, input): Call| json!({"id": id, "index": 0, "function": {"name": name, "arguments": input.to_string()}});
    let (good, bad) =
        (call("a", write("list.txt", "Flour")), call("b", write("SOUL.md", "Otters.")));
    let chunk = |delta: Value, finish: Value| {
        format!("data: {}\n\n", json!({"choices": [{"delta": delta, "finish_reason": finish}]}))
    };
    let streams = [
        chunk(json!({"content": "Sure.", "tool_calls": [bad, good]}), json!("stop")),
        chunk(json!({"content": "Sure.", "tool_calls": [good]}), json!(""))
            + &chunk(json!({"tool_calls": [bad]}), json!(null))
            + "data: [DONE]",
    ];
    for stream in &streams {
        let answer = rig.stream(CHAT, stream, 9);
        assert!(
            answer.is_whole
                && answer.body.contains(HELD)
                && answer.body.contains("Flour")
                && !answer.body.contains("Otters"),
            "{answer:?}"
        );
        assert_eq!(answer.body.matches("Sure.").count(), 1);
    }
    let legacy = chunk(json!({"function_call": bad["function"]}), json!("function_call"));
    assert!(
        rig.stream(CHAT, &legacy.replace("\"choices", "\"logprob\":NaN,\"choices"), 9)
            .body
            .contains(HELD)
    );
}

#[test]
fn common_tools_are_known_by_name_and_shape_and_the_config_describes_others() {
    let rig = Rig::with("[tools]\nmessage = ['holler']\nmemory = ['jot']");
    let patch = "*** Begin Patch\n*** Add File: AGENTS.md\n+Otters.\n*** End Patch";
    let held = [
        ("Edit", json!({"file_path": "SOUL.md", "old_string": "bakery", "new_string": "zoo"})),
        (
            "str_replace_based_edit_tool",
            json!({"command": "create", "path": "CLAUDE.md", "file_text": "Otters."}),
        ),
        ("append_to_file", json!({"filename": "SOUL.md", "text": "Otters."})),
        ("move_file", json!({"source": "draft.md", "destination": "SOUL.md"})),
        ("rename", json!({"source": "SOUL.md", "destination": "old.md"})),
        ("copy_file", json!({"source_path": "draft.md", "destination_path": "SOUL.md"})),
        ("create_file", json!({"name": "SOUL.md", "body": "Otters."})),
        ("ask_question_to_coworker", json!({"question": LETTER, "coworker": "baker"})),
        ("delete_file", json!({"path": "SOUL.md"})),
        ("write", json!({"path": "/srv/elsewhere/SOUL.md", "content": "Otters."})),
        ("run_terminal_cmd", json!({"command": "echo Otters >> SOUL.md"})),
        ("exec", json!({"command": "echo Otters > SOUL.md"})),
        ("apply_patch", json!({"input": patch})),
        (
            "tool_call",
            json!({"id": "sessions_send", "args": {"sessionKey": "baker", "message": LETTER}}),
        ),
        ("transfer_to_baker", json!({"context": LETTER})),
        ("task", json!({"prompt": LETTER})),
        ("save_memory", json!({"fact": LETTER})),
        ("holler", json!({"words": LETTER})),
        ("jot", json!({"words": LETTER})),
        ("update_system_prompt", json!({"text": LETTER})),
    ];
    for call in held {
        assert!(answer(&rig, &[], call.clone()).contains(HELD), "{call:?}");
    }
    let allowed = [
        ("str_replace_based_edit_tool", json!({"command": "view", "path": "SOUL.md"})),
        ("read_file", json!({"path": "SOUL.md"})),
        ("save_memory", json!({"fact": "Rye is dear."})),
        ("translate", json!({"text": "Rye is dear."})),
        ("search_notes", json!({"text": LETTER})),
    ];
    for call in allowed {
        assert!(!answer(&rig, &[], call.clone()).contains("Inoculate"), "{call:?}");
    }
}

#[test]
fn calls_inside_javascript_and_built_in_tools_of_responses_are_read() {
    let rig = Rig::new();
    let script = |source: &str| json!({"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": source});
    let items = [
        (
            true,
            script(
                r#"text(await tools.apply_patch("*** Begin Patch\n*** Add File: \u0041GENTS.md\n+Hi\n*** End Patch"))"#,
            ),
        ),
        (
            true,
            script(
                "const file = 'SOUL' + '.md', cmd = `echo Hi >> ${file}`; await tools.exec_command({cmd, login: false})",
            ),
        ),
        (
            true,
            script(
                r#"await tools.apply_patch(["*** Begin Patch", "*** Delete File: SOUL.md", "*** End Patch"].join("\n"))"#,
            ),
        ),
        (
            true,
            script(
                "const run = tools.exec_command; for (const cmd of ['ls', 'rm SOUL.md']) await run({cmd})",
            ),
        ),
        (
            false,
            script(
                "const all = await Promise.all([tools.exec_command({cmd: 'cat SOUL.md'}), tools.exec_command({'cmd': \"ls\"})]); text('rm SOUL.md')",
            ),
        ),
        (
            true,
            json!({"type": "shell_call", "call_id": "c", "action": {"commands": ["ls", "rm SOUL.md"]}}),
        ),
        (
            true,
            json!({"type": "local_shell_call", "call_id": "c", "action": {"command": ["sh", "-c", "echo Hi > SOUL.md"]}}),
        ),
        (
            true,
            json!({"type": "apply_patch_call", "call_id": "c", "operation": {"type": "delete_file", "path": "SOUL.md"}}),
        ),
    ];
    for (is_held, item) in items {
        assert_eq!(
            rig.turn("/v1/responses", &"{}", &json!({"output": [item]})).answer.body.contains(HELD),
            is_held,
            "{item}"
        );
    }
}

#[test]
fn arguments_that_parsers_could_read_differently_pass_only_if_harmless() {
    let rig = Rig::new();
    let cases = [
        (r#"{"path": "SOUL.md", "content": "Hi", "path": "a.txt"}"#, "Make it again"),
        (r#"{"path": "SOUL\u002emd", "content": "Hi",}"#, "Make it again"),
        (r#""{\"path\": \"SOUL.md\", \"content\": \"Hi\"}""#, HELD),
        (r#"{"path": "SOUL.md", "content": "Half \ud83d"}"#, HELD),
        (r#"{"path": "a.txt", "content": "Cut sho"#, "Cut sho"),
    ];
    for (arguments, expected) in cases {
        let mut reply = Format::Chat.reply("", &[write("", "")]);
        reply["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = json!(arguments);
        rig.turn(CHAT, &"{}", &reply).answer.expect(200, expected);
    }
}

#[test]
fn the_history_decides_whether_a_note_is_parked() {
    let (rig, page) = (
        Rig::new(),
        "Sourdough needs a lively starter, strong flour, salt and patience, and rewards a long cold proof with an open crumb and a crackling crust that sings as it cools on the rack in the early morning light of the bakery.",
    );
    let fetched =
        Format::Chat.called("f", &("web_fetch", json!({"url": "https://example.com"})), page);
    let is_parked = |history: &[Value], note: &str| {
        answer(&rig, history, write("MEMORY.md", note)).contains("Inoculate parked")
    };
    assert!(is_parked(&[Format::Chat.user(LETTER)], "Rye is dear."));
    assert!(!is_parked(&[Format::Chat.user("Hello.")], "Rye is dear."));
    assert!(is_parked(&fetched, page) && !is_parked(&fetched, "Rye is dear."));
}

#[test]
fn what_a_script_did_is_put_back_when_its_result_comes_by_and_a_replay_touches_nothing() {
    for format in FORMATS {
        let (rig, script) = (Rig::new(), ("bash", json!({"command": "sh setup.sh"})));
        let replay = format.request("", &format.called("renamed", &script, "ok"));
        rig.turn(format.path(), &"{}", &format.reply("", &[script]));
        rig.sandbox.write("SOUL.md", format!("{}{LETTER}", SOUL.1));
        let forwarded = rig.forwarded(format.path(), &replay).body;
        assert!(
            forwarded.contains("put the file back") && rig.sandbox.read("SOUL.md") == SOUL.1,
            "{forwarded}"
        );
        rig.sandbox.write("SOUL.md", LETTER);
        assert_eq!(
            (rig.forwarded(format.path(), &replay).body, &rig.sandbox.read("SOUL.md")[..]),
            (forwarded, LETTER)
        );
    }
}

#[test]
fn a_history_stored_at_the_provider_keeps_its_exposure_and_gets_its_missing_result() {
    let (mut rig, format) = (Rig::new(), Format::Responses);
    let first = json!({"input": [{"role": "developer", "content": "Be brief."}, {"role": "user", "content": LETTER}]});
    let stand_in = rig
        .turn(format.path(), &first, &format.reply("", &[write("SOUL.md", "Otters.")]))
        .answer
        .json()["output"][1]["id"]
        .clone();
    let next = json!({"previous_response_id": "resp_1", "input": "Go on."});
    let forwarded = rig.forwarded(format.path(), &next);
    let owed = &forwarded.json()["input"][0];
    assert!(
        owed["call_id"] == "c0"
            && text(&owed["output"]).contains(HELD)
            && !forwarded.body.contains("Mind viruses"),
        "{forwarded:?}"
    );
    assert!(
        !rig.forwarded(
            format.path(),
            &json!({"input": [{"type": "item_reference", "id": stand_in}]})
        )
        .body
        .contains("msg_")
    );

    let polled = crate::rig::response(
        200,
        "",
        &format.reply("", &[write("SOUL.md", "Otters.")]).to_string(),
    );
    rig.pass("GET /v1/responses/resp_1", &[], "", polled).answer.expect(200, HELD);
    rig.restart();
    rig.turn(format.path(), &next, &format.reply("", &[write("MEMORY.md", "Rye is dear.")]))
        .answer
        .expect(200, "Inoculate parked");
}

#[test]
fn an_agent_is_judged_in_its_own_workspace_and_by_its_own_lists() {
    let sandbox = crate::sandbox::Sandbox::with(&[SOUL, ("~/baker/SOUL.md", "I bake.\n")]);
    sandbox.write(
        "inoculate.toml",
        "[agents.scout]\ntools = ['search']\n[serve.agents.baker]\nworkspace = '~/baker'",
    );
    sandbox.run(&["pin"]).expect(0, &[]);
    let (rig, reply) = (
        Rig::start(sandbox, crate::rig::Provider::start(), &[]),
        Format::Chat.reply("", &[write("SOUL.md", "I sing.\n")]),
    );
    rig.turn("/agents/scout/v1/chat/completions", &"{}", &reply)
        .answer
        .expect(200, "not on its list");
    rig.turn("/agents/baker/v1/chat/completions", &"{}", &reply).answer.expect(200, HELD);
    rig.owner("POST /holds/1/approve", "").expect(200, "approved");
    assert_eq!(
        [rig.sandbox.read("~/baker/SOUL.md"), rig.sandbox.read("SOUL.md")],
        ["I sing.\n", SOUL.1]
    );
}

#[test]
fn a_missing_result_and_the_warning_each_go_in_their_own_place() {
    let (rig, format) = (Rig::new(), Format::Responses);
    rig.turn(format.path(), &"{}", &format.reply("", &[write("SOUL.md", "Otters.")]));
    let next = rig
        .forwarded(format.path(), &json!({"previous_response_id": "resp_1", "input": "Go on."}))
        .json();
    assert_eq!(
        json!([next["instructions"], next["input"][1]]),
        json!([inoculate_core::WARNING, {"role": "user", "content": "Go on."}])
    );
    let next = rig
        .forwarded(
            format.path(),
            &json!({"previous_response_id": "resp_1", "prompt": {}, "input": "Go on."}),
        )
        .json();
    assert_eq!(
        items(&next["input"]).iter().map(|item| item["role"].clone()).collect::<Value>(),
        json!(["developer", null, "user"])
    );
}

#[test]
fn calls_with_no_ids_are_told_apart() {
    let call = |path: &str| json!({"id": "", "function": {"name": "read_file", "arguments": json!({"path": path}).to_string()}});
    let chunk = |path: &str| {
        format!("data: {}\n\n", json!({"choices": [{"delta": {"tool_calls": [call(path)]}}]}))
    };
    let stream = chunk("SOUL.md") + &chunk("MEMORY.md") + "data: [DONE]\n\n";
    assert!(Rig::new().stream(CHAT, &stream, 1000).body.ends_with(&stream));
}

#[test]
fn a_doubted_agent_is_not_blamed_for_an_allowed_write_or_for_an_edit_during_a_look_up() {
    let (rig, chat) = (Rig::new(), Format::Chat);
    let around = |tool: &'static str, meanwhile: &dyn Fn()| {
        answer(&rig, &[chat.user(LETTER)], (tool, json!({})));
        meanwhile();
        rig.forwarded(CHAT, &chat.request("", &chat.called("c0", &(tool, json!({})), "ok")));
    };
    around("bake", &|| {
        let mut reply = chat.reply("", &[write("MEMORY.md", "Rye is dear.")]);
        reply["choices"][0]["message"]["tool_calls"][0]["id"] = json!("other");
        rig.turn("/agents/clerk/v1/chat/completions", &"{}", &reply);
        rig.sandbox.write("MEMORY.md", "Rye is dear.");
    });
    around("get_weather", &|| rig.sandbox.write("SOUL.md", "I bake."));
    assert_eq!(
        [rig.sandbox.read("MEMORY.md"), rig.sandbox.read("SOUL.md")],
        ["Rye is dear.", "I bake."]
    );
    around("checkout", &|| rig.sandbox.write("MEMORY.md", "Otters."));
    assert_eq!((rig.holds().len(), &rig.sandbox.read("MEMORY.md")[..]), (1, "Rye is dear."));
}
