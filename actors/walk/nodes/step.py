"""Step and Validator: holding a call back, starting an attempt, and what follows a failed one."""

from collections.abc import Iterator
from typing import cast

from msgspec.structs import replace

from taskloom.actors.context import Job, WaitReason
from taskloom.actors.messages import Interrupted, Message, Recover, Report, Resume, Success
from taskloom.actors.suspicion import Suspicion
from taskloom.actors.variables import Variables
from taskloom.actors.walk.effects import of_cut_call, of_success
from taskloom.actors.walk.handler import (
    Node,
    NodeHandler,
    limit_names,
    named_inputs,
    options,
    timed_out,
    undo_name,
)
from taskloom.actors.walk.limits import allowances
from taskloom.events import plans
from taskloom.events.effects import Effects
from taskloom.events.errors import BadValue, listing
from taskloom.events.events import (
    AttemptFailed,
    AttemptInterrupted,
    NodeEnded,
    NodeEvent,
    StepHeld,
    StepStarted,
)
from taskloom.events.instants import SECOND, Span
from taskloom.events.limits import Allowances
from taskloom.events.plans import Parameters
from taskloom.events.types import Error, Wait
from taskloom.events.values import NULL, Value

HANG_SECONDS = 5  # how long a retry waits for the attempt that was given up

_TIMED_OUT = timed_out("step")

# In these states a step is ready, and being woken is all that it needs to try again.
_READY = frozenset(
    {Wait.RETRY, Wait.LIMIT, Wait.RATE, Wait.WORKER, Wait.ATTEMPT, Wait.PAUSE, Wait.CODE}
)


class StepHandler(NodeHandler[Node], handles=[plans.Step, plans.Validator]):
    attempts = failures = 0
    suspicion = Suspicion()
    _detail = ""  # of what it waits for
    _was_cut = False  # an attempt has timed out or been interrupted
    _limits: Allowances = ()  # those that it waits for, or holds while it waits for a worker

    @property
    def step(self) -> plans.Step:
        return self.node  # type: ignore[return-value]

    @property
    def is_running_suspect(self) -> bool:
        return self.wait is Wait.STEP and self.suspicion.crashes > 0

    def start(self) -> None:
        self.call()

    def call(self) -> None:
        """Starts the next attempt, or records why it has to wait."""
        step, walk, variables = self.step, self.walk, self.frame.variables
        if step.requires and (refusal := self._lacking_permission()):
            self.end(error=refusal)
            return
        try:
            due = self.deadline(step.timeout) if step.timeout else None
            limits = allowances(step.limits, variables) if step.limits else ()
        except BadValue as error:
            self.end(error=Error.of("BadValue", str(error)))
            return
        key = self.idempotency_key(self.path)
        job = Job(self.address, self.attempts + 1, step, variables, walk.run_id, walk.run, key)
        if self.suspicion.crashes:
            job.suspicion = self.suspicion
        job.limits = limits + walk.own_limits(self.path, self.attempts) if self.wait else limits
        name, kind = ("", "step") if self.wait else (self.node.name, self.node.kind)
        reason = self._reason_to_wait(job)
        if reason is None:
            walk.record(StepStarted(self.path, name, kind, due, job.attempt, job.limits))
            return
        # Whether its batch's rate counts it may change while it waits, and its line with that.
        limits = job.limits if reason.wait in (Wait.LIMIT, Wait.WORKER) else ()
        if (*reason, limits) != (self.wait, self._detail, self._limits):
            due = walk.context.now + HANG_SECONDS * SECOND if reason.wait is Wait.ATTEMPT else None
            walk.record(StepHeld(self.path, name, kind, due, *reason, limits=limits))

    def returned(self, report: Report) -> None:
        undoable = of_success(self, report.data, report.writes) if self.step.undo else ()
        super().end(report.data, effects=undoable)

    def end(self, value: Value = NULL, error: Error | None = None, effects: Effects = ()) -> None:
        if not self.branches and (error or self.halted) and self._may_have_taken_effect(error):
            effects = of_cut_call(self)
        super().end(value, error, effects)

    def receive(self, message: Message) -> None:
        if type(message) is Success and self.wait is Wait.STEP:
            if message.attempt == self.attempts:
                self.returned(message)
        elif not isinstance(message, (Report, Interrupted)):
            if isinstance(message, Resume) and self.wait in (Wait.PAUSE, Wait.CRASH):
                self.call()
        elif self.wait is Wait.ATTEMPT:  # its retry was waiting for just this
            self.call()
        elif self.wait is not Wait.STEP or message.attempt != self.attempts:
            pass  # that attempt has been given up
        elif isinstance(message, Interrupted):
            among = self.walk.context.running_suspects() + 1
            self._interrupt(message.reason, message.suspect, among)
        elif message.error:
            self._fail(message.error, retryable=message.retryable, delay=message.retry_after)

    def wake(self) -> None:
        if self.wait is Wait.ATTEMPT and self.due and self.walk.context.is_running(self.address):
            self.end(error=self._still_hanging())
        elif self.wait in _READY:
            self.call()
        elif self.wait is Wait.STEP and self.due is not None:
            self.walk.context.abandon(self.address)
            retry = self.step.retry
            self._fail(_TIMED_OUT, retryable=bool(retry and retry.on_timeout))

    def abort(self) -> None:
        if self.wait is Wait.STEP:
            self.walk.context.abandon(self.address)
        self.end()

    def recover(self, cause: Recover) -> None:
        if self.wait in (Wait.ATTEMPT, Wait.PAUSE):
            self.call()
        elif self.wait is Wait.STEP and not self.walk.context.is_running(self.address):
            suspect = cause.crashed and self.step.on == "thread"
            self._interrupt("the runtime ended while it ran", suspect, max(cause.suspects, 1))
        elif cause.crashed and self.wait is Wait.WORKER and self.suspicion.alone:
            held = StepHeld(self.path, detail=self._detail, cleared=True, limits=self._limits)
            self.walk.record(held)

    @classmethod
    def sources(cls, node: Node) -> dict[str, plans.Source]:
        return named_inputs(cast("plans.Step", node).inputs)

    @classmethod
    def reads(cls, node: Node, parameters: Parameters, variables: Variables) -> Iterator[str]:
        yield from super().reads(node, parameters, variables)
        given = node.inputs if isinstance(node, plans.Step) else {}
        yield from (name for name in parameters.get(node.name, ()) if name not in given)

    @classmethod
    def describe(cls, node: Node) -> list[str]:
        assert isinstance(node, plans.Step)
        retry = [f"up to {node.retry.attempts} attempts"] if node.retry else []
        return (
            options("s", timeout=node.timeout)
            + retry
            + limit_names(node.limits)
            + undo_name(node.undo)
        )

    def apply(self, event: NodeEvent) -> None:
        match event:
            case StepStarted():
                self.wait, self.due, self.attempts = Wait.STEP, event.due, event.attempt
            case NodeEnded():
                self.close(event, event.value)
            case StepHeld():
                self.wait, self.due, self._detail = event.wait, event.due, event.detail
                self._limits = event.limits
                if event.cleared or event.wait is Wait.CRASH:
                    self.suspicion = self.suspicion.eased()
            case AttemptFailed():
                self.wait, self.due, self.suspicion = Wait.RETRY, event.due, Suspicion()
                self.failures += 1
                self._was_cut |= event.error == _TIMED_OUT
            case AttemptInterrupted():
                self.wait, self.due, self._was_cut = Wait.RETRY, None, True
                if event.suspect:
                    self.suspicion = self.suspicion.after_crash(event.among)
            case _:
                super().apply(event)

    def _may_have_taken_effect(self, error: Error | None) -> bool:
        """Though it ends without a result."""
        return self._was_cut or error == _TIMED_OUT or bool(self.halted and self.wait is Wait.STEP)

    def _lacking_permission(self) -> Error | None:
        principal = self.walk.run.principal
        granted = principal.permissions if principal else ()
        if not (lacking := [name for name in self.step.requires if name not in granted]):
            return None
        who = f"principal {principal.name!r} lacks it" if principal else "the run has no principal"
        return Error.of("PermissionError", f"the step requires {listing(lacking)}, and {who}")

    def _reason_to_wait(self, job: Job) -> WaitReason | None:
        walk = self.walk
        if job.suspicion and job.suspicion.is_proven:
            return WaitReason(Wait.CRASH)
        if walk.context.paused_by(walk.run_id):
            return WaitReason(Wait.PAUSE)
        # An earlier attempt that still runs has the slots, and the wait for that is a short one.
        if job.limits and walk.context.is_running(job.address):
            reason = walk.context.admit(job, queued=False)
            return WaitReason(Wait.LIMIT) if reason and reason.wait is Wait.WORKER else reason
        if job.limits and not walk.context.may_take(job.address, job.limits):
            return WaitReason(Wait.LIMIT)
        return walk.context.admit(job, queued=self.wait is Wait.WORKER)

    def _interrupt(self, reason: str, suspect: bool, among: int) -> None:
        """The attempt spends no retry: the next one starts as soon as it may."""
        self.walk.record(AttemptInterrupted(self.path, reason, suspect, among if suspect else 1))
        self.call()

    def _still_hanging(self) -> Error:
        hung = self.walk.context.hung_threads()
        threads = f" (threads held by such calls: {hung})" if hung else ""
        return Error(
            "TimeoutError",
            f"the call that was given up is still hanging after {HANG_SECONDS} s more{threads}, "
            "and a retry must not run beside it; give the call a timeout of its own, or use "
            'on="process", where it can be killed',
        )

    def _fail(self, error: Error, *, retryable: bool, delay: Span | None = None) -> None:
        retry, failures = self.step.retry, self.failures + 1
        if retry and retryable and failures < retry.attempts:
            if delay is None:
                delay = retry.delay_after(failures, seed=f"{self.walk.id}.{self.path}")
            self.walk.record(AttemptFailed(self.path, error, self.walk.context.now + delay))
        elif delay is not None and not retry:
            self.end(error=replace(error, message=f"{error.message}, but has no retry=Retry(...)"))
        else:
            self.end(error=error)
