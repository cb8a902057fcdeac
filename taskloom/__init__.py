"""Durable task orchestration inside a Python process, on SQLite, with no server."""

from taskloom.process import platforms as _platforms  # noqa: F401

# isort: split

from taskloom import testing
from taskloom.actors.messages import Aborted, Done, Failure, Notice, Success
from taskloom.backups import backup
from taskloom.client import Client
from taskloom.context import RetryAfter, StepAborted, StepContext, current
from taskloom.definition.arguments import Failed, Retry, Var
from taskloom.definition.limits import Limit
from taskloom.definition.nodes.base import Task
from taskloom.definition.nodes.graph import Graph
from taskloom.definition.nodes.group import Component, If, Parallel
from taskloom.definition.nodes.repeat import Polling, RunTasks, SubTask
from taskloom.definition.nodes.step import Step, Validator
from taskloom.definition.nodes.wait import Child, Sleep, WaitFor
from taskloom.definition.validation import validate
from taskloom.events.errors import (
    AlreadyRunning,
    BadValue,
    DefinitionError,
    KeyConflict,
    LogError,
    NeverEnds,
    NotAllowed,
    NotFound,
    RuntimeClosed,
    TaskloomError,
)
from taskloom.events.types import Principal, Status
from taskloom.maintenance import rebuild, verify
from taskloom.replaying import replay
from taskloom.run import Outcome, Run, RunFailed
from taskloom.runtime import Runtime

__all__ = [
    "Aborted",
    "AlreadyRunning",
    "BadValue",
    "Child",
    "Client",
    "Component",
    "DefinitionError",
    "Done",
    "Failed",
    "Failure",
    "Graph",
    "If",
    "KeyConflict",
    "Limit",
    "LogError",
    "NeverEnds",
    "NotAllowed",
    "NotFound",
    "Notice",
    "Outcome",
    "Parallel",
    "Polling",
    "Principal",
    "Retry",
    "RetryAfter",
    "Run",
    "RunFailed",
    "RunTasks",
    "Runtime",
    "RuntimeClosed",
    "Sleep",
    "Status",
    "Step",
    "StepAborted",
    "StepContext",
    "SubTask",
    "Success",
    "Task",
    "TaskloomError",
    "Validator",
    "Var",
    "WaitFor",
    "backup",
    "current",
    "rebuild",
    "replay",
    "testing",
    "validate",
    "verify",
]
