"""Tasks for the dashboard to show, and ways to read its pages."""

import html
import os
import re
import shutil

import pytest
from playwright.sync_api import expect

from taskloom import Child, If, Polling, RunTasks, Step, Task, Var, WaitFor

# Without a key in between, a click so soon after another could pass for its second.
_MIDDLE_OF_BUTTON = """control => {
    if (control.tagName !== "BUTTON") return null;
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "Shift"}));
    control.scrollIntoView({block: "nearest"});
    const box = control.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
}"""
_UNTIL_ANSWERED = """async () => {
    const { isLoading } = await import("/static/pages.js");
    while (isLoading() || document.querySelector("form[aria-busy]")) {
        await new Promise((resume) => setTimeout(resume, 5));
    }
}"""


def find_program(*names, is_optional=False):
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        give_up = pytest.fail if os.environ.get("CI") and not is_optional else pytest.skip
        give_up(f"this browser test needs {names[0]} on PATH")
    return program


def work():
    return "done"


def invert(item):
    return 1 / item


def approval():
    return Task("approval", WaitFor("answer"), work)


def expense():
    pay, refuse = Step(lambda: "paid", name="pay"), Step(lambda: "refused", name="refuse")
    return Task("expense", WaitFor("approved"), If(Var("approved"), [pay], [refuse]))


def batch(**options):
    return Task("inverses", RunTasks(invert, items=Var("numbers"), name="all", **options), work)


def poller(function=work):
    return Task("watch", Polling(Child(Task("check", Step(function, name="look"))), every=60))


def visit(page, address):
    """As by a link, which costs a fraction of loading the page afresh."""
    page.evaluate("async address => (await import('/static/pages.js')).go(address)", address)


def click(page, *controls):
    """A button gets a double click, and a link Enter: two clicks on Next do go two pages on."""
    for words in controls:
        path = f'//*[self::a or self::button][normalize-space()="{words}"]'
        control = page.locator(path).locator("visible=true").last
        if middle := control.evaluate(_MIDDLE_OF_BUTTON):
            page.mouse.click(*middle)
            # The worst time for the second is when the first has changed the page.
            page.evaluate(_UNTIL_ANSWERED)
            page.mouse.down(click_count=2)
            page.mouse.up(click_count=2)
        else:
            control.press("Enter")


def says(page, selector, *phrases):
    for phrase in phrases:
        expect(page.locator(selector)).to_contain_text(phrase, use_inner_text=True)


def expect_rows(page, ids):
    shown = "ids => [...document.querySelectorAll('tbody tr')].map(row => row.id).join() === ids"
    page.wait_for_function(shown, arg=",".join(f"row-{id}" for id in ids))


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


def link_of(response, id):
    return html.unescape(re.search(rf'id="{id}"[^>]* href="([^"]*)"', response.text)[1])


def refusal_of(response):
    """The field that it is shown beside, and the reason."""
    assert response.status_code in (400, 404, 409), response.text
    return response.json()["field"], response.json()["reason"]


def next_page(response):
    found = re.search(r'rel="next" href="([^"]*)"', response.text)
    return found and html.unescape(found[1])
