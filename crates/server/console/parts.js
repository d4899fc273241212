// What the pages are made of. Text from agents only ever becomes text nodes.

import { forgetAnswers } from "./api.js";

// `name` is a tag with classes, such as "p.quiet". Plain objects among the children set properties.
export function tag(name, ...children) {
  const [kind, ...classes] = name.split(".");
  const element = document.createElement(kind);
  element.classList.add(...classes);
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) element.append(child);
    else if (typeof child === "string" || typeof child === "number") element.append(visible(`${child}`));
    else if (child) Object.assign(element, child);
  }
  return element;
}

// Control characters and direction marks could make one name look like another.
const visible = (text) => text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (mark) => (mark === "\n" ? mark : "\ufffd"));

let home;

export const setHome = (path) => (home = path);

export const short = (path) => (home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const pill = (text, tone = "plain") => tag(`span.pill.${tone}`, text);

export const link = (page, ...children) => tag("a", { href: `#${page}` }, children);

export const heading = (title, about, ...tools) =>
  tag("header", tag("div", tag("h1", title), tag("p.quiet", about)), tag("div.tools", tools));

export const empty = (title, advice) => tag("section.empty", tag("h2", title), tag("p.quiet", advice));

export const table = (heads, rows) =>
  tag("div.scrolls", tag("table",
    tag("thead", tag("tr", heads.map((head) => tag("th", head)))),
    tag("tbody", rows.map((cells) => tag("tr", cells.map((cell) => tag("td", cell)))))));

export function ago(time) {
  const minutes = Math.floor((Date.now() - new Date(time)) / 60_000);
  const [count, unit] = minutes < 60 ? [minutes, "minute"] : minutes < 2880 ? [minutes / 60, "hour"] : [minutes / 1440, "day"];
  const words = minutes < 1 ? "just now" : `${counted(Math.floor(count), unit)} ago`;
  return tag("time", { dateTime: time, title: new Date(time).toLocaleString() }, words);
}

const SIGNS = { "+": "added", "-": "removed", "@": "hunk", " ": "same" };
const LINES_SHOWN = 2000;

export function diff(title, lines) {
  const row = ({ sign, text, flagged }) =>
    tag(`div.${SIGNS[sign]}`, tag("span.sign", sign === "@" ? "" : sign),
      tag("span", flagged ? [`«${text}…» `, pill(`flagged as ${flagged}`, "bad")] : text));
  const more = lines.length - LINES_SHOWN;
  return tag("div.diff", tag("div.title", title),
    tag("div.lines", { tabIndex: 0 }, lines.slice(0, LINES_SHOWN).map(row)),
    more > 0 && tag("div.title", `${counted(more, "more line")} not shown here`));
}

export function toast(message, tone = "good") {
  const note = tag(`div.toast.${tone}`, message.replaceAll("`", ""));
  const place = document.getElementById("toasts");
  place.replaceChildren(...[...place.children].slice(-2), note);
  setTimeout(() => note.remove(), tone === "good" ? 5000 : 10_000);
}

export const redraw = () => dispatchEvent(new Event("redraw"));

// What `act` returns is shown to the owner.
export function button(label, act, style = "plain") {
  const onclick = async ({ currentTarget }) => {
    currentTarget.disabled = true;
    try {
      const message = await act();
      if (message) {
        toast(message);
        forgetAnswers();
      }
    } catch (error) {
      toast(error.message, "bad");
    }
    currentTarget.disabled = false;
    redraw();
  };
  return tag(`button.${style}`, { type: "button", onclick }, label);
}

const switchedOn = new Set();

export const isOn = (name) => switchedOn.has(name);

export const toggle = (name, off, on) =>
  button(isOn(name) ? on : off, () => void (switchedOn.delete(name) || switchedOn.add(name)), "subtle");

const searches = new Map();

export const searched = (name) => searches.get(name) ?? "";

export function search(name, placeholder, suggestions = []) {
  const onchange = ({ target }) => {
    searches.set(name, target.value.trim());
    target.blur();
    redraw();
  };
  const field = tag("input", { type: "search", placeholder, ariaLabel: placeholder, defaultValue: searched(name), onchange });
  field.setAttribute("list", `${name}-values`);
  return [field, tag("datalist", { id: `${name}-values` }, [...new Set(suggestions)].filter(Boolean).map((value) => tag("option", value)))];
}

// A name of any length, in a table.
export const clipped = (text) => tag("span.clipped", { title: text }, text);

const hasFlags = (lines) => lines.some((line) => line.flagged || line.text.includes("[redacted]"));

export const revealer = (name, lines) => (isOn(name) || hasFlags(lines)) && toggle(name, "Reveal hidden text", "Hide it again");
