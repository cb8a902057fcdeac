"""What a program does not use costs it no time and no memory."""

import subprocess
import sys

from tests.faults.processes import ROOT

RUN_A_STEP = """
import sys
before = set(sys.modules)
import taskloom
with taskloom.Runtime(sys.argv[1]) as rt:
    rt.start(taskloom.Task("job", taskloom.Step(lambda: 1, name="one"))).result()
print(*set(sys.modules) - before)
"""


def test_running_a_step_imports_none_of_what_other_features_need(db, open_runtime):
    open_runtime().close()
    imported = subprocess.check_output([sys.executable, "-c", RUN_A_STEP, db], cwd=ROOT, text=True)
    unused = "asyncio click cronsim difflib pickle shutil sqlite_utils structlog tempfile"
    assert "msgspec" in imported.split()
    assert not set(unused.split()) & set(imported.split())
