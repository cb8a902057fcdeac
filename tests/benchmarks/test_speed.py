"""The peers are not installed here: their trials check themselves, under `make bench`."""

import os
import sys
from xml.etree import ElementTree

import pytest

from benchmarks.fresh import TrialFailed, in_fresh_process
from benchmarks.settings import Settings
from benchmarks.speed import chart, comparison, on_sqlite, on_taskloom, samples, trial
from benchmarks.speed.comparison import OURS, Comparison
from benchmarks.speed.workloads import WORKLOADS

TRIALS = [
    (module.__name__, name)
    for module in (on_taskloom, on_sqlite)
    for name in trial.workloads_of(module.__name__)
]


@pytest.fixture(autouse=True)
def _no_calls_yet():
    samples.calls.clear()


def compared(name, **trials):
    others = {"DBOS": [8], "Huey": [4], "LangGraph": [6], "SQLite": [0.1]}
    return Comparison(WORKLOADS[name], others | trials)


@pytest.mark.parametrize("system", [on_taskloom, on_sqlite])
def test_taskloom_and_the_floor_do_every_workload(system):
    assert trial.workloads_of(system.__name__) == list(WORKLOADS)


@pytest.mark.parametrize(("module", "workload"), TRIALS)
def test_a_trial_passes_its_checks(module, workload, tmp_path):
    assert min(trial.run(module, workload, 3, tmp_path / "trial.sqlite", 0)) > 0


def test_a_trial_leaves_no_file(tmp_path):
    settings = Settings(tmp_path, tmp_path / "big.db")
    assert comparison.time_trial(OURS, "steps", 13, sys.executable, settings) > 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "shortcut", "complaint"),
    [
        ("System.chain", lambda self, number, count: 0, "the result"),
        ("System.chain", lambda self, number, count: count, "the steps called"),
        ("_commit", lambda connection, *results: None, "the steps stored"),
    ],
)
def test_a_system_that_skips_work_fails_its_trial(name, shortcut, complaint, monkeypatch, tmp_path):
    monkeypatch.setattr(f"{on_sqlite.__name__}.{name}", shortcut)
    with pytest.raises(TrialFailed, match=complaint):
        trial.run(on_sqlite.__name__, "steps", 5, tmp_path / "floor.sqlite", 0)


def test_a_trial_does_not_inherit_the_settings_of_hosted_services(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    monkeypatch.setenv("OTEL_SERVICE_NAME", "inherited")
    assert in_fresh_process(os.getenv, "LANGSMITH_TRACING") == "false"
    assert in_fresh_process(os.getenv, "OTEL_SERVICE_NAME") is None


@pytest.mark.parametrize(
    ("seconds", "ratios"),
    [
        ([1, 1.6, 100], ["2.50x Huey", "6%", "5.00x", "5x", "6x", "yes"]),
        ([1, 2, 2], ["2.00x Huey", "5%", "4.00x", "5x", "6x", "**no**"]),
    ],
)
def test_a_bar_is_reached_by_the_median(seconds, ratios):
    row = comparison.table([compared("steps", taskloom=seconds)]).splitlines()[-1]
    assert [cell.strip() for cell in row.split("|")[-7:-1]] == ratios


def test_without_the_baseline_there_is_no_verdict():
    alone = Comparison(WORKLOADS["steps"], {OURS: [1]})
    row = comparison.table([alone]).splitlines()[-1]
    assert [cell.strip() for cell in row.split("|")[2:-1]] == [
        "2,000/s",
        "",
        "",
        "",
        "5x",
        "6x",
        "",
    ]


def test_the_chart_draws_bars_in_proportion_to_speed():
    svg = ElementTree.fromstring(chart.draw([compared("steps", taskloom=[2])]))
    lengths = [float(bar.get("width")) for bar in svg.findall(".//{*}rect")]
    assert [length / lengths[1] for length in lengths] == pytest.approx([4, 1, 2, 8 / 6], rel=0.01)
    assert "1,000/s (4.0\N{MULTIPLICATION SIGN})" in svg.itertext()
