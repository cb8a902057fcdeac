"""What each call of a step does. It depends on the call alone, never on the order of calls."""

import hashlib
import re
from typing import NamedTuple

SIGNALS = {"go": 7, "ok": 0}  # each name always carries the same value

_ID = re.compile(r"'[0-9a-z]{12}'")


class Raised(NamedTuple):
    error: type[Exception]


def masked(value):
    """A value as text, without the ids of delayed children, which no reference could foretell."""
    return _ID.sub("'id'", repr(value))


class Script:
    def __init__(self, seed, failure_rate):
        self._seed = seed
        self._failure_rate = failure_rate

    def call(self, task, name, parts, arguments, failures):
        """`parts` are the passes and items that the step is in; `failures`, its own so far."""
        call = masked((self._seed, task, name, parts, sorted(arguments.items()), failures))
        luck, kind, number = hashlib.blake2b(call.encode(), digest_size=3).digest()
        if luck < 256 * self._failure_rate:
            return Raised(ConnectionError if kind % 3 else ValueError)
        if name.startswith("list"):
            return [(number + index) % 3 for index in range(kind % 4)]
        return number if kind % 3 else 0
