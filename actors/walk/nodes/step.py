"""Step and Validator: holding a call back, starting an attempt, and what follows a failed one."""

from typing import cast

from taskloom.actors.context import Job, WaitReason
from taskloom.actors.messages import Interrupted, Message, Report, Resume
from taskloom.actors.walk.handler import Node, NodeHandler, options
from taskloom.events import plans
from taskloom.events.errors import BadValue, listing
from taskloom.events.events import (
    AttemptFailed,
    AttemptInterrupted,
    NodeEvent,
    StepHeld,
    StepStarted,
)
from taskloom.events.types import Error, Wait

# A step that was running at this many crashes in a row runs alone, and then blocks its run.
CRASHES_TO_ISOLATE = 2
CRASHES_TO_BLOCK = 4

# In these states a step is ready, and being woken is all that it needs to try again.
_READY = frozenset({Wait.RETRY, Wait.RATE, Wait.WORKER, Wait.ATTEMPT, Wait.PAUSE, Wait.CODE})


class StepHandler(NodeHandler[Node], handles=[plans.Step, plans.Validator]):
    attempts = failures = crashes = 0
    _detail = ""  # of what it waits for

    @property
    def step(self) -> plans.Step:
        return cast("plans.Step", self.node)

    def start(self) -> None:
        self.call()

    def call(self) -> None:
        """Starts the next attempt, or records why it has to wait."""
        step, walk, variables = self.step, self.walk, self.frame.variables
        if step.requires and (refusal := self._lacking_permission()):
            self.end(error=refusal)
            return
        try:
            timeout = step.timeout and variables.span(step.timeout, "timeout", positive=True)
        except BadValue as error:
            self.end(error=Error.of("BadValue", str(error)))
            return
        key = f"{walk.key_prefix(self.path)}.{self.path}"
        alone = self.crashes >= CRASHES_TO_ISOLATE
        job = Job(
            self.address, self.attempts + 1, step, variables, walk.run_id, walk.run, key, alone
        )
        name, kind = ("", "step") if self.wait else (self.node.name, self.node.kind)
        reason = self._reason_to_wait(job)
        if reason is None:
            due = walk.context.now + timeout if timeout else None
            walk.record(StepStarted(self.path, name, kind, due, job.attempt))
        elif reason != (self.wait, self._detail):
            walk.record(StepHeld(self.path, name, kind, None, reason.wait, reason.detail))

    def returned(self, report: Report) -> None:
        self.end(report.data)

    def receive(self, message: Message) -> None:
        if not isinstance(message, (Report, Interrupted)):
            if isinstance(message, Resume) and self.wait in (Wait.PAUSE, Wait.CRASH):
                self.call()
        elif self.wait is Wait.ATTEMPT:  # its retry was waiting for just this
            self.call()
        elif self.wait is not Wait.STEP or message.attempt != self.attempts:
            pass  # that attempt has been given up
        elif isinstance(message, Interrupted):
            self._interrupt(message.reason, suspect=message.suspect)
        elif message.error:
            self._fail(message.error, retryable=message.retryable)
        else:
            self.returned(message)

    def wake(self) -> None:
        if self.wait in _READY:
            self.call()
        elif self.wait is Wait.STEP and self.due is not None:
            self.walk.context.abandon(self.address)
            error = Error("TimeoutError", "the step ran past its timeout")
            self._fail(error, retryable=bool(self.step.retry and self.step.retry.on_timeout))

    def abort(self) -> None:
        if self.wait is Wait.STEP:
            self.walk.context.abandon(self.address)
        self.end()

    def recover(self, *, crashed: bool) -> None:
        if self.wait in (Wait.ATTEMPT, Wait.PAUSE):
            self.call()
        elif self.wait is Wait.STEP and not self.walk.context.is_running(self.address):
            suspect = crashed and self.step.on == "thread"
            self._interrupt("the runtime ended while it ran", suspect=suspect)

    @classmethod
    def describe(cls, node: Node) -> list[str]:
        assert isinstance(node, plans.Step)
        retry = [f"up to {node.retry.attempts} attempts"] if node.retry else []
        return options("s", timeout=node.timeout) + retry

    def apply(self, event: NodeEvent) -> None:
        match event:
            case StepStarted():
                self.wait, self.due, self.attempts = Wait.STEP, event.due, event.attempt
            case StepHeld():
                self.wait, self.due, self._detail = event.wait, event.due, event.detail
                if event.wait is Wait.CRASH:
                    self.crashes = CRASHES_TO_ISOLATE
            case AttemptFailed():
                self.wait, self.due, self.crashes = Wait.RETRY, event.due, 0
                self.failures += 1
            case AttemptInterrupted():
                self.wait, self.due = Wait.RETRY, None
                self.crashes += event.suspect
            case _:
                super().apply(event)

    def _lacking_permission(self) -> Error | None:
        principal = self.walk.run.principal
        granted = principal.permissions if principal else ()
        if not (lacking := [name for name in self.step.requires if name not in granted]):
            return None
        who = f"principal {principal.name!r} lacks it" if principal else "the run has no principal"
        return Error.of("PermissionError", f"the step requires {listing(lacking)}, and {who}")

    def _reason_to_wait(self, job: Job) -> WaitReason | None:
        walk = self.walk
        if self.crashes >= CRASHES_TO_BLOCK:
            return WaitReason(Wait.CRASH)
        if walk.context.paused_by(walk.run_id):
            return WaitReason(Wait.PAUSE)
        throttled = self.wait and walk.throttle(self.path, self.attempts)
        return throttled or walk.context.admit(job, queued=self.wait is Wait.WORKER)

    def _interrupt(self, reason: str, *, suspect: bool) -> None:
        """The attempt spends no retry: the next one starts as soon as it may."""
        self.walk.record(AttemptInterrupted(self.path, reason, suspect))
        self.call()

    def _fail(self, error: Error, *, retryable: bool) -> None:
        retry, failures = self.step.retry, self.failures + 1
        if retry and retryable and failures < retry.attempts:
            due = self.walk.context.now + retry.delay_after(failures)
            self.walk.record(AttemptFailed(self.path, error, due))
        else:
            self.end(error=error)
