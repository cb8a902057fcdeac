import json
from datetime import date, timedelta
from pathlib import Path

import pytest

from taskloom import Client, RunTasks, SubTask, Task, Var


@pytest.fixture
def stored(cli_json, db):
    """The variable `x` that a run of jobs.py ends with."""

    def stored(*arguments, **options):
        run_id = cli_json("run", "jobs.py:t", *arguments, **options)["id"]
        return Client(db).get(run_id).wait().variables["x"]

    return stored


@pytest.fixture
def taking(write):
    def taking(parameter):
        write(f"""
            from datetime import date, datetime, timedelta
            from pathlib import Path

            def work({parameter}): ...
            task = Task("t", work)
        """)

    return taking


@pytest.mark.parametrize(
    ("parameter", "text", "value"),
    [
        ("x: str", "007", "007"),
        ("x: str", "[1]", "[1]"),
        ("x: str", "a=b", "a=b"),
        ("x: str", "", ""),
        ("x: int", "12", 12),
        ("x: float", "12", 12.0),
        ("x: bool", "False", False),
        ("x: int | None", "null", None),
        ("x: Path", "a/b", Path("a/b")),
        ("x: date", "2030-01-31", date(2030, 1, 31)),
        ("x: list[int]", "[1, 2]", [1, 2]),
        ("x: list[float] | list[str]", '["1.10"]', ["1.10"]),
        ("x: timedelta | float", "90", 90),
        ("x", "12", 12),
        ("x", "007", "007"),
        ("x", "1.10", "1.10"),
        ("x", '{"a": true}', {"a": True}),
    ],
)
def test_an_input_is_converted_by_the_annotation(stored, taking, parameter, text, value):
    taking(parameter)
    assert repr(stored("--input", f"x={text}")) == repr(value)


@pytest.mark.parametrize(
    ("nodes", "text", "value"),
    [
        ("SubTask(nothing, times=Var('x'))", "2", 2),
        ("Sleep(Var('x'))", "0.001", timedelta(milliseconds=1)),
        ("RunTasks(nothing, items=Var('x'))", '["a"]', ["a"]),
        ("RunTasks(nothing, items=[1], rate=(Var('x'), 1))", "5", 5),
        ("If(Var('x'), then=[Step(lambda: 1 / 0, name='fail')])", "false", False),
        ("Step(text, inputs={'code': Var('x')})", "12", "12"),
        ("Step(text, inputs={'code': Var('x.id')})", '{"id": "7"}', {"id": "7"}),
        ("Child(Task('child', text), inputs={'code': Var('x')})", "12", "12"),
        ("Child(Task('child', nothing), key=Var('x'))", "12", "12"),
        ("RunTasks(Component('c', text), items=[1], inputs={'code': Var('x')})", "12", "12"),
        ("Parallel(as_path, Step(text, inputs={'code': Var('x')}))", "a", "a"),
        ("Step(len_of, into='x'), number", "abc", 3),
        ("Step(nothing, undo=as_path)", "12", Path("12")),
        ("Step(nothing, undo=Step(text, inputs={'code': Var('x')}))", "12", "12"),
        ("Child(Task('child', nothing), undo=as_path)", "12", Path("12")),
        ("nothing, always=[as_path]", "12", Path("12")),
        ("Graph(Step(len_of, into='x'), number)", "abc", 3),
    ],
)
def test_an_input_gets_the_type_that_its_uses_need(stored, write, nodes, text, value):
    write(f"""
        from pathlib import Path

        def nothing(): ...
        def text(code: str): ...
        def as_path(x: Path): ...
        def number(x: int): ...
        def len_of(x: str): return len(x)

        task = Task("t", {nodes})
    """)
    assert repr(stored("--input", f"x={text}")) == repr(value)


@pytest.mark.parametrize(
    ("pairs", "words"),
    [
        (["x=many"], "the input 'x' cannot be 'many': Expected `int`"),
        (["y=1"], "nothing in task 't' uses the input 'y'; it uses 'x'"),
        (["x"], "'x' is not NAME=VALUE"),
        (["x=1", "x=2"], "'x' is given twice"),
    ],
)
def test_a_wrong_input_is_named_before_a_log_exists(db, refused, taking, pairs, words):
    taking("x: int")
    assert words in refused("run", "jobs.py", *(f"--input={pair}" for pair in pairs))
    assert not db.exists()


@pytest.mark.parametrize("name", ["book", "item", "outcome"])
def test_what_the_task_gives_itself_is_no_input(refused, write, name):
    write("""
        def book(): ...
        def cancel(book, reason): ...
        def each(item): ...
        def report(outcome): ...
        task = Task("t", Step(book, undo=cancel), RunTasks(each, items=[1]), always=[report])
    """)
    assert refused("run", "jobs.py", f"--input={name}=1").endswith("it uses 'reason'")


def test_digits_are_not_taken_for_seconds_since_1970(refused, taking):
    taking("x: datetime")
    assert "write it as in 2030-01-02T03:04:05" in refused("run", "jobs.py", "--input=x=20300102")


def test_a_class_that_takes_text_checks_it_once(cli_json, write):
    write("""
        class Cents(int):
            def __new__(cls, whole): return super().__new__(cls, whole * 100)

        def charge(x: Cents): return int(x)
        task = Task("t", charge)
    """)
    assert cli_json("run", "jobs.py:t", "--input=x=5")["value"] == 500


def test_an_input_that_a_resource_would_override_is_refused(refused, write):
    write("resources = {'token': 's'}\ntask = Task('t', Step(lambda token: 0, name='call'))")
    assert "uses the input 'token'" in refused("run", "jobs.py", "--input=token=secret")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_of_inputs_is_read_as_windows_tools_save_it(stored, taking, encoding):
    taking("x: str")
    Path("inputs.json").write_bytes('{\r\n  "x": "Zoë"\r\n}\r\n'.encode(encoding))
    assert stored("--inputs=inputs.json") == "Zoë"


def test_an_input_overrides_the_file_which_may_be_standard_input(stored, taking):
    taking("x: int")
    assert stored("--inputs=-", input='{"x": 1}') == 1
    assert stored("--inputs=-", "--input=x=2", input='{"x": 1}') == 2


def test_an_unused_name_in_a_file_is_only_a_warning(cli, taking):
    taking("x: int")
    remarks = cli("run", "jobs.py", "--inputs=-", input=json.dumps({"x": 1, "y": 2})).stderr
    assert "Warning: nothing in task 't' uses the input 'y'" in remarks


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{"x": 1,}', "inputs.json is not JSON"),
        (b"[" * 100_000, "inputs.json is not JSON"),
        (b"[1]", "must hold one JSON object"),
        ('{"x": "Zoë"}'.encode("cp1252"), "save it as UTF-8"),
        (b'{"x": "many"}', "the input 'x' cannot be 'many'"),
    ],
    ids=["comma", "deep", "list", "cp1252", "type"],
)
def test_a_wrong_file_of_inputs_is_refused_with_the_cause(refused, taking, content, words):
    taking("x: int")
    Path("inputs.json").write_bytes(content)
    assert words in refused("run", "jobs.py", "--inputs=inputs.json")


def test_without_the_file_start_types_inputs_by_the_stored_plan(cli, open_runtime):
    def work(item: str, code: str, size: int):
        return [code, size, item]

    rt = open_runtime(Task("t", SubTask(RunTasks(work, items=Var("all")), times=Var("times"))))
    pairs = ["code=12", "size=12", 'all=["a"]', "times=1"]
    run_id = cli("start", "t", *(f"--input={pair}" for pair in pairs)).stdout.strip()
    assert rt.get(run_id).result() == [["12", 12, "a"]]
