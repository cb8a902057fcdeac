"""`always=`."""

import pytest

from taskloom import Child, Component, Failed, If, Polling, Sleep, Step, Task, WaitFor


def with_always(on_task, *nodes, **options):
    return (
        Task("job", *nodes, **options)
        if on_task
        else Task("job", Component("part", *nodes, **options))
    )


each_holder = pytest.mark.parametrize("on_task", [True, False])


@each_holder
@pytest.mark.parametrize(
    ("ending", "status", "error"),
    [
        ("success", "SUCCEEDED", None),
        ("failure", "FAILED", "last: ValueError: last broke"),
        ("timeout", "FAILED", "ran past its timeout"),
        ("abort", "ABORTED", "Aborted: it was aborted"),
    ],
)
def test_it_runs_after_the_undoing_however_the_work_ended_and_can_read_how(
    rt, script, clock, on_task, ending, status, error
):
    seen = []

    def notify(outcome, a):
        script.note("notify")
        seen.append(outcome)

    last = {"success": script.step("last"), "failure": script.failing("last")}.get(
        ending, Sleep(99)
    )
    run = rt.start(with_always(on_task, script.undoable("a"), last, always=[notify], timeout=10))
    if ending == "abort":
        clock.advance()
        run.abort()
    outcome = run.wait()
    assert script.names[-2:] == ["last" if ending == "success" else "-a", "notify"]
    assert outcome.status == seen[0]["status"] == status
    assert (
        (error in seen[0]["error"])
        if error
        else (seen[0]["error"], outcome.value) == (None, "last")
    )
    assert "notify" not in outcome.variables


@each_holder
def test_its_failure_fails_a_run_that_had_succeeded(rt, script, on_task):
    task = with_always(on_task, script.undoable("a"), always=[script.failing("notify")])
    assert rt.start(task).wait().error.endswith("always > notify: ValueError: notify broke")
    assert script.names == ["a", "notify", *([] if on_task else ["-a"])]


@each_holder
def test_its_failure_does_not_hide_an_earlier_one(rt, script, on_task):
    task = with_always(on_task, script.failing("a"), always=[script.failing("notify")])
    assert (
        rt.start(task)
        .wait()
        .error.endswith("a: ValueError: a broke; then always > notify: ValueError: notify broke")
    )


@each_holder
def test_neither_a_timeout_nor_an_abort_cuts_it_short_but_force_does(
    rt, script, clock, reopen, on_task
):
    task = with_always(
        on_task, script.step("a"), always=[WaitFor("go"), script.step("b")], timeout=5
    )
    run, forced = rt.start(task), rt.start(task)
    clock.advance(60)
    assert rt.views.entry(run.id).waiting_on == "cleaning up: the signal 'go'"
    assert (run.abort(), forced.abort(force=True)) == (not on_task, True)
    rt = reopen(rt, task)
    rt.signal(run.id, "go")
    assert rt.get(run.id).wait().status == ("SUCCEEDED" if on_task else "ABORTED")
    assert (rt.get(forced.id).status, script.names) == ("ABORTED", ["a", "a", "b"])


def test_its_own_timeouts_work_in_a_run_that_was_aborted(rt, script):
    patient = Component("wait", WaitFor("never"), timeout=5, on_failure="ignore")
    run = rt.start(Task("job", Sleep(9), always=[patient, script.step("last")]))
    run.abort()
    assert (run.wait().status, script.times("last")) == ("ABORTED", [5])


def test_inner_ones_run_first_and_may_ask_what_failed(rt, script):
    inner = Component("inner", script.failing("a"), always=[script.step("close")])
    asking = If(Failed("a", ValueError), [script.step("alert")])
    rt.start(Task("job", script.undoable("open"), inner, always=[asking])).wait()
    assert script.names == ["open", "a", "close", "-open", "alert"]


def test_a_parent_ends_after_the_clean_up_of_its_child(rt, script):
    child = Task("child", Sleep(99), always=[script.step("child's", takes=7)])
    run = rt.start(Task("job", Child(child), always=[script.step("own")]))
    run.abort()
    run.wait()
    assert [(call.name, call.at) for call in script.calls] == [("child's", 0), ("own", 7)]


def test_it_runs_when_a_poller_stops_but_not_for_a_run_that_never_began(rt, script):
    task = Task("watch", Polling(Child(Task("round", dict)), every=5), always=[script.step("bye")])
    run = rt.start(task)
    run.stop()
    assert run.wait().status == "STOPPED"
    rt.start(task, delay=5).abort()
    assert script.names == ["bye"]


@each_holder
def test_a_restart_runs_it_again_under_new_keys(rt, script, on_task):
    run = rt.start(with_always(on_task, script.flaky("a"), always=[script.step("notify")]))
    run.wait()
    rt.restart(run.id).result()
    assert len(set(script.keys("notify"))) == 2


def test_a_restart_keeps_a_component_that_had_succeeded_with_its_clean_up(rt, script):
    part = Component("part", script.step("a"), always=[script.step("close")])
    run = rt.start(Task("job", part, Step(script.flaky("last"))))
    run.wait()
    assert rt.restart(run.id).wait().variables["a"] == "a"
    assert script.names == ["a", "close", "last", "last"]


def test_force_on_a_poller_that_is_to_take_over_skips_the_old_ones_clean_up(rt):
    def watch(every):
        polling = Polling(Child(Task("wait", WaitFor("go"))), every=every)
        return Task("watch", polling, always=[WaitFor("tidy")])

    old = rt.start(watch(60))
    new = rt.start(watch(30))
    rt.abort(new.id, force=True)
    assert [run.wait(timeout=5).status for run in (old, new)] == ["ABORTED"] * 2
