"""Tasks for the dashboard to show, and ways to read its pages."""

import html
import re

from taskloom import Child, Polling, RunTasks, Step, Task, Var, WaitFor


def work():
    return "done"


def invert(item):
    return 1 / item


def approval():
    return Task("approval", WaitFor("answer"), work)


def batch(**options):
    return Task("inverses", RunTasks(invert, items=Var("numbers"), name="all", **options), work)


def poller(function=work):
    return Task("watch", Polling(Child(Task("check", Step(function, name="look"))), every=60))


def text_of(response, id="main"):
    """The words of the element with that id."""
    response.raise_for_status()
    _, inside = re.search(rf'<(\w+)[^>]* id="{id}"[^>]*>(.*?)</\1>', response.text, re.S).groups()
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", inside)).split())


def nodes_of(response):
    """The (name, status) of each node that is drawn."""
    found = re.findall(r'class="node (\w+)" data-node="([^"]*)"', response.raise_for_status().text)
    return [(name, status) for status, name in found]


def rows_of(response):
    return re.findall(r'<tr id="row-([^"]*)"', response.raise_for_status().text)


def next_page(response):
    found = re.search(r'rel="next" href="([^"]*)"', response.text)
    return found and html.unescape(found[1])
