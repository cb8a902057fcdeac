"""Undo, graphs, races and matched signals, from the command line."""

import re
import signal
from datetime import timedelta

import pytest

from taskloom import Child, Client, Status, Task
from tests import flow_tasks
from tests.flow_tasks import OPTIONS, everything, late, lingering, many_undos, replies, wide
from tests.support import PATIENCE, statuses


def test_graph_draws_each_option_and_what_needs_what(cli):
    chart = cli("graph", f"{flow_tasks.__file__}:everything").stdout
    chart = re.sub(r"#(\d+);", lambda code: chr(int(code[1])), chart)

    assert [option for option in OPTIONS if option not in chart] == []
    needing, needed = (re.search(rf'(\w+)\["{name}"\]', chart)[1] for name in ("release", "fail"))
    assert f"{needed} --> {needing}\n" in chart
    assert '["Always"]' in chart and chart.count("-.->") == 2


@pytest.mark.parametrize(
    ("nodes", "problem"),
    [
        ("Graph(Step(a, after=[b]), b)", "needs 'a'"),
        ("Graph(Step(a, after=['c']))", "'a' is after 'c'"),
        ("Child(Task('c', a), key='k', undo=a)", "key="),
        ("a, always=[Step(a, undo=a)]", "undo="),
        ("Parallel(a, Sleep(1), first=3)", "first"),
        ("RunTasks(a, [1], tolerate=1.5)", "tolerate"),
        ("Child(Var('kind'))", "among"),
        ("a, If(Failed('aa'), [b])", "'aa'"),
        ("Component('c', a, timeout=0)", "timeout"),
        ("Step(a, name='first', undo=b), takes=Nothing", "nothing fills the parameter 'a'"),
        ("Sleep(1), always=[b], takes=Nothing", "nothing fills the parameter 'a'"),
        ("WaitFor('w', match=Var('who')), takes=Nothing", "'who'"),
    ],
)
def test_check_finds_each_mistake(cli, write, nodes, problem):
    write(f"""
        import dataclasses
        Nothing = dataclasses.make_dataclass("Nothing", [])
        def a(): ...
        def b(a): ...
        job = Task("job", {nodes})
    """)
    assert problem in cli("check", "jobs.py", exits=1).output


def test_show_and_replay_draw_all_of_it_and_prune_leaves_none(rt, clock, cli, cli_json):
    run = rt.start(everything)
    run.wait()
    shown = cli("show", run.id).stdout

    for line in ["release  SKIPPED", "runs refund", "yes  wait_for  ABORTED", "undo  SUCCEEDED"]:
        assert line in shown
    assert shown.index("undo  SUCCEEDED") < shown.index("always  SUCCEEDED")
    records = cli_json("events", "--run", run.id)
    trees = [cli_json("replay", run.id, "--until", each["seq"])["tree"] for each in records]
    assert trees[-1] == cli_json("show", run.id)
    assert any("undoing: " in str(tree["row"]["waiting_on"]) for tree in trees)
    cli("verify")
    clock.advance(1)
    rt.prune(timedelta(0))
    assert cli_json("history") == []


def test_a_restart_undoes_what_it_has_kept_though_the_old_run_is_pruned(rt, clock, cli):
    run = rt.start(lingering)
    rt.signal(run.id, "go")
    run.result()
    again = rt.restart(run.id, from_node="go")
    clock.advance(1)
    rt.prune(timedelta(0))
    cli("abort", again.id)
    again.wait()

    drawn = re.findall(r"── (\w+)  SUCCEEDED", cli("show", again.id).stdout)
    assert drawn == ["reserve", "charge", "undo", "linger", "release", "always", "notify"]


def test_show_gives_a_groups_own_error_beside_one_inside_it(rt, cli):
    run = rt.start(Task("outer", Child(late, on_failure="ignore")))
    run.wait()
    shown = cli("show", run.id).stdout
    assert shown.count("ran past its timeout") == shown.count("ValueError: no") == 1


def test_show_gives_part_of_a_wide_graph_with_what_has_failed_or_is_open(rt, clock, cli):
    run = rt.start(wide)
    clock.advance()
    shown = cli("show", run.id).stdout

    assert re.findall(r" n(\d+) ", shown) == [*map(str, range(100)), "220"]
    assert "go  wait_for  RUNNING" in shown and "149 more not shown" in shown
    assert len(re.findall(r" n\d+ ", cli("show", run.id, "--limit", 300).stdout)) == 250


def test_show_gives_the_latest_undos(rt, cli, cli_json):
    run = rt.start(many_undos)
    run.wait()
    undo = cli_json("show", run.id)["children"][-1]

    assert [each["row"]["path"] for each in undo["children"]] == [
        f"0.2.{number}.0" for number in range(150, 250)
    ]
    shown = cli("show", run.id).stdout
    assert shown.index("150 more not shown") < shown.index("release")


def test_signal_gives_each_item_its_own_reply(rt, cli):
    run = rt.start(replies)
    for match in ["1.5", "true", "007", "7", "ann"]:
        cli("signal", run.id, "reply", f"for {match}", "--match", match)
    assert run.result() == ["for ann", "for 7", "for 007", "for true", "for 1.5"]


def test_abort_says_that_undoing_goes_on_and_force_skips_it(rt, clock, cli):
    run = rt.start(lingering)
    clock.advance()
    assert "unless --force" in cli("abort", run.id).stderr
    assert "waiting on: undoing: " in cli("show", run.id).stdout
    assert "is aborted" in cli("abort", run.id, "--force").stderr

    assert "'reserve' was not undone" in run.wait().error
    assert statuses(rt.views, run.id)[-1] == ("always", Status.SKIPPED)


def test_restart_from_a_node_first_undoes_what_it_redoes(rt, cli):
    run = rt.start(lingering)
    rt.signal(run.id, "go")
    run.result()
    again = rt.get(cli("restart", run.id, "--from-node", "charge").stdout.strip())
    rt.signal(again.id, "go")
    again.result()

    drawn = re.findall(r"── (\w+)", cli("show", again.id).stdout)
    assert drawn == ["undo", "linger", "reserve", "charge", "go", "always", "notify"]


@pytest.mark.parametrize(
    ("kind", "place"), [("def", "thread"), ("async def", "thread"), ("def", "process")]
)
def test_undoing_goes_on_after_a_kill_in_the_middle(write, launch, db, tmp_path, kind, place):
    write(f"""
        import os, threading
        def note(text):
            with open("notes", "a") as notes:
                print(text, current().idempotency_key, file=notes)
        {kind} book(item):
            return item * 10
        {kind} cancel(book):
            note(book)
            if book == 20 and not os.path.exists("killed"):
                print("undoing", flush=True)
                threading.Event().wait({PATIENCE})
        def fail():
            raise ValueError("no")
        def notify(outcome):
            note(outcome["status"])
        booking = Step(book, on="{place}", undo=Step(cancel, on="{place}"))
        trip = Task("trip", RunTasks(booking, [1, 2, 3], 1), fail, always=[notify])
    """)
    first = launch("run", "jobs.py")
    assert first.stdout.readline() == "undoing\n"
    first.send_signal(signal.SIGKILL)
    first.wait(PATIENCE)
    (tmp_path / "killed").touch()
    (row,) = Client(db).views.execution_history()
    assert "undoing: step 'cancel' is running" in row.waiting_on

    assert launch("run", "jobs.py").wait(PATIENCE) == 1
    notes = [line.split() for line in (tmp_path / "notes").read_text().splitlines()]
    assert [what for what, _ in notes] == ["30", "20", "20", "10", "FAILED"]
    assert notes[1] == notes[2] and len({key for _, key in notes}) == 4
