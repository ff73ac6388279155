"""The real app in a real browser, for tests, benchmarks and pictures."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import Browser, Page, expect, sync_playwright

from visualizer.paths import ROOT

STREAMLIT = (sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"), "--server.headless=true", "--server.port")
APP = (sys.executable, "-m", "dreampole", "app", "--port")


@dataclass
class Served:
    url: str
    process: psutil.Process
    log: Path

    @property
    def processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]


@contextmanager
def serving(
    command: Sequence[str] = STREAMLIT, after_port: Sequence[str] = (), port: int = 0, data: Path | None = None
) -> Iterator[Served]:
    """Run `command PORT` from an empty folder, on a loopback port. Without `data`, its store is a new one."""
    port = port or free_port()
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, (log := Path(folder, "log")).open("wb") as output:
        variables = os.environ | {
            "DREAMPOLE_DATA": str(data or Path(folder, "data")),
            "STREAMLIT_SERVER_HEADLESS": "true",
        }
        process = psutil.Popen(
            [*command, str(port), *after_port], cwd=folder, env=variables, stdout=output, stderr=subprocess.STDOUT
        )
        served = Served(f"http://127.0.0.1:{port}/", process, log)
        try:
            deadline = time.monotonic() + 60
            while not listening(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"The server did not start: {log.read_text()}")
                time.sleep(0.01)
            yield served
        finally:
            with suppress(psutil.NoSuchProcess):
                for each in served.processes:
                    each.kill()
            process.wait()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium() -> Iterator[Browser]:
    """The Chromium on the PATH, or else the one from `playwright install chromium`."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def visit(page: Page, url: str) -> Page:
    page.goto(url)
    page.wait_for_selector(
        ".plot[data-drawn], [data-testid=stage]:has(.plots[hidden]):has(.curve[hidden])",
        state="attached",
        timeout=60_000,
    )
    return page


def follow(page: Page, link: str) -> Page:
    """Go to another view of the open app, as its Back button would, without loading the page again."""
    stage = page.get_by_test_id("stage")
    handled = str(stage.get_attribute("data-handled"))
    page.evaluate("(link) => { history.pushState(null, '', `?${link}`); dispatchEvent(new Event('popstate')); }", link)
    expect(stage).not_to_have_attribute("data-handled", handled, timeout=60_000)
    return page
