"""Guards LangGraph agents: their prompt, their tools and their store."""

from ._middleware import Middleware
from ._store import GuardedStore

__all__ = ["GuardedStore", "Middleware"]
