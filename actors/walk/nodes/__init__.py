"""One handler for each kind of node. Importing its file is what makes a kind known."""

from taskloom.actors.walk.nodes import (  # noqa: F401
    child,
    cleanup,
    conditional,
    graph,
    group,
    parallel,
    repeat,
    signal,
    sleep,
    step,
)
