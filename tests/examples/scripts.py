"""Running an example as a user would."""

import subprocess
import sys
from contextlib import contextmanager

from tests.support import PATIENCE


@contextmanager
def launched(example, *arguments, folder):
    """The example's process, which is killed on the way out if it is still there."""
    command = [sys.executable, example.__file__, *arguments]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def output_of(example, *arguments, folder):
    with launched(example, *arguments, folder=folder) as process:
        output, _ = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0
    return output
