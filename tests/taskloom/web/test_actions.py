from taskloom import Component, RunTasks, Status, Task, WaitFor
from tests.support import step_named
from tests.taskloom.web.support import approval, batch, nodes_of, poller, text_of


def test_the_buttons_follow_pause_resume_and_abort(rt, web):
    run = rt.start(approval())
    for action, status, offered in [
        ("pause", Status.PAUSED, "resume"),
        ("resume", Status.RUNNING, "pause"),
        ("abort", Status.ABORTED, "restart"),
    ]:
        page = web.post(f"/runs/{run.id}/{action}").text
        assert run.status is status
        assert f"/{offered}" in page and f'/{action}"' not in page
    assert "changed nothing" in web.post(f"/runs/{run.id}/abort").text


def test_a_signal_takes_json(rt, web):
    run = rt.start(Task("ask", WaitFor("answer")))
    refused = web.post(f"/runs/{run.id}/signal", data={"name": "answer", "value": "yes"})
    assert (refused.status_code, "is not JSON" in refused.text) == (400, True)
    web.post(f"/runs/{run.id}/signal", data={"name": "answer", "value": '{"by": "é & 1+1"}'})
    assert run.result() == {"by": "é & 1+1"}


def test_a_signal_is_held_to_what_its_wait_takes(rt, web):
    run = rt.start(Task("ask", WaitFor("answer", takes=bool)))
    refused = web.post(f"/runs/{run.id}/signal", data={"name": "answer", "value": '"no"'})
    assert (refused.status_code, "cannot take this value" in refused.text) == (400, True)
    web.post(f"/runs/{run.id}/signal", data={"name": "answer", "value": '"false"'})
    assert run.result() is False


def test_a_batch_can_be_aborted_alone(rt, web, clock):
    run = rt.start(Task("all", RunTasks(Component("wait", WaitFor("go")), items=[1], name="batch")))
    clock.advance()
    page = web.post(f"/runs/{step_named(rt.views, run.id, 'batch').actor_id}/abort")
    assert text_of(page, "progress") == "1 of 1 1 aborted"
    assert run.wait().status is Status.FAILED


def test_restart_from_the_start_keeps_nothing(rt, web, clock):
    run = rt.start(batch(), {"numbers": [1]})
    run.wait()
    page = web.post(f"/runs/{run.id}/restart", data={"from_start": "on"})
    clock.advance()
    assert page.url.path == f"/runs/{rt.views.entry(run.id).restarted_as}"
    assert nodes_of(web.get(page.url))[-1] == ("work", "SUCCEEDED")
    assert "kept" not in text_of(web.get(page.url), "task")


def test_a_command_that_does_not_apply_is_explained(rt, web):
    run = rt.start(approval())
    refused = web.post(f"/runs/{run.id}/stop")
    assert (refused.status_code, "only a polling task stops" in refused.text) == (409, True)
    assert web.post(f"/runs/{run.id}/explode").status_code == 404
    assert web.post("/runs/nothing/abort").status_code == 404


def test_with_no_runtime_commands_are_stored_for_the_next(rt, web, open_runtime, clock):
    watching, failed = rt.start(poller()), rt.start(batch(), {"numbers": [0]})
    clock.advance()
    rt.close()
    for command in (f"/runs/{watching.id}/stop", f"/runs/{failed.id}/restart"):
        assert "The command is stored" in web.post(command).raise_for_status().text
    again = open_runtime(poller(), batch())
    assert again.get(watching.id).wait().status is Status.STOPPED
    assert again.views.entry(failed.id).restarted_as
