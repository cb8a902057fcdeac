"""`--input` and `--inputs`, as the values that a task wants."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

from taskloom.cli.exits import Refusal
from taskloom.cli.output import say
from taskloom.cli.scripts import Script
from taskloom.definition.references import Use, Uses
from taskloom.definition.typed import as_given, json_or_text, reading
from taskloom.events import plans, values
from taskloom.events.errors import BadValue, listing
from taskloom.events.storage.log import Log
from taskloom.events.values.declared.checking import by_key
from taskloom.events.values.declared.schema import Type
from taskloom.projections.lookups import Lookups
from taskloom.projections.projector import reading_views
from taskloom.workers.registry import Registry


class Typed(NamedTuple):
    """The text of an `--input`, which may stand for any type, where a JSON string is a string."""

    text: str


def gather(pairs: Iterable[str], file: IO[bytes] | None) -> dict[str, object]:
    typed: dict[str, object] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not (name and equals):
            raise Refusal(f"--input {pair!r} is not NAME=VALUE")
        if name in typed:
            raise Refusal(f"--input {name!r} is given twice; write a list as JSON, as in [1, 2]")
        typed[name] = Typed(text)
    return {**(_read(file) if file else {}), **typed}


def for_script(given: Mapping[str, object], script: Script, task: str) -> dict[str, object]:
    """Converts by the annotations, and names what the task has no use for."""
    registry, planned = Registry(script.functions, resources=script.resources), list[plans.Plan]()
    registry.register(script.written, planned.extend)
    by_name = {plan.task: plan for plan in planned}
    if record := by_name[task].takes:
        return _for_record(given, record)

    def parameters(task: str, name: str) -> dict[str, Any]:
        function = registry.function(task, name)
        annotations = function.annotations if function else {}
        return {name: kind for name, kind in annotations.items() if name not in script.resources}

    uses = Uses(by_name.__getitem__, parameters).of_task(task)
    used = sorted({use.name for use in uses})
    polling = by_name[task].polling
    if not (polling and polling.problems):  # its plan is then empty, and its start says why
        for name in (name for name in given if name not in used):
            problem = f"nothing in task {task!r} uses the input {name!r}; it uses {listing(used)}"
            if isinstance(given[name], Typed):
                raise Refusal(problem)
            say(f"Warning: {problem}")  # one file may serve several tasks
    return {name: _fit(name, value, uses, guess=True) for name, value in given.items()}


def for_stored(given: Mapping[str, object], db: Path, task: str) -> dict[str, object]:
    """Without the code. Text stays text, for each step to convert by its own annotations."""
    with reading_views(db) as connection:

        def plan_of(task: str) -> plans.Plan:
            digest = Lookups(connection).plan_of(task)
            return Log(connection).plan(digest) if digest else plans.Plan(task, "", ())

        if record := plan_of(task).takes:
            return _for_record(given, record)
        uses = Uses(plan_of, lambda task, name: {}).of_task(task)
    return {name: _fit(name, value, uses, guess=False) for name, value in given.items()}


def _for_record(given: Mapping[str, object], record: Type) -> dict[str, object]:
    """By what `takes=` declares. What does not suit that is left for `start` to refuse."""
    types = {key: as_given(field) for key, field in by_key(record).items()}
    return {
        name: reading(value.text, types.get(name, ())) if isinstance(value, Typed) else value
        for name, value in given.items()
    }


def _read(file: IO[bytes]) -> dict[str, object]:
    try:
        content = json.loads(file.read())  # given bytes, it tells UTF-8, -16 and -32 apart
    except UnicodeDecodeError as error:
        raise Refusal(f"{file.name} is not Unicode text ({error}); save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{file.name} is not JSON: {error}") from None
    if not isinstance(content, dict):
        raise Refusal(f'{file.name} must hold one JSON object, such as {{"name": "value"}}')
    return content


def _fit(name: str, given: object, uses: list[Use], *, guess: bool) -> object:
    """A value that suits every use of the variable."""
    wanted = [use.annotation for use in uses if use.name == name and use.annotation is not Any]
    readings = [given]
    if isinstance(given, Typed):
        parsed = json_or_text(given.text)
        if not wanted:
            return parsed if guess or isinstance(parsed, list | dict) else given.text
        readings = [given.text, parsed]
    for each in readings:
        # Only text is stored converted, so that a step without an annotation gets JSON as typed.
        for annotation in [*wanted, Any] if isinstance(each, str) else [Any]:
            try:
                return _checked(values.load(values.encode(each), annotation), wanted)
            except BadValue as error:
                problem = error
    raise Refusal(f"the input {name!r} cannot be {readings[0]!r:.60}: {problem}")


def _checked(value: object, wanted: list[Any]) -> object:
    stored = values.encode(value)
    for annotation in wanted:
        values.load(stored, annotation)
    return value
