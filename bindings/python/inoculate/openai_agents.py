"""Guards agents of the OpenAI Agents SDK: their instructions, tools and hand-offs."""

import asyncio
import contextvars
import copy
import dataclasses
import inspect
import json
import weakref
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar, cast

from agents import (
    Agent,
    ApplyPatchTool,
    CustomTool,
    FunctionTool,
    Handoff,
    LocalShellTool,
    RunContextWrapper,
    ShellTool,
    Tool,
    handoff,
)

from ._conversation import Conversation, Path
from ._errors import Denied
from ._guard import Guard
from ._text import wrap
from ._warnings import warn_once

__all__ = ["protect"]

AnyAgent = TypeVar("AnyAgent", bound=Agent[Any])
Run = RunContextWrapper[Any]


def protect(
    agent: AnyAgent,
    guard: Guard,
    *,
    files: Sequence[Path] = (),
    texts: Callable[[Run], Mapping[str, str]] | None = None,
    session: Callable[[Run], str | None] | None = None,
    sender: str | None = None,
) -> AnyAgent:
    """Guards an agent in place, and returns it. Agents that it hands off to or calls as tools are guarded too.

    `files` and the named `texts` follow its instructions. `session` names a conversation whose history is
    not in the run's input, as with `previous_response_id`. `sender` says that user messages are a stranger's.
    """
    kind = getattr(agent, "_unguarded", type(agent))
    settings = _Settings(guard, files, texts, session, sender)
    # A class of its own, so that clones are guarded too.
    agent.__class__ = type(kind.__name__, (_Guarded, kind), {"_inoculate": settings, "_unguarded": kind})
    # Now, and not only when each is reached, since a saved run may be resumed at any of them.
    targets = [getattr(target, "_agent_ref", None) or target for target in agent.handoffs]
    reachable = [target() if callable(target) else target for target in targets]
    for other in [*reachable, *(getattr(tool, "_agent_instance", None) for tool in agent.tools)]:
        if isinstance(other, Agent):
            settings.extend_to(other)
    return agent


@dataclasses.dataclass(frozen=True)
class _Settings:
    guard: Guard
    files: Sequence[Path]
    texts: Callable[[Run], Mapping[str, str]] | None
    session: Callable[[Run], str | None] | None
    sender: str | None

    def extend_to(self, agent: Agent[Any]) -> None:
        if not isinstance(agent, _Guarded):
            protect(agent, self.guard, session=self.session, sender=self.sender)


@dataclasses.dataclass
class _Thread:
    """A run, or the part of it that an agent does as another's tool."""

    conversation: Conversation
    is_heard: bool = False
    notice: str = ""


# By the id of a run's usage, which is all that its contexts share.
_RUNS: dict[int, _Thread] = {}
_DELEGATED: contextvars.ContextVar[_Thread | None] = contextvars.ContextVar("inoculate_delegated", default=None)


class _Guarded(Agent[Any]):
    _inoculate: _Settings

    async def get_system_prompt(self, run_context: Run) -> str:
        settings, thread = self._inoculate, self._thread(run_context)
        own = await super().get_system_prompt(run_context) or ""
        texts = settings.texts(run_context) if settings.texts else None
        prompt = await asyncio.to_thread(thread.conversation.prompt, *settings.files, instructions=own, texts=texts)
        for warning in prompt.warnings:
            warn_once(warning)
        if not thread.is_heard:
            thread.is_heard = True
            thread.notice = await asyncio.to_thread(_hear, thread.conversation, run_context.turn_input, settings.sender)
        return prompt.text + thread.notice

    async def get_all_tools(self, run_context: Run) -> list[Tool]:
        self.handoffs = [_guard_handoff(target, self) for target in self.handoffs]
        conversation, tools = self._thread(run_context).conversation, await super().get_all_tools(run_context)
        permitted = await asyncio.to_thread(conversation.permitted_tools, [tool.name for tool in tools])
        return [_guard_tool(tool, conversation, self._inoculate) for tool in tools if tool.name in permitted]

    def _thread(self, run: Run) -> _Thread:
        thread, settings = _DELEGATED.get() or _RUNS.get(id(run.usage)), self._inoculate
        if not thread:
            session = settings.session(run) if settings.session else None
            thread = _RUNS[id(run.usage)] = _Thread(settings.guard.conversation(self.name, session=session))
            weakref.finalize(run.usage, _RUNS.pop, id(run.usage))
            # A saved run shows nothing of what it had read.
            if run.usage.requests and not session:
                thread.conversation.check_message("", sender="a resumed run")
        return thread


def _hear(conversation: Conversation, items: Sequence[Any], sender: str | None) -> str:
    """Takes in the history that a run starts with, and returns a notice for the model."""
    calls: dict[str, Any] = {}
    notice = ""
    for item in items:
        if item.get("role") == "user":
            content = item["content"]
            text = content if isinstance(content, str) else "\n\n".join(part.get("text", "") for part in content)
            notice = conversation.check_message(text, sender=sender).notice or notice
        elif "output" in item:
            call = calls.get(item.get("call_id"), {})
            conversation.recall(call.get("name", "tool"), _parsed(call.get("arguments", "")), item["output"])
        elif "call_id" in item:
            calls[item["call_id"]] = item
    return notice


def _parsed(arguments: str) -> object:
    try:
        return json.loads(arguments)
    except ValueError:
        return arguments


async def _gated(conversation: Conversation, tool: str, input: object, run: Callable[[], Any]) -> Any:
    verdict = await asyncio.to_thread(conversation.check_call, tool, input)
    if not verdict:
        return verdict.reason
    output = None
    try:
        output = run()
        output = await output if inspect.isawaitable(output) else output
    finally:
        notice = (await asyncio.to_thread(conversation.check_result, tool, input, output)).notice
    return _with_notice(output, notice) if notice else output


def _with_notice(output: Any, notice: str) -> Any:
    parts = list(output) if isinstance(output, list | tuple) else [output]
    kinds = [part.get("type") if isinstance(part, dict) else getattr(part, "type", None) for part in parts]
    is_structured = parts and all(kind in ("text", "image", "file") for kind in kinds)
    return [*parts, {"type": "text", "text": notice}] if is_structured else f"{output}\n\n{notice}"


def _guard_tool(tool: Tool, conversation: Conversation, settings: _Settings) -> Tool:
    """Tools that the provider runs are out of reach, and stay as they are."""
    guarded: Any = copy.copy(tool)
    if isinstance(tool, FunctionTool | CustomTool):
        invoke = guarded.on_invoke_tool
        if delegate := getattr(tool, "_agent_instance", None):
            settings.extend_to(delegate)
            invoke = _delegating(conversation, delegate.name, invoke)
        guarded.on_invoke_tool = lambda run, arguments: _gated(
            conversation, tool.name, _parsed(arguments), lambda: invoke(run, arguments)
        )
    elif isinstance(tool, ShellTool | LocalShellTool) and (execute := guarded.executor):
        key = "commands" if isinstance(tool, ShellTool) else "command"
        guarded.executor = lambda request: _gated(
            conversation, "shell", {key: getattr(request.data.action, key)}, lambda: execute(request)
        )
    elif isinstance(tool, ApplyPatchTool):
        guarded.editor = _GuardedEditor(conversation, tool.editor)
    else:
        return tool
    return cast(Tool, guarded)


def _delegating(
    caller: Conversation, name: str, invoke: Callable[[Run, str], Awaitable[Any]]
) -> Callable[[Run, str], Awaitable[Any]]:
    async def delegate(run: Run, arguments: str) -> Any:
        try:
            job = await asyncio.to_thread(caller.delegate, name, arguments)
        except Denied as denial:
            return str(denial)
        parsed = _parsed(arguments)
        # A task with a schema of its own cannot be wrapped.
        if isinstance(parsed, dict) and list(parsed) == ["input"]:
            arguments = json.dumps({"input": wrap(str(parsed["input"]), source=caller.agent, kind="delegated-task")})
        token = _DELEGATED.set(_Thread(job.delegate, is_heard=True))
        try:
            reply = await invoke(run, arguments)
        finally:
            _DELEGATED.reset(token)
        return wrap(reply, source=name, kind="delegate-reply") if isinstance(reply, str) else reply

    return delegate


@dataclasses.dataclass
class _GuardedEditor:
    conversation: Conversation
    editor: Any

    def create_file(self, operation: Any) -> Any:
        return self._apply("Add", operation, self.editor.create_file)

    def update_file(self, operation: Any) -> Any:
        return self._apply("Update", operation, self.editor.update_file)

    def delete_file(self, operation: Any) -> Any:
        return self._apply("Delete", operation, self.editor.delete_file)

    def _apply(self, verb: str, operation: Any, edit: Callable[[Any], Any]) -> Any:
        move = f"*** Move to: {operation.move_to}\n" if operation.move_to else ""
        patch = f"*** Begin Patch\n*** {verb} File: {operation.path}\n{move}{(operation.diff or '').rstrip()}\n*** End Patch"
        return _gated(self.conversation, "apply_patch", {"patch": patch}, lambda: edit(operation))


def _guard_handoff(target: Agent[Any] | Handoff[Any, Any], caller: _Guarded) -> Handoff[Any, Any]:
    given = target if isinstance(target, Handoff) else handoff(target)
    if hasattr(given, "_is_guarded"):
        return given

    async def invoke(run: Run, arguments: str) -> Agent[Any]:
        thread = caller._thread(run)
        successor = await asyncio.to_thread(thread.conversation.hand_off, given.agent_name, arguments or "")
        agent: Agent[Any] = await given.on_invoke_handoff(run, arguments)
        caller._inoculate.extend_to(agent)
        thread.conversation = successor
        return agent

    def explain(run: Run, error: Exception) -> Any:
        if isinstance(error, Denied):
            return str(error)
        if given.failure_error_function:
            return given.failure_error_function(run, error)
        raise error

    guarded: Any = copy.copy(given)
    guarded.on_invoke_handoff, guarded.failure_error_function, guarded._is_guarded = invoke, explain, True
    return cast(Handoff[Any, Any], guarded)
