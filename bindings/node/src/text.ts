/** The calls that need no guard. */

import { type Job, result, run, runAsync, text as readText } from "./bridge.js";
import type { Finding, Source } from "./values.js";

/** A few sentences for every agent's prompt, which tell it what a mind virus is and what to do. */
export const WARNING: string = run({ request: "warning", read: readText });

/** Looks for self-propagating and hidden text. Bytes are read as a file's are. */
export function scan(text: string | Uint8Array): Finding[] {
  return run(scanning(text));
}

/** {@link scan} on a worker thread, for long texts. */
export function scanAsync(text: string | Uint8Array): Promise<Finding[]> {
  return runAsync(scanning(text));
}

/** Labels text as untrusted data, in a boundary that it cannot imitate. It is not scanned. */
export function wrap(text: string, { source, kind = "retrieved-context" }: Source): string {
  return run({ request: { wrap: { kind, source } }, text, read: readText });
}

function scanning(text: string | Uint8Array): Job<Finding[]> {
  return { request: { scan: typeof text === "string" ? "utf16" : "bytes" }, text, read: result };
}
