"""One handler for each kind of node. Importing its file is what makes a kind known."""

from taskloom.actors.walk.nodes import child, conditional, group, repeat, signal, sleep, step

__all__ = ["child", "conditional", "group", "repeat", "signal", "sleep", "step"]
