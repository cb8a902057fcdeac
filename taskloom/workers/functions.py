"""A user's function, and how its parameters are filled."""

from collections.abc import Callable, Collection, Mapping
from copy import copy
from functools import cached_property, partial
from typing import Any

from msgspec import Struct

from taskloom.actors.variables import ERRORS, ITEM, Item, Variables
from taskloom.definition import signatures
from taskloom.events import plans, values
from taskloom.events.errors import BadValue, listing
from taskloom.events.values import Value


class MissingInput(BadValue):
    """Nothing fills a parameter of the step's function."""


class AmbiguousInput(BadValue):
    """A parameter could be filled from a resource, and also from an input or an item's key."""


class Arguments(Struct, frozen=True):
    encoded: dict[str, Value]
    resources: dict[str, object]
    missing: tuple[str, ...] = ()  # left out, in case a wrapper supplies them
    shortfall: str = ""  # what to say if it does not


class Sources(Struct):
    """Where the parameters that the step's `inputs=` leaves open are filled from."""

    resources: list[str]
    variables: list[str]
    item: str | None = None  # the parameter that gets a batch's whole item


class Function:
    """`select` runs on the dispatcher and only picks values; `bind` decodes them, on a worker."""

    def __init__(self, code: Callable[..., Any]) -> None:
        self.code = code
        self._signature = signatures.signature(code)
        self._parameters = self._signature.parameters
        # Only the inputs override a keyword that a partial has bound.
        self._unbound = [name for name, each in self._parameters.items() if not each.bound]
        self._needed = [name for name in self._unbound if not self._parameters[name].optional]
        self._by_name = Sources([], self._unbound)
        self._pinned: dict[str, Any] = {}
        self.is_async = self._signature.is_async
        self.may_block = self._signature.plainly_wrapped and not self._signature.needs_a_loop
        positional = [each for each in self._parameters.values() if each.positional]
        while positional and positional[-1].keyword:
            positional.pop()
        self._positional = positional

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
        return {name: each.resolved() for name, each in self._parameters.items()}

    def resources(self, step: plans.Step, resources: Mapping[str, object]) -> dict[str, object]:
        """Those that can fill its parameters."""
        return {name: resources[name] for name in self._open(step) if name in resources}

    def sources(
        self, step: plans.Step, variables: Variables, resources: Collection[str]
    ) -> Sources:
        """A parameter takes the step's or batch's `inputs=`, else a resource, else a variable."""
        if not (resources or step.inputs or step.takes_item):
            return self._by_name
        taken: list[str] = []
        left_open = self._open(step)
        named = left_open.copy()
        for name in left_open if resources else ():
            if name in resources and not _is_batch_input(name, variables):
                taken.append(name)
                named.remove(name)
        item = variables.item if step.takes_item else None
        if item is None:
            return Sources(taken, named)
        unset = [name for name in self._needed if name in named and name not in item.inputs]
        first = unset[0] if unset else None
        if self._signature.takes_any:
            spoken_for = {*self._parameters, *self._signature.supplied, *step.inputs}
            named += (key for key in item.keys if key not in spoken_for)
        if first is None or not self._wants_whole(first, item, step, variables):
            return Sources(taken, named)
        named.remove(first)
        return Sources(taken, named, first)

    def select(
        self,
        step: plans.Step,
        variables: Variables,
        resources: Mapping[str, object],
        run_inputs: Collection[str],
    ) -> Arguments:
        if self._signature.problem:
            raise BadValue(f"{step.name!r} cannot be called: {self._signature.problem}")
        sources, encoded, taken = self.sources(step, variables, resources), {}, {}
        for name in sources.resources:
            _refuse_clash(step, name, variables, run_inputs)
            taken[name] = resources[name]
        for name, source in step.inputs.items():
            value = variables.resolve(source)
            if name in self._parameters or self._signature.takes_any:
                encoded[name] = value
        if sources.item and variables.item:
            encoded[sources.item] = variables.item.whole
        missing = []
        for name in sources.variables:
            found = self._errors(variables) if name == ERRORS else variables.get(name)
            if found is not None:
                encoded[name] = found
            elif self._parameters[name].required:
                missing.append(name)
        if not missing:
            return Arguments(encoded, taken)
        there = list(dict.fromkeys([*step.inputs, *variables.names(), *resources]))
        shortfall = f"there is {listing(there)}. Give it as an input, or as an earlier node's into="
        # Where arguments go by position, a default would hide that one was left out.
        if self._signature.complete or not all(each.required for each in self._positional):
            raise missing_input(step.name, missing, shortfall)
        return Arguments(encoded, taken, tuple(missing), shortfall)

    def bind(self, arguments: Arguments, handover: values.Handover) -> Callable[[], Any]:
        named = dict(arguments.resources)
        for name, value in arguments.encoded.items():
            try:
                named[name] = handover.load(value, self.annotations.get(name, Any))
            except BadValue as error:
                raise BadValue(f"parameter {name!r}: {error}") from None
        if not self._positional:
            return partial(self.code, **named)
        positional = [named.pop(each.name, each.default) for each in self._positional]
        return partial(
            self.code, *(each for each in positional if each is not signatures.EMPTY), **named
        )

    def _open(self, step: plans.Step) -> list[str]:
        if not step.inputs:
            return self._unbound
        return [name for name in self._unbound if name not in step.inputs]

    def _wants_whole(self, first: str, item: Item, step: plans.Step, variables: Variables) -> bool:
        takes = {*self._unbound, *step.inputs}
        for source in step.inputs.values():
            takes.update(source.var.split(".")[:1] if source.var else ())
        is_mapping = values.is_mapping(item.whole)
        # An item that lacks the keys by which the others are taken must not be passed off as one.
        takes_keys = is_mapping and (
            (self._signature.takes_any and item.keys)
            or not takes.isdisjoint(item.keys)
            or item.batch_keys.include(takes)
        )
        if ITEM not in takes and not takes_keys:
            return True
        # It has the item already, so it gets it again only where the call would otherwise fail.
        if not self._parameters[first].required or variables.get(first) is not None:
            return False
        return not is_mapping or values.is_record(self.annotations[first])

    def _errors(self, variables: Variables) -> Value | None:
        if ERRORS in self._parameters and not self._parameters[ERRORS].required:
            item = variables.item_behind(ERRORS)
            if not variables.errors() and not (item and ERRORS in item.keys):
                return None
        return variables.get(ERRORS)


def missing_input(step: str, names: list[str], shortfall: str) -> MissingInput:
    return MissingInput(f"{step!r} needs {listing(names)}; {shortfall}")


def ambiguous_input(step: str, name: str, other: str) -> AmbiguousInput:
    return AmbiguousInput(
        f"{step!r} could take {name!r} from the resource {name!r} or from {other} {name!r}; "
        f"rename one, or choose the second with inputs={{{name!r}: Var({name!r})}}"
    )


def _is_batch_input(name: str, variables: Variables) -> bool:
    item = variables.item_behind(name)
    return item is not None and name in item.inputs


def _refuse_clash(
    step: plans.Step, name: str, variables: Variables, run_inputs: Collection[str]
) -> None:
    item = variables.item_behind(name)
    if item and name in item.keys:
        raise ambiguous_input(step.name, name, "the item's key")
    if name in run_inputs:
        raise ambiguous_input(step.name, name, "the run's input")
