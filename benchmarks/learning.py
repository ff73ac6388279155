"""How few real episodes recipe `fast` needs, on seeds that it was not tuned on."""

from statistics import median
from typing import Annotated

import numpy as np
import typer
from joblib import Parallel, delayed

from benchmarks.report import report
from core.analysis.checkpoint import Checkpoint
from core.run import Run
from core.spec import Spec
from core.training import trained

PHYSICS = ("length=1.0", "length=0.25", "masspole=0.5", "masscart=2", "gravity=20", "force_mag=5", "force_mag=20")
TASK_TARGETS = {"cartpole-500": 60, "pendulum": 15, "acrobot": 20, "mountaincar": 40}

NO_MODEL = "n=0,first_fit_updates=0,fit_updates=0,max_episodes=600"
CONTROLS = (("mountaincar", "explore_hold=0"), ("mountaincar", NO_MODEL), ("acrobot", NO_MODEL))


def measure(text: str) -> tuple[float, float, float]:
    """(episodes to solve, first full-length episode, the final policy's mean on 100 fresh episodes)."""
    run = trained(Run(Spec.parse(text)))
    limit = run.task.time_limit
    first = next((act.episode for act in run.acts if act.real.steps == limit), np.inf)
    final = Checkpoint.at(run, len(run.phases) - 1).fresh_episodes(100, limit).returns.mean()
    return run.solved_at or np.inf, first, float(final)


def over_seeds(template: str, seeds: int) -> list[list[float]]:
    rows = Parallel(-1)(delayed(measure)(template.format(seed)) for seed in range(seeds))
    return [list(column) for column in zip(*rows, strict=True)]


def report_median(what: str, needed: list[float], most: int | None) -> None:
    note = f"({sum(np.isfinite(needed))}/{len(needed)} solved, worst {max(needed):g})"
    report(what, median(needed), "episodes", most, note=note)


def main(parts: Annotated[list[str] | None, typer.Argument(help="cartpole, physics, tasks, controls")] = None) -> None:
    parts = parts or ["cartpole", "physics", "tasks", "controls"]
    if "cartpole" in parts:
        needed, first, final = over_seeds("cartpole,fast,{}", 100)
        report_median("cartpole: median to solve", needed, 53)
        report("cartpole: solved within 60", sum(count <= 60 for count in needed), "of 100", least=95)
        report("cartpole: median first full-length episode", median(first), "", 6)
        report("cartpole: final policy averages 195", sum(mean >= 195 for mean in final), "of 100", least=95)
    for change in PHYSICS if "physics" in parts else ():
        report_median(f"cartpole, {change}", over_seeds("cartpole,fast,{}," + change, 10)[0], 58)
    for task in TASK_TARGETS if "tasks" in parts else ():
        report_median(task, over_seeds(task + ",fast,{}", 10)[0], TASK_TARGETS[task])
    for task, change in CONTROLS if "controls" in parts else ():
        report_median(f"{task}, {change}", over_seeds(task + ",fast,{}," + change, 10)[0], None)


if __name__ == "__main__":
    typer.run(main)
