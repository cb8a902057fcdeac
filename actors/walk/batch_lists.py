"""A batch's items are queued, and its results joined, a lot at a time: a turn has to be short."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice
from typing import TypeAlias

from taskloom.events import values
from taskloom.events.events import ITEMS_A_ROW
from taskloom.events.storage import outlines
from taskloom.events.values import NULL, Value

Work: TypeAlias = Iterator[int]  # it says what each piece has cost, as that much text

BYTES_A_TURN = 2**19
ITEM_BYTES = 32  # what handling an item costs, as that much text
_RESULTS_A_LOT = 1_024


def finishes(work: Work) -> bool:
    """Does as much of it as fits in a turn."""
    return all(spent < BYTES_A_TURN for spent in accumulate(work))


def next_lot(items: Iterator[Value], costs: Iterable[int] = ()) -> tuple[list[Value], bool]:
    """With whether there may be more. `costs` are those of what goes with each item."""
    lot: list[Value] = []
    size = 0
    while size < BYTES_A_TURN:
        lot += (row := list(islice(items, ITEMS_A_ROW)))
        if len(row) < ITEMS_A_ROW:
            return lot, False
        size += sum(map(len, row)) + ITEMS_A_ROW * ITEM_BYTES + sum(islice(costs, ITEMS_A_ROW))
    return lot, True


def count_of(items: Iterator[Value]) -> int:
    return sum(map(bool, items))  # no value is empty


class Results:
    """In the order of the items, with None for each that has not ended."""

    def __init__(self) -> None:
        self.size = 0
        self.prepare_at = BYTES_A_TURN  # the size
        self._open: defaultdict[int, dict[int, Value]] = defaultdict(dict)
        self._full: dict[int, Value] = {}  # the text of each lot, without brackets

    def add(self, number: int, result: Value) -> None:
        self.size += len(result)
        lot = self._open[index := number // _RESULTS_A_LOT]
        lot[number] = result
        if len(lot) == _RESULTS_A_LOT:
            self._full[index] = self._text(index * _RESULTS_A_LOT, _RESULTS_A_LOT)
            del self._open[index]

    def joined(self, count: int) -> Value:
        firsts = range(0, count, _RESULTS_A_LOT)
        return values.join(self._text(each, min(_RESULTS_A_LOT, count - each)) for each in firsts)

    def prepare(self, started: int) -> None:
        """Cuts those so far into parts, which leaves little of that for the end."""
        self.prepare_at = self.size + BYTES_A_TURN
        if self.size < outlines.REMEMBERED:
            outlines.prepare(self.joined(started))

    def _text(self, first: int, count: int) -> Value:
        if full := self._full.get(index := first // _RESULTS_A_LOT):
            return full
        if not (lot := self._open.get(index)):
            return Value(b"null," * (count - 1) + b"null")
        return Value(b",".join([lot.get(number, NULL) for number in range(first, first + count)]))
