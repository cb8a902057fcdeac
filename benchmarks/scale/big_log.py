"""A log of 5,000,000 events, written by a real runtime on the virtual clock.

It holds, by task:
- `import`: one batch of a million items. One in 5,000 is retried, and one in 10,000 then fails.
- `watch`: a poller with a round for every minute of the log, some failing. It is still polling.
- `order` (with the child `receipt`), `report` (a loop), `approval`, `reminder`: small runs all
  along the way, which have succeeded, failed or been aborted, or are running, paused or scheduled.
- `probe`: short pollers, since stopped.
- `setup`: a single run at the very start, for a filter that has to reach far.
"""

import sqlite3
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.fresh import expect, in_fresh_process
from benchmarks.scale.batch import add_one, numbers
from benchmarks.settings import Settings
from taskloom import (
    Child,
    Polling,
    Retry,
    RunTasks,
    Runtime,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
    current,
    rebuild,
)
from taskloom.events.storage import files
from taskloom.projections.projector import is_current
from taskloom.testing import VirtualClock

_START = datetime(2026, 1, 1, tzinfo=UTC)
_ROUNDS_A_LAP = 15


def load(number: int) -> int:
    if number % 10_000 == 1 or (number % 5_000 == 1 and current().attempt == 1):
        raise ValueError(f"record {number} cannot be read")
    return number + 1


def charge(number: int) -> int:
    if number % 20 == 7:
        raise ValueError(f"the card for order {number} was declined")
    return number


def fetch(clock: VirtualClock) -> None:
    if clock.now().minute == 7:
        raise ConnectionError("the inbox did not answer")


_CHECK = Child(Task("check", fetch))
_TASKS = [
    Task("setup", add_one),
    Task("import", numbers, RunTasks(Step(load, retry=Retry(2, delay=0)), Var("numbers"))),
    Task("watch", Polling(_CHECK, every=60)),
    Task("probe", Polling(_CHECK, every=3600)),
    Task("order", charge, Child(Task("receipt", add_one), inputs={"number": Var("charge")})),
    Task("report", SubTask(Step(add_one, into="number"), times=3)),
    Task("approval", WaitFor("approved")),
    Task("reminder", add_one),
]


def provide(settings: Settings) -> Path:
    """Builds the log, unless it is there already. Views of another version are built again."""
    path = settings.big_log
    if not path.exists():
        print(f"building {path}", file=sys.stderr)
        with TemporaryDirectory(dir=path.parent) as folder:  # so that half a log is never reused
            draft = Path(folder, path.name)
            in_fresh_process(_build, draft, settings.size(1_000_000), settings.size(5_000_000))
            draft.rename(path)
    with files.reading(path) as connection:
        has_our_views = is_current(connection)
    if not has_our_views:
        print(f"rebuilding the views of {path}", file=sys.stderr)
        expect("the problems", rebuild(path), [])
    return path


def count_events(path: Path) -> int:
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        return int(database.execute("SELECT count(*) FROM events").fetchone()[0])


def _build(path: Path, items: int, events: int) -> None:
    clock = VirtualClock(_START)
    with Runtime(path, _TASKS, clock=clock, resources={"clock": clock}) as runtime:
        runtime.start("setup", {"number": 0}).result()
        imported = runtime.start("import", {"count": items})
        imported.wait()
        expect("the items run", runtime.views.entry(imported.id).executed, items)
        runtime.start("watch")
        for lap in count():
            _start_small_runs(runtime, lap)
            clock.advance(timedelta(minutes=_ROUNDS_A_LAP))
            if next(runtime.events(after=events - 1), None):
                break
    with closing(sqlite3.connect(path)) as database:
        # Leaves everything in the one file that is moved.
        expect("a busy checkpoint", database.execute("PRAGMA wal_checkpoint").fetchone()[0], 0)


def _start_small_runs(runtime: Runtime, lap: int) -> None:
    for number in range(5 * lap, 5 * lap + 5):
        runtime.start("order", {"number": number}, key=f"order {number}")
    runtime.start("report", {"number": lap})
    runtime.start("reminder", {"number": lap}, delay=timedelta(days=3650 if lap % 2 else 1))
    approval = runtime.start("approval")
    match lap % 10:
        case 0:
            approval.pause()
        case 1:
            approval.abort()
        case 2:
            runtime.start("probe", {"lap": lap}).stop()
        case _:
            runtime.signal(approval.id, "approved", True)
