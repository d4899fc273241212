import { Denied, Held } from "./errors.js";

/** Whether an action goes ahead. */
export class Verdict {
  readonly decision: "allow" | "hold" | "deny";
  readonly allowed: boolean;
  /** For the model if the action may not go ahead, and otherwise for the owner. */
  readonly reason: string;
  /** For the model, beside what it gets anyway. */
  readonly notice: string | undefined;
  readonly holdId: number | undefined;

  private constructor(given: Pick<Verdict, "decision" | "reason" | "notice"> & { hold_id?: number }) {
    this.decision = given.decision;
    this.allowed = given.decision === "allow";
    this.reason = given.reason;
    this.notice = given.notice;
    this.holdId = given.hold_id;
  }

  /** @internal */
  static read(this: void, given: any): Verdict {
    return new Verdict(given);
  }

  /** Throws `Held` or `Denied`, unless the action may go ahead. */
  require(): void {
    if (!this.allowed) throw this.decision === "hold" ? new Held(this.reason, this.holdId) : new Denied(this.reason);
  }
}
