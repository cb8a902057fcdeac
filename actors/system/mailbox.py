"""The base of the pykka actors."""

import queue
from typing import Any

import pykka


class QuickActor(pykka.ThreadingActor):
    """Its mailbox is a SimpleQueue. The default, a queue.Queue, is written in Python."""

    use_daemon_thread = True  # or a script that forgets to close its runtime could never exit

    def __init__(self) -> None:
        super().__init__()
        self._mail: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.actor_inbox = self.actor_ref.actor_inbox = self._mail
