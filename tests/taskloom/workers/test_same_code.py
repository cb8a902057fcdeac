import threading
from dataclasses import dataclass
from functools import cache, partial, wraps

import pytest

from taskloom.workers.same_code import same_code

LOCK = threading.Lock()


def closing_over(value):
    return lambda: value


def logged(function):
    return wraps(function)(lambda: function())


def recursive(value):
    def count(n):
        return count(n - 1) if n else value

    return count


def cell(value, lines=0):
    namespace = {"rate": value}
    exec("\n" * lines + "def price(): return [rate for _ in 'a']", namespace)
    return namespace["price"]


@dataclass
class Account:
    owner: object

    def charge(self): ...


class Mailer:
    def __init__(self, to):
        self.to = to

    def __call__(self): ...


MAKERS = [
    closing_over,
    recursive,
    cell,
    Mailer,
    lambda value: lambda to=value: to,
    lambda value: lambda *, to=value: to,
    lambda value: partial(print, value),
    lambda value: partial(print, end=value),
    lambda value: Account(value).charge,
    lambda value: logged(closing_over(value)),
    lambda value: cache(closing_over(value)),
    lambda value: closing_over({"to": [value]}),
]


@pytest.mark.parametrize("make", MAKERS)
def test_it_is_the_same_only_if_all_that_it_holds_is(make):
    assert same_code(make(10**20), make(int("1" + "0" * 20)))
    assert same_code(make(LOCK), make(LOCK))
    for one, other in [("ann", "bob"), (1, True), (1, 1.0), ([], []), (LOCK, threading.Lock())]:
        assert not same_code(make(one), make(other))


def test_where_it_was_written_does_not_matter_but_what_it_says_does():
    assert same_code(cell(1), cell(1, lines=9))
    assert not same_code(lambda: "ann", lambda: "bob")
    assert not same_code(lambda a, b: a - b, lambda b, a: b - a)
