// Alerts, outbreaks and the ledger.

import { get, remembered } from "./api.js";
import { ago, button, clipped, counted, empty, heading, isOn, pill, search, searched, table, tag, toggle } from "./parts.js";

const TONES = { alert: "bad", flag: "bad", deny: "bad", hold: "warn", warn: "warn", park: "info", approved: "good", permitted: "good" };
const TITLES = { arrival: "Flagged text arrived", replicator: "Flagged text in a prompt", propagation: "Passing on", "viral-persona": "Viral persona" };
const PAGE = 100;

export const alertTitle = (alert) => TITLES[alert.kind] ?? alert.kind;

export const alertItem = (alert) =>
  tag("li", tag("div", pill(alertTitle(alert), alert.outcome === "alert" ? "bad" : "warn"), tag("b", alert.agent), tag("span.gap"), ago(alert.time)),
    tag("p", alert.reason), alert.excerpt && tag("p.quiet", { title: "Flagged text, quoted as evidence" }, alert.excerpt));

export const alertsPage = (state) => [
  heading("Alerts", "Flagged text that reached an agent, and signs that a text is being passed on. The newest is first."),
  state.alerts.length
    ? tag("section", tag("ul.feed", state.alerts.map(alertItem)))
    : empty("No alerts", "They appear here as they are raised."),
];

export async function outbreaksPage(state) {
  const { html, strains } = await remembered("strains", { html: true, reveal: isOn("strains") }, state.strainsStamp);
  return [
    heading("Outbreaks", "Each strain in the ledger and your workspaces: where it started, and who carries it.",
      strains.length > 0 && toggle("strains", "Reveal hidden text", "Hide it again")),
    // The server draws and escapes this, as it does for `inoculate trace --format html`.
    strains.length ? tag("div.strains", { innerHTML: html }) : empty("No strains", "Nothing is known to be going from agent to agent."),
  ];
}

const FILTERS = ["agent", "kind", "outcome"];
let limit = PAGE;
let verified;

async function verify() {
  verified = { ...(await get("ledger/verification")), time: new Date().toISOString() };
}

export async function ledgerPage(state) {
  const filter = { ...Object.fromEntries(FILTERS.map((name) => [name, searched(name)])), limit };
  const [{ records }] = await Promise.all([remembered("ledger", filter, state.revision), verified ?? verify()]);
  const field = (name) => search(name, `Exact ${name}`, records.map((record) => record[name]));
  const row = (record) => [
    tag("span.quiet", { title: record.id }, record.id.split(":").at(-1)), ago(record.time), 
    record.kind === "drift" ? "unknown" : clipped(record.agent ?? "you"), record.kind,
    pill(record.outcome, TONES[record.outcome]), [record.reason, record.excerpt && tag("p.quiet", record.excerpt)],
  ];
  return [
    heading("Ledger", "Every decision, in a signed chain."),
    tag("section.card", tag("h2", verified.intact ? pill("Intact", "good") : pill("Altered", "bad"),
      tag("span", verified.intact ? `${counted(verified.records, "record")} verified ` : `${verified.problem} · checked `, ago(verified.time)),
      tag("span.gap"), button("Verify again", verify))),
    tag("section", tag("div.tools", FILTERS.map(field)),
      records.length ? table(["No.", "When", "Who", "Kind", "Outcome", "What"], records.map(row)) : tag("p.quiet", "No records."),
      records.length === limit && tag("div.actions", button("Show older ones", () => void (limit += PAGE)))),
  ];
}
