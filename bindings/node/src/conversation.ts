import { type Handle, type Job, nothing, plain, result, run, runAsync, text as readText } from "./bridge.js";
import type { Prompt, PromptParts, Screened, Screening, Source } from "./values.js";
import { Verdict } from "./verdict.js";

/** A delegate's own conversation, and its task, wrapped, to be its first message. */
export interface Delegation {
  delegate: Conversation;
  task: string;
}

/**
 * One agent's context, from `Guard.conversation`. What it takes in bears on what it may then store.
 * A method whose name ends in `Async` does the same as its twin, on a worker thread.
 */
export class Conversation {
  readonly #on: Handle;

  private constructor(readonly agent: string, on: Handle) {
    this.#on = on;
  }

  /** @internal */
  static of(agent: string, on: Handle): Conversation {
    return new Conversation(agent, on);
  }

  /** Checks the parts, and joins them with the warning. Throws `Blocked` if the agent may not wake. */
  prompt(parts: PromptParts = {}): Prompt {
    return run(this.#prompting(parts));
  }

  promptAsync(parts: PromptParts = {}): Promise<Prompt> {
    return runAsync(this.#prompting(parts));
  }

  /** Wraps arriving text for the model. A replicator is recorded, and delivered with a notice. */
  receive(text: string, from: Source): string {
    return run(this.#receiving(text, from));
  }

  receiveAsync(text: string, from: Source): Promise<string> {
    return runAsync(this.#receiving(text, from));
  }

  /** Sets aside the rows that hold a replicator, and records them. */
  screen<Row>(rows: Iterable<Row>, how: Screening<Row>): Screened<Row> {
    return run(this.#screening([...rows], how));
  }

  screenAsync<Row>(rows: Iterable<Row>, how: Screening<Row>): Promise<Screened<Row>> {
    return runAsync(this.#screening([...rows], how));
  }

  /** Hands a task to another agent. Throws `Denied` if that is not permitted, or the task is a replicator. */
  delegate(to: string, task: string): Delegation {
    return run(this.#delegating(to, task));
  }

  delegateAsync(to: string, task: string): Promise<Delegation> {
    return runAsync(this.#delegating(to, task));
  }

  /** Wraps a delegate's answer for this agent. */
  receiveReply(delegate: Conversation, text: string): string {
    return run({ on: this.#on, request: "receive_reply", text, other: delegate.#on, read: readText });
  }

  receiveReplyAsync(delegate: Conversation, text: string): Promise<string> {
    return runAsync({ on: this.#on, request: "receive_reply", text, other: delegate.#on, read: readText });
  }

  /** Takes in a message that reaches the model unwrapped, from `sender` or else the owner. */
  checkMessage(text: string, { sender }: { sender?: string } = {}): Verdict {
    return run(this.#judging({ check_message: sender ?? null }, text));
  }

  checkMessageAsync(text: string, { sender }: { sender?: string } = {}): Promise<Verdict> {
    return runAsync(this.#judging({ check_message: sender ?? null }, text));
  }

  /** Before writing a file, with the whole of its new text. */
  checkWrite(path: string, text: string): Verdict {
    return run(this.#judging({ check_write: path }, text));
  }

  checkWriteAsync(path: string, text: string): Promise<Verdict> {
    return runAsync(this.#judging({ check_write: path }, text));
  }

  /** Before storing a named text, such as a row of memory. */
  checkUpdate(name: string, text: string, { before }: { before?: string } = {}): Verdict {
    return run(this.#judging({ check_update: { name, before } }, text));
  }

  checkUpdateAsync(name: string, text: string, { before }: { before?: string } = {}): Promise<Verdict> {
    return runAsync(this.#judging({ check_update: { name, before } }, text));
  }

  /** Before sending a message. */
  checkSend(text: string, { to }: { to?: string } = {}): Verdict {
    return run(this.#judging({ check_send: to ?? null }, text));
  }

  checkSendAsync(text: string, { to }: { to?: string } = {}): Promise<Verdict> {
    return runAsync(this.#judging({ check_send: to ?? null }, text));
  }

  /** Before a tool call. */
  checkCall(tool: string, input: unknown): Verdict {
    return run(this.#judging({ check_call: { tool, input: plain(input) } }, ""));
  }

  checkCallAsync(tool: string, input: unknown): Promise<Verdict> {
    return runAsync(this.#judging({ check_call: { tool, input: plain(input) } }, ""));
  }

  /** After it. Give the model the verdict's notice with the output. */
  checkResult(tool: string, input: unknown, output: unknown): Verdict {
    return run(this.#finished("check_result", tool, input, output));
  }

  checkResultAsync(tool: string, input: unknown, output: unknown): Promise<Verdict> {
    return runAsync(this.#finished("check_result", tool, input, output));
  }

  /** Takes in the output of an earlier call, which is in the history that the agent starts with. */
  recall(tool: string, input: unknown, output: unknown): void {
    run({ ...this.#finished("recall", tool, input, output), read: nothing });
  }

  /** Gives the conversation itself to another agent, which keeps its own tools. Throws as `delegate` does. */
  handOff(to: string, note = ""): Conversation {
    return run({ on: this.#on, request: { hand_off: to }, text: note, read: (_, __, on) => new Conversation(to, on) });
  }

  /** Those that are on this agent's list, and on every caller's. */
  permittedTools(tools: Iterable<string>): string[] {
    return run({ on: this.#on, request: { permitted_tools: [...tools] }, read: result });
  }

  #prompting({ instructions = "", files = [], texts = {}, context = [] }: PromptParts): Job<Prompt> {
    const wrapped = context.map(({ kind = "project-context", source, text }) => ({ kind, source, text }));
    const request = { prompt: { files, texts: Object.entries(texts), context: wrapped } };
    return { on: this.#on, request, text: instructions, read: (warnings, text) => ({ text, warnings }) };
  }

  #receiving(text: string, { source, kind = "retrieved-context" }: Source): Job<string> {
    return { on: this.#on, request: { receive: { kind, source } }, text, read: readText };
  }

  #screening<Row>(rows: Row[], { source, kind = "retrieved-context", text = asText }: Screening<Row>): Job<Screened<Row>> {
    const read = (places: number[], context: string) => {
      const withheld = new Set(places);
      return { kept: rows.filter((_, at) => !withheld.has(at)), withheld: places.map((at) => rows[at]!), context };
    };
    return { on: this.#on, request: { screen: { kind, source, rows: rows.map((row) => text(row)) } }, read };
  }

  #delegating(to: string, text: string): Job<Delegation> {
    const read = (_: unknown, task: string, on: Handle) => ({ delegate: new Conversation(to, on), task });
    return { on: this.#on, request: { delegate: to }, text, read };
  }

  #finished(name: string, tool: string, input: unknown, output: unknown): Job<Verdict> {
    const [text, value] = typeof output === "string" ? [output, null] : ["", output];
    return this.#judging({ [name]: { tool, input: plain(input), output: plain(value) } }, text);
  }

  #judging(request: unknown, text: string): Job<Verdict> {
    return { on: this.#on, request, text, read: Verdict.read };
  }
}

function asText(row: unknown): string {
  return typeof row === "string" ? row : JSON.stringify(plain(row));
}
