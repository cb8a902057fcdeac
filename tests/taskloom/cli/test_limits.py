import re

import pytest

from taskloom import Limit, Task, Var, WaitFor
from taskloom.cli import options
from tests.taskloom.cli.streams import read_until, table

task = Task("job", WaitFor("go"), limit=Limit("api", at_once=1, per=Var("who")))


def test_limits_are_listed_changed_and_reset(cli, cli_json, open_runtime):
    rt = open_runtime(task, clock=None)
    low, high = (cli("start", "job", "--input=who=a", f"--priority={n}").stdout for n in (0, 3))
    assert cli("limits").stdout.splitlines()[1].split("\t")[:7] == [
        "api",
        "1",
        "",
        "who",
        "",
        "1",
        "1",
    ]
    cli("set-limit", "api", "--at-once=2", "--rate=20/10m")
    assert rt.get(high.strip()).status == rt.get(low.strip()).status == "RUNNING"
    assert "20/10m" in cli("limits").stdout
    cli("set-limit", "api", "--reset")
    (row,) = cli_json("limits")
    assert (row["at_once"], row["rate"], row["changed"], row["running"]) == (1, None, False, 2)


def test_mistakes_in_set_limit_name_the_remedy(cli, open_runtime):
    open_runtime(task).close()
    assert "there is 'api'" in cli("set-limit", "apj", "--rate=5/s", exits=2).stderr
    assert "such as 5/s" in cli("set-limit", "api", "--rate=5", exits=2).stderr
    assert "below 2**53" in cli("set-limit", "api", f"--at-once={10**20}", exits=2).stderr
    assert "or else --reset" in cli("set-limit", "api", exits=2).stderr


def test_starts_share_a_run_under_reuse_and_debounce(cli, open_runtime):
    open_runtime(task, clock=None)
    for key, option in (("a", "--reuse=open"), ("b", "--debounce=1h")):
        ids = {cli("start", "job", "--input=who=a", f"--key={key}", option).stdout for _ in "12"}
        assert len(ids) == 1


@pytest.mark.parametrize("text", ["5/s", "1/h", "3/90s", "2/1.5s", "1/250ms", "1/ms", "9/0.00001s"])
def test_a_rate_is_shown_as_it_is_written(text):
    starts, period = options.rate(text)
    assert options.rate_text(starts, period.total_seconds()) == text


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["--reuse=open"], "--reuse goes by the key; give --key too"),
        (["--key=k", "--debounce=500ms", "--delay=1"], "drop --delay, --at and --reuse"),
        (["--key=" + "key=" * 1000], "key is 'key=key="),
        (["--key=sync", "--reuse=open"], "wait until that has ended, or use a new key"),
    ],
)
def test_mistakes_in_start_name_the_remedy(cli, open_runtime, arguments, remedy):
    open_runtime(task, clock=None).start(task, {"who": "b"}, key="sync")
    assert remedy in cli("start", "job", "--input=who=a", *arguments, exits=2).stderr


def test_show_gives_the_priority_and_says_that_a_start_may_be_put_off(cli, open_runtime):
    rt = open_runtime(task, clock=None)
    for who in "ab":
        run = rt.start(task, {"who": who}, key="k", priority=-3, debounce=3600)
        shown = cli("show", run.id).stdout
        assert "key k, priority -3" in shown
        assert "unless another start comes under its key, it starts at" in shown
    assert "priority" not in cli("show", rt.start(task, {"who": "c"}).id).stdout


def test_graph_draws_the_limit_of_a_task(cli, write):
    write('job = Task("job", Sleep(1), limit=Limit("<a>", at_once=1, per=Var("who")))')
    assert '["Task job<br>limit=#60;a#62; per who"]' in cli("graph", "jobs.py:job").stdout


def test_run_gives_the_time_of_the_next_start_as_people_read_it(write, launch):
    write("""
        api = Limit("api", rate=(1, 3600))
        job = Task("job", Component("a", limit=api), Component("b", limit=api))
    """)
    said = read_until(launch("run", "jobs.py").stderr, "whose rate")
    assert re.search(r"next start at [\d-]{10} [\d:]{8}$", said)


def test_a_limit_lists_who_holds_it_and_who_waits(cli, rt):
    holder, waiter = (rt.start(task, {"who": "a"}).id for _ in range(2))
    users = [(row["RUN"], row["KEY"], row["STATE"]) for row in table(cli("limits", "api"))]
    assert users == [(holder, "a", "holds"), (waiter, "a", "waits")]
