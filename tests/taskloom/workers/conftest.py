import logging
import os
import queue
import subprocess
import sys
import textwrap
from logging.handlers import QueueHandler
from pathlib import Path

import pytest

from tests.taskloom.workers.support import Switchboard

ROOT = Path(__file__).parents[3]


@pytest.fixture
def switchboard():
    with Switchboard() as switchboard:
        yield switchboard


@pytest.fixture(scope="package")
def dask_client():
    """Two worker processes, each replaced when it dies. Everything listens on loopback."""
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def records(caplog):
    """A queue of what the library logs, at every level."""
    caplog.set_level(logging.DEBUG, "taskloom")
    handler = QueueHandler(queue.SimpleQueue())
    logging.getLogger("taskloom").addHandler(handler)
    yield handler.queue
    logging.getLogger("taskloom").removeHandler(handler)


@pytest.fixture
def launch(tmp_path):
    """Starts a script in a session of its own, as a terminal would."""
    started = []

    def launch(source, *arguments, program=("job.py",)):
        (tmp_path / "job.py").write_text(textwrap.dedent(source))
        started.append(
            subprocess.Popen(
                [sys.executable, *program, *map(str, arguments)],
                cwd=tmp_path,
                env=os.environ | {"PYTHONPATH": str(ROOT)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
        )
        return started[-1]

    yield launch
    for script in started:
        with script:
            script.kill()
