"""A user's FILE.py: its tasks, and what it gives to the runtime."""

import importlib
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from itertools import dropwhile
from pathlib import Path
from types import ModuleType
from typing import Any

from taskloom.cli.exits import Interrupted, Refusal
from taskloom.definition import arguments
from taskloom.definition.nodes.base import Task
from taskloom.definition.validation import compile_family
from taskloom.events.errors import listing
from taskloom.runtime import Runtime


class Script:
    """`tasks` holds, by name, the file's module-level tasks and all their children."""

    def __init__(self, file: str) -> None:
        self.file = file
        self._globals = vars(_import(file))
        self.written = list(dict.fromkeys(_tasks_among(self._globals)))
        if not self.written:
            raise Refusal(f"{file} has no task; assign a Task(...) to a module-level variable")
        self.family = compile_family(self.written, known={})
        self.tasks = {name: compiled.task for name, compiled in self.family.items()}
        self.resources = self._mapping("resources")
        self.functions = self._mapping("functions")

    def task(self, name: str | None) -> Task:
        """By its own name or its variable's. A file's only task needs neither."""
        if name is None and len(self.written) == 1:
            return self.written[0]
        found = self.tasks.get(name or "") or self._globals.get(name or "")
        if isinstance(found, Task):
            return found
        problem = f"has no task called {name!r}" if name else "needs :TASK after it"
        raise Refusal(f"{self.file} {problem}; there is {listing(sorted(self.tasks))}")

    def subscribers(self) -> Mapping[str, Callable[..., object]]:
        """A variable of that name that is no dict of functions may be a mailing list."""
        given = self._setting("subscribers")
        if not (isinstance(given, Mapping) and any(map(callable, given.values()))):
            return {}
        for name, callback in given.items():
            if not callable(callback):
                raise Refusal(
                    f"the subscriber {name!r} in {self.file} is {callback!r:.60}; "
                    "give a function that takes a Notice"
                )
        return self._mapping("subscribers")

    def open_runtime(self, db: Path, **options: Any) -> Runtime:
        return Runtime(
            db,
            self.written,
            resources=self.resources,
            functions=self.functions,
            cluster=self._setting("cluster"),
            **options,
        )

    def _mapping(self, name: str) -> Mapping[str, Any]:
        return arguments.named(self._setting(name), f"{name} in {self.file}")

    def _setting(self, name: str) -> Any:
        """A module, task or step may have that name too: `from importlib import resources`."""
        value = self._globals.get(name)
        return None if isinstance(value, ModuleType | Task) or callable(value) else value


def split_target(target: str) -> tuple[str, str | None] | None:
    """The halves of FILE.py[:TASK], each of which may have colons. None for anything else."""
    found = re.fullmatch(r"(.*?\.py)(?::(.*))?", target, re.IGNORECASE | re.DOTALL)
    return (found[1], found[2] or None) if found else None


def load_task(target: str) -> tuple[Script, Task]:
    file, name = split_target(target) or (target, None)
    script = Script(file)
    return script, script.task(name)


def _tasks_among(variables: Mapping[str, object]) -> Iterator[Task]:
    for value in variables.values():
        held = list(value.values()) if isinstance(value, dict) else value
        members = held if isinstance(held, list | tuple) else [held]
        yield from (member for member in members if isinstance(member, Task))


def _import(file: str) -> ModuleType:
    """An ordinary import, so that a spawned worker finds the same functions by the same name."""
    path = Path(file).resolve()
    if not path.is_file():
        raise Refusal(f"there is no file {file!r}")
    if path.suffix != ".py" or "." in path.stem:
        raise Refusal(f"{file!r} cannot be imported; its name must end in .py, with no other dot")
    name = _put_on_path(path)
    # Bytecode would litter the user's folder, and can hide an edit made within the same second.
    writes_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        module = importlib.import_module(name)
    except Interrupted:
        raise
    except (Exception, SystemExit) as error:
        raise Refusal(f"{file} cannot be loaded:\n{_users_traceback(error)}") from None
    finally:
        sys.dont_write_bytecode = writes_none
    if Path(getattr(module, "__file__", None) or "").resolve() != path:
        raise Refusal(f"{file} has the name of another module, {name!r}; rename the file")
    return module


def _put_on_path(path: Path) -> str:
    """Gives the module's name. In a package that is the dotted one, so relative imports work."""
    root = path.parent
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    sys.path.insert(0, str(root))
    if root != path.parent:
        sys.path.append(str(path.parent))  # last, or the package's `email.py` would hide Python's
    return ".".join(path.with_suffix("").relative_to(root).parts).removesuffix(".__init__")


def _users_traceback(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    ours = (__file__, importlib.__file__, "<frozen importlib")
    report.stack[:] = dropwhile(lambda frame: frame.filename.startswith(ours), report.stack)
    return "".join(report.format()).rstrip()
