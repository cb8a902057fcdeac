"""What each table shows of a row. `--json` has all the fields."""

from operator import attrgetter

from taskloom.cli.options import rate_text
from taskloom.cli.output import Columns
from taskloom.cli.text import duration, to_text
from taskloom.projections.views.waiting_on import in_local_time


def _fields(*names: str) -> Columns:
    return {name.upper(): attrgetter(name) for name in names}


HISTORY: Columns = {
    **_fields("id", "task", "status"),
    "STARTED": attrgetter("started_at"),
    "TOOK": lambda row: duration(row.started_at, row.ended_at),
    "DETAIL": lambda row: in_local_time(row.waiting_on or "") or row.error,
}

SUMMARY: Columns = _fields("id", "kind", "task", "status", "executed", "succeeded", "failed")

POLLING: Columns = {
    "RUN": attrgetter("run_id"),
    **_fields("task", "status", "rounds", "missed"),
    "NEXT": attrgetter("next_round_at"),
    "DETAIL": lambda row: "stops after this round" if row.stopping else row.reason or row.trouble,
}

TOTALS: Columns = _fields("task", "executed", "succeeded", "failed", "aborted")

LIMITS: Columns = {
    **_fields("name"),
    "AT ONCE": attrgetter("at_once"),
    "RATE": lambda row: row.rate and rate_text(*row.rate),
    **_fields("per"),
    "CHANGED": lambda row: "yes" if row.changed else None,
    **_fields("running", "waiting"),
    "OLDEST WAIT": attrgetter("oldest_wait"),
}

ITEMS: Columns = {
    **_fields("id", "status"),
    "ITEM": lambda row: to_text(row.item),
    "RESULT": lambda row: to_text(row.value) if row.status == "SUCCEEDED" else row.error,
}

VARIABLES: Columns = {"VARIABLE": lambda pair: pair[0], "VALUE": lambda pair: to_text(pair[1])}
