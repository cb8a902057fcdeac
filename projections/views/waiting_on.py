"""The SQL that says in words why something open is not moving."""

import re
from contextlib import suppress
from datetime import datetime

from taskloom.events.instants import local_time
from taskloom.projections.buffers import iso

_LAST_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z(?=\)?$)")
_DUE = iso("w.due")
_NODE = "w.kind || ' ''' || w.name || ''''"

# The actor given as a parameter, and every child run, loop and batch that it is waiting on
AWAITED = """WITH RECURSIVE awaited (actor) AS (
    SELECT ? UNION SELECT child FROM awaited JOIN waits USING (actor) WHERE child != ''
)"""

# For one row of `waits`, called w
WORDS = f"""CASE w.wait
    WHEN 'step' THEN {_NODE} || ' is running'
    WHEN 'nodes' THEN 'the nodes inside it'
    WHEN 'actor' THEN
        iif(w.path = '', 'the polling run that it replaces', {_NODE}) || ' (' || w.child || ')'
    WHEN 'timer' THEN 'a timer: ' || CASE w.kind
        WHEN 'task_run' THEN 'it starts'
        WHEN 'polling_loop' THEN 'the next round is'
        WHEN 'subtask_loop' THEN 'the loop goes on'
        WHEN 'run_tasks' THEN 'the next item starts'
        ELSE {_NODE} || ' ends' END || ' at ' || {_DUE}
    WHEN 'signal' THEN 'the signal ''' || w.name || '''' || coalesce(', until ' || {_DUE}, '')
    WHEN 'retry' THEN 'a timer: ' || {_NODE} || ' is tried again at ' || {_DUE}
    WHEN 'rate' THEN 'a timer: the rate limit holds ' || {_NODE} || coalesce(
        ' until ' || (SELECT {iso("due")} FROM waits WHERE actor = w.actor AND path = ''), '')
    WHEN 'worker' THEN iif(w.detail = 'alone' OR w.detail GLOB 'among *',
        'other suspects to end: ' || {_NODE} || ' was running at several crashes, as they were',
        'a free worker for ' || {_NODE})
    WHEN 'attempt' THEN 'the abandoned attempt of ' || {_NODE} || ', which is still running'
        || coalesce(', until ' || {_DUE}, '')
    WHEN 'pause' THEN 'resume: ' || {_NODE} || ' is paused'
    WHEN 'code' THEN 'missing code: ' || w.detail
    WHEN 'crash' THEN 'resume: the process keeps dying while ' || {_NODE} || ' runs'
    WHEN 'fault' THEN iif(w.detail GLOB 'DoesNotFit: *',
        'room: ' || substr(w.detail, 13), 'repair, then resume: ' || w.detail)
END"""

# For one row of `lifecycles`, called l: what blocks it, or else its latest open node, followed down
# through the children, loops and batches that it waits for.
WAITING_ON = f"""CASE
    WHEN l.ended_at IS NOT NULL THEN NULL
    WHEN l.status = 'BLOCKED' THEN (
        SELECT {WORDS} FROM waits w INDEXED BY waits_that_block
        WHERE w.run_id = l.id AND (wait = 'code' OR wait = 'crash' OR wait = 'fault') LIMIT 1
    )
    ELSE (
        WITH RECURSIVE chain (depth, words, child) AS (
            SELECT 0, NULL, l.actor
            UNION ALL
            SELECT depth + 1, coalesce(words || ' > ', '') || {WORDS}, w.child
            FROM chain CROSS JOIN waits w ON w.actor = chain.child AND w.path = (
                SELECT path FROM waits WHERE actor = chain.child AND wait != 'nodes'
                ORDER BY path DESC LIMIT 1
            )
            WHERE depth < 20
        )
        SELECT words FROM chain ORDER BY depth DESC LIMIT 1
    )
END"""


def in_local_time(words: str) -> str:
    """With their end, if that is a time, written as people read it."""
    with suppress(ValueError):  # a user's name for something may only look like a time
        return _LAST_TIME.sub(lambda found: local_time(datetime.fromisoformat(found[0])), words)
    return words
