from contextlib import ExitStack

import pytest

from tests.faults.processes import Program


@pytest.fixture
def launch(db):
    """Starts a function as a program, with the log's path as its first argument."""
    with ExitStack() as programs:
        yield lambda function, *more: programs.enter_context(Program(function, db, *more))
