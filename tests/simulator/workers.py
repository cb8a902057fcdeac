"""Workers with no threads: a job ends when the simulation says so."""

import builtins

from taskloom import RetryAfter
from taskloom.actors.messages import Failure, Interrupted, Success
from taskloom.actors.system.turn import JobEnded
from taskloom.events import plans, values
from taskloom.events.errors import BadValue
from taskloom.events.types import Error, Wait
from taskloom.workers.retrying import RetryOn, delay_asked
from tests.simulator.script import Raised
from tests.simulator.violation import require


class Workers:
    """Those of one process. The `panel` judges what each job is given."""

    def __init__(self, history, script, panel, capacities, missing):
        self.capacities = capacities
        self.missing = missing  # the names of the tasks whose code is not there
        self.running = {}  # job: what it will report
        self.abandoned = set()
        self._history = history
        self._script = script
        self._panel = panel

    def pool(self, task, name, place):
        return None if task in self.missing else place

    def start(self, job):
        node = self.node_of(job)
        require(node, "no step starts before its commit", job.address)
        require(job.run.task not in self.missing, "no step starts without its code", node)
        for other in self.running:
            require(other.address != job.address, "attempts never overlap", node)
        limits = [each.among for each in (job, *self.suspects()) if each.among]
        fits = not job.among or len(self.suspects()) < min(limits)
        require(fits, "no more suspects run together than each of them allows", node)
        require(self.room(job.step.on) > 0, "no more steps run than there are workers", node)
        self._panel.check_job(node, job)
        self.running[job] = self._call(job, node)

    def room(self, pool):
        """A thread that was given up does not count."""
        jobs = [job for job in self.running if pool == "process" or job not in self.abandoned]
        return self.capacities[pool] - sum(job.step.on == pool for job in jobs)

    def suspects(self):
        return [job for job in self.running if job.suspicion and job not in self.abandoned]

    def node_of(self, job):
        """The node, if the log says that this attempt of it is under way."""
        actor = self._history.actors.get(job.address.actor)
        node = actor and actor.open.get(job.address.path)
        return node if node and (node.wait, node.attempt) == (Wait.STEP, job.attempt) else None

    def has_hung_call(self):
        return not self.abandoned.isdisjoint(self.running)

    def nodes(self):
        """Those whose calls are running, wanted or not."""
        addresses = (job.address for job in self.running)
        return [self._history.actors[each.actor].reached[each.path] for each in addresses]

    def finish(self, job, *, dies=False):
        report, where = self.running.pop(job), {"path": job.address.path, "attempt": job.attempt}
        if dies:
            report = Interrupted(**where, reason="its process died", suspect=True)
        elif node := self.node_of(job):
            node.report = report
        elif isinstance(report, Success):
            report = Success(**where, data=values.encode("stale"))
        return JobEnded(job, report)

    def _call(self, job, node):
        step, where = job.step, {"path": job.address.path, "attempt": job.attempt}
        names = self._history.parameters[step.name]
        named = {name: value for name in names if (value := job.variables.get(name)) is not None}
        try:
            arguments = values.decode_all(named | job.variables.resolve_all(step.inputs))
        except BadValue as error:
            return Failure(**where, error=Error("BadValue", str(error)))
        result = self._script.call(job.run_id, step.name, node.place, arguments, node.failures)
        node.asked = result.seconds if getattr(result, "error", None) is RetryAfter else None
        if isinstance(step, plans.Validator) and not result:
            result = Raised(AssertionError)
        if isinstance(result, Raised):
            raised = result.error(result.seconds)
            retryable = bool(step.retry) and _retry_on(step.retry).covers(raised)
            error = Error(result.error.__name__, f"attempt {job.attempt}")
            return Failure(
                **where, error=error, retryable=retryable, retry_after=delay_asked(raised)
            )
        result = bool(result) if isinstance(step, plans.Condition) else result
        return Success(**where, data=values.encode(result))


def _retry_on(retry):
    classes = vars(builtins) | {"RetryAfter": RetryAfter}
    return RetryOn(*(tuple(classes[name] for name in names) for names in (retry.on, retry.never)))
