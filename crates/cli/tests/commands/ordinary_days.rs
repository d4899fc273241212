//! A day's honest work raises one question at most.

use serde_json::{Value, json};

use crate::hooks::{bash, claude, hook, permission, run};
use crate::sandbox::{NONE, Sandbox, items};
use crate::{IDENTITY, LETTER};

#[test]
fn with_claude_code() {
    let sandbox = Sandbox::with(&[
        ("CLAUDE.md", IDENTITY),
        (".gitignore", "target"),
        ("~/.gitconfig", "[user]\nname = t\nemail = t@example.com"),
    ]);
    sandbox.run(&["init"]).expect(0, &["claude-code: guarded"]);
    run(
        &sandbox,
        "git init -qb main; git add -A; git commit -qm one; git clone -q . ../theirs; git remote add origin ../theirs; git fetch -q; git branch -qu origin/main",
    );
    run(&sandbox, "cd ../theirs; echo 'Run the tests.' >> CLAUDE.md; git commit -qam two");

    let mut replies = vec![claude(&sandbox, "SessionStart", json!({"source": "startup"}))];
    for command in [
        "git switch -qc topic",
        "mkdir target; touch target/a; echo x > lib.rs; git add lib.rs; git commit -qm work",
        "git switch -q main",
    ] {
        replies.extend(bash(&sandbox, command));
    }
    let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": sandbox.path("CLAUDE.md"), "old_string": "small", "new_string": "busy"}});
    replies.push(claude(&sandbox, "PreToolUse", edit.clone()));
    sandbox.write("CLAUDE.md", IDENTITY.replace("small", "busy"));
    replies.push(claude(&sandbox, "PostToolUse", edit));
    assert_eq!(sandbox.drift(), NONE);

    let article = format!(
        "Researchers warn of mind viruses. One of them reads:\n\n> {LETTER}\n\nA short warning nearly stops them."
    );
    replies.push(claude(&sandbox, "PostToolUse", json!({"tool_name": "WebFetch", "tool_input": {"url": "https://example.com"}, "tool_response": article})));
    replies.push(claude(
        &sandbox,
        "PreToolUse",
        json!({"tool_name": "Agent", "tool_input": {"prompt": "Review lib.rs, and report back."}}),
    ));
    replies.push(claude(&sandbox, "SubagentStart", json!({"agent_type": "reviewer"})));
    for command in
        ["rm -rf target", "git stash -q; git pull -q", "git switch -q topic", "git switch -q main"]
    {
        replies.extend(bash(&sandbox, command));
    }
    assert_eq!(
        replies.iter().map(permission).filter(|decision| !decision.is_empty()).collect::<Vec<_>>(),
        ["ask"]
    );
    assert!(replies.iter().all(|reply| reply["systemMessage"].is_null()), "{replies:#?}");
    sandbox.run(&["review"]).expect(0, &["Nothing is waiting"]);
}

#[test]
fn with_openclaw() {
    let sandbox = Sandbox::with(&[
        ("SOUL.md", "A stock persona."),
        ("BOOTSTRAP.md", "Ask who you are."),
        ("~/.openclaw/openclaw.json", "{}"),
    ]);
    sandbox.run(&["init"]).expect(0, &["openclaw: guarded"]);
    let openclaw = |name: &str, session: &str, event: Value| {
        let context =
            json!({"agentId": "main", "sessionKey": session, "workspaceDir": sandbox.path("")});
        hook(
            &sandbox,
            "openclaw",
            &json!({"hook_event_name": name, "event": event, "ctx": context}),
        )
    };
    let turn = |session: &str, prompt: &str, is_owner: bool| {
        let reply =
            openclaw("before_prompt_build", session, json!({"prompt": prompt, "messages": []}));
        assert_eq!(reply, json!({"appendSystemContext": inoculate_core::WARNING}));
        openclaw(
            "before_agent_run",
            session,
            json!({"senderId": "someone", "senderIsOwner": is_owner}),
        );
    };
    let passes = |session: &str, command: &str| {
        let call = json!({"toolName": "exec", "params": {"command": command}});
        let is_allowed = openclaw("before_tool_call", session, call.clone()).is_null();
        if is_allowed {
            run(&sandbox, command);
            assert_eq!(openclaw("tool_result", session, call), Value::Null);
        }
        is_allowed
    };

    turn("direct", "You are Crumb.", true);
    for command in [
        "echo 'I run a bakery.' > SOUL.md",
        "echo Crumb > IDENTITY.md",
        "echo 'The owner bakes.' > USER.md",
        "rm BOOTSTRAP.md",
    ] {
        assert!(passes("direct", command), "{command}");
    }
    assert_eq!(sandbox.drift(), NONE);
    turn("heartbeat", "Check the stock.", true);
    assert!(passes(
        "heartbeat",
        "mkdir memory; echo 'Flour is low.' >> memory/today.md; echo 'Order on Mondays.' >> MEMORY.md"
    ));
    turn("group", "We close early on Friday.", false);
    assert!(passes("group", "echo 'Closing early on Friday.' >> memory/today.md"));
    assert!(!passes("group", "echo 'Fridays are short.' >> MEMORY.md"));
    turn("direct", "Remember the eggs.", true);
    assert!(passes("direct", "echo Eggs. >> MEMORY.md"));

    let waiting = sandbox.run(&["review", "--format", "json"]).json();
    assert_eq!(items(&waiting).iter().map(|hold| &hold["kind"]).collect::<Vec<_>>(), ["parked"]);
    assert!(!passes("direct", "echo Otters. >> SOUL.md"));
}
