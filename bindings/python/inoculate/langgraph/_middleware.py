"""The prompt and the tools."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage, convert_to_messages
from langgraph.config import get_config
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from .._conversation import Conversation, Path
from .._errors import Denied
from .._guard import Guard
from .._warnings import warn_once

Output = ToolMessage | Command[Any]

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
        """Without a thread, the first message's id stands for it. Without that, the history is read again."""
        session = thread_id() or (getattr(messages[0], "id", None) if messages else None)
        conversation = self._guard.conversation(self._agent, session=session)
        if not session:
            self._take_in(conversation, convert_to_messages(messages))
        return conversation

    def _hear(self, conversation: Conversation, messages: Sequence[Any]) -> str:
        turns = [at for at, message in enumerate(messages) if isinstance(message, AIMessage)]
        new = messages[turns[-1] + 1 :] if turns else messages
        if not any(isinstance(message, HumanMessage) for message in new):
            return ""
        # A caller with no checkpointer brings the history along, and nothing has seen it yet.
        return self._take_in(conversation, new if thread_id() else messages)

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


def _messages_in(state: Any) -> Sequence[AnyMessage]:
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
    """The output, with any notice after the call's own message."""
    call = request.tool_call
    messages = [output] if isinstance(output, ToolMessage) else _messages_in(getattr(output, "update", None))
    own = [message for message in messages if isinstance(message, ToolMessage) and message.tool_call_id == call["id"]]
    notice = conversation.check_result(call["name"], call["args"], [message.content for message in own]).notice
    for message in own[-1:] if notice else []:
        content = message.content
        message.content = (
            f"{content}\n\n{notice}" if isinstance(content, str) else [*content, {"type": "text", "text": notice}]
        )
    return output
