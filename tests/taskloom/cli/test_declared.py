from datetime import date

import pytest

from taskloom import Client, Task, WaitFor
from taskloom.cli.scripts import Script

JOBS = """
    from dataclasses import dataclass, field
    from datetime import date
    from uuid import UUID, uuid4

    @dataclass
    class Order:
        code: str
        count: int = 1
        due: date | None = None
        sizes: list[int] = field(default_factory=list)
        token: UUID = field(default_factory=uuid4)

    def show(code, count, bank):
        return repr((code, count))

    resources = {"bank": "b"}
    job = Task("job", show, takes=Order)
    ask = Task("ask", WaitFor("go"), takes=Order)
"""


@pytest.fixture
def serve(write, db):
    write(JOBS)
    return lambda: Script("jobs.py").open_runtime(db)


@pytest.mark.parametrize("target", ["job", "jobs.py:job"])
def test_text_is_read_by_the_declared_types(cli, refused, serve, target):
    serve().close()
    assert "did you mean 'count'" in refused("start", target, "--input=code=a", "--input=cuont=1")
    assert "'count' of Order" in refused("start", target, "--input=code=a", "--input=count=x")
    assert "needs 'code'" in refused("start", target)
    pairs = ["code=[7]", "count=2", "due=2030-01-02", "sizes=[1, 2]"]
    id = cli("start", target, *(f"--input={each}" for each in pairs)).stdout.strip()
    with serve() as rt:
        variables = rt.get(id).wait().variables
    expected = ["[7]", 2, date(2030, 1, 2), [1, 2]]
    assert [variables[name] for name in ("code", "count", "due", "sizes")] == expected


def test_run_fills_in_defaults(cli, serve):
    assert cli("run", "jobs.py:job", "--input", "code=7").stdout == "('7', 1)\n"


def test_run_picks_up_a_run_that_means_the_same(cli, serve, db):
    with serve() as rt:
        id = rt.start("ask", {"code": "a"}).id
    Client(db).signal(id, "go")
    assert f"Picking up run {id}" in cli("run", "jobs.py:ask", "--input", "code=a").stderr


def test_check_knows_the_resources_of_the_file(cli, write):
    write(JOBS)
    assert "job: ok" in cli("check", "jobs.py").stdout
    write(JOBS.replace('"bank"', '"banks"'), "other.py")
    assert "did you mean 'banks'" in cli("check", "other.py", exits=1).stdout


@pytest.mark.parametrize(("takes", "text", "value"), [(str, "12", "12"), (bool, "False", False)])
def test_a_signal_is_read_by_its_declared_type(cli, refused, rt, takes, text, value):
    run = rt.start(Task("ask", WaitFor("reply", takes=takes)))
    assert "the signal 'reply'" in refused("signal", run.id, "reply")
    cli("signal", run.id, "reply", text)
    assert run.result() == value
