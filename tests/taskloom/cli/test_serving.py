"""`serve` in production: metrics, a standby, retention, subscribers and health."""

import errno
import socket
import sys
from datetime import UTC, datetime
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

from taskloom import Client, Sleep, Task, WaitFor
from taskloom.testing import VirtualClock
from tests.support import PATIENCE
from tests.taskloom.cli.streams import read_until

JOBS = """
    import os

    def alert(notice):
        if isinstance(notice, Failure):
            print("alert", notice.task, notice.run_id, flush=True)

    subscribers = {"alerts": alert}
    tasks = [
        Task("job", WaitFor("go"), Step(os.getpid, name="pid")),
        Task("bad", WaitFor("go", timeout=0.001)),
    ]
"""


def link_of(process):
    return urlsplit(read_until(process.stderr, "Metrics are at").split()[-1])


def scrape(link):
    connection = HTTPConnection(link.netloc, timeout=PATIENCE)
    connection.request("GET", link.path)
    families = text_string_to_metric_families(connection.getresponse().read().decode())
    connection.close()
    return {
        (sample.name, *sorted(sample.labels.values())): sample.value
        for family in families
        for sample in family.samples
    }


@pytest.mark.parametrize("end", ["terminate", "kill"])
def test_a_standby_takes_over_the_runs_the_subscribers_and_the_port(cli, db, launch, write, end):
    write(JOBS)
    old = launch("serve", "jobs.py", "--standby", "--metrics=0")
    link = link_of(old)
    assert link.hostname == "127.0.0.1"
    read_until(old.stderr, "Serving")
    run = Client(db).start("job")
    assert scrape(link)["taskloom_open_runs", "RUNNING", "job"] == 1
    new = launch("serve", "jobs.py", "--standby", "--metrics", link.port)
    assert "is in use" in new.stderr.readline() and "Standing by" in new.stderr.readline()
    getattr(old, end)()
    news = sorted(new.stderr.readline() for _ in range(2))
    assert link.geturl() in news[0] and news[1].startswith("Serving")
    cli("signal", run.id, "go")
    assert run.result(PATIENCE) == new.pid
    figures = scrape(link)
    assert figures["taskloom_runs_total", "SUCCEEDED", "job"] == figures["taskloom_healthy",] == 1
    assert cli("start", "bad").stdout.strip() in read_until(new.stdout, "alert bad")
    new.terminate()
    assert new.wait(PATIENCE) == 0


def test_a_standby_ends_on_a_signal_and_leaves_the_owner_alone(cli, launch, rt, write):
    write("task = Task('t', Sleep(0))")
    process = launch("serve", "jobs.py", "--standby")
    read_until(process.stderr, "Standing by")
    process.terminate()
    assert process.communicate(timeout=PATIENCE) == ("", "") and process.returncode == 0
    cli("health")


def test_without_standby_a_taken_port_is_refused_before_a_log_exists(db, refused, write):
    write(JOBS)
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        assert f"port {port} of 127.0.0.1" in refused("serve", "jobs.py", "--metrics", port)
    assert not db.exists()


def test_a_standby_does_not_wait_for_a_host_that_cannot_be_bound(monkeypatch, refused, write):
    def unavailable(port, host, registry):
        raise OSError(errno.EADDRNOTAVAIL, f"{host} is not here")

    monkeypatch.setattr("prometheus_client.start_http_server", unavailable)
    write(JOBS)
    line = refused("serve", "jobs.py", "--standby", "--metrics=0", "--metrics-host=elsewhere")
    assert "elsewhere is not here" in line


def test_metrics_without_the_extra_says_how_to_get_it(db, monkeypatch, refused, write):
    monkeypatch.setitem(sys.modules, "prometheus_client", None)
    write(JOBS)
    assert "pip install '.[metrics]'" in refused("serve", "jobs.py", "--metrics=0")
    assert not db.exists()


def test_keep_prunes_what_ended_long_ago(db, launch, open_runtime, write):
    with open_runtime(clock=VirtualClock(datetime(2020, 1, 1, tzinfo=UTC))) as rt:
        rt.start(Task("old", Sleep(0))).wait()
    with open_runtime(clock=None) as rt:
        rt.start(Task("recent", Sleep(0))).wait()
    write("task = Task('t', Sleep(0))")
    read_until(launch("serve", "jobs.py", "--keep=30d").stderr, "Serving")
    client = Client(db)
    assert any("prun" in event.type for event in client.events(follow=True))
    assert [row.task for row in client.views.execution_history()] == ["recent"]


def test_a_new_subscriber_hears_of_a_run_that_ends_at_the_opening(launch, open_runtime, write):
    with open_runtime(clock=None) as rt:
        run = rt.start(Task("bad", WaitFor("go", timeout=0.05)))
    write(JOBS.replace("def alert", "async def alert"))
    assert run.id in read_until(launch("serve", "jobs.py").stdout, "alert")


def test_a_subscriber_that_cannot_be_called_is_refused(refused, write):
    write("task = Task('t', Sleep(0))\nsubscribers = {'a': print, 'b': 'ops@example.com'}")
    assert "the subscriber 'b'" in refused("serve", "jobs.py")


@pytest.mark.parametrize("value", ["['ops@example.com']", "{'ops': 'ops@example.com'}"])
def test_another_variable_of_that_name_is_left_alone(refused, rt, write, value):
    write(f"task = Task('t', Sleep(0))\nsubscribers = {value}")
    assert "--standby would wait" in refused("serve", "jobs.py")


def test_health_shows_a_subscribers_lag_until_it_is_dropped(cli, cli_json, open_runtime):
    rt = open_runtime(clock=None)
    rt.subscribe(print, "alerts")()
    rt.start(Task("t", Sleep(0))).wait()
    report = cli("health").stdout
    assert report.startswith("ok\n") and "subscriber 'alerts': 1 unheard" in report
    assert "'alerts' is" in cli_json("health", "--patience=0", exits=1)["problems"][0]
    assert "is dropped" in cli("drop-subscriber", "alerts").stderr
    assert cli_json("health")["subscribers"] == []
    rt.close()
    assert cli("health", exits=1).stdout.startswith("not ok: no runtime is up\n")
