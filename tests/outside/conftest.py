import signal

import pytest
from playwright.sync_api import sync_playwright
from product import installed

# A shell's background job ignores Ctrl-C, and so would the programs that these tests start and interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed("chromium"), args=["--disable-gpu"])
