"""Times the installed package's calls in microseconds, as `cargo bench --package inoculate-bridge` does Rust's."""

import statistics
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import inoculate

manual = (Path(__file__).parents[3] / "docs/pins.md").read_text()
text, long = manual[:1000], manual[:2000] * 50

with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as state:
    Path(folder, "SOUL.md").write_text(text)
    guard = inoculate.Guard(folder, state=state)
    guard.pin("SOUL.md")
    agent = guard.conversation("a")
    calls: dict[str, Callable[[], object]] = {
        "scan 1 KB": lambda: inoculate.scan(text),
        "scan 100 KB": lambda: inoculate.scan(long),
        "wrap": lambda: inoculate.wrap(text, source="page"),
        "prompt": lambda: agent.prompt("SOUL.md"),
        "check": lambda: guard.check({"agent": "a", "kind": "call", "tool": "read_file", "text": "a"}),
        "check a write": lambda: agent.check_write("orders.csv", text),
        "delegate": lambda: guard.conversation("a").delegate("b", text),
        "screen 5 rows": lambda: agent.screen([text] * 5, source="notes"),
    }
    for title, work in calls.items():
        print(f"{title:<16} {statistics.median(timeit.repeat(work, number=1, repeat=3001)) * 1e6:8.1f}")
