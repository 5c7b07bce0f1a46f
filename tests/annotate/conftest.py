import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True},
}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def device(browser):
    """Makes a browser profile with a desktop's or a phone's screen. An error in any of its pages fails the test."""
    contexts = []
    errors = []

    def make(screen="desktop", **options):
        contexts.append(browser.new_context(**SCREENS[screen] | options))
        contexts[-1].on("weberror", lambda raised: errors.append(raised.error))
        return contexts[-1]

    yield make
    for context in contexts:
        context.close()
    assert not errors
