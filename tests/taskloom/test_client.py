import asyncio
import os
import pickle
import queue
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from taskloom import (
    BadValue,
    Child,
    Client,
    KeyConflict,
    NotAllowed,
    NotFound,
    Polling,
    Principal,
    RunFailed,
    RunTasks,
    Runtime,
    Step,
    Task,
    WaitFor,
)
from taskloom.actors.system.commands import StartRun
from taskloom.process.inbox import Inbox
from tests.support import PATIENCE


def double(number):
    return 2 * number


def refuse():
    raise ValueError("no")


doubler = Task("doubler", double)
waiter = Task("waiter", WaitFor("go"))
failing = Task("failing", refuse)
poller = Task("poller", Polling(Child(failing), every=3600))
TASKS = [doubler, waiter, failing, poller]


@pytest.fixture
def serve(open_runtime):
    """Opens a runtime on the real clock, which is the only one that a client has."""
    return lambda: open_runtime(*TASKS, clock=None)


@pytest.fixture
def client(serve, db):
    """One with no runtime up."""
    serve().close()
    with Client(db) as client:
        yield client


@pytest.fixture
def inbox(db):
    return Inbox(db)


def letters(inbox):
    return {name: (inbox.folder / name).read_bytes() for name in inbox.names()}


class TestWithARuntime:
    @pytest.fixture(autouse=True)
    def rt(self, client, serve):
        return serve()

    def test_a_start_is_in_the_views_when_it_returns(self, client):
        run = client.start("doubler", {"number": 2}, principal=Principal("ops", ["deploy"]))
        assert client.views.entry(run.id).principal == "ops"
        assert run.result(PATIENCE) == 4
        assert run.wait().variables == {"number": 2, "double": 4}

    def test_each_command_says_whether_it_took_effect(self, client):
        run = client.start(waiter, delay=3600)
        assert (run.pause(), run.status, run.pause()) == (True, "PAUSED", False)
        assert (run.resume(), run.status, run.resume()) == (True, "SCHEDULED", False)
        assert [client.signal(run.id, "go", key="once") for _ in range(2)] == [True, False]
        assert (client.abort(run.id), run.status, run.abort()) == (True, "ABORTED", False)

    def test_a_poller_is_shared_until_it_is_stopped(self, client):
        run = client.start(poller)
        assert client.start(poller) == run
        assert run.stop()
        assert run.wait(PATIENCE).status == "STOPPED"
        assert client.start(poller) != run

    def test_a_restart_takes_the_key_with_it(self, client):
        run = client.start(failing, key="job")
        with pytest.raises(RunFailed, match="ValueError: no"):
            run.result(PATIENCE)
        again = client.restart(run.id)
        assert again == client.restart(run.id) == client.get(task="failing", key="job") != run

    def test_a_run_can_be_awaited(self, client):
        async def ask():
            return await client.start(doubler, {"number": 4})

        assert asyncio.run(ask()) == 8

    def test_a_wait_that_runs_out_says_what_the_run_waits_on(self, client):
        with pytest.raises(TimeoutError, match="the signal 'go'"):
            client.start(waiter).wait(0)

    def test_the_last_removal_is_synced_though_no_command_follows(self, client, monkeypatch):
        removed, synced = [], queue.SimpleQueue()
        remove, sync = Inbox.remove, Inbox.sync_removals

        def note_removal(inbox, commands):
            removed.extend(commands)
            remove(inbox, commands)

        def note_sync(inbox):
            synced.put(len(removed))
            sync(inbox)

        monkeypatch.setattr(Inbox, "remove", note_removal)
        monkeypatch.setattr(Inbox, "sync_removals", note_sync)
        for _ in range(3):
            client.start(waiter)
        assert 3 in iter(lambda: synced.get(timeout=PATIENCE), None)

    def test_prune_gives_the_count(self, client):
        run = client.start(doubler, {"number": 1})
        run.wait(PATIENCE)
        assert client.prune(timedelta(0)) == 1
        with pytest.raises(NotFound):
            run.wait()

    def test_a_subscriber_hears_each_outcome_and_then_done(self, client):
        heard = queue.SimpleQueue()
        unsubscribe = client.subscribe(heard.put)
        run = client.start(failing)
        notices = [heard.get(timeout=PATIENCE) for _ in range(2)]
        unsubscribe()
        assert [(type(notice).__name__, notice.sender, notice.kind) for notice in notices] == [
            ("Failure", run.id, "task_run"),
            ("Done", run.id, "task_run"),
        ]

    def test_following_a_run_ends_with_it(self, client):
        run = client.start(waiter)
        feed = client.events(run_id=run.id, follow=True)
        assert next(feed).type == "run_created"
        client.signal(run.id, "go")
        assert [event.type for event in feed][-2:] == ["succeeded", "done"]


class TestWithNoRuntime:
    def test_a_start_is_stored_and_takes_effect_when_one_comes(self, client, serve):
        run = client.start("doubler", {"number": 2}, key="job")
        assert run.status == "SCHEDULED"
        assert client.get(run.id) == client.get(task="doubler", key="job") == run
        with pytest.raises(TimeoutError, match="no runtime"):
            run.wait(0)

        assert serve().get(run.id).result(PATIENCE) == run.result() == 4

    def test_commands_take_effect_in_the_order_of_sending(self, client, serve, db):
        many = Task("many", RunTasks(WaitFor("go"), range(20), 1))
        Runtime(db, [many]).close()
        run = client.start(many)
        for value in range(20):
            assert Client(db).signal(run.id, "go", value)
        serve()
        assert run.result(PATIENCE) == list(range(20))

    def test_a_stored_abort_comes_before_the_first_step(self, client, serve):
        run = client.start(doubler, {"number": 2})
        assert run.abort()
        serve()
        assert run.status == "ABORTED"
        assert "step_started" not in [event.type for event in client.events()]

    def test_two_stored_starts_of_a_poller_lead_to_one_run(self, client, serve):
        first, second = client.start(poller), client.start(poller)
        rt = serve()
        assert client.get(second.id) == rt.get(second.id) == first
        assert second.stop()
        assert first.wait(PATIENCE).status == second.wait().status == "STOPPED"

    def test_a_stored_start_cannot_be_restarted(self, client):
        with pytest.raises(NotAllowed, match="has not begun"):
            client.restart(client.start(failing).id)

    def test_two_stored_restarts_give_one_run(self, client, serve):
        with serve() as rt:
            old = rt.start(failing)
            old.wait()
        new = client.restart(old.id)
        assert client.restart(old.id) == new
        assert serve().views.entry(old.id).restarted_as == new.id

    def test_a_stored_command_that_is_then_refused_holds_no_other_up(self, client, serve, inbox):
        first = client.start(waiter)
        first.abort()
        client.signal(first.id, "go")
        second = client.start(doubler, {"number": 1})
        serve()
        assert second.result(PATIENCE) == 2
        assert inbox.names() == []


@pytest.mark.parametrize("up", [True, False], ids=["with a runtime", "with none"])
class TestEitherWay:
    @pytest.fixture(autouse=True)
    def runs(self, client, serve, up):
        rt = serve()
        ended, waiting = rt.start(failing), rt.start(waiter)
        ended.wait()
        if not up:
            rt.close()
        return ended.id, waiting.id

    def test_what_the_log_would_refuse_is_refused_and_not_stored(self, client, runs, inbox):
        ended, waiting = runs
        for error, words, call in [
            (NotFound, "no task called 'dubler'.*doubler", lambda: client.start("dubler")),
            (NotFound, "no task called 'new'", lambda: client.start(Task("new", double))),
            (BadValue, "lock", lambda: client.start(doubler, {"number": threading.Lock()})),
            (NotFound, "no run", lambda: client.get("../nothing")),
            (NotFound, "no run", lambda: client.abort("nothing")),
            (NotFound, "no run", lambda: client.restart("nothing")),
            (NotFound, "no run", lambda: client.signal("nothing", "go")),
            (NotFound, "key 'nothing'", lambda: client.get(task="doubler", key="nothing")),
            (NotAllowed, "has ended", lambda: client.signal(ended, "go")),
            (NotAllowed, "has not ended", lambda: client.restart(waiting)),
            (NotAllowed, "only a polling task", lambda: client.get(waiting).stop()),
        ]:
            with pytest.raises(error, match=words):
                call()
        assert client.abort(ended) is False
        assert inbox.names() == []

    def test_a_key_stands_for_one_run_with_one_set_of_inputs(self, client):
        run = client.start(doubler, {"number": 1}, key="../job")
        assert client.start(doubler, {"number": 1}, key="../job") == run
        with pytest.raises(KeyConflict, match="other inputs"):
            client.start(doubler, {"number": 2}, key="../job")
        with pytest.raises(KeyConflict, match="another principal"):
            client.start(doubler, {"number": 1}, key="../job", principal=Principal("ops"))

    def test_threads_that_race_for_keys_agree_on_the_runs(self, client, serve, up):
        def start(call):
            return client.start(doubler, {"number": call // 8}, key=str(call // 8))

        with ThreadPoolExecutor(8) as threads:
            runs = list(threads.map(start, range(40)))
        if not up:
            serve()
        assert len(set(runs)) == len(client.views.execution_history(task="doubler")) == 5
        assert [run.result(PATIENCE) for run in runs] == [call // 8 * 2 for call in range(40)]


class TestTheInbox:
    def test_a_command_that_is_delivered_again_is_not_applied_again(self, client, serve, inbox):
        run = client.start(waiter, delay=3600)
        run.pause()
        client.signal(run.id, "go")
        stored = letters(inbox)
        with serve():
            run.resume()
        before = list(client.events())
        for name, content in stored.items():  # as if a crash had come before their removal
            (inbox.folder / name).write_bytes(content)

        serve()

        assert list(client.events()) == before
        assert inbox.names() == []

    @pytest.mark.parametrize("content", [b"", b"{}", b'{"command": "\xff"}', b"[" * 100_000, None])
    def test_a_file_that_is_no_command_is_set_aside(self, client, serve, inbox, caplog, content):
        run = client.start(doubler, {"number": 1})
        stray = inbox.folder / f"{0:020}-stray.json"
        stray.mkdir() if content is None else stray.write_bytes(content)
        (inbox.folder / "notes.json").write_text("{}")

        serve()

        assert run.result(PATIENCE) == 2
        assert {file.name for file in inbox.folder.iterdir()} == {
            f"{stray.name}.unreadable",
            "notes.json",
            "latest",
        }
        assert stray.name in caplog.text

    def test_a_key_whose_sender_died_halfway_can_still_be_started(self, client, serve, inbox):
        client.start(doubler, {"number": 1}, key="job")
        (inbox.folder / inbox.names()[0]).unlink()  # only its claim to the key is left
        with pytest.raises(NotFound):
            client.get(task="doubler", key="job")
        run = client.start(doubler, {"number": 1}, key="job")
        serve()
        assert run.result(PATIENCE) == 2

    def test_what_dead_senders_left_is_swept_once_it_is_old(self, client, serve, inbox):
        run = client.start(doubler, {"number": 1}, key="job")
        for name in ("old.draft", "old.claim"):
            (inbox.folder / name).touch()
        for file in inbox.folder.iterdir():
            os.utime(file, (0, 0))
        (inbox.folder / "new.draft").touch()

        serve()

        assert {file.name for file in inbox.folder.iterdir()} == {"new.draft", "latest"}
        assert run.result(PATIENCE) == 2

    def test_the_id_of_a_start_that_lost_a_race_stands_for_the_winner(self, client, serve, inbox):
        with serve() as rt:
            winner = rt.start(failing, key="job")
            winner.wait()
        inbox.post("loser", StartRun("loser", "failing", {}, "job", None, None, "execution"))
        serve()
        assert client.get("loser") == winner
        assert client.restart("loser") == client.restart(winner.id)

    def test_a_start_that_the_runtime_refuses_raises_from_its_handle(self, client, serve, inbox):
        inbox.post("lost", StartRun("lost", "unknown", {}, None, None, None, "execution"))
        run = client.get("lost")
        serve()
        with pytest.raises(NotFound, match="no task called 'unknown'"):
            run.wait()

    @pytest.mark.parametrize(("mode", "folder_mode"), [(0o600, 0o700), (0o660, 0o770)])
    def test_it_is_as_private_as_the_log(self, client, db, inbox, mode, folder_mode):
        db.chmod(mode)
        client.start(waiter)
        [letter] = inbox.folder.glob("*.json")
        assert stat.S_IMODE(letter.stat().st_mode) == mode
        assert stat.S_IMODE(inbox.folder.stat().st_mode) == folder_mode

    @pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
    def test_a_command_sent_by_root_belongs_to_the_logs_owner(self, client, db, inbox):
        os.chown(db, 12345, 12345)
        client.start(waiter)
        assert {file.stat().st_uid for file in (inbox.folder, *inbox.folder.iterdir())} == {12345}


def test_a_client_can_be_pickled_for_another_process(client, serve):
    serve()
    assert pickle.loads(pickle.dumps(client)).start(doubler, {"number": 1}).result(PATIENCE) == 2


def test_a_client_keeps_to_its_file_when_the_directory_changes(client, db, monkeypatch, serve):
    monkeypatch.chdir(db.parent)
    relative = Client(db.name)
    monkeypatch.chdir(db.parent.parent)
    run = relative.start(doubler, {"number": 1})
    assert serve().get(run.id).result(PATIENCE) == 2


def test_the_failure_that_result_raises_has_the_runs_variables(rt, db):
    run = rt.start(Task("job", Step(lambda: 1 / 0, name="divide")), {"box": 17})
    run.wait()
    with pytest.raises(RunFailed) as failure:
        Client(db).get(run.id).result()
    assert failure.value.outcome.variables["box"] == 17
