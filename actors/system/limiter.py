"""Decides who may take a limit, and wakes the waiters whose turn has come.

It keeps no waiter in memory. They stand in lines, and each line is noted as held up at a gate: one
allowance that has a key, or else all those of its allowances that have none. When a gate has room,
its first line is made ready. Ready lines are looked at by priority and then by arrival, and each
either sends its first waiter on or moves to the gate that holds it up now. So a release costs the
same however many wait, and a line whose key is busy stands in nobody's way.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from typing import NamedTuple

from taskloom.actors.messages import Message, Wake
from taskloom.actors.system.deadlocks import find_deadlock
from taskloom.actors.system.store_protocol import Store
from taskloom.events.instants import NEVER, Instant
from taskloom.events.limits import READY, Allowance, Allowances, Bounds, Line, from_text, to_text
from taskloom.events.types import Address, Wait

_LOOKS_A_TURN = 200

# What the name of a gate begins with
_KEYED, _SHARED = "k", "s"


class Opening(NamedTuple):
    """When there is room: READY for now, and NEVER unless something is released."""

    due: Instant
    cause: str = ""


class Limiter:
    def __init__(self, store: Store) -> None:
        self._earliest_timer = NEVER  # of those set in this turn
        self._more_are_due = False  # lines, than one turn could make ready
        self._store = store
        self._limits = store.limits
        self._lines = store.lines
        self._woken: tuple[Address, str] | None = None  # and what it waited for
        self._shared_gates: dict[str, Allowances] | None = None
        # For a gate of several limits, those on which its first line has been overtaken
        self._overtaken: dict[str, set[Allowance]] = {}

    def allows(
        self, holder: Address, allowances: Allowances, now: Instant, *, closed: bool
    ) -> bool:
        """Whether it may have them all. A step that waited for a worker may hold some already."""
        if self._woken and self._woken == (holder, to_text(allowances)):
            self._woken = None
            return True
        for allowance in allowances:
            has_it = bool(holder.path) and self._limits.holds(holder, allowance)
            if not has_it and (closed or self._limits.usage(allowance).waiting):
                return False
            if self._opening([allowance], now, places=0 if has_it else 1).due != READY:
                return False
        return True

    def has_work(self) -> bool:
        return self._lines.may_be_ready or bool(self._limits.changed)

    def fire(self, now: Instant) -> None:
        due = self._lines.due(now, _LOOKS_A_TURN + 1)
        self._more_are_due = len(due) > _LOOKS_A_TURN
        for line in due[:_LOOKS_A_TURN]:
            self._lines.make_ready(line.id)
            self._limits.changed.update(from_text(line.limits))

    def dequeue(
        self, now: Instant, can_wake: Callable[[str], bool]
    ) -> Iterator[tuple[str, Message]]:
        """The caller delivers each message before it takes the next.

        A waiter that cannot be woken yet keeps its place, and the next turn goes on from there.
        """
        if self._more_are_due:
            self.fire(now)
        if self._more_are_due:  # one of those may come before any that is ready
            return
        for _ in range(_LOOKS_A_TURN):
            self._mark_gates(now)
            if (line := self._lines.first_ready()) is None:
                self._lines.may_be_ready = False
                return
            if not (yield from self._look_at(line, now, can_wake)):
                return

    def settle(self, now: Instant) -> Instant:
        """Before each commit, so that no crash loses a release. Gives the earliest timer it set."""
        if self._limits.changed:
            self._mark_gates(now)
        earliest, self._earliest_timer = self._earliest_timer, NEVER
        return earliest

    def rolled_back(self) -> None:
        self._lines.may_be_ready, self._shared_gates, self._woken = True, None, None

    def _mark_gates(self, now: Instant) -> None:
        """Notes when each gate that has changed has room."""
        changed, gates = self._limits.changed, set[str]()
        if self._shared_gates is None:
            self._shared_gates = {gate: from_text(gate[1:]) for gate in self._lines.gates(_SHARED)}
            gates.update(self._shared_gates)
        if changed:
            gates.update(_gate([allowance]) for allowance in changed if allowance.key)
            for gate, allowances in self._shared_gates.items():
                if self._overtaken or not changed.isdisjoint(allowances):
                    gates.add(gate)
            changed.clear()
        for gate in gates:
            first = self._lines.first_at(gate)
            if first is None:
                self._overtaken.pop(gate, None)
            elif first.due != READY:
                self._mark(first, self._opening_for(first, from_text(gate[1:]), now))

    def _look_at(
        self, line: Line, now: Instant, can_wake: Callable[[str], bool]
    ) -> Generator[tuple[str, Message], None, bool]:
        """Returns whether the line has moved."""
        allowances = from_text(line.limits)
        self._limits.changed.update(allowances)
        shared = tuple(each for each in allowances if not each.key)
        for gate in (*((each,) for each in allowances if each.key), shared):
            if self._opening_for(line, gate, now).due == READY:
                continue
            if deadlock := find_deadlock(self._store, allowances):
                yield deadlock
                return True
            line = self._lines.edit(line.id)
            line.gate, line.due = _gate(gate), None
            if gate is shared and self._shared_gates is not None:
                self._shared_gates[line.gate] = shared
            return True
        first, *others = self._store.queue(Wait.LIMIT, line.id, 2)
        if first.seq > line.seq:  # the one that gave it its place has gone
            self._lines.edit(line.id).seq = first.seq
            return True
        if not can_wake(first.actor):
            return False
        self._note_overtaking(line, shared)
        if others:
            self._lines.edit(line.id).seq = others[0].seq
        self._woken = Address(first.actor, first.path), line.limits
        yield first.actor, Wake(first.path)
        self._woken = None
        return True

    def _mark(self, line: Line, opening: Opening) -> None:
        due = None if opening.due == NEVER else opening.due
        if due == READY:
            self._lines.make_ready(line.id)
            return
        if due != line.due:
            line = self._lines.edit(line.id)
            line.due, line.cause = due, opening.cause
        self._earliest_timer = min(self._earliest_timer, opening.due)

    def _opening_for(self, line: Line, gate: Allowances, now: Instant) -> Opening:
        opening = self._opening(gate, now)
        if opening.due == READY and self._overtaken and self._gives_way(line, gate, now):
            others = (self._opening([each], now, places=2) for each in gate)  # a rate brings one
            return min((each for each in others if each.due != READY), default=Opening(NEVER))
        return opening

    def _opening(self, allowances: Iterable[Allowance], now: Instant, places: int = 1) -> Opening:
        """When each has that many places. A step that waits for a worker may start at any time."""
        latest = Opening(READY)
        for allowance in allowances:
            bounds, usage = self._bounds(allowance), self._limits.usage(allowance)
            if bounds.at_once is not None and usage.held + places > bounds.at_once:
                return Opening(NEVER)
            if bounds.rate:
                count, period = bounds.rate
                may_stay = count - usage.pending - places  # of the starts that are in the window
                if may_stay < 0:
                    return Opening(NEVER)
                starts = self._limits.latest_starts(allowance, count)
                if len(starts) > may_stay and (due := starts[-1 - may_stay] + period) > now:
                    latest = max(latest, Opening(due, allowance.name))
        return latest

    def _bounds(self, allowance: Allowance) -> Bounds:
        settings = self._limits.settings(allowance)
        return settings.bounds if settings else Bounds()

    # A waiter holds nothing, so those that want only one of its limits could overtake it for ever.
    # Once it has been overtaken on all that hold it up, a place in the others is left free for it.

    def _note_overtaking(self, line: Line, taken: Allowances) -> None:
        for gate, allowances in (self._shared_gates or {}).items():
            if len(allowances) > 1 and (common := set(taken).intersection(allowances)):
                first = self._lines.first_at(gate)
                if first and allowances != taken and self._is_ahead(first, line):
                    self._overtaken.setdefault(gate, set()).update(common)
                elif gate in self._overtaken:
                    self._overtaken[gate] -= common

    def _gives_way(self, line: Line, wanted: Allowances, now: Instant) -> bool:
        for gate, overtaken in self._overtaken.items():
            first, allowances = self._lines.first_at(gate), from_text(gate[1:])
            if not first or _rank(first) >= _rank(line):
                continue
            common = [each for each in wanted if each in allowances]
            full = {each for each in allowances if self._opening([each], now).due != READY}
            is_last_place = self._opening(common, now, places=2).due != READY
            is_owed = full and full <= overtaken and is_last_place
            if is_owed and self._open_soon(full, common) and self._is_ahead(first, line):
                return True
        return False

    def _is_ahead(self, line: Line, other: Line) -> bool:
        """By its first waiter, since the one that gave the line its place may have gone."""
        if _rank(line) >= _rank(other):
            return False
        (waiter,) = self._store.queue(Wait.LIMIT, line.id, 1)
        return (-line.priority, waiter.seq) < _rank(other)

    def _open_soon(self, full: Iterable[Allowance], kept: Iterable[Allowance]) -> bool:
        """Not if a run, a group or a hung call is in the way, or a slower rate than those kept."""
        patience = max((rate[1] for each in kept if (rate := self._bounds(each).rate)), default=0)
        for allowance in full:
            bounds, usage = self._bounds(allowance), self._limits.usage(allowance)
            if bounds.at_once is not None and usage.held >= bounds.at_once:
                if not bounds.at_once or usage.group or usage.given_up:
                    return False
            elif bounds.rate and bounds.rate[1] > patience:
                return False
        return True


def _gate(allowances: Iterable[Allowance]) -> str:
    text = to_text(allowances)
    return (_KEYED if from_text(text)[0].key else _SHARED) + text


def _rank(line: Line) -> tuple[int, int]:
    return -line.priority, line.seq
