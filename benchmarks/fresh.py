"""Calling a function in a new interpreter, so that no trial inherits another's memory or caches.

The peers' environment runs this file too, so it needs the standard library alone.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

# The first four could point a peer at a hosted service. The last would have some systems compile
# their source at every start, while others load the bytecode that pip wrote for them.
_NOT_INHERITED = ("DBOS", "LANGCHAIN_", "LANGSMITH_", "OTEL_", "PYTHONDONTWRITEBYTECODE")


class TrialFailed(Exception):
    """The work was not done, so its time means nothing."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise TrialFailed(f"{what}: found {found!r:.200}, wanted {wanted!r:.200}")


def in_fresh_process(
    function: Callable[[*Arguments], Result], *arguments: *Arguments, python: str = sys.executable
) -> Result:
    inherited = {
        name: text for name, text in os.environ.items() if not name.startswith(_NOT_INHERITED)
    }
    child = subprocess.run(
        [python, "-c", f"import {__name__}; {__name__}.answer()"],
        input=pickle.dumps((function, arguments)),
        stdout=subprocess.PIPE,
        cwd=Path(__file__).parent.parent,
        env={**inherited, "LANGSMITH_TRACING": "false"},
    )
    if child.returncode:
        call = f"{function.__module__}.{function.__name__}({', '.join(map(str, arguments))})"
        raise TrialFailed(f"{call} exited with status {child.returncode} under {python}")
    result: Result = pickle.loads(child.stdout)
    return result


def answer() -> None:
    """The child's side. Whatever the function prints goes to standard error."""
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as parent:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        function, arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(function(*arguments), parent)
