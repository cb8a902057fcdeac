from collections import Counter
from datetime import timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import pytest

from taskloom.events import values
from tests.events.values import samples as s
from tests.events.values.samples import NOON, Credit, Debit


def inputs(value):
    return {"it": values.encode(value)}


def verdicts(one, other):
    return (
        values.canonical(inputs(one)) == values.canonical(inputs(other)),
        values.same(inputs(one), inputs(other)),
        values.digest(values.encode(one)) == values.digest(values.encode(other)),
    )


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"a": 1, "b": [2.0]}, {"b": [2], "a": 1}),
        ({1: "a", 2: "b"}, {2.0: "b", 1: "a"}),
        ({Credit(1): 1, Debit(2): 2}, {Debit(2): 2, Credit(1): 1}),
        ({9, 10.0}, frozenset({10, 9})),
        ([0.0, 1e22, 0.5], [-0.0, 10**22, Fraction(1, 2)]),
        ([1, "é", {"$a": 1, "b": 0.5}], [Decimal("1.00"), "é", {"b": 0.5 + 0j, "$a": 1}]),
        (Decimal("1.10"), Decimal("1.1")),
        (Decimal("10e999999"), Decimal("1e1000000")),
        (NOON, NOON.astimezone(timezone(timedelta(hours=2)))),
        (Counter("ab"), {"b": 1, "a": 1}),
        (float("nan"), float("nan")),
    ],
)
def test_equal_values_are_equal_inputs(one, other):
    assert verdicts(one, other) == (True, True, True)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (1, True),
        (1, "1"),
        ([1], (1,)),
        ([1, 2], [2, 1]),
        ({1: 1}, {"1": 1}),
        ({"$tuple": [1]}, (1,)),
        (0.1, Decimal("0.1")),
        (2**53 + 1, 2.0**53),
        (NOON, NOON.replace(tzinfo=None)),
    ],
)
def test_others_are_not(one, other):
    assert verdicts(one, other) == (False, False, False)


@pytest.mark.parametrize("wrap", [lambda it: it, lambda it: [it] * 10, lambda it: {(it,)}, s.Box])
def test_a_class_counts_where_both_sides_name_one(wrap):
    assert verdicts(wrap(Credit(5)), wrap(Debit(5))) == (True, False, False)


def test_a_record_is_the_same_start_as_the_data_that_format_1_kept_of_it():
    old = {"it": values.Value(b'[{"userId":7,"password":""},"red"]')}
    new = inputs([s.Login(uid=7), s.Light.RED])
    assert values.same(old, new) and values.canonical(old) == values.canonical(new)


def test_the_digest_tells_an_unset_field_from_its_default():
    assert verdicts(s.Patch(), s.Patch(city=None)) == (True, True, False)
