/** Keeps self-propagating instructions ("mind viruses") out of AI agents' memory. */

export { Conversation, type Delegation } from "./conversation.js";
export { Blocked, Damaged, Denied, FileError, Held, InoculateError, InvalidInput, StateError } from "./errors.js";
export { Guard, type GuardOptions } from "./guard.js";
export { WARNING, scan, scanAsync, wrap } from "./text.js";
export { Verdict } from "./verdict.js";
export type * from "./values.js";
