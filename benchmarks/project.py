"""Stable-Baselines3's PPO, trained only in a run's learned model and then tried in reality.

With the argument `logs`, it remakes the monitor.csv files that the manual uses as a baseline.
"""

import statistics
import sys
from typing import Any

import torch
from gymnasium.wrappers import TimeLimit
from joblib import Parallel, delayed
from stable_baselines3 import PPO
from stable_baselines3.common.monitor import Monitor

from dreampole import Run, Spec, evaluate, trained
from examples.slope import Slope
from visualizer.paths import ROOT

SEEDS, REAL_EPISODES, IMAGINED_STEPS = range(5), 10, 30_000


def tried(env: Any, steps: int, seed: int, real: Any) -> float:
    agent = PPO("MlpPolicy", env, n_steps=min(steps, 1024) // 64 * 64, seed=seed, device="cpu").learn(steps)
    return evaluate(lambda observation: agent.predict(observation, deterministic=True)[0], real).mean


def measure(task: Any, seed: int) -> tuple[float, float, float]:
    torch.set_num_threads(1)
    run = trained(Run(Spec.of("fast", seed, task, {"max_episodes": REAL_EPISODES})))
    steps, real = run.tally.real_steps, run.real_env()
    return steps, tried(run.imagined_env(), IMAGINED_STEPS, seed, real), tried(run.real_env(), steps, seed, real)


def write_logs() -> None:
    for seed in SEEDS:
        env = Monitor(TimeLimit(Slope(), 60), str(ROOT / f"examples/ppo-logs/seed{seed}"))
        PPO("MlpPolicy", env, n_steps=120, batch_size=60, learning_rate=3e-3, seed=seed, device="cpu").learn(1200)
        env.close()


def main() -> None:
    for task in ("cartpole", Slope):
        found = Parallel(2)(delayed(measure)(task, seed) for seed in SEEDS)
        titles = "real steps", "real return of PPO trained in the model", "of PPO trained on that many real steps"
        for title, values in zip(titles, zip(*found, strict=True), strict=True):
            print(f"{task}: {title}: median {statistics.median(values):.4g} of", *(f"{value:.4g}" for value in values))


if __name__ == "__main__":
    write_logs() if sys.argv[1:] == ["logs"] else main()
