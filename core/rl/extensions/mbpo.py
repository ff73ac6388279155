"""Model-based policy optimisation (MBPO; Janner et al., 2019).

There are two buffers. The replay buffer keeps every real transition. The model buffer holds short imagined rollouts
that branch from real states. An off-policy agent learns from batches that mix the two, so the imagined transitions
fill the gaps between the real ones, and the real ones hold the agent to the truth where the model is poor.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from ..buffer import Transitions
from ..dyna import Dyna, Phase
from ..rollout import Array, Episodes, World, rollout
from .disagreement import disagreement
from .multi_step import multi_step
from .sac import SAC

REFIT_AFTER = 1.1  # the model is fitted again once the replay buffer has grown by this factor
FITS_PER_STEP = 4  # a small buffer gets at most this many updates of the model for each of its transitions
TRUSTED_SHARE, MOST_RISK = 0.8, 0.02
PLENTY, MOST_EXTRA = 10_000, 5  # with fewer real steps than that, each gets up to this many times the usual updates
BATCH_SIZE = 128


@dataclass
class MBPO:
    """Takes the place of `Dyna.iterate`. With n = 0 it fits no model, and is plain SAC."""

    sac: SAC
    sampling: Callable[[np.random.Generator], World]  # a world in which a random member predicts each step
    outputs: Callable[[Array, Array], Array]  # of all the members, for some states and actions
    horizon: int  # the most steps in a rollout
    return_steps: int
    real_share: float  # of each batch
    updates_per_step: float

    def __call__(self, dyna: Dyna, episode: int) -> Iterator[Phase]:
        yield dyna.act(episode)
        imagined = []
        if dyna.config.n and episode > dyna.config.k:
            yield from self.fit(dyna, episode)
            branches = self.branch(dyna, dyna.rng(episode, 4))
            imagined = [trusted := self.trusted(branches)]
            functions: list[Callable[..., object]] = [self.branch, self.trusted]
            yield Phase("branch", functions, arrays={"branches": branches}, measures={"kept": trusted.steps})
        yield self.learn(dyna.buffer.episodes, imagined, dyna.rng(episode, 2))

    def fit(self, dyna: Dyna, episode: int) -> Iterator[Phase]:
        lengths = [real.steps for real in dyna.buffer.episodes]
        if sum(lengths) >= REFIT_AFTER * sum(lengths[: max(dyna.fitted_episodes, default=0)]):
            config = copy(dyna.config)
            vars(config).update(fit_updates=min(config.fit_updates, FITS_PER_STEP * sum(lengths)))
            yield from replace(dyna, config=config).fit(episode)

    def branch(self, dyna: Dyna, rng: np.random.Generator) -> Episodes:
        """n short rollouts of the present policy, each from a remembered state. They replace the model buffer."""
        states, count = dyna.buffer.transitions.states, dyna.config.n
        starts = states[rng.integers(len(states), size=count)]
        return rollout(self.sampling(rng), dyna.policy.chooser(rng, self.horizon, count), starts, self.horizon)

    def trusted(self, branches: Episodes) -> Episodes:
        """Each rollout, up to its first doubtful step (Pan et al., 2020). The real transitions cover those.

        A step is doubtful if it is among those where the members disagree most, or if it might end the episode.
        Endings are rare and their rewards are large, so they are what a model gets most wrong.
        """
        steps, doubtful = Transitions.of(branches), ~branches.taken
        doubt = disagreement(self.outputs(steps.states, steps.actions), steps.states.shape[1]).mean(axis=1)
        doubtful[branches.taken] = (doubt > np.quantile(doubt, TRUSTED_SHARE)) | (steps.terminal > MOST_RISK)
        return replace(branches, lengths=(doubtful.cumsum(axis=0) == 0).sum(axis=0))

    def learn(self, real: Sequence[Episodes], imagined: Sequence[Episodes], rng: np.random.Generator) -> Phase:
        tables = [multi_step(episodes, self.return_steps, self.sac.discount) for episodes in (*real, *imagined)]
        both = Transitions._make(np.concatenate(column) for column in zip(*tables, strict=True))
        real_steps = sum(episode.steps for episode in real)
        self.sac.measure(real)

        updates = np.ceil(self.updates_per_step * real[-1].steps * np.clip(PLENTY / real_steps, 1, MOST_EXTRA))
        batches = mixed_batches(rng, real_steps, len(both.states), self.real_share, int(updates))
        losses = [self.sac.update(both.rows(rows), number, rng) for number, rows in enumerate(batches)]
        arrays = {"q_losses": np.array(losses), "batch": batches[-1]}
        return Phase(
            "mix", [self.learn, mixed_batches, self.sac.update], ("agent",), arrays, {"agent_updates": len(losses)}
        )


def mixed_batches(rng: np.random.Generator, real_rows: int, rows: int, real_share: float, count: int) -> Array:
    """Row numbers (count, batch size), for a table in which the real transitions come before the imagined ones."""
    if rows == real_rows:
        return rng.integers(rows, size=(count, BATCH_SIZE))
    real = rng.integers(real_rows, size=(count, round(real_share * BATCH_SIZE)))
    return np.hstack([real, rng.integers(real_rows, rows, (count, BATCH_SIZE - real.shape[1]))])
