import subprocess
from types import SimpleNamespace

import pytest

from taskloom.workers import late_signals


def test_a_quick_failure_waits_only_just_after_a_subprocess_has_ended(monkeypatch):
    time = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(late_signals, "time", time)
    now, signals = 0, late_signals.LateSignals()
    assert (signals.patience(0), signals.patience(60)) == (0, 0.05)
    subprocess.run(["true"], check=True)
    assert signals.patience(0) == 0.1
    now = 0.07  # another step, whose subprocess ended with that one
    assert signals.patience(0) == pytest.approx(0.03)
    now = 1
    assert signals.patience(0) == 0
