"""Generators and failures that a worker in another process can import."""

from functools import wraps

from taskloom.events.types import MAX_MESSAGE


def from_zero(function):
    @wraps(function)
    def wrapper(*args, **kwargs):
        return function(0, *args, **kwargs)

    return wrapper


def count_up(stop: int):
    yield from range(stop)


async def count_up_async(stop: int):
    for number in range(stop):
        yield number


@from_zero
async def count_up_wrapped(start, stop: int):
    for number in range(start, stop):
        yield number


def leak(backwards):
    raise OSError("x" * (MAX_MESSAGE // 2 - 7) + backwards[::-1] + "x" * MAX_MESSAGE)
