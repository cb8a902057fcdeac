"""A short run of the simulator. `make soak` makes a long one."""

import pytest
from click.testing import CliRunner

from taskloom.actors.reads import Digests
from taskloom.actors.system.scheduler import StepScheduler
from taskloom.events.instants import HOUR
from taskloom.events.ticks import Cron
from tests.simulator import schedules
from tests.simulator.__main__ import main
from tests.simulator.disk import temporary_disk
from tests.simulator.seeds import try_seeds
from tests.simulator.simulation import simulate

SEEDS, LOT = 300, 100
FIRSTS = 250, 900, 1_050  # of lots in which even the rarest of these occur
MUST_OCCUR = (
    *("compared", "crashes", "failed commits", "evictions", "aborted parts", "takeovers"),
    *("kept", "stale", "standing", "kept items", "loops gone on with", "children taken up"),
    *("from_start", "from_node", "from_node on a changed plan", "restarts of restarts"),
    *("limits taken by a step", "limits taken by a component", "limits taken by a run"),
    *("waits for several limits", "overtakings", "slots of calls given up", "deadlocks"),
    *("limits taken by priority", "workers taken by priority", "limits set to 0", "limits reset"),
    *("RetryAfters", "jittered delays", "runs put off", "open runs reused"),
    *("undos succeeded", "undos failed", "undos aborted", "undos before from_node", "deeds kept"),
    *("always after SUCCEEDED", "always after FAILED", "always after ABORTED", "forced aborts"),
    *("deeds named as not undone", "steps named as cut short", "clean-ups beside a hung call"),
    *("races won", "races lost", "signals returned", "signals matched", "failures tolerated"),
    *(f"timeouts of a {kind}" for kind in ("run", "component", "parallel", "graph", "child")),
    *("timeouts of a run_tasks", "graph nodes that needed others", "groups kept whole"),
    *("bad values refused", "signals refused"),
    *(f"signals returned from {where}" for where in ("a subtask", "a run_tasks", "always")),
    *(f"rounds by {cause}" for cause in ("schedule", "trigger", "backfill")),
    *("ticks caught up", "ticks out of reach", "ticks inherited", "ticks in restarts"),
    *("ticks after a change of the clocks", "turns taken by rounds"),
    *("requests before polling", "requests while paused", "requests inherited"),
    *("actors pruned", "rounds pruned", "slices replayed", "slices that left rows to delete"),
    "sweeps held back by a subscriber",
)


@pytest.mark.parametrize("first", FIRSTS)
def test_promises_hold_under_commands_crashes_and_clock_jumps(first):
    tally, failures = try_seeds(range(first, first + LOT))
    assert failures == {}
    assert [what for what in MUST_OCCUR if not tally[what]] == []


RARE = {
    "a waiter's place in line came from one that has gone": 12_454,
    "a changed plan puts a layer of variables round a kept loop": 4_921,
    "a restart goes through a loop's passes again for their signals": 33_716,
    "a child that has timed out is resumed, and paused again": 28_307,
    "a group times out before any node in it has a value": 28_875,
    "a loop is kept under a changed plan, and undone later": 31_236,
    "a kept item turns out to be stale, and is undone": 31_605,
    "a list shrinks and grows again between restarts": 34_450,
    "a parent is freed in the middle of a sweep": 36_131,
    "a batch is aborted with force while it cleans up after its timeout": 53_015,
    "a group times out in one pass, and not in the next": 57_214,
    "an item has read its own errors together with outer ones that change": 51_687,
    "a changed plan puts a race round a signal that is kept": 61_502,
    "many lines move to other gates, one to a turn": 64_109,
    "an item that has left the list had read what has changed": 90_031,
    "a batch's list is one of its inputs too, and grows": 94_882,
}


@pytest.mark.parametrize("case", RARE)
def test_promises_hold_in_a_rare_case(case):
    assert try_seeds([RARE[case]])[1] == {}


@pytest.mark.parametrize(("zone", "change"), schedules.CLOCK_CHANGES)
def test_cron_agrees_with_the_wall_clock_round_a_change(zone, change):
    for line in schedules.LINES:
        cron, wall = Cron(line, zone), schedules.Cron(line, zone)
        for now in range(change - 3 * HOUR, change + 2 * HOUR, 7 * schedules.MINUTE):
            assert cron.first(now) == wall.first_from(now + 1), (line, now - change)
        first, *missed = wall.between(change - 25 * HOUR, now := change + 25 * HOUR)
        assert cron.after(first, now - 1) == (wall.first_from(now), len(missed), missed[-1])


def test_a_seed_takes_the_same_course_whatever_ran_before_it():
    def course(seed):
        lines = []
        simulate(seed, disk, lambda *words: lines.append(words))
        return [words for words in lines if isinstance(words[-1], bytes)]

    with temporary_disk() as disk:
        first, other, again = course(7), course(8), course(7)
    assert first == again != other


def test_a_step_that_starts_before_its_commit_is_caught(monkeypatch):
    monkeypatch.setattr(StepScheduler, "rolled_back", StepScheduler._assume_queues)
    _, failures = try_seeds(range(40))
    assert any("no step starts before its commit" in failure for failure in failures.values())


def test_a_stale_result_that_is_kept_is_caught(monkeypatch):
    monkeypatch.setattr(Digests, "changed", lambda *_: {})
    failures = (text for seed in range(SEEDS) for text in try_seeds([seed])[1].values())
    assert any("kept only if it would read the same" in failure for failure in failures)


def test_the_command_says_how_many_seeds_passed():
    result = CliRunner().invoke(main, ["--first", "5", "--seeds", "2", "--jobs", "1"])
    assert (result.exit_code, result.output.splitlines()[0]) == (0, "2 of 2 seeds passed")
