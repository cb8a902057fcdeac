import sys
import threading
from collections import (
    ChainMap,
    Counter,
    OrderedDict,
    UserDict,
    UserList,
    UserString,
    defaultdict,
    deque,
)
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, make_dataclass
from datetime import date, timedelta
from decimal import Decimal
from ipaddress import IPv4Address
from pathlib import PureWindowsPath
from types import ModuleType, SimpleNamespace
from typing import Annotated, Any, Literal, NamedTuple, NewType, TypeVar
from zoneinfo import ZoneInfo

import attrs
import msgspec
import numpy
import pandas
import pydantic
import pydantic.v1
import pytest
from typing_extensions import TypeAliasType

from taskloom import BadValue
from taskloom.events import values
from tests.events.values import samples as s
from tests.events.values.samples import NOON, Credit, Debit, T, exactly, handed

Side = TypeAliasType("Side", Credit | Debit)
Several = TypeAliasType("Several", list[T], type_params=(T,))
Nest = TypeAliasType("Nest", "Debit | list[Nest]")


def stamped():
    salted = s.Salted("text", "pepper")
    assert salted.stamp is not None
    return salted


TALLY = s.Tally(
    Counter("aab"), defaultdict(list, a=[Credit(1)]), deque([1], 3), OrderedDict(b=1, a=2)
)
RECORDS = [
    (s.Price(5), s.Price),
    (s.Ticket("1A"), s.Ticket),
    (stamped(), s.Salted),
    (s.Described(2), s.Described),
    (Debit(5), Credit | Debit),
    (Debit(5), Side),
    ([Debit(5)], Several[Side]),
    ([[[[Debit(5)]]]], Nest),
    (Debit(5), NewType("Charge", Debit)),
    (Debit(5), TypeVar("Bound", bound=Debit)),
    (Debit(5), Annotated[Credit | Debit | dict, {"not": "hashable"}]),
    (s.Fee(5), Debit),
    (Credit("5"), Credit),
    (s.Box(s.Price(5)), s.Box[s.Price]),
    (s.Box(Debit(5)), s.Box[Credit] | s.Box[Debit]),
    (s.Crate([Debit(5)]), s.Crate[Debit]),
    (s.Tree(Credit(1), [s.Tree(s.Fee(2))], s.Tree(Debit(3))), s.Tree),
    (TALLY, s.Tally),
    (s.Line(1, Decimal("1.10"), NOON), s.Line),
    (s.Line(1, None, NOON.astimezone(ZoneInfo("Europe/Oslo"))), s.Line),
    (s.Box(numpy.float32(0.1)), s.Box[numpy.float32]),
    (s.Box(pandas.Timestamp(NOON)), s.Box[pandas.Timestamp | None]),
    ({Credit(1): {Debit(2)}}, Mapping[Credit, set[Side]]),
    ((Credit(1), Debit(1)), tuple[Side, Side]),
    ([Debit(1)], list[Credit] | list[Debit] | list[dict]),
    ({"id": 1, "side": Debit(1)}, s.Row),
    (s.Light.RED, s.Colour | s.Light | str),
    (s.Light.SIZED, s.Light),
    (s.Light.PAID, s.Light),
    (s.Declined(51), s.Declined),
    (s.Box(s.Light.RED), s.Box[s.Colour | s.Light]),
    (s.Box(s.Level.LOW), s.Box[s.Level | int]),
    (s.Box(s.Access.READ | s.Access.WRITE), s.Box[s.Access]),
    (s.Level.LOW, Literal[s.Level.LOW] | None),
    (s.Access.READ | s.Access.WRITE, s.Access),
    (s.Size(80, 60), s.Size),
    (s.Entry(Debit(1)), s.Entry),
    (s.Cents(5), s.Cents),
    (s.Name("ada"), s.Name),
    (s.Ledger([Debit(1)]), s.Ledger),
    (IPv4Address("127.0.0.1"), IPv4Address),
    (s.Order(1), s.Order),
    (s.Order(1, "note"), msgspec.Struct),
    (s.Pair(Debit(1)), s.Pair),
    (s.Account("Ada", [Debit(1)]), s.Account),
    (s.Login(uid=7, password="x"), s.Login),
    (s.Patch(city="Oslo"), s.Patch),
    (s.Patch(site="https://example.com/", side=Debit(1)), s.Patch),
    (s.Open(id=1, more=(2,)), s.Open),
    (s.Open(id=1), pydantic.BaseModel),
    (s.Shown(day=date(2030, 1, 2), hidden=3), s.Shown),
    (s.Doubled([1]), s.Doubled),
    (s.Page[Debit](items=[Debit(1)]), s.Page[Debit]),
    (s.Page[Debit](items=[Debit(1)]), s.Page),
]
each_record = pytest.mark.parametrize(
    ("value", "annotation"), RECORDS, ids=[type(value).__name__ for value, _ in RECORDS]
)


@each_record
def test_a_record_arrives_with_its_class_and_state(value, annotation):
    assert exactly(handed(value, annotation)) == exactly(value)


@each_record
def test_so_does_each_of_many_as_a_list_and_as_an_item(value, annotation):
    many = [value] * 20
    assert exactly(handed(many, Sequence[annotation])) == exactly(many)
    item = values.split(values.encode(many))[-1]
    assert exactly(values.load(item, annotation)) == exactly(value)
    assert values.digest(item) == values.digest(values.encode(value))


@pytest.mark.parametrize(
    ("value", "data"),
    [
        (s.Price(5), {"amount": 500}),
        (stamped(), {"text": "text"}),
        (s.Light.SIZED, (640, 480)),
        (s.Size(80, 60), (80, 60)),
        (s.Cents(5), 500),
        (s.Order(1), {"type": "Order", "orderId": 2}),
        (s.Pair(Debit(1), 2), ["pair", {"cents": 1}, 2]),
        (s.Account("Ada"), {"_owner": "Dr Ada", "entries": []}),
        (s.Login(uid=7), {"userId": 7, "password": ""}),
        (s.Open(id=1, more=2), {"id": 1, "more": 2}),
        (s.Shown(day=date(2030, 1, 2)), {"day": "January 2030"}),
        (s.Doubled([1]), [2]),
    ],
)
def test_without_an_annotation_it_is_its_data(value, data):
    assert exactly(handed(value)) == exactly(values.decode(values.encode(value))) == exactly(data)


def test_a_record_is_its_data_for_an_annotation_that_asks_for_that():
    assert handed(Debit(5), dict[str, float]) == handed(Debit(5), object) == {"cents": 5}
    assert exactly(handed(s.Light.RED, str)) == exactly("red")
    assert exactly(handed(s.Size(1, 2), list[int])) == exactly([1, 2])
    assert list(handed({Debit(5): 1})) == list(handed({Debit(5)}, set)) == [{"cents": 5}]


def test_rows_that_differ_keep_their_differences():
    rows = [s.Line(n, Decimal(n) if n % 3 else None, NOON + timedelta(n)) for n in range(20)]
    for odd in [rows[0], s.Line(1, 1.5, NOON.replace(fold=1)), s.Line("\ud800", (1,), NOON)]:
        assert exactly(handed([*rows, odd], list[s.Line])) == exactly([*rows, odd])
    mixed = [Credit(1), Debit(1), s.Fee(1), None] * 5
    assert handed(mixed, list[Side | None]) == mixed
    assert handed(dict(enumerate(mixed)), dict[int, Side | None]) == dict(enumerate(mixed))


def test_rows_share_nothing_that_can_be_changed():
    first, second, *_ = handed([s.Box([1])] * 20, list[s.Box])
    assert first.content is not second.content


def test_a_hash_that_was_kept_is_worked_out_again():
    code = s.Code("a")
    object.__setattr__(code, "_attrs_cached_hash", 7)
    assert hash(handed(code, s.Code)) == hash(s.Code("a"))


@pytest.mark.parametrize(
    ("value", "annotation", "complaint"),
    [
        (Debit(5), Credit, "Expected `Credit`, got `Debit`"),
        ([Debit(5)] * 20, list[Credit], "Expected `Credit`, got `Debit`"),
        (Debit(5), s.Fee | None, "got `Debit`"),
        (Debit(5), int, "Expected `int`, got `Debit`"),
        (s.Light.RED, s.Colour, "Expected `Colour`, got `Light`"),
        (s.Access.READ, Literal[s.Access.WRITE], "Expected one of"),
        (s.Box(Debit(5)), s.Box[Credit], r"got `Debit` - at `\$.content`"),
        (s.Box(Debit(5)), s.Box, "no annotation names its class"),
        ({"side": Debit(5)}, s.Page[Credit], "items"),
        ({"items": [Debit(5)]}, s.Page[Credit], "got `Debit`"),
    ],
)
def test_it_is_never_taken_for_another_class(value, annotation, complaint):
    with pytest.raises(BadValue, match=complaint):
        handed(value, annotation)


def test_what_equals_its_data_may_be_that_inside_a_record():
    box = s.Box([s.Colour.RED, s.Size(1, 2), defaultdict(list)])
    assert handed(box, s.Box) == box


def test_an_attribute_that_cannot_be_stored_stops_only_the_rebuilding():
    price = s.Price(5)
    price.guard = threading.Lock()
    assert handed(price) == {"amount": 500}
    with pytest.raises(BadValue, match=r"held a lock.*\$\.guard"):
        handed(price, s.Price)


def test_a_name_in_the_log_imports_nothing():
    stored = values.Value(b'{"$record":["this:Debit",{"cents":5}]}')
    assert values.load(stored, Any) == {"cents": 5}
    assert values.load(stored, Debit) == Debit(5)
    assert "this" not in sys.modules


@pytest.mark.parametrize("script", ["__main__", "__mp_main__"])
def test_a_script_has_another_name_on_a_worker(script):
    stored = values.Value(b'{"$record":["%b:Fee",{"cents":5,"reason":"x"}]}' % script.encode())
    assert values.load(stored, Credit | Debit) == s.Fee(5, "x")


def test_a_class_that_is_still_there_has_not_moved(monkeypatch):
    module = ModuleType("shipping")
    module.Debit = make_dataclass("Debit", ["cents"])
    module.Debit.__module__ = "shipping"
    monkeypatch.setitem(sys.modules, "shipping", module)
    with pytest.raises(BadValue, match="Expected `Debit`, got `shipping:Debit`"):
        handed(module.Debit(5), Debit)
    assert type(handed(module.Debit(5), Debit | module.Debit)) is module.Debit


def test_classes_of_one_name_are_told_apart_by_their_fields_or_refused():
    one, twin, other = (make_dataclass("Made", [name]) for name in "aab")
    assert handed(other(1), one | other) == other(1)
    with pytest.raises(BadValue, match="2 classes could be"):
        handed(twin(1), one | twin)


def test_a_local_subclass_with_slots_is_found():
    @dataclass(slots=True)
    class Base:
        a: int

    @dataclass(slots=True)
    class Derived(Base):
        b: int

    assert handed(Derived(1, 2), Base) == Derived(1, 2)


def as_dataclass(**fields):
    return make_dataclass(
        "Version", [(n, int) if d is ... else (n, int, field(default=d)) for n, d in fields.items()]
    )


def as_struct(**fields):
    return msgspec.defstruct(
        "Version", [(n, int) if d is ... else (n, int, d) for n, d in fields.items()]
    )


def as_attrs(**fields):
    return attrs.make_class(
        "Version",
        {n: attrs.field() if d is ... else attrs.field(default=d) for n, d in fields.items()},
    )


def as_model(**fields):
    return pydantic.create_model("Version", **{n: (int, d) for n, d in fields.items()})


def as_model_with_a_serializer(**fields):
    shown = Annotated[int, pydantic.PlainSerializer(hex)]
    return pydantic.create_model("Version", **{n: (shown, d) for n, d in fields.items()})


def as_named_tuple(**fields):
    kind = NamedTuple("Version", [(name, int) for name in fields])
    kind._field_defaults = {n: d for n, d in fields.items() if d is not ...}
    return kind


@pytest.mark.parametrize(
    "make",
    [as_dataclass, as_struct, as_attrs, as_model, as_model_with_a_serializer, as_named_tuple],
)
def test_a_class_that_has_changed_loads_where_the_meaning_is_plain(make):
    old = make(a=..., b=...)(a=1, b=2)
    gained = handed(old, make(b=..., a=..., c=3))
    assert (gained.a, gained.b, gained.c) == (1, 2, 3)
    lost = handed(old, make(b=...))
    assert lost.b == 2 and not hasattr(lost, "a")
    with pytest.raises(BadValue, match="stored without 'c'"):
        handed(old, make(a=..., b=..., c=...))
    with pytest.raises(BadValue, match="stored with 'b', and now has 'c'"):
        handed(old, make(a=..., c=0))


def test_a_field_that_was_never_set_is_not_one_that_the_class_has_gained():
    lazy = make_dataclass("Version", ["a", ("b", int, field(init=False))])
    assert vars(handed(lazy(1), lazy)) == {"a": 1}
    with pytest.raises(BadValue, match="stored without 'b'"):
        handed(as_dataclass(a=...)(1), lazy)


def test_a_record_is_not_left_as_data_where_an_alias_names_itself_in_text():
    nest = Debit | list["Nest"]
    assert handed([[1]], nest) == [[1]]
    with pytest.raises(BadValue, match="'Nest' is only text there"):
        handed([[Debit(1)]], nest)


def test_a_field_that_a_model_has_gained_is_unset():
    assert handed(as_model(a=...)(a=1), as_model(a=..., b=0)).model_fields_set == {"a"}


class Earlier(pydantic.BaseModel):
    next: "Afterwards"


class Afterwards(pydantic.BaseModel):
    pass


def test_a_model_that_this_process_has_not_used_yet_is_rebuilt():
    inner = {"$record": [f"{__name__}:Afterwards", {}]}
    stored = msgspec.json.encode({"$record": [f"{__name__}:Earlier", {"next": inner}]})
    assert type(values.load(values.Value(stored), Earlier).next) is Afterwards


@dataclass
class Partly:
    side: Side
    amount: "Money"  # noqa: F821


def test_a_name_that_exists_only_for_checkers_matters_only_if_a_record_is_there():
    assert handed(Partly(Debit(1), Decimal(2)), Partly) == Partly(Debit(1), Decimal(2))
    with pytest.raises(BadValue, match="'Money' is not defined"):
        handed(Partly(Debit(1), s.Price(2)), Partly)
    assert handed(Partly(Debit(1), Debit(2)), Partly) == Partly(Debit(1), Debit(2))


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are deferred from 3.14")
def test_deferred_annotations_are_read():
    @dataclass
    class Early:
        later: Later  # noqa: F821
        amount: Money  # noqa: F821

    class Late(msgspec.Struct):
        early: Early
        amount: Money  # noqa: F821

    @dataclass
    class Later:
        side: Side

    late = Late(Early(Later(Debit(1)), 2), 3)
    assert handed(late, Late) == late


@dataclass
class Receipt:
    first: Debit
    rest: dict[str, Any]


@pytest.mark.parametrize("count", [1, 20])
@pytest.mark.parametrize(
    ("value", "annotation"),
    [
        (Receipt(Debit(1), {"then": [Debit(2), s.Fee(3)]}), Receipt),
        (Receipt(Debit(1), {"earlier": Receipt(Debit(2), {})}), Receipt),
        (s.Box(s.Price(5)), s.Box | s.Price),
        (s.Box(s.Box(Debit(1))), s.Box[Any] | s.Box[Credit] | Debit),
    ],
)
def test_a_field_that_takes_anything_has_the_classes_named_elsewhere(value, annotation, count):
    assert exactly(handed([value] * count, list[annotation])) == exactly([value] * count)


def test_a_field_that_names_a_class_takes_no_other_that_is_named_elsewhere():
    with pytest.raises(BadValue, match="Expected `Debit`, got `Credit`"):
        handed(Receipt(Credit(1), {}), Receipt | Credit)


def test_a_collection_of_what_cannot_be_stored_spoils_only_the_rebuilding():
    debit = Debit(1)
    vars(debit)["hooks"] = {"after": [print]}
    assert handed(debit) == {"cents": 1}
    with pytest.raises(BadValue, match=r"it held a builtin_function_or_method.*\$\.hooks"):
        handed(debit, Debit)


class Doubling(UserDict[str, int]):
    def __setitem__(self, key, value):
        self.last = key
        super().__setitem__(key, 2 * value)


@pytest.mark.parametrize(
    ("value", "annotation", "data"),
    [
        (Doubling(a=1), Doubling, {"a": 2}),
        (UserDict(a=Debit(1)), UserDict[str, Debit], {"a": {"cents": 1}}),
        (UserList([1]), UserList[int], [1]),
        (UserString("ab"), UserString, "ab"),
        (ChainMap({"a": 1}, {"a": 2, "b": 3}), ChainMap, {"a": 1, "b": 3}),
        (SimpleNamespace(a=SimpleNamespace(b=1)), SimpleNamespace, {"a": {"b": 1}}),
        (PureWindowsPath("c:/a"), PureWindowsPath, "c:\\a"),
        (range(9, 2**70, 3), range, range(9, 2**70, 3)),
    ],
    ids=lambda each: type(each).__name__,
)
def test_the_standard_librarys_other_values(value, annotation, data):
    assert exactly(handed(value)) == exactly(data)
    for arrived in handed([value] * 9, list[annotation]):
        assert (type(arrived), arrived) == (type(value), value)


@pytest.mark.parametrize("plain", [{"a": 1}, [1], "ab"])
def test_plain_data_becomes_a_user_collection_or_a_namespace(plain):
    kinds = {dict: [UserDict, SimpleNamespace], list: [UserList], str: [UserString]}
    for kind in kinds[type(plain)]:
        assert handed(handed(plain, kind)) == plain
        assert type(handed(plain, kind)) is kind


def test_namespaces_keep_the_order_of_their_attributes():
    spaces = [SimpleNamespace(a=1, b=2), SimpleNamespace(b=2, a=1)] * 5
    assert exactly(handed(spaces, list[SimpleNamespace])) == exactly(spaces)


def test_a_range_gives_its_numbers_unless_they_are_too_many():
    assert handed(range(3), list[int]) == [0, 1, 2]
    assert list(map(values.decode, values.split(values.encode(range(2))))) == [0, 1]
    assert values.digest(values.encode(range(1, 6, 2))) == values.digest(
        values.encode(range(1, 7, 2))
    )
    with pytest.raises(BadValue, match="has over 1,000,000 numbers"):
        handed(range(2**70), list[int])


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="pydantic 1 does not support it")
def test_a_model_of_pydantic_1():
    class Old(pydantic.v1.BaseModel, extra="allow"):
        cents: int = pydantic.v1.Field(alias="euros")
        side: Credit | Debit | None = None
        _seen: int = pydantic.v1.PrivateAttr(0)

        @pydantic.v1.validator("cents")
        def in_cents(cls, euros):
            return 100 * euros

    old = Old(euros=5, note="kept")
    old._seen = 3
    assert exactly(handed(old, Old).__getstate__()) == exactly(old.__getstate__())
    assert handed(old) == old.dict(by_alias=True)
    assert handed({"euros": "5"}, Old).cents == 500
