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
