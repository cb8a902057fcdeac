"""Making reasons say something: who aborted it, and the telling end of a long one."""

import re

_ABORTED = "'Aborted: it was aborted'"
_ITEMS_FAILED = re.compile(
    r"[^:]*?(: )?ItemsFailed: (?P<count>\d+ of \d+ items failed), first (?P<first>.*)", re.S
)
# The children, loops and batches that lead to a wait, or the nodes that lead to an error
_WAY_DOWN = re.compile(
    r"^(?P<kept>(no runtime \(last seen: )?)(.*\([0-9a-z]+\)(, until \S+)?|[^:']*) > "
)


def said(error: str, how: str = "'from outside this run'") -> str:
    """SQL for an error, with how it came about if it is only that something was aborted."""
    explained = f"replace({error}, {_ABORTED}, 'Aborted: ' || {how})"
    return f"iif(instr({error}, {_ABORTED}), {explained}, {error})"


# For one row of `lifecycles`, called l. The node that waited for it tells who it was.
_BY = """iif(l.within = '', 'by a command', coalesce((
    SELECT CASE
        WHEN n.status = 'ABORTED'
            THEN iif(l.id = l.run_id, 'by its parent ', 'with ') || l.parent_id
        WHEN n.error GLOB 'TimeoutError*' THEN 'at its timeout'
        ELSE 'by a command'
    END FROM ended_nodes n WHERE n.actor = substr(l.within, 1, instr(l.within, '.') - 1)
        AND n.part = CAST(substr(l.within, instr(l.within, '.') + 1) AS INT) AND n.child = l.id
), 'from outside'))"""
_AT = """iif(l.started_at IS NULL, ', before it began', coalesce((
    SELECT ', at ' || kind || ' ''' || name || '''' FROM ended_nodes
    WHERE actor = l.id AND l.id = l.run_id AND status = 'ABORTED'
    ORDER BY part DESC, seq DESC LIMIT 1
), ''))"""
ERROR = said("l.error", f"iif(l.status = 'ABORTED', {_BY} || {_AT}, 'from outside this run')")
# The same, where a polling loop that was aborted with its run gives the run's reason
END_OF_RUN = f"""(
    SELECT {ERROR}
    FROM (SELECT iif(l.status = 'ABORTED' AND run.status = 'ABORTED', run.id, l.id) AS id)
    CROSS JOIN lifecycles l USING (id)
)"""


def gist(reason: str) -> str:
    """An error or a `waiting_on` without the way down to it, for where there is little room."""
    if batch := _ITEMS_FAILED.fullmatch(reason):
        return f"{gist(batch['first'])} ({batch['count']})"
    return _WAY_DOWN.sub(r"\g<kept>", reason, count=1)
