"""Finding runs by key, label, parent, task and period."""

import pytest

from taskloom import Child, Polling, RunTasks, Sleep, Step, Task, WaitFor
from tests.taskloom.cli.streams import table

pack = Task("pack", RunTasks(Sleep(0), items=[1]), WaitFor("go"))
ship = Task("ship", WaitFor("go"))
nap = Task("Nap time", Sleep(1))


@pytest.mark.parametrize("key", ["box-17", "box.17", "k" * 300], ids=["dash", "dot", "long"])
def test_a_key_stands_wherever_an_id_does(cli, clock, rt, key):
    run = rt.start(pack, key=key)
    clock.advance(1)  # its batch has ended
    for command in ["show", "items", "replay", "logs", "variables", "commands", "events --run"]:
        assert cli(*command.split(), key).stdout == cli(*command.split(), run.id).stdout
    for command, status in {"pause": "PAUSED", "resume": "RUNNING", "abort": "ABORTED"}.items():
        cli(command, key)
        assert run.status == status
    restarted = rt.get(cli("restart", key).stdout.strip())
    cli("signal", key, "go", "7")
    assert restarted.result() == 7
    assert restarted.id in cli("replay", key).stdout.splitlines()[2]


@pytest.mark.parametrize("command", ["show", "abort", "replay"])
def test_a_key_that_several_tasks_have_lists_them(cli, rt, command):
    runs = [rt.start(task, key="box-17") for task in (pack, ship)]
    problem, *choices = cli(command, "box-17", exits=2).stderr.splitlines()
    assert "several tasks have the key 'box-17'" in problem
    assert choices == [f"{runs[0].id}  pack", f"{runs[1].id}  ship"]
    assert [run.status for run in runs] == ["RUNNING", "RUNNING"]


def test_a_whole_id_wins_over_a_key_and_a_key_over_part_of_an_id(cli_json, rt):
    first = rt.start(ship)
    rt.start(ship, key=first.id)
    assert cli_json("show", first.id)["row"]["id"] == first.id
    for key in (first.id[-6:], f"{first.id}.1"):
        keyed = rt.start(ship, key=key)
        assert cli_json("show", key)["row"]["id"] == keyed.id


def test_a_key_finds_a_trial_and_a_start_that_is_only_stored(cli, open_runtime):
    with open_runtime(ship) as rt:
        trial = rt.start(ship, key="trial", mode="design")
    assert trial.id in cli("show", "trial").stdout
    cli("start", "ship", "--key=box-17")
    cli("signal", "box-17", "go", "7")
    assert open_runtime(ship).get(task="ship", key="box-17").result() == 7


def test_a_run_with_several_batches_lists_them(cli, rt):
    run = rt.start(Task("t", *(RunTasks(Sleep(0), items=[1], name=name) for name in "ab")))
    run.wait()
    choices = cli("items", run.id, exits=2).stderr.splitlines()[1:]
    assert choices == [f"{step.actor_id}  {step.name}" for step in rt.views.steps(run.id)]


def test_labels_are_given_to_run_and_start_and_found_by_history(cli, open_runtime, write):
    write("task = Task('order', Child(Task('part', Sleep(0))))")
    cli("run", "jobs.py:order", "--label=customer=c7", "--label", "note=a=b c")
    open_runtime(ship)
    cli("start", "ship", "--label=customer=c7", "--key=box-17")
    cli("start", "ship", "--label=customer=c8")

    def found(*options):
        return sorted((row["TASK"], row["LABELS"]) for row in table(cli("history", *options)))

    both = 'customer=c7 note="a=b c"'
    assert found("--label=customer=c7", "--label=note=a=b c") == [("order", both), ("part", both)]
    assert found("--label=customer=c8") == [("ship", "customer=c8")]
    assert found("--key=box-17") == [("ship", "customer=c7")]
    assert "key box-17, labels customer=c7" in cli("show", "box-17").stdout


def test_history_finds_rounds_and_their_failed_children(cli, clock, rt):
    load = Task("load", Step(lambda: 1 / 0, name="divide"))
    rt.start(Task("poller", Polling(Child(load), every=60)), key="nightly")
    clock.advance(61)
    rounds = table(cli("history", "--parent=nightly"))
    failed = table(cli("history", "--task=load", "--status=failed"))
    assert [row["TASK"] for row in rounds + failed] == ["poller", "poller", "load", "load"]
    assert table(cli("history", "--parent", rounds[1]["ID"])) == failed[1:]
    assert table(cli("history", "--parent", rt.views.polling_history()[0].id)) == rounds


def test_a_batch_is_refused_as_a_parent_in_favour_of_its_run(refused, rt):
    run = rt.start(Task("t", RunTasks(Child(ship), items=[1])))
    assert run.id in refused("history", "--parent", rt.views.steps(run.id)[0].actor_id)


@pytest.mark.parametrize("text", ["Nap time", "nap TIME", "nap"])
def test_the_task_filter_takes_any_case_and_part_of_a_name(cli, rt, text):
    rt.start(nap)
    rt.start(ship)
    assert [row["TASK"] for row in table(cli("history", "--task", text))] == ["Nap time"]


@pytest.mark.parametrize("command", ["history", "summary"])
def test_a_period_covers_what_was_open_in_it(cli, clock, rt, command):
    brief, still_open = rt.start(nap), rt.start(ship)
    long = rt.start(Task("long", WaitFor("go", timeout=30 * 3600)))
    clock.advance(30 * 3600)
    late = rt.start(ship)

    def found(*options):
        return {row["ID"]: row["ENDED"] for row in table(cli(command, *options))}

    last_hour = "--since=2030-01-02T05:00Z"
    assert list(found(last_hour)) == [still_open.id, long.id, late.id]
    assert found(last_hour, "--status=failed")[long.id].startswith("2030-01-0")
    assert list(found("--until=2030-01-02T05:00Z")) == [brief.id, still_open.id, long.id]
