"""Times, numbers and users' values as short text. The templates escape it."""

from datetime import timedelta

from taskloom.events import values
from taskloom.events.values import Value

_LARGEST_DECODED = 20_000  # bytes
_UNITS = (("d", 86_400), ("h", 3_600), ("min", 60), ("s", 1))


def duration(span: timedelta) -> str:
    seconds = max(span.total_seconds(), 0)
    if seconds < 1:
        return f"{int(seconds * 1000)} ms"
    if seconds < 60:
        return f"{seconds:.3g} s"
    parts: list[str] = []
    for unit, length in _UNITS:
        count, seconds = divmod(seconds, length)
        if count or parts:
            parts.append(f"{count:.0f} {unit}" if count else "")
    return " ".join(parts[:2]).strip()


def clip(text: str, length: int = 200) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def literal(value: object) -> str:
    try:
        return repr(value)
    except ValueError:  # Python refuses to write a very long integer in decimal
        return str(values.encode(value), "utf-8")


def preview(value: Value) -> str:
    """A large value is not decoded: the start of its JSON stands for it."""
    if len(value) <= _LARGEST_DECODED:
        return literal(values.decode(value))
    return str(memoryview(value)[:_LARGEST_DECODED], "utf-8", "ignore")
