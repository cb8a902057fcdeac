"""Cuts the power under a recorded workload, and checks what the disk could then hold.

`workload` runs under strace, and says what has been acknowledged. `recording` reads its system
calls as changes to a `disk`, on which a change is certain only once it has been synced. `trial`
builds such a disk at many points, and opens each log on it.
"""
