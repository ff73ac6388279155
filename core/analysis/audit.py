"""Did the agent learn from things that could have happened?"""

from dataclasses import dataclass, replace

import numpy as np

from ..rl.extensions.soft_endings import hard_or_soft_rollout
from ..rl.rollout import Array, Choose, Episodes, rollout
from ..run import Run
from ..worlds import replaying
from .checkpoint import Checkpoint, fresh_seeds
from .remember import per_run

FRESH_EPISODES, PLANNED_EPISODES = 16, 2


@dataclass(frozen=True)
class Replay:
    """Imagined episodes, and what their starts and actions do in the real physics."""

    imagined: Episodes
    real: Episodes

    @property
    def unearned(self) -> Array:
        """(N,): imagined reward collected after the real episode had ended."""
        after_the_end = np.arange(len(self.imagined.actions))[:, None] >= self.real.lengths
        return np.asarray((self.imagined.rewards * self.imagined.weights * after_the_end).sum(axis=0))

    @property
    def worst(self) -> int:
        """The episode with most unearned reward, or failing that the widest gap in return."""
        gap = np.abs(self.imagined.returns - self.real.returns)
        return int(np.lexsort((gap, np.abs(self.unearned)))[-1])


@dataclass(frozen=True)
class Audit:
    """A policy and the model that it plans in, against reality.

    The model is judged alone, without the pessimism of `trust_margin`, so a perfect one always passes the audit.
    """

    checkpoint: Checkpoint
    horizon: int
    soft: bool
    sample: Episodes | None  # what the agent trained on; without it, episodes start from fresh resets

    @staticmethod
    def at(run: Run, moment: int) -> Audit:
        phase, settings = run.phases[moment], run.stage_at(moment).settings
        checkpoint = Checkpoint.at(run, moment)
        if checkpoint.planner:
            return Audit(checkpoint, checkpoint.planner.lookahead, True, None)
        planned = phase if phase.kind == "plan" and not settings.replay else None
        # A round's own start states can be used only if the real environment's state can be set.
        sample = planned.sample if planned and not checkpoint.reality.obstacle else None
        checkpoint = checkpoint.sampling(0).with_truths(settings.truths if planned else frozenset())
        return Audit(checkpoint, settings.horizon or run.task.time_limit, settings.soft_endings, sample)

    def both_worlds(self) -> tuple[Episodes, Episodes]:
        """(imagined, real) episodes of the policy, from the same starts and with the same random numbers.

        Replayed actions topple an unstable system even under a good model. A policy that reacts does not,
        so a gap here is the model's fault.
        """
        checkpoint = self.checkpoint
        fresh = PLANNED_EPISODES if checkpoint.planner else FRESH_EPISODES
        count = len(self.sample.lengths) if self.sample else fresh
        choose = checkpoint.chooser(0, self.horizon, count)
        real = self._in_reality(choose, count, self.horizon)
        return hard_or_soft_rollout(checkpoint.model, choose, real.states[0], self.horizon, self.soft), real

    def returns(self) -> tuple[float, float]:
        imagined, real = self.both_worlds()
        return float(imagined.returns.mean()), float(real.returns.mean())

    def replay(self) -> Replay:
        imagined = self.sample or self.both_worlds()[0]
        real = self._in_reality(replaying(imagined.actions), len(imagined.lengths), len(imagined.actions))
        # Past an imagined episode's end its actions are padding, so the real one stops there too.
        return Replay(imagined, replace(real, lengths=np.minimum(real.lengths, imagined.lengths)))

    def _in_reality(self, choose: Choose, count: int, horizon: int) -> Episodes:
        reality = self.checkpoint.reality
        if self.sample:
            return rollout(reality.truth, choose, self.sample.states[0], horizon)
        return reality.play(choose, fresh_seeds(count), horizon)


@per_run
def audited(run: Run, moment: int) -> tuple[float, float]:
    """The policy's mean (imagined, true) return."""
    return Audit.at(run, moment).returns()


def imagined_rounds(run: Run) -> list[int]:
    """The moments of planning rounds, leaving out those that replayed real episodes or trained no actor that acts."""
    return [
        moment for moment in run.moments("plan") if not ((used := run.stage_at(moment).settings).replay or used.planner)
    ]
