import asyncio
import os
import signal
import socket
import sys
import threading

import pytest
from msgspec import Struct

from taskloom import BadValue, DefinitionError, Retry, RunTasks, Runtime, Step, Task
from tests.support import PATIENCE
from tests.taskloom.workers import steps
from tests.taskloom.workers.support import attempts


def task_of(function, **options):
    return Task("job", Step(function, on="cluster", name="far", **options))


def await_line(records, run, event):
    while True:
        record = records.get(timeout=PATIENCE)
        if record.run == run.id and record.getMessage().startswith(event):
            return


@pytest.fixture
def rt(open_runtime, dask_client):
    return open_runtime(cluster=dask_client, clock=None)


def test_an_address_connects_and_closing_leaves_the_cluster_running(open_runtime, dask_client):
    rt = open_runtime(cluster=dask_client.scheduler.address)
    assert rt.start(task_of(steps.echo), {"value": 4}).result() == 4
    rt.close()
    assert dask_client.submit(abs, -1).result() == 1


def test_identical_calls_each_run_and_leave_no_flag_on_the_scheduler(rt, dask_client):
    flags = dask_client.cluster.scheduler.extensions["events"]._events
    before = set(flags)  # a client that was closed under a step could not lower its own
    draw = Step(lambda: os.urandom(8), name="draw", on="cluster")
    assert len(set(rt.start(Task("job", RunTasks(draw, items=[1] * 6))).result())) == 6
    assert set(flags) <= before


def test_a_function_sent_by_value_keeps_its_string_annotations(rt):
    def double(photo: "steps.Photo"):
        return photo.width * 2

    assert rt.start(task_of(double), {"photo": {"path": "a", "width": "4"}}).result() == 8


def test_a_struct_class_that_cannot_go_by_name_is_refused_rather_than_emptied(rt):
    class Order(Struct):
        id: int

    def read(order: Order):
        return order.id

    with pytest.raises(DefinitionError, match=r"Order.*top level"):
        rt.start(task_of(read))


def test_a_step_aborted_in_the_queue_never_runs_and_frees_its_place(
    open_runtime, dask_client, switchboard, records, tmp_path
):
    busy = open_runtime(cluster=dask_client, clock=None, workers=3)
    holders = [busy.start(task_of(steps.hold), {"port": switchboard.port}) for _ in range(2)]
    callers = [switchboard.answer() for _ in holders]
    touch = Task("touch", Step((tmp_path / "touched").touch, on="cluster"))
    queued = busy.start(touch)
    await_line(records, queued, "step started")
    queued.abort()
    await_line(records, queued, "step given up")
    following = busy.start(Task("next", Step(steps.echo, on="cluster")), {"value": 1})
    for caller in callers:
        caller.hang_up()
    assert following.result() == 1
    assert not (tmp_path / "touched").exists()


def test_closing_tells_a_running_step(rt, switchboard):
    rt.start(task_of(steps.doze), {"port": switchboard.port})
    caller = switchboard.answer()
    rt.close()
    assert caller.outcome_messages() == b"aborted"


def test_a_worker_killed_mid_batch_loses_no_item_and_hides_no_rerun(rt, switchboard):
    template = Step(steps.hold, on="cluster")
    items = [{"port": switchboard.port}] * 6
    run = rt.start(Task("job", RunTasks(template, items=items, max_running_tasks=2)))
    switchboard.answer().hang_up()
    victim = switchboard.answer()
    os.kill(victim.pid, signal.SIGKILL)
    later = []
    for _ in range(5):
        later.append(caller := switchboard.answer())
        caller.hang_up()
    assert sorted(run.result()) == [1, 1, 1, 1, 1, 2]
    assert sorted(caller.attempt for caller in later) == [1, 1, 1, 1, 2]
    (lost,) = rt.views.attempts(rt.views.steps(run.id)[0].actor_id)
    assert (lost.outcome, lost.error) == ("interrupted", "its Dask worker was lost")


@pytest.mark.parametrize(
    "leave",
    [
        lambda worker: worker.close_gracefully(restart=True),
        lambda worker: worker.close(nanny=False),
    ],
    ids=["retired", "closed"],
)
def test_an_attempt_whose_worker_leaves_is_told_and_stops_before_the_next(
    rt, dask_client, switchboard, monkeypatch, leave
):
    monkeypatch.setattr("taskloom.workers.cluster._SILENCE_SECONDS", PATIENCE)
    dask_client.wait_for_workers(2, PATIENCE)
    run = rt.start(task_of(steps.linger), {"port": switchboard.port})
    first = switchboard.answer()
    busy = [address for address, pid in dask_client.run(os.getpid).items() if pid == first.pid]
    dask_client.run(
        lambda dask_worker: dask_worker.loop.call_later(0.1, leave, dask_worker) and None,
        workers=busy,
    )
    assert first.next_line() == b"aborted\n"
    assert not switchboard.rings_within(1)
    first.hang_up()
    switchboard.answer().hang_up()
    assert run.result() == 2
    assert [row.error for row in rt.views.attempts(run.id)] == ["its Dask worker left the cluster"]


def test_an_attempt_that_the_scheduler_does_not_answer_gives_itself_up(
    rt, dask_client, switchboard, monkeypatch, request
):
    def set_patience(seconds):
        from taskloom.workers import cluster_attempt

        cluster_attempt._CUT_OFF_SECONDS = seconds

    dask_client.wait_for_workers(2, PATIENCE)
    run = rt.start(task_of(steps.linger), {"port": switchboard.port})
    first = switchboard.answer()
    request.addfinalizer(lambda: dask_client.run(set_patience, 30))
    dask_client.run(set_patience, 0.5)
    with monkeypatch.context() as silence:
        handlers = dask_client.cluster.scheduler.handlers
        silence.setitem(handlers, "event_is_set", lambda name: asyncio.sleep(PATIENCE))
        assert first.next_line() == b"aborted\n"
    dask_client.run(set_patience, 30)
    first.hang_up()
    switchboard.answer().hang_up()
    assert run.result() == 2
    assert attempts(rt, run) == [(1, "interrupted")]


def test_a_step_that_keeps_losing_its_worker_is_blocked(open_runtime, dask_client, monkeypatch):
    """Dask's verdict is supplied here: four real deaths would cost four slow restarts."""
    from distributed import Future, KilledWorker

    def killed(future):
        raise KilledWorker(future.key, None, 0)

    monkeypatch.setattr(Future, "result", killed)
    monkeypatch.setattr("taskloom.workers.cluster._SILENCE_SECONDS", 0)
    rt = open_runtime(cluster=dask_client)
    run = rt.start(task_of(steps.where))
    with pytest.raises(TimeoutError):
        run.wait(1)
    assert run.status == "BLOCKED"
    assert {outcome for _, outcome in attempts(rt, run)} == {"interrupted"}
    monkeypatch.undo()
    run.resume()
    assert run.wait().status == "SUCCEEDED"


def test_a_module_that_the_workers_lack_fails_the_step_once(rt, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def seven(): return 7")
    monkeypatch.syspath_prepend(tmp_path)
    run = rt.start(task_of(__import__("only_here").seven, retry=Retry(3, delay=0)))
    assert "No module named 'only_here'" in run.wait().error
    assert attempts(rt, run) == []


def test_a_resource_that_cannot_be_sent_is_refused_at_registration(open_runtime, dask_client):
    with pytest.raises(DefinitionError, match="task 'job', Step 'far': the resource 'token'"):
        open_runtime(
            task_of(steps.measure), cluster=dask_client, resources={"token": threading.Lock()}
        )


def test_a_cluster_step_with_no_cluster_is_refused_at_registration(db):
    with pytest.raises(DefinitionError, match=r"task 'job', Step 'far': .*Runtime\(cluster=\)"):
        Runtime(db, [task_of(steps.echo)])


def test_a_cluster_without_the_extra_names_it(db, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(BadValue, match="`dask` extra"):
        Runtime(db, cluster="tcp://127.0.0.1:8786")


@pytest.mark.parametrize("cluster", [8786, "", "nonsense://127.0.0.1:1", "127.0.0.1:port"])
def test_something_that_is_no_cluster_is_refused(db, cluster):
    with pytest.raises(BadValue, match=r"give a distributed\.Client, or an address"):
        Runtime(db, cluster=cluster)


def test_an_unreachable_scheduler_fails_the_attempt_and_is_named(open_runtime):
    import dask
    import distributed  # noqa: F401  (or undoing the setting would take its defaults away too)

    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "100ms"}):
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        rt = open_runtime(cluster=address)
        run = rt.start(task_of(steps.where, retry=Retry(2)))
        error = run.wait().error
    assert "ClusterUnreachable" in error and address in error
    assert attempts(rt, run) == [(1, "failed")]


def test_a_client_closed_under_a_step_interrupts_it_and_then_says_so(
    open_runtime, dask_client, switchboard
):
    from distributed import Client

    with Client(dask_client.scheduler.address, set_as_default=False) as client:
        rt = open_runtime(cluster=client, clock=None)
        run = rt.start(task_of(steps.hold), {"port": switchboard.port})
        switchboard.answer()
    assert "ClusterUnreachable: the Dask client is clos" in run.wait().error
    assert attempts(rt, run) == [(1, "interrupted")]
