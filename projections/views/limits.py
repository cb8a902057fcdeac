"""Limits: a row for each that has been registered, with the settings that are in force."""

from datetime import datetime

from msgspec import Struct

from taskloom.projections.buffers import iso


class LimitRow(Struct, frozen=True):
    name: str
    at_once: int | None
    rate: tuple[int, float] | None  # starts, and seconds
    per: str | None
    changed: bool  # by `set_limit`, and not yet reset
    running: int
    waiting: int
    oldest_wait: datetime | None  # when it began


class LimitUser(Struct, frozen=True):
    holds: bool  # or else it waits
    run_id: str
    task: str | None
    node: str | None  # None for a run that holds it, or waits for it, as a whole
    key: str | None  # under `per`
    since: datetime | None
    abandoned: bool  # an attempt that has been given up, and is still running


# The first holders, and then the first waiters by priority and arrival. Each line is in that order.
USERS = f"""
    SELECT * FROM (
        SELECT 1 AS holds, s.run_id, l.task, nullif(w.name, '') AS node, nullif(s.key, '') AS key,
            {iso("coalesce(nullif(w.started_at, 0), iif(s.actor = l.id, l.started_at, NULL))")}
                AS since,
            s.hold = 'given_up' AS abandoned
        FROM slots s LEFT JOIN lifecycles l ON l.id = s.run_id
            LEFT JOIN waits w ON w.actor = s.actor AND w.path = s.path AND s.path != ''
        WHERE s.name = ?1 LIMIT +?2
    )
    UNION ALL SELECT * FROM (
        SELECT 0, w.run_id, l.task, nullif(w.name, ''), nullif(line.key, ''), {iso("w.since")}, 0
        FROM (
            SELECT lines.id, priority, json_extract(claim.value, '$[1]') AS key
            FROM lines, json_each(nullif(limits, '')) claim
            WHERE json_extract(claim.value, '$[0]') = ?1 ORDER BY priority DESC, seq LIMIT +?2
        ) line CROSS JOIN waits w ON (w.actor, w.path) IN (
            SELECT actor, path FROM waits WHERE wait = 'limit' AND detail = line.id
            ORDER BY seq LIMIT +?2
        ) CROSS JOIN lifecycles l ON l.id = w.run_id
        ORDER BY line.priority DESC, w.seq LIMIT +?2
    )"""

# For one row of `limit_settings`, called s
AT_ONCE = "coalesce(s.set_at_once, s.at_once)"

SCHEMA = [
    f"""CREATE VIEW limits AS
    SELECT
        s.name, {AT_ONCE} AS at_once, coalesce(s.set_starts, s.starts) AS rate_starts,
        coalesce(s.set_period, s.period) / 1e6 AS rate_seconds, nullif(s.per, '') AS per,
        coalesce(s.set_at_once, s.set_starts) IS NOT NULL AS changed,
        coalesce(used.running, 0) AS running, coalesce(used.waiting, 0) AS waiting,
        (SELECT {iso("since")} FROM limit_arrivals WHERE name = s.name ORDER BY since LIMIT 1)
            AS oldest_wait
    FROM limit_settings s LEFT JOIN limit_totals used USING (name)
    WHERE s.name != ''"""
]
