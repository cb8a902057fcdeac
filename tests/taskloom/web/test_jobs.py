"""An operator's everyday jobs, from end to end, in Chromium and in Firefox."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass

import pytest

from taskloom import Child, Limit, Polling, RunTasks, Status, Step, Task, WaitFor, current
from tests.support import PATIENCE, Latch
from tests.taskloom.web.operators import InChromium, InFirefox
from tests.taskloom.web.support import expense, find_program, work

HEADING, NOTICE, DIALOG = "//h1", '//*[@id="notice"]/p', "//dialog[@open]"
SEARCH = "Search by id, key or label"


@dataclass
class Parcel:
    postcode: str
    kilos: float


def start_a_task_and_find_it_by_its_key(operator, rt):
    def label(postcode, kilos):
        return f"{kilos} kg to {postcode}"

    rt.start(Task("ship", label, takes=Parcel), Parcel("N1", 1), mode="design").wait()
    operator.click("Tasks")
    operator.double_click("Run", '//*[@id="task-ship"]')
    for field, text in {"postcode": "01234", "kilos": "2,5", "Key": "box-17"}.items():
        operator.type(field, text)
    operator.double_click("Start run")
    operator.sees("'2,5' is not a number", f'{DIALOG}//div[label="kilos"]')
    operator.type("kilos", "2.5")
    operator.double_click("Start run")
    operator.sees("ship SUCCEEDED", HEADING)
    (run,) = rt.views.execution_history(task="ship")
    assert rt.get(run.id).result() == "2.5 kg to 01234"
    operator.open("/summary")
    operator.sees("box-17")
    operator.type(SEARCH, " box-17\n")
    operator.sees(run.id, '//*[@id="fact-run"]')


def refuse_one_expense_and_approve_another(operator, rt):
    for answer, result in [("No", "refused"), ("Yes", "paid")]:
        run = rt.start(expense())
        operator.open(f"/runs/{run.id}")
        operator.double_click("Signal “approved”")
        operator.double_click(answer)
        operator.sees(f"Sent {answer.lower()}", NOTICE)
        assert run.result() == result
        assert [command.state for command in rt.commands(run.id)] == ["applied"]


def stop_one_poller_of_several(operator, rt):
    check = Child(Task("check", work))
    names = ("watch a", "watch b", "watch c")
    runs = [rt.start(Task(name, Polling(check, every=3600))) for name in names]
    operator.open("/polling?task=WATCH")
    row = '//tr[.//a="watch b"]'
    operator.double_click("Stop", row)
    operator.sees("Stop “watch b”?", DIALOG)
    operator.double_click("Stop polling")
    operator.sees("STOPPED", row)
    operator.wait_for('//input[@name="task" and @value="WATCH"]')
    assert [run.status for run in runs] == [Status.POLLING, Status.STOPPED, Status.POLLING]
    operator.click("watch a")
    operator.double_click("Run now")
    operator.sees("Latest: round 2")
    assert [command.words for command in rt.commands(runs[0].id)] == ["trigger"]
    operator.back()
    operator.sees("Polling History", HEADING)


def pause_resume_and_abort_a_run(operator, rt):
    run = rt.start(Task("review", WaitFor("go")), key="doc-4")
    operator.open(f"/runs/{run.id}")
    for button, status in [("Pause", "PAUSED"), ("Resume", "RUNNING")]:
        operator.double_click(button)
        operator.sees(status, HEADING)
    operator.double_click("Abort")
    operator.sees("Abort “review” (doc-4)?", DIALOG)
    operator.double_click("Abort run")
    operator.sees("Aborted: by a command, at wait_for 'go'")
    assert [command.words for command in rt.commands(run.id)] == ["pause", "resume", "abort"]


def find_a_failed_item_and_restart(operator, rt):
    calls = Counter()

    def upload(item):
        calls[item] += 1
        if calls[item] == 1 and item == "b":
            raise ConnectionError("reset")

    def announce():
        calls["announce"] += 1

    run = rt.start(Task("publish", RunTasks(upload, items=["a", "b", "c"]), announce))
    run.wait()
    operator.open("/?status=FAILED")
    operator.click("publish")
    operator.sees("upload, item 1 ConnectionError: reset")
    operator.double_click("Restart")
    operator.double_click("Restart run")
    operator.sees("publish SUCCEEDED", HEADING)
    operator.sees("3 succeeded (2 kept)")
    operator.double_click("Restart from here", '//li[@data-node="announce"]')
    operator.double_click("Restart run")
    operator.sees("kept", '//li[@data-node="upload"]/div/div[@class="line"]')
    operator.sees("publish SUCCEEDED", HEADING)
    assert calls == {"a": 1, "b": 2, "c": 1, "announce": 2}


def watch_a_step_and_raise_its_limit(operator, rt):
    first, second = Latch(), Latch()

    def train():
        first.hold()
        current().log.info("<b>loss</b> is low")
        current().progress(4, 10)
        second.hold()

    task = Task("train", Step(train, limit=Limit("gpu", at_once=1)))
    holder, waiter = rt.start(task), rt.start(task)
    operator.open(f"/runs/{holder.id}")
    operator.sees("step 'train' is running")
    first.release()
    operator.sees("<b>loss</b> is low", '//*[@id="logs"]')
    operator.wait_for('//*[@role="progressbar" and @aria-valuenow="40"]')
    operator.click("limit gpu")
    operator.sees("WAITS", f'//tr[contains(., "{waiter.id}")]')
    operator.double_click("Change")
    operator.type("At once", "2\n")
    operator.sees("HOLDS", f'//tr[contains(., "{waiter.id}")]')
    second.release()
    assert waiter.wait(PATIENCE).status is Status.SUCCEEDED


JOBS = [
    start_a_task_and_find_it_by_its_key,
    refuse_one_expense_and_approve_another,
    stop_one_poller_of_several,
    pause_resume_and_abort_a_run,
    find_a_failed_item_and_restart,
    watch_a_step_and_raise_its_limit,
]


@pytest.fixture
def rt(open_runtime):
    return open_runtime(clock=None)


@pytest.mark.parametrize("job", JOBS)
def test_in_chromium(job, page, rt):
    job(InChromium(page), rt)


def test_in_firefox(server, rt):
    """One after another, since starting the browser costs more than they do."""
    firefox = find_program("firefox-esr", "firefox", is_optional=True)
    with closing(
        InFirefox(firefox, find_program("geckodriver", is_optional=True), server.link)
    ) as operator:
        for job in JOBS:
            job(operator, rt)
