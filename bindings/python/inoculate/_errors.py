"""Why a call did not do its job. Each of these means "do not go ahead"."""


class InoculateError(Exception):
    """The base of the others."""


class Blocked(InoculateError):
    """The agent may not wake."""


class Denied(InoculateError):
    """The action is not permitted. The message is worded for the model."""


class Held(Denied):
    """The action waits for the owner, as `hold_id`."""

    def __init__(self, reason: str, hold_id: int | None = None) -> None:
        super().__init__(reason)
        self.hold_id = hold_id


class FileError(InoculateError):
    """A file, named text or hold could not be read, understood or changed."""


class StateError(InoculateError):
    """The state folder, or the fleet's database, cannot be used."""


class Damaged(StateError):
    """What is stored has been altered or damaged."""


class InvalidInput(InoculateError, ValueError):
    """An argument is not as the call takes it."""
