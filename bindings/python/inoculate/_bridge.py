"""Makes calls in Rust, where all the logic is."""

import json
import os
from collections.abc import Mapping
from typing import Any

from . import _errors, _native
from ._native import Handle

_DEEPEST = 100


def plain(value: object, within: tuple[int, ...] = ()) -> object:
    """A tool's arguments and output may hold anything, and what matters is their text."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int | float):
        return value if abs(value) < 2**63 else None
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    if id(value) in within:
        return None
    if len(within) > _DEEPEST:
        return str(value)
    within = (*within, id(value))
    if isinstance(value, Mapping):
        return {str(key): plain(item, within) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [plain(item, within) for item in value]
    if hasattr(value, "model_dump"):
        return plain(value.model_dump(), within)
    return str(value) if has_text(value) else plain(getattr(value, "__dict__", None), within)


def has_text(value: object) -> bool:
    """Whether `str` gives more than its class and address."""
    return any("__str__" in vars(kind) or "__repr__" in vars(kind) for kind in type(value).__mro__[:-1])


encode = json.JSONEncoder(default=os.fspath).encode
_decode = json.JSONDecoder().raw_decode


def send(on: Handle | None, request: str, text: str | bytes = "", other: Handle | None = None) -> tuple[Any, str, Any]:
    """Returns the result, its text and its handle."""
    failure, result, text, handle = _native.call(on, request, text, other)
    if failure:
        raise getattr(_errors, failure)(text)
    return result and _decode(result)[0], text, handle


def call(on: Handle | None, request: object, text: str = "", other: Handle | None = None) -> tuple[Any, str, Any]:
    return send(on, encode(request), text, other)
