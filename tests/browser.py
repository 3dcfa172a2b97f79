"""Headless Chromium, which can reach nothing but loopback."""

from contextlib import contextmanager

from helpers import program
from playwright.sync_api import sync_playwright

FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE = 120  # [s]


@contextmanager
def browsing(url, width, height):
    """Open a page. It must ask nothing of another address, and raise nothing."""
    chromium, requests, errors = program("chromium"), [], []
    offline = url.startswith("file:")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        page = browser.new_page(viewport={"width": width, "height": height}, offline=offline)
        page.set_default_timeout(1000 * PATIENCE)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(url)
        yield page
        browser.close()
    allowed = ("file:" if offline else url.partition("?")[0], "blob:", "data:")
    assert errors == []
    assert [own for own in requests if not own.startswith(allowed)] == []
