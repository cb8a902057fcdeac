import compileall
import os
import sys
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from taskloom import Runtime
from taskloom.testing import VirtualClock
from tests.support import check_log

START = datetime(2030, 1, 1, tzinfo=UTC)


def pytest_configure(config):
    config.addinivalue_line("markers", "damages_log: leaves a file that is not a sound log")


def pytest_sessionstart(session):
    """Under PYTHONDONTWRITEBYTECODE, each process that a test starts would compile all afresh."""
    if sys.dont_write_bytecode and "PYTEST_XDIST_WORKER" not in os.environ:
        for folder in ("taskloom", "actors", "events", "projections", "tests"):
            compileall.compile_dir(session.config.rootpath / folder, quiet=2)


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Many tests wait for a disk, a process or a timeout, so one to a core leaves cores idle."""
    return (yield) + ("PYTEST_XDIST_AUTO_NUM_WORKERS" not in os.environ)


@pytest.fixture(autouse=True)
def replay_matches_live(request):
    """After every test, each `*.db` under its `tmp_path` must replay to the views that it holds."""
    folder = "tmp_path" in request.fixturenames and request.getfixturevalue("tmp_path")
    yield
    if folder and not request.node.get_closest_marker("damages_log"):
        for path in folder.rglob("*.db"):
            check_log(path)


@pytest.fixture
def db(tmp_path):
    return tmp_path / "runs.db"


@pytest.fixture
def clock():
    return VirtualClock(START)


@pytest.fixture
def open_runtime(db, clock):
    """Opens a runtime on `db` and the virtual clock; `clock=None` gives the real one."""
    with ExitStack() as opened:

        def open_runtime(*tasks, **options):
            options = {"clock": clock, "grace": 0.2, **options}
            return opened.enter_context(Runtime(db, tasks, **options))

        yield open_runtime


@pytest.fixture
def rt(open_runtime):
    return open_runtime()
