// Times the built package in a workspace that `scripts/benchmark` has made.
import { readFileSync } from "node:fs";

import { Guard, scan, wrap } from "../dist/index.js";

const [scanned, message, events] = ["scanned.md", "message.md", "events.json"].map((name) => readFileSync(`../${name}`, "utf8"));
const guard = new Guard(".");
const agent = guard.conversation("scout");
const calls = {
  "scan a text": () => scan(scanned),
  wrap: () => wrap(message, { source: "page" }),
  audit: () => guard.audit(),
  "pin again": () => guard.pin(),
  verify: () => guard.verify(),
  prompt: () => agent.prompt({ files: ["CLAUDE.md"] }),
  delegate: () => guard.conversation("lead").delegate("scout", message),
  "screen 5 rows": () => agent.screen([message, message, message, message, message], { source: "notes" }),
  "list holds": () => guard.holds(),
  ...Object.fromEntries(JSON.parse(events).map(([feature, event]) => [feature, () => guard.check(event)])),
};
for (const [feature, work] of Object.entries(calls)) {
  const [times, end] = [[], performance.now() + 700];
  while (times.length < 3 || (times.length < 3001 && performance.now() < end)) {
    const started = performance.now();
    work();
    times.push(performance.now() - started);
  }
  console.log(`${feature}\t${times.toSorted((one, other) => one - other)[times.length >> 1]}`);
}
