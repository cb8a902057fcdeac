"""What each call of a step does. It depends on the call alone, never on the order of calls."""

import hashlib
import json
from typing import NamedTuple

from taskloom import RetryAfter

SIGNALS = {"go": 7, "ok": 0}


def signal_value(name, match):
    """It is always the same for one name and match, and so shows one that has gone astray."""
    return SIGNALS[name] + sum(match.encode())


class Raised(NamedTuple):
    error: type[Exception]
    seconds: int = 0  # that a RetryAfter asks for


class Script:
    def __init__(self, seed, failure_rate):
        self._seed = seed
        self._failure_rate = failure_rate

    def call(self, run_id, name, place, arguments, failures):
        """`failures` are the step's own so far. In a restart, which has a new id, luck changes."""
        call = json.dumps([self._seed, run_id, place, arguments, failures], sort_keys=True)
        luck, kind, number = hashlib.blake2b(call.encode(), digest_size=3).digest()
        if luck < 256 * self._failure_rate:
            if kind % 7 == 0:
                return Raised(RetryAfter, (0, 2, 9)[number % 3])
            lost = ConnectionError if number % 4 else BrokenPipeError
            return Raised(lost if kind % 3 else ValueError)
        if name.startswith("list"):
            return [(number + index) % 3 for index in range(kind % 4)]
        if name.startswith("kind"):
            return f"task{(0, 0, 1, 2)[number % 4]}"
        return number if kind % 3 else 0
