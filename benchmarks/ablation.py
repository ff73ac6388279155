"""Recipe `fast` without each of its refinements in turn, on seeds that no setting was tuned on."""

from statistics import fmean, median
from typing import Annotated

import numpy as np
import typer
from joblib import Parallel, delayed

from benchmarks.learning import spec_of
from core.experiments.results import rank_test
from core.run import Run
from core.training import trained

SEEDS = {"cartpole": range(500, 550)} | dict.fromkeys(("pendulum", "acrobot", "mountaincar"), range(500, 520))
GIVE_UP, EPISODES, JUDGED = 65, 8, 4  # CartPole's episodes; the other tasks', and how many of their last are averaged
EVERY, SPARSE = tuple(SEEDS), ("acrobot", "mountaincar")
# The change that turns each off, and the tasks on which it does anything.
WITHOUT = {
    "": EVERY,
    "rest=false": ("cartpole",),
    "most_effort=1": ("pendulum", *SPARSE),
    "settle_after=0": ("pendulum", *SPARSE),
    "normalise=false": EVERY,
    "explore_hold=0": SPARSE,
    "explore_plans=0": SPARSE,
    "start_anywhere=false": EVERY,
    "soft_endings=false": ("cartpole", *SPARSE),
    "trust_margin=0": EVERY,
    "openness=0": EVERY,
    "robust_beyond=0": EVERY,
}


def outcome(task: str, seed: int, change: str) -> tuple[float, float]:
    """(episodes to solve CartPole or the late mean return on another task, thousands of imagined steps)."""
    limit = f"max_episodes={GIVE_UP}" if task == "cartpole" else f"max_episodes={EPISODES},stop_when_solved=false"
    run = trained(Run(spec_of(task, seed, f"{limit},{change}")))
    return (run.solved_at or np.inf) if task == "cartpole" else fmean(
        run.returns[-JUDGED:]
    ), run.tally.imagined_steps / 1000


def cell(found: tuple[float, ...], usual: tuple[float, ...]) -> str:
    """The median, with a star if a rank test at the 5% level tells it from the whole recipe's."""
    text = f"{median(found):.4g}".replace("inf", f"over {GIVE_UP}")
    return text + " *" * (rank_test(found, usual) < 0.05)


def main(changes: Annotated[list[str] | None, typer.Argument(help="Only these rows.")] = None) -> None:
    usual: dict[str, list[tuple[float, ...]]] = {}
    for change in ["", *changes] if changes else WITHOUT:
        cells = []
        for task, seeds in SEEDS.items():
            if task not in WITHOUT.get(change, EVERY):
                cells += [""] * (2 if task == "cartpole" else 1)
                continue
            columns = list(zip(*Parallel(-1)(delayed(outcome)(task, seed, change) for seed in seeds), strict=True))
            shown = zip(columns[: 2 if task == "cartpole" else 1], usual.setdefault(task, columns), strict=False)
            cells += [cell(*pair) for pair in shown]
        print("|", " | ".join([f"`{change}`" if change else "the whole recipe", *cells]), "|", flush=True)


if __name__ == "__main__":
    typer.run(main)
