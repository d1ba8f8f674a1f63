import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import COMMAND

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Tabs that share a process compile the pages' scripts once, and nothing needs a GPU or optimised JavaScript.
FRUGAL = ["--process-per-site", "--disable-gpu", "--js-flags=--no-turbofan --no-maglev"]
expect.set_options(timeout=30_000)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for_port(port):
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise TimeoutError(f"nothing listens on port {port}")


@contextmanager
def server(*arguments, command=(*COMMAND, "serve"), port_flag="--port", cwd=None):
    """The dashboard's address and its process."""
    port = free_port()
    environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"}
    process = subprocess.Popen([*command, f"{port_flag}={port}", *map(str, arguments)], env=environment, cwd=cwd)
    try:
        wait_for_port(port)
        yield f"http://127.0.0.1:{port}", process
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium(**options):
    if not (executable := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=QUIET + FRUGAL)
        yield browser.new_context(**{"viewport": {"width": 1366, "height": 900}, "reduced_motion": "reduce"} | options)
        browser.close()


def settled(page, title):
    """Wait until the page with this title is fully drawn, without an exception."""
    expect(page.get_by_role("heading", name=title, level=1)).to_be_visible()
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(page.get_by_test_id("stException")).to_have_count(0)
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)


def select(page, label, option):
    page.get_by_test_id("stSelectbox").filter(has=page.get_by_text(label, exact=True)).locator("input").click()
    page.get_by_role("option", name=option, exact=True).click()


def go(page, title):
    page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
    settled(page, title)


def section(page, name):
    page.get_by_test_id("stButtonGroup").get_by_text(name, exact=True).click()
