"""Finds a wait for a limit that can never end, since every holder is itself held up by it.

Only a run or a group waits while it holds a slot. A limit that `set_limit` has lowered may be put
back, so it counts as registered.
"""

from typing import NamedTuple

from taskloom.actors.messages import Deadlocked
from taskloom.actors.system.store_protocol import Store, Waiting
from taskloom.events.limits import Allowance, Allowances, from_text
from taskloom.events.types import Address


class _Need(NamedTuple):
    """A holder cannot end until `waiter` gets `allowance`."""

    run_id: str  # of the holder
    waiter: Waiting
    allowance: Allowance


class _Full(NamedTuple):
    places: int
    holders: list[list[_Need]]


def find_deadlock(store: Store, wanted: Allowances) -> tuple[str, Deadlocked] | None:
    """The message for the latest to join the cycle, and that one's actor."""
    suspects: dict[Allowance, _Full | None] = {}
    unexplored = list(wanted)
    for allowance in unexplored:
        if allowance not in suspects:
            full = suspects[allowance] = _explore(store, allowance)
            for needs in full.holders if full else ():
                unexplored += (need.allowance for need in needs)
    stuck = {allowance: full for allowance, full in suspects.items() if full}
    while freed := [each for each, full in stuck.items() if len(_stuck(full, stuck)) < full.places]:
        stuck = {each: full for each, full in stuck.items() if each not in freed}
    start = next((each for each in wanted if each in stuck), None)
    return _cycle_from(start, stuck) if start else None


def _explore(store: Store, allowance: Allowance) -> _Full | None:
    """None as soon as it is plain that a slot can come free."""
    places = _places_if_full(store, allowance)
    if not places:
        return None
    holders, spare = [], store.limits.usage(allowance).held - places
    for slot in store.limits.holders(allowance):
        waiters = store.held_up_inside(Address(slot.actor, slot.path))
        needs = {
            wanted: _Need(slot.run_id, waiter, wanted)
            for waiter in sorted(waiters, key=lambda waiter: waiter.seq)
            for wanted in from_text(waiter.limits)
        }
        if found := [need for wanted, need in needs.items() if _places_if_full(store, wanted)]:
            holders.append(found)
        elif (spare := spare - 1) < 0:
            return None
    return _Full(places, holders)


def _places_if_full(store: Store, allowance: Allowance) -> int:
    """Zero unless runs and groups hold them all."""
    usage = store.limits.usage(allowance)
    settings = store.limits.settings(allowance) if usage.group else None
    if settings is None or settings.registered.at_once is None:
        return 0
    places = max(settings.registered.at_once, settings.bounds.at_once or 0)
    return places if usage.group >= places else 0


def _stuck(full: _Full, stuck: dict[Allowance, _Full]) -> list[_Need]:
    """For each holder that cannot end, why."""
    reasons = ([need for need in needs if need.allowance in stuck] for needs in full.holders)
    return [max(needs, key=lambda need: need.waiter.seq) for needs in reasons if needs]


def _cycle_from(allowance: Allowance, stuck: dict[Allowance, _Full]) -> tuple[str, Deadlocked]:
    path: dict[Allowance, _Need] = {}
    while allowance not in path:
        need = max(_stuck(stuck[allowance], stuck), key=lambda need: need.waiter.seq)
        path[allowance], allowance = need, need.allowance
    cycle = list(path.values())[list(path).index(allowance) :]
    latest = max(range(len(cycle)), key=lambda position: cycle[position].waiter.seq)
    cycle = cycle[latest:] + cycle[:latest]
    links = [
        f"{_name(need.waiter)} needs {need.allowance}, which run {after.run_id} holds while it "
        f"waits for {_name(after.waiter)}"
        for need, after in zip(cycle, [*cycle[1:], cycle[0]], strict=True)
    ]
    return cycle[0].waiter.actor, Deadlocked(cycle[0].waiter.path, "; ".join(links))


def _name(waiter: Waiting) -> str:
    node = f"{waiter.kind} {waiter.name!r} of " if waiter.name else ""
    return f"{node}run {waiter.run_id}"
