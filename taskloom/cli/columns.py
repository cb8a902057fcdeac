"""What each table shows of a row. `--json` has all the fields.

Scripts cut a piped table by position, so a new column goes at the end.
"""

from operator import attrgetter

from taskloom.cli.options import rate_text
from taskloom.cli.tables import Columns
from taskloom.cli.text import counted, duration, pairs, to_text
from taskloom.events.instants import local_time
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.execution_summary import SummaryRow
from taskloom.projections.views.polling_history import PollingRow
from taskloom.projections.views.waiting_on import in_local_time


def _fields(*names: str) -> Columns:
    return {name.upper(): attrgetter(name) for name in names}


def _relation(row: SummaryRow) -> str | None:
    """A poller has two rows, which must not read as twice the failures."""
    if row.kind == "polling":
        return f"the loop of run {row.run_id}"
    return "counts the same children as its polling loop" if row.polls else None


def held_by_others(row: HistoryRow) -> str | None:
    others = [id for id in row.paused_by if id != row.run_id]
    return f"paused through run {' and '.join(others)}" if others else None


def state_of_poller(row: PollingRow) -> tuple[str | None, ...]:
    start, end = row.backfill_from, row.backfill_until
    return (
        "stops after this round" if row.stopping else None,
        row.trouble,
        in_local_time(row.waiting_on or "") if row.stopping else None,
        f"{counted(row.triggers, 'trigger')} to serve" if row.triggers else None,
        f"a backfill from {local_time(start)} to {local_time(end)}" if start and end else None,
    )


HISTORY: Columns = {
    **_fields("id", "task", "status"),
    "STARTED": attrgetter("started_at"),
    "TOOK": lambda row: duration(row.started_at, row.ended_at),
    "DETAIL": lambda row: (
        "stopping" if row.stopping else None,
        held_by_others(row),
        in_local_time(row.waiting_on or "") or row.error,
    ),
    "ENDED": attrgetter("ended_at"),
    **_fields("key"),
    "LABELS": lambda row: pairs(row.labels),
    **_fields("tick", "cause"),
}

SUMMARY: Columns = {
    **_fields("id", "kind", "task", "status", "executed", "succeeded", "failed"),
    "ENDED": attrgetter("ended_at"),
    **_fields("key"),
    "DETAIL": lambda row: (_relation(row), row.reason),
}

POLLING: Columns = {
    "RUN": attrgetter("run_id"),
    **_fields("task", "status", "rounds", "missed"),
    "NEXT": attrgetter("next_round_at"),
    "DETAIL": lambda row: (row.reason, *state_of_poller(row)),
    "ENDED": attrgetter("ended_at"),
    **_fields("key"),
}

LISTS = {"execution_history": HISTORY, "execution_summary": SUMMARY, "polling_history": POLLING}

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

LIMIT_USERS: Columns = {
    "RUN": attrgetter("run_id"),
    **_fields("task"),
    "NAME": attrgetter("node"),
    **_fields("key"),
    "STATE": lambda row: "abandoned" if row.abandoned else "holds" if row.holds else "waits",
    **_fields("since"),
}

ITEMS: Columns = {
    **_fields("id", "status"),
    "ITEM": lambda row: to_text(row.item),
    "RESULT": lambda row: to_text(row.value) if row.status == "SUCCEEDED" else (row.error,),
    "KEPT": lambda row: "yes" if row.kept else None,
}

COMMANDS: Columns = {
    "SENT": attrgetter("sent_at"),
    "RUN": attrgetter("run_id"),
    **_fields("task"),
    "COMMAND": attrgetter("words"),
    **_fields("state"),
    "DETAIL": attrgetter("reason"),
}

COMMANDS_OF_RUN = {name: COMMANDS[name] for name in ("SENT", "COMMAND", "STATE", "DETAIL")}

VARIABLES: Columns = {"VARIABLE": lambda pair: pair[0], "VALUE": lambda pair: to_text(pair[1])}
