// Alerts, outbreaks and the ledger.

import { get, remembered } from "./api.js";
import { ago, button, counted, empty, heading, isOn, pill, redraw, table, tag, toggle } from "./parts.js";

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

const filter = { agent: "", kind: "", outcome: "", limit: PAGE };
let verified;

async function verify() {
  verified = { ...(await get("ledger/verification")), time: new Date().toISOString() };
}

export async function ledgerPage(state) {
  const [{ records }] = await Promise.all([remembered("ledger", filter, state.revision), verified ?? verify()]);
  const field = (name) => tag("input", {
    type: "search", placeholder: `Any ${name}`, ariaLabel: name, value: filter[name],
    onchange: ({ target }) => {
      filter[name] = target.value.trim();
      target.blur();
      redraw();
    },
  });
  const row = (record) => [
    tag("span.quiet", { title: record.id }, record.id.split(":").at(-1)), ago(record.time), record.agent ?? "you", record.kind,
    pill(record.outcome, TONES[record.outcome]), [record.reason, record.excerpt && tag("p.quiet", record.excerpt)],
  ];
  return [
    heading("Ledger", "Every decision, in a signed chain."),
    tag("section.card", tag("h2", verified.intact ? pill("Intact", "good") : pill("Altered", "bad"),
      tag("span", verified.intact ? `${counted(verified.records, "record")} verified ` : `${verified.problem} · checked `, ago(verified.time)),
      tag("span.gap"), button("Verify again", verify))),
    tag("section", tag("div.tools", ["agent", "kind", "outcome"].map(field)),
      records.length ? table(["No.", "When", "Who", "Kind", "Outcome", "What"], records.map(row)) : tag("p.quiet", "No records."),
      records.length === filter.limit && tag("div.actions", button("Show older ones", () => void (filter.limit += PAGE)))),
  ];
}
