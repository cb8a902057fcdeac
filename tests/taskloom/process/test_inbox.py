import os
import time

import pytest

from taskloom.actors.system.commands import Steer
from taskloom.process import inbox as inboxes
from taskloom.process.inbox import Inbox

HOUR = 3600 * 10**9


@pytest.fixture
def post(db, monkeypatch):
    """Each command is from a new client, and by a clock that is an hour further back."""
    now = [time.time_ns()]
    monkeypatch.setattr(time, "time_ns", lambda: now[0])

    def post(id):
        now[0] -= HOUR
        Inbox(db).post(id, Steer("run", "pause"))

    return post


def waiting(db):
    inbox = Inbox(db)
    return [inbox.read(name).id for name in inbox.names()]


def test_commands_of_different_clients_keep_their_order_when_the_clock_goes_back(db, post):
    for id in "cab":
        post(id)
    assert waiting(db) == list("cab")


def test_they_keep_it_after_a_power_cut_that_also_set_the_clock_back(db, post):
    post("b")
    [stamp] = (Inbox(db).folder / "latest").iterdir()
    stamp.unlink()  # it is never synced
    inboxes._highest_at_first.cache_clear()
    post("a")
    assert waiting(db) == list("ba")


def test_posting_does_not_list_the_backlog_each_time(db, post, monkeypatch):
    post("first")
    monkeypatch.setattr(Inbox, "_listing", lambda _: pytest.fail("the backlog was listed"))
    post("second")
    assert len(list((Inbox(db).folder / "latest").iterdir())) == 1


def test_a_command_that_one_listing_misses_is_not_overtaken(db, post, monkeypatch):
    for id in "abcde":
        post(id)
    a, b, c, _, e = Inbox(db).names()
    listings = [[c, a], [e, b, c, a]]
    with monkeypatch.context() as patch:
        patch.setattr(os, "listdir", lambda _: listings.pop(0))
        assert Inbox(db).names() == [a, b, c]
