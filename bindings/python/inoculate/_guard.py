"""The guard of one workspace."""

import os
import weakref
from typing import Any

from ._bridge import call, plain
from ._conversation import Conversation, Path
from ._values import ApprovedWrite, Event, Hold, Verdict

_OPEN: "weakref.WeakSet[Guard]" = weakref.WeakSet()


class Guard:
    """Guards the agents of one workspace. Any thread may use it, and every call sees the latest approvals.

    `strict` blocks on anything unapproved. `state` is the state folder, in place of `INOCULATE_HOME`.
    """

    def __init__(self, workspace: Path = ".", *, strict: bool = False, state: Path | None = None) -> None:
        self._handle = call(None, {"open": {"workspace": workspace, "strict": strict, "state": state}})[2]
        _OPEN.add(self)

    def conversation(self, agent: str, *, session: str | None = None) -> Conversation:
        """Starts an agent's context. With a `session`, what it takes in counts in every process."""
        return Conversation(self, agent, call(self._handle, {"conversation": {"agent": agent, "session": session}})[2])

    def check(self, event: Event) -> Verdict:
        """Judges one event, as `inoculate check` does."""
        fields = {**event, "input": plain(event.get("input")), "output": plain(event.get("output"))}
        if "text" in fields:
            fields["text"] = None
        return Verdict(**call(self._handle, {"check": fields}, event.get("text") or "")[0])

    def audit(self) -> dict[str, Any]:
        """The report of `inoculate audit --format json`."""
        return dict(call(self._handle, "audit")[0])

    def verify(self) -> dict[str, Any]:
        """The report of `inoculate verify --format json`."""
        return dict(call(self._handle, "verify")[0])

    def pin(self, *paths: Path, force: str | None = None) -> list[str]:
        """Approves these files, or all. Returns those whose pins changed. A high finding needs `force`, a reason."""
        return list(call(self._handle, {"pin": {"paths": paths, "force": force}})[0])

    def pin_text(self, name: str, text: str, *, force: str | None = None) -> None:
        """Approves a text that you keep yourself, as in a database row. From then on it is the owner's."""
        call(self._handle, {"pin_text": {"name": name, "force": force}}, text)

    def unpin_text(self, name: str) -> None:
        """Makes a named text memory again."""
        call(self._handle, {"unpin_text": name})

    def pinned_text(self, name: str) -> str | None:
        """A named text as it was last pinned."""
        text: str | None = call(self._handle, {"pinned_text": name})[0]
        return text

    def holds(self, *, all: bool = False) -> list[Hold]:
        """What waits for the owner, oldest first. With `all`, also what has been decided."""
        return [Hold(**hold) for hold in call(self._handle, {"holds": {"all": all}})[0]]

    def approve(self, hold_id: int, *, force: str | None = None) -> None:
        """As `inoculate review approve`. A change to a named text then shows in `approved_writes`."""
        call(self._handle, {"approve": {"id": hold_id, "force": force}})

    def reject(self, hold_id: int) -> None:
        """Takes a hold off the list. It is still kept."""
        call(self._handle, {"reject": hold_id})

    def approved_writes(self) -> list[ApprovedWrite]:
        """Approved changes to named texts. Store each, and then call `confirm_write`."""
        return [ApprovedWrite(**write) for write in call(self._handle, "approved_writes")[0]]

    def confirm_write(self, hold_id: int) -> None:
        """Notes that an approved write has been stored, and moves the text's pin if it has one."""
        call(self._handle, {"confirm_write": hold_id})

    def close(self) -> None:
        """Closes its database connections, until they are next needed."""
        call(self._handle, "close")


def _close_all() -> None:
    for guard in list(_OPEN):
        guard.close()


# A child must not inherit a database connection.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_all)
