import os
import signal
import subprocess
import threading
from textwrap import dedent

import pytest

from taskloom import Client, DefinitionError, Retry, Runtime, Step, Task
from tests.support import PATIENCE, check_log
from tests.taskloom.workers import steps
from tests.taskloom.workers.support import SkippingClock, attempts


def task_of(function, **options):
    return Task(function.__name__, Step(function, on="process", **options))


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One runtime, so that a test need not start a worker of its own."""
    path = tmp_path_factory.mktemp("processes") / "runs.db"
    with Runtime(path, processes=2, grace=0) as rt:
        yield rt
    check_log(path)


def test_a_worker_is_used_again(shared):
    assert len({shared.start(task_of(steps.where)).result()[0] for _ in range(3)}) == 1


def test_what_a_step_changes_in_its_process_does_not_reach_the_next(shared):
    before = shared.start(task_of(steps.settings)).result()
    assert shared.start(task_of(steps.change_settings)).wait().error.endswith("ValueError")
    assert shared.start(task_of(steps.settings)).result() == before


def test_a_worker_that_is_changed_for_good_is_replaced(shared):
    before = shared.start(task_of(steps.settings)).result()
    shared.start(task_of(steps.change_for_good)).result()
    after = shared.start(task_of(steps.settings)).result()
    assert after["pid"] != before["pid"]
    assert after["files"] == before["files"]


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (steps.clean_up, "timeout"),
        (steps.clean_up, "closing"),
        (steps.clean_up_async, "abort"),
        (steps.clean_up_on_its_own_loop, "abort"),
    ],
)
def test_a_step_that_is_given_up_runs_its_finally_blocks(
    open_runtime, switchboard, function, cause
):
    rt = open_runtime(clock=(clock := SkippingClock()), grace=0)
    run = rt.start(task_of(function, timeout=600), {"port": switchboard.port})
    caller = switchboard.answer()
    {"abort": run.abort, "timeout": lambda: clock.skip(601), "closing": rt.close}[cause]()
    assert caller.outcome_messages() == b"cleaned"


def test_a_steps_subprocess_does_not_inherit_deafness_to_sigint(shared):
    assert shared.start(task_of(steps.interrupt_a_subprocess)).result() == -signal.SIGINT


def test_abort_kills_the_step_and_what_it_started(shared, switchboard):
    run = shared.start(task_of(steps.hold_with_a_subprocess), {"port": switchboard.port})
    caller = switchboard.answer()
    run.abort()
    assert caller.outcome_messages() == b""


def test_a_segfault_fails_that_attempt_alone_and_can_be_retried(shared, switchboard):
    bystander = shared.start(task_of(steps.hold), {"port": switchboard.port})
    caller = switchboard.answer()
    run = shared.start(task_of(steps.segfault_once, retry=Retry(2, delay=0)))
    assert run.result() == "recovered"
    (crash,) = shared.views.attempts(run.id)
    assert crash.outcome == "failed"
    assert crash.error.startswith("WorkerDied: the worker process died of signal 11")
    caller.hang_up()
    assert bystander.result() == 1


def test_a_kill_from_outside_fails_the_step_and_takes_its_subprocess_along(shared, switchboard):
    run = shared.start(task_of(steps.hold_with_a_subprocess), {"port": switchboard.port})
    caller = switchboard.answer()
    os.kill(caller.pid, signal.SIGKILL)
    assert "memory runs out" in run.wait().error
    assert caller.is_gone()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_worker_told_to_stop_spends_no_retry(shared, switchboard, number):
    run = shared.start(task_of(steps.hold), {"port": switchboard.port})
    os.kill(switchboard.answer().pid, number)
    switchboard.answer().hang_up()
    assert run.result() == 2
    assert attempts(shared, run) == [(1, "interrupted")]


def test_the_forked_child_of_a_step_exits_and_does_not_answer_for_it(shared):
    assert shared.start(task_of(steps.fork_and_exit), {"code": 3}).result() == 3


def test_a_worker_that_exits_with_code_0_fails_its_step(shared):
    run = shared.start(task_of(steps.vanish), {"code": 0})
    assert run.wait().error == "vanish: WorkerDied: the worker process exited with code 0"


def test_closing_kills_the_step_which_runs_again_at_the_next_opening(open_runtime, switchboard):
    rt = open_runtime(clock=None, grace=0)
    run = rt.start(task_of(steps.hold_with_a_subprocess), {"port": switchboard.port})
    caller = switchboard.answer()
    rt.close()
    assert caller.is_gone()
    rt = open_runtime(Task("hold_with_a_subprocess", Step(lambda: 7, name="other")))
    assert attempts(rt, run) == [(1, "interrupted")]


def test_a_timeout_while_the_worker_starts_leaves_it_for_the_retry(open_runtime, monkeypatch):
    from taskloom.workers.spawned import Worker

    waiting, timed_out, workers = threading.Event(), threading.Event(), set()
    get_ready = Worker.get_ready

    def start_slowly(worker, context):
        workers.add(worker)
        waiting.set()
        assert timed_out.wait(PATIENCE)
        return get_ready(worker, context)

    monkeypatch.setattr(Worker, "get_ready", start_slowly)
    rt = open_runtime(clock=(clock := SkippingClock()))
    run = rt.start(task_of(steps.echo, timeout=600, retry=Retry(2, delay=0)), {"value": 1})
    assert waiting.wait(PATIENCE)
    clock.skip(601)
    timed_out.set()
    assert run.result() == 1
    assert len(workers) == 1


class TestWhatCannotBeSent:
    def test_a_lambda_is_refused_at_registration(self, db):
        task = Task("photos", Step(lambda: 1, name="resize", on="process"))
        with pytest.raises(DefinitionError, match=r"task 'photos', Step 'resize': .* top level"):
            Runtime(db, [task])
        assert not db.exists()

    def test_so_is_one_given_in_functions(self, open_runtime):
        with pytest.raises(DefinitionError, match="its function cannot be sent"):
            open_runtime(task_of(steps.echo), functions={"echo": lambda value: value})

    def test_so_is_a_local_exception_class(self, rt):
        class Busy(Exception):
            pass

        with pytest.raises(DefinitionError, match="the exception class Busy cannot be sent"):
            rt.start(task_of(steps.echo, retry=Retry(2, on=Busy)))

    def test_a_resource_is_refused_only_for_a_step_that_takes_it(self, open_runtime):
        rt = open_runtime(task_of(steps.echo), resources={"token": threading.Lock()})
        with pytest.raises(DefinitionError, match=r"resource 'token' .* open it inside the step"):
            rt.start(task_of(steps.measure))

    def test_a_resource_that_changes_later_fails_the_step_without_a_retry(self, open_runtime):
        task = task_of(steps.measure, retry=Retry(3))
        rt = open_runtime(task, resources={"token": (token := [])})
        token.append(threading.Lock())
        run = rt.start(task)
        assert "CannotSend: the resource 'token'" in run.wait().error
        assert attempts(rt, run) == []


HEAD = """
    import os, sys
    from taskloom import Retry, Runtime, Step, Task
    from tests.taskloom.workers import steps

    def job(function):
        return Task("job", Step(function, on="process", retry=Retry(5, delay=0)))

    def seven():
        print("printed by the step")
        return 7
"""


class TestScripts:
    def test_a_guarded_script_sends_its_own_function_and_need_not_close(self, launch):
        script = launch(f"""{HEAD}
    if __name__ == "__main__":
        print(Runtime("runs.db").start(job(seven)).result())
        """)
        assert script.communicate(timeout=PATIENCE) == ("printed by the step\n7\n", "")

    def test_a_step_may_use_multiprocessing_and_a_managers_proxy(self, launch):
        script = launch(f"""{HEAD}
    import multiprocessing

    def nested(results):
        with multiprocessing.Pool(1) as pool:
            results.append(pool.apply(seven))

    if __name__ == "__main__":
        with multiprocessing.Manager() as manager:
            with Runtime("runs.db", resources={{"results": (results := manager.list())}}) as rt:
                rt.start(job(nested)).result()
                print(results, len(multiprocessing.active_children()))
        """)
        assert script.communicate(timeout=PATIENCE)[0].endswith("[7] 1\n")

    def test_a_worker_has_the_options_and_arguments_of_a_script_run_by_name(self, launch):
        source = f"""{HEAD}
    def options():
        return __debug__, sys.flags.utf8_mode, sys.warnoptions, sys.argv[1:], __spec__.name

    if __name__ == "__main__":
        print(Runtime("runs.db").start(job(options)).result() == options(), __debug__)
        """
        script = launch(source, "-x", program=["-O", "-Xutf8", "-Wignore", "-m", "job"])
        assert script.communicate(timeout=PATIENCE) == ("True False\n", "")

    def test_signals_are_ordinary_in_a_worker_and_in_the_thread_that_started_it(self, launch):
        script = launch(f"""{HEAD}
    import signal
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, print)
    if __name__ == "__main__":
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
        far = Step(steps.settings, on="process", name="far", into="far")
        outcome = Runtime("runs.db").start(Task("job", far, steps.settings)).wait()
        print([outcome.variables["far"][name] for name in ("blocked", "sigint", "sigterm")])
        print(outcome.value["blocked"] <= 1)
        """)
        assert script.communicate(timeout=PATIENCE) == ("[0, True, True]\nTrue\n", "")

    def test_a_script_with_no_guard_is_refused_before_anything_runs(self, launch, tmp_path):
        script = launch(f"""{HEAD}
    Runtime("runs.db", [job(seven)])
        """)
        _, errors = script.communicate(timeout=PATIENCE)
        assert "DefinitionError: task 'job', Step 'seven': job.py has no main guard" in errors
        assert not (tmp_path / "runs.db").exists()

    @pytest.mark.parametrize(
        ("unguarded", "cause"),
        [
            ('Runtime(f"{os.getpid()}.db")', "opens a Runtime"),
            ('__name__ == "__main__" or sys.exit(0)', "exits with code 0"),
        ],
    )
    def test_work_outside_the_guard_fails_the_step_once(self, launch, tmp_path, unguarded, cause):
        script = launch(f"""{HEAD}
    print("imported", flush=True)
    {unguarded}
    if __name__ == "__main__":
        print(Runtime("runs.db").start(job(seven)).wait().error)
        """)
        output, errors = script.communicate(timeout=PATIENCE)
        assert f"the main script {cause} when a worker process imports it; put" in output
        assert (output.count("imported"), errors) == (2, "")
        assert len(list(tmp_path.glob("*.db"))) <= 2

    def test_a_function_that_the_worker_cannot_find_or_import_says_why(self, launch, tmp_path):
        (tmp_path / "app.py").write_text(
            "import taskloom\nrt = taskloom.Runtime('runs.db')\ndef eight(): return 8"
        )
        script = launch(f"""{HEAD}
    if __name__ == "__main__":
        import app
        def hidden(): ...
        for function in (hidden, app.eight):
            print(app.rt.start(job(function)).wait().error)
        """)
        hidden, imported = script.communicate(timeout=PATIENCE)[0].splitlines()
        assert "'hidden'" in hidden and "outside the main guard" in hidden
        assert "importing the step's module opens a Runtime" in imported

    def test_a_function_typed_at_a_prompt_is_refused(self, launch):
        script = launch("", program=["-c", dedent(f"{HEAD}\n    Runtime('runs.db', [job(seven)])")])
        assert "seven is in a notebook, a prompt" in script.communicate(timeout=PATIENCE)[1]

    def test_nothing_outlives_a_killed_runtime_even_if_a_fork_of_it_does(self, launch, switchboard):
        script = launch(f"""{HEAD}
    if __name__ == "__main__":
        Runtime("runs.db").start(job(steps.hold_with_a_subprocess), {{"port": {switchboard.port}}})
        input()
        if os.fork():
            print("forked", flush=True)
        sys.stdin.read()
        os._exit(0)
        """)
        caller = switchboard.answer()
        print(file=script.stdin, flush=True)
        assert script.stdout.readline() == "forked\n"
        script.kill()
        assert caller.outcome_messages() == b""

    def test_ctrl_c_fails_neither_a_starting_worker_nor_a_running_one(
        self, launch, switchboard, db
    ):
        script = launch(f"""{HEAD}
    import signal
    if __name__ == "__main__":
        signal.signal(signal.SIGINT, lambda *_: None)
        with Runtime("runs.db") as rt:
            print(rt.start(job(steps.hold), {{"port": {switchboard.port}}}).result())
    else:
        os.killpg(os.getppid(), signal.SIGINT)  # while the worker starts
        """)
        caller = switchboard.answer()
        os.killpg(script.pid, signal.SIGINT)
        caller.hang_up()
        assert script.communicate(timeout=PATIENCE) == ("1\n", "")
        assert [run.status for run in Client(db).views.execution_history()] == ["SUCCEEDED"]

    @pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
    def test_stopping_the_whole_service_makes_no_suspect(self, launch, switchboard, db, number):
        script = launch(f"""{HEAD}
    import signal
    if __name__ == "__main__":
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with Runtime("runs.db") as rt:
            rt.start(job(steps.hold), {{"port": {switchboard.port}}}).wait()
        """)
        os.kill(switchboard.answer().pid, number)
        script.send_signal(number)
        script.communicate(timeout=PATIENCE)
        (cut,) = (each for each in Client(db).events() if each.type == "attempt_interrupted")
        assert not cut.data.get("suspect")

    def test_a_script_that_ends_gives_a_running_step_its_grace(self, launch, switchboard, db):
        script = launch(f"""{HEAD}
    import atexit
    if __name__ == "__main__":
        Runtime("runs.db", grace=60).start(job(steps.hold), {{"port": {switchboard.port}}})
        input()
        atexit.register(print, "leaving", flush=True)
        """)
        caller = switchboard.answer()
        print(file=script.stdin, flush=True)
        assert script.stdout.readline() == "leaving\n"
        with pytest.raises(subprocess.TimeoutExpired):
            script.wait(0.3)
        caller.hang_up()
        assert script.communicate(timeout=PATIENCE) == ("", "")
        assert [run.status for run in Client(db).views.execution_history()] == ["SUCCEEDED"]

    def test_multiprocessing_and_dask_are_imported_only_when_used(self, launch):
        script = launch(f"""{HEAD}
    Runtime("runs.db").start(Task("job", seven)).result()
    print(sorted({{"distributed", "multiprocessing"}} & sys.modules.keys()))
        """)
        assert script.communicate(timeout=PATIENCE)[0].endswith("[]\n")
