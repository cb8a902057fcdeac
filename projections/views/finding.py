"""Finding runs and tasks by what people remember of them, and the runs that use a run."""

import re
import sqlite3
from collections.abc import Iterator

from taskloom.events.types import Kind

_NEWEST = "ORDER BY listed_at DESC, seq DESC LIMIT +:limit"

# Each finds ids, newest first. A label's names are few, so they are tried one by one.
_EXACT = [
    "SELECT id FROM lifecycles WHERE id = :text",
    f"SELECT id FROM lifecycles INDEXED BY lifecycles_listed_by_key WHERE key = :text {_NEWEST}",
    f"SELECT id FROM labels WHERE name = :name AND value = :value {_NEWEST}",
    f"""WITH RECURSIVE names (name) AS (
        SELECT min(name) FROM labels
        UNION ALL SELECT (SELECT min(name) FROM labels WHERE name > names.name) FROM names
        WHERE name IS NOT NULL
    ) SELECT id FROM labels WHERE name IN names AND value = :text {_NEWEST}""",
]
_KEYS_BEGINNING = """SELECT id FROM lifecycles INDEXED BY lifecycles_listed_by_key
    WHERE key > :text AND key < :text || char(1114111) ORDER BY key LIMIT +:limit"""

_ID_BELOW = "SELECT max(id) FROM lifecycles WHERE id < ?"
# The narrowest indexes that have every run, loop and batch between them
_ALL_IDS_WITH = f"""SELECT id FROM lifecycles INDEXED BY lifecycles_by_status
    WHERE listing IS NOT NULL AND instr(id, ?1) BETWEEN 1 AND ?2 AND NOT instr(id, '.')
    UNION ALL SELECT id FROM lifecycles INDEXED BY lifecycles_by_run
    WHERE run_id != id AND kind IN ('{Kind.RUN_TASKS}', '{Kind.SUBTASK_LOOP}')
        AND instr(id, ?1) BETWEEN 1 AND ?2
    LIMIT +?3"""
_LONGEST_ID = 16
_IN_IDS = re.compile("[0-9a-hjkmnp-tv-z]+")
_MOST_LEAPS = 1_000
_HIGHEST = "~"  # it sorts after every id


def search(connection: sqlite3.Connection, text: str, limit: int) -> list[str]:
    name, _, value = text.partition("=")
    terms = {"text": text, "name": name.strip(), "value": value.strip(), "limit": limit}

    def found(*queries: str) -> list[str]:
        return [id for query in queries for (id,) in connection.execute(query, terms)]

    ids = (
        found(*_EXACT)
        or found(_KEYS_BEGINNING) + ids_with(connection, text, limit, places=1)
        or ids_with(connection, text, limit)
    )
    return list(dict.fromkeys(ids))[:limit]


def ids_with(
    connection: sqlite3.Connection, text: str, limit: int, places: int = _LONGEST_ID
) -> list[str]:
    """Of the runs, loops and batches, with the text at one of their first `places`.

    A runtime's ids count up, so they share their beginnings, and one leap passes over thousands.
    Those that clients make share nothing, so among many of them a scan is quicker.
    """
    if not _IN_IDS.fullmatch(text):
        return []
    ids, ceiling = list[str](), _HIGHEST
    for _ in range(_MOST_LEAPS + limit):
        (id,) = connection.execute(_ID_BELOW, [ceiling]).fetchone()
        if id is None or len(ids) == limit:
            return ids
        id = id.partition(".")[0]  # a poller's rounds come after it
        if 0 <= id.find(text) < places:
            ids.append(ceiling := id)
        else:
            starts = range(min(places, len(id) - len(text) + 1))
            ceiling = max((_below(id, text, start) for start in starts), default="")
    return [id for (id,) in connection.execute(_ALL_IDS_WITH, [text, places, limit])]


def _below(id: str, text: str, start: int) -> str:
    """A bound above every lower id that has the text at that place."""
    return id[:start] + text + _HIGHEST if id[start:] > text else id[:start]


def tasks_like(connection: sqlite3.Connection, text: str) -> list[str]:
    names = [name for (name,) in connection.execute("SELECT task FROM tasks ORDER BY task")]
    wanted = text.strip().casefold()
    return (
        [name for name in names if name == text]
        or [name for name in names if name.casefold() == wanted]
        or [name for name in names if wanted in name.casefold()]
    )


def users_of(connection: sqlite3.Connection, run_id: str, limit: int) -> Iterator[str]:
    """The runs, passes, rounds and items that have a node for it.

    Only a key or a restart lets a second node wait for a run, so other runs need no scan.
    """
    rows = connection.execute(
        """WITH nodes (actor, part, seq) AS (
            SELECT actor, part, seq FROM ended_nodes WHERE child = :id AND kind = 'child'
            UNION ALL SELECT w.actor, CAST(w.path AS INT), w.seq
            FROM lifecycles l CROSS JOIN waits w
            WHERE l.id = :id AND l.ended_at IS NULL AND coalesce(l.key, l.restart_of) IS NOT NULL
                AND w.wait = 'actor' AND w.child = :id AND w.kind = 'child'
            UNION ALL SELECT substr(within, 1, instr(within, '.') - 1),
                CAST(substr(within, instr(within, '.') + 1) AS INT), seq
            FROM lifecycles WHERE id = :id AND id = run_id AND within != ''
        )
        SELECT iif(l.id = l.run_id, l.id, l.id || '.' || part) AS user
        FROM nodes CROSS JOIN lifecycles l ON l.id = nodes.actor
        GROUP BY user ORDER BY min(nodes.seq) LIMIT +:limit""",
        {"id": run_id, "limit": limit},
    )
    return (id for (id,) in rows)
