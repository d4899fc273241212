VERSION: str

class Handle: ...

def call(
    on: Handle | None, request: str, text: str | bytes, other: Handle | None
) -> tuple[str | None, str, str, Handle | None]: ...
