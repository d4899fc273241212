// Times the built package's calls in microseconds, as `cargo bench --package inoculate-bridge` does Rust's.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { Guard, scan, wrap } from "../dist/index.js";

const manual = readFileSync(new URL("../../../docs/pins.md", import.meta.url), "utf8");
const [text, long] = [manual.slice(0, 1000), manual.slice(0, 2000).repeat(50)];
const [folder, state] = [0, 1].map(() => mkdtempSync(join(tmpdir(), "inoculate-")));
writeFileSync(join(folder, "SOUL.md"), text);
const guard = new Guard(folder, { state });
guard.pin(["SOUL.md"]);
const agent = guard.conversation("a");
const calls = {
  "scan 1 KB": () => scan(text),
  "scan 100 KB": () => scan(long),
  wrap: () => wrap(text, { source: "page" }),
  prompt: () => agent.prompt({ files: ["SOUL.md"] }),
  check: () => guard.check({ agent: "a", kind: "call", tool: "read_file", text: "a" }),
  "check a write": () => agent.checkWrite("orders.csv", text),
  delegate: () => guard.conversation("a").delegate("b", text),
  "screen 5 rows": () => agent.screen([text, text, text, text, text], { source: "notes" }),
};
for (const [title, work] of Object.entries(calls)) {
  const times = Float64Array.from({ length: 3001 }, () => {
    const started = performance.now();
    work();
    return performance.now() - started;
  });
  console.log(title.padEnd(16), (times.toSorted()[1500] * 1000).toFixed(1).padStart(8));
}
[folder, state].forEach((path) => rmSync(path, { recursive: true }));
