"""Makes up commands, and judges their answers."""

from collections import Counter
from math import inf
from typing import NamedTuple

from taskloom import Principal
from taskloom.actors.messages import Abort
from taskloom.actors.system import command_handlers
from taskloom.actors.system.commands import (
    Prune,
    RequestRounds,
    RestartRun,
    SendSignal,
    SetLimit,
    StartRun,
    Steer,
    TakeOver,
)
from taskloom.events import plan_queries, plans, values
from taskloom.events.errors import BadValue, KeyConflict, NotAllowed, NotFound
from taskloom.events.ids import Ids
from taskloom.events.instants import SECOND
from taskloom.events.limits import Bounds
from taskloom.events.types import Status, Wait
from tests.simulator.lists import NodeList
from tests.simulator.places import labelled
from tests.simulator.script import SIGNALS, signal_value
from tests.simulator.tasks import PERMISSION, POLLER, inputs
from tests.simulator.violation import require

_BAD = values.encode("many")
_LABELS = {}, {}, {"a": "1"}, {"a": "2", "b": "1"}


class AbortPart(NamedTuple):
    """A command of the simulator's own, since no public one aims at a path."""

    actor_id: str
    path: str


def carry_out(host, command):
    if isinstance(command, AbortPart):
        return host.tell(command.actor_id, Abort(command.path))
    return command_handlers.carry_out(host, command)


class Caller:
    """A method that makes a command gives None if there is nothing to aim it at."""

    def __init__(self, random, history, tasks, *, prunes):
        self.ids = Ids(random.getrandbits(59))
        self.tally = Counter()
        self._random = random
        self._history = history
        self._tasks = tasks
        self._principal = random.choice([None, Principal("a"), Principal("b", [PERMISSION])])
        self._priorities = random.choice([[0], [0, 0, 1], [-1, 0, 1, 5]])
        self._successors = {}
        self._signal_keys = set()
        self._pruned = prunes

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
        command = StartRun(self.ids.new(), task, encoded, key, self._principal, due, mode)
        command.priority, command.labels = pick(self._priorities), pick(_LABELS)
        self._history.starts[command.run_id] = command
        return command

    def share(self, now):
        """A start under a key that passes from one run to the next."""
        pick = self._random.choice
        command = self.start(now, pick([task for task in self._tasks if task != POLLER][-2:]))
        command.key, command.mode = "shared", "execution"
        if self._random.random() < 0.5:
            command.due, command.debounce = None, pick([1, 3, 10]) * SECOND
        else:
            given = inputs(pick([0, 0, 0, 1]))
            command.inputs = {name: values.encode(value) for name, value in given.items()}
            command.reuse = "open"
        return command

    def send_bad_value(self, now):
        """A start or a signal that its `takes=` has to refuse."""
        waits = [node for node in self._history.open_nodes() if node.wait is Wait.SIGNAL]
        if waits and self._random.random() < 0.5:
            node = self._random.choice(waits)
            return SendSignal(node.actor.run.id, node.planned.name, _BAD, None, node.match)
        command = self.start(now, self._tasks[0])
        command.inputs["n"] = _BAD
        return command

    def set_limit(self, now):
        pick = self._random.choice
        uses = (
            use for plan in self._history.plans.values() for use in plan_queries.limit_uses(plan)
        )
        names = sorted({use.name for use in uses})
        rate = pick([1, 2, 4]), pick([1, 5, 20]) * SECOND
        bounds = Bounds(pick([None, None, 0, 0, 1, 2, 4]), pick([None, None, rate]))
        return SetLimit(pick(names), bounds) if names else None

    def abort(self, now):
        everyone = self._history.actors if self._random.random() < 0.1 else self._history.open
        return self._steer("abort", list(everyone.values()))

    def force(self, now):
        actors = list(self._history.open.values())
        return self._steer("force", [each for each in actors if each.is_cleaning_up] or actors)

    def abort_part(self):
        """An open node of a run or batch, or the branch or item that it is in."""
        kinds = "run_created", "batch_started"
        nodes = [node for node in self._history.open_nodes() if node.actor.opened.type in kinds]
        nodes = [node for node in nodes if not node.actor.cleanup_round(node.path)]
        if not nodes:
            return None
        node = self._random.choice(nodes)
        outer = node.path.rpartition(".")[0]
        is_whole_run = outer == "0" and node.actor.began and plans.cleans_up(node.actor.body)
        path = self._random.choice([node.path, node.path if is_whole_run else outer])
        return AbortPart(node.actor.id, path)

    def stop(self, now):
        return self._steer("stop", self._pollers())

    def pause(self, now):
        return self._steer("pause", self._runs())

    def resume(self, now):
        return self._steer("resume", [run for run in self._runs() if run.paused] or self._runs())

    def signal(self, now):
        if runs := self._runs():
            name, key = self._random.choice(list(SIGNALS)), self._random.choice([None, None, "k"])
            match = self._random.choice(["", "", "", "1", "2"])
            return _signal(self._random.choice(runs), name, match, key)
        return None

    def restart(self, now):
        runs = [actor for actor in self._history.actors.values() if actor.parent is None]
        spoilt = [run for run in runs if run.ended and run.ended.status is not Status.SUCCEEDED]
        if candidates := spoilt[-3:] * 4 + runs[-2:]:
            return self._restart(self._random.choice(candidates))
        return None

    def repair(self, now):
        """Most often of the run that was restarted last, if that has failed too."""
        runs = [actor for actor in self._history.actors.values() if actor.parent is None]
        runs = [run for run in runs if run.opened.task != POLLER and not run.successor]
        failed = [run for run in runs if run.ended.status is not Status.SUCCEEDED]
        again = [run for run in failed if run.restart][-1:]
        midway = [run for run in failed if any(map(_has_failed_midway, run.actors.values()))][-2:]
        if candidates := again * 6 + midway * 4 + failed[-4:] * 2 + runs[-2:]:
            return self._restart(self._random.choice(candidates))
        return None

    def prune(self, now):
        self._pruned = True
        return Prune(now - self._random.choice([0, 0, 5, 60]) * SECOND)

    def remedies(self, may_poll):
        """What an operator would have to do for the open runs to end, and no more."""
        commands = [Steer(run.id, "resume") for run in self._runs() if run.paused]
        for run in self._pollers():
            if not (run.stopping or may_poll(run)):
                commands.append(Steer(run.id, "stop"))
        for node in self._history.open_nodes():
            if node.wait is Wait.CRASH:
                commands.append(Steer(node.actor.run.id, "resume"))
            elif node.wait is Wait.SIGNAL and node.due is None:
                commands.append(_signal(node.actor.run, *node.signal, None))
        return commands

    def stop_runaways(self, most):
        """Rounds that take no time can keep the engine busy with thousands of missed ticks."""
        loops = (
            each for run in self._pollers() if not run.stopping for each in run.actors.values()
        )
        return [Steer(loop.run.id, "stop") for loop in loops if loop.started_parts > most]

    def judge(self, command, answer, seq):
        """The answer has been given, so its effect must be in the file. The turn followed `seq`."""
        if _BAD in (getattr(command, "value", None), *getattr(command, "inputs", {}).values()):
            self._check_bad_value(command, answer)
            return
        if isinstance(answer, Exception):
            fair = (
                (KeyConflict, NotAllowed, NotFound) if self._pruned else (KeyConflict, NotAllowed)
            )
            is_fair = isinstance(answer, fair)
            if isinstance(command, SetLimit) or getattr(command, "debounce", None):
                is_fair = False
            if isinstance(command, RestartRun):
                is_fair = self._may_refuse(command, answer, seq)
            elif isinstance(command, RequestRounds):
                run = self._history.actors.get(command.run_id)
                is_fair = not run or run.seq > seq or run.ended or run.stopping
            elif isinstance(command, SendSignal):
                self._history.actors[command.run_id].refused.add((command.name, command.match))
                self.tally["signals refused"] += 1
            require(is_fair, "a refusal has a reason", command, repr(answer))
            return
        actors = self._history.actors
        match command:
            case StartRun():
                require(answer in actors, "an acknowledged start is on disk", command)
                run = actors[answer]
                same = command.inputs in [run.opened.inputs, *run.earlier_inputs]
                require(same, "a start gives a run with its inputs", command)
            case RestartRun():
                require(actors[answer].opened.restart_of == command.old_id, "restarts link", answer)
                same = self._successors.setdefault(command.old_id, answer) == answer
                require(same or self._pruned, "restarting twice gives one run", command)
                same = _options(actors[answer].restart) == _options(command)
                require(same, "a second restart with other options is refused", command)
            case AbortPart(actor_id, path):
                actor = actors[actor_id]
                halted = [node for node in actor.open.values() if actor.is_halted(node.path)]
                left = [node for node in halted if not node.is_cleaning_up]
                require(not left, "Abort ends a part at once", command, *left)
                self.tally["aborted parts"] += any(path == each.path for each in actor.halts)
            case TakeOver():
                self._check_takeover()
            case Steer(action="abort" | "force"):
                self._check_abort(actors[command.run_id], command, answer)
            case SendSignal() if answer and command.key:
                sent = command.run_id, command.key
                require(sent not in self._signal_keys, "a repeated signal is dropped", command)
                self._signal_keys.add(sent)

    def _check_bad_value(self, command, answer):
        is_start = isinstance(command, StartRun)
        if is_start or command.run_id in self._history.open:
            require(isinstance(answer, BadValue), "`takes=` refuses a bad value", command, answer)
            self.tally["bad values refused"] += 1
        has_run = is_start and command.run_id in self._history.actors
        require(not has_run, "a start that is refused makes no run", command)

    def _check_abort(self, actor, command, answer):
        """One that a timeout or a failure has halted already ends as that would have it."""
        is_forced = command.action == "force"
        if not actor.ended and not actor.began and actor.opened.type == "run_created":
            earlier = self._history.actors.get(actor.opened.follows)
            require(earlier and not earlier.ended, "Abort ends an actor at once", command)
            self._check_abort(earlier, command, answer)
        elif not actor.ended:
            require(actor.is_cleaning_up and not is_forced, "Abort ends an actor at once", command)
            took = actor.halted or (actor.began and NodeList(actor, "0").over_at < inf)
            require(took or "0.-1" in actor.open, "Abort ends all but a clean-up", command)
        elif answer and (is_forced or not actor.halts or actor.halts[0][:2] == ("", "abort")):
            is_aborted = actor.ended.status is Status.ABORTED
            require(is_aborted, "an aborted actor ends ABORTED", command)
        self.tally["forced aborts"] += is_forced and answer

    def _may_refuse(self, command, refusal, seq):
        """The turn may have gone on to end or restart the run, or to register another plan."""
        old, said = self._history.actors[command.old_id], str(refusal)
        if old.opened.task == POLLER or "has not ended" in said:
            return True
        if old.successor or (self._pruned and isinstance(refusal, NotFound)):
            if self._pruned or old.successor.id in said:
                return True
            if old.successor.seq <= seq:
                return False
        if "is open under the key" in said:
            other = self._history.actors[said.split()[1]]
            return other is not old and other.opened.key == old.opened.key
        newest = self._history.newest[old.opened.task]
        is_own = command.from_node in labelled(old.body) and newest == old.plan
        return bool(command.from_node) and (command.from_start or not is_own)

    def _check_takeover(self):
        newest = self._history.plans.get(self._history.newest.get(POLLER))
        for run in self._pollers():
            if run.nodes and not (run.stopping or newest.polling.problems):
                require(run.body == newest.nodes, "a changed poller is taken over", run)

    def _restart(self, run):
        kind, from_node = self._random.random(), None
        if kind < (0.8 if run.ended and run.ended.status is Status.SUCCEEDED else 0.25):
            nodes = self._history.plans[self._history.newest[run.opened.task]].nodes
            anywhere = [node.name for node in plans.descend(nodes)]
            from_node = self._random.choice([*labelled(nodes)] * 4 + anywhere[-2:])
        command = RestartRun(self.ids.new(), run.id, kind > 0.92, from_node)
        self._history.restarts[command.run_id] = command
        return command

    def _runs(self):
        return [actor for actor in self._history.open.values() if actor.parent is None]

    def _pollers(self):
        return [run for run in self._runs() if run.opened.task == POLLER]

    def _steer(self, action, actors):
        return Steer(self._random.choice(actors).id, action) if actors else None


def _has_failed_midway(actor):
    return actor.ended.error and actor.ended_parts[Status.SUCCEEDED]


def _options(restart):
    return (restart.from_start, restart.from_node) if restart else (False, None)


def _signal(run, name, match, key):
    return SendSignal(run.id, name, values.encode(signal_value(name, match)), key, match)
