"""Each case at a tiny size. The cases check their own work; no figure is judged here."""

import pickle

import pytest
from click.testing import CliRunner

from benchmarks.__main__ import SCALE_CASES, main
from benchmarks.scale import big_log, flow, interfaces, views
from benchmarks.scale.probing import percentile
from benchmarks.settings import Settings
from taskloom import Client, verify
from taskloom.cli import main as command_line
from tests.events.storage.test_stored_log import execute


@pytest.fixture
def settings(tmp_path, db):
    return Settings(tmp_path, db, fraction=0.0002, trials=1)


@pytest.fixture(autouse=True)
def _flow_stays_in_this_process(monkeypatch):
    """It would start 16 processes, and load the dashboard in each."""

    def call(*sent):
        function, *arguments = pickle.loads(pickle.dumps(sent))
        return function(*arguments)

    monkeypatch.setattr(flow, "in_fresh_process", call)


@pytest.fixture(autouse=True)
def _command_lines_stay_in_this_process(monkeypatch):
    def invoke(*words):
        assert CliRunner().invoke(command_line, words).exit_code == 0

    monkeypatch.setattr(interfaces, "_command_line", invoke)
    monkeypatch.setattr(interfaces, "in_fresh_process", lambda work, *given: work(*given))


@pytest.mark.parametrize("case", sorted(SCALE_CASES.keys() - {"views"}))
def test_a_case_prints_rows_with_verdicts_and_cleans_up(case, tmp_path):
    options = ["--fraction", "0.0001", "--trials", "1", "--folder", str(tmp_path)]
    result = CliRunner().invoke(main, [case, *options], catch_exceptions=False)
    _header, _rule, *rows = (line for line in result.stdout.splitlines() if line.startswith("|"))
    assert result.exit_code == 0
    assert rows and {row.split("|")[-2].strip() for row in rows} <= {"yes", "**no**"}
    assert not list(tmp_path.iterdir())


def test_the_big_log_has_runs_of_many_statuses_and_is_built_once(settings):
    path = big_log.provide(settings)
    written = path.stat().st_mtime_ns
    assert big_log.provide(settings).stat().st_mtime_ns == written
    assert big_log.count_events(path) >= settings.size(5_000_000)
    statuses = {row.status for row in Client(path).views.execution_history()}
    assert statuses >= {"SUCCEEDED", "FAILED", "PAUSED", "SCHEDULED", "POLLING"}


def test_a_big_log_with_other_views_is_rebuilt(settings):
    execute(big_log.provide(settings), "DROP VIEW steps")
    assert verify(big_log.provide(settings)) == []


def test_every_view_has_queries_that_find_rows(settings):
    for view, queries in views.queries_by_view(Client(big_log.provide(settings)).views).items():
        assert any(query() for query in queries), view


def test_a_percentile_is_a_wait_that_someone_had():
    waits = [*range(200, 0, -1)]
    assert [percentile(waits, percent) for percent in (50, 99, 100)] == [100, 198, 200]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["steps"], "needs --peers"),
        (["steps", "--peers", "no-such-python"], "'no-such-python' is not a program"),
        (["poller", "--chart", "chart.svg"], "--chart draws the speed table"),
        (["poller", "--log", "big.db"], "--log is for"),
    ],
)
def test_options_that_cannot_work_are_refused_before_anything_runs(arguments, complaint):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 2
    assert complaint in result.stderr
