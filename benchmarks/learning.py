"""How few real episodes recipe `fast` needs, with one set of settings, on seeds that it was not tuned on."""

from statistics import fmean, median
from typing import Annotated

import numpy as np
import typer
from joblib import Parallel, delayed

from benchmarks.report import report
from core.analysis.checkpoint import Checkpoint
from core.run import Run
from core.spec import Spec, assignments, words
from core.tasks import load_task
from core.training import trained

REWORDED = {"Cents": 55, "Millimetres": 55, "Orbit": 55, "Square": 55, "Named": 55, "Barto": 55}
# task: (target for the median, when to give up)
TASKS = {
    **{f"benchmarks.reworded:{name}-v0": (target, 100) for name, target in REWORDED.items()},
    "cartpole-500": (55, 100),
    "pendulum": (16, 40),
    "acrobot": (20, 40),
    "mountaincar": (22, 40),
    "Pendulum-v1": (18, 40),
}
# No setting was chosen on these. Each gets this many real episodes.
UNTUNED = {
    "MountainCarContinuous-v0": 20,
    "InvertedPendulum-v5": 30,
    "InvertedDoublePendulum-v5": 60,
    "Reacher-v5": 60,
    "Swimmer-v5": 20,
    "Hopper-v5": 40,
    "FrozenLake-v1": 100,
    "CliffWalking-v1": 20,
}
PARTS = ("cartpole", "tasks", "untuned")


def spec_of(name: str, seed: int, changes: str) -> Spec:
    task = load_task(name)
    return Spec.of("fast", seed, task, assignments(task, words(changes)))


def measure(name: str, seed: int, changes: str) -> tuple[float, float, float]:
    """(episodes to solve, first full-length episode, the final policy's mean on 100 fresh episodes of CartPole)."""
    run = trained(Run(spec_of(name, seed, changes)))
    limit = run.task.time_limit
    first = next((act.episode for act in run.acts if act.real.steps == limit), np.inf)
    last = Checkpoint.at(run, len(run.phases) - 1) if name == "cartpole" else None
    return run.solved_at or np.inf, first, float(last.fresh_episodes(100, limit).returns.mean()) if last else np.nan


def over_seeds(name: str, seeds: int, changes: str) -> list[list[float]]:
    rows = Parallel(-1)(delayed(measure)(name, seed, changes) for seed in range(seeds))
    return [list(column) for column in zip(*rows, strict=True)]


def report_median(what: str, needed: list[float], most: int | None) -> None:
    note = f"({sum(np.isfinite(needed))}/{len(needed)} solved, worst {max(needed):g})"
    report(what, median(needed), "episodes", most, note=note)


def returns_of(name: str, seed: int, episodes: int) -> list[float]:
    return trained(Run(spec_of(name, seed, f"max_episodes={episodes}"))).returns


def main(parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None) -> None:
    parts = parts or list(PARTS)
    if "cartpole" in parts:
        needed, first, final = over_seeds("cartpole", 100, "max_episodes=100")
        report_median("cartpole: median to solve", needed, 53)
        report("cartpole: solved within 60", sum(count <= 60 for count in needed), "of 100", least=95)
        report("cartpole: median first full-length episode", median(first), "", 6)
        report("cartpole: final policy averages 195", sum(mean >= 195 for mean in final), "of 100", least=95)
    for name, (target, most) in TASKS.items() if "tasks" in parts else ():
        report_median(name.rpartition(":")[2], over_seeds(name, 20, f"max_episodes={most}")[0], target)
    for name, episodes in UNTUNED.items() if "untuned" in parts else ():
        runs = Parallel(-1)(delayed(returns_of)(name, seed, episodes) for seed in range(3))
        began, ended = (
            ", ".join(f"{fmean(returns[at]):.4g}" for returns in runs) for at in (slice(1), slice(-10, None))
        )
        print(
            f"{name:27}first {began}; last ten of {episodes}: {ended}; line {load_task(name).solve_return}", flush=True
        )


if __name__ == "__main__":
    typer.run(main)
