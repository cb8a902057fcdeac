"""Makes up commands, and judges their answers."""

from taskloom import Principal
from taskloom.actors.system.commands import Prune, RestartRun, SendSignal, StartRun, Steer
from taskloom.events import values
from taskloom.events.errors import KeyConflict, NotAllowed, NotFound
from taskloom.events.ids import Ids
from taskloom.events.instants import SECOND
from taskloom.events.types import Status, Wait
from tests.simulator.script import SIGNALS
from tests.simulator.tasks import PERMISSION, POLLER, inputs
from tests.simulator.violation import require


class Caller:
    """A method that makes a command gives None if there is nothing to aim it at."""

    def __init__(self, random, history, tasks):
        self.ids = Ids(random.getrandbits(59))
        self._random = random
        self._history = history
        self._tasks = tasks
        self._principal = random.choice([None, Principal("a"), Principal("b", [PERMISSION])])
        self._successors = {}
        self._signal_keys = set()
        self._pruned = False

    def start(self, now, task=None):
        pick = self._random.choice
        task = task or pick([*self._tasks, self._tasks[-1]])
        x, key = pick([0, 1]), None
        if task == POLLER:
            given = inputs(1, 3)
        elif self._random.random() < 0.3:
            given, key = inputs(x), f"key{pick([x, x, x, 0])}"
        else:
            given = inputs(x, pick([1, 2, 3]), again=True)
        encoded = {name: values.encode(value) for name, value in given.items()}
        due, mode = pick([None, None, None, now + 5 * SECOND]), pick(["execution"] * 5 + ["design"])
        return StartRun(self.ids.new(), task, encoded, key, self._principal, due, mode)

    def abort(self, now):
        everyone = self._history.actors if self._random.random() < 0.1 else self._history.open
        return self._steer("abort", list(everyone.values()))

    def stop(self, now):
        return self._steer("stop", [run for run in self._runs() if run.opened.task == POLLER])

    def pause(self, now):
        return self._steer("pause", self._runs())

    def resume(self, now):
        return self._steer("resume", [run for run in self._runs() if run.paused] or self._runs())

    def signal(self, now):
        if runs := self._runs():
            name, key = self._random.choice(list(SIGNALS)), self._random.choice([None, None, "k"])
            return _signal(self._random.choice(runs), name, key)
        return None

    def restart(self, now):
        runs = [actor for actor in self._history.actors.values() if actor.parent is None]
        spoilt = [run for run in runs if run.ended and run.ended.status is not Status.SUCCEEDED]
        if candidates := spoilt[-3:] * 4 + runs[-2:]:
            from_start = self._random.random() < 0.15
            return RestartRun(self.ids.new(), self._random.choice(candidates).id, from_start)
        return None

    def prune(self, now):
        self._pruned = True
        return Prune(now - self._random.choice([0, 0, 5, 60]) * SECOND)

    def remedies(self):
        """What an operator would have to do for the open runs to end, and no more."""
        commands = [Steer(run.id, "resume") for run in self._runs() if run.paused]
        for run in self._runs():
            if run.opened.task == POLLER and not run.stopping:
                commands.append(Steer(run.id, "stop"))
        for node in self._history.open_nodes():
            if node.wait is Wait.CRASH:
                commands.append(Steer(node.actor.run.id, "resume"))
            elif node.wait is Wait.SIGNAL and node.due is None:
                commands.append(_signal(node.actor.run, node.planned.name, None))
        return commands

    def judge(self, command, answer):
        """The answer has been given, so its effect must be in the file."""
        if isinstance(answer, Exception):
            fair = (
                (KeyConflict, NotAllowed, NotFound) if self._pruned else (KeyConflict, NotAllowed)
            )
            require(isinstance(answer, fair), "a refusal has a reason", command, repr(answer))
            return
        actors = self._history.actors
        match command:
            case StartRun():
                require(answer in actors, "an acknowledged start is on disk", command)
                same = actors[answer].opened.inputs == command.inputs
                require(same, "a start gives a run with its inputs", command)
            case RestartRun():
                require(actors[answer].opened.restart_of == command.old_id, "restarts link", answer)
                same = self._successors.setdefault(command.old_id, answer) == answer
                require(same or self._pruned, "restarting twice gives one run", command)
            case Steer(action="abort"):
                ended = actors[command.actor_id].ended
                took = ended and (ended.status is Status.ABORTED or not answer)
                require(took, "Abort ends an actor at once", command)
            case SendSignal() if answer and command.key:
                sent = command.run_id, command.key
                require(sent not in self._signal_keys, "a repeated signal is dropped", command)
                self._signal_keys.add(sent)

    def _runs(self):
        return [actor for actor in self._history.open.values() if actor.parent is None]

    def _steer(self, action, actors):
        return Steer(self._random.choice(actors).id, action) if actors else None


def _signal(run, name, key):
    return SendSignal(run.id, name, values.encode(SIGNALS[name]), key)
