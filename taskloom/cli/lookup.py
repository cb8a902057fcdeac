"""What commands look up in the log before they do their work."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from taskloom.cli.exits import Refusal
from taskloom.cli.text import printable
from taskloom.client import Client
from taskloom.events.errors import BadValue, NotFound
from taskloom.events.storage import files
from taskloom.events.storage.log import Log
from taskloom.events.types import MAX_KEY, Kind, check_name
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.queries import Views
from taskloom.run import Run


def whole_id(client: Client, text: str) -> str:
    """A run whose start still waits in the inbox is known by its key, or its whole id."""

    def runs_under(key: str) -> dict[str, str]:
        runs = {}
        for row in client.views.totals():
            with suppress(NotFound):
                runs[row.task] = client.get(task=row.task, key=key).id
        return runs

    try:
        return _identify(client.views, text, runs_under)
    except NotFound:
        with suppress(NotFound):
            return client.get(text).id
        raise


def replayed_id(views: Views, text: str) -> str:
    def runs_under(key: str) -> dict[str, str]:
        return {row.task: row.id for row in views.execution_history(key=key, trials=True)}

    return _identify(views, text, runs_under)


def run_of(client: Client, text: str) -> Run:
    """A polling loop stands for its run, since the lists give the ids of both."""
    entry = client.views.find(id := whole_id(client, text))
    return client.get(entry.run_id if entry and entry.kind == Kind.POLLING_LOOP else id)


def parent_of(client: Client, text: str) -> str:
    """A run or a round, since only those are the parents of runs."""
    id = whole_id(client, text)
    owner = client.views.find(id.partition(".")[0])
    if owner and owner.kind in (Kind.RUN_TASKS, Kind.SUBTASK_LOOP):
        raise Refusal(f"a parent is a run or a round, and {id} is only part of run {owner.run_id}")
    return id if "." in id else run_of(client, id).id


def batch_of(client: Client, text: str) -> str:
    """A run stands for its batch, if it has only one."""
    entry = client.views.entry(whole_id(client, text))
    steps = client.views.steps(entry.id) if entry.kind == "run" else []
    batches = {s.actor_id: s.name for s in steps if s.kind == Kind.RUN_TASKS and s.actor_id}
    return _only(batches, f"run {entry.id} has several batches") if batches else entry.id


def entry_of(client: Client, id: str) -> HistoryRow | None:
    """None while the run's start waits in the inbox."""
    entry = client.views.find(id)
    if entry is None:
        client.get(id)  # raises, unless it does
    return entry


def last_seq(db: Path) -> int:
    """Where a bar that follows a replay is full."""
    with files.reading(files.locate(db)) as connection:
        return Log(connection).last_seq()


def _identify(views: Views, text: str, runs_under: Callable[[str], Mapping[str, str]]) -> str:
    """A whole id, or else a key, or else part of an id. `runs_under` gives each task's newest."""
    check_name(text, "the id or key", MAX_KEY)
    with suppress(NotFound, BadValue):  # a key may be longer than an id
        return (views.part if "." in text else views.entry)(text).id
    if runs := runs_under(text):
        return _only(
            {id: task for task, id in runs.items()}, f"several tasks have the key {text!r}"
        )
    try:
        return views.complete(text)
    except NotFound as error:
        raise NotFound(f"no run has the key {text!r}, and {error}") from None


def _only(names_by_id: Mapping[str, str], problem: str) -> str:
    if len(names_by_id) > 1:
        choices = "".join(f"\n{id}  {printable(name)}" for id, name in names_by_id.items())
        raise Refusal(f"{problem}; give one of these ids:{choices}")
    return next(iter(names_by_id))
