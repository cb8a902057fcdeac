from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from taskloom import Runtime
from taskloom.testing import VirtualClock
from tests.support import check_log

START = datetime(2030, 1, 1, tzinfo=UTC)


def pytest_configure(config):
    config.addinivalue_line("markers", "damages_log: leaves a file that is not a sound log")


@pytest.fixture(autouse=True)
def replay_matches_live(request, tmp_path):
    """After every test, each `*.db` under its `tmp_path` must replay to the views that it holds."""
    yield
    if not request.node.get_closest_marker("damages_log"):
        for path in tmp_path.rglob("*.db"):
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
