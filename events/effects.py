"""What nodes leave behind: work that can be undone, signals that can go back, and trouble."""

from collections import Counter
from collections.abc import Iterable
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from taskloom.events.plans import Step
from taskloom.events.types import Address, Error
from taskloom.events.values import Value

_MOST_NOTES = 10


class Taken(Struct, frozen=True, omit_defaults=True, gc=False):
    """A signal that was taken in a race. It goes back to the run if that branch loses."""

    value: Value
    match: str = ""


class Effect(Struct, frozen=True, omit_defaults=True, gc=False):
    """It holds all that undoing it takes, so it can pass to another actor, or to a restart.

    One with only a name says that an earlier run's of that `seq` has been undone.
    """

    name: str  # of its node
    undo: Step | None = None
    seq: int = 0  # the log's, when the node ended
    key: str = ""  # the node's idempotency key
    variables: dict[str, Value] = {}  # those that `undo` reads, as they stood then
    trouble: str = ""  # what the run's error is to say of it. With this, it is not undone
    attempt: Address | None = None  # one that was given up, and may still be running
    kept_at: tuple[int, int] | None = None  # the `seq` when a restart kept it, and its place there
    signal: Taken | None = None

    @property
    def rank(self) -> tuple[int, int]:
        """The highest is undone first."""
        return self.kept_at or (self.seq, 0)

    @property
    def can_be_undone(self) -> bool:
        return self.undo is not None and not self.trouble

    @property
    def is_revocable(self) -> bool:
        """Whether a restart may find that it has been taken back."""
        return bool(self.undo or self.signal)


Effects: TypeAlias = tuple[Effect, ...]


def in_order(effects: Iterable[Effect]) -> list[Effect]:
    return sorted(effects, key=lambda effect: effect.rank)


def kept_at(seq: int, effects: Effects) -> Effects:
    """For a restart, in which they come after any work that it has redone by then."""
    return tuple(replace(each, kept_at=(seq, n)) for n, each in enumerate(in_order(effects)))


def troubles(effects: Iterable[Effect]) -> Effects:
    """What another run needs to know of them."""
    return tuple(Effect(e.name, trouble=e.trouble, attempt=e.attempt) for e in effects if e.trouble)


def with_notes(error: Error, effects: Iterable[Effect]) -> Error:
    counts = Counter(effect.trouble for effect in effects if effect.trouble)
    if not counts:
        return error
    notes = [note if count == 1 else f"{note} ({count} times)" for note, count in counts.items()]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"and {len(notes) - _MOST_NOTES} more"]
    return replace(error, notes=tuple(notes))
