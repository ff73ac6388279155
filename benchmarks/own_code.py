"""A learner's own model against the stock one of the same layers; marking; and a notebook's first picture."""

import json
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import nn

from benchmarks.report import report
from benchmarks.speed_terminal import command
from core.rl.model_fitting import mlp
from core.run import Run
from core.spec import Spec
from core.storage import decode, encode
from core.training import trained
from tools.browser import chromium
from tools.jupyter import command as menu
from tools.jupyter import jupyterlab, open_notebook
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.player.payload import payload
from visualizer.tuning import tune_process
from visualizer.views.place import Place

VIEWS = {
    "Watch": "page=watch",
    "Watch, one step ahead": "mode=one-step",
    "the planner's first fan": "planner=1",
    "Train": "page=train&code=1",
    **{view: f"page=inspect&view={view}" for view in ("horizon", "map", "terminal", "audit", "surprise")},
    "map of parting": "page=inspect&view=map&layer=parting",
}
ANSWERS = """
from core.rl.a2c import a2c_loss, advantage
from core.rl.buffer import balanced_sample as sampler
from core.rl.model_fitting import model_loss
from core.rl.extensions.mpc import cem as planner
from core.rl.world_model import model_step
"""


def model(inputs: int, outputs: int, width: int) -> nn.Module:
    return mlp(inputs, width, outputs, nn.ReLU, np.random.default_rng(0))


def view_seconds(data: bytes, link: str) -> float:
    """To make a view and its JSON, on a run that has nothing cached."""
    run, place = decode(data), Place().follow(link)[0]
    moment = max(at for at, phase in enumerate(run.phases) if phase.kind == "fit")
    began = time.perf_counter()
    payload(RUN_PAGES[place.page](run, moment, place))
    return time.perf_counter() - began


def views() -> None:
    torch.set_num_threads(1)
    tune_process()
    for recipe in ("fast", "paper"):
        own = trained(Run(Spec.of(recipe, 301, parts={"model": model})))
        stock = trained(Run(Spec.of(recipe, 301)))
        report(
            f"{recipe}: training with one's own model",
            own.tally.seconds,
            "s",
            note=f"(stock {stock.tally.seconds:.1f})",
        )
        files = encode(own), encode(stock)
        for name, link in VIEWS.items():
            times = [[view_seconds(data, f"{link}&seed={seed}") for data in files] for seed in range(7)]
            theirs, ours = (1000 * median(column) for column in zip(*times, strict=True))
            report(f"{recipe}: {name}, own / stock", theirs / ours, "x", 2, note=f"({theirs:.0f} ms, {ours:.0f} ms)")


def first_picture(folder: Path) -> None:
    """From running the first cell of a new kernel, imports included, to a picture that moves."""
    cell = {"cell_type": "code", "source": "import dreampole\ndreampole.show('paper')", "metadata": {}, "outputs": []}
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = {"cells": [cell | {"execution_count": None}], "metadata": kernel, "nbformat": 4, "nbformat_minor": 4}
    times = []
    with jupyterlab(folder) as served, chromium() as browser:
        for attempt in range(3):
            (folder / f"{attempt}.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
            with browser.new_page() as page:
                open_notebook(page, served, f"{attempt}.ipynb?reset")
                page.wait_for_timeout(3000)
                began = time.perf_counter()
                menu(page, "notebook:run-all-cells")
                while not page.locator("[data-testid=player]:not([data-step='0'])").count():
                    time.sleep(0.02)
                times.append(time.perf_counter() - began)
    report("notebook: first picture", median(times), "s", 2)


def main(parts: list[str]) -> None:
    with TemporaryDirectory() as name:
        if "views" in parts:
            views()
        if "check" in parts:
            Path(name, "parts.py").write_text(ANSWERS, encoding="utf-8")
            command(": check the answers", "check", name)
        if "notebook" in parts:
            first_picture(Path(name))


if __name__ == "__main__":
    main(sys.argv[1:] or ["views", "check", "notebook"])
