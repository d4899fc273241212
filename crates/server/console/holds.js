// Held actions and parked notes.

import { post, remembered } from "./api.js";
import { ago, button, counted, diff, empty, heading, isOn, pill, revealer, search, searched, short, tag, toggle } from "./parts.js";

const SHOWN = 30;
const TONES = { waiting: "warn", permitted: "good", approved: "good", rejected: "plain" };

let wanted = SHOWN;

export const isFlagged = (hold) => /(adds|added|passes on) a likely mind virus/.test(hold.reason);

export async function holdsPage(state) {
  const all = isOn("decided holds");
  const { holds } = all ? await remembered("holds", { all }, state.revision) : state;
  const words = searched("holds").toLowerCase();
  const found = holds.filter((hold) => `${hold.agent} ${hold.reason} ${hold.kind} ${hold.status} ${hold.machine ?? ""}`.toLowerCase().includes(words));
  // Waiting ones come oldest first, so that nothing moves under the pointer.
  const shown = (all ? found : found.toReversed()).slice(0, wanted);
  const waiting = shown.filter((hold) => hold.status === "waiting");
  const parked = waiting.filter((hold) => hold.kind === "parked");
  const decide = (list, verb, done) => async () => {
    await list.reduce((earlier, hold) => earlier.then(() => post(`holds/${hold.id}/${verb}`)), Promise.resolve());
    return done;
  };
  return [
    heading("Holds", `Actions that were not carried out, kept whole for you. The ${all ? "newest" : "oldest"} is first.`,
      toggle("decided holds", "Show decided ones too", "Show only waiting ones"), search("holds", "Agent, file or “mind virus”"),
      parked.length > 1 && button(`Approve ${counted(parked.length, "parked note")}`, decide(parked, "approve", "The notes are in memory now.")),
      waiting.length > 1 && button(`Reject these ${waiting.length}`, decide(waiting, "reject", "Rejected. They are still kept."))),
    shown.length ? await holdCards(shown, state) : empty(words ? "Nothing matches" : "Nothing is waiting", "An action that needs your decision will appear here."),
    found.length > shown.length && tag("div.actions", button(`Show more of the other ${found.length - shown.length}`, () => void (wanted += SHOWN))),
  ];
}

export async function holdCards(holds, state) {
  const whole = ({ id }) => remembered(`holds/${id}`, { reveal: isOn(`hold ${id}`) }, state.revision);
  return (await Promise.all(holds.map(whole))).map(card);
}

function card(hold) {
  const lines = [...hold.changes.flatMap((change) => change.lines), ...(hold.call ?? [])];
  const flagged = isFlagged(hold);
  const reason = flagged && !hold.call &&
    tag("input", { placeholder: "Why approve flagged text?", ariaLabel: "Your reason, for the ledger" });
  const approve = async () => {
    if (reason && !reason.value.trim()) throw new Error("This adds flagged text, so give a reason first. It goes into the ledger.");
    const { written } = await post(`holds/${hold.id}/approve`, { force_reason: reason ? reason.value : null });
    if (hold.text) return "The program that keeps this text may now store it.";
    if (hold.machine && !hold.call) return `${hold.machine} will carry it out.`;
    return written.length ? `Wrote ${written.map(short).join(", ")}.` : "The same call may now go through once. Ask the agent to try again.";
  };
  const reject = () => post(`holds/${hold.id}/reject`).then(() => `Rejected hold ${hold.id}. It is still kept.`);
  const isWaiting = hold.status === "waiting";
  const kind = hold.kind === "parked" ? pill("Parked note") : pill("Held", flagged ? "bad" : "warn");
  return tag("section.card", { id: `hold-${hold.id}` },
    tag("h2", isWaiting ? kind : pill(hold.status, TONES[hold.status]), tag("span", tag("b", hold.agent), ` ${hold.reason}`)),
    tag("p.quiet", `Hold ${hold.id} · `, ago(hold.time), ` · ${short(hold.workspace)}`, hold.machine && ` on ${hold.machine}`, hold.repeats > 0 && ` · tried ${hold.repeats + 1} times`),
    hold.sources.length > 0 && tag("ul.sources", hold.sources.map((source) => tag("li", source))),
    hold.changes.map((change) => diff(short(change.path), change.lines)),
    hold.call && diff("Approving lets this call through once", hold.call),
    tag("div.actions", revealer(`hold ${hold.id}`, lines), tag("span.gap"),
      (isWaiting || hold.status === "rejected") && (hold.overtaken
        ? tag("p.quiet", "The file has changed since, so this can only be added by hand.")
        : [reason, button("Approve", approve, flagged ? "plain" : "primary")]),
      (isWaiting || hold.status === "permitted") && button("Reject", reject, flagged ? "primary" : "plain")));
}
