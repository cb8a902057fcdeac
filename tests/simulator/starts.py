"""What a start's `priority`, `reuse="open"` and `debounce` promise."""

from collections import Counter

from tests.simulator.violation import require


class Starts:
    def __init__(self, history):
        self.tally = Counter()
        self._history = history
        self._open = set()  # the runs that have been open in this turn
        self._timed = []  # the run, inputs and delay that each debounce of this turn gave

    def begin_turn(self):
        self._open, self._timed = set(self._history.open), []

    def on_run_created(self, run, event):
        self._open.add(run.id)
        command = self._history.starts.get(run.id)
        priority = (command or self._history.source_of(run).opened).priority
        require(event.priority == priority, "a priority is given or inherited", run, priority)
        if not command or command.binds_key:
            return
        others = self._under(event.task, command.key)
        if command.debounce is None:
            require(not others, 'reuse="open" starts no run beside an open one', run, *others)
        else:
            waiting = [each for each in others if each.opened.debounced and not each.began]
            require(not waiting, "a debounced run is shared until it begins", run, *waiting)
            self._timed.append((run.id, event.inputs, event.due - self._history.now))

    def on_run_put_off(self, run, event):
        require(run.opened.debounced and not run.began, "only a debounced run is put off", run)
        self._timed.append((run.id, event.inputs, event.due - self._history.now))
        self.tally["runs put off"] += 1

    def answered(self, command, run_id):
        run = self._history.actors[run_id]
        is_own = (run.opened.task, run.opened.key) == (command.task, command.key)
        require(is_own and run_id in self._open, "a shared start gives an open run", command, run)
        if command.debounce is None:
            self.tally["open runs reused"] += run_id != command.run_id
        else:
            given = run_id, command.inputs, command.debounce
            require(given in self._timed, "a debounce gives its run its inputs and time", command)

    def _under(self, task, key):
        runs = [actor for actor in self._history.open.values() if actor.parent is None]
        return [run for run in runs if (run.opened.task, run.opened.key) == (task, key)]
