// Held actions and parked notes.

import { post, remembered } from "./api.js";
import { ago, button, counted, diff, empty, heading, isOn, pill, revealer, short, tag, toggle } from "./parts.js";

const SHOWN = 30;
const TONES = { waiting: "warn", permitted: "good", approved: "good", rejected: "plain" };

export async function holdsPage(state) {
  const all = isOn("decided holds");
  const { holds } = all ? await remembered("holds", { all }, state.revision) : state;
  // New ones come last, so that nothing moves under the pointer.
  const cards = await holdCards(all ? holds : holds.toReversed(), SHOWN, state);
  const parked = state.holds.filter((hold) => hold.kind === "parked");
  const approveParked = async () => {
    await parked.reduceRight((earlier, hold) => earlier.then(() => post(`holds/${hold.id}/approve`)), Promise.resolve());
    return `Added ${counted(parked.length, "note")} to memory.`;
  };
  return [
    heading("Holds", "Actions that were not carried out, kept whole for you.",
      toggle("decided holds", "Show decided ones too", "Show only waiting ones"),
      parked.length > 1 && holds.length <= SHOWN && button(`Approve ${counted(parked.length, "parked note")}`, approveParked)),
    cards.length ? cards : empty("Nothing is waiting", "An action that needs your decision will appear here."),
  ];
}

export async function holdCards(holds, most, state) {
  const whole = ({ id }) => remembered(`holds/${id}`, { reveal: isOn(`hold ${id}`) }, state.revision);
  const cards = (await Promise.all(holds.slice(0, most).map(whole))).map(card);
  return holds.length > most ? [...cards, tag("p.quiet", `And ${holds.length - most} more.`)] : cards;
}

function card(hold) {
  const lines = [...hold.changes.flatMap((change) => change.lines), ...(hold.call ?? [])];
  const isFlagged = /(adds|added|passes on) a likely mind virus/.test(hold.reason);
  const reason = isFlagged && !hold.call &&
    tag("input", { placeholder: "Why approve flagged text?", ariaLabel: "Your reason, for the ledger" });
  const approve = async () => {
    if (reason && !reason.value.trim()) throw new Error("This adds flagged text, so give a reason first. It goes into the ledger.");
    const { written } = await post(`holds/${hold.id}/approve`, { force_reason: reason ? reason.value : null });
    return written.length ? `Wrote ${written.map(short).join(", ")}.` : "The same call may now go through once. Ask the agent to try again.";
  };
  const reject = () => post(`holds/${hold.id}/reject`).then(() => `Rejected hold ${hold.id}. It is still kept.`);
  const isWaiting = hold.status === "waiting";
  const kind = hold.kind === "parked" ? pill("Parked note") : pill("Held", isFlagged ? "bad" : "warn");
  return tag("section.card", { id: `hold-${hold.id}` },
    tag("h2", isWaiting ? kind : pill(hold.status, TONES[hold.status]), tag("span", tag("b", hold.agent), ` ${hold.reason}`)),
    tag("p.quiet", `Hold ${hold.id} · `, ago(hold.time), ` · ${short(hold.workspace)}`, hold.repeats > 0 && ` · tried ${hold.repeats + 1} times`),
    hold.sources.length > 0 && tag("ul.sources", hold.sources.map((source) => tag("li", source))),
    hold.changes.map((change) => diff(short(change.path), change.lines)),
    hold.call && diff("Approving lets this call through once", hold.call),
    tag("div.actions", revealer(`hold ${hold.id}`, lines), tag("span.gap"),
      (isWaiting || hold.status === "rejected") && [reason, button("Approve", approve, isFlagged ? "plain" : "primary")],
      (isWaiting || hold.status === "permitted") && button("Reject", reject, isFlagged ? "primary" : "plain")));
}
