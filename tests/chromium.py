"""Fixtures that open pages in Chromium, and fail a test whose page logs an error or reaches past loopback."""

import os
import re
import shutil
import time
from urllib.parse import urlsplit

import pytest

ARGUMENTS = [
    # No name resolves, so a stray request is recorded and never leaves the machine.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--no-proxy-server",
    "--enable-unsafe-swiftshader",
]
PATIENCE_MS = 30_000


@pytest.fixture(scope="module")
def chromium_arguments():
    """A test file that needs more of Chromium's flags defines this again."""
    return []


@pytest.fixture(scope="module")
def chromium(chromium_arguments):
    """One browser a file. Playwright's event loop would trouble other files' tests if it lived longer."""
    from playwright.sync_api import expect, sync_playwright

    from trailwise.web.pages import BUILT

    names = [os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, filter(None, names))), None)
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    if path is None:
        give_up("needs chromium on PATH, or its path in CHROMIUM")
    if not BUILT.is_dir():
        give_up("needs the pages, which `make pages` builds with npm")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=ARGUMENTS + chromium_arguments)
        yield browser
        browser.close()


@pytest.fixture
def expected_errors():
    """Patterns of console errors that the test provokes, such as `status of 403`."""
    return []


@pytest.fixture
def browse(chromium, expected_errors):
    """Opens a page in a browser profile of its own. It takes the options of Playwright's `new_context`."""
    contexts, errors, strays = [], [], []

    def note_message(message):
        if message.type == "error":
            errors.append(f"{message.text} ({message.location['url']})")

    def note_request(request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob") and address.hostname not in ("127.0.0.1", "localhost"):
            strays.append(request.url)

    def open_page(**options):
        usual = {"viewport": {"width": 1280, "height": 800}, "timezone_id": "UTC", "reduced_motion": "reduce"}
        context = chromium.new_context(**{**usual, **options})
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", note_message)
        context.on("weberror", lambda event: errors.append(f"{event.error} {event.error.stack}"))
        context.on("request", note_request)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not strays, "requests left loopback"
    assert not [error for error in errors if not any(re.search(each, error) for each in expected_errors)]


@pytest.fixture
def page(browse):
    return browse()


def drawn(page, layer, at_least=1):
    """The properties of what a map layer shows, once it shows that many features."""
    return page.wait_for_function(
        """([layer, least]) => {
            const maps = [...document.querySelectorAll(".maplibregl-map")].map((each) => each.map);
            const map = maps.find((each) => each.getLayer(layer));
            const found = map?.queryRenderedFeatures({ layers: [layer] }) ?? [];
            return found.length >= least && found.map((feature) => feature.properties);
        }""",
        arg=[layer, at_least],
        polling=100,
    ).json_value()


def settles(read, expected):
    """Assert that `read()` comes to give this. A map draws some frames after the page's text has changed."""
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while (found := read()) != expected:
        assert time.monotonic() < deadline, f"{found!r} never became {expected!r}"
        time.sleep(0.05)


def click_map(page, lon, lat):
    """Click the page's first map at a place."""
    holder = page.locator(".maplibregl-map").first
    spot = holder.evaluate("(element, place) => ({ ...element.map.project(place) })", [lon, lat])
    holder.locator("canvas").click(position=spot)


def press(place, name):
    """Click the button of exactly this name."""
    place.get_by_role("button", name=name, exact=True).click()
