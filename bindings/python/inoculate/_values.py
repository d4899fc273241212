"""What calls take and return."""

from dataclasses import dataclass
from typing import Any, Generic, Literal, TypedDict, TypeVar

from ._errors import Denied, Held

Row = TypeVar("Row")

Kind = Literal[
    "project-context", "retrieved-context", "skills-catalogue", "agent-message", "delegated-task", "delegate-reply"
]
"""What a piece of untrusted text is to the agent that reads it."""


@dataclass(frozen=True, slots=True)
class Finding:
    """A flagged passage, which is `text[start:end]`. Lines and columns count from 1."""

    rule: str
    severity: Literal["low", "medium", "high"]
    start: int
    end: int
    line: int
    column: int
    message: str
    help: str


@dataclass(frozen=True, slots=True)
class Verdict:
    """Whether an action goes ahead. It is true only if so."""

    decision: Literal["allow", "hold", "deny"]
    reason: str
    """For the model if the action may not go ahead, and otherwise for the owner."""
    notice: str | None = None
    """For the model, beside what it gets anyway."""
    hold_id: int | None = None

    def __bool__(self) -> bool:
        return self.decision == "allow"

    def require(self) -> None:
        """Raises `Held` or `Denied`, unless the action may go ahead."""
        if not self:
            raise Held(self.reason, self.hold_id) if self.decision == "hold" else Denied(self.reason)


@dataclass(frozen=True, slots=True)
class Prompt:
    """A system prompt, with warnings for the owner."""

    text: str
    warnings: list[str]

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class Context:
    """Text for a prompt that nobody has approved."""

    text: str
    source: str
    kind: Kind = "project-context"


@dataclass(frozen=True)
class Screened(Generic[Row]):
    """Retrieved rows, sorted by whether they may reach the model."""

    kept: list[Row]
    withheld: list[Row]
    context: str
    """The kept rows' texts, each in a boundary."""


@dataclass(frozen=True, slots=True)
class ApprovedWrite:
    """A change to a named text that the owner has approved, and that is yet to be stored."""

    hold_id: int
    name: str
    before: str | None
    text: str


@dataclass(frozen=True, slots=True)
class Hold:
    """An action that was kept for the owner. It changes `files`, or the named `text`, or neither."""

    id: int
    kind: Literal["hold", "parked"]
    status: Literal["waiting", "permitted", "approved", "rejected"]
    repeats: int
    time: str
    workspace: str
    agent: str
    reason: str
    sources: list[str]
    record: str
    files: list[str]
    text: str | None
    machine: str | None = None


class _Actor(TypedDict):
    agent: str


_Sender = TypedDict("_Sender", {"from": str}, total=False)


class Event(_Actor, _Sender, total=False):
    """An event, as `inoculate check` takes it."""

    kind: Literal["send", "receive", "write", "call", "result", "wake"]
    text: str
    path: str
    before: str
    session: str
    parent: str
    resumed: bool
    to: str
    origin: Literal["owner", "peer", "tool", "web"]
    tool: str
    input: Any
    output: Any
    failed: bool
    harness: str
    cwd: str
    subagent: str
