"""A step's result may reach the next one as a spare. Nothing tells that from decoding it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum, StrEnum
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import msgspec
import pydantic
import pytest

from taskloom import BadValue
from taskloom.events import values
from taskloom.events.values import spares
from tests.events.values.samples import exactly

COUNT = 1_000


class State(Enum):
    OPEN = "open"


class Key(StrEnum):
    ID = "id"


@dataclass
class Bill:
    id: UUID
    amount: Decimal
    due: datetime | None
    state: State = State.OPEN


@dataclass
class Tagged:
    number: int
    tags: list[str] = field(default_factory=list)


class Renamed(msgspec.Struct, tag=True, rename="camel"):
    long_name: str


class Model(pydantic.BaseModel):
    number: int = pydantic.Field(serialization_alias="no")
    amount: Decimal = Decimal(0)


def bills(zone=UTC):
    due = datetime(2030, 1, 2, tzinfo=zone)
    return [Bill(UUID(int=n), Decimal(n) / 4, due if n % 2 else None) for n in range(COUNT)]


def rows(**more):
    return [{"id": n, "name": f"row {n}", "share": n / 7, **more} for n in range(COUNT)]


SPARED = {
    "flat rows": (rows, list[dict[str, Any]]),
    "nested rows": (lambda: rows(tags=["a"], place={"city": "Turku"}), list[dict]),
    "ragged rows": (lambda: [*rows(), *rows(note=None), {}], Sequence[dict]),
    "one row many times": (lambda: [{"name": "the same"}] * COUNT, list),
    "an enum as a key": (lambda: [*rows(), {Key.ID: 1, "name": "", "share": 0.5}], list),
    "rows in a dict": (lambda: {"rows": rows()}, dict[str, list[dict[str, str | int | float]]]),
    "text": (lambda: "text " * COUNT, str),
    "dataclasses": (bills, list[Bill]),
    "models": (lambda: [Model(number=n, amount=n) for n in range(COUNT)], list[Model]),
    "Structs": (lambda: [Renamed(f"name {n}") for n in range(COUNT)], Sequence[Renamed | None]),
}
DECODED = {
    "a tuple inside": (lambda: rows(pair=(1, 2)), list),
    "a surrogate inside": (lambda: rows(file="\udc80"), list),
    "NaN inside": (lambda: rows(ratio=float("nan")), list),
    "zoned times": (lambda: bills(ZoneInfo("Europe/Helsinki")), list[Bill]),
    "records with lists": (lambda: [Tagged(n, ["a"]) for n in range(COUNT)], list[Tagged]),
    "a model with an unset field": (
        lambda: [*(Model(number=n, amount=n) for n in range(COUNT)), Model(number=1)],
        list[Model],
    ),
    "a Decimal in each row": (lambda: rows(amount=Decimal("1.10")), list[dict]),
    "records in a dict": (lambda: {"bills": bills()}, dict[str, list[Bill]]),
}
CASES = SPARED | DECODED


def returned(value):
    return values.Handover().encode(value, "the result")


def spoil(value):
    if isinstance(value, list | dict):
        for member in list(value.values() if isinstance(value, dict) else value):
            spoil(member)
        value.clear()
    elif isinstance(value, Bill | Tagged):
        spoil(vars(value))


@pytest.mark.parametrize("name", CASES)
def test_a_spare_is_made_only_where_that_is_cheap_and_given_out_once(name):
    stored = returned(CASES[name][0]())
    assert (spares.take(stored) is not None) == (name in SPARED)
    assert spares.take(stored) is None


@pytest.mark.parametrize("is_annotated", [True, False])
@pytest.mark.parametrize("name", CASES)
def test_each_load_is_the_same_whatever_becomes_of_the_others(name, is_annotated):
    make, annotation = CASES[name]
    annotation = annotation if is_annotated else Any
    result = make()
    stored = returned(result)
    assert stored == values.encode(result)
    wanted = exactly(values.load(values.Value(bytes(stored)), annotation))
    spoil(result)
    for _ in range(2):
        loaded = values.load(stored, annotation)
        assert exactly(loaded) == wanted
        spoil(loaded)


@pytest.mark.parametrize("name", sorted(CASES.keys() - {"an enum as a key", "NaN inside"}))
def test_the_next_step_gets_what_was_returned(name):
    make, annotation = CASES[name]
    assert exactly(values.load(returned(make()), annotation)) == exactly(make())


def test_a_row_that_was_there_many_times_comes_as_so_many_rows():
    loaded = values.load(returned([{"tags": ["the same"]}] * COUNT), Any)
    assert len({id(row["tags"]) for row in loaded}) == COUNT


@pytest.mark.parametrize(
    ("make", "annotation"),
    [(rows, list[dict[int, Any]]), (rows, list[Bill]), (bills, list[Tagged]), (bills, int)],
)
def test_a_spare_is_checked_against_the_annotation(make, annotation):
    with pytest.raises(BadValue):
        values.load(returned(make()), annotation)


def test_a_steps_own_text_is_not_taken_for_an_enum_that_it_was_given():
    handover = values.Handover()
    handover.load(returned(bills()), Any)
    assert handover.encode([State.OPEN.value], "the result") == values.encode(["open"])
