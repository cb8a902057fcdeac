"""What is done with a command before any turn has it: what is slow, or runs the user's code."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from msgspec.structs import replace

from taskloom.actors.system import declared
from taskloom.actors.system.command_handlers import all_or_none
from taskloom.actors.system.commands import (
    Command,
    RestartRun,
    Sendable,
    SendSignal,
    StartRun,
    StartRuns,
    values_in,
)
from taskloom.definition.compiler import Compiled
from taskloom.events import plans, values
from taskloom.events.errors import BadValue
from taskloom.events.storage import outlines
from taskloom.events.types import fingerprint
from taskloom.events.values.declared import checking
from taskloom.events.values.declared.schema import Schema
from taskloom.workers.registry import Registry


class History(Protocol):
    def plans_of(self, run_id: str) -> list[plans.Plan]:
        """Those that a run may walk, and none if there is no such run."""

    def prepare_restart(self, command: RestartRun) -> RestartRun: ...


class Admission:
    def __init__(self, registry: Registry, history: History) -> None:
        self._registry = registry
        self._history = history

    def work_ahead(self, command: Command) -> Command:
        """Does what it can of the work of that command's turn."""
        if isinstance(command, RestartRun):
            return self._history.prepare_restart(command)
        outlines.prepare(*values_in(command))
        return command

    def prepare(self, command: Sendable) -> Callable[[], Sendable] | None:
        """What puts it through the class that `takes=` names, and may raise BadValue.

        None if no class is known for it. The turn then goes by the plan's schema, if there is one.
        """
        if isinstance(command, StartRuns):
            compiled = self._registry.compiled(command.starts[0].task)
            if compiled and compiled.plan.takes:
                admit = partial(admit_start, compiled=compiled)
                return lambda: StartRuns(all_or_none(map(admit, command.starts)))
        elif isinstance(command, StartRun):
            compiled = self._registry.compiled(command.task)
            if compiled and compiled.plan.takes:
                return partial(admit_start, command, compiled)
        elif isinstance(command, SendSignal) and self.needs_its_run(command):
            return self._prepare_signal(command)
        return None

    def needs_its_run(self, command: Sendable) -> bool:
        """Whether the run that it is for has to be in the log before `prepare`."""
        return isinstance(command, SendSignal) and self._registry.converts_signal(command.name)

    def _prepare_signal(self, signal: SendSignal) -> Callable[[], Sendable] | None:
        known = self._history.plans_of(signal.run_id)
        schema = declared.signal_schema(signal.name, known)
        annotation = schema and self._registry.signal_type(known[0].task, signal.name, schema)
        return partial(_admit_signal, signal, annotation, schema) if annotation else None


def admit_start(start: StartRun, compiled: Compiled) -> StartRun:
    # Only a program that has something to convert imports what reads annotations.
    from taskloom.events.values.declared import building

    record = compiled.plan.takes
    build = building.from_instance if start.built else building.from_data
    assert record is not None
    try:
        if not (record.reshapes or start.built):
            checking.check_names(start.inputs, record, lenient=True)
        inputs, asked = build(start.inputs, compiled.task.takes)
    except Exception as error:
        # The schema's refusal comes first, since it is the one that a client gives.
        declared.by_schema(compiled.plan, start.inputs, None, lenient=True, built=start.built)
        raise declared.refused_inputs(start.task, _why(error)) from error
    return replace(start, inputs=inputs, meaning=fingerprint(asked, start.principal), admitted=True)


def _admit_signal(signal: SendSignal, annotation: object, schema: Schema) -> SendSignal:
    handover = values.Handover()
    try:
        value = handover.encode(handover.load(signal.value, annotation), "the value")
    except Exception as error:
        declared.conform_signal(signal, schema, lenient=True)
        raise declared.refused_signal(signal.name, _why(error)) from error
    return replace(signal, value=value, admitted=True)


def _why(error: Exception) -> str:
    return str(error) if isinstance(error, BadValue) else f"{type(error).__name__}: {error}"
