"""The signals that a run has received, and that no node has taken yet."""

from collections import deque
from typing import NamedTuple

from msgspec.structs import replace

from taskloom.events.events import SignalReceived, SignalTaken


class Unused(NamedTuple):
    arrival: int
    signal: SignalReceived


class Signals:
    def __init__(self) -> None:
        self.keys: set[str] = set()  # of all that have come
        self._queues: dict[tuple[str, str], deque[Unused]] = {}  # by name and match
        self._count = 0

    def first(self, name: str, match: str) -> Unused | None:
        queue = self._queues.get((name, match))
        return queue[0] if queue else None

    def held(self, name: str, match: str) -> int:
        return len(self._queues.get((name, match), ()))

    def unused(self) -> list[SignalReceived]:
        """In the order in which they are offered."""
        held = sorted(each for queue in self._queues.values() for each in queue)
        return [replace(signal, returned=False) for _, signal in held]

    def add(self, signal: SignalReceived) -> None:
        """One that is returned goes back to the front."""
        self._count += 1
        queue = self._queues.setdefault((signal.name, signal.match), deque())
        if signal.returned:
            queue.appendleft(Unused(-self._count, signal))
        else:
            queue.append(Unused(self._count, signal))
        if signal.key is not None:
            self.keys.add(signal.key)

    def remove(self, taken: SignalTaken) -> None:
        queue = self._queues[taken.name, taken.match]
        queue.popleft()
        if not queue:
            del self._queues[taken.name, taken.match]
