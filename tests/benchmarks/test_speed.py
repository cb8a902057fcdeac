"""The peers are not installed here: their trials check themselves, under `make bench`."""

import os
import sys
from xml.etree import ElementTree

import pytest

from benchmarks.fresh import TrialFailed, in_fresh_process
from benchmarks.settings import Settings
from benchmarks.speed import chart, comparison, on_sqlite, trial
from benchmarks.speed.comparison import FLOOR, OURS, WORKLOADS, Comparison


def compared(name, **trials):
    others = {"DBOS": [8], "Huey": [4], "LangGraph": [6], "SQLite": [0.1]}
    return Comparison(WORKLOADS[name], others | trials)


@pytest.mark.parametrize("system", [OURS, FLOOR])
@pytest.mark.parametrize("workload", WORKLOADS)
def test_a_trial_passes_its_checks_and_leaves_no_file(system, workload, tmp_path):
    settings = Settings(tmp_path, tmp_path / "big.db")
    assert comparison.time_trial(system, workload, 13, sys.executable, settings) > 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("method", "shortcut", "complaint"),
    [
        ("steps", lambda self, count: 0, "the result"),
        ("steps", lambda self, count: count, "the steps called"),
        ("_commit", lambda self, *results: None, "the steps stored"),
    ],
)
def test_a_system_that_skips_work_fails_its_trial(
    method, shortcut, complaint, monkeypatch, tmp_path
):
    monkeypatch.setattr(trial, "_calls", [])
    monkeypatch.setattr(on_sqlite.System, method, shortcut)
    with pytest.raises(TrialFailed, match=complaint):
        trial.run(on_sqlite.__name__, "steps", 5, tmp_path / "floor.sqlite", 0)


def test_a_trial_does_not_inherit_the_settings_of_hosted_services(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    monkeypatch.setenv("OTEL_SERVICE_NAME", "inherited")
    assert in_fresh_process(os.getenv, "LANGSMITH_TRACING") == "false"
    assert in_fresh_process(os.getenv, "OTEL_SERVICE_NAME") is None


def test_a_bar_is_met_by_the_median_and_only_ahead_of_every_rival():
    assert compared("steps", taskloom=[1, 2, 100]).met
    assert not compared("steps", taskloom=[1, 3, 3]).met
    assert not compared("steps", taskloom=[2], Huey=[1.9]).met
    assert compared("first-result", taskloom=[7], Huey=[1]).met


def test_the_chart_draws_bars_in_proportion_to_speed():
    svg = ElementTree.fromstring(chart.draw([compared("steps", taskloom=[2])]))
    lengths = [float(bar.get("width")) for bar in svg.findall(".//{*}rect")]
    assert [length / lengths[1] for length in lengths] == pytest.approx([4, 1, 2, 8 / 6], rel=0.01)
    assert "500/s (4.0\N{MULTIPLICATION SIGN})" in svg.itertext()
