"""Turning one scalar into another, where that keeps its meaning."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePath
from types import NoneType
from typing import Any
from uuid import UUID

import msgspec

from taskloom.events.values.reading.mismatch import Mismatch

NUMBERS = (int, float, Decimal, Fraction, complex, bool)

# msgspec's lax rules would take a number for seconds since 1970.
_STRICT = (str, bytes, datetime, date, time, UUID)
_LAX = (NoneType, bool, int, float, Decimal, timedelta)


def coerce(value: Any, kind: type) -> Any:
    given = type(value)
    try:
        if issubclass(kind, PurePath) and given is str:
            return kind(value)
        if kind in (Fraction, complex) and given in (str, int, float, Decimal):
            return kind(str(value))
        if kind in (int, float) and given in (Decimal, Fraction):
            return _kept(value, kind(value))
        if kind in _STRICT or kind in _LAX:
            result: Any = msgspec.convert(value, kind, strict=kind in _STRICT)
            return _kept(value, result) if kind is int or (kind, given) == (float, int) else result
    except (ValueError, ArithmeticError) as error:
        example = "; write it as in 2030-01-02T03:04:05" if kind is datetime else ""
        raise Mismatch(f"{error}{example}") from None
    raise Mismatch(f"Expected `{kind.__name__}`, got `{given.__name__}`")


def _kept(value: Any, number: float) -> float:
    """A decimal is kept by the float that is written with its digits."""
    exact = Decimal(value) if isinstance(value, str) else value
    if exact != number and not (isinstance(value, Decimal) and value == Decimal(str(number))):
        raise ValueError(f"{value!r:.60} would change as `{type(number).__name__}`")
    return number
