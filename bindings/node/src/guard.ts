import { type Handle, type Job, nothing, plain, result, run, runAsync } from "./bridge.js";
import { Conversation } from "./conversation.js";
import type { ApprovedWrite, Audit, Event, Hold, Verification } from "./values.js";
import { Verdict } from "./verdict.js";

export interface GuardOptions {
  /** Blocks on anything unapproved, whatever the config's mode. */
  strict?: boolean;
  /** The state folder, in place of `INOCULATE_HOME`. */
  state?: string;
}

/** A reason for approving text that has a high finding. */
type Force = { force?: string };

/**
 * Guards the agents of one workspace. Every call sees the latest approvals.
 * A method whose name ends in `Async` does the same as its twin, on a worker thread.
 */
export class Guard {
  readonly #on: Handle;

  constructor(workspace = ".", { strict = false, state }: GuardOptions = {}) {
    this.#on = run({ request: { open: { workspace, strict, state } }, read: (_, __, handle) => handle });
  }

  /** Starts an agent's context. With a `session`, what it takes in counts in every process, for a week. */
  conversation(agent: string, { session }: { session?: string } = {}): Conversation {
    const request = { conversation: { agent, session } };
    return run({ on: this.#on, request, read: (_, __, handle) => Conversation.of(agent, handle) });
  }

  /** Judges one event, as `inoculate check` does. */
  check(event: Event): Verdict {
    return run(this.#checking(event));
  }

  checkAsync(event: Event): Promise<Verdict> {
    return runAsync(this.#checking(event));
  }

  /** What agents load on waking, and what is wrong with it. */
  audit(): Audit {
    return run(this.#job("audit"));
  }

  auditAsync(): Promise<Audit> {
    return runAsync(this.#job("audit"));
  }

  /** Compares the files with their pins. */
  verify(): Verification {
    return run(this.#job("verify"));
  }

  verifyAsync(): Promise<Verification> {
    return runAsync(this.#job("verify"));
  }

  /** Approves these files, or all. Returns those whose pins changed. */
  pin(paths: readonly string[] = [], { force }: Force = {}): string[] {
    return run(this.#job({ pin: { paths, force } }));
  }

  /** Approves a text that you keep yourself, as in a database row. From then on it is the owner's. */
  pinText(name: string, text: string, { force }: Force = {}): void {
    run({ on: this.#on, request: { pin_text: { name, force } }, text, read: nothing });
  }

  /** Makes a named text memory again. */
  unpinText(name: string): void {
    run(this.#job({ unpin_text: name }));
  }

  /** A named text as it was last pinned. */
  pinnedText(name: string): string | undefined {
    return run(this.#job<string | null>({ pinned_text: name })) ?? undefined;
  }

  /** What waits for the owner, oldest first. With `all`, also what has been decided. */
  holds({ all = false } = {}): Hold[] {
    return run(this.#job({ holds: { all } }));
  }

  /** As `inoculate review approve`. A change to a named text then shows in {@link approvedWrites}. */
  approve(id: number, { force }: Force = {}): void {
    run(this.#job({ approve: { id, force } }));
  }

  /** Takes a hold off the list. It is still kept. */
  reject(id: number): void {
    run(this.#job({ reject: id }));
  }

  /** Approved changes to named texts. Store each, and then call {@link confirmWrite}. */
  approvedWrites(): ApprovedWrite[] {
    const writes = run(this.#job<(Omit<ApprovedWrite, "holdId"> & { hold_id: number })[]>("approved_writes"));
    return writes.map(({ hold_id, ...write }) => ({ holdId: hold_id, ...write }));
  }

  /** Notes that an approved write has been stored, and moves the text's pin if it has one. */
  confirmWrite(holdId: number): void {
    run(this.#job({ confirm_write: holdId }));
  }

  /** Closes its database connections, until they are next needed. */
  close(): void {
    run(this.#job("close"));
  }

  #job<T>(request: unknown): Job<T> {
    return { on: this.#on, request, read: result };
  }

  #checking({ text, input, output, ...rest }: Event): Job<Verdict> {
    const event = { ...rest, text: text === undefined ? text : null, input: plain(input), output: plain(output) };
    return { on: this.#on, request: { check: event }, text: text ?? "", read: Verdict.read };
  }
}
