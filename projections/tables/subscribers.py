"""The durable subscribers, and the ends that some of them has yet to hear."""

import sqlite3
from collections.abc import Mapping
from typing import ClassVar

from msgspec import Struct

from taskloom.events import events
from taskloom.events.instants import Instant
from taskloom.projections.buffers import Appended, Buffer, Handler, Table


class Subscriber(Struct, gc=False):
    name: str
    heard: int  # a seq


class Subscribers:
    SCHEMA: ClassVar = [
        "CREATE TABLE subscribers (name TEXT PRIMARY KEY, heard INT) WITHOUT ROWID",
        "CREATE TABLE unheard (seq INTEGER PRIMARY KEY, at INT, actor TEXT)",
        "CREATE INDEX unheard_by_actor ON unheard (actor)",
    ]

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.table = _Subscribers(connection, "subscribers", Subscriber, "name")
        self._unheard = Appended(connection, "unheard", 3)
        self.buffers: list[Buffer] = [self.table, self._unheard]
        self._connection = connection

    def handlers(self) -> Mapping[type[events.Event], Handler]:
        return {events.SubscriberEvent: self._moved, events.Ended: self._ended}

    def _ended(self, actor: str, seq: int, at: Instant, event: events.Ended) -> None:
        if self.table.has_any is None:
            self.table.has_any = self.table.first("true") is not None
        if self.table.has_any:
            self._unheard.add((seq, at, actor))

    def _moved(self, actor: str, seq: int, at: Instant, event: events.SubscriberEvent) -> None:
        name = actor.removeprefix(event.PREFIX)
        if isinstance(event, events.SubscriberDropped):
            self.table.discard(name)
        else:
            heard = event.seq if isinstance(event, events.NoticesHeard) else seq
            self.table.put(name, Subscriber(name, heard))
        last = self.table.first("true ORDER BY heard")
        self.table.has_any = last is not None
        self._unheard.flush()
        self._connection.execute(
            "DELETE FROM unheard WHERE seq <= ?", [last.heard if last else seq]
        )


class _Subscribers(Table[str, Subscriber]):
    has_any: bool | None = None  # if that is known

    def forget(self) -> None:
        super().forget()
        self.has_any = None
