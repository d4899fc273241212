// Agents, their files and their system prompts.

import { post, remembered } from "./api.js";
import { ago, button, clipped, counted, diff, empty, heading, isOn, link, pill, revealer, short, table, tag, toggle } from "./parts.js";

const FILES_SHOWN = 200;
const PINS = { pinned: "good", journalled: "plain", drifted: "bad", unpinned: "warn" };
const SEVERITIES = { high: "bad", medium: "warn", low: "plain" };

export async function agentsPage(state) {
  const row = (agent) => [
    tag("b", clipped(agent.name)), clipped(short(agent.workspace)), pinState(state.workspaces.find(({ path }) => path === agent.workspace)),
    [agent.checked.toLocaleString("en"), " ", isUnguarded(agent) && pill("not guarded", "bad")],
    agent.unread.toLocaleString("en"), agent.last_seen ? ago(agent.last_seen) : "not yet",
  ];
  return [
    heading("Agents", "Who uses the proxy, what each loads on waking, and whether that is as you approved it."),
    state.agents.length
      ? tag("section", table(["Agent", "Workspace", "Pins", "Requests checked", "Passed unread", "Last seen"], state.agents.toSorted((one, other) => one.name.localeCompare(other.name)).map(row)))
      : empty("No agent has used the proxy since it started", `Give yours ${location.origin}/agents/NAME in place of its provider's address.`),
    await promptCards(state.prompts, state),
    await Promise.all(state.workspaces.map((workspace) => workspaceCard(workspace, state))),
  ];
}

export const isUnguarded = (agent) => agent.checked === 0 && agent.unread > 0;

function pinState(workspace) {
  if (!workspace || workspace.error) return pill("unknown", "warn");
  if (workspace.pins === "none") return pill("never pinned", "warn");
  return workspace.passed ? pill("as pinned", "good") : pill(counted(workspace.drift.length, "change"), "bad");
}

async function workspaceCard(workspace, state) {
  const { path } = workspace;
  const isAlways = state.workspaces.length === 1;
  const isOpen = !workspace.error && (isAlways || isOn(path));
  const query = { workspace: path, reveal: isOn(`reveal ${path}`) };
  const audit = isOpen && await remembered("surface", query, state.filesStamp + JSON.stringify(workspace));
  const file = (entry) => [
    tag("code", short(entry.path)), entry.kind, entry.loaded, entry.waking_tokens.toLocaleString("en"), pill(entry.pin, PINS[entry.pin]),
  ];
  const finding = (found) =>
    tag("li", pill(found.rule, SEVERITIES[found.severity]), " ", tag("code", short(found.path), found.line && `:${found.line}`), ` ${found.message}`);
  const findings = audit && audit.findings.filter((found) => found.severity !== "low").slice(0, FILES_SHOWN);
  return tag("section.card",
    tag("h2", pinState(workspace), tag("b", short(path)), tag("span.gap"), !isAlways && toggle(path, "Show files", "Hide files")),
    workspace.error && tag("p", workspace.error),
    audit && [
      findings.length > 0 && tag("ul.findings", findings.map(finding)),
      audit.changes.map((change) => diff(short(change.path), change.lines)),
      tag("div.actions", advice(workspace), revealer(`reveal ${path}`, audit.changes.flatMap((change) => change.lines))),
      audit.files.length
        ? table(["File", "Kind", "Loaded", "Tokens on waking", "Pin"], audit.files.slice(0, FILES_SHOWN).map(file))
        : tag("p.quiet", "No file here is loaded on waking. [[files]] in inoculate.toml can name your agent's own."),
      audit.files.length > FILES_SHOWN && tag("p.quiet", `And ${audit.files.length - FILES_SHOWN} more, which inoculate audit lists.`),
    ]);
}

function advice({ pins, passed }) {
  if (pins === "none") return tag("p.quiet", "Run ", tag("code", "inoculate pin"), " there to be told of changes.");
  return !passed && tag("p.quiet", tag("code", "inoculate pin"), " approves this, and ", tag("code", "inoculate restore"), " undoes it.");
}

export const driftCard = (workspace) =>
  tag("section.card",
    tag("h2", pill("Drift", "warn"), tag("span", "Files in ", tag("b", short(workspace.path)), " are not as you approved them")),
    tag("ul.findings", [...workspace.drift.map((drift) => `${short(drift.path)} ${drift.message}`), ...workspace.alerts.map((alert) => alert.message)]
      .slice(0, 8).map((line) => tag("li", line))),
    tag("div.actions", advice(workspace), tag("span.gap"), link("agents", "See the changes")));

export async function promptCards(prompts, state) {
  const isRevealed = (prompt) => isOn(`prompt ${prompt.id}`);
  const whole = prompts.some(isRevealed) ? (await remembered("system-prompts", { reveal: true }, state.revision)).prompts : [];
  return prompts.map((prompt) => promptCard((isRevealed(prompt) && whole.find(({ id }) => id === prompt.id)) || prompt));
}

function promptCard(prompt) {
  const seen = () => post(`system-prompts/${prompt.id}/seen`, { changes: prompt.changes }).then(() => "Later changes will be shown against this version.");
  const isFlagged = prompt.lines.some((line) => line.sign === "+" && line.flagged === "replicator");
  return tag("section.card",
    tag("h2", pill("System prompt", isFlagged ? "bad" : "info"),
      tag("span", tag("b", prompt.agent), prompt.new ? " used another system prompt" : "'s system prompt changed")),
    tag("p.quiet", ago(prompt.time), prompt.changes > 1 && ` · ${prompt.changes} changes since you last looked`),
    diff(prompt.new ? "The new prompt" : "Since you last looked", prompt.lines),
    tag("div.actions", revealer(`prompt ${prompt.id}`, prompt.lines), tag("span.gap"), button("Mark as seen", seen)));
}
