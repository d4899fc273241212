"""Keeps self-propagating instructions ("mind viruses") out of AI agents' memory."""

from ._conversation import Conversation, Delegation
from ._errors import Blocked, Damaged, Denied, FileError, Held, InoculateError, InvalidInput, StateError
from ._guard import Guard
from ._native import VERSION as __version__
from ._text import WARNING, scan, wrap
from ._values import ApprovedWrite, Context, Event, Finding, Hold, Kind, Prompt, Screened, Verdict

__all__ = [
    "WARNING",
    "ApprovedWrite",
    "Blocked",
    "Context",
    "Conversation",
    "Damaged",
    "Delegation",
    "Denied",
    "Event",
    "FileError",
    "Finding",
    "Guard",
    "Held",
    "Hold",
    "InoculateError",
    "InvalidInput",
    "Kind",
    "Prompt",
    "Screened",
    "StateError",
    "Verdict",
    "__version__",
    "scan",
    "wrap",
]
