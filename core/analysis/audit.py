"""Did the agent learn from things that could have happened?"""

from dataclasses import dataclass

import numpy as np

from core.analysis.subject import Subject
from core.arrays import Floats
from core.episode import Episodes
from core.imagination import imagined_world
from core.phases import Plan
from core.rollout import World, replaying, rollout
from core.run import Run


@dataclass(frozen=True)
class Replay:
    """Imagined episodes, and what their starts and actions do in the real physics."""

    imagined: Episodes
    real: Episodes

    @property
    def unearned(self) -> Floats:
        """(N,): imagined reward collected after the real episode had ended."""
        after_the_end = np.arange(len(self.imagined.actions))[:, None] >= self.real.lengths
        return np.asarray((self.imagined.rewards * self.imagined.survival * after_the_end).sum(axis=0))

    @property
    def worst(self) -> int:
        """The episode with most unearned reward, or failing that the widest gap in return."""
        gap = np.abs(self.imagined.returns - self.real.returns)
        return int(np.lexsort((gap, np.abs(self.unearned)))[-1])


def replay(imagined: Episodes, truth: World) -> Replay:
    horizon = len(imagined.actions)
    real = rollout(truth, replaying(imagined.actions), imagined.states[0], horizon)
    # Past an imagined episode's end its actions are padding, so the real one stops there too.
    lengths = np.minimum(real.lengths, imagined.lengths)
    return Replay(imagined, Episodes(real.states, real.actions, real.rewards, real.terminal, lengths))


def both_returns(subject: Subject, starts: Floats, horizon: int, soft: bool) -> tuple[float, float]:
    """(imagined, true) mean return of one policy, with the same dice, from the same starts.

    Replayed actions topple an unstable system even under a good model. A policy that reacts does not,
    so a gap here is the model's fault.
    """
    policy = subject.agent.policy(np.random.default_rng(0), horizon, len(starts))
    imagined, true = (rollout(world, policy, starts, horizon, soft) for world in (subject.model, subject.truth))
    return float(imagined.returns.mean()), float(true.returns.mean())


def audit_round(run: Run, moment: int) -> tuple[float, float]:
    """`both_returns` for the policy that a planning round left, in the world that it planned in."""
    plan, stage, subject = run.phases[moment], run.stage_at(moment), Subject.at(run, moment)
    assert isinstance(plan, Plan)
    world = imagined_world(run.model_at(moment), run.task, stage)
    horizon = stage.settings.horizon or run.task.time_limit
    planner = Subject(run.task, subject.agent, world, subject.truth)
    return both_returns(planner, plan.sample.states[0], horizon, stage.settings.soft_endings)


def imagined_rounds(run: Run) -> list[int]:
    """The moments of planning rounds, leaving out those that replayed real episodes."""
    return [moment for moment in run.moments(Plan) if not run.stage_at(moment).settings.replay]
