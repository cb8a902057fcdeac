"""The `queued_items` and `ended_items` tables.

Items start in order, so the batch's counts say which are running, queued or skipped. Starting or
aborting any number of them therefore writes no row here. Those that a restart keeps have ended
from the start. What is large is stored in parts.
"""

import sqlite3
from collections.abc import Mapping
from typing import ClassVar

import msgspec

from taskloom.events import events
from taskloom.events.instants import Instant
from taskloom.events.storage.part_writer import LARGE, PartWriter
from taskloom.events.values import Value
from taskloom.projections.buffers import Appended, Buffer, Handler

LOT = events.ITEMS_A_ROW  # a row for each would make queueing several times dearer


def kept_items(lot: events.ItemsQueued) -> dict[int, Value]:
    whole = {int(path): kept.value for path, kept in lot.kept.items() if "." not in path}
    end = lot.first + len(lot.items)
    return {number: value for number, value in (whole | lot.intact).items() if number < end}


class Items:
    SCHEMA: ClassVar = [
        "CREATE TABLE queued_items (actor TEXT, lot INT, items TEXT, PRIMARY KEY (actor, lot))",
        """CREATE TABLE ended_items (
            actor TEXT, number INT, status TEXT, value TEXT, error TEXT, kept INT,
            PRIMARY KEY (actor, number)
        ) WITHOUT ROWID""",
        """CREATE INDEX unsuccessful_items ON ended_items (actor, status, number)
            WHERE status != 'SUCCEEDED'""",
    ]

    def __init__(self, connection: sqlite3.Connection, parts: PartWriter) -> None:
        self._shorten = parts.shorten
        self._queued = Appended(connection, "queued_items", 3)
        self._ended = Appended(connection, "ended_items", 6)
        self.buffers: list[Buffer] = [self._queued, self._ended]

    def handlers(self) -> Mapping[type[events.Event], Handler]:
        return {
            events.BatchStarted: self._batch_started,
            events.ItemsQueued: self._items_queued,
            events.ItemEnded: self._item_ended,
        }

    def _batch_started(self, actor: str, seq: int, at: Instant, event: events.BatchStarted) -> None:
        self._items_queued(actor, seq, at, event.first_lot())

    def _items_queued(self, actor: str, seq: int, at: Instant, event: events.ItemsQueued) -> None:
        for lot, start in enumerate(range(0, len(event.items), LOT), event.first // LOT):
            self._queued.add((actor, lot, self._lot(seq, event.items[start : start + LOT])))
        if kept := kept_items(event):
            for number, result in kept.items():
                value = str(self._shorten(seq, result), "utf-8")
                self._ended.add((actor, number, "SUCCEEDED", value, "", 1))
            self._ended.flush()  # for the counts to look up

    def _item_ended(self, actor: str, seq: int, at: Instant, event: events.ItemEnded) -> None:
        value = str(self._shorten(seq, event.value), "utf-8")
        error = str(event.error) if event.error else ""
        self._ended.add((actor, event.number, str(event.status), value, error, 0))

    def _lot(self, seq: int, items: list[Value]) -> str:
        """A list of each item's JSON as a string, which SQL gives back to the letter.

        Encoded values hold no line breaks, so one can stand between them.
        """
        lines = b"\n".join(items)
        if len(lines) >= LARGE:
            lines = b"\n".join([self._shorten(seq, item) for item in items])
        texts = msgspec.json.encode(lines.decode().split("\n"))
        return str(self._shorten(seq, Value(texts)), "utf-8")
