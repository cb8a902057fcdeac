import signal
import sys
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from taskloom import Child, Client, Step, Task, WaitFor
from taskloom.process.signals import ECHO_SECONDS
from tests.support import PATIENCE, statuses
from tests.taskloom.cli.streams import read_until, terminal

GREETING = """
    def greet(name: str = "world"):
        return f"hello {name}"

    greeting = Task("greet", greet)
"""

# Its second step goes on until standard input has a line or ends.
HELD = """
    import os

    def first(name: str = ""):
        print("first", flush=True)

    def second():
        print("second", flush=True)
        os.read(0, 1)

    def third():
        return "the end"

    held = Task("held", first, second, third)
"""


def finish(process):
    output, remarks = process.communicate(timeout=PATIENCE)
    return process.returncode, output, remarks


def test_run_prints_the_value_alone_on_standard_output(cli, write):
    write(GREETING)
    result = cli("run", "jobs.py:greet", "--input", "name=Zoë")
    assert result.stdout == "hello Zoë\n"
    assert "SUCCEEDED" in result.stderr


def test_run_of_a_failing_task_exits_1_with_the_error_and_its_traceback(cli, write):
    write("task = Task('t', Step(lambda: 1 / 0, name='divide'))")
    result = cli("run", "jobs.py:t", exits=1)
    assert result.stdout == ""
    assert "FAILED: divide: ZeroDivisionError" in result.stderr
    assert 'jobs.py", line 2' in result.stderr


def test_under_json_what_the_users_code_prints_stays_out_of_the_result(cli_json, write):
    write("print('loading'); task = Task('t', Step(lambda: print('hi') or [1], name='talk'))")
    result = cli_json("run", "jobs.py:t")
    assert (result["status"], result["value"], result["error"]) == ("SUCCEEDED", [1], None)


def test_a_design_run_is_left_out_of_history(cli, cli_json, write):
    write(GREETING)
    assert cli("run", "jobs.py:greet", "--design").stdout == "hello world\n"
    assert cli_json("history") == []


def test_an_ended_run_is_repeated_unless_it_has_a_key(cli_json, write):
    write(GREETING)
    ids = [cli_json("run", "jobs.py", *key)["id"] for key in ([], [], ["--key=k"], ["--key=k"])]
    assert len(set(ids)) == 3 and ids[2] == ids[3]


def test_run_acts_as_the_principal_that_it_is_given(cli, refused, write):
    write("task = Task('t', Step(lambda: current().principal.name, name='who', requires=['pay']))")
    cli("run", "jobs.py", exits=1)
    assert cli("run", "jobs.py", "--principal=ops", "--permission=pay").stdout == "ops\n"
    assert "--principal" in refused("run", "jobs.py", "--permission=pay")


def test_a_killed_run_is_picked_up_without_redoing_finished_steps(cli_json, launch, write):
    write(HELD)
    killed = launch("run", "jobs.py:held")
    read_until(killed.stdout, "second")
    killed.kill()
    killed.wait()
    code, output, remarks = finish(launch("run", "jobs.py:held"))
    assert (code, output) == (0, "second\nthe end\n")
    assert "Picking up" in remarks
    assert len(cli_json("history")) == 1


@pytest.mark.parametrize(
    ("arguments", "picks_up"),
    [
        (["--input=seconds=0"], True),
        (["--input=seconds=0", "--new"], False),
        (["--input=seconds=0", "--design"], False),
        (["--input=seconds=0", "--principal=ops"], False),
        (["--input=seconds=1"], False),
    ],
)
def test_only_a_run_that_was_started_with_the_same_is_picked_up(
    cli_json, open_runtime, write, arguments, picks_up
):
    with open_runtime(Task("t", WaitFor("go"))) as rt:
        earlier = rt.start("t", {"seconds": 0})
    Client(rt.path).signal(earlier.id, "go")  # so it ends as soon as a runtime opens
    write("def work(seconds: int): ...\ntask = Task('t', work)")
    assert (cli_json("run", "jobs.py", *arguments)["id"] == earlier.id) == picks_up


def test_a_restart_that_waits_in_the_inbox_is_picked_up(cli_json, open_runtime, write):
    with open_runtime(Task("t", Step(lambda: 1 / 0, name="work"))) as rt:
        failed = rt.start("t")
        failed.wait()
    restarted = Client(rt.path).restart(failed.id)
    write("def work(): ...\ntask = Task('t', work)")
    assert cli_json("run", "jobs.py")["id"] == restarted.id
    assert len(cli_json("history")) == 2


def test_a_run_that_is_scheduled_for_later_is_not_picked_up(cli_json, open_runtime, write):
    with open_runtime(Task("greet", WaitFor("go"))) as rt:
        later = rt.start("greet", delay=3600)
    write(GREETING)
    assert cli_json("run", "jobs.py")["id"] != later.id


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_lets_the_running_step_finish_and_aborts_nothing(db, launch, write, number):
    write(HELD)
    process = launch("run", "jobs.py:held", "--grace", PATIENCE)
    read_until(process.stdout, "second")
    process.send_signal(number)
    read_until(process.stderr, "Closing")
    code, _, remarks = finish(process)
    assert code == 128 + number
    assert "Traceback" not in remarks
    views = Client(db).views
    (run,) = views.execution_history()
    assert statuses(views, run.id)[1] == ("second", "SUCCEEDED")
    assert run.status in ("RUNNING", "SUCCEEDED")


def test_a_second_signal_cuts_the_grace_short(cli_json, db, launch, write):
    write(HELD)
    process = launch("run", "jobs.py:held", "--grace", "1h")
    read_until(process.stdout, "second")
    process.terminate()
    read_until(process.stderr, "picks the run up again")
    time.sleep(ECHO_SECONDS)  # or the two would count as one
    process.terminate()
    assert process.wait(PATIENCE) == 128 + signal.SIGTERM
    assert [row["status"] for row in cli_json("history")] == ["RUNNING"]
    assert "attempt_interrupted" in [event.type for event in Client(db).events()]


def test_run_leaves_the_work_to_a_runtime_that_owns_the_log(cli, open_runtime, write):
    def greet(name):
        return f"the owner greets {name}"

    open_runtime(Task("greet", greet), clock=None)
    write(GREETING)
    assert cli("run", "jobs.py", "--input=name=you").stdout == "the owner greets you\n"


def test_run_takes_over_when_the_owner_closes_first(launch, open_runtime, write):
    owner = open_runtime(Task("t", WaitFor("go")), clock=None)
    write("task = Task('t', WaitFor('go'))")
    process = launch("run", "jobs.py")
    run_id = read_until(process.stderr, "of 't'").split()[1]
    owner.close()
    Client(owner.path).signal(run_id, "go", "signalled")
    assert finish(process)[:2] == (0, "signalled\n")


@pytest.mark.parametrize("in_child", [False, True])
def test_a_blocked_run_ends_the_wait_and_names_the_missing_code(cli, open_runtime, write, in_child):
    def retired(): ...

    name = "parent" if in_child else "old"
    with open_runtime(Task("parent", Child(Task("old", WaitFor("go"), retired)))) as rt:
        rt.start(name)
        (waiting,) = rt.views.execution_history(task="old")
    Client(rt.path).signal(waiting.id, "go")
    write("parent = Task('parent', Child(Task('old', WaitFor('go'))))")
    remarks = cli("run", f"jobs.py:{name}", exits=3).stderr
    assert f"{waiting.id} of 'old' is BLOCKED" in remarks and "retired" in remarks


def test_a_polling_task_that_breaks_a_rule_is_reported_as_invalidated(cli, write):
    write("def work(n): ...\ntask = Task('t', Polling(work, every=1))")
    assert "INVALIDATED" in cli("run", "jobs.py", "--input=n=1", exits=1).stderr


def test_without_a_terminal_run_says_in_lines_what_it_waits_on(launch, write):
    write("task = Task('t', WaitFor('go'))")
    assert "'go'" in read_until(launch("run", "jobs.py").stderr, "waiting on the signal")


def test_in_a_terminal_a_batch_has_a_bar_and_a_pipe_still_gets_what_steps_print(launch, write):
    write("""
        import os

        def work(last):
            if last:
                os.read(0, 1)
                print("printed")

        task = Task("[b]t", RunTasks(work, items=[False, False, True]))
    """)
    with terminal() as (screen, environment):
        process = launch("run", "jobs.py", stderr=screen.device, env=environment)
        shown = screen.read(until="2 of 3 items")
        process.stdin.close()
        screen.read()
    assert "2 of 3 items" in shown and "[b]t " in shown
    assert process.stdout.read() == "printed\n[null, null, null]\n"


def test_serve_runs_what_clients_start_until_it_is_told_to_end(cli, db, launch, write):
    write(GREETING)
    process = launch("serve", "jobs.py", "--workers=2", "--log-level=info")
    assert "'greet'" in read_until(process.stderr, "Serving")
    run_id = cli("start", "greet", "--input=name=007").stdout.strip()
    assert Client(db).get(run_id).result(PATIENCE) == "hello 007"
    assert run_id in read_until(process.stderr, "step succeeded")
    process.terminate()
    assert finish(process)[0] == 0


def test_serve_is_refused_while_another_runtime_owns_the_log(refused, rt, write):
    write(GREETING)
    assert "is in use by process" in refused("serve", "jobs.py")


def test_ui_serves_the_dashboard_at_the_link_that_it_prints(launch, rt):
    link = urlsplit(launch("ui", "--port=0").stdout.readline().split()[-1])
    assert link.hostname == "127.0.0.1"
    connection = HTTPConnection(link.netloc, timeout=PATIENCE)
    connection.request("GET", f"/?{link.query}")
    assert connection.getresponse().status == 200
    connection.close()


def test_ui_without_the_extra_says_how_to_get_it(monkeypatch, refused, rt):
    for name in [name for name in sys.modules if name.startswith("taskloom.web")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "[web]" in refused("ui", "--port=0")


def test_a_run_that_is_aborted_meanwhile_says_by_what(cli, write):
    write("""
        import os

        def give_up():
            Client(os.environ["TASKLOOM_DB"]).abort(current().run_id)

        task = Task("t", give_up, WaitFor("go"))
    """)
    result = cli("run", "jobs.py", "--json", exits=1)
    assert "ABORTED: Aborted: by a command" in result.stderr
    assert "it was aborted" not in result.output
