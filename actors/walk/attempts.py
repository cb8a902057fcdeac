"""Calling a step: holding it back, starting an attempt, and deciding what follows a failed one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from taskloom.actors.context import Job, WaitReason
from taskloom.actors.messages import Interrupted, Report
from taskloom.actors.walk.frames import CRASHES_TO_BLOCK, CRASHES_TO_ISOLATE, Frame, OpenNode
from taskloom.events import plans
from taskloom.events.errors import BadValue, listing
from taskloom.events.events import (
    AttemptFailed,
    AttemptInterrupted,
    BranchChosen,
    StepHeld,
    StepStarted,
)
from taskloom.events.types import Address, Error, Wait

if TYPE_CHECKING:
    from taskloom.actors.walk.walker import Walker

# In these states a step is ready, and a nudge is all that it needs to try again.
HELD = frozenset({Wait.RETRY, Wait.WORKER, Wait.ATTEMPT, Wait.PAUSE, Wait.CODE})


def attempt(actor: Walker, frame: Frame) -> None:
    """Starts the next attempt of the frame's node, or records why it has to wait."""
    node, opened, path = frame.node, frame.current, frame.node_path
    step = _step_of(node)
    if step.requires and (refusal := _refusal(actor, step)):
        actor.end_node(frame, error=refusal)
        return
    try:
        timeout = step.timeout and frame.variables.span(step.timeout, "timeout", positive=True)
    except BadValue as error:
        actor.end_node(frame, error=Error.of("BadValue", str(error)))
        return
    number, crashes = (opened.attempt + 1, opened.crashes) if opened else (1, 0)
    key = f"{actor.key_prefix(path)}.{path}"
    job = Job(
        Address(actor.id, path),
        number,
        step,
        frame.variables,
        actor.run_id,
        actor.run,
        key,
        alone=crashes >= CRASHES_TO_ISOLATE,
    )
    name, kind = ("", "step") if opened else (node.name, node.kind)
    hold = _hold(actor, job, opened)
    if hold is None:
        due = actor.context.now + timeout if timeout else None
        actor.record(StepStarted(path, name, kind, due, number))
    elif not opened or hold != (opened.wait, opened.detail):
        actor.record(StepHeld(path, name, kind, None, hold.wait, hold.detail))


def conclude(actor: Walker, opened: OpenNode, report: Report) -> None:
    if report.error:
        _fail(actor, opened, report.error, retryable=report.retryable)
    elif isinstance(opened.node, plans.If):
        actor.record(BranchChosen(opened.path, report.value))
    else:
        actor.end_node(opened.frame, value=report.data)


def time_out(actor: Walker, opened: OpenNode) -> None:
    actor.context.abandon(Address(actor.id, opened.path))
    retry = _step_of(opened.node).retry
    error = Error("TimeoutError", "the step ran past its timeout")
    _fail(actor, opened, error, retryable=bool(retry and retry.on_timeout))


def interrupt(actor: Walker, opened: OpenNode, message: Interrupted) -> None:
    """The attempt spends no retry: the next one starts as soon as it may."""
    actor.record(AttemptInterrupted(opened.path, message.reason, message.suspect))
    attempt(actor, opened.frame)


def recover(actor: Walker, opened: OpenNode, *, crashed: bool) -> None:
    if actor.context.is_running(Address(actor.id, opened.path)):
        return
    suspect = crashed and _step_of(opened.node).on == "thread"
    reason = "the runtime ended while it ran"
    lost = Interrupted(path=opened.path, attempt=opened.attempt, reason=reason, suspect=suspect)
    interrupt(actor, opened, lost)


def _step_of(node: plans.Node) -> plans.Step:
    step = node.function if isinstance(node, plans.If) else node
    assert isinstance(step, plans.Step)
    return step


def _refusal(actor: Walker, step: plans.Step) -> Error | None:
    principal = actor.run.principal
    lacking = [name for name in step.requires if not principal or name not in principal.permissions]
    if not lacking:
        return None
    who = f"principal {principal.name!r} lacks it" if principal else "the run has no principal"
    return Error.of("PermissionError", f"the step requires {listing(lacking)}, and {who}")


def _hold(actor: Walker, job: Job, opened: OpenNode | None) -> WaitReason | None:
    if opened and opened.crashes >= CRASHES_TO_BLOCK:
        return WaitReason(Wait.CRASH)
    if actor.context.paused_by(actor.run_id):
        return WaitReason(Wait.PAUSE)
    queued = opened is not None and opened.wait is Wait.WORKER
    return actor.throttle(opened) or actor.context.admit(job, queued=queued)


def _fail(actor: Walker, opened: OpenNode, error: Error, *, retryable: bool) -> None:
    retry, failures = _step_of(opened.node).retry, opened.failures + 1
    if retry and retryable and failures < retry.attempts:
        due = actor.context.now + retry.delay_after(failures)
        actor.record(AttemptFailed(opened.path, error, due))
    else:
        actor.end_node(opened.frame, error=error)
