"""The `tasks` table: the newest plan registered under each name."""

import sqlite3
from collections.abc import Mapping
from typing import ClassVar

from msgspec import Struct

from taskloom.events import events
from taskloom.events.instants import Instant
from taskloom.projections.buffers import Buffer, Handler, Table


class TaskRow(Struct, gc=False):
    task: str
    plan: str


class Tasks:
    SCHEMA: ClassVar = ["CREATE TABLE tasks (task TEXT PRIMARY KEY, plan TEXT) WITHOUT ROWID"]

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.table: Table[str, TaskRow] = Table(connection, "tasks", TaskRow, "task")
        self.buffers: list[Buffer] = [self.table]

    def handlers(self) -> Mapping[type[events.Event], Handler]:
        return {events.TaskRegistered: self._registered}

    def _registered(self, actor: str, seq: int, at: Instant, event: events.TaskRegistered) -> None:
        self.table.put(event.task, TaskRow(event.task, event.plan))
