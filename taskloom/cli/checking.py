"""The commands that look at definitions. They run no step, and open no log."""

import sys

import click

from taskloom.cli import options
from taskloom.cli.exits import FAILED, Refusal
from taskloom.cli.mermaid import flowchart
from taskloom.cli.output import print_json_array, print_lines, prints_aside
from taskloom.cli.scripts import Script, load_task, split_target
from taskloom.cli.text import printable
from taskloom.definition.nodes.base import Task
from taskloom.definition.validation import validate


@click.command()
@click.argument("target", metavar="FILE.py[:TASK]")
@options.as_json
def check(target: str, as_json: bool) -> None:
    """List what is wrong with a file's tasks."""
    file, only = split_target(target) or (target, None)
    with prints_aside():
        script = Script(file)
    tasks = [script.task(only)] if only else script.tasks.values()
    problems = {str(task.name): _problems(task, script) for task in tasks}
    if as_json:
        print_json_array({"task": name, "problems": found} for name, found in problems.items())
    else:
        # A child's problems are also those of its parents, and are said once.
        lines = (line for name, found in problems.items() for line in found or [f"{name}: ok"])
        print_lines("\n".join(map(printable, dict.fromkeys(lines))))
    sys.exit(FAILED if any(problems.values()) else 0)


@click.command()
@click.argument("target", metavar="FILE.py:TASK")
def graph(target: str) -> None:
    """Print a task and its children as a Mermaid flowchart."""
    with prints_aside():
        script, task = load_task(target)
    if problems := _problems(task, script):
        raise Refusal("\n".join(problems))
    click.echo(flowchart(task.name, {name: each.plan for name, each in script.family.items()}))


def _problems(task: Task, script: Script) -> list[str]:
    return validate(task, script.written, script.resources, functions=script.functions)
