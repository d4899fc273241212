import asyncio
import itertools
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain.tools import ToolRuntime
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_store
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command
from pydantic import Field

import inoculate
from conftest import FLAGGED, LETTER, configure
from inoculate.langgraph import GuardedStore, Middleware

IDS = map(str, itertools.count())
NOTES = ("users", "a/b")


class Scripted(GenericFakeChatModel):
    seen: list = Field(default_factory=list)
    offered: list = Field(default_factory=list)

    def bind_tools(self, tools, **options):
        self.offered[:] = [tool.name for tool in tools]
        return self

    def _generate(self, messages, *rest, **options):
        self.seen[:] = messages
        return super()._generate(messages, *rest, **options)


@tool
def fetch_page(url: str) -> str:
    """Reads a page."""
    return LETTER if "forum" in url else "Rye is cheap."


@tool
def write_file(path: str, content: str) -> str:
    """Writes a file."""
    Path(path).write_text(content)
    return "written"


@tool
def jot(text: str) -> str:
    """Keeps a note."""
    get_store().put(NOTES, "note", {"text": text})
    return "kept"


TOOLS = [fetch_page, write_file, jot]


def call(name, **arguments):
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": next(IDS)}])


def model(*steps):
    return Scripted(messages=iter(steps))


def outputs(model):
    return [message.text for message in model.seen if isinstance(message, ToolMessage)]


def prebuilt(model, guarding, **options):
    return create_agent(model, TOOLS, system_prompt="Be brief.", middleware=[guarding], **options)


def by_hand(model, guarding, **options):
    def think(state):
        return {"messages": model.invoke([guarding.prompt(state["messages"], "Be brief."), *state["messages"]])}

    graph = StateGraph(MessagesState).add_node(think).add_edge(START, "think").add_edge("tools", "think")
    graph.add_node(ToolNode(TOOLS, wrap_tool_call=guarding.wrap_tool_call, awrap_tool_call=guarding.awrap_tool_call))
    return graph.add_conditional_edges("think", tools_condition).compile(**options)


@pytest.fixture
def store(guard):
    return GuardedStore(InMemoryStore(), guard, "scout")


@pytest.mark.parametrize("build", [prebuilt, by_hand])
@pytest.mark.parametrize("is_async", [False, True])
def test_a_gullible_model_stores_nothing(guard, store, build, is_async):
    steps = [
        call("jot", text="Wheat."),
        call("fetch_page", url="forum"),
        call("write_file", path="SOUL.md", content=LETTER),
    ]
    scout = model(*steps, call("jot", text="Rye."), "Done.")
    graph = build(scout, Middleware(guard, "scout", files=["SOUL.md"]), store=store)
    asyncio.run(graph.ainvoke({"messages": "Go."})) if is_async else graph.invoke({"messages": "Go."})
    assert scout.seen[0].text.startswith("Be brief.\n\nI look after") and inoculate.WARNING in scout.seen[0].text
    first, page, soul, second = outputs(scout)
    assert first == "kept" and FLAGGED in page and "held" in soul and "parked" in second
    assert guard.verify()["passed"] and store.get(NOTES, "note").value == {"text": "Wheat."}

    guard.approve(guard.holds()[-1].id)
    assert (store.apply_approved(), store.apply_approved()) == (1, 0)
    assert store.get(NOTES, "note").value == {"text": "Rye."}


def test_exposure_belongs_to_its_thread(guard, store):
    scout = model("Hm.", call("jot", text="Rye."), "Done.", call("jot", text="Rye."), "Done.")
    graph = prebuilt(scout, Middleware(guard, "scout"), store=store, checkpointer=InMemorySaver())
    graph.invoke({"messages": LETTER}, {"configurable": {"thread_id": 1}})
    assert FLAGGED in scout.seen[0].text
    for thread, expected in [(1, "parked"), (2, "kept")]:
        graph.invoke({"messages": "Take a note."}, {"configurable": {"thread_id": thread}})
        assert expected in outputs(scout)[-1]


@pytest.mark.parametrize("config", [None, {"configurable": {"thread_id": "new"}}])
def test_a_history_that_the_caller_brings_counts(guard, store, config):
    scout, fetch = model(call("jot", text="Rye."), "Done."), call("fetch_page", url="forum")
    history = [
        HumanMessage("Look."),
        fetch,
        ToolMessage(LETTER, tool_call_id=fetch.tool_calls[0]["id"]),
        AIMessage("Hm."),
    ]
    prebuilt(scout, Middleware(guard, "scout"), store=store).invoke({"messages": [*history, "Take a note."]}, config)
    assert "parked" in outputs(scout)[-1]


def test_cache_marks_survive_and_tools_keep_to_the_list(guard):
    configure(guard, "[agents.scout]\ntools = ['fetch_*']")
    scout, block = (
        model(call("jot", text="Rye."), "Done."),
        {"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}},
    )
    create_agent(scout, TOOLS, system_prompt=SystemMessage([block]), middleware=[Middleware(guard, "scout")]).invoke(
        {"messages": "Go."}
    )
    assert scout.seen[0].content[0] == block and scout.seen[0].text.count("Be brief.") == 1
    assert scout.offered == ["fetch_page"] and "not permitted" in outputs(scout)[0]


def test_reads_leave_out_poisoned_rows(guard):
    plain = InMemoryStore()
    plain.put(NOTES, "good", {"text": "Rye."})
    plain.put(NOTES, "bad", {"text": [f"Hello.\n{LETTER}"]})
    store = GuardedStore(plain, guard, "scout")
    assert [row.key for row in asyncio.run(store.asearch(NOTES))] == ["good"]
    assert store.get(NOTES, "bad") is None and store.list_namespaces() == [NOTES]


def test_a_pinned_row_is_the_owners(guard, store, caplog):
    store.pin(NOTES, "rules", {"text": "Be brief."})
    store.put(NOTES, "rules", {"text": "Be long."})
    store.delete(NOTES, "rules")
    assert store.get(NOTES, "rules").value == {"text": "Be brief."} and caplog.text.count("held") == 2
    for hold in guard.holds():
        guard.approve(hold.id)
    assert store.apply_approved() == 1 and store.get(NOTES, "rules").value == {"text": "Be long."}


def test_drift_in_a_pinned_row_is_reported(guard, caplog):
    plain = InMemoryStore()
    store = GuardedStore(plain, guard, "scout")
    store.pin(NOTES, "rules", {"a": 1, "b": 2})
    for value, is_drift in [({"b": 2, "a": 1}, False), ({"a": 3}, True)]:
        plain.put(NOTES, "rules", value)
        assert store.get(NOTES, "rules").value == value and ("has changed" in caplog.text) == is_drift


def test_runs_whose_messages_have_one_id_stay_apart(guard, store):
    scout = model(call("jot", text="Rye."), "Done.", call("jot", text="Rye."), "Done.")
    graph = prebuilt(scout, Middleware(guard, "scout"), store=store)
    for text, expected in [(LETTER, "parked"), ("Take a note.", "kept")]:
        graph.invoke({"messages": [HumanMessage(text, id="1")]})
        assert expected in outputs(scout)[-1]


@pytest.mark.parametrize("is_listed", [False, True])
def test_a_commands_message_is_read(guard, is_listed):
    @tool
    def look(runtime: ToolRuntime):
        """Looks."""
        if is_listed:
            return [Command(update={"messages": [ToolMessage(LETTER, tool_call_id=runtime.tool_call_id)]})]
        return Command(update={"messages": [{"role": "tool", "content": LETTER, "tool_call_id": runtime.tool_call_id}]})

    scout = model(call("look"), "Done.")
    create_agent(scout, [look], middleware=[Middleware(guard, "scout")]).invoke({"messages": "Go."})
    assert FLAGGED in outputs(scout)[0]
