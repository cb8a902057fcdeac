"""Finding a step that kills the process, and living with threads that never return."""

import pytest
from msgspec.structs import replace

from taskloom import Retry, RunTasks, Step, SubTask, Task
from taskloom.actors.system import scheduler
from taskloom.actors.system.commands import Steer
from taskloom.events.instants import SECOND
from taskloom.events.values import decode, encode
from tests.actors.context import fetch, store
from tests.actors.system.rig import Rig, request, start

OTHER = Task("other", store)


class Process:
    """Steps end in the order started, but the `killers` kill it, and the `endless` run on."""

    def __init__(self, disk, task, killers=(), endless=()):
        self.crashes = 0
        self._open = lambda: Rig(disk, task, OTHER, workers=64)
        self._killers, self._endless = killers, endless
        self.rig = self._open()

    def crash(self):
        self.crashes += 1
        self.rig = self._open()

    def work(self):
        position = 0
        while position < len(self.rig.workers.started):
            item = self.rig.workers.started[position].variables.get("item")
            item = item and decode(item)
            if item in self._killers:
                assert self.crashes < 100
                self.crash()
                position = 0
                continue
            if item not in self._endless:
                self.rig.turn(self.rig.result(position))
            position += 1

    def blocked(self):
        rows = self.rig.disk.reader.execute("SELECT part FROM steps WHERE status = 'BLOCKED'")
        return sorted(part for (part,) in rows)


def batch(items, at_once):
    return Task("task", RunTasks(fetch, range(items), at_once))


@pytest.mark.parametrize(
    ("items", "at_once", "killers"),
    [(1, 1, [0]), (32, 32, [0]), (32, 32, [31]), (32, 32, [3, 4, 20]), (200, 16, [0, 50, 51, 120])],
)
def test_only_the_killers_are_blocked_after_few_crashes(disk, items, at_once, killers):
    process = Process(disk, batch(items, at_once), killers)
    process.rig.ask(start("run"))
    process.work()
    assert process.blocked() == killers
    assert process.rig.count("item_ended") == items - len(killers)
    assert process.crashes <= len(killers) * (3 + at_once.bit_length())


def test_a_long_step_is_not_blamed_for_one_new_killer_after_another(disk):
    process = Process(disk, batch(2, 2), killers=[1], endless=[0])
    process.rig.ask(start("run"))
    process.work()
    for number in range(5):
        process.rig.ask(replace(start(f"new{number}", "other"), inputs={"item": encode(1)}))
        process.work()
    assert process.crashes == 2 + 5 * 2 and process.blocked() == []


def test_after_two_crashes_half_the_suspects_run_and_so_does_any_other_step(disk):
    process = Process(disk, batch(16, 16))
    process.rig.ask(start("run"))
    process.crash()
    assert len(process.rig.called()) == 16
    process.crash()
    assert len(process.rig.called()) == 8
    process.rig.ask(start("unrelated", "other"))
    assert process.rig.called()[8:] == [("unrelated", "store")]


def test_a_suspect_does_not_wait_for_one_that_was_given_up(disk):
    process = Process(disk, Task("task", fetch))
    process.rig.turn(request(start("a")), request(start("b")))
    process.crash()
    process.crash()
    process.rig.ask(Steer("a", "abort"))
    process.rig.turn()
    assert process.rig.called() == [("a", "fetch"), ("b", "fetch")]


def test_threads_that_were_given_up_take_no_worker_until_there_are_too_many(disk, monkeypatch):
    monkeypatch.setattr(scheduler, "_MOST_HUNG_THREADS", 2)
    rig = Rig(disk, Task("task", RunTasks(Step(fetch, timeout=1), range(9), 1)), workers=1)
    rig.ask(start("run"))
    for second in range(1, 9):
        rig.turn(at=second)
    assert len(rig.called()) == 3
    rig.turn(rig.result(0), at=9)
    assert len(rig.called()) == 4


def hanging(disk):
    rig = Rig(disk, Task("task", Step(fetch, timeout=1, retry=Retry(3, delay=2))))
    rig.ask(start("run"))
    for second in (1, 3, 7):
        rig.turn(at=second)
    assert (len(rig.called()), rig.status("run")) == (1, "RUNNING")
    return rig


def test_a_retry_starts_when_the_call_that_was_given_up_returns(disk):
    rig = hanging(disk)
    rig.turn(rig.result(), at=7)
    assert len(rig.called()) == 2


def test_a_step_fails_if_that_call_still_hangs_after_five_seconds(disk):
    rig = hanging(disk)
    rig.turn(at=8)
    error = disk.views.entry("run").error
    assert len(rig.called()) == 1
    assert "still hanging" in error and "such calls: 1" in error and 'on="process"' in error


def test_a_step_that_comes_while_workers_are_given_out_has_its_priority(disk):
    """Its loop is found to be out of time when it is woken, ahead of its timer."""
    late = SubTask(fetch, max_time=1, on_failure="ignore")
    rig = Rig(disk, Task("task", late, store), OTHER, workers=2)
    for id in ("first", "second", "low"):
        rig.ask(start(id, "other"))
    rig.ask(replace(start("high"), priority=5))
    turns = [rig.engine.turn(inputs, 2 * SECOND, 0) for inputs in ([*map(rig.result, (0, 1))], [])]
    assert [job.run_id for turn in turns for job in turn.started] == ["high", "low"]
