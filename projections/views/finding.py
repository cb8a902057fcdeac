"""Finding runs and tasks by what people remember of them, and the runs that use a run."""

import sqlite3
from collections.abc import Iterator

from taskloom.events.types import Kind

_NEWEST = "ORDER BY listed_at DESC, seq DESC LIMIT :limit"
_BEGINS = "{0} > :text AND {0} < :text || char(1114111)"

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
_PARTIAL = [
    f"""SELECT id FROM lifecycles INDEXED BY lifecycles_listed_by_key
    WHERE {_BEGINS.format("key")} ORDER BY key LIMIT :limit""",
    f"""SELECT id FROM lifecycles WHERE {_BEGINS.format("id")} AND kind != 'round'
    ORDER BY id DESC LIMIT :limit""",
]
# The narrowest indexes that have every run, loop and batch between them
_INSIDE_IDS = f"""SELECT id FROM lifecycles INDEXED BY lifecycles_by_status
    WHERE listing IS NOT NULL AND instr(id, :text) AND NOT instr(id, '.')
    UNION ALL SELECT id FROM lifecycles INDEXED BY lifecycles_by_run
    WHERE run_id != id AND kind IN ('{Kind.RUN_TASKS}', '{Kind.SUBTASK_LOOP}') AND instr(id, :text)
    LIMIT :limit"""
_LONGEST_ID = 16


def search(connection: sqlite3.Connection, text: str, limit: int) -> list[str]:
    name, _, value = text.partition("=")
    terms = {"text": text, "name": name.strip(), "value": value.strip(), "limit": limit}
    may_be_id = text.isascii() and text.isalnum() and len(text) < _LONGEST_ID
    for queries in (_EXACT, _PARTIAL, [_INSIDE_IDS] * may_be_id):
        if ids := [id for query in queries for (id,) in connection.execute(query, terms)]:
            return list(dict.fromkeys(ids))[:limit]
    return []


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
        GROUP BY user ORDER BY min(nodes.seq) LIMIT :limit""",
        {"id": run_id, "limit": limit},
    )
    return (id for (id,) in rows)
