"""Every feature through every interface, on a bundled run, a fresh one, and one ten times as long."""

import os
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated
from unittest.mock import patch

import typer

from benchmarks import speed_keeping, speed_terminal, speed_web
from benchmarks.report import report
from core.run import Run
from core.spec import Spec
from core.storage import SUFFIX, save
from core.training import trained
from visualizer.bundled import RUNS_FOLDER
from visualizer.paths import ROOT

PARTS = ("web", "terminal", "recording", "lander", "planner", "project", "site", "store")
LANDER = "LunarLander-v3"
FRESH = {"fresh": "cartpole,paper,77", "10x": "cartpole,paper,78,stop_when_solved=false,max_episodes=900"}


def recording() -> None:
    """Timed directly: the difference between two whole runs would be lost in noise."""
    from core.algorithms import observer
    from core.recorder import Recorder
    from core.recording.soundness import Inspector

    spent = 0.0

    def timed(owner: object, name: str) -> object:
        original = getattr(owner, name)

        def call(*arguments: object) -> object:
            nonlocal spent
            began = time.perf_counter()
            result = original(*arguments)
            spent += time.perf_counter() - began
            return result

        return call

    parts: list[tuple[object, str]] = [
        (Run, "append"),
        (Inspector, "check"),
        (Recorder, "_recorded"),
        (Recorder, "accept"),
    ]
    parts += [(observer, "one_of"), (observer, "side_by_side"), (observer.Observer, "_completed")]
    with ExitStack() as stack:
        for owner, name in parts:
            stack.enter_context(patch.object(owner, name, timed(owner, name)))
        for recipe in ("a2c", "paper", "fast"):
            shares = []
            for seed in range(3):
                spent, began = 0.0, time.perf_counter()
                trained(Run(Spec.of(recipe, seed)))
                shares.append(100 * spent / (time.perf_counter() - began - spent))
            report(f"recording adds to training, {recipe}", median(shares), "%", 15)


def project(folder: Path) -> None:
    """A report from five logs of 20 episodes, and from fifty of 5,000."""
    (large := folder / "logs").mkdir()
    for seed in range(50):
        rows = (f"{(seed + 7) * episode % 200},200,{episode}" for episode in range(1, 5001))
        (large / f"seed{seed}.monitor.csv").write_text("\n".join(["r,l,t", *rows]), encoding="utf-8")
    for size, logs in (("small", ROOT / "examples/ppo-logs"), ("large", large)):
        for option, name in (("--table", "a.tex"), ("--out", "a.pdf")):
            speed_terminal.command(f", {size} logs: {name}", "compare", logs, option, folder / name, "--force")
    for run in ("fast", "pixels", "mcts"):
        speed_terminal.command(f", {run}: evaluate 20 episodes", "evaluate", run, repeats=1)
    for run in ("mcts", "mbpo"):
        speed_terminal.command(f", {run}: export html", "export", run, "--out", folder / f"{run}.html", repeats=1)


def main(parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None) -> None:
    parts = parts or list(PARTS)
    if "recording" in parts:
        recording()
    with TemporaryDirectory() as folder:
        os.environ["DREAMPOLE_DATA"] = folder
        runs = {"bundled": RUNS_FOLDER / f"paper{SUFFIX}"}
        for name, text in FRESH.items() if {"web", "terminal"} & set(parts) else ():
            runs[name] = Path(folder, name)
            save(trained(Run(Spec.parse(text))), runs[name])
        if "web" in parts:
            speed_web.measure(runs, Path(folder))
        if "terminal" in parts:
            speed_terminal.measure(runs, Path(folder))
        if "lander" in parts:
            path, options = Path(folder, "lander"), ["--task", LANDER]
            training = ["train", *options, "--recipe", "fast", "--set", "max_episodes=40", "--out", path]
            speed_terminal.command(", lander: train 40 episodes", *training, repeats=1)
            speed_web.other_task("lander", LANDER, path)
            speed_terminal.one_run("lander", [path, *options], Path(folder))
        if "planner" in parts:
            speed_web.planner()
            speed_terminal.command(", mpc: export gif", "export", "mpc", "--out", Path(folder, "a.gif"), repeats=1)
        if "project" in parts:
            project(Path(folder))
        if "site" in parts:
            speed_keeping.site(Path(folder))
        if "store" in parts:
            speed_keeping.store(Path(folder))


if __name__ == "__main__":
    typer.run(main)
