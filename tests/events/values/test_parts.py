import random
from collections import defaultdict, deque
from decimal import Decimal

import pytest

from taskloom import BadValue
from taskloom.events import values
from taskloom.events.values import parts
from tests.events.values import samples as s
from tests.events.values.samples import NOON, Credit, Debit

LINES = [s.Line(n, Decimal(n) if n else None, NOON) for n in range(10)]


@pytest.mark.parametrize("kind", [list, tuple, set, deque, s.Ledger, lambda it: s.Entry(*it)])
def test_members_keep_their_class(kind):
    [member] = values.split(values.encode(kind([Debit(1)])))
    assert values.load(member, Credit | Debit) == Debit(1)


@pytest.mark.parametrize(
    "value", [{"$set": [1], "more": 2}, {"$set": [1]}, {"$records": 1, "a": 2}]
)
def test_a_dict_is_never_taken_for_a_tag(value):
    stored = values.encode(value)
    assert values.split(stored) is None and values.is_mapping(stored)
    assert values.decode_all(values.fields(stored)) == values.decode(stored) == value
    assert values.decode(values.encode([value] * 10)) == [value] * 10


@pytest.mark.parametrize(
    ("value", "entries"),
    [
        ({1: 2, "a": (3,)}, {"a": (3,)}),
        (defaultdict(int, a=1), {"a": 1}),
        (s.Login(uid=7), {"userId": 7, "password": ""}),
        (s.Size(1, 2), {}),
        (NOON, {}),
    ],
)
def test_the_fields_are_the_text_keys_of_its_data(value, entries):
    assert values.decode_all(values.fields(values.encode(value))) == entries


def test_a_row_of_a_table_has_its_fields():
    for row, line in zip(values.split(values.encode(LINES)), LINES, strict=True):
        assert values.decode_all(values.fields(row)) == vars(line)


@pytest.mark.parametrize(
    ("whole", "reference", "annotation", "part"),
    [
        (s.Tree(Credit(1), [s.Tree(Debit(2))]), "it.children.0.entry", Credit | Debit, Debit(2)),
        (s.Entry(Debit(1)), "it.side", Credit | Debit, Debit(1)),
        (LINES, "it.9", s.Line, LINES[9]),
        (LINES, "it.9.amount", object, Decimal(9)),
    ],
)
def test_a_reference_leads_through_records(whole, reference, annotation, part):
    assert values.load(values.follow(values.encode(whole), reference), annotation) == part


@pytest.mark.parametrize(
    ("whole", "complaint"), [(Debit(1), "has 'cents'"), ([], r"is \[\]"), ({5}, r"is \{5\}")]
)
def test_a_reference_that_leads_nowhere_says_what_is_there(whole, complaint):
    with pytest.raises(BadValue, match=f"needs '0', but 'it' {complaint}"):
        values.follow(values.encode(whole), "it.0")


@pytest.mark.parametrize("seed", range(20))
def test_a_long_list_is_split_only_between_its_members(monkeypatch, seed):
    dice = random.Random(seed)
    monkeypatch.setattr(parts, "_READ_AT_ONCE", dice.randint(1, 60))
    traps = [1, -2.5, None, "", 'a","b', "],[", "\\", [], [[1], [2]], ["x", "y"], {"a": [{}, {}]}]
    whole = dice.choices(dice.sample(traps, dice.randint(1, 4)), k=200)
    assert list(parts.members(parts.encode(whole))) == list(map(parts.encode, whole))
