"""A run that takes long to load is loaded over several turns, and others go on between them."""

import pytest
from msgspec.structs import replace

from taskloom import (
    Child,
    Client,
    Component,
    Limit,
    NotAllowed,
    Parallel,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
)
from taskloom.actors.system import host, signalling
from taskloom.actors.system.commands import SendSignal, Steer
from taskloom.events.instants import SECOND
from taskloom.events.values import encode
from tests.actors.system.rig import Rig, request, start
from tests.events.storage.test_stored_log import execute

VALUES = 4
MEGABYTES = 3  # each, which is more than a turn loads


def text(number):
    return str(number) * MEGABYTES * 2**20


def holding(*last, **options):
    steps = [Step(lambda n=n: text(n), name=f"text{n}") for n in range(VALUES)]
    return Task("task", *steps, *last, **options)


def large(id, number=1):
    return replace(start(id), inputs={"text": encode(text(number))})


def one():
    return 1


def ends(text0, text3, go):
    return text0[0] + text3[-1] + go


DOOR = Limit("door", at_once=1)
OTHERS = Task("other", one), Task("nap", Sleep(9)), Task("wait", WaitFor("go", timeout=7))


@pytest.fixture
def unloaded(disk):
    """Gives a rig whose run "a" has come to those nodes, and is not in memory."""

    def unloaded(*last, **options):
        rig = Rig(disk, holding(*last, **options), *OTHERS)
        rig.ask(start("a"))
        for number in range(VALUES):
            rig.turn(rig.result(value=text(number)))
        rig.engine.host.forget()
        return rig

    return unloaded


def signal(id=None):
    return request(SendSignal("a", "go", encode(1), None), id)


def child_of(rig, id):
    (node,) = rig.engine.host.store.open_nodes(id)
    return node.child


def turns_of(rig, *inputs, at=0):
    """As the dispatcher takes them, each with the megabytes that it has read."""
    log, turns = rig.engine.host.store.log, []
    while inputs or rig.engine.has_work(at * SECOND, 100):
        before = log.traffic
        inputs = (turn := rig.turn(*inputs, at=at)).postponed
        assert len(turns) < 100, "it spins"
        turns.append((turn, (log.traffic - before) // 2**20))
    return turns


@pytest.mark.parametrize("is_timer", [False, True])
def test_a_turn_loads_one_large_value(unloaded, is_timer):
    rig = unloaded(Sleep(1) if is_timer else WaitFor("go"), one)
    turns = turns_of(rig, at=1) if is_timer else turns_of(rig, signal())
    assert [read for _, read in turns] == [MEGABYTES] * VALUES + [0]
    assert rig.called()[-1] == ("a", "one")


def test_other_callers_and_steps_go_on_meanwhile(unloaded):
    rig = unloaded(WaitFor("go"))
    first = rig.turn(signal(), request(start("b", "other")))
    second = rig.turn(*first.postponed, rig.result())
    assert (rig.status("a"), rig.status("b"), len(second.postponed)) == ("RUNNING", "SUCCEEDED", 1)


def test_commands_from_the_inbox_keep_their_order(unloaded):
    rig = unloaded(WaitFor("go"), Sleep(9))
    sent = signal("1"), request(start("b", "other"), "2"), request(Steer("a", "abort"), "3")
    answers = [(to.id, answer) for turn, _ in turns_of(rig, *sent) for to, answer in turn.answers]
    assert answers == [("1", True), ("2", "b"), ("3", True)]


def test_a_signal_that_came_in_time_is_not_overtaken_by_its_timeout(unloaded):
    rig = unloaded(WaitFor("go", timeout=5))
    turns_of(rig, signal(), at=6)
    assert rig.status("a") == "SUCCEEDED"


@pytest.mark.parametrize("run_id", ["a", "b"])
def test_a_signal_that_came_late_does_not_overtake_its_timeout(unloaded, run_id):
    rig = unloaded(WaitFor("go", timeout=5))
    rig.ask(start("b", "wait"))
    rig.turn(at=10)
    rig.engine.turn([], 10 * SECOND, timers=0)
    late = request(SendSignal(run_id, "go", encode(1), None))
    late.came_at = 10 * SECOND
    answers = [answer for turn, _ in turns_of(rig, late, at=10) for _, answer in turn.answers]
    assert ([*map(type, answers)], rig.status(run_id)) == ([NotAllowed], "FAILED")


@pytest.mark.parametrize("is_timer", [False, True])
def test_a_fault_that_its_message_finds_in_another_run_is_recorded(unloaded, disk, is_timer):
    rig = unloaded(Child(Task("child", Sleep(99))), timeout=9)
    damage = "UPDATE events SET data = {} WHERE type = 'node_started' AND data LIKE '%timer%'"
    disk.writer.execute(damage.format("'?' || data"))
    turns_of(rig, at=10) if is_timer else turns_of(rig, request(Steer("a", "abort")))
    disk.writer.execute(damage.format("substr(data, 2)"))
    assert rig.status("a") == ("FAILED" if is_timer else "ABORTED")


def test_a_command_that_fails_is_refused(unloaded, monkeypatch):
    rig = unloaded(WaitFor("go"))
    monkeypatch.setattr(signalling, "as_condition", lambda *_: 1 / 0)
    ((_, answer),) = turns_of(rig, signal())[-1][0].answers
    assert "ZeroDivisionError" in str(answer)


def test_timers_keep_their_order(unloaded):
    rig = unloaded(Sleep(1))
    rig.ask(start("b", "nap"))
    ended = [each.run_id for turn, _ in turns_of(rig, at=10) for each in turn.endings]
    assert ended == ["a", "b"]


def test_a_batch_whose_first_event_fills_a_turn_is_loaded_inside_a_loop(disk):
    batch = RunTasks(Sleep(1), Var("texts"))
    rig = Rig(disk, Task("task", Step(one, name="texts"), SubTask(batch, until=Var("texts"))))
    rig.ask(start("a"))
    rig.turn(rig.result(value=[text(1)]))
    rig.engine.host.forget()
    turns_of(rig, at=1)
    assert rig.status("a") == "SUCCEEDED"


@pytest.mark.parametrize("is_limit", [False, True])
def test_runs_in_a_queue_are_loaded_one_large_value_a_turn_and_keep_their_order(disk, is_limit):
    step = Step(one, limit=Limit("door", at_once=2) if is_limit else None)
    rig = Rig(disk, Task("task", step), workers=9 if is_limit else 2)
    for number, id in enumerate("abcd"):
        rig.ask(large(id, number))
    for id in "cd":
        rig.engine.host.unload(id)
    turns = turns_of(rig, rig.result(0), rig.result(1))
    assert max(read for _, read in turns) == MEGABYTES
    assert [id for id, _ in rig.called()] == [*"abcd"]


@pytest.mark.parametrize(("priority", "order"), [(9, "abc"), (0, "acb")])
def test_only_a_lower_priority_waits_while_a_limits_waiter_is_loaded(disk, priority, order):
    rig = Rig(disk, Task("task", Step(one, limit=DOOR)), *OTHERS, workers=1)
    for command in start("a"), replace(large("b"), priority=priority), start("c", "other"):
        rig.ask(command)
    rig.engine.host.unload("b")
    for position in range(2):
        turns_of(rig, rig.result(position))
    assert [id for id, _ in rig.called()] == [*order]


@pytest.mark.parametrize("cause", ["timer", "limit", "command"])
def test_other_loads_do_not_keep_a_small_run_from_a_free_worker(disk, cause):
    wait = Component("wait", WaitFor("go"), limit=DOOR) if cause == "limit" else WaitFor("go")
    rig = Rig(disk, Task("task", Sleep(1) if cause == "timer" else wait), *OTHERS, workers=1)
    for command in start("a", "other"), start("b", "other"), start("c"), large("d"):
        rig.ask(command)
    for id in "bd":
        rig.engine.host.unload(id)
    aborts = [request(Steer(id, "abort")) for id in {"limit": "c", "command": "d"}.get(cause, "")]
    rig.turn(rig.result(), *aborts, at=1)
    assert rig.called()[-1] == ("b", "one")


def test_the_virtual_clock_fires_no_timer_while_a_waiter_is_loaded(open_runtime, clock):
    called = []
    tasks = (
        Task("holder", Sleep(10), limit=DOOR),
        Task("queued", Step(lambda: called.append("queued"), name="note", limit=DOOR)),
        Task("later", Sleep(10), Step(lambda: called.append("later"), name="note")),
    )
    with open_runtime(*tasks) as rt:
        for task in tasks:
            rt.start(task, {"text": text(1)} if task.name == "queued" else {})
            clock.advance()
    open_runtime(*tasks, workers=1)
    clock.advance(10)
    assert called == ["queued", "later"]


def test_a_waiter_whose_worker_goes_to_a_suspect_holds_no_timer_back(disk):
    for command in start("suspect"), large("a"), None:  # each opening follows a crash
        turns_of(rig := Rig(disk, Task("task", one), workers=1))
        if command:
            rig.ask(command)
    assert (rig.called(), rig.engine.load_waits.next_in_line) == ([("suspect", "one")], "")


def test_a_command_that_waits_leaves_room_for_other_inputs(unloaded):
    sent = request(SendSignal("a", "go", encode(text(1)), None))
    (postponed,) = unloaded(WaitFor("go")).turn(sent).postponed
    assert (sent.size // 2**20, postponed.size) == (MEGABYTES, 0)


def test_a_step_that_ends_meanwhile_finishes_the_load(unloaded):
    rig = unloaded(Parallel(one, WaitFor("go")))
    postponed = rig.turn(signal()).postponed
    turns = turns_of(rig, rig.result(), *postponed)
    assert [read for _, read in turns] == [MEGABYTES * (VALUES - 1)]
    assert rig.status("a") == "SUCCEEDED"


def test_a_signal_waits_for_the_batch_that_takes_it(disk):
    item = Component("each", one, WaitFor("go", match=Var("item")))
    rig = Rig(disk, Task("task", RunTasks(item, [*range(2_000)], 2_000)), workers=2_000)
    turns_of(rig, request(start("a")))
    rig.turn(*map(rig.result, range(2_000)))
    rig.engine.host.forget()
    turns = turns_of(rig, request(SendSignal("a", "go", encode(1), None, "7")))
    assert len(turns) > 1
    assert (turns[-1][0].answers[0][1], rig.count("item_ended")) == (True, 1)


@pytest.mark.parametrize("is_child_loaded", [False, True])
@pytest.mark.parametrize("is_timer", [False, True])
def test_a_parent_is_loaded_before_its_child_is_woken(unloaded, is_timer, is_child_loaded):
    rig = unloaded(Child(Task("child", Sleep(1) if is_timer else WaitFor("go"))))
    child = child_of(rig, "a")
    if is_child_loaded:
        rig.engine.host.actor(child)
    sent = [] if is_timer else [request(SendSignal(child, "go", encode(1), None))]
    assert max(read for _, read in turns_of(rig, *sent, at=1)) == MEGABYTES
    assert rig.status("a") == "SUCCEEDED"


def test_a_childs_overdue_end_still_wins_a_race_against_a_later_timer(unloaded):
    rig = unloaded(Parallel([Child(Task("child", Sleep(1)))], [Sleep(2)], first=1))
    first, _ = (each for turn, _ in turns_of(rig, at=9) for each in turn.endings)
    assert (first.task, first.event.status) == ("child", "SUCCEEDED")


def test_a_late_signal_to_a_child_does_not_overtake_its_parents_timeout(unloaded):
    rig = unloaded(Child(Task("child", WaitFor("go")), timeout=5))
    late = request(SendSignal(child_of(rig, "a"), "go", encode(1), None))
    late.came_at = 10 * SECOND
    rig.turn(at=10)
    turns_of(rig, late, at=10)
    assert rig.status("a") == "FAILED"


@pytest.mark.parametrize("is_timer", [False, True])
def test_a_loop_in_a_child_wakes_without_its_parent(unloaded, is_timer):
    rig = unloaded(Child(Task("child", SubTask(Sleep(1) if is_timer else WaitFor("go"), times=3))))
    sent = [] if is_timer else [request(SendSignal(child_of(rig, "a"), "go", encode(1), None))]
    assert [read for _, read in turns_of(rig, *sent, at=1)] == [0]
    assert rig.count("pass_ended") == 1


def test_the_run_round_a_childs_loop_is_loaded_before_the_child_is_woken(unloaded):
    rig = unloaded(SubTask(Child(Task("child", Sleep(1))), times=1))
    loop = child_of(rig, "a")
    for id in loop, child_of(rig, loop):
        rig.engine.host.actor(id)
    rig.engine.host.unload("a")
    assert max(read for _, read in turns_of(rig, at=1)) == MEGABYTES
    assert rig.status("a") == "SUCCEEDED"


@pytest.mark.parametrize("in_loop", [False, True])
def test_a_parent_stays_in_memory_while_its_childs_step_runs(disk, monkeypatch, in_loop):
    monkeypatch.setattr(host, "_BYTES_IN_MEMORY", 0)
    child = Child(Task("child", one))
    rig = Rig(disk, Task("task", SubTask(child, times=1) if in_loop else child), *OTHERS)
    for command in large("a"), start("b", "nap"), start("c", "nap"), start("d", "nap"):
        rig.ask(command)
    assert not rig.engine.host.is_loaded("b")
    assert [read for _, read in turns_of(rig, rig.result())] == [0]
    assert rig.status("a") == "SUCCEEDED"


def test_each_interface_gets_its_answer(open_runtime, db, clock):
    task = holding(WaitFor("go"), ends)
    with open_runtime(task) as rt:
        ids = [rt.start(task).id for _ in range(3)]
        clock.advance()
    Client(db).signal(ids[0], "go", "stored")
    rt = open_runtime(task)
    Client(db).signal(ids[1], "go", "sent")
    rt.signal(ids[2], "go", "called")
    assert [rt.get(id).result() for id in ids] == ["03stored", "03sent", "03called"]


@pytest.mark.damages_log
def test_damage_that_is_met_late_blocks_only_that_run(open_runtime, db, clock):
    task = holding(Sleep(1))
    with open_runtime(task) as rt:
        id = rt.start(task).id
        clock.advance()
    execute(db, "UPDATE events SET data = '{' WHERE type = 'node_started'")
    rt = open_runtime(task)
    clock.advance(2)
    assert rt.get(id).status == "BLOCKED"
    assert rt.start(Task("other", one)).result() == 1
