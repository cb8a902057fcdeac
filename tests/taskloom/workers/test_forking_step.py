import os
import sys

import pytest

from taskloom import Task


def fork_and_wait(code):
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if code is None:
        raise ValueError("in the child")
    sys.exit(code)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(("code", "exit_code"), [(0, 0), (3, 3), (None, 1)])
def test_the_forked_child_of_a_step_exits_when_it_leaves_the_function(rt, code, exit_code):
    assert rt.start(Task("forks", fork_and_wait), {"code": code}).result() == exit_code
