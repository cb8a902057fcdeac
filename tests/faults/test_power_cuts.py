import shutil
from contextlib import closing

import pytest

from tests.faults.power_cuts import trial

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")


def test_what_was_acknowledged_survives_a_power_cut():
    cuts = list(trial.run(cuts=35, rounds=1, seed=0, synchronous="FULL"))
    assert [cut for cut in cuts if cut.problem] == []
    assert len({cut.stage for cut in cuts}) == 8 and cuts[-1].acknowledged > 20


def test_the_trial_fails_if_commits_are_not_synced():
    with closing(trial.run(cuts=25, rounds=1, seed=0, synchronous="OFF")) as cuts:
        assert any(cut.problem for cut in cuts)
