"""What a step's exception becomes: what is retried, and what the log may say of it."""

import json
import shlex
from collections import ChainMap
from dataclasses import dataclass
from urllib.parse import quote, quote_plus

import pytest

from taskloom import Retry, Step, Task, Validator
from taskloom.events.types import MAX_MESSAGE
from taskloom.workers.masking import Secrets
from tests.taskloom.workers.support import attempts

TOKEN = "QZ-0123456789-QZ"
AWKWARD = "QZ 'é\"/\\+QZ\nQZ and its second line"


@dataclass(slots=True)
class Settings:
    password: str


def raising(error):
    def fail():
        raise error

    return fail


@pytest.fixture
def told(open_runtime, caplog):
    """The error of a failing node. Neither the log nor a log line has any end of a secret."""

    def told(node, **resources):
        rt = open_runtime(resources=resources or {"token": TOKEN})
        error = rt.start(Task("job", node)).wait().error
        assert "step failed" in caplog.text
        assert "QZ" not in repr(list(rt.events())) + caplog.text
        return error

    return told


@pytest.mark.parametrize(
    "resource",
    [
        TOKEN,
        TOKEN.encode(),
        {"headers": [("auth", TOKEN)]},
        {TOKEN},
        Settings(TOKEN),
        ChainMap({"key": TOKEN}),
    ],
    ids=lambda resource: type(resource).__name__,
)
def test_a_resource_is_masked_even_if_the_step_does_not_take_it(told, resource):
    assert told(raising(OSError(f"bad {TOKEN}!")), it=resource) == "fail: OSError: bad ***!"


@pytest.mark.parametrize(
    "quoting",
    [str, repr, ascii, json.dumps, quote, quote_plus, shlex.quote, lambda s: repr(json.dumps(s))],
)
def test_a_quoted_resource_is_masked(told, quoting):
    group = ExceptionGroup("all", [OSError(quoting(AWKWARD))])
    assert "***" in told(raising(group), key=AWKWARD)


def test_causes_and_notes_are_masked(told):
    error = RuntimeError("gave up")
    error.__cause__ = OSError(TOKEN)
    error.add_note(TOKEN)
    assert told(raising(error)) == "fail: RuntimeError: gave up"


def test_a_resource_is_masked_before_a_long_message_is_cut(told):
    error = told(raising(OSError("x" * (MAX_MESSAGE // 2 - 4) + TOKEN + "x" * MAX_MESSAGE)))
    assert "[...]" in error


def test_a_validators_value_is_masked(told):
    class Refusal(str):
        def __bool__(self):
            return False

    assert "***" in told(Validator(lambda token: Refusal("x" * 55 + token), name="check"))


def test_a_token_that_a_container_gains_or_loses_is_masked(told):
    def rotate(tokens):
        tokens.append("QZ-the-next-token")
        raise OSError(tokens.pop(0), tokens[0])

    assert told(rotate, tokens=[TOKEN]).count("***") == 2


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("seven77 password", "seven77 password"),
        ("eight888eight888", "******"),
        ("<0123456789abcdefghij-and-more>", "<***>"),
        ("'012345678...bcdefghij'", "'***...***'"),
        ("012345678 is another number", "012345678 is another number"),
    ],
)
def test_short_texts_and_keys_stay_and_overlaps_and_cut_ends_go(text, masked):
    resources = {"password": ["seven77", "eight888", "0123456789abcdefghij", "fghij-and-more"]}
    resources["itself"] = resources
    assert Secrets(resources).mask(text) == masked
    resources["table"] = [f"row {number:05}" for number in range(2000)]
    assert Secrets(resources).mask(f"row 01999 {text}") == f"*** {masked}"


@pytest.mark.parametrize(("on", "retries"), [(OSError, 1), (ExceptionGroup, 1), (EOFError, 0)])
def test_retry_sees_into_a_group_and_the_error_names_what_was_inside(rt, on, retries):
    inner = ExceptionGroup("inner", [ConnectionError("reset"), ConnectionError("reset")])
    group = ExceptionGroup("fetching", [ValueError(), inner])
    run = rt.start(Task("job", Step(raising(group), retry=Retry(2, on=on))))
    assert run.wait().error == (
        "fail: ExceptionGroup: fetching (2 sub-exceptions): ValueError; ConnectionError: reset"
    )
    assert len(attempts(rt, run)) == retries
