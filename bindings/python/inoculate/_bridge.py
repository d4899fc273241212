"""Makes calls in Rust, where all the logic is."""

import json
import os
from collections.abc import Mapping
from typing import Any

from . import _errors, _native
from ._native import Handle


def _plain(value: object) -> object:
    """A tool's arguments and output may hold anything, and what matters is their text."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return dict(value) if isinstance(value, Mapping) else str(value)


encode = json.JSONEncoder(default=_plain, check_circular=False).encode
_decode = json.JSONDecoder().raw_decode


def send(on: Handle | None, request: str, text: str | bytes = "", other: Handle | None = None) -> tuple[Any, str, Any]:
    """Returns the result, its text and its handle."""
    failure, result, text, handle = _native.call(on, request, text, other)
    if failure:
        raise getattr(_errors, failure)(text)
    return result and _decode(result)[0], text, handle


def call(on: Handle | None, request: object, text: str = "", other: Handle | None = None) -> tuple[Any, str, Any]:
    return send(on, encode(request), text, other)
