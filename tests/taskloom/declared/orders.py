"""The same record in each library, and tasks that take it."""

from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple, NotRequired, TypedDict
from uuid import UUID, uuid4

import attrs
import msgspec
import pydantic

from taskloom import Sleep, Task


@dataclass
class Order:
    id: int
    due: date | None = None
    tags: list[str] = field(default_factory=list)
    token: UUID = field(default_factory=uuid4)

    def __post_init__(self):
        if self.id < 0:
            raise ValueError("an id is never negative")


class StructOrder(msgspec.Struct):
    id: int
    due: date | None = None
    tags: list[str] = []
    token: UUID = msgspec.field(default_factory=uuid4)


@attrs.define
class AttrsOrder:
    id: int
    due: date | None = None
    tags: list[str] = attrs.Factory(list)
    token: UUID = attrs.Factory(uuid4)


class ModelOrder(pydantic.BaseModel):
    id: int
    due: date | None = None
    tags: list[str] = []
    token: UUID = pydantic.Field(default_factory=uuid4)


class TupleOrder(NamedTuple):
    id: int
    due: date | None = None


class DictOrder(TypedDict):
    id: int
    due: NotRequired[date | None]


WITH_FACTORIES = [Order, StructOrder, AttrsOrder, ModelOrder]
EVERY_LIBRARY = [*WITH_FACTORIES, TupleOrder, DictOrder]


def taking(kind, *nodes, **options):
    return Task("job", *nodes or [Sleep(0)], takes=kind, **options)
