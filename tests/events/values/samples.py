"""Classes of every kind that can be stored, at the top of a module so that any worker has them."""

import itertools
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import InitVar, dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum, Flag, IntEnum, StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, NamedTuple, NotRequired, Self, TypedDict, TypeVar

import attrs
import msgspec
import pydantic

from taskloom.events import values

T = TypeVar("T")
serial = itertools.count()
NOON = datetime(2030, 1, 2, 12, tzinfo=UTC)


@dataclass(frozen=True)
class Credit:
    cents: int


@dataclass(frozen=True)
class Debit:
    cents: int


@dataclass(frozen=True)
class Fee(Debit):
    reason: str = "late"


@dataclass
class Price:
    amount: int

    def __post_init__(self):
        self.amount *= 100


@dataclass(slots=True, frozen=True)
class Ticket:
    seat: str
    number: int = field(init=False)

    def __post_init__(self):
        object.__setattr__(self, "number", next(serial))


@dataclass
class Salted:
    text: str
    salt: InitVar[str]

    def __post_init__(self, salt):
        self._salt = salt

    @cached_property
    def stamp(self):
        return next(serial)


class Doubling:
    def __get__(self, instance, owner):
        return instance._size if instance else 0

    def __set__(self, instance, size):
        instance._size = 2 * size


@dataclass
class Described:
    size: int = Doubling()


@dataclass
class Declined(Exception):
    code: int


@dataclass
class Line:
    id: int
    amount: Decimal | None
    at: datetime
    day: date = date(2030, 1, 1)


@dataclass
class Box(Generic[T]):
    content: T


@dataclass
class Crate(Box[list[T]]):
    pass


@dataclass
class Tree:
    entry: Credit | Debit
    children: list[Self] = field(default_factory=list)
    parent: "Tree | None" = None


@dataclass
class Tally:
    words: Counter[str]
    groups: defaultdict[str, list[Credit]]
    recent: deque[int]
    order: OrderedDict[str, int] | None
    place: Path = "as text"


class Colour(StrEnum):
    RED = "red"


class Light(Enum):
    RED = "red"
    SIZED = (640, 480)
    PAID = Credit(1)


class Level(IntEnum):
    LOW = 1


class Access(Flag):
    READ = 1
    WRITE = 2


class Size(NamedTuple):
    width: int
    height: int = 1


class Entry(NamedTuple):
    side: Credit | Debit


class Row(TypedDict):
    id: int
    side: NotRequired[Credit | Debit]


class Cents(int):
    def __new__(cls, whole):
        return super().__new__(cls, whole * 100)


class Name(str):
    pass


class Ledger(list[Credit | Debit]):
    pass


class Order(msgspec.Struct, rename="camel", tag=True, frozen=True):
    order_id: int
    note: str | msgspec.UnsetType = msgspec.UNSET

    def __post_init__(self):
        msgspec.structs.force_setattr(self, "order_id", self.order_id + 1)


class Pair(msgspec.Struct, array_like=True, tag="pair"):
    left: Credit | Debit
    right: int | msgspec.UnsetType = msgspec.UNSET


@attrs.define
class Account:
    _owner: str = attrs.field(converter=lambda name: f"Dr {name}")
    entries: list[Credit | Debit] = attrs.Factory(list)


@attrs.frozen(cache_hash=True)
class Code:
    text: str


class Login(pydantic.BaseModel):
    user_id: int = pydantic.Field(0, validation_alias="uid", serialization_alias="userId")
    password: str = ""
    _session: int = pydantic.PrivateAttr(default_factory=serial.__next__)

    @pydantic.field_validator("password")
    @classmethod
    def hashed(cls, password):
        return f"hash:{password}"


class Patch(pydantic.BaseModel):
    city: str | None = None
    site: pydantic.HttpUrl | None = None
    side: Credit | Debit | None = None


class Open(pydantic.BaseModel, extra="allow"):
    id: int


class Shown(pydantic.BaseModel):
    day: date
    hidden: int = pydantic.Field(0, exclude=True)

    @pydantic.field_serializer("day")
    def in_words(self, day):
        return f"{day:%B %Y}"


class Doubled(pydantic.RootModel[list[int]]):
    @pydantic.field_validator("root")
    @classmethod
    def doubled(cls, numbers):
        return [2 * number for number in numbers]


class Page(pydantic.BaseModel, Generic[T]):
    items: list[T]


def handed(value, annotation=Any):
    """What a parameter with that annotation gets."""
    return values.Handover().load(values.encode(value), annotation)


def exactly(value):
    """Equal only for the same types and state throughout. 0.0 is not -0.0, and NaN is NaN."""
    kind = type(value)
    if isinstance(value, Enum):
        return kind, repr(value)
    if isinstance(value, dict):
        entries = [(exactly(key), exactly(member)) for key, member in value.items()]
        return kind, entries, getattr(value, "default_factory", None)
    if isinstance(value, list | tuple | deque):
        return kind, [exactly(member) for member in value], getattr(value, "maxlen", None)
    if isinstance(value, set | frozenset):
        return kind, sorted(map(exactly, value), key=repr)
    if isinstance(value, pydantic.BaseModel):
        return kind, exactly(value.__getstate__())
    if hasattr(value, "__dataclass_fields__") and hasattr(value, "__dict__"):
        return kind, exactly(dict(sorted(vars(value).items())))
    return kind, hex(value) if kind is int else repr(value)
