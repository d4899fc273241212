"""The store."""

import asyncio
import json
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, unquote

from langgraph.store.base import BaseStore, GetOp, Item, Op, PutOp, Result

from .._conversation import Conversation
from .._guard import Guard
from .._warnings import log, warn_once
from ._middleware import calling, thread_id

PREFIX = "store/"


class GuardedStore(BaseStore):
    """A store whose writes are checked as memory is, and whose reads leave out rows that hold a replicator.

    Inside a tool, a write that is held raises `Held`, and the model is told. Elsewhere it is logged and skipped.
    """

    def __init__(self, store: BaseStore, guard: Guard, agent: str) -> None:
        self._store, self._guard, self._agent = store, guard, agent
        self.supports_ttl, self.ttl_config = store.supports_ttl, store.ttl_config

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        ops, conversation = list(ops), self._conversation()
        allowed = _allowed(conversation, ops, self._store.batch(_reads_before(ops)))
        return _screened(self._guard, conversation, allowed, self._store.batch([op for op in allowed if op]))

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        ops, conversation = list(ops), self._conversation()
        allowed = await asyncio.to_thread(_allowed, conversation, ops, await self._store.abatch(_reads_before(ops)))
        results = await self._store.abatch([op for op in allowed if op])
        return await asyncio.to_thread(_screened, self._guard, conversation, allowed, results)

    def pin(self, namespace: tuple[str, ...], key: str, value: Mapping[str, Any]) -> None:
        """Stores a value as the owner's, so that every change to it is held."""
        self._guard.pin_text(_name(namespace, key), _text(value))
        self._store.put(namespace, key, value)

    def apply_approved(self) -> int:
        """Stores the writes that the owner has approved, unless their rows have changed since. Returns how many."""
        count = 0
        for write in self._guard.approved_writes():
            if not write.name.startswith(PREFIX):
                continue
            *labels, key = map(unquote, write.name.removeprefix(PREFIX).split("/"))
            now = self._store.get(tuple(labels), key, refresh_ttl=False)
            if _text(now.value if now else None) in (write.before, write.text):
                self._store.batch([PutOp(tuple(labels), key, json.loads(write.text or "null"))])
                self._guard.confirm_write(write.hold_id)
                count += 1
            else:
                log.warning("Inoculate: %s has changed since hold %d, which was not applied", write.name, write.hold_id)
        return count

    def _conversation(self) -> Conversation:
        return calling.get() or self._guard.conversation(self._agent, session=thread_id())


def _name(namespace: tuple[str, ...], key: str) -> str:
    return PREFIX + "/".join(quote(label, safe="") for label in (*namespace, key))


def _text(value: Mapping[str, Any] | None) -> str:
    """The same whatever order a database gives the keys in."""
    return (
        ""
        if value is None
        else json.dumps(json.loads(json.dumps(dict(value), default=str)), ensure_ascii=False, indent=1, sort_keys=True)
    )


def _reads_before(ops: list[Op]) -> list[Op]:
    return [GetOp(op.namespace, op.key, refresh_ttl=False) for op in ops if isinstance(op, PutOp)]


def _allowed(conversation: Conversation, ops: list[Op], rows: list[Result]) -> list[Op | None]:
    """`rows` are as the writes would find them. Each write that may not go ahead becomes `None`."""
    befores = (_text(row.value if isinstance(row, Item) else None) for row in rows)

    def allowed(op: PutOp) -> PutOp | None:
        verdict = conversation.check_update(_name(op.namespace, op.key), _text(op.value), before=next(befores))
        if calling.get():
            verdict.require()
        elif not verdict:
            log.warning("%s", verdict.reason)
        return op if verdict else None

    return [allowed(op) if isinstance(op, PutOp) else op for op in ops]


def _screened(guard: Guard, conversation: Conversation, ops: list[Op | None], results: list[Result]) -> list[Result]:
    def kept(rows: list[Any]) -> list[Any]:
        texts = {_name(row.namespace, row.key): _text(row.value) for row in rows}
        if drifted := {name: text for name, text in texts.items() if guard.pinned_text(name) not in (None, text)}:
            for warning in conversation.prompt(texts=drifted).warnings:
                warn_once(warning)
        return conversation.screen(rows, source="store", kind="project-context", text=lambda row: _text(row.value)).kept

    def screened(result: Result) -> Result:
        if isinstance(result, Item):
            return next(iter(kept([result])), None)
        return kept(result) if result and isinstance(result[0], Item) else result

    remaining = iter(results)
    return [screened(next(remaining)) if op else None for op in ops]
