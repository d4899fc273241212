/** What a piece of untrusted text is to the agent that reads it. */
export type Kind = "project-context" | "retrieved-context" | "skills-catalogue" | "agent-message" | "delegated-task" | "delegate-reply";

export type Severity = "low" | "medium" | "high";

/** Where untrusted text is from. */
export interface Source {
  source: string;
  kind?: Kind;
}

/** A flagged passage, which is `text.slice(start, end)`. Lines and columns count from 1. */
export interface Finding {
  rule: string;
  severity: Severity;
  start: number;
  end: number;
  line: number;
  column: number;
  message: string;
  help: string;
}

/** The parts of a system prompt, in the order in which they are joined. */
export interface PromptParts {
  /** Your program's own words, which are scanned and need no pin. */
  instructions?: string;
  /** Instructions and memory, relative to the workspace. */
  files?: readonly string[];
  /** Texts that you keep yourself, by name. */
  texts?: Readonly<Record<string, string>>;
  /** Text that nobody has approved. */
  context?: readonly (Source & { text: string })[];
}

/** A system prompt, with warnings for the owner. */
export interface Prompt {
  text: string;
  warnings: string[];
}

/** How to screen rows. Rows that are not strings are read as JSON, unless `text` says otherwise. */
export interface Screening<Row> extends Source {
  text?: (row: Row) => string;
}

/** Retrieved rows, sorted by whether they may reach the model. */
export interface Screened<Row> {
  kept: Row[];
  withheld: Row[];
  /** The kept rows' texts, each in a boundary. */
  context: string;
}

/** An event, as `inoculate check` takes it. */
export interface Event {
  agent: string;
  kind?: "send" | "receive" | "write" | "call" | "result" | "wake";
  text?: string;
  path?: string;
  before?: string;
  session?: string;
  parent?: string;
  resumed?: boolean;
  to?: string;
  from?: string;
  origin?: "owner" | "peer" | "tool" | "web";
  tool?: string;
  input?: unknown;
  output?: unknown;
  failed?: boolean;
  harness?: string;
  cwd?: string;
  subagent?: string;
}

/** An action that was kept for the owner. It changes `files`, or the named `text`, or neither. */
export interface Hold {
  id: number;
  kind: "hold" | "parked";
  status: "waiting" | "permitted" | "approved" | "rejected";
  repeats: number;
  time: string;
  workspace: string;
  agent: string;
  reason: string;
  sources: string[];
  record: string;
  files: string[];
  text: string | null;
  machine: string | null;
}

/** A change to a named text that the owner has approved, and that is yet to be stored. */
export interface ApprovedWrite {
  holdId: number;
  name: string;
  before: string | null;
  text: string;
}

/** The report of `inoculate audit --format json`. */
export interface Audit {
  files: { path: string; kind: string; loaded: string; harnesses: string[]; [more: string]: unknown }[];
  findings: { rule: string; severity: Severity; path: string; message: string; [more: string]: unknown }[];
  [more: string]: unknown;
}

/** The report of `inoculate verify --format json`. */
export interface Verification {
  passed: boolean;
  drift: { path: string; change: string; message: string; [more: string]: unknown }[];
  [more: string]: unknown;
}
