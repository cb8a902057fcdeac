"""The SQL that says in words why something open is not moving."""

import re
from contextlib import suppress
from datetime import datetime

from taskloom.events.instants import local_time
from taskloom.projections.buffers import iso
from taskloom.projections.tables.nodes import DEBOUNCED
from taskloom.projections.views.limits import AT_ONCE
from taskloom.projections.views.reasons import said

_LAST_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z(?=\)?$)")
_DUE = iso("w.due")
_UNTIL = f"coalesce(', until ' || {_DUE}, '')"
_MATCH = "nullif(substr(w.detail, length(w.run_id) + length(w.name) + 3), '')"
_NODE = "w.kind || ' ''' || w.name || ''''"


def awaited(actor: str) -> str:
    """A table of that actor, and every child run, loop and batch that it is waiting on."""
    return f"""WITH RECURSIVE awaited (actor) AS (
        SELECT {actor} UNION SELECT child FROM awaited JOIN waits USING (actor) WHERE child != ''
    )"""


def is_paused(row: str) -> str:
    """SQL for whether the run of that row, of `lifecycles` or `waits`, is paused."""
    return f"(SELECT pauses > 0 FROM lifecycles WHERE id = {row}.run_id)"


def items_under_way(batch: str, only: str = "") -> str:
    """SQL for how many of its items have a step running, at any depth."""
    return f"""(
        WITH RECURSIVE inside (part, wait, child) AS (
            SELECT CAST(path AS INT), wait, child FROM waits WHERE actor = {batch} {only}
            UNION SELECT part, w.wait, w.child FROM inside JOIN waits w ON w.actor = inside.child
        ) SELECT count(DISTINCT part) FROM inside WHERE wait = 'step'
    )"""


def claimed(table: str) -> str:
    """SQL that matches a row of that table to `claim`, a member of a list of allowances."""
    name, key = (f"json_extract(claim.value, '$[{position}]')" for position in (0, 1))
    return f"{table}.name = {name} AND {table}.key = {key}"


# The first line at the gate where w is held up, which has the time at which that opens
_FIRST = """FROM lines WHERE gate = (SELECT gate FROM lines WHERE id = w.detail)
    ORDER BY priority DESC, seq LIMIT 1"""

# Of the limits that w waits for: one that is full, or else the one whose rate it waits for.
# A replay of one run knows neither their settings nor their holders, and gives no reason.
_LIMIT = f"""(
    SELECT iif(name = '',
        'a timer: the ' || iif(w.path = '', 'next item starts', 'rate limit holds ' || {_NODE})
            || coalesce(iif(w.path = '', ' at ', ' until ') || {iso("opens")}, ''),
        'the limit ''' || name || '''' || iif(key = '', '', ' for ''' || key || '''') || CASE
            WHEN NOT is_known THEN ''
            WHEN at_once = 0 THEN ', which is set to 0'
            WHEN is_full THEN coalesce(', which ' || holder || ' holds', '')
            WHEN opens THEN ', whose rate allows the next start at ' || {iso("opens")}
            ELSE ', for which others are ahead'
        END
    ) FROM (
        SELECT a.name, a.key, {AT_ONCE} AS at_once, coalesce(a.held >= {AT_ONCE}, 0) AS is_full,
            s.name IS NOT NULL AS is_known,
            (SELECT nullif(due, 0) {_FIRST}) AS opens, (SELECT cause {_FIRST}) AS cause,
            (SELECT iif(hold = 'given_up', 'an abandoned attempt of run ', 'run ') || run_id
                FROM slots WHERE name = a.name AND key = a.key LIMIT 1) AS holder
        FROM json_each(w.limits) claim CROSS JOIN allowances a ON {claimed("a")}
        LEFT JOIN limit_settings s ON s.name = a.name AND s.batch = ''
    ) ORDER BY is_full DESC, at_once IS 0 DESC, name = cause DESC LIMIT 1
)"""

# Of a loop that rests
_LAST_PASS = f"""coalesce((
    SELECT 'pass ' || c.total || iif(c.last, ' of ' || c.last, '') || coalesce((
        SELECT ' failed (' || name || ': ' || substr({said("error")}, 1, 300) || ')'
        FROM ended_nodes n
        WHERE n.actor = c.id AND part = c.total AND status = 'FAILED' ORDER BY seq DESC LIMIT 1
    ), ' has ended') || '; ' FROM counts c WHERE c.id = w.actor AND c.total
), '')"""

_BLOCKS = f"""
    WHEN 'code' THEN 'missing code: ' || w.detail
    WHEN 'crash' THEN 'resume: the process keeps dying while ' || {_NODE} || ' runs'
    WHEN 'fault' THEN iif(w.detail GLOB 'DoesNotFit: *',
        'room: ' || substr(w.detail, 13), 'repair, then resume: ' || w.detail)"""
_IS_BLOCK = "(wait = 'code' OR wait = 'crash' OR wait = 'fault')"

# For one row of `lifecycles`, called l: what blocks its run, or any child that this waits for
BLOCKED_BY = f"""(
    {awaited("l.run_id")}
    SELECT CASE w.wait {_BLOCKS} END
        || iif(w.run_id = l.run_id, '', ' (run ' || w.run_id || ' is BLOCKED)')
    FROM awaited CROSS JOIN waits w INDEXED BY waits_that_block
    WHERE w.run_id = awaited.actor AND {_IS_BLOCK} LIMIT 1
)"""

# For one row of `waits`, called w
PROGRESS = """FROM step_progress p
    WHERE p.actor = w.actor AND p.path = w.path AND p.attempt = w.attempts AND w.wait = 'step'"""
WORDS = f"""CASE w.wait
    WHEN 'step' THEN {_NODE} || ' is running'
        || coalesce((SELECT ': ' || nullif(words, '') {PROGRESS}), '')
    WHEN 'nodes' THEN 'the nodes inside it' || {_UNTIL}
    WHEN 'turn' THEN 'a timer: ' || {_NODE} || ' begins more branches at ' || {_DUE}
    WHEN 'actor' THEN
        iif(w.path = '', 'the polling run that it replaces', {_NODE}) || ' (' || w.child || ')'
        || {_UNTIL}
    WHEN 'timer' THEN 'a timer: ' || CASE w.kind
        WHEN 'task_run' THEN
            iif(w.detail = '{DEBOUNCED}', 'unless another start comes under its key, ', '')
            || 'it starts'
        WHEN 'polling_loop' THEN 'the next round is'
        WHEN 'subtask_loop' THEN {_LAST_PASS} || 'the loop goes on'
        WHEN 'run_tasks' THEN iif((SELECT executed FROM counts WHERE id = w.actor),
            'the next item starts', 'the batch goes on preparing its items')
        ELSE {_NODE} || ' ends' END || ' at ' || {_DUE}
    WHEN 'signal' THEN 'the signal ''' || w.name || ''''
        || coalesce(' for ''' || {_MATCH} || '''', '') || {_UNTIL}
    WHEN 'retry' THEN 'a timer: ' || {_NODE} || ' is tried again at ' || {_DUE}
    WHEN 'limit' THEN coalesce({_LIMIT}, 'a limit')
    WHEN 'worker' THEN iif(w.detail = 'alone' OR w.detail GLOB 'among *',
        'other suspects to end: ' || {_NODE} || ' was running at several crashes, as they were',
        'a free worker for ' || {_NODE})
    WHEN 'attempt' THEN
        iif(w.detail = '', 'the abandoned attempt of ' || {_NODE}, 'an abandoned attempt')
        || ', which is still running' || {_UNTIL}
    WHEN 'pause' THEN 'resume: ' || iif(w.path = '', 'the run', {_NODE}) || ' is paused'
    {_BLOCKS}
END"""

# What w is part of, if that is an Undo or an Always
_CLEANUP = """coalesce((
    SELECT iif(kind = 'undo', 'undoing: ', 'cleaning up: ') FROM waits
    WHERE actor = w.actor AND path BETWEEN CAST(w.path AS INT) || '.' AND w.path
        AND kind IN ('undo', 'always') AND w.path || '.' GLOB path || '.*'
), '')"""

# If w waits for a signal: the others that the few open nodes before it wait for, as in a race
_OTHER_SIGNALS = """iif(w.wait != 'signal', '', coalesce((
    SELECT group_concat('the signal ''' || name || ''', ', '') FROM (
        SELECT name FROM (
            SELECT name, wait, path FROM waits
            WHERE actor = w.actor AND path >= CAST(w.path AS INT) || '.' AND path < w.path
            ORDER BY path DESC LIMIT 4
        ) WHERE wait = 'signal' AND name != w.name GROUP BY name ORDER BY min(path)
    )
), ''))"""

# For one row of `lifecycles`, called l: what blocks it, or else its latest open node, followed down
# through the children, loops and batches that it waits for.
WAITING_ON = f"""CASE
    WHEN l.ended_at IS NOT NULL THEN NULL
    ELSE coalesce(iif(l.status IN ('BLOCKED', 'POLLING'), {BLOCKED_BY}, NULL), (
        WITH RECURSIVE chain (depth, words, child) AS (
            SELECT 0, NULL, l.actor
            UNION ALL
            SELECT depth + 1, coalesce(words || ' > ', '') || {_CLEANUP} || {_OTHER_SIGNALS}
                || {WORDS}, w.child
            FROM chain CROSS JOIN waits w ON w.actor = chain.child AND w.path = (
                SELECT path FROM waits WHERE actor = chain.child AND wait != 'nodes'
                ORDER BY path DESC LIMIT 1
            )
            WHERE depth < 20
        )
        SELECT words FROM chain ORDER BY depth DESC LIMIT 1
    ))
END"""


def in_local_time(words: str) -> str:
    """With their end, if that is a time, written as people read it."""
    with suppress(ValueError):  # a user's name for something may only look like a time
        return _LAST_TIME.sub(lambda found: local_time(datetime.fromisoformat(found[0])), words)
    return words
