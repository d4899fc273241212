"""The calls that need no guard."""

from ._bridge import call, send
from ._values import Finding, Kind

WARNING: str = call(None, "warning")[1]
"""A few sentences for every agent's prompt, which tell it what a mind virus is and what to do."""


def scan(text: str | bytes) -> list[Finding]:
    """Looks for self-propagating and hidden text. Bytes are read as a file's are. Other threads run meanwhile."""
    request = '{"scan":"characters"}' if isinstance(text, str) else '{"scan":"bytes"}'
    return [Finding(**finding) for finding in send(None, request, text)[0]]


def wrap(text: str, *, source: str, kind: Kind = "retrieved-context") -> str:
    """Labels text as untrusted data, in a boundary that it cannot imitate. It is not scanned."""
    return call(None, {"wrap": {"kind": kind, "source": source}}, text)[1]
