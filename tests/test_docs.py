"""The manual's examples run, its links lead somewhere, and it leaves nothing public out."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

import click
import pytest
from markdown_it import MarkdownIt

import taskloom
from taskloom import Child, Polling, Retry, RunTasks, Runtime, Step, SubTask, Task, WaitFor, cli
from taskloom.events.events import Event, concrete
from taskloom.projections.views.queries import Views
from taskloom.testing import VirtualClock

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
MANUAL = [README, *sorted((ROOT / "docs").glob("*.md"))]


@cache
def tokens(page):
    """Every block of the page, each followed by what is inline in it."""
    blocks = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def fenced(page, language):
    return [token for token in tokens(page) if token.type == "fence" and token.info == language]


def script_of(page):
    """The page's Python blocks, each on its own lines, so that a traceback points into the page."""
    lines = []
    for block in fenced(page, "python"):
        lines += [""] * (block.map[0] + 1 - len(lines)) + block.content.splitlines()
    return "\n".join(lines)


def run_page(page, folder, *options):
    (folder / "page.py").write_text(script_of(page), encoding="utf-8")
    command = [sys.executable, *options, "page.py"]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=90)
    assert ran.returncode == 0, ran.stdout + ran.stderr


def statements_of(page):
    for block in fenced(page, "sql"):
        statement = ""
        for line in block.content.splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                yield statement
                statement = ""
        if statement.strip():
            yield statement


def links_of(page):
    """Each relative link, as a file and an anchor."""
    for token in tokens(page):
        link = urlsplit(token.attrs.get("href") or token.attrs.get("src") or "")
        if not link.scheme and (link.path or link.fragment):
            yield (page.parent / link.path).resolve() if link.path else page, link.fragment


def anchors_of(page):
    titles = (title for before, title in pairwise(tokens(page)) if before.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.content.lower()).replace(" ", "-") for title in titles}


def unmentioned(names, pages):
    """Only `inline code` counts: neither a word that happens to be in prose, nor a bare use."""
    spans = [
        token.content for page in pages for token in tokens(page) if token.type == "code_inline"
    ]
    text = " ".join(spans)
    return sorted(set(names) - {*re.findall(r"\w+", text), *re.findall(r"[\w-]+", text)})


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def busy_log(tmp_path_factory):
    """A log with something in every view."""

    def invert(number):
        return 1 / number

    batch = Task("batch", RunTasks(Step(invert, retry=Retry(2)), items=[1, 0, 2]))
    loop = Task("loop", SubTask(Child(batch), max_loops=2), WaitFor("go"))
    poller = Task("poller", Polling(Child(batch), every=60))
    path, clock = tmp_path_factory.mktemp("docs") / "runs.db", VirtualClock(datetime.now(UTC))
    with Runtime(path, clock=clock) as rt:
        for task in (batch, loop, poller):
            rt.start(task)
        clock.advance(150)
    return path


@each_page([page for page in MANUAL if fenced(page, "python")])
def test_the_python_blocks_of_a_page_run_as_one_script(page, tmp_path):
    run_page(page, tmp_path)


@each_page([page for page in MANUAL if "def test_" in script_of(page)])
def test_the_tests_that_a_page_shows_pass(page, tmp_path):
    run_page(page, tmp_path, "-m", "pytest", "--disable-plugin-autoload", "--basetemp=temporary")


@each_page([page for page in MANUAL if fenced(page, "sql")])
def test_the_sql_blocks_of_a_page_find_rows_in_a_real_log(page, busy_log):
    with closing(sqlite3.connect(f"{busy_log.as_uri()}?mode=ro", uri=True)) as connection:
        for statement in statements_of(page):
            assert connection.execute(statement).fetchall(), statement


@each_page([*MANUAL, ROOT / "CHANGELOG.md"])
def test_relative_links_lead_to_a_file_and_heading_that_exist(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(MANUAL) - {file for file, _ in links_of(README)} == {README}


def test_every_exported_name_is_documented():
    assert unmentioned(taskloom.__all__, MANUAL) == []


@pytest.mark.parametrize("kind", [Runtime, taskloom.Client, taskloom.Run, Views, VirtualClock])
def test_every_public_method_is_documented(kind):
    assert unmentioned([name for name in dir(kind) if not name.startswith("_")], MANUAL) == []


def test_every_command_is_documented():
    commands = cli.main.list_commands(click.Context(cli.main))
    assert commands
    assert unmentioned(commands, [ROOT / "docs/command-line.md"]) == []


def test_every_event_type_is_documented():
    types = [kind.type for kind in concrete(Event)]
    assert unmentioned(types, [ROOT / "docs/log-format.md"]) == []
