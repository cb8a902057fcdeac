"""Loading a long batch without walking all its items again.

A checkpoint names the oldest item that is open. A load passes over those before it, and the batch
reads their results in later turns.
"""

from collections.abc import Iterator
from itertools import chain, islice, takewhile

from taskloom.actors.context import ActorContext
from taskloom.actors.walk import batch_lists
from taskloom.events.errors import DamagedEvent
from taskloom.events.events import Event, Halted, ItemEnded, ItemsPassed, ItemStarted, NodeEvent
from taskloom.events.ids import iteration_of
from taskloom.events.storage.log import Log, Stored

ITEMS_A_CHECKPOINT = 512


def history(log: Log, batch: str) -> Iterator[Stored]:
    """Its queueing, and all from the start of the item that the latest checkpoint names."""
    checkpoint = log.latest(batch, ItemsPassed)
    if not (checkpoint and (latest := log.latest(batch, ItemStarted))):
        return log.history(batch)
    first = checkpoint.number
    starts = log.seqs(batch, type=ItemStarted.type, newest_first=True)
    if (since := next(islice(starts, latest.number - first, None), None)) is None:
        raise DamagedEvent(f"the log has lost the start of an item of {batch}")
    queueing = takewhile(lambda each: type(each.event) is not ItemStarted, log.history(batch))
    rest = (each for each in log.history(batch, since) if not _is_before(first, each.event))
    return chain(queueing, rest)


def ends_before(first: int, context: ActorContext, batch: str) -> Iterator[list[ItemEnded]]:
    """Those of the items that a load has passed over, as many at a time as fit in a turn."""
    for page, _ in context.pages(batch, batch_lists.BYTES_A_TURN, ItemEnded.type):
        yield [each for each in page if isinstance(each, ItemEnded) and each.number < first]
    raise DamagedEvent(f"the log has lost the end of an item of {batch}")


def _is_before(first: int, event: Event) -> bool:
    if isinstance(event, NodeEvent | Halted):
        return bool(event.path) and iteration_of(event.path) < first
    return isinstance(event, ItemStarted | ItemEnded) and event.number < first
