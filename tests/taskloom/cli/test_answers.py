"""Signals that are a yes or a no, and commands that have to wait."""

import signal
from dataclasses import dataclass

import pytest

from taskloom import Child, Client, If, Polling, Sleep, Step, Task, Var, WaitFor
from tests.taskloom.cli.streams import read_until, table

pay = Step(lambda: "paid", name="pay")
expense = Task("expense", WaitFor("approved"), Sleep(60), If(Var("approved"), then=[pay]))


@pytest.mark.parametrize(
    ("text", "is_paid"),
    [
        *((text, True) for text in ("yes", "Y", "true", "1")),
        *((text, False) for text in ("no", "No", "False", '"no"', "0", "rejected")),
    ],
)
def test_a_yes_or_a_no_is_understood_in_the_usual_spellings(cli, rt, text, is_paid):
    run = rt.start(expense)
    said = cli("signal", run.id, "approved", text).stderr
    assert said.endswith("as a yes.\n" if is_paid else "as a no.\n")
    assert ("pay" in run.wait().variables) == is_paid


@pytest.mark.parametrize("given", [[], [""], ["not yet"], ["2"], ["[false]"]], ids=str)
def test_any_other_answer_is_refused_and_the_wait_goes_on(refused, rt, given):
    run = rt.start(expense)
    assert "a yes or a no" in refused("signal", run.id, "approved", *given)
    assert "the signal 'approved'" in rt.views.entry(run.id).waiting_on


@pytest.mark.parametrize("is_up", [True, False])
def test_a_second_answer_is_refused(cli, refused, open_runtime, is_up):
    rt = open_runtime(expense)
    run = rt.start(expense)
    if not is_up:
        rt.close()
    cli("signal", run.id, "approved", "yes")
    assert "can still take" in refused("signal", run.id, "approved", "false")


def test_stored_commands_show_until_they_are_applied_and_then_what_became_of_each(
    cli, cli_json, open_runtime
):
    with open_runtime(expense) as rt:
        run = rt.start(expense, key="k")
    cli("abort", "k")
    cli("pause", "k")
    assert "It comes after: abort, then pause." in cli("signal", "k", "approved", "y").stderr
    stored = cli("start", "expense").stdout.strip()
    assert "takes it: start" in cli("show", stored, exits=2).stderr
    words = ["abort", "pause", "signal 'approved' = true"]
    for command in ("history", "summary"):
        listed = cli(command)
        assert table(listed)[0]["DETAIL"].startswith(f"stored: {', then '.join(words)}")
        assert "4 commands" in listed.stderr
    assert [row["COMMAND"] for row in table(cli("commands"))] == [*words, "start"]
    assert "\tabort\twaiting" in cli("show", "k").stdout

    open_runtime(expense)
    assert cli_json("commands") == [] and "stored" not in cli("history").output
    states = [row["state"] for row in cli_json("commands", "k")]
    assert states == ["applied", "no effect", "refused"]
    assert f"refused\trun {run.id} has ended as ABORTED" in cli("show", "k").stdout


def test_a_stored_start_has_a_row_in_each_list_that_its_run_will_be_in(
    cli, cli_json, open_runtime, db
):
    def ids(*arguments):
        return [row["id"] for row in cli_json(*arguments)]

    watch = Task("watch", Polling(Child(expense), every=60))
    with open_runtime(expense, watch) as rt:
        old = rt.start(expense, key="old")
        old.abort()
    keyed = cli("start", "expense", "--key=k", "--label=team=a").stdout.strip()
    cli("pause", "k")
    cli("start", "expense", "--design")
    poller, again = (cli(*each).stdout.strip() for each in [("start", "watch"), ("restart", "old")])
    lot = [run.id for run in Client(db).start_many("expense", [{}, {}])]

    for command in ("history", "summary"):
        assert ids(command) == [old.id, keyed, poller, again, *lot]
        assert [
            (row["STATUS"], row["KEY"], row["DETAIL"]) for row in table(cli(command))[1::2]
        ] == [
            ("SCHEDULED", "k", "stored: start, then pause"),
            ("SCHEDULED", "old", f"stored: restart of {old.id}"),
            ("SCHEDULED", "", "stored: start"),
        ]
    assert ids("polling") == ids("history", "--task=WAT") == [poller]
    assert ids("history", "--key=k") == ids("history", "--label=team=a") == [keyed]
    assert ids("history", "--status=aborted") == [old.id]
    assert ids("history", "--parent=old") == ids("history", "--until=2001-01-01") == []
    newest = cli_json("history", "--limit=3")
    assert ids("history", "--before", newest[0]["cursor"]) == [old.id, keyed, poller]
    assert ids("history", "--before", cli_json("history")[0]["cursor"]) == []
    open_runtime(expense, watch)
    assert ids("history", "--key=k") == [keyed] and "stored" not in cli("history").output


def test_a_stored_start_that_was_refused_says_why(cli, open_runtime, refused):
    @dataclass
    class Claim:
        amount: int

    open_runtime(expense).close()
    id = cli("start", "expense").stdout.strip()
    open_runtime(Task("expense", pay, takes=Claim))
    (row,) = table(cli("commands", id))
    assert row["STATE"] == "refused" and "amount" in row["DETAIL"]
    assert "amount" in refused("show", id)


def test_a_runtime_that_does_not_answer_is_not_said_to_have_obeyed(cli, launch, monkeypatch, write):
    write("task = Task('t', WaitFor('go'))")
    process = launch("run", "jobs.py", "--key=k")
    read_until(process.stderr, "of 't'")
    process.send_signal(signal.SIGSTOP)
    monkeypatch.setattr("taskloom.client._ANSWER_SECONDS", 0.01)
    assert "has not answered" in cli("pause", "k").stderr
    assert "a command has waited" in cli("health", "--patience=0", exits=1).stdout
