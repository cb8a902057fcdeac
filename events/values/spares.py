"""A private copy of what a step has returned, which saves the next one decoding it.

A spare is given out once, and shares only scalars with the original. It is just what decoding the
value gives, so nothing can tell whether there was one.
"""

import gc
from typing import Any

import msgspec

from taskloom.events.recent import Shared
from taskloom.events.values.columns import kinds_of
from taskloom.events.values.form import Value

# Of text. As objects, a value takes several times as much.
SIZES = range(4 * 2**10, 4 * 2**20)

# By the identity of the value, which is kept so that no other object takes that over
_spares: Shared[int, tuple[Value, object]] = Shared(SIZES.stop)


def keep(value: Value, spare: object) -> None:
    if len(value) in SIZES:
        _spares.put(id(value), (value, spare), len(value))


def take(value: Value) -> Any:
    """None if there is none."""
    kept = _spares.pop(id(value)) if len(value) in SIZES else None
    return kept and kept[1]


def copy_of(plain: Any) -> object:
    """Of JSON's types alone. The collector leaves a dict untracked only if it is all scalars."""
    if type(plain) is list and kinds_of(plain) == {dict} and not any(map(gc.is_tracked, plain)):
        return list(map(dict.copy, plain))
    return msgspec.to_builtins(plain)
