"""A user's function, and how its parameters are filled."""

import inspect
import sys
from collections.abc import Callable, Mapping
from copy import copy
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any, NamedTuple, get_type_hints

from taskloom.actors.walk.variables import Variables
from taskloom.events import plans, values
from taskloom.events.errors import BadValue, listing
from taskloom.events.values import Value
from taskloom.events.values.convert import convert, is_record


class MissingInput(BadValue):
    """Nothing fills a parameter of the step's function."""


class Arguments(NamedTuple):
    encoded: dict[str, Value]
    resources: dict[str, object]


class Function:
    """`select` runs on the dispatcher and only picks values; `bind` decodes them, on a worker."""

    def __init__(self, code: Callable[..., Any]) -> None:
        self.code = code
        self.is_async = any(map(inspect.iscoroutinefunction, (code, type(code).__call__)))
        try:
            parameters = list(inspect.signature(code).parameters.values())
        except ValueError:  # some built-in functions do not say
            parameters = []
        self._bound = frozenset(code.keywords if isinstance(code, partial) else ())
        self._pinned: dict[str, Any] = {}
        self._takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
        self._parameters = {
            each.name: each
            for each in parameters
            if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
        }
        self._positional = [each for each in parameters if each.kind is each.POSITIONAL_ONLY]

    def __reduce__(self) -> tuple[Any, ...]:
        return Function, (self.code,), self._pinned

    def pinned(self) -> "Function":
        """A copy that takes its annotations along when it is pickled.

        Code that travels by value leaves behind the names that only its annotations use.
        """
        pinned = copy(self)
        pinned._pinned = {"annotations": self.annotations}
        return pinned

    @cached_property
    def annotations(self) -> dict[str, Any]:
        """Read at first use, when the names in them are defined. One that is not means Any."""
        code = inspect.unwrap(self.code.func if isinstance(self.code, partial) else self.code)
        module = sys.modules.get(getattr(code, "__module__", ""))
        namespace = getattr(code, "__globals__", vars(module) if module else {})
        return {
            name: _resolve(each.annotation, namespace) for name, each in self._parameters.items()
        }

    def resources(self, step: plans.Step, resources: Mapping[str, object]) -> dict[str, object]:
        """Those that fill its parameters."""
        return {
            name: resources[name]
            for name in self._parameters
            if name in resources and name not in step.inputs and name not in self._bound
        }

    def select(
        self, step: plans.Step, variables: Variables, resources: Mapping[str, object]
    ) -> Arguments:
        """Fills each parameter from the step's inputs, else the resources, else the variables.

        Only the inputs override a keyword that a partial has bound.
        """
        inputs = variables.resolve_all(step.inputs)
        chosen = Arguments(inputs if self._takes_any else {}, self.resources(step, resources))
        missing, first = [], step.takes_item
        for name, parameter in self._parameters.items():
            if name in chosen.resources or (name in self._bound and name not in inputs):
                continue
            value = inputs.get(name)
            if value is None and first and variables.item and self._wants_item(name, variables):
                value = variables.item.whole
            value, first = variables.get(name) if value is None else value, False
            if value is not None:
                chosen.encoded[name] = value
            elif parameter.default is parameter.empty:
                missing.append(name)
        if missing:
            there = list(dict.fromkeys([*step.inputs, *variables.names(), *resources]))
            raise MissingInput(
                f"{step.name!r} needs {listing(missing)}; there is {listing(there)}. Give it as an "
                "input, or as an earlier node's into="
            )
        return chosen

    def bind(self, arguments: Arguments) -> Callable[[], Any]:
        named = dict(arguments.resources)
        for name, value in arguments.encoded.items():
            try:
                named[name] = convert(values.decode(value), self.annotations.get(name, Any))
            except BadValue as error:
                raise BadValue(f"parameter {name!r}: {error}") from None
        positional = [named.pop(each.name, each.default) for each in self._positional]
        return partial(self.code, *positional, **named)

    def _wants_item(self, name: str, variables: Variables) -> bool:
        """A dataclass is stored as a mapping, so here only the annotation tells them apart."""
        if name in variables.own:
            return False
        assert variables.item
        return not values.is_mapping(variables.item.whole) or is_record(self.annotations[name])


def _resolve(annotation: Any, namespace: dict[str, Any]) -> Any:
    if annotation is inspect.Parameter.empty:
        return Any
    holder = SimpleNamespace(__annotations__={"it": annotation})
    try:
        return get_type_hints(holder, namespace, include_extras=True)["it"]
    except Exception:  # such as a name that is imported only for type checkers
        return Any
