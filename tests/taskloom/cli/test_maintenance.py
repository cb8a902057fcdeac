import sqlite3
from contextlib import closing

import pytest

from taskloom import Sleep, Task
from tests.events.storage import version_1


@pytest.fixture
def ended(rt):
    run = rt.start(Task("nap", Sleep(1)))
    run.wait()
    return run


def test_verify_finds_a_changed_view_and_rebuild_mends_it(cli, cli_json, db, ended, rt):
    assert "match" in cli("verify").stdout
    rt.close()
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("UPDATE lifecycles SET status = 'FAILED'")
    assert "taskloom rebuild" in cli("verify", exits=1).stdout
    cli("rebuild")
    assert cli_json("verify") == []


def test_rebuild_is_refused_while_a_runtime_is_up(refused, rt):
    assert "close it, then rebuild" in refused("rebuild")


def test_backup_copies_a_live_log_and_overwrites_nothing(cli, cli_json, ended, refused):
    cli("backup", "copy.db")
    assert [row["id"] for row in cli_json("history", "--db=copy.db")] == [ended.id]
    assert "is there already" in refused("backup", "copy.db")


def test_prune_drops_what_ended_before_the_time_and_keeps_the_totals(cli, cli_json, ended):
    assert "dropped: 0" in cli("prune", "--before=2029-12-01").stderr
    assert "dropped: 1" in cli("prune", "--before=2030-02-01").stderr
    assert cli_json("history") == []
    assert cli_json("totals")[0]["succeeded"] == 1


def test_prune_by_age_spares_what_is_younger(cli, open_runtime):
    open_runtime(clock=None).start(Task("nap", Sleep(0))).wait()
    assert "dropped: 0" in cli("prune", "--before=1h").stderr
    assert "dropped: 1" in cli("prune", "--before=0s").stderr


def test_with_no_runtime_prune_says_that_it_is_only_stored(cli, ended, rt):
    rt.close()
    assert "No runtime is up" in cli("prune", "--before=30d").stderr


def test_verify_says_what_it_has_checked_of_an_older_log(cli, tmp_path):
    older = tmp_path / "older.db"
    with closing(sqlite3.connect(older)) as connection:
        connection.executescript(version_1.DUMP.read_text(encoding="utf-8"))
    assert "The events are sound" in cli("verify", "--db", str(older)).stdout
