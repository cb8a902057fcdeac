import re
import threading
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from taskloom import BadValue, Client, Step, Task, WaitFor, replay
from taskloom.events import values
from taskloom.events.types import MAX_MESSAGE, MAX_TRACEBACK

ZONES = [None, UTC, timezone(timedelta(hours=-3, seconds=1)), ZoneInfo("Europe/Helsinki")]
TAGS = ["$tuple", "$dict", "$str", "$bytes", "$", '{"$']

texts = st.text(st.characters(exclude_categories=()), max_size=8) | st.sampled_from(TAGS)
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    texts,
    st.binary(max_size=8),
    st.datetimes(timezones=st.sampled_from(ZONES)),
    st.dates(),
    st.timedeltas(),
    st.decimals(allow_nan=False),
    st.uuids(),
    texts.map(Path),
)
keys = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3).map(tuple) | st.frozensets(inner, max_size=3),
    max_leaves=4,
)
supported = st.recursive(
    scalars | keys | st.sets(keys, max_size=3),
    lambda inner: st.one_of(
        st.lists(inner, max_size=4),
        st.lists(inner, max_size=4).map(tuple),
        st.dictionaries(texts, inner, max_size=4),
        st.dictionaries(keys, inner, max_size=3),
    ),
    max_leaves=10,
)


def exactly(value):
    """Equal only for the same types throughout. It tells 0.0 from -0.0, and NaN is NaN."""
    if isinstance(value, dict):
        return type(value), [(exactly(key), exactly(member)) for key, member in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [exactly(member) for member in value]
    if isinstance(value, set | frozenset):
        return type(value), sorted(map(exactly, value), key=repr)
    return type(value), hex(value) if type(value) is int else repr(value)


def nested(depth, wrap=lambda inner: [inner]):
    value = 0
    for _ in range(depth):
        value = wrap(value)
    return value


def echo(value):
    return value


relay = Task("relay", Step(echo, into="value"), WaitFor("go"), Step(echo, name="again"))


def test_any_supported_value_comes_back_the_same_through_the_log(open_runtime, db):
    sent = {}

    @settings(
        max_examples=100,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(supported)
    @example([2**64, -(10**5_000), float("nan"), -0.0, Decimal("sNaN"), "\ud800", "\0"])
    @example([{"$tuple": [1]}, {"$set": 1, "more": (2,)}, {1: "a", "1": "b"}, {"\udc80": 1}])
    @example(datetime(2030, 10, 27, 3, 30, fold=1, tzinfo=ZoneInfo("Europe/Helsinki")))
    @example(nested(values.MAX_DEPTH, lambda inner: {1: inner}))
    def send(value):
        sent[rt.start(relay, {"value": value}).id] = value

    with open_runtime(relay) as rt:
        send()
    rt = open_runtime(relay)
    for run_id, value in sent.items():
        rt.signal(run_id, "go", value)
        assert exactly(rt.get(run_id).result()) == exactly(value)
    replayed = replay(db)
    for run_id, value in sent.items():
        variables = replayed.variables(run_id)
        assert exactly([variables["go"], variables["again"]]) == exactly([value, value])


def test_a_value_comes_through_the_inbox_unchanged(open_runtime, db):
    value = {(1, b"\xff"): {Decimal("1.10")}, "\ud800": [float("inf"), Path("a"), 10**700]}
    open_runtime(Task("echo", echo)).close()
    run = Client(db).start("echo", {"value": value})
    assert exactly(open_runtime(Task("echo", echo)).get(run.id).result()) == exactly(value)


def cyclic():
    value = {"children": []}
    value["children"].append(value)
    return value


REFUSED = {
    "a lock": (lambda: {"locks": [threading.Lock()]}, r"\['locks'\]\[0\] is of type lock"),
    "a cycle": (cyclic, r"\['children'\]\[0\] refers to itself"),
    "too deep": (lambda: nested(values.MAX_DEPTH + 1), "nested more than 100 deep"),
    "far too deep": (lambda: nested(50_000), "nested more than 100 deep"),
    "too large": (lambda: "x" * values.MAX_BYTES, "limit of 128 MiB"),
    "a million megabytes": (lambda: ["x" * 2**20] * 2**20, "limit of 128 MiB"),
    "2 to the 90 leaves": (lambda: nested(90, lambda inner: [inner, inner]), "limit of 128 MiB"),
    "huge keys": (lambda: dict.fromkeys(c * 2**26 for c in "ab"), "limit of 128 MiB"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_value_that_cannot_be_stored_fails_the_step_that_returns_it(rt, case):
    make, words = REFUSED[case]
    outcome = rt.start(Task("job", Step(lambda: make(), name="make"))).wait()
    assert outcome.status == "FAILED"
    assert re.search(words, outcome.error)


@pytest.mark.parametrize("case", ["a lock", "a cycle", "too deep", "a million megabytes"])
def test_as_an_input_it_is_refused_before_a_run_exists(rt, case):
    make, words = REFUSED[case]
    with pytest.raises(BadValue, match=rf"inputs\['value'\].*{words}"):
        rt.start(relay, {"value": make()})
    assert rt.views.execution_history() == []


def test_a_value_of_exactly_the_limit_is_taken():
    assert len(values.encode("x" * (values.MAX_BYTES - 2))) == values.MAX_BYTES


def test_a_part_that_is_there_twice_is_no_cycle():
    part = list(range(1_000))
    first, second = values.decode(values.encode([part, part]))
    assert first == second == part and first is not second


def test_long_error_text_keeps_its_beginning_and_its_end(rt):
    def shout():
        raise ValueError(f"beginning {'x' * 1_000_000} \ud800 end")

    run = rt.start(Task("job", shout))
    run.wait()
    [error] = (event.data["error"] for event in rt.events() if event.type == "node_ended")
    assert error["message"].startswith("beginning") and error["message"].endswith(r"\ud800 end")
    assert len(error["message"]) <= MAX_MESSAGE
    assert len(error["traceback"]) <= MAX_TRACEBACK


@pytest.mark.parametrize("odd_one", [7, "text", True, 2**2001, -(2**2001), "\udcff", (1,), 1.0])
@pytest.mark.parametrize("usual", [7, "text"])
def test_a_long_list_is_stored_as_its_members_are(usual, odd_one):
    members = [usual] * 200 + [odd_one]
    assert values.encode(members) == values.join(map(values.encode, members))
