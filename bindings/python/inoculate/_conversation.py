"""One agent's context."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ._bridge import call, has_text, plain
from ._errors import InvalidInput
from ._native import Handle
from ._values import Context, Kind, Prompt, Row, Screened, Verdict

Path = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Delegation:
    """A delegate's own conversation, and its task, wrapped, to be its first message."""

    delegate: "Conversation"
    task: str


class Conversation:
    """One agent's context, from `Guard.conversation`. What it takes in bears on what it may then store."""

    def __init__(self, guard: object, agent: str, handle: Handle) -> None:
        self.agent = agent
        self._guard, self._handle = guard, handle

    def prompt(
        self,
        *files: Path,
        instructions: str = "",
        texts: Mapping[str, str] | None = None,
        context: Iterable[Context] = (),
    ) -> Prompt:
        """Checks and joins your `instructions`, the files, the named `texts`, the `context` and the warning.

        Raises `Blocked` if the agent may not wake.
        """
        parts = {
            "files": files,
            "texts": list(texts.items()) if texts else (),
            "context": [{"kind": part.kind, "source": part.source, "text": part.text} for part in context],
        }
        warnings, text, _ = call(self._handle, {"prompt": parts}, instructions)
        return Prompt(text, warnings)

    def receive(self, text: str, *, source: str, kind: Kind = "retrieved-context") -> str:
        """Wraps arriving text for the model. A replicator is recorded, and delivered with a notice."""
        return call(self._handle, {"receive": {"kind": kind, "source": source}}, text)[1]

    def screen(
        self,
        rows: Iterable[Row],
        *,
        source: str,
        text: Callable[[Row], str] | None = None,
        kind: Kind = "retrieved-context",
    ) -> Screened[Row]:
        """Sets aside the rows that hold a replicator, and records them. `text` gives a row's text."""
        listed = list(rows)
        texts = [text(row) if text else str(row) if has_text(row) else None for row in listed]
        for at, found in enumerate(texts):
            if not isinstance(found, str):
                raise InvalidInput(f"row {at} has no text; `text` must be a function that gives a str for each row")
        request = {"screen": {"kind": kind, "source": source, "rows": texts}}
        places, context, _ = call(self._handle, request)
        withheld = set(places)
        return Screened(
            [row for at, row in enumerate(listed) if at not in withheld], [listed[at] for at in places], context
        )

    def delegate(self, to: str, task: str) -> Delegation:
        """Hands a task to another agent. Raises `Denied` if that is not permitted, or the task is a replicator."""
        _, wrapped, handle = call(self._handle, {"delegate": to}, task)
        return Delegation(Conversation(self._guard, to, handle), wrapped)

    def hand_off(self, to: str, note: str = "") -> "Conversation":
        """Gives the conversation itself to another agent, which keeps its own tools. Raises as `delegate` does."""
        return Conversation(self._guard, to, call(self._handle, {"hand_off": to}, note)[2])

    def receive_reply(self, delegate: "Conversation", reply: str) -> str:
        """Wraps a delegate's answer for this agent."""
        return call(self._handle, "receive_reply", reply, delegate._handle)[1]

    def permitted_tools(self, tools: Iterable[str]) -> list[str]:
        """Those that are on this agent's list, and on every caller's."""
        return list(call(self._handle, {"permitted_tools": list(tools)})[0])

    def check_message(self, text: str, *, sender: str | None = None) -> Verdict:
        """Takes in a message that reaches the model unwrapped, from `sender` or else the owner."""
        return Verdict(**call(self._handle, {"check_message": sender}, text)[0])

    def check_write(self, path: Path, text: str) -> Verdict:
        """Before writing a file, with the whole of its new text."""
        return Verdict(**call(self._handle, {"check_write": path}, text)[0])

    def check_update(self, name: str, text: str, *, before: str | None = None) -> Verdict:
        """Before storing a named text, such as a row of memory."""
        return Verdict(**call(self._handle, {"check_update": {"name": name, "before": before}}, text)[0])

    def check_send(self, text: str, *, to: str | None = None) -> Verdict:
        """Before sending a message."""
        return Verdict(**call(self._handle, {"check_send": to}, text)[0])

    def check_call(self, tool: str, input: object) -> Verdict:
        """Before a tool call."""
        return Verdict(**call(self._handle, {"check_call": {"tool": tool, "input": plain(input)}})[0])

    def check_result(self, tool: str, input: object, output: object) -> Verdict:
        """After it. Give the model the verdict's notice with the output."""
        return Verdict(**self._finished("check_result", tool, input, output))

    def recall(self, tool: str, input: object, output: object) -> None:
        """Takes in the output of an earlier call, which is in the history that the agent starts with."""
        self._finished("recall", tool, input, output)

    def _finished(self, name: str, tool: str, input: object, output: object) -> Any:
        text, value = (output, None) if isinstance(output, str) else ("", output)
        return call(self._handle, {name: {"tool": tool, "input": plain(input), "output": plain(value)}}, text)[0]
