from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, Flag, StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Protocol, TypedDict

import msgspec
import pydantic
import pytest

from taskloom import BadValue, Task
from tests.events.values import samples as s
from tests.events.values.samples import handed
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


class Place(NamedTuple):
    number: int


PHOTO, TAGGED = Photo(Path("a"), 1), Tagged(Path("b"), 2, "cat")
ORDER = Order(1, date(2030, 1, 1))
CUSTOMER = Customer(fullName="Ada", colour=Colour.RED)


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
    assert repr(handed(value, annotation)) == repr(value)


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
        ({"id": 1, "more": (2,)}, Row, {"id": 1, "more": (2,)}),
        ([{"id": 1}] * 9 + [{"id": "2"}], list[Row], [{"id": 1}] * 9 + [{"id": 2}]),
        ([{"a": 1}] * 9, list[dict[str, float]], [{"a": 1.0}] * 9),
        (["1.10"], list[float] | list[str], ["1.10"]),
        ([(1, "a"), (2, 3)], list[tuple[float, object]], [(1.0, "a"), (2.0, 3)]),
        ("5", float | int, 5),
        (90, timedelta | float, 90.0),
        (19.99, Decimal, Decimal("19.99")),
        (Decimal("1.10"), float, 1.1),
        (2.0, int, 2),
        ("null", int | None, None),
        ("1", Literal[1, 2], 1),
        ("1", s.Level, s.Level.LOW),
        ("12:30:00", time, time(12, 30)),
        ("2030-01-02T12:00:00", datetime, datetime(2030, 1, 2, 12)),
        ("2030-01-02T12:00:00Z", datetime, s.NOON),
        ({"1": "2"}, Counter[int], Counter({1: 2})),
        ({"a": ["1"]}, defaultdict[str, list[int]], defaultdict(list, a=[1])),
        (["1"], deque[int], deque([1])),
        ({1}, Sequence[int], [1]),
        ("5", s.Cents, 500),
        ({"amount": "5"}, s.Price, s.Price(5)),
        ({"text": "a", "salt": "b"}, s.Salted, s.Salted("a", "b")),
        ({"cents": 1}, s.Fee | s.Credit, s.Credit(1)),
        ({"content": "1"}, s.Box[int], s.Box(1)),
        ({"content": s.Price(5)}, s.Box[s.Price], s.Box(s.Price(5))),
        ({"width": 2}, s.Size, s.Size(2)),
        ({"type": "Order", "orderId": 1}, s.Order, s.Order(1)),
        (["pair", s.Debit(1)], s.Pair, s.Pair(s.Debit(1))),
        ({"owner": 7}, s.Account, s.Account(7)),
        ({"uid": "7", "password": "x"}, s.Login, s.Login(uid=7, password="x")),
        ({"side": s.Debit(1)}, s.Patch, s.Patch(side=s.Debit(1))),
        ({"id": 1, "more": 2}, s.Open, s.Open(id=1, more=2)),
        ([1], s.Doubled, s.Doubled([1])),
    ],
)
def test_plain_data_is_converted(value, annotation, expected):
    assert repr(handed(value, annotation)) == repr(expected)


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
        ({"cents": 1}, s.Credit | s.Debit, "fits both Credit and Debit"),
        ([[1]], list[Point] | list[Place], "fits both"),
        ([1], Row, "Expected `Row`, got `list`"),
        ("red", s.Colour | s.Light, "fits both Colour and Light"),
        ({"cents": 1, "currency": "NOK"}, s.Credit, "no field for 'currency'"),
        ({"userId": 7}, s.Login, "would drop 'userId'"),
        ({"items": [{"city": "a", "zip": 1}]}, s.Page[s.Patch], "would drop 'zip'"),
        ({"type": "Refund", "orderId": 1}, s.Order, "not 'Refund'"),
        ([1, 2, 3], s.Size, "has 2 places"),
        ({}, Row, "Row needs 'id'"),
        ({1: "a", "1": "b"}, dict[int, str], "two keys would become one"),
        ("20300102", datetime, "write it as in"),
        (20300102, datetime, "Expected `datetime`"),
        ({"items": ["20300102"]}, s.Page[datetime], "would be 1970"),
        (s.NOON, date, "Expected `date`"),
        (s.NOON, Annotated[datetime, msgspec.Meta(tz=False)], "no timezone"),
        ([], Annotated[list[s.Credit], msgspec.Meta(min_length=1)], ">= 1"),
        (True, int, "got `bool`"),
        (True, s.Level, "not a valid Level"),
        (2**53 + 1, float, "would change"),
        ("9007199254740993.0", int, "would change"),
        (Decimal("0.1234567890123456789"), float, "would change"),
        ("text", list[str], "Expected `list`"),
        ("hunter2", pydantic.SecretStr, "Expected `SecretStr`"),
    ],
)
def test_a_value_that_does_not_fit_is_refused_with_the_reason(value, annotation, complaint):
    with pytest.raises(BadValue, match=complaint):
        handed(value, annotation)


def test_a_list_is_iterated_for_a_parameter_that_asks_for_an_iterator():
    assert next(handed(["1"], Iterator[int])) == 1


@dataclass
class Sum:
    inner: "Sum | Product | None"
    sign: Literal["+"]


@dataclass
class Product:
    inner: "Sum | Product | None"
    sign: Literal["*"]


def test_unions_inside_unions_try_each_part_once():
    data = expected = None
    for _ in range(40):
        data, expected = {"inner": data, "sign": "*"}, Product(expected, "*")
    assert handed(data, Sum | Product) == expected
    data["inner"]["inner"]["sign"] = "?"
    with pytest.raises(BadValue, match=r"as Sum: .*as Product: "):
        handed(data, Sum | Product)


def test_a_result_is_its_data_unless_a_type_is_asked_for(rt):
    def prices():
        return [s.Price(5)]

    run = rt.start(Task("prices", prices))
    assert run.result() == [{"amount": 500}]
    assert run.result(type=list[s.Price] | None) == [s.Price(5)]
    with pytest.raises(BadValue, match="Expected `Credit`, got `Price`"):
        run.result(type=list[s.Credit])
