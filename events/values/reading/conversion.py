"""Turning a stored value into what an annotation asks for.

Plain data is converted and validated. A record is rebuilt as it was, or refused.
"""

from collections import UserList, abc, defaultdict, deque
from collections.abc import Iterable
from itertools import count, repeat
from types import SimpleNamespace
from typing import Annotated, Any

import msgspec

from taskloom.events.errors import BadValue, listing
from taskloom.events.values.columns import MANY, Column, kinds_of
from taskloom.events.values.decoding import Note, as_data, like
from taskloom.events.values.form import Named, Subclassed
from taskloom.events.values.layouts import stand_in
from taskloom.events.values.layouts.base import RecordLayout
from taskloom.events.values.layouts.models import ModelLayout
from taskloom.events.values.layouts.wrappers import EnumLayout, builtin_base
from taskloom.events.values.reading.coercion import NUMBERS, coerce
from taskloom.events.values.reading.fitting import fits
from taskloom.events.values.reading.mismatch import Mismatch, out_of_reach
from taskloom.events.values.reading.rebuilding import Rebuilder, flat_record
from taskloom.events.values.reading.shapes import ANYTHING, Choice, Shape, describe, shape_of
from taskloom.events.values.reading.unions import Change, Unions
from taskloom.events.values.scalars import LEAVES, as_subtype, listed, plain_base
from taskloom.events.values.tables import Table

_SEQUENCES = (list, set, frozenset, tuple, deque)
_LISTS = (list, abc.Sequence, abc.Iterable)
_MAPPINGS = (abc.Mapping, SimpleNamespace)
_ITERATORS = (abc.Iterator, abc.Generator)
_FACTORIES = (list, set, dict, int, float, str)


def convert(
    stored: Any, annotation: Any, note: Note | None, *, with_tags: bool, with_names: bool
) -> Any:
    """Raises BadValue. Without tags it has only JSON's types, and without names no `Named`."""
    shape = shape_of(annotation)
    if type(stored) in shape.ready:
        return stored
    try:
        if type(stored) is Table:
            if records := _whole_table(stored, shape):
                return records
            stored = stored.records()
        if isinstance(stored, Named) and (record := flat_record(stored, shape)) is not None:
            return record
        if not with_names and fits(stored, shape, has_text_keys=not with_tags):
            return stored
        return _Converter(shape, note, with_names=with_names).convert(stored, shape)
    except Mismatch as mismatch:
        raise BadValue(str(mismatch)) from None
    except RecursionError:
        raise BadValue("it is nested too deep for its annotation; use a flatter value") from None


def _whole_table(table: Table, shape: Shape) -> Column | None:
    """A short cut for a list of records whose class is as it was. None for any other case."""
    if len(shape.choices) != 1 or (holder := shape.choices[0]).kind not in _LISTS or holder.limits:
        return None
    members = holder.member(0)
    choice = members.by_name.get(table.name) if members.is_only_classes else None
    return Rebuilder(shape).table(table, choice) if choice else None


def is_record(annotation: Any) -> bool:
    return any(isinstance(each.layout, RecordLayout) for each in shape_of(annotation).choices)


class _Converter:
    def __init__(self, whole: Shape, note: Note | None, *, with_names: bool) -> None:
        self._note = note
        self._with_names = with_names
        self._rebuilder = Rebuilder(whole)
        self._unions = Unions(self._as)
        self._changed = self._unions.changed

    def convert(self, value: Any, shape: Shape) -> Any:
        if type(value) in shape.ready:
            return value
        if isinstance(value, Named):
            return self._record(value, shape)
        if len(shape.choices) == 1:
            return self._as(value, shape.choices[0])
        return self._unions.convert(value, shape)

    def _record(self, stored: Named, shape: Shape) -> Any:
        if choice := self._rebuilder.choose(stored, shape):
            return self._rebuilder.instances([stored], choice)[0]
        plain = shape if _is_a_dict(stored) else shape.without_classes
        if not plain.choices or any(each.unresolved or each.unfollowed for each in plain.choices):
            raise out_of_reach(stored, shape)
        try:
            data = self._changed(Change.CLASS_DROPPED, self.convert(stored.data, plain))
        except Mismatch:
            if _is_a_dict(stored) or any(each.holds(type(stored.data)) for each in plain.choices):
                raise
            raise out_of_reach(stored, shape) from None
        if self._note and (type(data) is dict or shape.takes_anything):
            self._note(data, stored)
        return data

    def _as(self, value: Any, choice: Choice) -> Any:
        if choice.unresolved:
            raise Mismatch(choice.unresolved)
        if choice.takes_anything:
            return self._data(value, choice)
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
            return self._fields(value, choice, layout)
        if isinstance(layout, EnumLayout):
            return self._changed(Change.PARSED, layout.construct(as_data(value)))
        if given is dict and (issubclass(kind, _MAPPINGS) or issubclass(dict, kind)):
            return self._retyped(self._entries(value, choice), choice)
        if choice.is_typed_dict:
            raise Mismatch(f"Expected `{kind.__name__}`, got `{given.__name__}`")
        if given is range and _is_collection(kind):
            value, given = self._changed(Change.RETYPED, listed(value)), list
        if given in _SEQUENCES and _is_collection(kind):
            return self._collection(value, choice)
        if given in LEAVES and issubclass(given, kind) and (kind not in LEAVES or kind is given):
            return value
        base = (builtin_base(kind) or str) if layout else plain_base(kind, given)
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
            wanted = choice.value(None).choices[0].kind
            factory = wanted if wanted in _FACTORIES else None
            return self._changed(Change.RETYPED, defaultdict(factory, plain))
        if choice.layout:
            return self._changed(Change.PARSED, choice.layout.construct(plain))
        if stand_in(kind):
            return self._changed(Change.RETYPED, as_subtype(plain, kind))
        raise Mismatch(f"Expected `{kind.__name__}`, got `{type(plain).__name__}`")

    def _entries(self, entries: dict[Any, Any], choice: Choice) -> dict[Any, Any]:
        keys = self._members(list(entries), choice.member(0), hashable=True)
        if choice.is_typed_dict:
            if missing := sorted(choice.required_keys - entries.keys()):
                raise Mismatch(f"{choice.kind.__name__} needs {listing(missing)}")
            members = [self._part(each, choice.value(key), key) for key, each in entries.items()]
            if not entries.keys() <= choice.fields.keys():
                self._changed(Change.OTHER_KEYS, members)
        else:
            members = self._members(list(entries.values()), choice.value(None), keys=entries)
        converted = dict(zip(keys, members, strict=True))
        if len(converted) < len(entries):
            raise Mismatch(f"two keys would become one as `{choice.member(0)}`")
        return converted

    def _collection(self, value: Any, choice: Choice) -> Any:
        kind, members = choice.kind, list(value)
        if choice.length is None:
            is_set = issubclass(type(value) if isinstance(value, kind) else kind, abc.Set)
            members = self._members(members, choice.member(0), hashable=is_set)
        elif len(members) != choice.length or isinstance(value, abc.Set):
            raise Mismatch(f"Expected a sequence of length {choice.length}, got {value!r:.60}")
        else:
            members = [self._part(each, choice.member(at), at) for at, each in enumerate(members)]
        if isinstance(value, kind):
            return like(value, members)
        if kind in _ITERATORS:
            return self._changed(Change.RETYPED, (member for member in members))
        for plain in _SEQUENCES:
            if issubclass(plain, kind):
                return self._changed(Change.RETYPED, plain(members))
        return self._retyped(members, choice)

    def _members(
        self, members: Column, shape: Shape, *, hashable: bool = False, keys: Iterable[object] = ()
    ) -> Column:
        kinds = kinds_of(members) - shape.ready
        if not kinds:
            return members
        if hashable and shape.choices == ANYTHING.choices:
            return [as_data(each, self._note, hashable=True) for each in members]
        are_records = (
            len(members) >= MANY and shape.is_only_classes and kinds <= {Named, Subclassed}
        )
        if are_records and not (Subclassed in kinds and any(map(_is_a_dict, members))):
            return self._rebuilder.column(members, shape)
        return list(map(self._part, members, repeat(shape), keys or count()))

    def _fields(self, value: Any, choice: Choice, layout: RecordLayout) -> Any:
        given, shapes = layout.given(value), choice.fields
        for field, member in given.items():
            shape = ANYTHING if field.converts else shapes.get(field.name, ANYTHING)
            if type(member) not in shape.ready:
                given[field] = self._part(member, shape, field.key)
        change = Change.RETYPED if given.keys() >= layout.parameters else Change.OTHER_KEYS
        return self._changed(change, layout.construct(given))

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

    def _data(self, value: Any, choice: Choice) -> Any:
        if not self._with_names:
            return value

        def note(data: object, stored: Named) -> None:
            if choice.unfollowed and type(stored) is Named:
                raise out_of_reach(stored, Shape([choice]))
            self._changed(Change.CLASS_DROPPED, data)
            if self._note:
                self._note(data, stored)

        return as_data(value, note)


def _is_a_dict(stored: Any) -> bool:
    """Such as a `defaultdict`, which is plain data to any class but its own."""
    return type(stored) is Subclassed and type(stored.data) is dict


def _is_collection(kind: type) -> bool:
    general = any(issubclass(each, kind) for each in _SEQUENCES)
    special = builtin_base(kind) in _SEQUENCES or issubclass(kind, UserList)
    return general or special or kind in _ITERATORS


def _holds_names(value: object) -> bool:
    found: list[Named] = []
    as_data(value, lambda _, stored: found.append(stored))
    return bool(found)
