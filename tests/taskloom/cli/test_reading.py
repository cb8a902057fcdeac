import json

import pytest

from taskloom import Child, Polling, RunTasks, Sleep, Step, Task, Var, WaitFor
from tests.support import PATIENCE
from tests.taskloom.cli.streams import read_until, table


def invert(number):
    return 1 / number


batch = Task("batch", RunTasks(invert, items=Var("numbers")))
nap = Task("nap", Sleep(1))
poller = Task("poller", Polling(Child(nap), every=60))


@pytest.fixture
def runs(clock, rt):
    """A failed batch, then three naps an hour apart."""
    runs = [rt.start(batch, {"numbers": [1, 0, 2]})]
    for _ in range(3):
        clock.advance(3600)
        runs.append(rt.start(nap))
    clock.advance(1)
    return [run.id for run in runs]


def test_in_a_pipe_history_is_one_row_on_each_line_with_tabs(cli, runs):
    rows = table(cli("history"))
    assert [row["ID"] for row in rows] == runs
    assert rows[0]["STATUS"] == "FAILED" and "ZeroDivisionError" in rows[0]["DETAIL"]
    assert rows[1]["TOOK"] == "1.0s"


@pytest.mark.parametrize("command", ["history", "summary"])
@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        (["--task=nap"], [1, 2, 3]),
        (["--status=failed"], [0]),
        (["--status=FAILED", "--status=succeeded", "--limit=0"], [0, 1, 2, 3]),
        (["--status=running"], []),
        (["--since=2030-01-01T01:30Z"], [2, 3]),
        (["--limit=2"], [2, 3]),
    ],
)
def test_a_list_gives_the_same_filtered_rows_as_json(cli, cli_json, runs, command, options, wanted):
    ids = [runs[number] for number in wanted]
    assert [row["ID"] for row in table(cli(command, *options))] == ids
    assert [row["id"] for row in cli_json(command, *options)] == ids


def test_the_latest_page_says_how_to_get_the_one_before(cli, runs):
    cursor = cli("history", "--limit=3").stderr.split("--before ")[1].split()[0]
    earlier = cli("history", "--limit=3", "--before", cursor)
    assert [row["ID"] for row in table(earlier)] == runs[:1]
    assert earlier.stderr == ""


def test_summary_counts_items_and_totals_counts_runs(cli, runs):
    first = table(cli("summary"))[0]
    assert [first[name] for name in ("EXECUTED", "SUCCEEDED", "FAILED")] == ["3", "2", "1"]
    totals = [list(row.values()) for row in table(cli("totals"))]
    assert totals == [["batch", "1", "0", "1", "0"], ["nap", "3", "3", "0", "0"]]


def test_polling_lists_rounds_and_the_run_to_stop(cli, cli_json, clock, rt):
    run = rt.start(poller)
    clock.advance(130)
    (row,) = table(cli("polling"))
    assert (row["RUN"], row["STATUS"], row["ROUNDS"]) == (run.id, "POLLING", "3")
    assert cli_json("polling")[0]["next_round_at"] == "2030-01-01T00:03:00Z"


def test_items_lists_a_batch_in_pages_or_only_its_failures(cli, cli_json, rt, runs):
    id = rt.views.steps(runs[0])[0].actor_id
    assert [row["RESULT"] for row in table(cli("items", id, "--after=1"))] == ["0.5"]
    assert [row["item"] for row in cli_json("items", id, "--failed")] == [0]
    assert "--after 1" in cli("items", id, "--limit=2").stderr
    earlier = cli("items", id, "--status=succeeded", "--before=2")
    assert [row["ITEM"] for row in table(earlier)] == ["1"]
    assert "--before 1" in cli("items", id, "--before=2", "--limit=1").stderr


def test_history_says_when_there_is_no_runtime(cli, rt):
    rt.start(nap)
    rt.close()
    assert table(cli("history"))[0]["DETAIL"].startswith("no runtime")


def test_events_prints_the_log_or_a_part_of_it(cli, cli_json, rt, runs):
    seqs = [event.seq for event in rt.events()]
    assert [int(line.split("\t")[0]) for line in cli("events").stdout.splitlines()] == seqs
    assert [event["seq"] for event in cli_json("events", "--after", seqs[-3])] == seqs[-2:]
    assert {event["actor"] for event in cli_json("events", "--run", runs[1])} == {runs[1]}


def test_events_follows_a_run_to_its_end_with_an_object_on_each_line(launch, rt):
    run = rt.start(Task("waiting", WaitFor("go")))
    process = launch("events", "--follow", "--json", "--run", run.id)
    read_until(process.stdout, '"go"')
    rt.signal(run.id, "go")
    assert [json.loads(line)["type"] for line in process.stdout][-2:] == ["succeeded", "done"]
    assert process.wait(PATIENCE) == 0


def test_a_closed_pipe_ends_a_command_quietly(launch, rt):
    rt.start(batch, {"numbers": [1] * 500}).wait()
    process = launch("events")
    process.stdout.readline()
    process.stdout.close()
    assert process.stderr.read() == ""


def test_replay_shows_the_views_as_they_were_at_a_time_or_an_event(cli, cli_json, runs):
    then = cli_json("replay", "--until=2030-01-01T01:00:00.5Z")
    assert [row["status"] for row in then["execution_history"]] == ["FAILED", "RUNNING"]
    assert cli_json("replay", "--until", then["seq"]) == then
    text = cli("replay", "--until", then["seq"]).stdout
    assert text.count(runs[1]) == 2 and runs[2] not in text


def test_replay_of_one_run_shows_its_tree_and_variables_then(cli, rt):
    run = rt.start(Task("t", Step(invert, into="half"), Sleep(60)), {"number": 2})
    run.wait()
    text = cli("replay", run.id, "--until=2030-01-01T00:00:30Z").stdout
    assert "sleep  RUNNING" in text and "half\t0.5" in text
