"""A Graph or Parallel begins its branches over many turns, and anything may come between two."""

import pytest

from taskloom import Graph, If, Parallel, Sleep, Step, Task, Var, WaitFor
from taskloom.actors.messages import Abort, Do, Wake
from taskloom.actors.system import host
from taskloom.actors.system.engine import Engine
from taskloom.actors.walk.nodes import wide
from taskloom.events.events import ClockSet
from taskloom.events.instants import SECOND
from tests.actors.context import run_of, types
from tests.faults.processes import query

COUNT = 30


@pytest.fixture(autouse=True)
def short_turns(monkeypatch):
    monkeypatch.setattr(wide, "_LEAST_A_TURN", 4)
    monkeypatch.setattr(host, "_EVENTS_A_TURN", 1)


def turns_awaited(db):
    select = "SELECT count(*) FROM events WHERE json_extract(data, '$.wait') = 'turn'"
    return query(db, select)[0][0]


def put_off(*nodes, **options):
    context = run_of(Parallel(*nodes, **options))
    context.busy = True
    assert context.when(Do())[-1].wait == "turn"
    return context


@pytest.mark.parametrize("is_forgetful", [False, True])
@pytest.mark.parametrize("group", [Graph, Parallel])
def test_each_branch_runs_once(rt, db, monkeypatch, group, is_forgetful):
    def forgetful(engine, *arguments):
        engine.host.forget()
        return turn(engine, *arguments)

    turn, calls = Engine.turn, []
    if is_forgetful:
        monkeypatch.setattr(Engine, "turn", forgetful)
    steps = [Step(lambda n=n: calls.append(n), name=f"n{n}") for n in range(COUNT)]
    assert len(rt.start(Task("wide", group(*steps))).result()) == COUNT
    assert sorted(calls) == [*range(COUNT)]
    assert turns_awaited(db) >= COUNT // 4


def test_a_group_keeps_its_start_and_its_timeout(rt, db, clock):
    began = clock.now()
    run = rt.start(Task("wide", Parallel(*[Sleep(60)] * COUNT, timeout=9)))
    assert run.wait().error.startswith("parallel: TimeoutError")
    group = next(row for row in rt.views.steps(run.id) if row.kind == "parallel")
    assert (group.started_at, (group.ended_at - began).total_seconds()) == (began, 9)
    assert turns_awaited(db) == COUNT // 4


def test_its_timeout_moves_with_the_clock_meanwhile():
    context = put_off(*[Sleep(60)] * 6, timeout=9).given(ClockSet(by=-2 * SECOND))
    resumed, *begun = context.when(Wake("0.0"), at=1)
    assert (resumed.wait, resumed.due, len(begun)) == ("nodes", 7 * SECOND, 2)


def test_a_timeout_that_passes_meanwhile_does_not_wait_for_all_to_begin():
    context = put_off(*[Sleep(60)] * COUNT, timeout=9)
    assert types(context.when(Wake("0.0"), at=9))[:2] == ["node_started", "deadline_passed"]
    assert context.sent == [("run", Abort("0.0", "timeout"))]


def test_an_abort_meanwhile_ends_it_at_once_and_skips_the_rest():
    events = types(put_off(*[Sleep(60)] * COUNT).when(Abort()))
    assert (events.count("node_skipped"), events[-2:]) == (COUNT - 4, ["aborted", "done"])


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_race_begins_in_one_turn_so_that_the_first_signal_wins(rt, db, is_nested):
    waits = [WaitFor("bid", match=n, into=f"n{n}") for n in range(COUNT)]
    race = Parallel(Parallel(*waits[:-1]), waits[-1], first=1) if is_nested else None
    run = rt.start(Task("race", WaitFor("go"), race or Parallel(*waits, first=1)))
    for number in reversed(range(COUNT)):
        rt.signal(run.id, "bid", number, match=number)
    rt.signal(run.id, "go")
    assert (run.result()[-1], turns_awaited(db)) == (COUNT - 1, 0)


def test_a_run_that_is_left_between_two_turns_says_so_and_goes_on(open_runtime, monkeypatch):
    task = Task("wide", Parallel(*[If(Var("no"), [Sleep(1)])] * COUNT, WaitFor("go")))
    with monkeypatch.context() as no_timers:
        no_timers.setattr(Engine, "_timers_to_fire", lambda *_: 0)
        with open_runtime() as rt:
            run = rt.start(task, {"no": False})
            assert "'parallel' begins more branches" in rt.views.entry(run.id).waiting_on
            assert [signal.name for signal in rt.signals(run.id)] == ["go"]
    rt = open_runtime(task)
    rt.signal(run.id, "go", 7)
    assert rt.get(run.id).result()[-1] == 7
