"""The tasks of the stored log `version_1.sql`, and the script that made it.

    python -m tests.events.storage.version_1

Every later version must open that log and finish its runs, so once version 1 is released, neither
the dump nor the names in these tasks may change. A new format gets a pair of files of its own.
"""

import re
import sqlite3
import tempfile
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID
from zoneinfo import ZoneInfo

from taskloom import (
    Child,
    Client,
    Component,
    If,
    Parallel,
    Polling,
    Principal,
    Retry,
    RunTasks,
    Runtime,
    Sleep,
    Step,
    SubTask,
    Task,
    Validator,
    Var,
    WaitFor,
    backup,
    current,
)
from taskloom.testing import VirtualClock

DUMP = Path(__file__).with_suffix(".sql")
START = datetime(2030, 1, 1, tzinfo=UTC)
HOUR = 3600

EVERY_VALUE = [
    [None, True, 1, 1.5, "é", {"plain": []}],
    [(1,), {2}, frozenset({3}), {4: 5}, {"$tuple": 6}, "\udc80", 2**2000, float("inf"), b"\xff"],
    [datetime(2030, 10, 27, 3, 30, fold=1, tzinfo=ZoneInfo("Europe/Helsinki")), date(2030, 1, 2)],
    [timedelta(1, 2, 3), Decimal("1.10"), UUID(int=7), Path("a/b")],
]


def echo(value):
    return value


def double(number=1):
    return 2 * number


def slow(number=1):
    current().sleep(HOUR)
    return number


def flaky():
    if current().attempt == 1:
        raise ConnectionError("not yet")
    return "at last"


def count(total=0):
    return total + 1


def is_third(total):
    return total == 3


def retired():
    return "back"


leaf = Task("leaf", double)
napper = Task("napper", Sleep(HOUR), double)
counter = Task("counter", count)
counting = Child(counter, inputs={"total": Var("total")}, into="total")
batch = RunTasks(Component("item", Sleep(Var("item")), double), [0, 1, HOUR, HOUR, 0], 2)

ENDED = [
    Task("branches", If(Var("yes"), then=[double], otherwise=[count]), If(count, then=[double])),
    Task("stops", RunTasks(flaky, [1, 2], 1, stop_on_failure=True), double),
    Task("invalid", Polling(double, every=60)),
]
# Each is started once, with the key "open", and is still open in the stored log.
OPEN = [
    Task("values", WaitFor("go"), Step(echo, inputs={"value": Var("every_value")})),
    Task("in_step", Step(slow, timeout=9 * HOUR, requires=["deploy"])),
    Task("in_backoff", Step(flaky, retry=Retry(2, delay=HOUR))),
    Task("in_child", Child(napper, key="shared")),
    Task("joined", Child(napper, key="shared")),
    Task("parent", Child(leaf, delay=HOUR), Sleep(2 * HOUR), double),
    Task("between_passes", SubTask(Step(count, into="total"), until=is_third, delay=HOUR)),
    Task(
        "in_pass",
        SubTask(Step(count, into="total"), slow, Validator(is_third), max_time=9 * HOUR),
    ),
    Task("in_batch", batch),
    Task("rate_limited", RunTasks(double, [1, 2, 3], rate=(1, HOUR))),
    Task("in_parallel", Parallel(double, Sleep(HOUR), WaitFor("go", timeout=9 * HOUR)), count),
    Task("early_signal", WaitFor("first"), Sleep(HOUR), WaitFor("second")),
    Task("paused", Sleep(1), double),
    Task("between_rounds", Polling(counting, every=HOUR)),
    Task("by_cron", Polling(counting, cron="0 3 * * *", tz="Europe/Berlin")),
    Task("in_round", Polling(counting, Child(napper), every=60)),
]
replacement = Task("in_round", Polling(counting, every=HOUR))
restarted = Task("restarted", double, Sleep(HOUR), count)
crashing = Task("crashing", slow)
faulty = Task("faulty", Sleep(1), double)
missing_code = Task("missing_code", Sleep(1), retired)
queued = Task("queued", double)
TASKS = [*OPEN[:-1], replacement, restarted, crashing, faulty, missing_code, queued, leaf]


class Maker:
    def __init__(self, folder):
        self.db, self.clock = folder / "0", VirtualClock(START)

    def open(self, *tasks, **options):
        return Runtime(self.db, tasks, clock=self.clock, grace=0, **options)

    def crash(self, rt):
        self.clock.advance()
        self.go_on_with_backup(rt)

    def go_on_with_backup(self, rt):
        """It has what a kill would have left."""
        self.db = self.db.with_name(str(int(self.db.name) + 1))
        backup(rt.path, self.db)
        rt.close()

    def execute(self, sql, *parameters):
        with closing(sqlite3.connect(self.db)) as connection, connection:
            return connection.execute(sql, parameters).fetchall()

    def make_history(self):
        with self.open() as rt:
            rt.start(leaf).wait()
            self.clock.advance(1)
            rt.prune(timedelta(0))
            for task in ENDED:
                rt.start(task, {"yes": True}, key="ended").wait()

    def make_blocked_runs(self):
        for _ in range(4):
            rt = self.open(crashing)
            rt.start(crashing, key="open")
            self.crash(rt)
        with self.open(crashing) as rt:
            rt.start(missing_code, key="open")
            run = rt.start(faulty, key="open")

        # Damaged for as long as runtimes are up, so that the dump has the fault but no damage.
        first_event = "WHERE type = 'run_began' AND actor = ?"
        self.execute(f"UPDATE events SET data = '?' || data {first_event}", run.id)
        with self.open(crashing):
            self.clock.advance(1)
        return lambda: self.execute(
            f"UPDATE events SET data = substr(data, 2) {first_event}", run.id
        )

    def make_open_runs(self):
        rt = self.open(crashing, queued, workers=3)
        inputs = {"values": {"every_value": EVERY_VALUE}, "in_batch": {"number": 4}}
        runs = {
            task.name: rt.start(
                task,
                inputs.get(task.name, {"total": 0}),
                key="open",
                principal=Principal("ops", ["deploy"]),
            )
            for task in OPEN
        }
        for action in (runs["paused"].pause, runs["paused"].resume, runs["paused"].pause):
            action()
        rt.signal(runs["early_signal"].id, "first")
        Client(rt.path).signal(runs["early_signal"].id, "second", "kept", key="once")
        rt.start(leaf, {"number": 5}, key="open", delay=HOUR, mode="design")
        aborted = rt.start(restarted, key="open")
        self.clock.advance(10)
        aborted.abort()
        rt.restart(aborted.id)
        rt.start(replacement, {"total": 0}, key="open", principal=Principal("ops", ["deploy"]))
        rt.start(crashing, {"number": 3}, key="takes the last worker")
        rt.start(queued, key="open")
        self.crash(rt)

    def dump(self):
        """The header and the two tables that are not derived."""
        for pragma in ("application_id", "user_version"):
            yield f"PRAGMA {pragma} = {self.execute(f'PRAGMA {pragma}')[0][0]};"
        yield "BEGIN;"
        for table in ("_sqlite_migrations", "events"):
            schema = "SELECT sql FROM sqlite_master WHERE tbl_name = ? AND sql IS NOT NULL"
            yield from (f"{sql};" for (sql,) in self.execute(schema, table))
            columns = self.execute("SELECT name FROM pragma_table_info(?)", table)
            quoted = ", ".join(f"quote({name})" for (name,) in columns)
            for row in self.execute(f"SELECT {quoted} FROM {table}"):
                yield f"INSERT INTO {table} VALUES ({', '.join(row)});"
        yield "COMMIT;"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        maker = Maker(Path(scratch))
        maker.make_history()
        mend = maker.make_blocked_runs()
        maker.make_open_runs()
        mend()
        # Tracebacks keep the names of files, but not the folders of whoever ran this.
        lines = (re.sub(r'(File \\")[^"]*/', r"\1", line) for line in maker.dump())
        DUMP.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
