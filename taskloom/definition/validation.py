"""Checking tasks together with all their descendants."""

from collections.abc import Iterable, Mapping
from itertools import chain

from msgspec.structs import replace

from taskloom.definition import rules
from taskloom.definition.arguments import Function
from taskloom.definition.compiler import Compiled, compile_task
from taskloom.definition.endless_waits import endless_waits
from taskloom.definition.limits import disagreement
from taskloom.definition.nodes.base import Task
from taskloom.definition.unfilled import unfilled, unsuited
from taskloom.events import plans
from taskloom.events.errors import DefinitionError, listing


def validate(
    task: Task,
    tasks: Iterable[Task] = (),
    resources: Iterable[str] = (),
    *,
    functions: Mapping[str, Function] | None = None,
) -> list[str]:
    """The problems of a task and its descendants, each naming the task, the node and the remedy.

    `tasks` are those that a `Child` may refer to by name. `resources` and `functions` are as a
    Runtime would have them, though the resources' names are enough.
    """
    family = compile_family([task, *([tasks] if isinstance(tasks, Task) else tasks)], known={})
    names = {resources} if isinstance(resources, str) else set(resources)
    problems: list[str] = []
    reached = [str(task.name)]
    for compiled in map(family.__getitem__, reached):
        problems += compiled.mistakes + compiled.broken_rules
        problems += unfilled(compiled, names, functions or {})
        children = dict.fromkeys(child.task for _, child in rules.children(compiled))
        reached += [name for name in children if name in family and name not in reached]
    return problems


def compile_family(tasks: Iterable[Task], known: Mapping[str, Compiled]) -> dict[str, Compiled]:
    """These tasks and the ones that they hold as children, each with all its problems."""
    family = _gather(tasks)
    everyone = {**known, **family}
    plans_by_name = {name: compiled.plan for name, compiled in everyone.items()}
    staying = (each for name, each in known.items() if name not in family)
    definers = {limit: each for each in (*everyone.values(), *staying) for limit in each.limits}
    for compiled in family.values():
        for name, limit in compiled.limits.items():
            if definers[name].limits[name] != limit:
                problem = disagreement(name, f"in task {definers[name].plan.task!r}")
                compiled.mistakes.append(f"task {compiled.plan.task!r}: {problem}")
        compiled.mistakes += endless_waits(compiled.plan, plans_by_name)
        compiled.mistakes += unsuited(compiled, plans_by_name)
        for located, child in rules.children(compiled):
            if child.task not in everyone:
                compiled.mistakes.append(
                    f"{located.where}: no task is called {child.task!r}; there is "
                    f"{listing(sorted(everyone))}. Pass the Task itself, or list it in tasks="
                )
        compiled.broken_rules += rules.broken_rules(compiled, everyone)
    return family


def runnable_plan(compiled: Compiled) -> plans.Plan:
    """A polling task that breaks a rule gets a plan that only says so. Other problems raise."""
    problems = compiled.mistakes + compiled.broken_rules
    if compiled.polls and compiled.broken_rules:
        invalid = plans.Polling(name="polling", body=(), problems=tuple(problems))
        return replace(compiled.plan, nodes=(invalid,))
    if problems:
        raise DefinitionError("\n".join(dict.fromkeys(problems)))
    return compiled.plan


def _gather(tasks: Iterable[Task]) -> dict[str, Compiled]:
    family: dict[str, Compiled] = {}
    queue, seen = list(tasks), set()
    for task in queue:
        if not isinstance(task, Task):
            raise DefinitionError(f"{task!r:.60} is not a task; give Task(name, *nodes)")
        if task in seen:
            continue
        seen.add(task)
        compiled = compile_task(task)
        first = family.setdefault(compiled.plan.task, compiled)
        if (first.plan, first.functions) != (compiled.plan, compiled.functions):
            first.mistakes.append(f"two different tasks are called {task.name!r}; rename one")
        queue.extend(chain(*compiled.held.values()))
    return family
