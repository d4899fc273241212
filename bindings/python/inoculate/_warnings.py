"""Tells the owner what the adapters would otherwise keep to themselves."""

import functools
import logging

log = logging.getLogger("inoculate")


@functools.lru_cache(maxsize=256)
def warn_once(warning: str) -> None:
    """A prompt is assembled for every turn, and its warnings stay the same."""
    log.warning("Inoculate: %s", warning)
