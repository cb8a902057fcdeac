"""What a caller must give a function, seen through its partials and decorators."""

import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from types import FunctionType, MethodType, SimpleNamespace
from typing import Any, NamedTuple, get_type_hints

from taskloom.definition import callees
from taskloom.definition.forwarding import Forwarding, Wrapper
from taskloom.events.errors import listing

EMPTY = inspect.Parameter.empty

_MAX_LAYERS = 50
_RUNS_COROUTINES = frozenset({"run", "run_until_complete", "run_coroutine_threadsafe"})
_NEEDS_A_LOOP = frozenset({"create_task", "ensure_future", "gather", "get_running_loop", "shield"})

if sys.version_info >= (3, 14):
    from annotationlib import Format

    _inspect = partial(inspect.signature, annotation_format=Format.FORWARDREF)
else:
    _inspect = inspect.signature


class Parameter(NamedTuple):
    name: str
    default: Any
    annotation: Any
    namespace: dict[str, Any]  # in which the annotation was written
    positional: bool  # it can be given by position
    keyword: bool  # it can be given by name
    bound: bool = False  # a partial has it as a keyword
    optional: bool = False  # a wrapper gives it, if the caller does not

    @property
    def required(self) -> bool:
        return self.default is EMPTY and not self.bound and not self.optional

    def resolved(self) -> Any:
        """Its annotation. One that names something undefined means Any."""
        if self.annotation is EMPTY:
            return Any
        holder = SimpleNamespace(__annotations__={"it": self.annotation})
        try:
            return get_type_hints(holder, self.namespace, include_extras=True)["it"]
        except Exception:  # such as a name that is imported only for type checkers
            return Any


@dataclass(frozen=True)
class Signature:
    parameters: dict[str, Parameter] = field(default_factory=dict)
    takes_more: bool = False  # it has `*args`
    takes_any: bool = False  # it has `**kwargs`
    supplied: frozenset[str] = frozenset()  # by a wrapper, or by position in a partial
    complete: bool = True  # if not, a wrapper may supply parameters that look required
    is_async: bool = False  # a call is expected to give a coroutine or an async generator
    plainly_wrapped: bool = False  # and to run a wrapper that is not `async` first
    needs_a_loop: bool = False  # which cannot do without a running event loop
    problem: str = ""  # why it cannot be a step

    def without(self, names: Iterable[str]) -> "Signature":
        supplied = self.supplied.union(names)
        left = {name: each for name, each in self.parameters.items() if name not in supplied}
        return replace(self, parameters=left, supplied=supplied)

    def marking(self, names: Iterable[str], **marks: Any) -> "Signature":
        known = self.parameters
        marked = {name: known[name]._replace(**marks) for name in names if name in known}
        return replace(self, parameters=known | marked)

    def positional(self) -> list[str]:
        return [name for name, each in self.parameters.items() if each.positional]


def parameter_names(code: Callable[..., Any]) -> tuple[str, ...]:
    """The names that a call of it could take from the variables."""
    return tuple(name for name, each in signature(code).parameters.items() if not each.bound)


def signature(code: Callable[..., Any]) -> Signature:
    return _layer(code, (), None, 0)


def is_plain(code: Callable[..., Any]) -> bool:
    """A quick test for most functions: that it cannot be a wrapper."""
    if type(code) is not FunctionType or code.__closure__ or code.__dict__:
        return False
    return not code.__code__.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)


def _is_async(code: Callable[..., Any]) -> bool:
    return inspect.iscoroutinefunction(code) or inspect.isasyncgenfunction(code)


def _layer(code: Any, given: tuple[Any, ...], wrapped: Any, depth: int) -> Signature:
    """`given` are the leading arguments that an outer layer binds, and will take off."""
    if depth > _MAX_LAYERS:
        return _declared(code)
    if isinstance(code, partial):
        inner = _applied(code.func, code.args, given, None, depth)
        hidden = code.keywords.keys() - inner.parameters.keys()
        return inner.marking(code.keywords, bound=True).without(hidden)
    if type(code) is MethodType:
        return _applied(code.__func__, (code.__self__,), given, None, depth)
    if isinstance(code, type) or getattr(code, "__signature__", None):
        return _declared(code)
    wrapped = wrapped or getattr(code, "__wrapped__", None)
    if type(code) is FunctionType:
        return _function(code, given, wrapped, depth)
    if type(type(code).__call__) is FunctionType:
        inner = _applied(type(code).__call__, (code,), given, wrapped, depth)
        return replace(inner, is_async=inner.is_async or _is_async(code))
    # Such as what `functools.cache` makes, which is written in C
    return _layer(wrapped, given, None, depth + 1) if callable(wrapped) else _declared(code)


def _applied(
    code: Any, arguments: tuple[Any, ...], given: tuple[Any, ...], wrapped: Any, depth: int
) -> Signature:
    inner = _layer(code, arguments + given, wrapped, depth + 1)
    taken = inner.positional()[: len(arguments)]
    left = {name: each for name, each in inner.parameters.items() if name not in taken}
    named = (name for name in taken if inner.parameters[name].keyword)
    return replace(inner, parameters=left).without(named)


def _function(code: FunctionType, given: tuple[Any, ...], wrapped: Any, depth: int) -> Signature:
    own = _declared(code, follow_wrapped=False)
    if wrapped is None and not (own.takes_more or own.takes_any):
        return own
    arguments = dict(zip(own.positional(), given, strict=False))
    held = callees.held(code, arguments)
    if wrapped is None:
        targets = {name: held[name] for name in held if Wrapper(code.__code__).passes_on(name)}
        if len(set(map(id, targets.values()))) > 1:
            return _ambiguous(own, targets)
        if not targets:
            return _delegating(code, own, arguments, depth)
        wrapped = next(iter(targets.values()))
    callee = [name for name, each in held.items() if each is wrapped]
    return _through(code, own, wrapped, callee, depth)


def _delegating(
    code: FunctionType, own: Signature, arguments: dict[str, Any], depth: int
) -> Signature:
    """For one that may call a global or a method. With parameters of its own it is no wrapper."""
    if len(own.positional()) > len(arguments):
        return own
    defaults = {name: each.default for name, each in own.parameters.items()}
    found = {}
    for name, target in callees.called(code, defaults | arguments).items():
        outer = _through(code, own, target, [name], depth)
        if outer.parameters.keys() - own.parameters.keys():  # which a logger would not add
            found[name] = replace(outer, takes_any=own.takes_any)
    return _ambiguous(own, found) if len(found) > 1 else next(iter(found.values()), own)


def _ambiguous(own: Signature, targets: Iterable[str]) -> Signature:
    problem = f"it may pass its arguments to any of {listing(list(targets))}"
    return replace(own, problem=f"{problem}; give the wrapper @functools.wraps(function)")


def _through(
    code: FunctionType, own: Signature, wrapped: Any, callee: list[str], depth: int
) -> Signature:
    call = _patching(code, wrapped) or Wrapper(code.__code__).forwarding(callee)
    inner = _layer(wrapped, (), None, depth + 1)
    names, outer = code.__code__.co_names, _wrapping(own, call, inner)
    if own.is_async or not inner.is_async or _RUNS_COROUTINES.intersection(names):
        return replace(outer, is_async=own.is_async)
    needs_a_loop = inner.needs_a_loop or not _NEEDS_A_LOOP.isdisjoint(names)
    return replace(outer, is_async=True, plainly_wrapped=True, needs_a_loop=needs_a_loop)


def _wrapping(own: Signature, call: Forwarding, inner: Signature) -> Signature:
    """The wrapper's own parameters, and those of the function that its `*` and `**` lead to."""
    positional = inner.positional()
    filled = dict(zip(call.before, positional, strict=False))
    parameters = {}
    for name, each in own.parameters.items():
        # One that is only handed on under another name goes by the function's name for it.
        renamed = each.positional and name not in inner.parameters and name in filled
        if twin := inner.parameters.get(filled[name] if renamed else name):
            each = twin._replace(
                default=each.default,
                positional=each.positional,
                keyword=each.keyword and not renamed,
            )
        parameters[each.name] = each
    last = positional[len(positional) - call.after :]
    rest = inner.without([*positional[: len(call.before)], *last, *call.keywords])
    for name, each in rest.marking(call.fallbacks, optional=True).parameters.items():
        by_position = each.positional and own.takes_more
        by_name = each.keyword and own.takes_any and not (by_position and call.by_position)
        if by_position or by_name:
            parameters.setdefault(name, each._replace(positional=by_position, keyword=by_name))
    # The wrapper's own options come last, so that none is taken for the first parameter.
    options = own.parameters.keys() - inner.parameters.keys() - {*own.positional()}
    return Signature(
        dict(sorted(parameters.items(), key=lambda entry: entry[0] in options)),
        own.takes_more and inner.takes_more,
        own.takes_any and inner.takes_any,
        rest.supplied.difference(parameters),
        not (own.takes_more or own.takes_any) or (call.complete and inner.complete),
        problem=inner.problem,
    )


def _patching(code: FunctionType, wrapped: Any) -> Forwarding | None:
    """`mock.patch` lists its patches, and gives an argument for each that makes a mock."""
    patches = getattr(code, "patchings", None)
    if patches is getattr(wrapped, "patchings", None) or not patches:
        return None
    default = sys.modules["unittest.mock"].DEFAULT
    return Forwarding(
        tuple("" for each in patches if each.new is default and not each.attribute_name)
    )


def _declared(code: Any, *, follow_wrapped: bool = True) -> Signature:
    try:
        declared = _inspect(code, follow_wrapped=follow_wrapped).parameters.values()
    except ValueError:  # some built-in functions do not say
        return Signature(takes_any=True)
    source = inspect.unwrap(code) if follow_wrapped else code
    module = sys.modules.get(getattr(source, "__module__", ""))
    namespace = getattr(source, "__globals__", vars(module) if module else {})
    parameters = {
        each.name: Parameter(
            each.name,
            each.default,
            each.annotation,
            namespace,
            positional=each.kind is not each.KEYWORD_ONLY,
            keyword=each.kind is not each.POSITIONAL_ONLY,
        )
        for each in declared
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }
    return Signature(
        parameters,
        takes_more=any(each.kind is each.VAR_POSITIONAL for each in declared),
        takes_any=any(each.kind is each.VAR_KEYWORD for each in declared),
        is_async=_is_async(code) or _is_async(type(code).__call__),
    )
