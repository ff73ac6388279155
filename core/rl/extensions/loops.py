"""Wrapping a whole iteration of the loop.

`Dyna.iterate` does its work only as its phases are asked for. So a wrapper can leave out the later phases by not asking
for them, and can swap a part for one episode by passing on a copy of the `Dyna` that has another.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..buffer import ReplayBuffer
from ..rollout import Episodes

if TYPE_CHECKING:
    from ..dyna import Dyna, Phase

Loop = Callable[["Dyna", int], Iterator["Phase"]]  # `Dyna.iterate`, or a wrapper of it


@dataclass
class ImaginedOnly:
    """An agent's trainer that passes over the latest real episode."""

    trainer: Any
    buffer: ReplayBuffer

    def update(self, episodes: Episodes) -> None:
        if episodes is not self.buffer.episodes[-1]:
            self.trainer.update(episodes)


def acting_with(policy: Any, loop: Loop, dyna: Dyna, episode: int) -> Iterator[Phase]:
    """One iteration in which another policy plays the real episode. Its `measures` join those of the acting phase.

    A2C's gradient is right only for actions that its own actor drew, so it does not learn from this episode.
    """
    swapped = replace(dyna, policy=policy, agent_trainer=ImaginedOnly(dyna.agent_trainer, dyna.buffer))
    for phase in loop(swapped, episode):
        if phase.kind == "act":
            phase.measures |= policy.measures
        if phase.kind == "learn":
            phase = replace(phase, functions=[], trained=(), measures={})
            swapped.policy, swapped.agent_trainer = dyna.policy, dyna.agent_trainer
        yield phase
