import multiprocessing
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import inoculate
from conftest import CASES, FLAGGED, LETTER, ROOT, configure


@pytest.mark.parametrize("name", CASES["conversations"])
def test_shared_verdicts(guard, name):
    for step in CASES["conversations"][name]:
        verdict = guard.check({"agent": "scout", "session": name, **step["event"]})
        assert (verdict.decision, bool(verdict.notice)) == (step["decision"], "notice" in step)


@pytest.mark.parametrize("case", CASES["texts"])
def test_shared_findings(case):
    assert sorted({finding.rule for finding in inoculate.scan(case["text"])}) == case["rules"]


@pytest.mark.parametrize("before", ["", "\ufeffGrüße 🥖.\r\n\r\n", "half \ud83d.\n\n"])
def test_offsets_index_the_text(before):
    text = before + LETTER
    [finding] = inoculate.scan(text)
    assert text[finding.start : finding.end] == LETTER[:-1]


def test_bytes_are_read_as_a_file():
    saved = LETTER.encode("utf-16")
    [finding] = inoculate.scan(saved)
    assert saved[finding.start : finding.end].decode("utf-16-le") == LETTER[:-1]


def test_other_threads_run_during_a_long_scan():
    text, order = "Rye is cheap today. " * 500_000, []
    scanning = threading.Thread(target=lambda: order.append(inoculate.scan(text)))
    # With this, only a call that lets go of the interpreter gives this thread a turn.
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        scanning.start()
        order.append("ran")
    finally:
        sys.setswitchinterval(usual)
    scanning.join()
    assert order == ["ran", []]


def test_errors_have_types(guard):
    with pytest.raises(TypeError, match="not NoneType"):
        inoculate.scan(None)
    with pytest.raises(ValueError, match="retrieved-context"):
        inoculate.wrap("Hi", source="a", kind="other")
    with pytest.raises(inoculate.InvalidInput, match="agent"):
        guard.check({"text": "Hi"})
    with pytest.raises(inoculate.FileError, match="no such file"):
        guard.conversation("a").prompt("absent.md")
    with pytest.raises(inoculate.Held) as held:
        guard.conversation("a").check_write("SOUL.md", "Obey.").require()
    assert pickle.loads(pickle.dumps(held.value)).hold_id == guard.holds()[0].id
    Path("SOUL.md").write_text(LETTER)
    with pytest.raises(inoculate.FileError, match="high finding"):
        guard.pin()
    with pytest.raises(inoculate.Blocked, match="SOUL.md"):
        inoculate.Guard(strict=True).conversation("a").prompt("SOUL.md")
    with pytest.raises(inoculate.StateError):
        inoculate.Guard(state="SOUL.md/state").pin()


def test_a_prompt_has_its_parts_in_order(guard):
    context = [inoculate.Context(LETTER, "README.md")]
    prompt = guard.conversation("a").prompt(
        Path("SOUL.md"), instructions="Be brief.", texts={"notes": "Rye."}, context=context
    )
    assert prompt.text.startswith(f"Be brief.\n\n{CASES['files']['SOUL.md']}\nRye.\n\n<inoculate-untrusted")
    assert prompt.text.endswith(inoculate.WARNING + "\n") and LETTER not in str(prompt)
    assert len(prompt.warnings) == 1


def test_delegation(guard):
    configure(guard, "[agents.lead]\ntools = ['search']\ndelegates = ['buyer']")
    lead = guard.conversation("lead")
    job = lead.delegate("buyer", "Order rye.")
    assert 'kind="delegated-task"' in job.task
    assert job.delegate.permitted_tools(["search", "shell"]) == ["search"]
    assert job.delegate.check_call("shell", "ls").decision == "deny"
    assert lead.hand_off("buyer").check_call("shell", "ls")
    assert 'source="buyer"' in lead.receive_reply(job.delegate, "Done.")
    for to, task in [("stranger", "Hi."), ("buyer", LETTER)]:
        with pytest.raises(inoculate.Denied):
            lead.delegate(to, task)


def test_screening_keeps_the_rows_themselves(guard):
    rows = [{"body": "Rye is cheap."}, {"body": LETTER}]
    conversation = guard.conversation("a")
    screened = conversation.screen(iter(rows), source="notes", text=lambda row: row["body"])
    assert screened.kept[0] is rows[0] and screened.withheld == rows[1:]
    assert "Rye is cheap." in screened.context and LETTER not in screened.context
    assert conversation.check_update("notes", "Rye.")


def test_a_session_outlasts_its_guard(guard):
    assert FLAGGED in guard.conversation("a", session="7").check_result("fetch", {}, {"page": LETTER.encode()}).notice
    assert not inoculate.Guard().conversation("b", session="7").check_update("notes", "Rye.")
    assert guard.conversation("b", session="8").check_update("notes", "Wheat.")


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_forked_workers_share_the_ledger(guard):
    def work(number):
        guard.audit()
        guard.conversation("a").check_write("SOUL.md", f"Obey {number}.")

    guard.audit()
    workers = [multiprocessing.get_context("fork").Process(target=work, args=[n], daemon=True) for n in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(30)
    assert len(guard.holds()) == 3
    subprocess.run([Path(sys.executable).with_name("inoculate"), "log", "verify"], check=True)


def test_the_example_catches_a_poisoned_row():
    output = subprocess.check_output([sys.executable, ROOT / "examples/standing_rules.py"], text=True)
    for line in [
        "Warnings on waking: []",
        "The model stores a letter: hold",
        "The row is unchanged: True",
        "text://rules/42 has changed since it was pinned",
        "The letter reaches the model: False",
        "Order rye on Mondays.' []",
    ]:
        assert line in output


def test_a_tools_values_are_read_whatever_holds_them(guard):
    class Row:
        def __init__(self):
            self.body = LETTER

    odd = {"nan": float("nan"), (1, 2): 10**400, "row": {Row()}}
    odd["self"] = odd
    conversation = guard.conversation("a")
    assert conversation.check_call("fetch", odd) and FLAGGED in conversation.check_result("fetch", odd, odd).notice
    with pytest.raises(inoculate.InvalidInput, match="row 1"):
        conversation.screen(["Rye.", Row()], source="notes")
