"""Turning a stored value into what an annotation asks for.

Plain data is converted and validated. A record is rebuilt as it was, or refused.
"""

from collections import abc, defaultdict, deque
from enum import Enum, IntEnum
from typing import Annotated, Any

import msgspec

from taskloom.events.errors import BadValue, listing
from taskloom.events.values.coercion import NUMBERS, coerce
from taskloom.events.values.columns import MANY, Column, kinds_of
from taskloom.events.values.decoding import Note, as_data, like, read
from taskloom.events.values.fitting import already_fit
from taskloom.events.values.form import Named, Value, has_names
from taskloom.events.values.layouts import Field, ModelLayout, RecordLayout
from taskloom.events.values.layouts.wrappers import builtin_base
from taskloom.events.values.mismatch import Mismatch
from taskloom.events.values.rebuilding import Rebuilder, out_of_reach
from taskloom.events.values.scalars import LEAVES, as_subtype, plain_base
from taskloom.events.values.shapes import ANYTHING, Choice, Shape, describe, shape_of
from taskloom.events.values.storable import CONTAINERS, stand_in

_SEQUENCES = CONTAINERS - {dict}


class Change(IntEnum):
    """How far a conversion took a value. Of a union's members, the one that takes it least wins."""

    NONE = 0
    RETYPED = 1
    PARSED = 2
    OTHER_KEYS = 3
    CLASS_DROPPED = 4


def load(value: Value, annotation: Any, note: Note | None = None) -> Any:
    """Raises BadValue. `note` is told of each record that is given as its data."""
    stored, shape, with_names = read(value), shape_of(annotation), has_names(value)
    try:
        if not with_names and already_fit([stored], shape):
            return stored
        return _Converter(note, with_names=with_names).convert(stored, shape)
    except Mismatch as mismatch:
        raise BadValue(str(mismatch)) from None
    except RecursionError:
        raise BadValue("it is nested too deep for its annotation; use a flatter value") from None


class _Converter:
    def __init__(self, note: Note | None, *, with_names: bool) -> None:
        self._note = note
        self._with_names = with_names
        self._rebuilder = Rebuilder()
        self._change = Change.NONE
        # Without it, unions inside unions would try each part once for every way to reach it.
        self._decided: dict[tuple[int, Shape], tuple[object, Any, Change | None]] = {}

    def convert(self, value: Any, shape: Shape) -> Any:
        if type(value) in shape.ready:
            return value
        if isinstance(value, Named):
            return self._record(value, shape)
        if len(shape.choices) == 1:
            return self._as(value, shape.choices[0])
        if type(value) in LEAVES:
            return self._best(value, shape)
        key = id(value), shape
        if key not in self._decided:
            before, self._change = self._change, Change.NONE
            try:
                self._decided[key] = value, self._best(value, shape), self._change
            except Mismatch as mismatch:
                self._decided[key] = value, str(mismatch), None
            self._change = before
        _, result, change = self._decided[key]
        if change is None:
            raise Mismatch(result)
        return self._changed(change, result)

    def _record(self, stored: Named, shape: Shape) -> Any:
        if choice := self._rebuilder.choose(stored, shape):
            return self._rebuilder.instances([stored], choice)[0]
        plain = shape.without_classes
        if not plain.choices or any(each.unresolved for each in plain.choices):
            raise out_of_reach(stored, shape)
        try:
            data = self._changed(Change.CLASS_DROPPED, self.convert(stored.data, plain))
        except Mismatch:
            if any(each.holds(type(stored.data)) for each in plain.choices):
                raise
            raise out_of_reach(stored, shape) from None
        if self._note and (shape.takes_anything or type(data) is dict):
            self._note(data, stored)
        return data

    def _best(self, value: Any, shape: Shape) -> Any:
        before, fits, refusals = self._change, [], []
        for choice in shape.choices:
            self._change = Change.NONE
            try:
                result = self._as(value, choice)
            except Mismatch as mismatch:
                if choice.kind is not type(None):
                    refusals.append((choice, mismatch))
                continue
            fits.append((self._change, choice, result))
            if self._change is Change.NONE:
                break
        self._change = before
        if len(refusals) == 1 and not fits:
            raise refusals[0][1]
        if not fits:
            reasons = (f"as {describe(choice)}: {why!s:.300}" for choice, why in refusals)
            raise Mismatch("; ".join(reasons))
        least = min(change for change, _, _ in fits)
        return self._changed(least, _only({c: result for n, c, result in fits if n == least}))

    def _as(self, value: Any, choice: Choice) -> Any:
        if choice.unresolved:
            raise Mismatch(choice.unresolved)
        if choice.takes_anything:
            return self._data(value)
        try:
            result = self._unchecked(value, choice)
            if choice.limits:
                limited = Annotated[(plain_base(type(result)), *choice.limits)]  # type: ignore[valid-type]
                msgspec.convert(result, limited)
        except (ValueError, TypeError, LookupError, ArithmeticError, AssertionError) as error:
            raise Mismatch(str(error)) from None  # as a class's own checks raise them
        if choice.literals and result not in choice.literals:
            raise Mismatch(f"Expected {describe(choice)}, got {result!r:.60}")
        return result

    def _unchecked(self, value: Any, choice: Choice) -> Any:
        kind, layout, given = choice.kind, choice.layout, type(value)
        if isinstance(layout, ModelLayout):
            return self._model(value, choice, layout)
        if isinstance(layout, RecordLayout):
            return self._changed(
                Change.RETYPED, layout.construct(self._fields(value, choice, layout))
            )
        if layout and issubclass(kind, Enum):
            return self._changed(Change.PARSED, _member(as_data(value), kind))
        if given is dict and (issubclass(kind, abc.Mapping) or issubclass(dict, kind)):
            return self._retyped(self._entries(value, choice), choice)
        if given in _SEQUENCES and _is_collection(kind):
            return self._collection(value, choice)
        if given in LEAVES and issubclass(given, kind) and (kind not in LEAVES or kind is given):
            return value
        base = (builtin_base(kind) or str) if layout else plain_base(kind)
        if given is not base:
            numeric = given in NUMBERS and base in NUMBERS
            value = self._changed(Change.RETYPED if numeric else Change.PARSED, coerce(value, base))
        return value if base is kind else self._retyped(value, choice)

    def _retyped(self, plain: Any, choice: Choice) -> Any:
        """As the subclass that is asked for, if one is."""
        kind = choice.kind
        if choice.is_typed_dict or isinstance(plain, kind):
            return plain
        if kind is defaultdict:
            factory = choice.value(None).choices[0].kind
            return self._changed(
                Change.RETYPED, defaultdict(factory if factory in _EMPTY else None, plain)
            )
        if choice.layout:
            return self._changed(Change.PARSED, choice.layout.construct(plain))
        if stand_in(kind):
            return self._changed(Change.RETYPED, as_subtype(plain, kind))
        raise Mismatch(f"Expected `{kind.__name__}`, got `{type(plain).__name__}`")

    def _entries(self, entries: dict[Any, Any], choice: Choice) -> dict[Any, Any]:
        if choice.is_typed_dict:
            if missing := sorted(choice.required_keys - entries.keys()):
                raise Mismatch(f"{choice.kind.__name__} needs {listing(missing)}")
            if not entries.keys() <= choice.fields.keys():
                self._changed(Change.OTHER_KEYS, None)
        keys = self._members(list(entries), choice.member(0), hashable=True)
        members = [self._part(member, choice.value(key), key) for key, member in entries.items()]
        converted = dict(zip(keys, members, strict=True))
        if len(converted) < len(entries):
            raise Mismatch(f"two keys would become one as `{choice.member(0)}`")
        return converted

    def _collection(self, value: Any, choice: Choice) -> Any:
        kind, members = choice.kind, list(value)
        if choice.length is None:
            hashable = issubclass(kind, abc.Set) or (
                isinstance(value, kind) and isinstance(value, abc.Set)
            )
            members = self._members(members, choice.member(0), hashable=hashable)
        elif len(members) != choice.length or isinstance(value, abc.Set):
            raise Mismatch(f"Expected a sequence of length {choice.length}, got {value!r:.60}")
        else:
            members = [self._part(each, choice.member(at), at) for at, each in enumerate(members)]
        if isinstance(value, kind):
            return like(value, members)
        self._changed(Change.RETYPED, None)
        if kind in (abc.Iterator, abc.Generator):
            return (member for member in members)
        plain = next(
            (each for each in (list, set, frozenset, tuple, deque) if issubclass(each, kind)), None
        )
        return plain(members) if plain else self._retyped(members, choice)

    def _members(self, members: Column, shape: Shape, *, hashable: bool) -> Column:
        kinds = kinds_of(members)
        if kinds <= shape.ready:
            return members
        if hashable and shape is ANYTHING:
            return [as_data(each, self._note, hashable=True) for each in members]
        if kinds == {Named} and len(members) >= MANY and all(each.layout for each in shape.choices):
            return self._rebuilder.column(members, shape)
        return [self._part(member, shape, place) for place, member in enumerate(members)]

    def _fields(self, value: Any, choice: Choice, layout: RecordLayout) -> dict[Field, Any]:
        given = layout.given(value)
        if len(given) < len(layout.fields) and any(
            f.parameter for f in layout.fields.values() if f not in given
        ):
            self._changed(Change.OTHER_KEYS, None)
        return {
            field: self._part(
                member,
                ANYTHING if field.converts else choice.fields.get(field.name, ANYTHING),
                field.key,
            )
            for field, member in given.items()
        }

    def _model(self, value: Any, choice: Choice, layout: ModelLayout) -> Any:
        """pydantic converts by its own rules, once the records inside have their classes."""
        if self._with_names and "root" in choice.fields and layout.kind.__pydantic_root_model__:
            value = self.convert(value, choice.fields["root"])
        elif self._with_names and type(value) is dict:
            value = {
                key: self._part(member, choice.value(key), key) if _holds_names(member) else member
                for key, member in value.items()
            }
        model = layout.construct(value)
        complete = layout.fields.keys() == model.model_fields_set
        return self._changed(Change.RETYPED if complete else Change.OTHER_KEYS, model)

    def _part(self, value: Any, shape: Shape, key: object) -> Any:
        try:
            return value if type(value) in shape.ready else self.convert(value, shape)
        except Mismatch as mismatch:
            raise mismatch.inside(key) from None

    def _data(self, value: Any) -> Any:
        if not self._with_names:
            return value

        def note(data: object, stored: Named) -> None:
            self._change = Change.CLASS_DROPPED
            if self._note:
                self._note(data, stored)

        return as_data(value, note)

    def _changed(self, change: Change, result: Any) -> Any:
        if change > self._change:
            self._change = change
        return result


_EMPTY = (list, set, dict, int, float, str)


def _is_collection(kind: type) -> bool:
    general = any(issubclass(each, kind) for each in _SEQUENCES)
    return general or kind in (abc.Iterator, abc.Generator) or builtin_base(kind) in _SEQUENCES


def _holds_names(value: object) -> bool:
    found: list[Named] = []
    as_data(value, lambda _, stored: found.append(stored))
    return bool(found)


def _member(value: Any, kind: type[Enum]) -> Enum:
    """Text from a command line may spell a number."""
    if type(value) is str and all(type(member.value) is int for member in kind):
        value = int(value) if value.removeprefix("-").isdecimal() else value
    if type(value) is bool and not any(type(member.value) is bool for member in kind):
        raise Mismatch(f"{value} is not a valid {kind.__name__}")
    return kind(value)


def _only(results: dict[Choice, Any]) -> Any:
    """Members that fit equally are no dilemma if they make the same of the value."""
    (choice, result), *others = sorted(results.items(), key=lambda pair: _rank(type(pair[1])))
    for other, rival in others:
        comparable = type(result) is type(rival) or {type(result), type(rival)} <= {*NUMBERS}
        if not (comparable and result == rival):
            names = sorted([describe(choice), describe(other)])
            raise Mismatch(
                f"it fits both {names[0]} and {names[1]}; hand on an instance of one, or tell "
                "them apart by a `Literal` field"
            )
    return result


def _rank(kind: type) -> int:
    return NUMBERS.index(kind) if kind in NUMBERS else 0
