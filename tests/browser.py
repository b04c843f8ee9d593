"""Opens pages in the system's Chromium, offline, and notes what a report must never do."""

import os
import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Page, expect, sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")
FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


def chromium_path():
    setting = os.environ.get("RUNSHAPE_CHROMIUM")
    for name in [setting] if setting else NAMES:
        if path := shutil.which(name):
            return path
    raise RuntimeError("Chromium was not found. Install it, or set RUNSHAPE_CHROMIUM to its path.")


@contextmanager
def chromium():
    """A running browser. Playwright allows one at a time in a thread, so share it within a module."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@dataclass
class Visit:
    page: Page
    errors: list[str] = field(default_factory=list)
    """Console errors, uncaught exceptions and dialogs."""
    requests: list[str] = field(default_factory=list)
    """Everything asked for besides the page itself and data held in it."""


@contextmanager
def visit(browser, path, width=1280, height=800, **settings):
    """Opens the file `path`. On leaving, fails if the page logged an error or asked for anything."""
    url = path.resolve().as_uri()
    context = browser.new_context(offline=True, viewport={"width": width, "height": height}, **settings)
    try:
        seen = Visit(context.new_page())

        def on_console(message):
            if message.type == "error":
                seen.errors.append(message.text)

        def on_dialog(dialog):
            seen.errors.append(f"dialog: {dialog.message}")
            dialog.dismiss()

        def on_request(request):
            if request.url != url and not request.url.startswith(("data:", "blob:")):
                seen.requests.append(request.url)

        seen.page.on("console", on_console)
        seen.page.on("pageerror", lambda error: seen.errors.append(str(error)))
        seen.page.on("dialog", on_dialog)
        seen.page.on("request", on_request)
        seen.page.goto(url)
        yield seen
        assert not seen.errors, seen.errors
        assert not seen.requests, seen.requests
    finally:
        context.close()


def settled(page):
    """Waits for the charts that are off the screen, or were resized, to be drawn again."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    expect(page.locator("[aria-busy=true]")).to_have_count(0, timeout=30_000)


def serious_findings(page):
    """Of axe-core: each rule that is broken, with the first elements that break it."""
    settled(page)
    return {
        each["id"]: [node["html"][:200] for node in each["nodes"][:3]]
        for each in Axe().run(page).response["violations"]
        if each["impact"] in ("serious", "critical")
    }
