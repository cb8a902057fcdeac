"""The `labels` table: each label's runs, in the order in which history lists them."""

import sqlite3
from collections.abc import Iterator, Mapping
from typing import ClassVar, TypeAlias

import msgspec
from msgspec import Struct

from taskloom.events import events
from taskloom.events.instants import Instant
from taskloom.projections.buffers import Buffer, Handler, Table
from taskloom.projections.tables.lifecycles import Lifecycle, Lifecycles

Key: TypeAlias = tuple[str, str, Instant, int]


class Labelled(Struct, gc=False):
    name: str
    value: str
    listed_at: Instant
    seq: int
    id: str


class Labels:
    SCHEMA: ClassVar = [
        """CREATE TABLE labels (
            name TEXT, value TEXT, listed_at INT, seq INT, id TEXT,
            PRIMARY KEY (name, value, listed_at, seq)
        ) WITHOUT ROWID"""
    ]

    def __init__(self, connection: sqlite3.Connection, lifecycles: Lifecycles) -> None:
        key = "name, value, listed_at, seq"
        self._table: Table[Key, Labelled] = Table(connection, "labels", Labelled, key)
        self.buffers: list[Buffer] = [self._table]
        self._lifecycles = lifecycles.table

    def handlers(self) -> Mapping[type[events.Event], Handler]:
        return {events.RunCreated: self._run_created, events.RunBegan: self._run_began}

    def drop(self, run: Lifecycle) -> None:
        for name, value in _of(run):
            self._table.discard((name, value, run.listed_at, run.seq))

    def _run_created(self, actor: str, seq: int, at: Instant, event: events.RunCreated) -> None:
        for name, value in event.labels.items():
            self._table.add((name, value, at, seq), Labelled(name, value, at, seq, actor))

    def _run_began(self, actor: str, seq: int, at: Instant, event: events.RunBegan) -> None:
        run = self._lifecycles[actor]
        if run.labels and run.listed_at != at:
            self.drop(run)
            for name, value in _of(run):
                key = name, value, at, run.seq
                self._table.add(key, Labelled(*key, actor))


def _of(run: Lifecycle) -> Iterator[tuple[str, str]]:
    return iter(msgspec.json.decode(run.labels).items() if run.labels else ())
