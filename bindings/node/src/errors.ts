/** Why a call did not do its job. Each kind means "do not go ahead". */
export class InoculateError extends Error {
  override name = this.constructor.name;
}

/** The agent may not wake. */
export class Blocked extends InoculateError {}

/** The action is not permitted. The message is worded for the model. */
export class Denied extends InoculateError {}

/** The action waits for the owner. */
export class Held extends Denied {
  constructor(reason: string, readonly holdId?: number) {
    super(reason);
  }
}

/** A file, named text or hold could not be read, understood or changed. */
export class FileError extends InoculateError {}

/** The state folder, or the fleet's database, cannot be used. */
export class StateError extends InoculateError {}

/** What is stored has been altered or damaged. */
export class Damaged extends StateError {}

/** An argument is not as the call takes it. */
export class InvalidInput extends InoculateError {}
