"""A control for planning: the same number of extra updates, on remembered real episodes, with no model.

Earlier policies played those episodes, so their advantages are corrected by V-trace.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import torch

from ..a2c import A2C, Agent
from ..dyna import Dyna, Phase
from ..rollout import Array, Episodes
from .batches import side_by_side
from .loops import Loop
from .v_trace import v_trace


@torch.no_grad()
def log_probabilities(agent: Agent, episodes: Episodes) -> Array:
    return agent.policy(episodes.states[:-1]).log_prob(torch.from_numpy(episodes.actions)).numpy()


@dataclass
class Replaying:
    loop: Loop
    a2c: A2C
    together: int  # episodes that share one update
    behaviour: dict[int, Array] = field(default_factory=dict)  # by episode: its actions' log probabilities, as played

    def __call__(self, dyna: Dyna, episode: int) -> Iterator[Phase]:
        for phase in self.loop(replace(dyna, imagine=lambda *_: iter(())), episode):
            if phase.kind == "act" and "explored" not in phase.measures:
                phase.arrays["behaviour"] = log_probabilities(self.a2c.agent, phase.arrays["real"])
                self.behaviour[episode] = phase.arrays["behaviour"]
            if phase.kind != "plan":
                yield phase
            elif self.behaviour:
                yield self.replay(dyna, dyna.rng(episode, 4))

    def replay(self, dyna: Dyna, rng: np.random.Generator) -> Phase:
        chosen, played = rng.choice(list(self.behaviour), dyna.config.n), dyna.buffer.episodes
        batches = np.split(chosen, range(self.together, len(chosen), self.together))
        for numbers in batches:
            episodes = side_by_side([played[number - 1] for number in numbers])
            log_ratios = log_probabilities(self.a2c.agent, episodes)
            for column, number in enumerate(numbers.tolist()):
                log_ratios[: len(self.behaviour[number]), column] -= self.behaviour[number][:, 0]
            corrected = replace(self.a2c, advantage=partial(v_trace, np.exp(log_ratios)))
            corrected.update(episodes)

        replayed = [played[number - 1] for number in chosen]
        measures = {
            "agent_updates": len(batches),
            "replayed_episodes": len(replayed),
            "replayed_steps": sum(real.steps for real in replayed),
            "mean_return": float(np.mean([real.returns[0] for real in replayed])),
        }
        sample = side_by_side(replayed[:: -(-len(replayed) // 16)])  # a few, for the screen
        return Phase("plan", [self.replay, corrected.update], ("agent",), {"sample": sample}, measures)
