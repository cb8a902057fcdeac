"""The buttons, over HTTP."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from taskloom import Component, RunTasks, Status, Step, Task, WaitFor
from tests.support import step_named
from tests.taskloom.web.support import (
    approval,
    batch,
    expense,
    nodes_of,
    poller,
    refusal_of,
    text_of,
    work,
)


def offered(page):
    actions = re.sub(r"<dialog.*?</dialog>", "", page.text.partition("<main")[2], flags=re.S)
    return re.findall(r"<button(?![^>]*(?:aria-disabled|small|dismiss))[^>]*>([^<]*)<", actions)


def test_the_buttons_follow_pause_resume_and_abort(rt, web):
    run = rt.start(approval())
    for action, status, buttons in [
        ("pause", Status.PAUSED, ["Signal “answer”", "Resume", "Abort"]),
        ("resume", Status.RUNNING, ["Signal “answer”", "Pause", "Abort"]),
        ("abort", Status.ABORTED, ["Restart"]),
    ]:
        page = web.post(f"/runs/{run.id}/{action}")
        assert (run.status, offered(page)) == (status, buttons)
    assert "changed nothing: it has ended" in web.post(f"/runs/{run.id}/abort").text


@pytest.mark.parametrize("answer", ["no", "False", '"no"', " N "])
def test_every_spelling_of_no_leaves_an_expense_unpaid(rt, web, answer):
    run = rt.start(expense())
    page = web.post(f"/runs/{run.id}/signal", data={"name": "approved", "input.value": answer})
    assert (text_of(page, "notice"), run.result()) == (
        "Sent no to the signal 'approved'.",
        "refused",
    )


def test_an_answer_that_is_neither_yes_nor_no_is_refused(rt, web):
    run = rt.start(expense())
    for answer, reason in [("maybe", "give yes or no"), ("", "this is needed")]:
        sent = web.post(f"/runs/{run.id}/signal", data={"name": "approved", "input.value": answer})
        assert refusal_of(sent)[1].endswith(reason)
    assert run.status is Status.RUNNING


def test_a_signal_that_no_node_can_take_is_not_offered_and_is_refused(rt, web):
    run = rt.start(Task("twice", WaitFor("first"), WaitFor("second")))
    assert "Signal “first”" not in offered(
        web.post(f"/runs/{run.id}/signal", data={"name": "first"})
    )
    again = web.post(f"/runs/{run.id}/signal", data={"name": "first"})
    assert "can still take the signal 'first'" in refusal_of(again)[1]


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ({"input.value": "looks good"}, "looks good"),
        ({"input.value": "42"}, 42),
        ({"input.value": "42", "text.value": "on"}, "42"),
        ({"input.value": "False"}, False),
        ({"input.value": '{"by": "é & 1+1"}'}, {"by": "é & 1+1"}),
        ({}, None),
    ],
)
def test_a_signal_that_takes_anything_reads_what_people_type(rt, web, typed, value):
    run = rt.start(Task("ask", WaitFor("answer")))
    web.post(f"/runs/{run.id}/signal", data={"name": "answer", **typed})
    assert repr(run.result()) == repr(value)


def test_a_form_that_is_sent_several_times_at_once_takes_effect_once(rt, web):
    rt.start(Task("job", work)).wait()
    form = {"task": "job", "nonce": "same"}
    with ThreadPoolExecutor(4) as pool:
        pages = list(pool.map(lambda _: web.post("/tasks/start", data=form), range(4)))
    _, started = rt.views.execution_history()
    assert {page.url.path for page in pages} == {f"/runs/{started.id}"}


def test_an_action_leads_back_to_the_page_that_it_came_from_and_to_no_other_site(rt, web):
    run = rt.start(poller())
    page = web.post(f"/runs/{run.id}/pause", data={"back": "/polling?task=wat&last=day"})
    assert page.url.path == "/polling" and page.url.params["task"] == "wat"
    for back in ("//other.example", "http://other.example", "/\\other.example"):
        sent = web.post(f"/runs/{run.id}/resume", data={"back": back}, follow_redirects=False)
        assert sent.headers["location"].startswith(f"/runs/{run.id}?")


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


def test_restart_from_here_tells_nodes_of_one_name_apart(rt, web):
    run = rt.start(Task("t", Step(work, name="first"), work, work))
    run.wait()
    points = re.findall(r'name="from_node" value="([^"]*)"', web.get(f"/runs/{run.id}").text)
    assert points == ["first", "work#1", "work#2"]


def test_a_backfill_is_refused_beside_the_time_that_is_wrong(rt, web):
    run = rt.start(poller())
    for start, end, field in [
        ("", "2029-12-02", "start"),
        ("2029-12-02T10:00", "2029-12-01T10:00", "end"),
        ("2019-12-02T10:00", "2019-12-02T10:00", "end"),
        ("2019-12-02T10:00", "2999-12-02T10:00", "end"),
        ("0202-12-02T10:00", "2029-12-02T10:00", "start"),
    ]:
        sent = web.post(f"/runs/{run.id}/backfill", data={"start": start, "end": end})
        assert refusal_of(sent)[0] == field


def test_a_command_that_does_not_apply_is_explained(rt, web):
    run = rt.start(approval())
    assert "only a polling task stops" in refusal_of(web.post(f"/runs/{run.id}/stop"))[1]
    assert web.post(f"/runs/{run.id}/explode").status_code == 404
    assert web.post("/runs/nothing/abort").status_code == 404


def test_with_no_runtime_commands_are_stored_for_the_next(rt, web, open_runtime, clock):
    watching, failed = rt.start(poller()), rt.start(batch(), {"numbers": [0]})
    clock.advance()
    rt.close()
    for command in (f"/runs/{watching.id}/stop", f"/runs/{failed.id}/restart"):
        page = web.post(command)
        assert "The command is stored" in text_of(page, "notice")
    assert "waits for a runtime" in text_of(page, "waiting")
    for address in ("/", "/summary", "/polling"):
        assert "POLLING waiting: stop" in text_of(web.get(address), "rows")
        assert text_of(web.get(address), "lead").startswith("2 commands waiting for a runtime")
    again = open_runtime(poller(), batch())
    assert again.get(watching.id).wait().status is Status.STOPPED
    assert again.views.entry(failed.id).restarted_as
    assert text_of(web.get(page.url), "notice") == ""
