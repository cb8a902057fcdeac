"""Giving stored records their classes back.

What a record holds was checked when the record was made, so nothing in it is converted: its
annotations only say which classes the records inside it may have. A field that takes anything may
have any class that the parameter's annotation names elsewhere.
"""

from collections.abc import Callable
from contextlib import suppress
from operator import attrgetter
from typing import Any

from taskloom.events.values.columns import (
    Column,
    by_group,
    flattened,
    have_same_keys,
    kinds_of,
    regrouped,
)
from taskloom.events.values.decoding import like
from taskloom.events.values.form import FIELD_NAMES, Named, Subclassed
from taskloom.events.values.layouts.base import DATA, Layout, RecordLayout
from taskloom.events.values.reading.classes import choose, named_in
from taskloom.events.values.reading.mismatch import Mismatch, out_of_reach
from taskloom.events.values.reading.shapes import ANYTHING, Choice, Shape
from taskloom.events.values.scalars import LEAVES, as_subtype
from taskloom.events.values.tables import Table


def flat_record(stored: Named, shape: Shape) -> Any:
    """A short cut for a record of scalars whose class is as it was. None for any other."""
    choice, row = shape.by_name.get(stored.name), stored.data
    if choice and choice.layout and not stored.state and type(row) is dict:
        is_flat = LEAVES.issuperset(map(type, row.values())) and not choice.has_stand_ins
        return choice.layout.from_row(row) if is_flat else None
    return None


class Rebuilder:
    """For one value, since the classes that exist may change."""

    def __init__(self, whole: Shape) -> None:
        self._whole = whole
        self._chosen: dict[tuple[object, ...], Choice | None] = {}

    def choose(self, stored: Named, shape: Shape) -> Choice | None:
        if choice := shape.by_name.get(stored.name):
            return choice
        key = shape, _group(stored)
        if key not in self._chosen:
            self._chosen[key] = choose(stored, shape)
        return self._chosen[key]

    def column(self, column: Column, shape: Shape) -> Column:
        """Every collection in the result is a new one."""
        kinds = kinds_of(column)
        if kinds <= LEAVES and not shape.stood_in_for:
            return column
        if len(kinds) > 1:
            return by_group(column, map(type, column), lambda alike, _: self.column(alike, shape))
        for kind in kinds:
            if issubclass(kind, Named):
                return self._records(column, shape)
            if kind is dict:
                column = [self._dict(each, shape) for each in column]
            elif kind not in LEAVES:
                column = self._collections(column, shape)
            if shape.stood_in_for and not any(each.kind is kind for each in shape.choices):
                column = [_as_annotated(value, shape) for value in column]
        return column

    def instances(self, stored: list[Named], choice: Choice) -> Column:
        """Those stored with the same keys."""
        return self._assembled(lambda layout: layout.columns(stored), len(stored), choice)

    def table(self, table: Table, choice: Choice) -> Column | None:
        """None unless its columns are the fields of the class."""
        layout = choice.layout
        columns = isinstance(layout, RecordLayout) and layout.from_table(table.columns)
        if table.state or not columns:
            return None
        return self._assembled(lambda _: columns, len(next(iter(columns.values()))), choice)

    def _assembled(
        self, attributes: Callable[[Layout], dict[str, Column]], count: int, choice: Choice
    ) -> Column:
        layout = choice.layout
        assert layout
        try:
            columns = attributes(layout)
            for name, column in columns.items():
                shape = choice.contents if name == DATA else choice.fields.get(name, ANYTHING)
                try:
                    columns[name] = self.column(column, shape)
                except Mismatch as mismatch:
                    raise mismatch.inside(name) if name else mismatch from None
            instances = layout.assemble(columns, count)
        except (ValueError, TypeError, AttributeError) as error:
            raise Mismatch(str(error)) from None
        except KeyError as error:
            raise Mismatch(f"{choice.kind.__name__} no longer has {error}") from None
        if choice.literals and any(each not in choice.literals for each in instances):
            raise Mismatch(f"Expected one of {choice.literals}, got {instances[0]!r}")
        return instances

    def _records(self, stored: Column, shape: Shape) -> Column:
        if len(stored) > 1 and not _are_alike(stored):
            return by_group(stored, map(_group, stored), lambda alike, _: self._alike(alike, shape))
        return self._alike(stored, shape)

    def _alike(self, stored: Column, shape: Shape) -> Column:
        choice = self.choose(stored[0], shape)
        if choice is None and shape.takes_anything:
            choice = self.choose(stored[0], named_in(self._whole))
        if choice:
            return self.instances(stored, choice)
        if type(stored[0]) is not Subclassed or not shape.without_classes.choices:
            raise out_of_reach(stored[0], shape)
        return self.column([each.data for each in stored], shape)

    def _dict(self, entries: dict[Any, Any], shape: Shape) -> dict[Any, Any]:
        keys, members = self.column(list(entries), shape.member(0)), list(entries.values())
        if any(
            each.is_typed_dict or isinstance(each.layout, RecordLayout) for each in shape.choices
        ):
            members = [self.column([v], shape.value(key))[0] for key, v in entries.items()]
        else:
            members = self.column(members, shape.value(None))
        return dict(zip(keys, members, strict=True))

    def _collections(self, column: Column, shape: Shape) -> Column:
        if any(each.length for each in shape.choices):
            groups = [
                [self.column([member], shape.member(at))[0] for at, member in enumerate(each)]
                for each in column
            ]
        else:
            groups = regrouped(self.column(flattened(column), shape.member(0)), map(len, column))
        return groups if type(column[0]) is list else list(map(like, column, groups))


def _as_annotated(value: object, shape: Shape) -> object:
    for kind in shape.stood_in_for:
        with suppress(ValueError):
            return as_subtype(value, kind)
    return value


def _group(stored: Named) -> tuple[object, ...]:
    """Equal for records that can be rebuilt together."""
    data, state = stored.data, stored.state or {}
    return stored.name, type(data) is dict and tuple(data), tuple(state), state.get(FIELD_NAMES)


def _are_alike(stored: Column) -> bool:
    """Quickly, as for the rows of a table; False may be wrong."""
    rows = list(map(attrgetter("data"), stored))
    kinds = kinds_of(rows)
    return (
        len(set(map(attrgetter("name"), stored))) == 1
        and len(set(map(id, map(attrgetter("state"), stored)))) == 1
        and (kinds <= LEAVES or (kinds == {dict} and have_same_keys(rows)))
    )
