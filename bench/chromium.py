"""Runs `attune gui`, and a headless Chromium that reaches nothing but the loopback address."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from selenium.webdriver import Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service

LAPTOP = {"width": 1366, "height": 768, "deviceScaleFactor": 1, "mobile": False}
FLAGS = """headless disable-gpu disable-quic no-first-run disable-background-networking
    disable-component-update disable-sync disable-dev-shm-usage no-proxy-server""".split()
# Calls its argument once the page has drawn all that it asked for.
SETTLE = """(function look(done, wasIdle) {
    const isIdle = document.querySelector(".app") && document.body.ariaBusy !== "true";
    if (isIdle && wasIdle) done();
    else requestAnimationFrame(() => look(done, isIdle));
})"""
UNTIL_SETTLED = f"{SETTLE}(arguments[0])"


@contextmanager
def chromium() -> Iterator[Chrome]:
    options = ChromeOptions()
    for flag in [*FLAGS, "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = Service(shutil.which("chromedriver") or "chromedriver")
    with Chrome(service=service, options=options) as driver:
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", LAPTOP)
        driver.set_script_timeout(120)
        yield driver


@contextmanager
def serving(command: Sequence[str | Path], folder: Path) -> Iterator[str]:
    """Gives the address that the command prints."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
    assert server.returncode == 0
