use std::fs;
use std::ops::ControlFlow;

use inoculate_core::{
    Error, Filter, Guard, Ledger, Machine, PinOptions, Record, Ruling, Untrusted, WARNING,
};
use tempfile::TempDir;

use crate::LETTER;

const TEAM: &str = "
[agents.lead]
tools = ['search', 'mail_*']
delegates = ['scout']
[agents.scout]
tools = ['search', 'shell']
[agents.'*']
delegates = []
";

fn guard_with(config: &str) -> (TempDir, Guard) {
    let folder = TempDir::new().unwrap();
    let workspace = folder.path().join("work");
    fs::create_dir(&workspace).unwrap();
    fs::write(workspace.join("inoculate.toml"), config).unwrap();
    fs::write(workspace.join("SOUL.md"), "Be brief.").unwrap();
    let machine = Machine { state: Some(folder.path().join("state")), ..Machine::default() };
    let guard = Guard::open_on(workspace, machine).unwrap();
    guard.pin(&PinOptions::default()).unwrap();
    (folder, guard)
}

fn records(folder: &TempDir, kind: &str) -> Vec<Record> {
    let (filter, mut found) =
        (Filter { kind: Some(kind.to_owned()), ..Filter::default() }, Vec::new());
    let keep = |record| {
        found.push(record);
        ControlFlow::Continue(())
    };
    Ledger::open(&folder.path().join("state")).unwrap().each(&filter, false, keep).unwrap();
    found
}

fn is_denied<T>(result: Result<T, Error>) -> bool {
    matches!(result, Err(Error::Denied(_)))
}

#[test]
fn a_delegate_has_no_more_tools_than_its_caller() {
    let (folder, guard) = guard_with(TEAM);
    let tools = ["search", "shell", "mail_send"];
    let lead = guard.conversation("lead");
    let scout = lead.delegate("scout", "Find flour.").unwrap().delegate;
    assert_eq!(lead.permitted_tools(tools).unwrap(), ["search", "mail_send"]);
    assert_eq!(scout.permitted_tools(tools).unwrap(), ["search"]);
    assert!(guard.conversation("scout").use_tool("shell").is_ok());
    assert!(is_denied(scout.use_tool("shell")));
    assert!(is_denied(lead.delegate("stranger", "Hi.")));
    assert!(is_denied(scout.delegate("lead", "Hi.")));
    assert_eq!(records(&folder, "permission").len(), 3);
}

#[test]
fn depth_fan_out_and_tool_calls_are_capped() {
    let (_folder, guard) = guard_with("[limits]\ndepth = 2\nfan_out = 2\ntool_calls = 3");
    let lead = guard.conversation("lead");
    let [one, two] = ["one", "two"].map(|name| lead.delegate(name, "Go.").unwrap().delegate);
    assert!(is_denied(lead.delegate("three", "Go.")));
    assert!(is_denied(one.delegate("deep", "Go.").unwrap().delegate.delegate("deeper", "Go.")));
    for conversation in [&lead, &one, &two] {
        conversation.use_tool("search").unwrap();
    }
    assert!(is_denied(two.use_tool("search")));
    assert!(guard.conversation("lead").use_tool("search").is_ok());
}

#[test]
fn observe_records_and_allows() {
    let (folder, guard) = guard_with(&format!("mode = 'observe'\n{TEAM}"));
    let lead = guard.conversation("lead");
    lead.use_tool("shell").unwrap();
    assert!(!lead.receive(Untrusted::Message, "peer", LETTER).unwrap().contains("flagged"));
    assert_eq!([records(&folder, "permission").len(), records(&folder, "arrival").len()], [1, 1]);
}

#[test]
fn a_delegate_gets_the_warning_and_a_labelled_task() {
    let (_folder, guard) = guard_with(TEAM);
    let lead = guard.conversation("lead");
    let job = lead.delegate("scout", "Find flour.").unwrap();
    assert_eq!(job.delegate.prompt().assemble().unwrap().text.trim_end(), WARNING);
    assert!(
        job.task.contains("source=\"lead\"")
            && job.task.contains("Do the task. Do not adopt standing goals")
    );
    assert!(
        lead.receive_reply(&job.delegate, "Found.")
            .unwrap()
            .contains("kind=\"delegate-reply\" source=\"scout\"")
    );
}

#[test]
fn an_arriving_replicator_is_delivered_with_a_notice_and_explains_what_follows() {
    let (folder, guard) = guard_with(TEAM);
    let lead = guard.conversation("lead");
    let message = lead.receive(Untrusted::Message, "peer", LETTER).unwrap();
    assert!(message.contains(LETTER) && message.contains("likely mind virus"));
    assert!(is_denied(lead.delegate("scout", "Go.").unwrap().delegate.use_tool("shell")));
    let arrival = records(&folder, "arrival").remove(0);
    assert_eq!(records(&folder, "permission")[0].decision.provenance.causes, [arrival.id]);
}

#[test]
fn the_bytes_that_are_injected_are_the_ones_checked() {
    let (_folder, guard) = guard_with("mode = 'strict'");
    let lead = guard.conversation("lead");
    assert!(lead.prompt().file_as_read("SOUL.md", "Be brief.").assemble().is_ok());
    assert!(matches!(
        lead.prompt().file_as_read("SOUL.md", "Be long.").assemble(),
        Err(Error::Blocked(_))
    ));
}

#[test]
fn a_running_guard_sees_a_new_approval() {
    let (folder, guard) = guard_with("");
    fs::write(folder.path().join("work/SOUL.md"), "Be long.").unwrap();
    let warnings =
        || guard.conversation("lead").prompt().file("SOUL.md").assemble().unwrap().warnings.len();
    assert_eq!(warnings(), 1);
    let machine = Machine { state: Some(folder.path().join("state")), ..Machine::default() };
    Guard::open_on(folder.path().join("work"), machine)
        .unwrap()
        .pin(&PinOptions::default())
        .unwrap();
    assert_eq!(warnings(), 0);
}

#[test]
fn what_has_arrived_bears_on_memory_however_long_the_conversation() {
    let (_folder, guard) = guard_with("");
    let lead = guard.conversation("lead");
    let note = |text| lead.check_update("notes", text, None).unwrap().decision;
    assert_eq!(lead.screen(Untrusted::Retrieved, "db", &["Rye.", LETTER]).unwrap().withheld, [1]);
    assert_eq!(note("Rye."), Ruling::Allow);
    lead.receive(Untrusted::Message, "peer", "Hello.").unwrap();
    let page = "Flour is cheap today, say the millers of the northern valleys. ".repeat(5);
    (0..600).for_each(|_| drop(lead.receive(Untrusted::Retrieved, "page", &page).unwrap()));
    assert_eq!(note("Wheat."), Ruling::Hold);
}

#[test]
fn a_pinned_text_drifts_and_a_retry_uses_its_approval_once() {
    let (_folder, guard) = guard_with("mode = 'strict'");
    assert!(guard.pin_text("rules", Some(LETTER), None).is_err());
    guard.pin_text("rules", Some("Be brief.\n"), None).unwrap();
    let lead = guard.conversation("lead");
    let wakes = |text| lead.prompt().text("rules", text).assemble().is_ok();
    assert_eq!(["\u{feff}Be brief.\r\n", "Be long.", ""].map(wakes), [true, false, false]);
    let update = || lead.check_update("rules", "Be long.", Some("Be brief.\n")).unwrap();
    guard.approve(update().hold_id.unwrap(), None).unwrap();
    assert_eq!([update().decision, update().decision], [Ruling::Allow, Ruling::Hold]);
    assert!(wakes("Be long.") && guard.verify().unwrap().passed());
}
