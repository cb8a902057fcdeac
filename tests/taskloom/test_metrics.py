from datetime import timedelta

import pytest
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from taskloom import Child, Limit, Polling, Retry, Sleep, Step, Task, Var
from taskloom.events.storage import files
from taskloom.metrics import Collector
from taskloom.process import readers
from tests.conftest import START

HOSTILE = 'a "b"\n\\c'


def refuse():
    raise ValueError("no")


@pytest.fixture
def scrape(rt, db):
    registry = CollectorRegistry()
    registry.register(Collector(db))

    def scrape():
        families = text_string_to_metric_families(generate_latest(registry).decode())
        return {
            (sample.name.removeprefix("taskloom_"), *sample.labels.values()): sample.value
            for family in families
            for sample in family.samples
        }

    return scrape


def test_prometheus_reads_the_figures_and_pruning_lowers_no_counter(rt, clock, scrape):
    nap = Task(HOSTILE, Sleep(Var("seconds")), limit=Limit("naps", at_once=2))
    rt.start(Task("shaky", Step(refuse, retry=Retry(3, delay=0))))
    rt.start(Task("watch", Polling(Child(Task("idle", Sleep(1))), every=3_600)))
    rt.subscribe(print, name="ear")()
    for seconds in (0.5, 30, 999, 999, 999):
        rt.start(nap, {"seconds": seconds})
    clock.advance(100)
    before = scrape()
    assert before.items() >= {
        (("runs_total", "SUCCEEDED", HOSTILE), 2),
        (("runs_total", "FAILED", "shaky"), 1),
        (("open_runs", "RUNNING", HOSTILE), 2),
        (("open_runs", "SCHEDULED", HOSTILE), 1),
        (("open_runs", "POLLING", "watch"), 1),
        (("retries_total", "shaky"), 2),
        (("run_duration_seconds_bucket", "0.1", HOSTILE), 0),
        (("run_duration_seconds_bucket", "1.0", HOSTILE), 1),
        (("run_duration_seconds_bucket", "+Inf", HOSTILE), 2),
        (("run_duration_seconds_sum", HOSTILE), 30.5),
        (("limit_running", "naps"), 2),
        (("limit_waiting", "naps"), 1),
        (("limit_at_once", "naps"), 2),
        (("poller_last_success_timestamp_seconds", "watch"), START.timestamp() + 1),
        (("runtime_up",), 1),
        (("log_writable",), 1),
        (("blocked_runs",), 0),
    }
    assert ("subscriber_lag_seconds", "ear") in before
    rt.drop_subscriber("ear")
    assert rt.prune(timedelta(0)) == 5
    assert scrape().items() >= {each for each in before.items() if "ear" not in each[0]}


def test_a_poller_that_is_held_up_keeps_its_last_success(rt, clock, scrape):
    run = rt.start(Task("watch", Polling(Child(Task("idle", Sleep(0))), every=60)))
    clock.advance()
    run.pause()
    assert scrape()["poller_last_success_timestamp_seconds", "watch"] == START.timestamp()


def test_a_scrape_costs_the_same_however_long_the_history(rt, clock, scrape, monkeypatch):
    steps, connect = [], files.connect

    def counting(*arguments):
        connection = connect(*arguments)
        connection.set_progress_handler(lambda: steps.append(1), 10)
        return connection

    def cost(runs):
        for _ in range(runs):
            rt.start(Task("nap", Sleep(0)))
        clock.advance()
        with monkeypatch.context() as patch:
            patch.setattr(files, "connect", counting)
            readers.close_idle()
            steps.clear()
            scrape()
        return len(steps)

    few = cost(20)
    assert 0 < cost(500) < 1.5 * few
