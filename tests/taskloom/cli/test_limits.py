from taskloom import Limit, Task, Var, WaitFor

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
    assert "20/600s" in cli("limits").stdout
    cli("set-limit", "api", "--reset")
    (row,) = cli_json("limits")
    assert (row["at_once"], row["rate"], row["changed"], row["running"]) == (1, None, False, 2)


def test_mistakes_in_set_limit_name_the_remedy(cli, open_runtime):
    open_runtime(task).close()
    assert "there is 'api'" in cli("set-limit", "apj", "--rate=5/s", exits=2).stderr
    assert "such as 5/s" in cli("set-limit", "api", "--rate=5", exits=2).stderr
    assert "or else --reset" in cli("set-limit", "api", exits=2).stderr


def test_starts_share_a_run_under_reuse_and_debounce(cli, open_runtime):
    open_runtime(task, clock=None)
    for key, option in (("a", "--reuse=open"), ("b", "--debounce=1h")):
        ids = {cli("start", "job", "--input=who=a", f"--key={key}", option).stdout for _ in "12"}
        assert len(ids) == 1
