// Signs the owner in, keeps the data fresh, and shows one page.

import { agentsPage } from "./agents.js";
import { get, remembered, token } from "./api.js";
import { holdsPage } from "./holds.js";
import { attention, overviewPage, total } from "./overview.js";
import { link, setHome, tag, toast } from "./parts.js";
import { alertsPage, alertTitle, ledgerPage, outbreaksPage } from "./records.js";

const POLL = 1500;
// Files change without the server hearing of it.
const FILES_FRESH = 15_000;
const PAGES = {
  overview: ["Overview", overviewPage], holds: ["Holds", holdsPage], agents: ["Agents", agentsPage],
  alerts: ["Alerts", alertsPage], outbreaks: ["Outbreaks", outbreaksPage], ledger: ["Ledger", ledgerPage],
};

let turn = 0;
let knownAlerts;

// Leaves alone what has not changed, and so keeps its scroll position, selection and typing.
function show(id, ...content) {
  const mend = (old, fresh) => {
    const children = [...fresh.children];
    children.forEach((child, at) => {
      const there = old.children[at];
      if (!there) old.append(child);
      else if (there.isEqualNode(child)) return;
      else if (there.matches("div.columns, div.columns > div") && there.cloneNode().isEqualNode(child.cloneNode())) mend(there, child);
      else if (!(there.id && there.id === child.id && there.querySelector("input:focus"))) there.replaceWith(child);
    });
    [...old.children].slice(children.length).forEach((extra) => extra.remove());
  };
  mend(document.getElementById(id), tag("div", content));
}

async function load() {
  const status = await get("status");
  setHome(status.home);
  const filesStamp = Math.floor(Date.now() / FILES_FRESH);
  const [{ holds }, { alerts }, { prompts }, { workspaces }] = await Promise.all([
    ...["holds", "alerts", "system-prompts"].map((path) => remembered(path, {}, status.revision)),
    remembered("workspaces", {}, filesStamp),
  ]);
  const strainsStamp = [Math.floor(filesStamp / 4), alerts[0]?.id, holds.length].join();
  const { strains } = await remembered("strains", {}, strainsStamp);
  return { ...status, holds, alerts, prompts, workspaces, strains, filesStamp, strainsStamp };
}

function announce(alerts) {
  const fresh = alerts.filter((alert) => knownAlerts?.has(alert.id) === false);
  fresh.slice(0, 2).forEach((alert) => toast(`${alertTitle(alert)}: ${alert.agent}`, "bad"));
  knownAlerts = new Set(alerts.map((alert) => alert.id));
}

function signIn(problem) {
  const field = tag("input", { type: "password", required: true, ariaLabel: "Owner token", placeholder: "ino_owner_…", autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    token.set(field.value.trim().replace(/[^!-~]/g, "?"));
    draw();
  };
  show("pages");
  show("server");
  show("page", tag("section.sign-in", tag("h1", "Sign in"),
    tag("p", "Run ", tag("code", "inoculate serve token --owner"), " where the server runs, and paste the token here."),
    tag("form", { onsubmit }, field, tag("button.primary", "Open the console")), problem && tag("p.problem", { role: "alert" }, problem)));
}

async function draw() {
  const mine = ++turn;
  const given = location.hash.match(/^#token=(\w+)/);
  if (given) {
    token.set(given[1]);
    history.replaceState(null, "", "#overview");
  }
  if (!token.get()) return signIn();
  const name = Object.hasOwn(PAGES, location.hash.slice(1)) ? location.hash.slice(1) : "overview";
  try {
    const state = await load();
    const content = await PAGES[name][1](state);
    if (mine !== turn) return;
    const needs = attention(state);
    const badges = { overview: total(needs), holds: needs.holds.length, outbreaks: needs.strains.length };
    document.title = `${badges.overview ? `(${badges.overview}) ` : ""}${PAGES[name][0]} · Inoculate`;
    show("pages", Object.entries(PAGES).map(([page, [title]]) =>
      link(page, page === name && { ariaCurrent: "page" }, title, badges[page] > 0 && tag("span.badge", badges[page]))));
    const signOut = () => {
      token.forget();
      draw();
    };
    show("server", tag("p.live", `Live · ${state.mode}`), tag("p", `Version ${state.version}`), tag("button", { onclick: signOut }, "Sign out"));
    if (!document.activeElement?.matches("input[type=search]")) show("page", content);
    announce(state.alerts);
  } catch (error) {
    if (error.status === 401 || error.status === 403) {
      token.forget();
      return signIn("That is not the owner's token.");
    }
    show("server", tag("p.lost", error.status ? "Cannot read the state" : "The server does not answer"));
    if (error.status) show("page", tag("section.empty", tag("h2", "This page cannot be shown"), tag("p.problem", error.message)));
  }
}

async function poll() {
  if (token.get()) await draw();
  setTimeout(poll, POLL);
}

addEventListener("hashchange", () => {
  show("toasts");
  draw();
});
addEventListener("redraw", draw);
draw().then(() => setTimeout(poll, POLL));
