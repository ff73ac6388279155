"""Dyna-Q: how few episodes it needs on seeds that it was not tuned on, and how quick its screens are."""

import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer
from joblib import Parallel, delayed
from playwright.sync_api import Page

from benchmarks.report import report, report_times
from core.experiments.book import PLANNING
from core.run import Run
from core.spec import Spec
from core.storage import encode
from core.training import train, trained
from tools.browser import chromium, serving, visit
from visualizer.bundled import results_of

SEEDS = range(30)
# task: (the mean return to reach, over how many episodes, the target for the median episode)
GYMNASIUM = {"CliffWalking-v1": (-20, 10, 20), "FrozenLake-v1": (0.7, 50, 120), "Taxi-v4": (7, 50, 160)}
UNTUNED = {"FrozenLake8x8-v1": (0.7, 50, None), "CliffWalkingSlippery-v1": (-80, 20, None)}
PARTS = ("learning", "recording", "screens")
# From a pointer's release or a key, to the frame after the server's answer has been painted.
LISTEN = """(stage) => { window.took = new Promise((done, fail) => {
  let began;
  setTimeout(() => fail(new Error("Nothing was answered.")), 20_000);
  for (const type of ["pointerup", "keydown"]) addEventListener(type, () => { began ??= performance.now(); }, true);
  new MutationObserver((changes, observer) => {
    if (!began || changes.every(({ oldValue }) => oldValue === stage.dataset.handled)) return;
    observer.disconnect();
    requestAnimationFrame(() => done(performance.now() - began));
  }).observe(stage, { attributeFilter: ["data-handled"], attributeOldValue: true });
}); }"""
FRAMES = """() => new Promise((done) => {
  let frames = 0;
  const began = performance.now();
  const tick = () => (performance.now() - began < 2000 ? requestAnimationFrame(tick, frames++) : done(frames / 2));
  tick();
})"""


def episodes_needed(task: str, seed: int, n: int | None, line: float, window: int) -> float:
    run = Run(Spec.of(seed=seed, task=task, settings={"stop_when_solved": False, **({} if n is None else {"n": n})}))
    for phase in train(run):
        if phase.episode >= window and sum(run.returns[-window:]) / window >= line:
            return phase.episode
    return np.inf


def learning() -> None:
    for row in PLANNING:
        mean = np.mean([result.lengths for result in results_of(row.method, row.task)], axis=0)
        report(f"maze, {row.title}: the mean is down to 25 steps", int(np.argmax(mean <= 25)) + 1, "episodes")
    for task, (line, window, target) in (GYMNASIUM | UNTUNED).items():
        seeds = SEEDS if target else SEEDS[:10]
        for n in (None, 0):
            needed = Parallel(-1)(delayed(episodes_needed)(task, seed, n, line, window) for seed in seeds)
            note = f"({sum(np.isfinite(needed))}/{len(seeds)} within 300)"
            report(task + ", n=0" * (n == 0), median(needed), "episodes", None if n == 0 else target, note=note)


def recording() -> None:
    seconds, sizes = [], []
    for seed in SEEDS:
        began = time.perf_counter()
        sizes.append(len(encode(trained(Run(Spec.of(seed=seed, task="maze"))))) / 1e6)
        seconds.append(time.perf_counter() - began)
    report("maze, n=50, 50 episodes", median(seconds), "s", 0.5, note=f"(worst {max(seconds):.2f})")
    report("its file", median(sizes), "MB", 1, note=f"(worst {max(sizes):.2f})")


def large_maze(folder: Path, side: int = 50) -> Spec:
    """A quarter of its cells are walls."""
    cells = np.random.default_rng(1).choice(["#", "."], (side, side), p=[0.25, 0.75])
    cells[:3, :3] = cells[-3:, -3:] = "."
    cells[0, 0], cells[-1, -1] = "S", "G"
    (path := folder / "large.txt").write_text("\n".join(map("".join, cells)))
    return Spec.of(task=str(path))


def timed(page: Page, across: float | None = None) -> float:
    """A click at this share of the real maze's width, or else the key for the next move."""
    page.wait_for_timeout(1500)
    page.get_by_test_id("stage").evaluate(LISTEN)
    if across is None:
        page.keyboard.press("ArrowRight")
    elif box := page.locator(".panels canvas").first.bounding_box():
        page.mouse.click(box["x"] + across * box["width"], box["y"] + 0.47 * box["height"])
    return float(page.evaluate("window.took"))


def screens() -> None:
    with TemporaryDirectory() as folder, serving() as server, chromium() as browser:
        page, large = browser.new_page(viewport={"width": 1280, "height": 720}), large_maze(Path(folder))
        run = trained(Run(large))
        report("50 by 50: training", run.tally.seconds, "s", note=f"({run.ending})")
        for name, link, last in (("maze", "maze", 20), ("50 by 50", large.text, len(run.acts))):
            visit(page, f"{server.url}?page=train&run={link}")
            page.get_by_text("Outcome of the whole run").wait_for(timeout=120_000)
            page.wait_for_timeout(5000)  # a worker is starting
            visit(page, f"{server.url}?page=train&run={link}&moment=2")
            report(f"{name}: frames a second", page.evaluate(FRAMES), "", least=50)
            report_times(f"{name}: next move", [timed(page) for _ in range(5)], 150)
            visit(page, f"{server.url}?run={link}&moment={last}")
            report_times(f"{name}: a wall to its picture", [timed(page, x) for x in (0.4, 0.5, 0.62, 0.5, 0.4)], 150)


def main(parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None) -> None:
    for part in parts or PARTS:
        {"learning": learning, "recording": recording, "screens": screens}[part]()


if __name__ == "__main__":
    typer.run(main)
