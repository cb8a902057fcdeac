"""What a restart keeps of an actor's work."""

from collections import defaultdict
from collections.abc import Iterable

from taskloom.events.events import (
    BranchChosen,
    ItemEnded,
    Kept,
    NodeEnded,
    NodeStarted,
    Opened,
)
from taskloom.events.ids import iteration_of
from taskloom.events.storage.log import Stored
from taskloom.events.types import Status


def kept_by_iteration(history: Iterable[Stored]) -> dict[int, dict[str, Kept]]:
    """For each run, pass or item, what is kept under each path.

    That is the nodes and items that succeeded, and the actor that each other node waited for, whose
    work is kept in turn. A choice that was made after a failure is made again.
    """
    parts: dict[int, dict[str, Kept]] = defaultdict(dict)
    failed: set[int] = set()
    for _, event in history:
        match event:
            case Opened():  # an earlier restart may have kept what this actor never reached
                for path, kept in event.kept.items():
                    parts[iteration_of(path)][path] = kept
            case NodeStarted() if event.actor:
                parts[iteration_of(event.path)][event.path] = Kept(actor=event.actor)
            case BranchChosen() if iteration_of(event.path) not in failed:
                parts[iteration_of(event.path)][event.path] = Kept(choice=event.choice)
            case NodeEnded(status=Status.SUCCEEDED):
                kept = parts[iteration_of(event.path)].setdefault(event.path, Kept())
                kept.succeeded, kept.value, kept.writes = True, event.value, event.writes
            case NodeEnded(status=Status.FAILED):
                failed.add(iteration_of(event.path))
            case ItemEnded(status=Status.SUCCEEDED):
                parts[event.number] = {str(event.number): Kept(True, event.value)}
    return parts
