"""`errors`, as branches hand it back."""

from taskloom.actors.variables import Variables
from taskloom.events import values


def branch(outer, **changes):
    variables = Variables({}, outer, hands_back=True)
    for name, message in changes.items():
        variables.set_error(name, message)
    return variables


def test_later_branches_set_and_clear_what_earlier_ones_have():
    run = Variables({})
    run.set_error("old", "was there")
    branches = branch(run, a="1", old=None), branch(run, a="2", b="3"), branch(run, old="again")
    assert [each.errors().get("old") for each in branches] == [None, "was there", "again"]

    run.take(*(each.own for each in branches))
    assert [*run.errors().items()] == [("a", "2"), ("b", "3"), ("old", "again")]


def test_many_branches_are_merged_with_one_encoding(monkeypatch):
    run = Variables({})
    handed = [branch(run, **{f"n{number}": "no"}).own for number in range(50)]
    encoded, encode = [], values.encode
    monkeypatch.setattr(values, "encode", lambda data: encoded.append(data) or encode(data))
    run.take(*handed)
    assert (len(encoded), len(run.errors())) == (1, 50)
