"""Time to solve, beside Stable-Baselines3 with RL Zoo settings: same criterion, one thread each."""

import statistics
import time
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import gymnasium
import stable_baselines3 as sb3
import torch
import typer
from joblib import Parallel, delayed
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env

from benchmarks.peers_pixels import SmallCNN, stacked_frames
from core.recipes import usual_recipe
from core.run import Run
from core.spec import Spec
from core.tasks import load_task
from core.tasks.task import Task
from core.training import train

WIDE, CNN = {"net_arch": [256, 256]}, {"features_extractor_class": SmallCNN}

# (algorithm, parallel environments, step budget, settings). The budget sets the pace of their schedules.
Peer = tuple[str, int, int, dict[str, Any]]
PPO: Peer = ("PPO", 8, 100_000, {
    "n_steps": 32, "batch_size": 256, "gae_lambda": 0.8, "gamma": 0.98, "n_epochs": 20, "ent_coef": 0.0,
    "learning_rate": lambda left: left * 1e-3, "clip_range": lambda left: left * 0.2,
})  # fmt: skip
PEERS: dict[str, list[Peer]] = {
    "cartpole": [("A2C", 8, 500_000, {"ent_coef": 0.0}), PPO],
    "cartpole-500": [PPO],
    "cartpole-pixels": [
        ("PPO", 8, 100_000, PPO[3] | {"policy_kwargs": CNN}),
        ("DQN", 1, 60_000, {
            "learning_rate": 2.3e-3, "batch_size": 64, "buffer_size": 60_000, "learning_starts": 1000, "gamma": 0.99,
            "target_update_interval": 10, "train_freq": 256, "gradient_steps": 128, "exploration_fraction": 0.16,
            "exploration_final_eps": 0.04, "policy_kwargs": CNN,
        }),
    ],
    "Pendulum-v1": [("SAC", 1, 20_000, {"learning_rate": 1e-3})],
    "acrobot": [("DQN", 1, 100_000, {
        "learning_rate": 6.3e-4, "batch_size": 128, "buffer_size": 50_000, "learning_starts": 0, "gamma": 0.99,
        "target_update_interval": 250, "train_freq": 4, "gradient_steps": -1, "exploration_fraction": 0.12,
        "exploration_final_eps": 0.1, "policy_kwargs": WIDE,
    })],
    "mountaincar": [("DQN", 1, 120_000, {
        "learning_rate": 4e-3, "batch_size": 128, "buffer_size": 10_000, "learning_starts": 1000, "gamma": 0.98,
        "target_update_interval": 600, "train_freq": 16, "gradient_steps": 8, "exploration_fraction": 0.2,
        "exploration_final_eps": 0.07, "policy_kwargs": WIDE,
    })],
    "LunarLander-v3": [
        ("PPO", 16, 1_000_000, {
            "n_steps": 1024, "batch_size": 64, "gae_lambda": 0.98, "gamma": 0.999, "n_epochs": 4, "ent_coef": 0.01,
        }),
        ("DQN", 1, 100_000, {
            "learning_rate": 6.3e-4, "batch_size": 128, "buffer_size": 50_000, "learning_starts": 0, "gamma": 0.99,
            "target_update_interval": 250, "train_freq": 4, "gradient_steps": -1, "exploration_fraction": 0.12,
            "exploration_final_eps": 0.1, "policy_kwargs": WIDE,
        }),
    ],
}  # fmt: skip
MOST_STEPS = {"fast": 60_000, "DQN": 120_000, "PPO": 200_000}  # then a run counts as failed

Result = tuple[bool, int, int, float]  # solved, real episodes, real steps, seconds of processor time


class StopWhenSolved(BaseCallback):  # type: ignore[misc]  # CI checks this file without the package
    def __init__(self, task: Task, most_steps: float) -> None:
        super().__init__()
        self.task, self.most_steps, self.solved = task, most_steps, False
        self.returns: list[float] = []

    def _on_step(self) -> bool:
        for info in self.locals["infos"]:
            if "episode" in info and not self.solved:
                self.returns.append(info["episode"]["r"])
                self.solved = self.task.solved_by(self.returns)
        return not self.solved and self.num_timesteps < self.most_steps


def theirs(task: Task, peer: Peer, seed: int) -> Result:
    name, environments, budget, settings = peer
    plain = partial(gymnasium.make, str(task.gym_id), max_episode_steps=task.time_limit)
    make, policy = (partial(stacked_frames, task), "CnnPolicy") if task.channels else (plain, "MlpPolicy")
    algorithm = getattr(sb3, name)(policy, make_vec_env(make, environments, seed), seed=seed, device="cpu", **settings)
    watcher, began = StopWhenSolved(task, MOST_STEPS.get(name, budget)), time.process_time()
    algorithm.learn(budget, callback=watcher)
    return watcher.solved, len(watcher.returns), watcher.num_timesteps, time.process_time() - began


def ours(task: Task, judge: Task, seed: int) -> Result:
    """`judge` has the solve rule, which `task` may lack."""
    run, began = Run(Spec.of(usual_recipe(task, "fast"), seed, task)), time.process_time()
    for _ in train(run):
        if judge.solved_by(run.returns) or run.tally.real_steps > MOST_STEPS["fast"]:
            break
    return judge.solved_by(run.returns), len(run.returns), run.tally.real_steps, time.process_time() - began


def in_turn(name: str, seed: int) -> dict[str, Result]:
    """All in one process, one after another, so that a slow minute slows everyone."""
    torch.set_num_threads(1)
    task = replace(load_task(name), solve_window=20) if name == "LunarLander-v3" else load_task(name)
    results = {f"SB3 {peer[0]}": theirs(task, peer, seed) for peer in PEERS[name]}
    results[usual_recipe(task, "fast")] = ours(task, task, seed)
    if name == "cartpole":
        results["fast, no threshold"] = ours(replace(task, name="unjudged", solve_return=None), task, seed)
    return results


def main(tasks: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    for name in tasks or PEERS:
        task = load_task(name)
        seeds = 20 if name == "cartpole" else 3
        rounds = Parallel(2)(delayed(in_turn)(name, seed) for seed in range(seeds))
        results = {method: [found[method] for found in rounds] for method in rounds[0]}
        seconds = {method: statistics.median(row[3] for row in rows) for method, rows in results.items()}
        solving = {method for method, rows in results.items() if 2 * sum(row[0] for row in rows) > seeds}
        best = min((seconds[method] for method in solving if method.startswith("SB3")), default=0)
        for method, rows in results.items():
            verdict = (
                f"{best / seconds[method]:.1f} times as fast as the best peer" if best and method in solving else ""
            )
            print(
                f"{task.name:15}{method:20}solved {sum(row[0] for row in rows)}/{seeds}"
                f"{statistics.median(row[1] for row in rows):7.0f} episodes"
                f"{statistics.median(row[2] for row in rows):8.0f} steps{seconds[method]:7.2f} s  {verdict}",
                flush=True,
            )


if __name__ == "__main__":
    typer.run(main)
