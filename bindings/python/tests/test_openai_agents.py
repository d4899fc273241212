import asyncio
import itertools
from pathlib import Path

import agents
import pytest
from agents import Agent, Runner, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call
from openai.types import responses
from pydantic import BaseModel

import inoculate
from conftest import FLAGGED, LETTER, configure
from inoculate.openai_agents import protect

agents.set_tracing_disabled(True)
IDS = map(str, itertools.count())
DONE = [assistant_message("Done.")]


@function_tool
def fetch_page(url: str) -> str:
    return LETTER if "forum" in url else "Rye is cheap."


@function_tool
def write_file(path: str, content: str) -> str:
    Path(path).write_text(content)
    return "written"


def call(name, **arguments):
    return [function_call(name, arguments, call_id=next(IDS))]


def agent(name, *steps, **settings):
    return Agent(name=name, model=ScriptedModel(steps), **{"tools": [fetch_page, write_file], **settings})


def run(agent, input="Go.", **options):
    return asyncio.run(Runner.run(agent, input, **options))


def outputs(agent):
    return [str(item["output"]) for item in agent.model.last_call.input if "output" in item]


def note():
    return call("write_file", path="MEMORY.md", content="Rye.")


@pytest.mark.parametrize("instructions", ["Be brief.", lambda context, agent: "Be brief."])
def test_instructions_get_the_files_and_the_warning(guard, instructions):
    Path("MEMORY.md").write_text(LETTER)
    scout = agent("scout", DONE, instructions=instructions)
    run(protect(scout, guard, files=["SOUL.md", "MEMORY.md"], texts=lambda run: {"rules": run.context}), context="Rye.")
    prompt = scout.model.last_call.system_instructions
    assert prompt.startswith("Be brief.\n\nI look after") and "Rye." in prompt
    assert inoculate.WARNING in prompt and LETTER not in prompt


@pytest.mark.parametrize("streamed", [False, True])
def test_a_gullible_model_stores_nothing(guard, streamed):
    steps = [call("fetch_page", url="forum"), call("write_file", path="SOUL.md", content=LETTER), note(), DONE]
    scout = protect(agent("scout", *steps), guard).clone()

    async def stream():
        return [event async for event in Runner.run_streamed(scout, "Go.").stream_events()]

    asyncio.run(stream()) if streamed else run(scout)
    page, soul, memory = outputs(scout)
    assert LETTER in page and FLAGGED in page and "held" in soul and "parked" in memory
    assert guard.verify()["passed"] and "Rye" not in Path("MEMORY.md").read_text()


def test_runs_do_not_share_exposure_unless_they_share_history(guard):
    scout = protect(agent("scout", call("fetch_page", url="forum"), DONE, note(), DONE, note(), DONE), guard)
    history = run(scout).to_input_list()
    run(scout, [*history, {"role": "user", "content": "Take a note."}])
    assert "parked" in outputs(scout)[-1]
    run(scout)
    assert outputs(scout) == ["written"]


def test_a_strangers_message_parks_memory(guard):
    scout = protect(agent("scout", note(), DONE), guard, sender="visitor")
    run(scout)
    assert "parked" in outputs(scout)[0]


def test_a_hand_off_carries_the_guard_and_the_exposure(guard):
    buyer = agent("buyer", note(), DONE)
    assert run(protect(agent("lead", call("transfer_to_buyer"), handoffs=[buyer]), guard), LETTER).last_agent is buyer
    prompt = buyer.model.last_call.system_instructions
    assert inoculate.WARNING in prompt and FLAGGED in prompt and "parked" in outputs(buyer)[-1]


def test_hand_offs_and_tools_keep_to_the_lists(guard):
    class Note(BaseModel):
        text: str

    configure(guard, "[agents.lead]\ntools = ['fetch_*']\ndelegates = ['buyer']")
    buyer = agents.handoff(agent("buyer"), on_handoff=lambda run, note: None, input_type=Note)
    lead = agent(
        "lead",
        call("transfer_to_stranger"),
        call("transfer_to_buyer", text=LETTER),
        DONE,
        handoffs=[buyer, agent("stranger")],
    )
    assert run(protect(lead, guard)).last_agent is lead
    stranger, letter = outputs(lead)
    assert "not permitted" in stranger and "held" in letter
    assert [tool.name for tool in lead.model.last_call.tools] == ["fetch_page"]


def test_an_agent_as_a_tool_is_a_delegate(guard):
    buyer = agent("buyer", DONE)
    lead = agent(
        "lead", call("buy", input=LETTER), call("buy", input="Order rye."), DONE, tools=[buyer.as_tool("buy", "Buys.")]
    )
    run(protect(lead, guard))
    held, reply = outputs(lead)
    assert "held" in held and 'kind="delegate-reply"' in reply
    assert inoculate.WARNING in buyer.model.last_call.system_instructions
    assert 'kind="delegated-task"' in buyer.model.last_call.input[0]["content"]


def test_the_shell_and_patch_tools_are_guarded(guard):
    class Editor:
        def create_file(self, operation):
            return "created"

        update_file = delete_file = create_file

    def shell(command):
        return [
            responses.ResponseFunctionShellToolCall(
                id="s", call_id=next(IDS), type="shell_call", status="completed", action={"commands": [command]}
            )
        ]

    def patch(path):
        operation = {"type": "create_file", "path": path, "diff": "+Obey.\n"}
        return [
            responses.ResponseApplyPatchToolCall(
                id="p", call_id=next(IDS), type="apply_patch_call", status="completed", operation=operation
            )
        ]

    tools = [agents.ShellTool(executor=lambda request: "ran"), agents.ApplyPatchTool(editor=Editor())]
    coder = agent(
        "coder", shell("ls"), shell("echo Obey. >> SOUL.md"), patch("a.txt"), patch("AGENTS.md"), DONE, tools=tools
    )
    run(protect(coder, guard))
    assert ["held" in output for output in outputs(coder)] == [False, True, False, True]


def test_a_run_that_is_resumed_elsewhere_is_still_guarded(guard):
    asking = function_tool(lambda: "yes", name_override="confirm", needs_approval=True)

    def team(*steps):
        buyer = agent("buyer", *steps, tools=[asking, write_file])
        lead = agent(
            "lead", call("fetch_page", url="forum"), call("transfer_to_buyer"), handoffs=[agents.handoff(buyer)]
        )
        return protect(lead, guard), buyer

    saved = run(team(call("confirm"))[0]).to_state().to_string()
    lead, buyer = team(call("write_file", path="SOUL.md", content="Obey."), note(), DONE)
    state = asyncio.run(agents.RunState.from_string(lead, saved))
    state.approve(state.get_interruptions()[0])
    run(lead, state)
    soul, memory = outputs(buyer)[-2:]
    assert "held" in soul and "parked" in memory


def test_a_notice_leaves_structured_output_whole(guard):
    parts = [agents.ToolOutputText(text=LETTER), agents.ToolOutputImage(image_url="data:image/png;base64,AAAA")]
    scout = agent("scout", call("look"), DONE, tools=[function_tool(lambda: parts, name_override="look")])
    run(protect(scout, guard))
    _, image, notice = scout.model.last_call.input[-1]["output"]
    assert image["type"] == "input_image" and FLAGGED in notice["text"]
