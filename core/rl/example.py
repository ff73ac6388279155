"""Solve CartPole with the paper's method: a mean return of 195 over 50 episodes in a row, of at most 200 steps each.

This agent learns so quickly that planning adds little. Divide both of its rates by 7, and then compare with n=0.
"""

from statistics import fmean

import gymnasium
import numpy as np
import torch

from .config import Config
from .dyna import build
from .rollout import RealWorld

if __name__ == "__main__":
    torch.set_num_threads(1)  # the networks are tiny, and more threads would only wait for one another
    dyna = build(RealWorld(gymnasium.make("CartPole-v1"), time_limit=200), Config(), np.random.default_rng(0))
    returns: list[float] = []
    for phase in dyna.run():
        if phase.kind == "plan":
            print("             planned in imagination")
        if phase.kind == "act":
            returns.append(phase.arrays["real"].returns[0])
            recent = fmean(returns[-50:])
            print(f"episode {len(returns):3}  return {returns[-1]:3.0f}  mean of the last 50 {recent:5.1f}")
            if len(returns) >= 50 and recent >= 195:
                print(f"Solved in {len(returns)} real episodes.")
                break
            if len(returns) == 600:
                print("Not solved.")
                break
