"""An annotation, reduced to the classes that it allows and the shapes of their parts."""

from __future__ import annotations

import typing
from collections import Counter, abc
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import InitVar
from functools import cached_property, lru_cache
from types import NoneType, SimpleNamespace, UnionType
from typing import (
    Annotated,
    Any,
    ForwardRef,
    Literal,
    NewType,
    TypeAlias,
    TypeVar,
    get_args,
    get_origin,
)

import msgspec

from taskloom.events.values.layouts import layout_of, stand_in
from taskloom.events.values.layouts.base import RecordLayout
from taskloom.events.values.reading.hints import Unresolved, own_hints, resolve
from taskloom.events.values.scalars import LEAVES

# What each type variable stands for
Bindings: TypeAlias = "tuple[tuple[object, Shape], ...]"

_QUALIFIERS = ("Final", "NotRequired", "ReadOnly", "Required")


class Choice:
    """One member of a union. Its parts are worked out on demand, since they may lead back to it."""

    def __init__(self, kind: Any, arguments: tuple[Any, ...] = (), bindings: Bindings = ()) -> None:
        self.kind = kind
        self.layout = layout_of(kind)
        self.is_typed_dict = issubclass(kind, dict) and hasattr(kind, "__total__")
        self.takes_anything = kind is object or getattr(kind, "_is_protocol", False)
        self.literals: tuple[Any, ...] = ()
        self.limits: tuple[msgspec.Meta, ...] = ()
        # Why the class is not known. The first stops all plain data, and the second only records.
        self.unresolved: str | None = None
        self.unfollowed: str | None = None
        self._arguments = arguments
        self._bindings = bindings

    def subclass(self, kind: type) -> Choice:
        """With the type arguments that follow from this one's."""
        variables = getattr(kind, "__parameters__", ())
        marks = tuple((variable, Shape([Choice(object)])) for variable in variables)
        passed = Choice(kind, variables, marks)._ancestry.get(self.kind, ())
        given = dict(zip(passed, self._ancestry[self.kind], strict=False))
        return Choice(
            kind, variables, tuple((v, given[mark]) for v, mark in marks if mark in given)
        )

    def holds(self, kind: type) -> bool:
        """Whether a built-in collection of this type is one of its instances."""
        if self.is_typed_dict:
            return kind is dict
        return self.takes_anything or issubclass(kind, self.kind)

    @cached_property
    def required_keys(self) -> frozenset[str]:
        """Python misses a `NotRequired` in an annotation that is text."""
        marks = {
            key: getattr(get_origin(hint), "_name", "")
            for key, hint in own_hints(self.kind).items()
        }
        required = self.kind.__required_keys__ | {k for k in marks if marks[k] == "Required"}
        return frozenset(key for key in required if marks[key] != "NotRequired")

    @cached_property
    def contents(self) -> Shape:
        """For a subclass of a built-in collection, the shape of its data."""
        variables = range(len(self.parts))
        kind = dict if issubclass(self.kind, abc.Mapping | SimpleNamespace) else list
        return Shape([Choice(kind, tuple(variables), tuple(enumerate(self.parts)))])

    @cached_property
    def fields(self) -> dict[str, Shape]:
        """By attribute, or by key for a TypedDict."""
        fields: dict[str, Shape] = {}
        for owner in reversed(self.kind.__mro__):
            # A TypedDict has the fields of its bases as its own.
            for source in self._ancestry if self.is_typed_dict and owner is self.kind else [owner]:
                bindings = (*self._bound(source), (typing.Self, shape_of(self.kind)))
                fields |= {n: shape_of(hint, bindings) for n, hint in own_hints(source).items()}
        return fields

    @cached_property
    def has_stand_ins(self) -> bool:
        return any(shape.stood_in_for for shape in self.fields.values())

    @cached_property
    def parts(self) -> tuple[Shape, ...]:
        """The type arguments of the collection that it is."""
        for owner, parts in self._ancestry.items():
            if parts and owner.__module__ in ("builtins", "collections", "collections.abc"):
                return (*parts, shape_of(int)) if owner is Counter else parts
        return ()

    @cached_property
    def length(self) -> int | None:
        """That of a tuple with an annotation for each place."""
        fixed = self.kind is tuple and self._arguments and self._arguments[-1] is not ...
        return len(self._arguments) if fixed else None

    def member(self, place: int) -> Shape:
        """For a mapping, that of its keys."""
        if self.length and place < self.length:
            return self.parts[place]
        return self.parts[0] if self.parts else ANYTHING

    def value(self, key: object) -> Shape:
        if self.is_typed_dict:
            return self.fields.get(key, ANYTHING)  # type: ignore[call-overload,no-any-return]
        if isinstance(self.layout, RecordLayout):
            field = self.layout.inputs.get(key)  # type: ignore[call-overload]
            return self.fields.get(field.name, ANYTHING) if field else ANYTHING
        return self.parts[1] if self.parts[1:] and issubclass(self.kind, abc.Mapping) else ANYTHING

    @cached_property
    def _ancestry(self) -> dict[type, tuple[Shape, ...]]:
        """The class and its generic bases, each with its type arguments."""
        own = (shape_of(each, self._bindings) for each in self._arguments if each is not ...)
        found, waiting = {}, [(self.kind, tuple(own))]
        for owner, parts in waiting:
            if isinstance(owner, type) and owner not in found:
                found[owner] = parts
                bindings = tuple(zip(_variables(owner), parts, strict=False))
                waiting += [
                    (get_origin(base) or base, tuple(shape_of(a, bindings) for a in get_args(base)))
                    for base in vars(owner).get("__orig_bases__", owner.__bases__)
                ]
        return found

    def _bound(self, owner: type) -> Bindings:
        return tuple(zip(_variables(owner), self._ancestry.get(owner, ()), strict=False))


class Shape:
    def __init__(self, choices: Iterable[Choice]) -> None:
        self.choices = list(choices)
        self.takes_anything = any(choice.takes_anything for choice in self.choices)
        free = [
            each for each in self.choices if not (each.limits or each.literals or each.unresolved)
        ]
        # The scalars that need no work
        self.ready = frozenset(
            kind for kind in LEAVES if any(c.kind is kind or c.takes_anything for c in free)
        )
        # Those whose instances are stored as plainer ones, such as Counter
        self.stood_in_for = [each.kind for each in self.choices if stand_in(each.kind)]
        self.is_only_classes = all(each.layout or each.kind is NoneType for each in self.choices)
        self._merged: dict[tuple[Shape, ...], Shape] = {}

    def __str__(self) -> str:
        return " | ".join(dict.fromkeys(map(describe, self.choices)))

    @cached_property
    def by_name(self) -> dict[str, Choice]:
        """Its classes by their stored names, where a name can mean only one."""
        named = [(each.layout.name, each) for each in self.choices if each.layout]
        counts = Counter(name for name, _ in named)
        return {name: each for name, each in named if counts[name] == 1}

    @cached_property
    def without_classes(self) -> Shape:
        """What is left for the data of a record whose class it does not reach."""
        plain = [each for each in self.choices if not each.layout]
        return self if len(plain) == len(self.choices) else Shape(plain)

    def member(self, place: int) -> Shape:
        """What any of its collections allows there."""
        return self._merge(each.member(place) for each in self.choices)

    def value(self, key: object) -> Shape:
        return self._merge(each.value(key) for each in self.choices)

    def _merge(self, shapes: Iterable[Shape]) -> Shape:
        telling = tuple(shape for shape in shapes if shape is not ANYTHING)
        if len(telling) < 2:
            return telling[0] if telling else ANYTHING
        if telling not in self._merged:
            self._merged[telling] = Shape(choice for shape in telling for choice in shape.choices)
        return self._merged[telling]


def either(choices: list[Choice]) -> Choice:
    """One for several of the same class, such as `Box[Credit] | Box[Debit]`."""
    if len(choices) == 1:
        return choices[0]
    merged = copy(choices[0])
    merged.fields = {
        name: Shape(part for each in choices for part in each.fields[name].choices)
        for name in merged.fields
    }
    literals = [each.literals for each in choices]
    merged.literals = sum(literals, ()) if all(literals) else ()
    return merged


def describe(choice: Choice) -> str:
    if choice.literals:
        return " | ".join(map(repr, choice.literals))
    name = "None" if choice.kind is NoneType else choice.kind.__name__
    parts = (" | ".join(each.kind.__name__ for each in part.choices) for part in choice.parts)
    return f"{name}[{', '.join(parts)}]" if choice.parts else name


def shape_of(annotation: Any, bindings: Bindings = ()) -> Shape:
    if annotation is Any or annotation is object:
        return ANYTHING
    if type(annotation) is Shape:
        return annotation
    try:
        hash(annotation)
    except TypeError:  # `Annotated` takes any object
        return Shape(_choices(annotation, bindings))
    return _shape_of(annotation, bindings)


@lru_cache(maxsize=4096)
def _shape_of(annotation: Any, bindings: Bindings) -> Shape:
    bound = dict(bindings).get(annotation)
    return bound or Shape(_choices(annotation, bindings))


def _choices(annotation: Any, bindings: Bindings) -> Iterator[Choice]:
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Annotated:
        limits = tuple(each for each in arguments[1:] if isinstance(each, msgspec.Meta))
        for choice in _choices(arguments[0], bindings):
            choice = copy(choice)
            choice.limits += limits if choice.kind is not NoneType else ()
            yield choice
    elif origin is Literal:
        for kind in dict.fromkeys(map(type, arguments)):
            choice = Choice(kind)
            choice.literals = tuple(each for each in arguments if type(each) is kind)
            yield choice
    elif type(origin).__name__ == "TypeAliasType":
        given = (shape_of(each, bindings) for each in arguments)
        yield from _choices(
            _meaning(origin), tuple(zip(origin.__type_params__, given, strict=False))
        )
    elif isinstance(origin, TypeVar) or origin is typing.Self:
        bound = dict(bindings).get(origin)
        yield from bound.choices if bound else _all(_unbound(origin), bindings)
    elif (inner := _wrapped(origin, arguments)) is not None:
        yield from _all(inner, bindings)
    elif isinstance(origin, type) and origin is not Any:
        yield Choice(origin, arguments, bindings)
    else:
        yield _unknown(origin)


def _unknown(annotation: Any) -> Choice:
    choice = Choice(object)
    if isinstance(annotation, Unresolved):
        choice.unresolved = annotation.reason
    elif isinstance(annotation, str | ForwardRef):  # what is left of an alias that names itself
        name = getattr(annotation, "__forward_arg__", annotation)
        choice.unfollowed = f"{name!r} is only text there; define it with `type` or TypeAliasType"
    return choice


def _all(annotations: Iterable[Any], bindings: Bindings) -> Iterator[Choice]:
    for annotation in annotations:
        yield from _choices(annotation, bindings)


def _wrapped(origin: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
    """The annotations that it stands for, if it is no more than those."""
    if origin in (typing.Union, UnionType, InitVar) or getattr(origin, "_name", "") in _QUALIFIERS:
        return arguments or (Any,)
    if isinstance(origin, NewType):
        return (origin.__supertype__,)
    if isinstance(origin, InitVar):
        return (origin.type,)
    return (NoneType,) if origin is None else (str,) if origin is typing.LiteralString else None


def _meaning(alias: Any) -> Any:
    try:
        return resolve(alias.__value__, alias)
    except NameError:  # a name that exists only for type checkers
        return Any


def _unbound(variable: Any) -> tuple[Any, ...]:
    bound = getattr(variable, "__bound__", None)
    return getattr(variable, "__constraints__", ()) or (resolve(bound, variable) if bound else Any,)


def _variables(kind: type) -> tuple[Any, ...]:
    return vars(kind).get("__parameters__", ())  # type: ignore[no-any-return]


ANYTHING = Shape([Choice(object)])
