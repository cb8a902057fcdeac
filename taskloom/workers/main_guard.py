"""A spawned worker imports the main script again, so the script must keep its work in a guard."""

import re
import sys
from contextvars import ContextVar
from pathlib import Path

from taskloom.events.errors import NotAllowed
from taskloom.workers.retrying import CannotSend

STARTING = "taskloom-starting"  # the name of a worker process until it has imported the script
UNGUARDED = 86  # the exit code of one in which that import tried to open a runtime

REMEDY = 'put the code that opens the Runtime under `if __name__ == "__main__":`'

loading = ContextVar("taskloom_loading", default=False)  # a worker is importing a step's module


def main_module() -> str | None:
    """The name that was given to `python -m`."""
    return getattr(getattr(sys.modules["__main__"], "__spec__", None), "name", None)


def main_script() -> Path | None:
    """What a spawned process imports as its `__main__`. A notebook or a prompt has nothing."""
    file = getattr(sys.modules["__main__"], "__file__", None)
    is_package = (main_module() or "").rpartition(".")[2] == "__main__"
    return Path(file) if file and not is_package else None


def check_main_script() -> None:
    """Finds a script that has no guard at all. A misplaced one shows when a worker starts."""
    script = main_script()
    if script is None:
        return
    if script.name == "<stdin>":
        raise CannotSend("a worker process cannot import a script from stdin; save it to a file")
    is_source = script.suffix != ".pyc" and script.is_file()
    if is_source and not re.search(rb"__(mp_)?main__", script.read_bytes()):
        raise CannotSend(
            f"{script.name} has no main guard, so each worker process would run it again; {REMEDY}"
        )


def refuse_runtime_on_import() -> None:
    """Stops a worker's import before it meets AlreadyRunning, or runs the whole job again."""
    if loading.get():
        raise NotAllowed(f"importing the step's module opens a Runtime; {REMEDY}")
    # Every worker has imported it, and no other program should have to.
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing and multiprocessing.current_process().name == STARTING:
        raise SystemExit(UNGUARDED)
