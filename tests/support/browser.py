"""Chromium, with every page watched for errors and for requests that leave the app."""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from fewlabel.projects.progress import round_is_due
from fewlabel.projects.schema import open_store
from fewlabel.projects.scope import Handle
from tests.support import skip_outside_ci, wait_for

LOOPBACK = ("127.0.0.1", "localhost")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=40_000)


@pytest.fixture(scope="module")
def browser():
    names = (
        os.environ.get("FEWLABEL_TEST_BROWSER"),
        "chromium",
        "chromium-browser",
        "google-chrome",
    )
    with sync_playwright() as playwright:
        found = (
            shutil.which(name) for name in (*names, playwright.chromium.executable_path) if name
        )
        if not (path := next(filter(None, found), None)):
            skip_outside_ci("Chromium is not installed")
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def new_page(browser):
    """Each page has its own cookies and storage, like another person's browser."""
    contexts, faults = [], []

    def watch_request(request):
        if request.url.startswith("http") and urlsplit(request.url).hostname not in LOOPBACK:
            faults.append(f"asked for {request.url}")

    def open_page(**options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(40_000)
        page.on("request", watch_request)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


def assert_accessible(page):
    found = Axe().run(page).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]["html"][:200]) for each in serious] == [], page.url


def next_page(page):
    """Around a step that opens another page, whose controls show before its scripts have run."""
    return page.expect_event("load")


def follow(control):
    """Click what leads to another page, and wait until that can be used."""
    with next_page(control.page):
        control.click()


@contextmanager
def slow_request(page, address):
    """Holds back the next request to this address. Call what it gives to wait for that request."""
    held = []
    page.route(address, lambda route: held.append(route), times=1)
    # Playwright hands over a request only during a call.
    yield lambda: wait_for(lambda: page.title() and held)
    wait_for(lambda: page.title() and held)[0].continue_()


def shown_text(page):
    """The text on the annotation card, once there is one."""
    return page.locator("#text").text_content()


def press_and_wait(page, *keys):
    """Press keys on the annotation page, and wait for the card that they bring."""
    page.evaluate("document.querySelector('.stage').dataset.old = ''")
    for key in keys:
        page.keyboard.press(key)
    page.locator(".stage:not([data-old])").wait_for(state="attached")


def unhurried_texts(page, project):
    """The annotation page's texts, for someone who waits until the worker has nothing to do.

    Those are the same in every run, and so is what the model learns from them.
    """
    handle = Handle(open_store(), project)

    def at_rest():
        with handle.read() as scope:
            return scope.project.fully_encoded and not round_is_due(scope)

    shown_text(page)  # a random one, as there has been no round yet
    follow(page.get_by_role("link", name="Dashboard"))
    wait_for(at_rest)
    follow(page.get_by_role("link", name="Annotate", exact=True).first)
    while True:
        yield shown_text(page)
        wait_for(at_rest)
