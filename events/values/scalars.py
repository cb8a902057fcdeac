"""Values with no parts: how each is written and read, and what other libraries' scalars become."""

import base64
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from taskloom.events.errors import BadValue

# Python refuses to write a very long integer in decimal.
LONG_INT_BITS = 2000
_MAX_LISTED = 1_000_000


class Scalar(NamedTuple):
    """`write` gives what stands under the tag, as something that msgspec writes exactly."""

    tag: str
    write: Callable[[Any], object]
    read: Callable[[Any], object]


def is_unicode(text: str) -> bool:
    """A file name that is not UTF-8 has lone surrogates."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _write_text(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _read_text(data: str) -> str:
    return base64.b64decode(data).decode(errors="surrogatepass")


def _write_path(path: Path) -> object:
    text = str(path)
    return text if is_unicode(text) else {"$str": _write_text(text)}


def _read_path(text: str | dict[str, str]) -> Path:
    return Path(text if isinstance(text, str) else _read_text(text["$str"]))


def _write_moment(moment: datetime | time) -> object:
    zone = moment.tzinfo.key if isinstance(moment.tzinfo, ZoneInfo) else None
    return moment.isoformat(), zone, moment.fold


def _moment_reader(parse: Callable[[str], datetime | time]) -> Callable[[Any], object]:
    def read(parts: tuple[str, str | None, int]) -> object:
        text, zone, fold = parts
        if zone:
            return parse(text).replace(fold=fold, tzinfo=ZoneInfo(zone))
        return parse(text).replace(fold=fold) if fold else parse(text)

    return read


def _read_int(digits: str) -> int:
    return int(digits, 16)


# A `str`, `int` or `float` is tagged only where JSON cannot hold it.
SCALARS: dict[type, Scalar] = {
    str: Scalar("$str", _write_text, _read_text),
    int: Scalar("$int", hex, _read_int),
    float: Scalar("$float", str, float),
    bytes: Scalar("$bytes", bytes, base64.b64decode),
    complex: Scalar("$complex", str, complex),
    Decimal: Scalar("$decimal", str, Decimal),
    Fraction: Scalar(
        "$fraction",
        lambda number: (hex(number.numerator), hex(number.denominator)),
        lambda parts: Fraction(*map(_read_int, parts)),
    ),
    datetime: Scalar("$datetime", _write_moment, _moment_reader(datetime.fromisoformat)),
    time: Scalar("$time", _write_moment, _moment_reader(time.fromisoformat)),
    date: Scalar("$date", date.isoformat, date.fromisoformat),
    timedelta: Scalar(
        "$timedelta",
        lambda span: (span.days, span.seconds, span.microseconds),
        lambda parts: timedelta(*parts),
    ),
    range: Scalar(
        "$range",
        lambda numbers: (hex(numbers.start), hex(numbers.stop), hex(numbers.step)),
        lambda parts: range(*map(_read_int, parts)),
    ),
    UUID: Scalar("$uuid", str, UUID),
    type(Path()): Scalar("$path", _write_path, _read_path),
}
LEAVES = frozenset([type(None), bool, *SCALARS])

# About how many bytes one takes, for those that have no bound
SIZES: dict[type, Callable[[Any], int]] = {
    str: len,
    bytes: len,
    int: lambda number: number.bit_length() // 4,
    Decimal: Decimal.__sizeof__,
    Fraction: lambda number: (number.numerator.bit_length() + number.denominator.bit_length()) // 4,
    type(Path()): lambda path: len(str(path)),
}


def listed(numbers: range) -> list[int]:
    """Raises BadValue, since a range of any length takes only a few bytes."""
    if numbers[_MAX_LISTED:]:
        raise BadValue(f"the range has over {_MAX_LISTED:,} numbers; take it as a `range`")
    return list(numbers)


def is_secret(kind: type) -> bool:
    return hasattr(kind, "get_secret_value")


def plain_maker(kind: type) -> Callable[[Any], object] | None:
    """For a scalar that is stored as the nearest plain one. It raises ValueError if that loses."""
    library = kind.__module__.partition(".")[0]
    if library == "numpy" and any(base.__name__ == "generic" for base in kind.__mro__):
        return _from_numpy
    if library == "pandas" and kind.__name__ in ("NAType", "NaTType"):
        return lambda missing: None
    for base, make in _SUBCLASSES.items():
        if issubclass(kind, base):
            return partial(_if_equal, make)
    return None


def plain_base(kind: type, given: type = object) -> type:
    """What the instances of a class are stored as. If that varies, `given` may decide it."""
    if kind.__name__ == "datetime64" and given is date:
        return date
    names = [base.__name__ for base in kind.__mro__ if base.__module__ == "numpy"]
    if found := next((_NUMPY[name] for name in names if name in _NUMPY), None):
        return found
    if kind is bytearray:
        return bytes
    return next((base for base in _SUBCLASSES if issubclass(kind, base) and base in LEAVES), kind)


def as_subtype(plain: Any, kind: Any) -> object:
    """Undoes storing a value as a plainer one. Raises ValueError if the result is another value."""
    try:
        if issubclass(kind, datetime):
            result = kind.combine(plain.date(), plain.timetz())
        elif issubclass(kind, date):
            result = kind.fromordinal(plain.toordinal())
        elif issubclass(kind, timedelta):
            result = kind(days=plain.days, seconds=plain.seconds, microseconds=plain.microseconds)
        else:
            result = kind(str(plain) if issubclass(kind, UUID) else plain)
        if type(plain) in (dict, plain_base(kind, type(plain))) and (
            result == plain or plain != plain
        ):
            return result
    except (TypeError, AttributeError, ArithmeticError):
        pass
    raise ValueError(f"Expected `{kind.__name__}`, got {plain!r:.60}")


def _if_equal(make: Callable[[Any], object], value: object) -> object:
    plain = make(value)
    if value != plain:
        raise ValueError(f"would lose detail as a {type(plain).__name__}; round it first")
    return plain


def _from_numpy(value: Any) -> object:
    kind = value.dtype.kind
    if kind == "V":
        raise ValueError("is a row of an array; hand on its `.item()`")
    if value != value:
        return None if kind in "mM" else complex(value) if kind == "c" else float(value)
    if kind in "fc":
        return _if_equal(float if kind == "f" else complex, value)
    plain = value.item()
    if kind in "mM" and isinstance(plain, int):  # finer than a microsecond, or out of range
        rounded = value.astype(f"{kind}8[us]")
        plain = rounded.item()
        if isinstance(plain, int) or value.dtype.str[-3:] in ("[Y]", "[M]") or rounded != value:
            raise ValueError("does not fit Python's dates and times; round it to microseconds")
    return plain


def _plain_time(at: datetime | time) -> time:
    return time(at.hour, at.minute, at.second, at.microsecond, at.tzinfo, fold=at.fold)


def _plain_date(day: date) -> date:
    return date(day.year, day.month, day.day)


_NUMPY: dict[str, type] = {
    "timedelta64": timedelta,
    "datetime64": datetime,
    "bool": bool,
    "bool_": bool,
    "integer": int,
    "floating": float,
    "complexfloating": complex,
    "str_": str,
    "bytes_": bytes,
}
_SUBCLASSES: dict[type, Callable[[Any], object]] = {
    datetime: lambda at: datetime.combine(_plain_date(at), _plain_time(at)),
    date: _plain_date,
    time: _plain_time,
    timedelta: lambda span: timedelta(span.days, span.seconds, span.microseconds),
    UUID: lambda uuid: UUID(int=uuid.int),
    PurePosixPath: lambda path: Path(str(path)),
    bytearray: bytes,
}
