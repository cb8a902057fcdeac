import pytest

from tests.simulator.disk import temporary_disk
from tests.support import check_log


@pytest.fixture
def disk():
    with temporary_disk() as disk:
        yield disk
        check_log(disk.path)
