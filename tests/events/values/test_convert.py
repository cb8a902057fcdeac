from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum, Flag, StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Protocol, TypedDict

import msgspec
import pydantic
import pytest

from taskloom import BadValue
from taskloom.events import values
from tests.taskloom.workers.steps import Photo


class Colour(StrEnum):
    RED = "red"


class Size(Enum):
    SMALL = (640, 480)


class Access(Flag):
    READ = 1
    WRITE = 2


class Order(msgspec.Struct, rename="camel"):
    order_id: int
    due: date


class Customer(pydantic.BaseModel):
    full_name: str = pydantic.Field(alias="fullName")
    colour: Colour


@dataclass
class Tagged(Photo):
    tag: str


@dataclass
class Source:
    place: str | Path
    size: Size
    photos: list[Photo]


class Shipment(msgspec.Struct, rename="camel"):
    sent_on: date | str
    order: Order


@dataclass
class Unresolved:
    amount: "Money"  # noqa: F821


class Sized(Protocol):
    def __len__(self): ...


class Row(TypedDict):
    id: int


class Point(NamedTuple):
    x: int


PHOTO, TAGGED = Photo(Path("a"), 1), Tagged(Path("b"), 2, "cat")
ORDER = Order(1, date(2030, 1, 1))
CUSTOMER = Customer(fullName="Ada", colour=Colour.RED)


def through_the_log(value, annotation):
    return values.load(values.encode(value), annotation)


@pytest.mark.parametrize(
    ("value", "annotation"),
    [
        (PHOTO, Photo),
        (ORDER, Order),
        (CUSTOMER, Customer),
        ([CUSTOMER], list[Customer]),
        (Colour.RED, Colour),
        (Size.SMALL, Size),
        (Access.READ | Access.WRITE, Access),
        (None, Photo | None),
        (Path("a"), Path | None),
        (Path("a"), str | Path),
        ("a", Path | str),
        ("007", int | str),
        ((1,), list[int] | tuple[int, ...]),
        (date(2030, 1, 1), datetime | date),
        ([PHOTO, TAGGED, ORDER, CUSTOMER], list[Photo | Tagged | Order | Customer]),
        ({1: TAGGED}, Mapping[int, Photo | Tagged]),
        ((Size.SMALL, PHOTO), tuple[Size, Photo]),
        ({Size.SMALL}, set[Size]),
        ([PHOTO], Iterable[Photo]),
        ([PHOTO], Sequence[Photo]),
        ("text", Iterable[str]),
        (Source(Path("a"), Size.SMALL, [PHOTO]), Annotated[Source, "a note"]),
        (Shipment("soon", ORDER), Shipment),
        (b"\xff", bytes),
        (Decimal("1.10"), Decimal),
        ([1], Sized),
        ([[1]], list[Sized]),
        ({"a": (1,)}, Any),
        ({"a": (1,)}, object),
        (None, Callable[[], int] | None),
    ],
    ids=lambda each: repr(each)[:40],
)
def test_a_value_comes_back_as_its_annotation_says(value, annotation):
    assert repr(through_the_log(value, annotation)) == repr(value)


@pytest.mark.parametrize(
    ("value", "annotation", "expected"),
    [
        ("7", int, 7),
        (1, float, 1.0),
        ("true", bool, True),
        ("aGk=", bytes, b"hi"),
        ("a/b", Path, Path("a/b")),
        (90, timedelta, timedelta(seconds=90)),
        ("2030-01-01", date, date(2030, 1, 1)),
        ([1], Point, Point(1)),
        ({"id": "1"}, Row, {"id": 1}),
    ],
)
def test_plain_data_is_converted(value, annotation, expected):
    assert repr(through_the_log(value, annotation)) == repr(expected)


@pytest.mark.parametrize(
    ("value", "annotation", "complaint"),
    [
        ("seven", int, "Expected `int`, got `str`"),
        (1.5, int, "Expected `int`"),
        (None, str, "Expected `str`, got `null`"),
        (5, Path, "Expected `Path`, got `int`"),
        ("blue", Colour, "'blue'"),
        ((1, 1), Size, "not a valid Size"),
        ("b", Literal["a"], "'b'"),
        (0, Annotated[int, msgspec.Meta(ge=1)], ">= 1"),
        ({"path": "a"}, Photo, "Photo needs 'width'"),
        ({"colour": "red"}, Customer, "fullName"),
        ({"place": "a"}, Source, "'size'"),
        (5, str | Path, "Expected `str`"),
        ((1,), tuple[Size, Size], "length 2"),
        ({"amount": 1}, Unresolved, "'Money' is not defined"),
    ],
)
def test_a_value_that_does_not_fit_is_refused_with_the_reason(value, annotation, complaint):
    with pytest.raises(BadValue, match=complaint):
        through_the_log(value, annotation)
