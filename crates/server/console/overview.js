// What needs attention now.

import { driftCard, isUnguarded, promptCards } from "./agents.js";
import { holdCards, isFlagged } from "./holds.js";
import { counted, empty, heading, link, pill, tag } from "./parts.js";
import { alertItem } from "./records.js";

const DAY = 86_400_000;

// Parked notes never call for attention, and a strain does only while it sits in a file or is recent.
export function attention(state) {
  const isLive = (strain) => strain.files.length > 0 || strain.cases.some((one) => Date.now() - new Date(one.time) < DAY);
  return {
    holds: state.holds.filter((hold) => hold.kind === "hold").toReversed(),
    strains: state.strains.filter((strain) => strain.files.length > 0 || (strain.verdict === "spreading" && isLive(strain))),
    drifted: state.workspaces.filter((workspace) => workspace.drift?.length > 0 || workspace.alerts?.length > 0),
    prompts: state.prompts,
    unguarded: state.agents.filter(isUnguarded),
  };
}

export const total = (needs) => Object.values(needs).reduce((sum, list) => sum + list.length, 0);

export async function overviewPage(state) {
  const needs = attention(state);
  const recent = state.alerts.filter((alert) => Date.now() - new Date(alert.time) < DAY);
  const parked = state.holds.length - needs.holds.length;
  const spreading = state.strains.filter((strain) => strain.verdict === "spreading").length;
  const checked = state.agents.reduce((sum, agent) => sum + agent.checked, 0);
  const tile = (page, name, count, detail, tone) =>
    tag(`a.tile.${count > 0 ? tone : "plain"}`, { href: `#${page}` }, tag("span.quiet", name), tag("strong", count), tag("span.quiet", detail));
  const count = total(needs);
  return [
    heading(count ? `${counted(count, "thing")} ${count === 1 ? "needs" : "need"} your attention` : "All quiet",
      `Guarding in ${state.mode} mode.`),
    tag("div.tiles",
      tile("holds", "Waiting for you", needs.holds.length, `and ${counted(parked, "parked note")}`, "warn"),
      tile("outbreaks", "Spreading", spreading, `of ${counted(state.strains.length, "known strain")}`, "bad"),
      tile("alerts", "Alerts", recent.length, recent.length === 100 ? "or more in 24 hours" : "in the last 24 hours", "bad"),
      tile("agents", "Agents since the start", state.agents.length, `${counted(checked, "request")} checked`, "plain")),
    tag("div.columns",
      tag("div",
        needs.strains.slice(0, 3).map(strainCard),
        await holdCards(needs.holds.toSorted((one, other) => isFlagged(other) - isFlagged(one)).slice(0, 3), state),
        needs.holds.length > 3 && tag("p.more", link("holds", `All ${needs.holds.length} holds`)),
        await promptCards(needs.prompts.slice(0, 5), state),
        needs.drifted.slice(0, 5).map(driftCard), needs.unguarded.slice(0, 5).map(unguardedCard),
        count === 0 && (state.agents.length
          ? empty("Nothing needs you", "Held actions, changed prompts and outbreaks will appear here.")
          : empty("No agent has used the proxy since it started", `Give yours ${location.origin}/agents/NAME in place of its provider's address.`))),
      tag("section", tag("h2.small", "Latest alerts", tag("span.gap"), link("alerts", "All")),
        state.alerts.length ? tag("ul.feed", state.alerts.slice(0, 6).map(alertItem)) : tag("p.quiet", "None so far."))),
  ];
}

const strainCard = (strain) =>
  tag("section.card",
    tag("h2", pill(strain.verdict === "spreading" ? "Spreading" : "In a file", "bad"), tag("span", `Strain ${strain.id}, from `, tag("b", strain.source))),
    tag("p.quiet", [counted(strain.hops, "hop"), counted(strain.agents.length, "carrier"), `${strain.exposed.length} exposed but clean`,
      strain.files.length > 0 && `in ${counted(strain.files.length, "file")}`].filter(Boolean).join(" · ")),
    tag("div.actions", tag("p.quiet", tag("code", `inoculate clean ${strain.id}`), " removes it, and holds it when it returns."), tag("span.gap"), link("outbreaks", "See the graph")));

const unguardedCard = (agent) =>
  tag("section.card", tag("h2", pill("Not guarded", "warn"), tag("span", "No request of ", tag("b", agent.name), "'s has been checked")),
    tag("p.quiet", `${counted(agent.unread, "post")} passed unread. Have it use Chat Completions, Responses, Anthropic Messages or Gemini.`));
