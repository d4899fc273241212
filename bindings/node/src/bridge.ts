/** Makes calls in Rust, where all the logic is. */

import * as errors from "./errors.js";

export type Handle = { readonly opaque: unique symbol };
type Text = string | Uint8Array;
type Answer = { failure?: keyof typeof errors; json: string; text: string; handle: Handle };
type Arguments = [on: Handle | undefined, request: string, text: Text, other: Handle | undefined];

/** A call, and how to read its answer. */
export interface Job<T> {
  on?: Handle;
  request: unknown;
  text?: Text;
  other?: Handle;
  read(result: any, text: string, handle: Handle): T;
}

const native: { call(...given: Arguments): Answer; callAsync(...given: Arguments): Promise<Answer> } = load();

function load() {
  const platform = `${process.platform}-${process.arch}`;
  try {
    return require(`./${platform}.node`);
  } catch (cause) {
    throw new errors.InoculateError(`this package was not built for ${platform}; run \`npm pack\` on that platform`, { cause });
  }
}

export function run<T>(job: Job<T>): T {
  return finish(job, native.call(...given(job)));
}

export async function runAsync<T>(job: Job<T>): Promise<T> {
  return finish(job, await native.callAsync(...given(job)));
}

/** `undefined` must not pass for a clean text. */
function required<T extends Text>(text: T): T {
  if (typeof text === "string" || text instanceof Uint8Array) return text;
  throw new TypeError(`the text must be a string, not ${text === null ? "null" : typeof text}`);
}

function given(job: Job<unknown>): Arguments {
  return [job.on, JSON.stringify(job.request), "text" in job ? required(job.text!) : "", job.other];
}

function finish<T>(job: Job<T>, { failure, json, text, handle }: Answer): T {
  if (failure) throw new errors[failure](text);
  return job.read(json && JSON.parse(json), text, handle);
}

export const result = (result: any) => result;
export const text = (_: unknown, text: string) => text;
export const nothing = () => {};

/** A tool's arguments and output may hold anything, and what matters is their text. */
export function plain(value: unknown, within: unknown[] = []): unknown {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null) return value ?? null;
  if (value instanceof Uint8Array || value instanceof ArrayBuffer) return new TextDecoder().decode(value);
  if (within.includes(value)) return null;
  const inner = (item: unknown) => plain(item, [...within, value]);
  if (Array.isArray(value) || value instanceof Set) return [...value].map(inner);
  if ("toJSON" in value && typeof value.toJSON === "function") return inner(value.toJSON());
  const fields = value instanceof Map ? [...value] : Object.entries(value);
  if (value instanceof Error) fields.push(["message", value.message]);
  return Object.fromEntries(fields.map(([key, item]) => [String(key), inner(item)]));
}
