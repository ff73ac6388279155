"""A planner is slow, so a view plays its episode a few decisions at a time."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from ..rl.extensions.batches import first_steps
from ..rl.rollout import Array, Choose, Episodes


@dataclass(kw_only=True)
class InInstalments:
    """For a planner that caches its decisions, and counts the steps that it imagines for new ones."""

    measures: Counter[str] = field(default_factory=Counter)
    patience: float = math.inf  # from this step on, `play` stops after `affordable` new decisions
    unfinished: bool = field(default=False, init=False)  # whether `play` has stopped an episode early

    @property
    def affordable(self) -> int:
        """Decisions that one view may wait for."""
        raise NotImplementedError

    def has_finished(self, _played: Episodes) -> bool:
        return not self.unfinished

    def play(self, episode: Callable[[Choose], Episodes], choose: Choose) -> Episodes:
        """`episode(choose)`, or as much of it as a view may wait for.

        Cached decisions cost nothing, so each call reaches further than the one before.
        """
        taken: list[Array] = []
        allowed = self.affordable

        def while_affordable(t: int, going: Array, states: Array) -> Array:
            nonlocal allowed
            if allowed > 0 or t <= self.patience:
                before = self.measures["imagined_steps"]
                taken.append(choose(t, going, states))
                allowed -= self.measures["imagined_steps"] > before
            return taken[-1][: len(states)]  # A rollout cannot be left midway, so it runs out and is then cut.

        played = episode(while_affordable)
        self.unfinished |= len(played.actions) > len(taken)
        return first_steps(played, len(taken))

    def follow(self, recorded: Episodes, choose: Choose) -> Episodes:
        """As much of a recorded episode as the decisions have been worked out for."""

        def along(deciding: Choose) -> Episodes:
            for t, states in enumerate(recorded.states[:-1]):
                deciding(t, recorded.lengths * 0, states)
            return recorded

        return self.play(along, choose)
