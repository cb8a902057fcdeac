"""Starts that lead to one run for a while: `reuse="open"` and `debounce`."""

import pytest

from taskloom import (
    BadValue,
    Client,
    KeyConflict,
    Limit,
    NotAllowed,
    Principal,
    Sleep,
    Task,
)
from tests.behaviour.script import elapsed, poller


def echo(text):
    return text


SYNC = Task("sync", Sleep(10), echo)


def test_reuse_open_gives_the_run_until_it_has_ended(rt):
    first = rt.start(SYNC, {"text": "a"}, key="k", reuse="open")
    assert rt.start(SYNC, {"text": "a"}, key="k", reuse="open") == first
    with pytest.raises(KeyConflict):
        rt.start(SYNC, {"text": "b"}, key="k", reuse="open")
    first.result()
    second = rt.start(SYNC, {"text": "b"}, key="k", reuse="open")
    assert second != first and second.result() == "b" and rt.get(task=SYNC, key="k") == second


def test_a_restart_does_not_run_beside_another_run_under_its_key(rt, db):
    first = rt.start(SYNC, {"text": "a"}, key="k")
    first.abort()
    second = rt.start(SYNC, {"text": "b"}, key="k", reuse="open")
    for endpoint in (rt, Client(db)):
        with pytest.raises(NotAllowed, match=f"run {second.id} is open under the key 'k'"):
            endpoint.restart(first.id)
    second.result()
    assert rt.restart(first.id).result() == "a"


def test_reuse_open_finds_an_open_run_behind_a_newer_one_that_has_ended(rt):
    first = rt.start(SYNC, {"text": "a"}, key="k")
    rt.start(SYNC, {"text": "b"}, key="k", debounce=1).abort()
    assert rt.start(SYNC, {"text": "a"}, key="k", reuse="open") == first


def test_a_stopped_poller_is_started_again_under_its_key(rt, script):
    task = poller(script.step("look"))
    first = rt.start(task, key="k", reuse="open")
    assert rt.start(task, key="k", reuse="open") == first
    first.stop()
    first.wait()
    assert rt.start(task, key="k", reuse="open").status == "POLLING"
    with pytest.raises(NotAllowed, match="debounce"):
        rt.start(task, key="k", debounce=1)


def test_debounce_begins_once_it_is_quiet_with_the_latest_inputs(rt, clock, reopen):
    first = rt.start(SYNC, {"text": "a"}, key="k", debounce=5)
    clock.advance(4)
    assert rt.start(SYNC, {"text": "b"}, key="k", debounce=5) == first
    rt = reopen(rt, SYNC, downtime=4)
    assert rt.start(SYNC, {"text": "c"}, key="k", debounce=5) == first
    assert rt.start(SYNC, {"text": "c"}, key="k") == first
    clock.advance(5)
    second = rt.start(SYNC, {"text": "d"}, key="k", debounce=5)
    assert (rt.get(first.id).result(), second.result()) == ("c", "d")
    assert elapsed(rt.views.entry(first.id).started_at) == 13
    assert rt.restart(first.id, from_start=True).result() == "c"


def test_a_debounced_run_that_waits_for_a_limit_still_takes_later_starts(rt, clock):
    task = Task("sync", Sleep(100), echo, limit=Limit("sync", at_once=1))
    runs = []
    for text in "abcd":
        runs.append(rt.start(task, {"text": text}, key="k", debounce=1))
        clock.advance(10)
    assert [run.result() for run in runs] == ["a", "d", "d", "d"]


def test_debounce_takes_over_no_other_kind_of_run_nor_another_principals(rt):
    delayed = rt.start(SYNC, {"text": "a"}, key="k", delay=60)
    debounced = rt.start(SYNC, {"text": "b"}, key="k", debounce=5)
    with pytest.raises(KeyConflict, match="another principal"):
        rt.start(SYNC, {"text": "c"}, key="k", debounce=5, principal=Principal("other"))
    assert (delayed.result(), debounced.result()) == ("a", "b")


@pytest.mark.parametrize("is_up", [True, False])
@pytest.mark.parametrize(("terms", "last"), [({"reuse": "open"}, "a"), ({"debounce": 5}, "b")])
def test_clients_get_the_same_run(open_runtime, db, is_up, terms, last):
    rt = open_runtime(SYNC)
    if not is_up:
        rt.close()
    runs = [Client(db).start("sync", {"text": text}, key="k", **terms) for text in ("a", "a", last)]
    assert len(set(runs)) == 1
    rt = rt if is_up else open_runtime(SYNC)
    assert rt.get(runs[0].id).result() == last == runs[2].result()
    assert Client(db).start("sync", {"text": "z"}, key="k", **terms) != runs[0]


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ({"reuse": "open"}, "give key="),
        ({"debounce": 1}, "give key="),
        ({"key": "k", "reuse": True}, "'always', 'open'"),
        ({"key": "k", "debounce": 0}, "debounce is 0"),
        ({"key": "k", "debounce": 1, "delay": 0}, "drop delay="),
        ({"key": "k", "debounce": 1, "reuse": "open"}, "reuse="),
    ],
)
def test_bad_terms_are_refused_with_the_remedy(rt, terms, words):
    with pytest.raises(BadValue, match=words):
        rt.start(SYNC, **terms)
