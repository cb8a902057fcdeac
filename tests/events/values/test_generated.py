from contextlib import suppress

from taskloom import BadValue
from taskloom.events import values
from tests.events.values.generated import case
from tests.events.values.samples import exactly, handed

SEEDS = range(600)


def test_a_value_arrives_exactly_under_an_annotation_that_it_has():
    for seed in SEEDS:
        value, annotation = case(seed)
        assert exactly(handed(value, annotation)) == exactly(value), seed


def test_under_another_annotation_it_is_converted_or_refused_with_a_reason():
    """What was converted has the annotation, so converting it again changes nothing."""
    converted = 0
    for seed in SEEDS:
        value, annotation, arrived = case(seed)[0], case(-seed - 1000)[1], None
        with suppress(BadValue):
            arrived = [handed(value, annotation)]
        if arrived:
            converted += 1
            assert exactly(handed(*arrived, annotation)) == exactly(*arrived), seed
    assert converted


def test_members_are_the_same_taken_apart_or_not():
    for seed in SEEDS:
        stored = values.encode([case(seed)[0]] * 9)
        joined = values.join(values.split(stored))
        assert exactly(values.decode(joined)) == exactly(values.decode(stored)), seed
        assert values.digest(joined) == values.digest(stored), seed
