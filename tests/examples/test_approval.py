from datetime import timedelta

from examples import approval as example
from examples.approval import approval
from taskloom import Status
from tests.examples.scripts import launched, output_of
from tests.support import step_named


def test_a_decision_within_three_days_needs_no_director(rt, clock):
    run = rt.start(approval, {"claim": "taxi"})
    clock.advance(timedelta(days=3, seconds=-1))
    rt.signal(run.id, "approved", False)

    assert run.result() == "taxi is declined"
    assert step_named(rt.views, run.id, "escalate").status is Status.SKIPPED


def test_a_claim_escalates_three_days_after_it_began_despite_a_reopening(open_runtime, clock):
    submitted = clock.now()
    with open_runtime(approval) as rt:
        run = rt.start(approval, {"claim": "taxi"})
        clock.advance(timedelta(days=2))
    rt = open_runtime(approval)
    clock.advance(timedelta(days=5))
    rt.signal(run.id, "approved", True)

    assert rt.get(run.id).result() == "taxi is paid"
    assert step_named(rt.views, run.id, "escalate").started_at == submitted + timedelta(days=3)


def test_the_script_keeps_a_decision_that_is_sent_while_it_is_down(tmp_path):
    with launched(example, "submit", "taxi", folder=tmp_path) as process:
        assert "manager" in process.stdout.readline()
    output_of(example, "approve", "taxi", folder=tmp_path)

    assert output_of(example, "submit", "taxi", folder=tmp_path).endswith("taxi is paid\n")
