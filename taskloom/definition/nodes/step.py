"""The nodes that call a function."""

from collections.abc import Iterable
from functools import partial
from typing import Unpack, get_args

from msgspec.structs import replace

from taskloom.definition import arguments
from taskloom.definition.arguments import Function, Retry, Var
from taskloom.definition.limits import Limits
from taskloom.definition.nodes.base import Compiler, Inputs, Node, Options, held
from taskloom.events import plans
from taskloom.events.errors import BadValue
from taskloom.events.instants import Duration
from taskloom.events.plans import Place
from taskloom.events.types import check_names


class Step(Node):
    """Calls `fn`, with its parameters filled by name. Returning is Success, raising is Failure.

    inputs: values or `Var`s for parameters, in place of the variables of those names.
    timeout: for each attempt.
    on: "thread", "process" or "cluster". An `async` function needs no thread.
    requires: permissions that the run's principal must have.
    tags: for the flat rules, which know "db" and "datatable".
    limit: a `Limit`, or a list of them, which each attempt holds until it has ended.
    undo: a function or a Step that takes its success back, if the work round it fails.
    """

    def __init__(
        self,
        fn: Function,
        inputs: Inputs | None = None,
        retry: Retry | None = None,
        timeout: Duration | Var | None = None,
        on: Place = "thread",
        requires: Iterable[str] = (),
        tags: Iterable[str] = (),
        *,
        limit: Limits = None,
        undo: "Function | Step | None" = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self.fn = fn
        self.inputs = inputs
        self.retry = retry
        self.timeout = timeout
        self.on = on
        self.requires = held(requires)
        self.tags = held(tags)
        self.limit = limit
        self.undo = undo

    def named_after(self) -> object:
        return self.fn

    def plan(self, compiler: Compiler) -> plans.Step:
        if not callable(self.fn):
            raise BadValue(f"{self.fn!r:.60} is not a function; pass it without calling it")
        common = self.common(into_name=True)
        compiler.keep_function(common["name"], self.fn)
        arguments.one_of(self.on, "on", get_args(plans.Place))
        check_names(self.tags, "tags")
        retry = None
        if self.retry is not None:
            retry = arguments.retry(self.retry, partial(compiler.keep_classes, common["name"]))
        return (plans.Validator if isinstance(self, Validator) else plans.Step)(
            inputs=arguments.inputs_for(self.fn, self.inputs),
            retry=retry,
            timeout=arguments.timeout(self.timeout),
            on=self.on,
            requires=check_names(self.requires, "requires"),
            limits=compiler.limits(self.limit),
            undo=plan_undo(self.undo, compiler),
            **common,
        )


class Validator(Step):
    """A step that also fails when `fn` returns something falsy."""


def plan_undo(given: object, compiler: Compiler) -> plans.Step | None:
    if given is None:
        return None
    if not (callable(given) or type(given) is Step):
        raise BadValue(f"undo is {given!r:.60}; give a function or a Step")
    if isinstance(given, Step) and given.undo is not None:
        raise BadValue("its undo has an undo of its own; leave that out")
    for planned in compiler.sequence([given], "undo"):  # none, if that has a mistake
        assert isinstance(planned, plans.Step)
        return replace(planned, into=None, on_failure="stop")
    return None
