"""Recipe `latent`: how few episodes it needs on seeds and pictures that it was not tuned on, and how quick it looks."""

import time
from statistics import fmean, median
from typing import Annotated, NamedTuple

import numpy as np
import typer
from joblib import Parallel, delayed

from benchmarks.learning import report_median
from benchmarks.report import report, report_times
from benchmarks.tables import LISTEN
from core.analysis.pixels.discovery import Discovery
from core.analysis.pixels.dreams import Dreamer
from core.run import Run
from core.spec import Spec
from core.storage import encode
from core.training import trained
from tools.browser import chromium, serving, visit

SEEDS, POSITIONS = range(20), "benchmarks.reworded:Positions-v0"
UNTUNED = {"CartPole": 60, "Pendulum": 25, "MountainCar": 12, "Acrobot": 10}  # real episodes for each
PARTS = ("learning", "untuned", "screens")
PAINTED = """(player) => new Promise((done) => {
  let steps = 0;
  new MutationObserver(() => steps++).observe(player, { attributeFilter: ["data-step"] });
  setTimeout(() => done(steps / 1.2), 1200);
})"""


class Outcome(NamedTuple):
    solved_at: float
    seconds: float  # of one core
    first_dream: float  # seconds until the first model had been fitted
    dream_error: float  # of its dreams' fifth step, as a share of the error of a black frame
    megabytes: float
    correlations: list[float]  # of each variable that a frame shows, with the latent number that is closest to it


def outcome(task: str, seed: int, most: int, memory: bool = True) -> Outcome:
    began = time.process_time()
    run = trained(Run(Spec.of("latent", seed, task, {"max_episodes": most, "memory": memory})))
    seconds, first = time.process_time() - began, next(iter(run.moments("fit")))
    error, correlations = np.nan, []
    if run.task.channels and (found := Discovery.at(run, len(run.phases) - 1)):
        dreams = Dreamer.at(run, first).open_loop()
        error = fmean(dream.errors[5] / np.sqrt(np.square(dream.real[5], dtype=float).mean()) for dream in dreams)
        correlations = [found.closest(variable)[1] for variable in found.visible]
    size = len(encode(run)) / 1e6
    return Outcome(run.solved_at or np.inf, seconds, run.tallies[first].seconds, error, size, correlations)


def learning() -> None:
    for task, most, target in (("cartpole-pixels", 120, 75), ("pendulum-pixels", 60, 40), (POSITIONS, 120, 90)):
        found = Parallel(-1)(delayed(outcome)(task, seed, most) for seed in SEEDS)
        needed, seconds, first, errors, sizes, correlations = zip(*found, strict=True)
        report_median(task.rpartition(":")[2], list(needed), target)
        report("  training", median(seconds), "s", note=f"(worst {max(seconds):.1f})")
        if task != POSITIONS:
            report("  its first dream", median(first), "s", 5, note=f"({median(errors):.0%} of a black frame's error)")
            report("  its file", median(sizes), "MB", 5, note=f"(worst {max(sizes):.1f})")
            print("  correlations", np.median(correlations, axis=0).round(3), flush=True)


def returns_of(name: str, seed: int, episodes: int) -> list[float]:
    task = f"benchmarks.rendered:Drawn{name}-v0"
    return trained(Run(Spec.of(seed=seed, task=task, settings={"max_episodes": episodes}))).returns


def untuned() -> None:
    for name, episodes in UNTUNED.items():
        runs = Parallel(-1)(delayed(returns_of)(name, seed, episodes) for seed in range(3))
        began, ended = (", ".join(f"{fmean(run[at]):.0f}" for run in runs) for at in (slice(3), slice(-5, None)))
        print(f"{name:12}first three {began}; last five of {episodes}: {ended}", flush=True)


def screens() -> None:
    with serving() as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})

        def timed(key: str) -> float:
            page.wait_for_timeout(700)
            page.get_by_test_id("stage").evaluate(LISTEN)
            page.keyboard.press(key)
            return float(page.evaluate("window.took"))

        for run in ("pixels", "pixels-pendulum"):
            visit(page, f"{server.url}?run={run}&mode=own-actions&drive=1&step=0")
            report_times(f"{run}: a key inside the dream", [timed(key) for key in "adadadada"], 100)
            visit(page, f"{server.url}?run={run}&page=inspect")
            report_times(f"{run}: a latent slider", [timed(key) for key in "ppppooo"], 100)
            visit(page, f"{server.url}?run={run}&page=train&moment=6")
            report_times(f"{run}: step a phase", [timed("ArrowRight") for _ in range(9)], 150)
        visit(page, f"{server.url}?run=pixels&mode=own-actions&step=0")
        page.wait_for_timeout(1000)
        for key in ("+", "+", "Space"):
            page.keyboard.press(key)
        report("frames a second, at double speed", page.get_by_test_id("player").evaluate(PAINTED), "", least=50)


def main(parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None) -> None:
    for part in parts or PARTS:
        {"learning": learning, "untuned": untuned, "screens": screens}[part]()


if __name__ == "__main__":
    typer.run(main)
