"""Keeps what is too large for the disk from holding back the rest of its turn.

A turn that does not fit is taken again without the causes that wrote most. A command among them is
refused. A run among them is BLOCKED as by a fault, with its results put by, and is tried again
after longer and longer pauses.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import msgspec

from taskloom.actors.system.supervisor import Supervisor
from taskloom.events.errors import WriteFailed
from taskloom.events.events import Event
from taskloom.events.instants import NEVER, SECOND, Instant, Span
from taskloom.events.storage import room
from taskloom.events.types import Error

_SMALL_BYTES = 16 * 2**10  # where this little does not fit, the disk is full for every run
_LARGE_BYTES = 2**20
_LONGEST_PAUSE = 30 * SECOND


class DoesNotFit(WriteFailed):
    """This command cannot be written for now, though those for other runs may be."""


class Oversized:
    """A cause is a request's label, or the id of the actor that a result or a timer is for."""

    def __init__(self, host: Supervisor) -> None:
        self.unrecorded: dict[str, Error] = {}  # runs that the log does not yet show as held back
        self.next_retry: Instant = NEVER
        self._host = host
        self._causes: list[tuple[str, int]] = []  # of this turn, each with where its events begin
        self._traffic = 0  # when this turn began
        self._retries: dict[str, tuple[Instant, Span]] = {}  # when, and after how long a pause

    def begin_turn(self) -> None:
        self._causes, self._traffic = [], self._host.store.log.traffic
        for run_id in self.unrecorded:
            self._host.is_faulty(run_id)  # which records it

    def begin_cause(self, cause: str) -> None:
        self._causes.append((cause, self._host.recorded))

    def check(self) -> None:
        """Before the commit."""
        log = self._host.store.log
        if log.traffic - self._traffic > _LARGE_BYTES:
            log.flush()
            room.check_growth(log.connection)

    def blame(self, events: Sequence[tuple[str, Event]], labels: set[str]) -> dict[str, Error]:
        """After the rollback: the fewest runs and requests that wrote half of the turn."""
        store, sizes = self._host.store, Counter[str]()
        room.give_back(store.log.connection)
        for (cause, first), (_, end) in pairwise([*self._causes, ("", len(events))]):
            for actor, event in events[first:end]:
                size = len(msgspec.json.encode(event))
                if cause in labels:
                    sizes[cause] += size
                elif entry := store.entry(cause) or store.entry(actor):
                    sizes[entry.run_id] += size
        blamed, excess, path = {}, sizes.total() / 2, room.path_of(store.log.connection)
        for culprit, size in sizes.most_common():
            if size < _SMALL_BYTES or excess <= 0:
                break
            excess -= size
            problem = f"the disk of {path} has no room for so large a write"
            if culprit in labels:
                blamed[culprit] = Error.of(DoesNotFit.__name__, f"{problem}; make room")
            else:
                self.unrecorded[culprit] = blamed[culprit] = Error.of(
                    DoesNotFit.__name__, f"{problem}; the run goes on by itself once there is"
                )
        return blamed

    def holds(self, run_id: str) -> bool:
        known = run_id in self.unrecorded or run_id in self._retries
        run = self._host.store.entry(run_id) if known else None
        return bool(run and run.faulty and run.ended_at is None)

    def hurry(self, now: Instant) -> None:
        """Ends every pause."""
        self._retries = {id: (now, pause) for id, (_, pause) in self._retries.items()}

    def due(self, now: Instant) -> list[str]:
        """The runs to try again in this turn."""
        due = (id for id, (when, _) in self._retries.items() if when <= now)
        return [id for id in due if id not in self._host.faults and self.holds(id)]

    def committed(self, now: Instant) -> None:
        """Sets the next try for each run that the turn held back."""
        if not self._host.faults and self.next_retry > now:
            return
        for run_id in self._host.faults.keys() - self.unrecorded.keys():
            self._retries.pop(run_id, None)  # it has a fault of another kind now
        for run_id in self.unrecorded:
            _, last_pause = self._retries.get(run_id, (now, SECOND // 2))
            pause = min(2 * last_pause, _LONGEST_PAUSE)
            self._retries[run_id] = now + pause, pause
        self.unrecorded.clear()
        self._retries = {id: retry for id, retry in self._retries.items() if self.holds(id)}
        self.next_retry = min((when for when, _ in self._retries.values()), default=NEVER)
