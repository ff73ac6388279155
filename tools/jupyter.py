"""Real JupyterLab on a loopback port, for tests and benchmarks."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page

from tools.browser import Served, serving


@contextmanager
def jupyterlab(folder: Path) -> Iterator[Served]:
    """It keeps its settings in `folder` too, and asks nothing of the network."""
    options = {
        "ServerApp.root_dir": folder,
        "IdentityProvider.token": "",
        "LabApp.user_settings_dir": folder / ".settings",
        "LabApp.workspaces_dir": folder / ".workspaces",
        "LabApp.news_url": "None",
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "LabApp.extension_manager": "readonly",
        "LabApp.expose_app_in_browser": True,
    }
    flags = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        *(f"--{name}={value}" for name, value in options.items()),
    ]
    with serving([sys.executable, "-m", "jupyterlab", *flags, "--port"]) as served:
        yield served


def open_notebook(page: Page, served: Served, name: str) -> None:
    page.goto(f"{served.url}lab/tree/{name}")
    page.get_by_text("| Idle").wait_for(timeout=90_000)


def command(page: Page, name: str) -> None:
    """As from the menu. It does not wait for cells to finish."""
    page.evaluate("(name) => { window.jupyterapp.commands.execute(name); }", name)
