"""Totals: a row for each task, counting all its runs, pruned ones included."""

from msgspec import Struct

from taskloom.projections.tables.counts import TASK_PREFIX


class TotalsRow(Struct, frozen=True):
    task: str
    executed: int
    succeeded: int
    failed: int
    aborted: int


SCHEMA = [
    f"""CREATE VIEW totals AS SELECT
        t.task, coalesce(c.executed, 0) AS executed, coalesce(c.succeeded, 0) AS succeeded,
        coalesce(c.failed, 0) AS failed, coalesce(c.aborted, 0) AS aborted
    FROM tasks t LEFT JOIN counts c ON c.id = '{TASK_PREFIX}' || t.task"""
]
