import pytest

from tests.behaviour.script import Script


@pytest.fixture
def script(clock):
    return Script(clock)


@pytest.fixture
def reopen(open_runtime, clock):
    """Lets the runtime come to rest, closes it, and opens another after `downtime`."""

    def reopen(rt, *tasks, downtime=0, **options):
        clock.advance()
        rt.close()
        clock.advance(downtime)
        return open_runtime(*tasks, **options)

    return reopen
