"""`subscribe`."""

import queue
import threading

from taskloom import Aborted, Child, Done, Failure, RunTasks, Sleep, SubTask, Success, Task, WaitFor
from tests.behaviour.script import actor_of, poller
from tests.support import PATIENCE, Latch


def test_each_actor_reports_its_outcome_and_then_done_from_the_inside_out(rt, script):
    heard = []
    rt.subscribe(heard.append)
    child = Task("child", SubTask(script.step("a"), times=2), RunTasks(script.failing("b"), [1, 2]))
    run = rt.start(Task("job", Child(child)))
    run.wait()
    rt.close()
    child_id = actor_of(rt, run.id, "child")
    assert [(type(notice), notice.kind, notice.sender) for notice in heard] == [
        (word, kind, sender)
        for outcome, kind, sender in [
            (Success, "subtask_loop", actor_of(rt, child_id, "subtask")),
            (Failure, "run_tasks", actor_of(rt, child_id, "b")),
            (Failure, "task_run", child_id),
            (Failure, "task_run", run.id),
        ]
        for word in (outcome, Done)
    ]


def test_an_aborted_batch_reports_aborted_and_then_done(rt):
    heard = []
    rt.subscribe(heard.append)
    rt.start(Task("job", RunTasks(WaitFor("go"), range(20)))).abort()
    rt.close()
    assert [type(notice) for notice in heard if notice.kind == "run_tasks"] == [Aborted, Done]


def test_a_stopped_polling_loop_reports_once(rt, script, clock):
    heard = []
    rt.subscribe(heard.append)
    run = rt.start(poller(script.step("a")))
    clock.advance(120)
    run.stop()
    rt.close()
    assert [type(notice) for notice in heard if notice.kind == "polling_loop"] == [Success, Done]


def test_a_subscriber_hears_of_what_is_on_disk_on_its_own_thread_and_may_call_back(rt):
    heard = queue.SimpleQueue()
    waiting = rt.start(Task("waits", WaitFor("go")))

    def on_notice(notice):
        if isinstance(notice, Done) and notice.sender != waiting.id:
            rt.signal(waiting.id, "go", rt.views.entry(notice.sender).status)
            heard.put(threading.current_thread())

    rt.subscribe(on_notice)
    rt.start(Task("job"))
    assert heard.get(timeout=PATIENCE) is not threading.current_thread()
    assert waiting.result() == "SUCCEEDED"


def test_a_slow_subscriber_holds_up_neither_runs_nor_other_subscribers(rt, script):
    latch, heard = Latch(), queue.SimpleQueue()
    rt.subscribe(lambda notice: latch.hold())
    rt.subscribe(heard.put)
    rt.start(Task("first"))
    latch.wait_until_held()
    assert rt.start(Task("second", script.step("a"))).result() == "a"
    assert [type(heard.get(timeout=PATIENCE)) for _ in range(4)] == [Success, Done] * 2
    latch.release()


def test_a_subscriber_that_raises_goes_on_hearing(rt):
    heard = []

    def on_notice(notice):
        heard.append(type(notice))
        raise SystemExit

    rt.subscribe(on_notice)
    rt.start(Task("job")).result()
    rt.close()
    assert heard == [Success, Done]


def test_after_unsubscribing_nothing_more_is_heard(rt):
    heard = []
    rt.subscribe(heard.append)()
    rt.start(Task("job")).result()
    rt.close()
    assert heard == []


def test_an_async_subscriber_is_awaited(rt):
    heard = queue.SimpleQueue()

    async def hear(notice):
        heard.put(notice.task)

    rt.subscribe(hear)
    rt.start(Task("nap", Sleep(1))).wait()
    assert heard.get(timeout=PATIENCE) == "nap"
