from examples import agent as example
from examples.agent import Reply, StandIn, agent
from taskloom import Status
from tests.examples.scripts import launched, output_of

QUESTION = {"history": ["I want my money back for A7"]}


class Counted(StandIn):
    calls = 0

    def reply(self, history):
        self.calls += 1
        return super().reply(history)


def test_the_model_is_asked_once_for_each_turn_despite_a_reopening(open_runtime, clock):
    resources = {"model": Counted()}
    with open_runtime(agent, resources=resources) as rt:
        run = rt.start(agent, QUESTION)
        clock.advance()
        assert "the signal 'approved'" in rt.views.entry(run.id).waiting_on
    rt = open_runtime(agent, resources=resources)
    rt.signal(run.id, "approved", False)
    outcome = rt.get(run.id).wait()

    assert outcome.value == "a refund is not allowed"
    assert outcome.variables["history"][1:] == [
        "look_up(A7): A7 cost 25, and arrived broken",
        "refund(A7): a refund is not allowed",
    ]
    assert resources["model"].calls == 3


def test_a_tool_that_the_model_makes_up_fails_the_run(open_runtime):
    class Inventive:
        def reply(self, history):
            return Reply("A7", "give_voucher")

    outcome = open_runtime(resources={"model": Inventive()}).start(agent, QUESTION).wait()

    assert outcome.status is Status.FAILED
    assert "give_voucher" in outcome.error


def test_the_script_goes_on_after_a_kill_and_an_approval(tmp_path):
    with launched(example, "ask", "A7", folder=tmp_path) as process:
        assert "refund(A7)" in process.stdout.readline()
    output_of(example, "approve", "A7", folder=tmp_path)

    assert output_of(example, "ask", "A7", folder=tmp_path).endswith("25 is paid back for A7\n")
