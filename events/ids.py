"""Ids for actors, commands and queues."""

import itertools
from functools import lru_cache
from random import SystemRandom

_DIGITS = "0123456789abcdefghjkmnpqrstvwxyz"
_PAIRS = [first + second for first in _DIGITS for second in _DIGITS]
_SHIFTS = (40, 30, 20, 10, 0)


class Ids:
    """Counts up from a random 60-bit number, written as 12 characters. Any thread may call it.

    Consecutive ids are neighbours in every index, so a commit rewrites few pages.
    """

    def __init__(self, start: int | None = None) -> None:
        self._counter = itertools.count(SystemRandom().getrandbits(60) if start is None else start)

    def new(self) -> str:
        number = next(self._counter)
        return _leading(number >> 10) + _PAIRS[number & 1023]


@lru_cache(maxsize=4)
def _leading(number: int) -> str:
    return "".join([_PAIRS[number >> shift & 1023] for shift in _SHIFTS])


def iteration_id(actor_id: str, number: int) -> str:
    """The id of one round of a polling loop, pass of a loop, or item of a batch."""
    return f"{actor_id}.{number}"


def iteration_of(path: str) -> int:
    """The pass, round or item that a node's path is in."""
    return int(path.partition(".")[0])


def signal_queue(run_id: str, name: str, match: str) -> str:
    """Of the nodes that wait for the same signal. A match has no line break."""
    return f"{run_id} {name}\n{match}"
