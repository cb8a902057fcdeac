import json

import pytest

from examples import inbox_folder
from examples.inbox_folder import watch
from tests.examples.scripts import launched
from tests.support import PATIENCE

STOCK = "sku,count\nA7,3\n"


@pytest.fixture
def inbox(tmp_path):
    inbox = tmp_path / "demo/inbox_folder/inbox"
    inbox.mkdir(parents=True)
    return inbox


@pytest.fixture
def inputs(inbox, tmp_path):
    return {"inbox": inbox, "outbox": tmp_path, "mark": ""}


def test_each_file_is_converted_once_across_rounds_and_launches(
    open_runtime, clock, inbox, inputs, capsys
):
    for name in ("001.csv", "002.csv"):
        with open_runtime(watch) as rt:
            rt.start(watch, inputs)
            clock.advance(10)
            (inbox / name).write_text(STOCK)
            clock.advance(10)

    assert capsys.readouterr().out.splitlines() == ["converted 001.csv", "converted 002.csv"]


def test_the_mark_waits_for_a_file_that_fails(rt, clock, inbox, inputs, tmp_path):
    (inbox / "001.csv").write_bytes(b"\xff")
    (inbox / "002.csv").write_text(STOCK)
    run = rt.start(watch, inputs)
    clock.advance(10)
    assert [file.name for file in tmp_path.glob("*.json")] == ["002.json"]

    (inbox / "001.csv").write_text(STOCK)
    clock.advance(2)
    run.stop()
    assert (tmp_path / "001.json").exists()
    assert run.wait().variables["mark"] == "002.csv"


def test_the_script_converts_a_file_and_ends_on_sigterm(inbox, tmp_path):
    (inbox / "001.csv").write_text(STOCK)
    with launched(inbox_folder, folder=tmp_path) as process:
        output = process.stdout.readline() + process.stdout.readline()
        process.terminate()
        process.wait(PATIENCE)

    assert "converted 001.csv" in output
    assert json.loads((inbox.parent / "outbox/001.json").read_text()) == [
        {"sku": "A7", "count": "3"}
    ]
