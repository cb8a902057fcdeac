"""Which signals a run has waits left for, and which it holds, without loading the run."""

import sqlite3
from collections.abc import Iterator

from taskloom.events import plans
from taskloom.events.events import Halted, RunCreated, SignalReceived, SignalTaken
from taskloom.events.storage.log import Log, decode_event


class Standing:
    """Where a run stands among its own nodes. What cannot be known counts as still to come."""

    def __init__(self, log: Log, run_id: str, created: RunCreated) -> None:
        ended = log.connection.execute("SELECT path FROM ended_nodes WHERE actor = ?", [run_id])
        holders = """SELECT path, choice FROM waits
            WHERE actor = ? AND wait IN ('nodes', 'turn', 'actor')"""
        halts = (decode_event(r[0], r[3], r[4]) for r in log.rows_of(run_id, type=Halted.type))
        self._open: dict[str, int] = dict(log.connection.execute(holders, [run_id]))
        self._halted = {halt.path or "0" for halt in halts if isinstance(halt, Halted)}
        self._over = {path for (path,) in ended}
        self._over.update(path for path, kept in created.kept.items() if kept.succeeded)
        # An If's `then` is branch 0, so its choice is the number of the branch that it left out.
        self._over.update(f"{path}.{choice}" for path, choice in self._open.items())

    def names_left(
        self, nodes: plans.Nodes, path: str = "0", is_halted: bool = False
    ) -> Iterator[str]:
        """Of each WaitFor that is open or may yet be reached. A halt leaves only clean-up."""
        for position, node in enumerate(() if path in self._over else nodes):
            if (here := f"{path}.{position}") in self._over:
                continue
            is_cut = is_halted or path in self._halted or here in self._halted
            is_cut = is_cut and not isinstance(node, plans.Cleanup)
            if here in self._open and isinstance(node, plans.Group):
                for number, branch in enumerate(node.branches):
                    yield from self.names_left(branch, f"{here}.{number}", is_cut)
            elif here in self._open or not is_cut:
                inside = plans.descend((node,))
                yield from (each.name for each in inside if isinstance(each, plans.WaitFor))


def names_held(connection: sqlite3.Connection, run_id: str) -> set[str]:
    """Of the signals that have come, and that no node has taken yet."""
    rows = connection.execute(
        """SELECT json_extract(data, '$.name') FROM events
        WHERE actor = ?1 AND type IN (?2, ?3) AND json_valid(data)
        GROUP BY 1 HAVING sum(iif(type = ?2, 1, -1)) > 0""",
        [run_id, SignalReceived.type, SignalTaken.type],
    )
    return {name for (name,) in rows}
