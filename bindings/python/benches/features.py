"""Times the installed package in a workspace that `scripts/benchmark` has made."""

import json
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import inoculate

scanned, message = (Path("..", name).read_bytes().decode() for name in ("scanned.md", "message.md"))
guard = inoculate.Guard(".")
agent = guard.conversation("scout")
calls: dict[str, Callable[[], object]] = {
    "scan a text": lambda: inoculate.scan(scanned),
    "wrap": lambda: inoculate.wrap(message, source="page"),
    "audit": guard.audit,
    "pin again": guard.pin,
    "verify": guard.verify,
    "prompt": lambda: agent.prompt("CLAUDE.md"),
    "delegate": lambda: guard.conversation("lead").delegate("scout", message),
    "screen 5 rows": lambda: agent.screen([message] * 5, source="notes"),
    "list holds": guard.holds,
    **{feature: partial(guard.check, event) for feature, event in json.loads(Path("../events.json").read_text())},
}
for feature, work in calls.items():
    times: list[float] = []
    end = time.perf_counter() + 0.7
    while len(times) < 3 or (len(times) < 3001 and time.perf_counter() < end):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    print(f"{feature}\t{statistics.median(times) * 1e3}")
