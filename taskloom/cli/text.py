"""Values as text for people, and as JSON for programs."""

import json
import math
import re
from collections import deque
from collections.abc import Mapping
from datetime import datetime
from fractions import Fraction
from pathlib import Path
from typing import Any

import msgspec

# Control codes, line separators, the marks that reorder text, and lone surrogates
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WORD = re.compile(r"[\w./:@+-]+")
_BITS_IN_DECIMAL = 14_000  # Python refuses to write or read more than 4,300 digits


def printable(text: str, keep: str = "") -> str:
    """Spells out what a terminal would obey, and what UTF-8 cannot hold."""
    return _UNSAFE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def printable_lines(text: str) -> str:
    return printable(text, keep="\n\t")


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def duration(started_at: datetime | None, ended_at: datetime | None) -> str:
    """Nothing until it has ended."""
    if started_at is None or ended_at is None:
        return ""
    seconds = (ended_at - started_at).total_seconds()
    if seconds < 60:
        return f"{seconds * 1000:.0f}ms" if seconds < 1 else f"{seconds:.1f}s"
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d{hours:02}h"
    return f"{hours}h{minutes:02}m" if hours else f"{minutes}m{seconds:02}s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def pairs(named: Mapping[str, object]) -> str:
    """NAME=VALUE for each, where only a plain word goes without quotes."""
    return " ".join(
        f"{name}={value if isinstance(value, str) and _WORD.fullmatch(value) else to_text(value)}"
        for name, value in named.items()
    )


def to_json(value: object) -> str:
    """On one line and in ASCII, so it is safe in any terminal and any encoding."""
    return json.dumps(_plain(value))


def to_text(value: object) -> str:
    """JSON too, but with the letters of every language left readable."""
    text = json.dumps(_plain(value), ensure_ascii=False)
    return _UNSAFE.sub(lambda found: json.dumps(found[0])[1:-1], text)


def _plain(value: object) -> Any:
    """Any row or stored value, in JSON's own types."""
    match value:
        case float() if not math.isfinite(value):
            return str(value)
        case int() if value.bit_length() > _BITS_IN_DECIMAL:
            return hex(value)
        case None | str() | int() | float():
            return value
        case dict():
            named = {_key(key): _plain(member) for key, member in value.items()}
            return named if len(named) == len(value) else _plain(list(value.items()))
        case list() | tuple() | deque():
            return [_plain(member) for member in value]
        case set() | frozenset():
            return sorted(map(_plain, value), key=json.dumps)
        case msgspec.Struct():
            return _plain(msgspec.structs.asdict(value))
        case Fraction():
            return f"{_plain(value.numerator)}/{_plain(value.denominator)}"
        case Path() | complex() | range():
            return str(value)
    return msgspec.to_builtins(value)


def _key(key: object) -> str:
    plain = _plain(key)
    return plain if isinstance(plain, str) else json.dumps(plain)
