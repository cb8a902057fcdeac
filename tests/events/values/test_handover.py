from collections import defaultdict
from copy import deepcopy
from typing import Any

import pytest

from taskloom import BadValue
from taskloom.events import values
from tests.events.values import samples as s
from tests.events.values.samples import Credit, Debit, Price, exactly
from tests.events.values.test_rebuilding import RECORDS


def through(step, value, annotation, taken_as=Any):
    """What the step after one without an annotation gets."""
    handover = values.Handover()
    result = step(handover.load(values.encode(value), taken_as))
    return values.load(handover.encode(result, "the result"), annotation)


@pytest.mark.parametrize(("value", "annotation"), RECORDS, ids=lambda each: type(each).__name__)
def test_a_record_that_is_handed_on_keeps_its_class(value, annotation):
    assert exactly(through(lambda it: it, value, annotation)) == exactly(value)


@pytest.mark.parametrize("taken_as", [Any, list, list[dict], list[dict[str, int]]])
@pytest.mark.parametrize("count", [3, 30])
def test_also_when_filtered_reordered_and_put_in_something_new(count, taken_as):
    def step(prices):
        return {"dear": [price for price in reversed(prices) if price["amount"] > 0]}

    prices = [Price(n) for n in range(count)]
    assert through(step, prices, dict[str, list[Price]], taken_as) == {"dear": prices[:0:-1]}


def test_also_when_taken_out_of_another():
    tree = s.Tree(Debit(1))
    assert through(lambda it: it["entry"], tree, Credit | Debit) == Debit(1)


@pytest.mark.parametrize("amount", [7, 500.0])
def test_one_that_was_changed_is_plain_data(amount):
    def step(price):
        price["amount"] = amount
        return price

    assert through(step, Price(5), Price) == Price(amount)


def test_a_change_deep_inside_is_seen_and_the_rest_keeps_its_class():
    def step(tree):
        tree["children"][0]["children"].append({"entry": tree["entry"]})
        return tree

    changed = through(step, s.Tree(Debit(1), [s.Tree(Credit(2))]), s.Tree)
    assert changed == s.Tree(Debit(1), [s.Tree(Credit(2), [s.Tree(Debit(1))])])


def test_swapping_two_that_look_alike_is_a_change():
    def step(box):
        box["content"].reverse()
        return box

    box = s.Box([Credit(1), Debit(1)])
    assert through(step, box, s.Box[list[Credit | Debit]]) == s.Box([Debit(1), Credit(1)])


def test_a_small_number_is_not_taken_for_the_enum_that_came_in():
    assert type(through(lambda level: len("a"), s.Level.LOW, s.Level | int)) is int


def test_data_that_a_step_puts_into_a_record_stays_data():
    assert through(s.Box, Debit(1), s.Box) == s.Box({"cents": 1})


@pytest.mark.parametrize("count", [1, 20])
@pytest.mark.parametrize("copy", [dict, deepcopy, lambda it: dict(reversed(it.items()))])
@pytest.mark.parametrize("value", [Price(5), s.Tree(Debit(1), [s.Tree(Credit(1))])])
def test_an_equal_copy_is_the_record(value, copy, count):
    copies = through(lambda it: list(map(copy, it)), [value] * count, list[type(value)])
    assert exactly(copies) == exactly([value] * count)


@pytest.mark.parametrize("count", [1, 20])
def test_a_copy_is_plain_data_to_another_class(count):
    copies = through(lambda it: list(map(dict, it)), [Credit(1)] * count, list[Debit])
    assert copies == [Debit(1)] * count


def test_so_is_a_subclass_of_dict():
    assert s.handed(defaultdict(int, cents=1), Debit) == Debit(1)


def test_a_copy_that_could_be_of_either_is_of_neither():
    with pytest.raises(BadValue, match="fits both Credit and Debit"):
        through(lambda it: dict(it[0]), [Credit(1), Debit(1)], Credit | Debit)


def test_a_copy_that_was_changed_is_plain_data():
    assert through(lambda it: it | {"amount": 7}, Price(5), Price) == Price(7)
