"""Lowering the agent's learning rates as data arrives.

Large steps learn quickly from a few episodes, but keep a good policy jumping about. So the rates fall as one over
the square root of the amount of data, which is the usual schedule for noisy gradients (Kingma and Ba, 2015).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..dyna import Dyna, Phase
from .effort import improvable_steps
from .loops import Loop


@dataclass
class Settling:
    loop: Loop
    after: int  # improvable steps, up to which the rates are those of the settings
    groups: list[dict[str, Any]]  # the optimiser's parameter groups: the actor's and the critic's

    def __call__(self, dyna: Dyna, episode: int) -> Iterator[Phase]:
        phases, config = self.loop(dyna, episode), dyna.config
        yield next(phases)  # the real episode, which counts too
        share = min(self.after / max(improvable_steps(dyna.buffer.transitions.rewards), 1), 1) ** 0.5
        for group, rate in zip(self.groups, (config.actor_rate, config.critic_rate), strict=True):
            group["lr"] = share * rate
        yield from phases
