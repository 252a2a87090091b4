"""Fixtures that open a report in a real browser."""

import os
import shutil

import pytest

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


# Not for the whole session: Playwright keeps an event loop running, which would break asyncio.run elsewhere.
@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium")
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """Opens a report.html. The test fails if the page makes a request, logs anything or opens a dialog."""
    pages, faults = [], []

    def open_(path, address="", **options):
        page = chromium.new_page(**options)
        pages.append(page)
        page.on("request", lambda request: request.url.partition("#")[0] == path.as_uri() or faults.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.goto(path.as_uri() + (f"#{address}" if address else ""))
        page.locator("[aria-busy=true]").wait_for(state="detached")
        return page

    yield open_
    for page in pages:
        page.close()
    assert faults == []
