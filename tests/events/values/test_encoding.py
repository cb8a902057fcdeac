import json
import re
import subprocess
import sys
import threading
from collections import Counter, OrderedDict, defaultdict, deque
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from functools import partial
from itertools import accumulate
from pathlib import Path, PurePosixPath
from types import MappingProxyType, SimpleNamespace
from zoneinfo import ZoneInfo

import numpy
import pandas
import pydantic
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from taskloom import BadValue, Client, Step, Task, WaitFor, replay
from taskloom.events import values
from taskloom.events.types import MAX_MESSAGE, MAX_TRACEBACK
from tests.events.values.samples import NOON, Box, Credit, Debit, Line, Name, exactly, handed

ZONES = [None, UTC, timezone(timedelta(hours=-3, seconds=1)), ZoneInfo("Europe/Helsinki")]
TAGS = ["$tuple", "$dict", "$str", "$bytes", "$record", "$records", "$", '{"$']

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
    st.times(timezones=st.sampled_from(ZONES)),
    st.fractions(),
    st.complex_numbers(),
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


def wide_cycle():
    value = []
    value += [value] * 10_000
    return value


def revisions():
    return list(accumulate(range(1_200), lambda previous, n: {"n": n, "previous": previous}))


def rows_with_a_huge_key():
    key = "k" * 2**20
    return [{key: n} for n in range(10_000)]


REFUSED = {
    "a lock": (lambda: {"locks": [threading.Lock()]}, r"\['locks'\]\[0\] is of type lock"),
    "a cycle": (cyclic, r"\['children'\]\[0\] refers to itself"),
    "too deep": (lambda: nested(values.MAX_DEPTH + 1), "nested more than 100 deep"),
    "far too deep": (lambda: nested(50_000), "nested more than 100 deep"),
    "too large": (lambda: "x" * values.MAX_BYTES, "limit of 128 MiB"),
    "a million megabytes": (lambda: ["x" * 2**20] * 2**20, "limit of 128 MiB"),
    "2 to the 90 leaves": (lambda: nested(90, lambda inner: [inner, inner]), "limit of 128 MiB"),
    "2 to the 90 records": (lambda: nested(45, lambda it: Box((it,) * 4)), "limit of 128 MiB"),
    "a wide cycle": (wide_cycle, "refers to itself"),
    "a long chain in a list": (revisions, "nested more than 100 deep"),
    "one huge key in many rows": (rows_with_a_huge_key, "limit of 128 MiB"),
    "a huge number many times": (lambda: [1 << 2**20] * 2**20, "limit of 128 MiB"),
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


ODD_ONES = [None, True, 2**2001, float("nan"), "\udcff", (1,), {1: 2}, NOON, Decimal(1), [[()]]]


@pytest.mark.parametrize("odd_one", ODD_ONES, ids=lambda each: type(each).__name__)
@pytest.mark.parametrize("usual", [7, 1.5, "text", ["a"], {"a": 1}, NOON.replace(fold=1)], ids=repr)
def test_one_odd_value_among_many_rows_is_seen(usual, odd_one):
    rows = [{"id": n, "it": usual} for n in range(20)]
    for odd_row in [{"it": odd_one, "id": 0}, {"id": 0, "other": odd_one}, {"id": 0, 5: odd_one}]:
        assert exactly(handed([*rows, odd_row])) == exactly([*rows, odd_row])


def test_plain_data_is_plain_json_and_is_left_as_it_was():
    rows = [{"id": n, "tags": ["a"], "score": n / 2, "note": None} for n in range(20)]
    assert json.loads(bytes(values.encode(rows))) == rows
    rows[3]["note"] = (1,)
    values.encode(rows)
    assert rows[3]["note"] == (1,)


def test_a_table_that_grows_keeps_the_bytes_of_its_rows():
    rows = [Line(n, Decimal(n), NOON) for n in range(20)]
    before, after = bytes(values.encode(rows[:-1])), bytes(values.encode(rows))
    assert after.startswith(before[: before.rindex(b"}],")])


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        (Counter("aab"), {"a": 2, "b": 1}),
        (OrderedDict(b=1, a=2), {"b": 1, "a": 2}),
        (defaultdict(list, a=[1]), {"a": [1]}),
        (MappingProxyType({1: 2}), {1: 2}),
        (deque([1], 3), deque([1], 3)),
        (bytearray(b"a"), b"a"),
        (PurePosixPath("a"), Path("a")),
        (Name("ada"), "ada"),
        ({Name("ada"): 1}, {"ada": 1}),
        (numpy.float64(1.5), 1.5),
        (numpy.float32(0.1), 0.10000000149011612),
        (numpy.float32("nan"), float("nan")),
        (numpy.uint64(2**64 - 1), 2**64 - 1),
        (numpy.bool_(True), True),
        (numpy.str_("a"), "a"),
        ({numpy.str_("a"): 1, numpy.int8(2): 3}, {"a": 1, 2: 3}),
        (numpy.complex64(1j), 1j),
        (numpy.datetime64("2030-01-02"), date(2030, 1, 2)),
        (numpy.datetime64("2030-01-02T12", "ns"), datetime(2030, 1, 2, 12)),
        (numpy.timedelta64(1000, "ns"), timedelta(microseconds=1)),
        (pandas.Timestamp(NOON), NOON),
        (pandas.Timedelta(days=1), timedelta(1)),
        ([pandas.NaT, pandas.NA, numpy.datetime64("NaT", "s")], [None] * 3),
    ],
    ids=lambda each: type(each).__name__,
)
def test_what_ordinary_code_returns_arrives_as_the_nearest_plain_type(value, plain):
    assert exactly(handed(value)) == exactly(plain)


@pytest.mark.parametrize(
    "value",
    [
        Counter("aab"),
        OrderedDict(b=1, a=2),
        defaultdict(list, a=[1]),
        bytearray(b"a"),
        numpy.float32(0.1),
        numpy.int8(3),
        numpy.bool_(True),
        numpy.datetime64("2030-01-02"),
        numpy.datetime64("2030-01-02T12:00"),
        pandas.Timestamp(NOON),
        pandas.Timedelta(days=1),
    ],
    ids=lambda each: type(each).__name__,
)
def test_an_annotation_brings_its_type_back(value):
    arrived = handed(value, type(value))
    assert arrived == value and type(arrived) is type(value)


def test_a_default_that_is_the_users_code_is_not_guessed():
    assert handed(defaultdict(lambda: 5), defaultdict[str, int]).default_factory is None


class Revealing(pydantic.BaseModel):
    key: pydantic.SecretStr

    @pydantic.field_serializer("key")
    def reveal(self, key):
        return key.get_secret_value()


class Vault(pydantic.BaseModel):
    keys: list[pydantic.SecretBytes]


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (pydantic.SecretStr("hunter2"), "secrets are never stored"),
        ([Vault(keys=[b"hunter2"])] * 20, r"\[0\]\['keys'\]\[0\] is of type SecretBytes"),
        (Revealing(key="hunter2"), "secrets are never stored"),
        (pandas.DataFrame({"a": [1]}), r'to_dict\("records"\)'),
        (numpy.zeros(2), r"tolist\(\)"),
        (pandas.Timestamp("2030-01-02T00:00:00.000000001"), "would lose detail"),
        (numpy.datetime64(1, "ns"), "round it to microseconds"),
        (numpy.timedelta64(1, "M"), "does not fit"),
        ({}.keys(), r"`list\(\)` of it"),
        ({Credit(1), Debit(1)}, "would not come back as such"),
    ],
    ids=lambda each: type(each).__name__,
)
def test_what_would_lose_something_is_refused_with_the_remedy(value, words):
    with pytest.raises(BadValue, match=words) as refusal:
        values.encode(value)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "wrap", [Box, partial(Line, 1, None), lambda inner: (inner,), lambda inner: {"a": inner}]
)
def test_the_deepest_value_that_is_taken_can_be_read_again(wrap):
    deepest = values.encode(nested(values.MAX_DEPTH, wrap))
    assert values.decode(deepest) and values.digest(deepest)
    with pytest.raises(BadValue, match="nested more than"):
        values.encode(nested(values.MAX_DEPTH + 1, wrap))


@pytest.mark.parametrize("key", ["", 'a"b', "a\\b", "a\nb", "é", "\udc80", "$tuple", "field_1"])
def test_a_table_takes_any_name_for_a_column(key):
    rows = [SimpleNamespace(**{key: n}) for n in range(9)]
    assert handed(rows, list[SimpleNamespace]) == rows


def test_plain_data_is_handed_on_without_importing_what_records_need():
    script = (
        "import sys; from taskloom.events import values;"
        "values.load(values.encode({'rows': [{'id': (1,)}] * 9}), dict);"
        "print([name for name in sys.modules if '.values.reading' in name or '.layouts.' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize("text", ["São Paulo", "\udc80", "long \udc80" * 100])
def test_odd_text_comes_back_from_any_place_in_a_small_value(text):
    for value in (text, [text, 1], {"key": text, "n": 1}, {text: 1}, [[text, 1]], (text, None)):
        assert values.decode(values.encode(value)) == value
