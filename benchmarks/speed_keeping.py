"""The static site, and the store when it is nearly empty and when it is large."""

import os
import time
from pathlib import Path

from benchmarks.report import report, report_times
from benchmarks.speed_terminal import command
from benchmarks.speed_web import SIZE, timed
from core.storage import load
from tools.browser import chromium, serving, visit
from visualizer.bundled import RUNS_FOLDER
from visualizer.store.entry import Entry
from visualizer.store.locating import own_archive

MOVING = """() => new Promise((resolve) => {
  const player = () => document.body.firstElementChild.shadowRoot?.querySelector("[data-testid=player]");
  const check = () => (player()?.dataset.step > 0 ? resolve(performance.now()) : requestAnimationFrame(check));
  check();
})"""


def site(folder: Path) -> None:
    command(": site", "site", "--out", out := folder / "site", repeats=1)
    report("site: size", sum(path.stat().st_size for path in out.rglob("*.*")) / 1e6, "MB", 30)
    with chromium() as browser:
        starts = []
        for _ in range(5):
            with browser.new_page(viewport=SIZE) as page:
                page.goto((out / "index.html").as_uri())
                starts.append(page.evaluate(MOVING))
        report_times("site: from opening to a moving picture", starts, 1000)
        page = visit(
            browser.new_page(viewport=SIZE), f"{(out / 'index.html').as_uri()}?page=lessons&lesson=1-supervised"
        )
        report_times("site: lessons, next or reveal", timed(page, "PageDown " * 23))


def store(folder: Path) -> None:
    os.environ["DREAMPOLE_DATA"] = str(data := folder / "kept")
    archive, run = own_archive(), load(RUNS_FOLDER / "fast.dreampole")
    for count in (1, 1000):
        saves = []
        for number in range(len(archive.entries), count):
            began = time.perf_counter()
            archive.add(Entry(kind="run", name=f"file-{number}", title=f"run {number}", reusable=True), run)
            saves.append(1000 * (time.perf_counter() - began))
        report_times(f"store of {count}: keep a whole run", saves)
        command(f", store of {count}: runs", "runs")
        with chromium() as browser, serving(data=data) as served:
            page = visit(browser.new_page(viewport=SIZE), f"{served.url}?run=file-0")
            page.wait_for_timeout(3000)
            report_times(f"web, store of {count}: change start", timed(page, "s " * 8), 150)
