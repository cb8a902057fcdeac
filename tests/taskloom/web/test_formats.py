from datetime import UTC, datetime, timedelta

import pytest

from taskloom.events.instants import local_time
from taskloom.projections.views.waiting_on import in_local_time
from taskloom.web import formats


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(-5, "0 ms"), (0.25, "250 ms"), (1.234, "1.23 s"), (3_601, "1 h"), (90_060, "1 d 1 h")],
)
def test_a_duration_keeps_its_two_largest_units(seconds, text):
    assert formats.duration(timedelta(seconds=seconds)) == text


def test_the_time_in_a_reason_is_written_like_the_others():
    local = local_time(datetime(2030, 1, 1, 12, tzinfo=UTC))
    assert in_local_time("it starts at 2030-01-01T12:00:00.000000Z") == f"it starts at {local}"
    assert in_local_time("(last seen: 2030-01-01T12:00:00.000000Z)") == f"(last seen: {local})"
    assert in_local_time("9999-99-99T99:99:99.000000Z") == "9999-99-99T99:99:99.000000Z"
