import os
import resource
import signal
import sys
import threading
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

from taskloom import (
    Child,
    Client,
    Polling,
    Retry,
    RunTasks,
    Runtime,
    Step,
    SubTask,
    Task,
    current,
)
from taskloom.testing import VirtualClock
from tests.faults import clients, kills, workload
from tests.faults.processes import check_integrity, say
from tests.support import PATIENCE, statuses, step_named

START = datetime(2030, 1, 1, tzinfo=UTC)


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def journal_of(db):
    return Path(db).with_name("journal")


def test_kills_at_random_moments_lose_no_start_and_repeat_no_recorded_step(tmp_path):
    assert kills.run(tmp_path, kills=5, seed=1)["acknowledged starts"] >= 4


def test_clients_get_exactly_their_runs_while_the_runtime_is_killed_and_reopened(tmp_path):
    assert clients.run(tmp_path, clients=3, runs=90, longest_life=0.2)["runs"] == 90


def die_at_that_size(db, size):
    """The system ends it in the first write that would make a file any longer."""
    sys.dont_write_bytecode = True
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(size), int(size)))
    Runtime(db)


def test_a_kill_while_the_log_is_being_made_does_not_spoil_it(launch, open_runtime):
    for size in (1_000, 50_000):
        assert launch(die_at_that_size, size).wait() == -signal.SIGXFSZ
    assert open_runtime().start(clients.task, {"number": 1}).result() == 2


def note(journal):
    workload.append(journal, "first")


def die_at_first(journal):
    workload.append(journal, current().idempotency_key, current().attempt)
    if current().attempt == 1:
        die()


three_steps = Task("three_steps", note, die_at_first, Step(lambda: "end", name="last"))


def run_three_steps(db):
    with Runtime(db, workers=1, resources={"journal": journal_of(db)}) as rt:
        rt.start(three_steps, key="job").result()


def test_a_step_cut_short_runs_again_under_its_key_and_frees_its_worker(launch, db, open_runtime):
    assert launch(run_three_steps).wait() == -signal.SIGKILL
    assert Client(db).views.execution_history()[0].waiting_on.startswith("no runtime")

    rt = open_runtime(three_steps, workers=1, resources={"journal": journal_of(db)})
    run, other = rt.get(task=three_steps, key="job"), rt.start(Task("other", Step(int, name="new")))

    assert (run.result(), other.result()) == ("end", 0)
    key = f"{run.id}.0.1"
    assert kills.lines(journal_of(db)) == [("first",), (key, "1"), (key, "2")]
    assert [(row.name, row.outcome) for row in rt.views.attempts(run.id)] == [
        ("die_at_first", "interrupted")
    ]


def die_halfway(item, journal):
    workload.append(journal, item)
    if item == 1_000 and current().attempt == 1:
        die()
    return item


big_batch = Task("big_batch", RunTasks(die_halfway, list(range(2_000)), max_running_tasks=10))


def run_big_batch(db):
    with Runtime(db, resources={"journal": journal_of(db)}) as rt:
        rt.start(big_batch, key="job").result()


def test_a_batch_killed_halfway_repeats_only_the_items_that_were_running(launch, db, open_runtime):
    assert launch(run_big_batch).wait() == -signal.SIGKILL
    client = Client(db)
    [batch] = client.views.steps(client.get(task=big_batch, key="job").id)
    before = client.views.items(batch.actor_id)
    running = {row.item for row in before if row.status == "RUNNING"}

    rt = open_runtime(big_batch, resources={"journal": journal_of(db)})

    assert rt.get(task=big_batch, key="job").result() == list(range(2_000))
    calls = Counter(int(item) for (item,) in kills.lines(journal_of(db)))
    assert 1_000 in running and len(running) <= 10
    assert {item for item in range(2_000) if calls[item] != 1} <= running


def refuse():
    raise ConnectionError("not yet")


tick = Task("tick", Step(int, name="zero"))
TIMED = [
    Task("delayed", Child(Task("later", Step(int, name="zero")), delay=timedelta(hours=12))),
    Task("hourly", Polling(Child(tick), every=timedelta(hours=5))),
    Task("limited", SubTask(refuse, max_time=timedelta(hours=10), delay=timedelta(hours=4))),
    Task("retried", Step(refuse, retry=Retry(2, delay=timedelta(hours=11), max_delay=10**6))),
]


def live_three_hours(db, hours):
    clock = VirtualClock(START + timedelta(hours=int(hours)))
    rt = Runtime(db, TIMED, clock=clock)
    for task in TIMED:
        rt.start(task, key="only")
    clock.advance(timedelta(hours=3))
    die()


def test_delays_ticks_loop_limits_and_backoffs_keep_their_times_through_kills(launch, open_runtime):
    for hours in (0, 3, 6):
        assert launch(live_three_hours, hours).wait() == -signal.SIGKILL
    clock = VirtualClock(START + timedelta(hours=9))
    rt = open_runtime(*TIMED, clock=clock)
    clock.advance(timedelta(hours=5))

    def hours_of(task, field, kind="run"):
        rows = (row for row in rt.views.execution_history(task=task) if row.kind == kind)
        return [(getattr(row, field) - START) / timedelta(hours=1) for row in rows]

    assert hours_of("later", "started_at") == [12]
    assert hours_of("hourly", "started_at", "round") == [0, 5, 10]
    assert hours_of("limited", "ended_at") == [10]
    assert hours_of("retried", "ended_at") == [11]


def poison(together):
    if current().attempt <= 2:
        together.wait(PATIENCE)
    die()


def bystander(together):
    """It is caught in the first two crashes, and so is as much a suspect as the poison."""
    if current().attempt <= 2:
        together.wait(PATIENCE)
        threading.Event().wait()
    return "unharmed"


poisoned = Task("poisoned", poison)
innocent = Task("innocent", bystander, Step(lambda bystander: bystander, name="after"))


def run_beside_poison(db):
    resources = {"together": threading.Barrier(3)}
    with Runtime(db, [poisoned, innocent], resources=resources, clock=VirtualClock()) as rt:
        runs = [rt.start(innocent, key="before")]
        rt.start(poisoned, key="job")
        runs.append(rt.start(innocent, key="after"))
        say(*(run.result() for run in runs))


def test_a_step_that_always_kills_the_process_is_blocked_and_the_others_finish(
    launch, db, open_runtime
):
    for _ in range(4):
        assert launch(run_beside_poison).wait() == -signal.SIGKILL
    survivor = launch(run_beside_poison)
    survivor.expect("unharmed unharmed")
    assert survivor.wait() == 0
    [line] = survivor.errors.splitlines()
    assert "BLOCKED" in line and "'poison'" in line
    check_integrity(db)

    rt = open_runtime(poisoned, innocent, functions={"poison": lambda: "mended"})
    run = rt.get(task=poisoned, key="job")
    assert statuses(rt.views, run.id) == [("poison", "BLOCKED")]
    assert "keeps dying while step 'poison' runs" in rt.views.entry(run.id).waiting_on
    assert run.resume()
    assert run.result() == "mended"
    assert step_named(rt.views, run.id, "poison").attempts == 5
