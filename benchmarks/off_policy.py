"""Real steps until a return is reached: recipe `mbpo`, the same agent with no model, and Stable-Baselines3's SAC."""

import statistics
import time
from dataclasses import replace
from typing import Annotated, NamedTuple

import torch
import typer
from joblib import Parallel, delayed

from core.run import Run
from core.spec import Spec
from core.storage import encode
from core.tasks import load_task
from core.training import train

PEER = "SB3 SAC"


class Goal(NamedTuple):
    mean: float
    episodes: int  # that are averaged
    seeds: int
    most_steps: int  # of ours. The peer has 60,000.


GOALS = {
    "LunarLander-v3": Goal(200, 20, 5, 45_000),
    "Pendulum-v1": Goal(-200, 10, 3, 6000),
    "InvertedDoublePendulum-v5": Goal(9100, 3, 3, 15_000),
    "Reacher-v5": Goal(-5, 20, 3, 20_000),
}


class Outcome(NamedTuple):
    reached: bool
    steps: int
    seconds: float  # of processor time
    note: str = ""


def measure(name: str, method: str, seed: int) -> Outcome:
    torch.set_num_threads(1)
    goal, task = GOALS[name], load_task(name)
    judge = replace(task, solve_return=goal.mean, solve_window=goal.episodes)
    if method == PEER:
        from benchmarks.peers import theirs

        settings = {"learning_rate": 1e-3} if name == "Pendulum-v1" else {}
        reached, _, steps, seconds = theirs(judge, ("SAC", 1, 60_000, settings), seed)
        return Outcome(reached, steps, seconds)
    run, began = Run(Spec.of(method, seed, task, {"stop_when_solved": False})), time.process_time()
    for _ in train(run):
        if judge.solved_by(run.returns) or run.tally.real_steps >= goal.most_steps:
            break
    seconds, recent = time.process_time() - began, statistics.fmean(run.returns[-goal.episodes :])
    note = f"recent return {recent:.4g}, file {len(encode(run)) / 1e6:.1f} MB"
    return Outcome(judge.solved_by(run.returns), run.tally.real_steps, seconds, note)


def main(tasks: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    for name in tasks or GOALS:
        for method in ["mbpo", "sac", *[PEER] * bool(load_task(name).action_bounds)]:
            found = Parallel(2)(delayed(measure)(name, method, seed) for seed in range(GOALS[name].seeds))
            steps = statistics.median(each.steps if each.reached else float("inf") for each in found)
            print(f"{name} {method}: median {steps:,} steps, {statistics.median(f.seconds for f in found):.0f} s")
            print(*(f"  {each}" for each in found), sep="\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
