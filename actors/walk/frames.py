"""How far an actor has come through its lists of nodes. Only events change it."""

from __future__ import annotations

from taskloom.actors.walk.variables import Variables
from taskloom.events import plans, values
from taskloom.events.events import (
    AttemptFailed,
    AttemptInterrupted,
    BranchChosen,
    NodeEnded,
    NodeEvent,
    NodeSkipped,
    NodeStarted,
    StepHeld,
    StepStarted,
)
from taskloom.events.instants import Instant
from taskloom.events.types import Error, Status, Wait
from taskloom.events.values import NULL, Value

# A step that was running at this many crashes in a row runs alone, and then blocks its run.
CRASHES_TO_ISOLATE = 2
CRASHES_TO_BLOCK = 4


class Frame:
    """One list of nodes being walked: that of a run, pass, round or item, or a branch in one."""

    __slots__ = (
        "choice",
        "current",
        "error",
        "group",
        "nodes",
        "path",
        "position",
        "stopped",
        "value",
        "variables",
    )

    def __init__(
        self, path: str, nodes: plans.Nodes, variables: Variables, group: OpenNode | None
    ) -> None:
        self.path = path
        self.nodes = nodes
        self.variables = variables
        self.group = group  # the node whose branch this is
        self.position = 0
        self.current: OpenNode | None = None
        self.stopped = False  # the remaining nodes are skipped
        self.error: Error | None = None  # the first failure that counts
        self.value: Value | None = None  # that of the last node that ran
        self.choice = False  # that of the latest If

    @property
    def finished(self) -> bool:
        return self.position == len(self.nodes)

    @property
    def node(self) -> plans.Node:
        return self.nodes[self.position]

    @property
    def node_path(self) -> str:
        return f"{self.path}.{self.position}"


class OpenNode:
    """A node that has been reached and has not ended."""

    __slots__ = (
        "_finished_branches",
        "actor",
        "attempt",
        "branches",
        "crashes",
        "detail",
        "due",
        "failures",
        "frame",
        "node",
        "path",
        "wait",
    )

    def __init__(self, path: str, frame: Frame) -> None:
        self.path = path
        self.frame = frame
        self.node = frame.node
        self.wait = Wait.NODES
        self.detail = ""
        self.due: Instant | None = None
        self.actor = ""
        self.attempt = self.failures = self.crashes = 0
        self.branches: list[Frame] | None = None
        self._finished_branches = 0

    def branches_finished(self) -> bool:
        """It does not look again at those that were, so a wide Parallel costs no more a branch."""
        branches = self.branches or ()
        while (
            self._finished_branches < len(branches) and branches[self._finished_branches].finished
        ):
            self._finished_branches += 1
        return self._finished_branches == len(branches)


class Progress:
    def __init__(self, *, failure_clears_into: bool) -> None:
        self.frames: dict[str, Frame] = {}
        self.open: dict[str, OpenNode] = {}
        self._failure_clears_into = failure_clears_into

    def enter(
        self, path: str, nodes: plans.Nodes, variables: Variables, group: OpenNode | None = None
    ) -> Frame:
        frame = self.frames[path] = Frame(path, nodes, variables, group)
        return frame

    def frame_of(self, node_path: str) -> Frame | None:
        return self.frames.get(node_path.rpartition(".")[0])

    def apply(self, event: NodeEvent) -> None:
        if isinstance(event, NodeSkipped):
            self.frames[event.path.rpartition(".")[0]].position += 1
            return
        opened = self.open.get(event.path) or self._reach(event.path)
        match event:
            case StepStarted():
                opened.wait, opened.due, opened.attempt = Wait.STEP, event.due, event.attempt
            case NodeEnded():
                self._end(opened, event)
            case NodeStarted():
                opened.wait, opened.due, opened.actor = event.wait, event.due, event.actor or ""
                if isinstance(opened.node, plans.Component | plans.Parallel):
                    self._branch(opened, opened.node)
            case StepHeld():
                opened.wait, opened.due, opened.detail = event.wait, event.due, event.detail
                if event.wait is Wait.CRASH:
                    opened.crashes = CRASHES_TO_ISOLATE
            case AttemptFailed():
                opened.wait, opened.due = Wait.RETRY, event.due
                opened.failures += 1
                opened.crashes = 0
            case AttemptInterrupted():
                opened.wait, opened.due = Wait.RETRY, None
                opened.crashes += event.suspect
            case BranchChosen():
                assert isinstance(opened.node, plans.If)
                opened.wait, opened.due, opened.frame.choice = Wait.NODES, None, event.choice
                then, otherwise = self._branch(opened, opened.node)
                (otherwise if event.choice else then).stopped = True

    def _reach(self, path: str) -> OpenNode:
        frame = self.frames[path.rpartition(".")[0]]
        frame.current = self.open[path] = opened = OpenNode(path, frame)
        return opened

    def _branch(self, opened: OpenNode, group: plans.Group) -> list[Frame]:
        shared = opened.frame.variables
        apart = isinstance(group, plans.Parallel)
        opened.branches = []
        for number, nodes in enumerate(group.branches):
            variables = Variables({}, shared, hands_back=True) if apart else shared
            opened.branches.append(self.enter(f"{opened.path}.{number}", nodes, variables, opened))
        return opened.branches

    def _end(self, opened: OpenNode, event: NodeEnded) -> None:
        frame, node, error = opened.frame, opened.node, event.error
        del self.open[opened.path]
        frame.current = None
        frame.position += 1
        variables = frame.variables
        if event.writes:
            variables.take(event.writes)
        value = event.value if opened.branches is None else self._join(opened, opened.branches)
        own_value = NULL if value is None or (error and opened.branches) else value
        # An If or Component is transparent: its nodes have said what their failures mean.
        transparent = node.on_failure is None
        if value is not None:
            frame.value = value if transparent else own_value
        if event.status is Status.ABORTED:
            return
        if node.into and (error is None or self._failure_clears_into):
            variables.own[node.into] = own_value
        if transparent and opened.branches:
            frame.stopped = any(branch.stopped and branch.error for branch in opened.branches)
            frame.error = frame.error or error
            if isinstance(node, plans.If):
                variables.set_error(node.name, None)
            return
        variables.set_error(node.name, (error.message or error.type) if error else None)
        if error and node.on_failure != "ignore":
            frame.error = frame.error or error.at(node.name)
            frame.stopped = node.on_failure != "continue"

    def _join(self, opened: OpenNode, branches: list[Frame]) -> Value | None:
        """Closes a group's branches, and gives its value: None if no node in it ran."""
        for branch in branches:
            del self.frames[branch.path]
        if isinstance(opened.node, plans.Parallel):
            for branch in branches:
                opened.frame.variables.take(branch.variables.own)
            return values.join(branch.value or NULL for branch in branches)
        return next((branch.value for branch in branches if branch.value is not None), None)
