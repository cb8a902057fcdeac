"""The `commands` table: what became of those that clients sent to a run."""

import sqlite3
from collections.abc import Mapping
from typing import ClassVar

from taskloom.events import events
from taskloom.events.instants import Instant
from taskloom.projections.buffers import Appended, Buffer, Handler


class Commands:
    SCHEMA: ClassVar = [
        """CREATE TABLE commands (
            actor TEXT PRIMARY KEY, at INT, run_id TEXT, words TEXT, sent_at INT, state TEXT,
            reason TEXT
        ) WITHOUT ROWID""",
        "CREATE INDEX commands_by_run ON commands (run_id, sent_at)",
    ]

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._rows = Appended(connection, "commands", 7)
        self.buffers: list[Buffer] = [self._rows]

    def handlers(self) -> Mapping[type[events.Event], Handler]:
        return {events.CommandApplied: self._applied}

    def _applied(self, actor: str, seq: int, at: Instant, event: events.CommandApplied) -> None:
        if sent := event.sent:
            state = "refused" if event.error else "applied" if event.result else "no effect"
            reason = event.error.message if event.error else ""
            self._rows.add((actor, at, sent.run_id, sent.words, sent.at, state, reason))
