"""Recipe `mpc`, on seeds that it was not tuned on, and one decision beside mbrl-lib's CEM.

mbrl-lib pins old packages, so it is not in our extras. For the part `decision`:

    pip install --no-deps mbrl && pip install hydra-core termcolor tqdm matplotlib imageio
"""

from statistics import median
from time import perf_counter
from typing import Annotated

import numpy as np
import torch
import typer
from joblib import Parallel, delayed

from benchmarks.report import report
from core.algorithms.recorded import agent_at, model_at
from core.algorithms.speed import one_thread
from core.run import Run
from core.spec import Spec
from core.tasks.environment import make
from core.training import train, trained

SEEDS = range(10)
WIDTH, HORIZON, ROUNDS = 64, 15, 3


def pendulum(seed: int) -> tuple[float, float]:
    run = trained(Run(Spec.of("mpc", seed, "Pendulum-v1", {"max_episodes": 25})))
    return run.solved_at or np.inf, run.tally.seconds


def first_goal(seed: int) -> float:
    run = Run(Spec.of("mpc", seed, "mountaincar", {"max_episodes": 10}))
    return next((len(run.acts) for _ in train(run) if run.acts and run.acts[-1].real.terminal.any()), np.inf)


def steps_before_a_full_episode(recipe: str, seed: int) -> float:
    run = Run(Spec.of(recipe, seed, settings={"max_episodes": 20}))
    return next((run.tally.real_steps - 200 for _ in train(run) if run.acts and run.acts[-1].real.steps == 200), np.inf)


def decision(candidates: int, members: int) -> None:
    """Every member imagines every candidate on both sides: for them, as one particle for each member."""
    from mbrl import models, planning

    sizes = {"candidates": candidates, "ensemble": members, "model_width": WIDTH, "lookahead": HORIZON}
    run = trained(Run(Spec.of("mpc", 0, "Pendulum-v1", sizes | {"cem_rounds": ROUNDS, "hold": 1, "max_episodes": 2})))
    state = run.acts[0].real.states[0, 0]
    ours = model_at(run, 3).controller(run.stage_at(3).settings, agent_at(run, 3).values)

    network = models.GaussianMLP(
        4, 4, "cpu", num_layers=2, ensemble_size=members, hid_size=WIDTH, deterministic=True,
        propagation_method="random_model",
    )  # fmt: skip
    model = models.OneDTransitionRewardModel(network, normalize=True, learned_rewards=True)
    world = models.ModelEnv(make("Pendulum-v1"), model, lambda _, states: torch.zeros(len(states), 1, dtype=torch.bool))
    bounds = [[-2.0]] * HORIZON, [[2.0]] * HORIZON
    cem = planning.CEMOptimizer(ROUNDS, 1 / 8, candidates, *bounds, alpha=0.1, device="cpu")

    times: dict[str, list[float]] = {"ours": [], "theirs": []}
    with one_thread():
        for step in range(100):  # taking turns
            began = perf_counter()
            ours.decide(state, 0, step)
            times["ours"].append(perf_counter() - began)
            began = perf_counter()
            cem.optimize(lambda plans: world.evaluate_action_sequences(plans, state, members), torch.zeros(HORIZON, 1))
            times["theirs"].append(perf_counter() - began)
    own, peer = (1000 * median(found) for found in times.values())
    report(
        f"one decision, {candidates} plans, {members} members", own / peer, "x", 0.5, note=f"({own:.1f}, {peer:.1f} ms)"
    )


def main(parts: Annotated[list[str] | None, typer.Argument(help="learning, decision")] = None) -> None:
    if "decision" in (parts or []):
        decision(64, 3)
        decision(256, 5)
    if "learning" in (parts or ["learning"]):
        episodes, seconds = zip(*Parallel(-1)(delayed(pendulum)(seed) for seed in SEEDS), strict=True)
        report("Pendulum-v1: episodes to solve", median(episodes), "", 11, note=str(sorted(episodes)))
        report("Pendulum-v1: seconds to solve", median(seconds), "s", 15)
        goals = Parallel(-1)(delayed(first_goal)(seed) for seed in SEEDS)
        report("mountaincar: first episode at the goal", median(goals), "", 3, note=str(sorted(goals)))
        for recipe in ("mpc", "fast"):
            steps = Parallel(-1)(delayed(steps_before_a_full_episode)(recipe, seed) for seed in SEEDS)
            report(f"cartpole, {recipe}: steps before a full episode", median(steps), "", 100, note=str(sorted(steps)))


if __name__ == "__main__":
    typer.run(main)
