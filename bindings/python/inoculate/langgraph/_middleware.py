"""The prompt and the tools."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Mapping, Sequence
from itertools import takewhile
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage, convert_to_messages
from langgraph.config import get_config
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from .._conversation import Conversation, Path
from .._errors import Denied
from .._guard import Guard
from .._warnings import warn_once

Output = ToolMessage | Command[Any]

YOUNG_STEPS = 16

calling: contextvars.ContextVar[Conversation | None] = contextvars.ContextVar("inoculate_calling", default=None)
"""The conversation whose tool is running."""


def thread_id() -> str | None:
    try:
        thread = get_config().get("configurable", {}).get("thread_id")
    except RuntimeError:
        return None
    return None if thread is None else str(thread)


class Middleware(AgentMiddleware[Any, Any]):
    """Pass it to `create_agent`. In a graph of your own, use `prompt`, and give `ToolNode` the two tool wrappers.

    `files` and the named `texts` follow the system prompt. `sender` says that human messages are a stranger's.
    """

    def __init__(
        self,
        guard: Guard,
        agent: str,
        *,
        files: Sequence[Path] = (),
        texts: Callable[[], Mapping[str, str]] | None = None,
        sender: str | None = None,
    ) -> None:
        self._guard, self._agent, self._files, self._texts, self._sender = guard, agent, files, texts, sender

    @property
    def name(self) -> str:
        return "Inoculate"

    def prompt(self, messages: Sequence[Any], instructions: str = "") -> SystemMessage:
        """Takes in the new messages, and returns the checked system prompt to put before them."""
        messages = convert_to_messages(messages)
        conversation = self._conversation(messages)
        prompt = conversation.prompt(
            *self._files, instructions=instructions, texts=self._texts() if self._texts else None
        )
        for warning in prompt.warnings:
            warn_once(warning)
        return SystemMessage(prompt.text + self._hear(conversation, messages))

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]) -> Any:
        return handler(self._guarded(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[Any]]
    ) -> Any:
        return await handler(await asyncio.to_thread(self._guarded, request))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Output]) -> Output:
        conversation, call = self._conversation(_messages_in(request.state)), request.tool_call
        token = calling.set(conversation)
        try:
            conversation.check_call(call["name"], call["args"]).require()
            return _heard(conversation, request, handler(request))
        except Denied as denial:
            return _refusal(request, denial)
        finally:
            calling.reset(token)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Output]]
    ) -> Output:
        conversation, call = await asyncio.to_thread(self._conversation, _messages_in(request.state)), request.tool_call
        token = calling.set(conversation)
        try:
            (await asyncio.to_thread(conversation.check_call, call["name"], call["args"])).require()
            return await asyncio.to_thread(_heard, conversation, request, await handler(request))
        except Denied as denial:
            return _refusal(request, denial)
        finally:
            calling.reset(token)

    def _conversation(self, messages: Sequence[Any]) -> Conversation:
        """Without a thread, the model's first message of this run stands for it."""
        if thread := thread_id():
            return self._guard.conversation(self._agent, session=thread)
        messages = convert_to_messages(messages)
        run = takewhile(lambda message: not isinstance(message, HumanMessage), reversed(messages))
        turns = [message for message in run if isinstance(message, AIMessage)]
        session = turns[-1].id if turns else None
        conversation = self._guard.conversation(self._agent, session=session)
        if turns and (not session or messages[-1] is turns[-1]):
            self._take_in(conversation, messages)
        return conversation

    def _hear(self, conversation: Conversation, messages: Sequence[Any]) -> str:
        new = list(takewhile(lambda message: not isinstance(message, AIMessage), reversed(messages)))
        if not any(isinstance(message, HumanMessage) for message in new):
            return ""
        # A young thread may have been started with a history that nothing has seen.
        is_known = thread_id() and get_config().get("metadata", {}).get("langgraph_step", 0) > YOUNG_STEPS
        return self._take_in(conversation, new[::-1] if is_known else messages)

    def _take_in(self, conversation: Conversation, messages: Sequence[Any]) -> str:
        arguments, notice = {}, ""
        for message in messages:
            if isinstance(message, HumanMessage):
                notice = conversation.check_message(message.text, sender=message.name or self._sender).notice or notice
            elif isinstance(message, AIMessage):
                arguments.update({call["id"]: call["args"] for call in message.tool_calls})
            elif isinstance(message, ToolMessage):
                conversation.recall(message.name or "tool", arguments.get(message.tool_call_id), message.content)
        return notice

    def _guarded(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        given = request.system_message
        system = self.prompt(request.messages, given.text if given else "")
        if given and isinstance(given.content, list) and system.text.startswith(given.text.rstrip()):
            # Blocks may carry cache marks.
            system = given.model_copy(
                update={"content": [*given.content, {"type": "text", "text": system.text[len(given.text.rstrip()) :]}]}
            )
        names = [tool.name for tool in request.tools if not isinstance(tool, dict)]
        permitted = self._guard.conversation(self._agent).permitted_tools(names)
        tools = [tool for tool in request.tools if isinstance(tool, dict) or tool.name in permitted]
        return request.override(system_message=system, tools=tools)


def _messages_in(state: Any) -> Any:
    return (
        state
        if isinstance(state, list)
        else state.get("messages", [])
        if isinstance(state, dict)
        else getattr(state, "messages", [])
    )


def _refusal(request: ToolCallRequest, denial: Denied) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(str(denial), tool_call_id=call["id"], name=call["name"], status="error")


def _heard(conversation: Conversation, request: ToolCallRequest, output: Output) -> Output:
    """The output, with any notice after its last message."""
    call = request.tool_call
    messages: list[Any] = []
    for part in output if isinstance(output, list) else [output]:
        given = _messages_in(part.update) if isinstance(part, Command) else part
        messages += given if isinstance(given, list) else [given]
    # A message may be a dict, and either way its fields can be changed in place.
    fields = [
        message if isinstance(message, dict) else vars(message)
        for message in messages
        if isinstance(message, dict | ToolMessage)
    ]
    own = [message for message in fields if message.get("tool_call_id") == call["id"]]
    notice = conversation.check_result(call["name"], call["args"], [message["content"] for message in own]).notice
    for message in own[-1:] if notice else []:
        content = message["content"]
        message["content"] = (
            f"{content}\n\n{notice}" if isinstance(content, str) else [*content, {"type": "text", "text": notice}]
        )
    return output
