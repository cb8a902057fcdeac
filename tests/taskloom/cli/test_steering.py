import subprocess
import sys
from datetime import UTC, datetime

import pytest

from taskloom import Child, Polling, RunTasks, Sleep, Step, Task, WaitFor, current
from tests.taskloom.cli.streams import terminal

waiting = Task("waiting", WaitFor("go"))
poller = Task("poller", Polling(Child(Task("look", Sleep(1))), every=60))


def test_with_no_runtime_commands_are_stored_and_take_effect_at_the_next(cli, open_runtime):
    open_runtime(waiting).close()
    started = cli("start", "waiting")
    run_id = started.stdout.strip()
    assert "No runtime is up" in started.stderr
    assert "yet to be created" in cli("show", run_id, exits=2).stderr
    assert "No runtime is up" in cli("signal", run_id, "go", "7").stderr
    assert open_runtime(waiting).get(run_id).result() == 7


def test_start_takes_a_time_a_delay_and_a_key(cli, open_runtime):
    rt = open_runtime(waiting, clock=None)
    at = cli("start", "waiting", "--at=2099-01-31T09:00+01:00", "--key=k").stdout.strip()
    assert "2099-01-31T08:00" in rt.views.entry(at).waiting_on
    assert rt.get(task="waiting", key="k").id == at
    delayed = cli("start", "waiting", "--delay=2d").stdout.strip()
    due = datetime.fromisoformat(rt.views.entry(delayed).waiting_on.split()[-1])
    assert (due - datetime.now(UTC)).days == 1


def test_start_with_the_file_checks_the_inputs(cli, open_runtime, refused, write):
    rt = open_runtime(waiting)
    write("def work(x: int): ...\ntask = Task('waiting', work)")
    assert "'many'" in refused("start", "jobs.py:waiting", "--input=x=many")
    run = rt.get(cli("start", "jobs.py:waiting", "--input=x=3").stdout.strip())
    rt.signal(run.id, "go")
    assert run.wait().variables["x"] == 3


def test_start_of_an_invalid_poller_exits_1_with_the_reason(cli, open_runtime):
    open_runtime(Task("bad", Polling(Sleep(1), every=1)))
    assert "only Child nodes" in cli("start", "bad", exits=1).stderr


@pytest.mark.parametrize("id_field", ["run_id", "id"])
def test_stop_lets_the_round_finish_given_the_run_or_its_loop(cli, rt, id_field):
    run = rt.start(poller)
    cli("stop", getattr(rt.views.polling_history()[0], id_field))
    assert "stops after this round" in cli("polling").stdout
    assert run.wait().status == "STOPPED"


def test_stop_is_refused_for_a_task_that_does_not_poll(refused, rt):
    assert "only a polling task stops" in refused("stop", rt.start(waiting).id)


def test_abort_takes_a_shortened_id_and_exits_1_once_it_has_no_effect(cli, rt):
    run = rt.start(waiting)
    cli("abort", run.id[-6:])
    assert run.status == "ABORTED"
    assert f"No effect: {run.id} is ABORTED" in cli("abort", run.id, exits=1).stderr


def test_abort_reaches_a_batch(cli, rt):
    run = rt.start(Task("batch", RunTasks(Child(waiting), items=[1])))
    cli("abort", rt.views.steps(run.id)[0].actor_id)
    assert run.status == "FAILED"


def test_pause_and_resume(cli, rt):
    run = rt.start(waiting)
    cli("pause", run.id)
    assert run.status == "PAUSED"
    cli("resume", run.id)
    assert run.status == "RUNNING"
    cli("resume", run.id, exits=1)


def test_resuming_a_child_names_the_parent_whose_pause_holds_it(cli, rt):
    parent = rt.start(Task("parent", Child(waiting, key="child")))
    parent.pause()
    held = f"paused through run {parent.id}"
    assert f"{held}; resume that" in cli("resume", "child", exits=1).stderr
    cli("pause", "child")
    assert f"but still {held}" in cli("resume", "child").stderr
    assert held in cli("show", "child").stdout and held in cli("history").stdout


@pytest.mark.parametrize(("options", "kept"), [([], True), (["--from-start"], False)])
def test_restart_prints_the_new_run(cli, clock, refused, rt, options, kept):
    run = rt.start(Task("t", Sleep(1), WaitFor("go")))
    clock.advance(1)
    assert "has not ended" in refused("restart", run.id)
    run.abort()
    new_id = cli("restart", run.id, *options).stdout.strip()
    assert rt.views.entry(new_id).restart_of == run.id
    assert ("kept from before" in cli("show", new_id).stdout) == kept


@pytest.mark.parametrize(
    ("given", "value"),
    [([], None), (["true"], True), (["yes"], "yes"), (['{"a": 1}'], {"a": 1}), (["--", "-1"], -1)],
)
def test_a_signals_value_is_json_or_else_text(cli, rt, given, value):
    run = rt.start(waiting)
    cli("signal", run.id, "go", *given)
    assert run.result() == value


def test_a_signal_that_repeats_a_key_has_no_effect(cli, rt):
    run = rt.start(waiting, delay=3600)
    cli("signal", run.id, "go", "--key=k")
    assert "'k'" in cli("signal", run.id, "go", "--key=k", exits=1).stderr


def test_restart_from_a_node_redoes_it_and_what_follows(cli, rt):
    steps = (Step(lambda: current().run_id, name=name) for name in "ab")
    old = rt.start(Task("job", *steps))
    old.wait()
    assert "there is 'a', 'b'" in cli("restart", old.id, "--from-node=c", exits=2).stderr
    new = cli("restart", old.id, "--from-node=b").stdout.strip()
    assert rt.get(new).wait().variables == {"a": old.id, "b": new}


# As a shell does, it makes the terminal the command's own, and the command its foreground job.
AT_A_PROMPT = "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"
IN_A_NEW_SESSION = "import subprocess as s, sys; s.check_call(sys.argv[1:], start_new_session=True)"
TASKLOOM = [sys.executable, "-m", "taskloom"]


def typed_at_a_terminal(command, answer=""):
    """Gives what the terminal has shown, and the exit code."""
    with terminal() as (screen, environment):
        command = [sys.executable, "-c", AT_A_PROMPT, *command]
        with subprocess.Popen(command, stdin=screen.device, env=environment) as process:
            try:
                if "[y/N]" in screen.read("[y/N]"):
                    screen.type(answer or "n\n")
                return screen.read(), process.wait()
            finally:
                process.kill()


@pytest.mark.parametrize(
    ("command", "answer", "status"),
    # A Ctrl-C that comes between the prompt and the read is seen only once that read returns.
    [("stop", "y\n", "STOPPED"), ("abort", "\n", "POLLING"), ("abort", "\x03y\n", "POLLING")],
    ids=["yes", "Enter", "Ctrl-C"],
)
def test_at_a_terminal_stop_and_abort_ask_first_naming_the_task(rt, clock, command, answer, status):
    run = rt.start(poller, key="box\x1b[2J")
    clock.advance(1)
    shown, code = typed_at_a_terminal([*TASKLOOM, command, run.id], answer)
    assert f"{command.title()} run {run.id} of 'poller' (box\\x1b[2J)? [y/N]" in shown
    assert (run.status, code) == (status, int(status == "POLLING"))
    assert ("Nothing was done." in shown) == bool(code) and "Aborted" not in shown


@pytest.mark.parametrize(
    "command",
    [
        [*TASKLOOM, "abort", "--yes"],
        ["sh", "-c", '"$@"; exit $?', "script", *TASKLOOM, "abort"],
        [sys.executable, "-c", IN_A_NEW_SESSION, *TASKLOOM, "abort"],
    ],
    ids=["yes", "script", "new session"],
)
def test_with_yes_or_in_a_script_nothing_is_asked_at_a_terminal(rt, command):
    run = rt.start(waiting)
    shown, code = typed_at_a_terminal([*command, run.id])
    assert (run.status, code, "[y/N]" in shown) == ("ABORTED", 0, False)
