"""What the latent numbers have come to mean, judged by the true state, which the learner never saw."""

from dataclasses import dataclass

import numpy as np

from ...rl.rollout import Array, rollout
from ...run import Run
from ...tasks.environment import real_world
from ...tasks.task import Task
from ...worlds import replaying
from ..remember import per_run, thinned
from .latent_run import Latent

FIRST_EPISODES, LATER_EPISODES, STEPS_OF_EACH = 8, 8, 40  # the first, which go badly, see the widest range


@dataclass(frozen=True)
class Discovery:
    truth: Task  # the one that the frames were drawn from
    states: Array  # its states (B, S)
    latents: Array  # (B, latent numbers)

    @staticmethod
    def at(run: Run, moment: int) -> Discovery | None:
        """From the real episodes so far. None where the true state is not known."""
        played = list(range(run.phases[moment].episode))
        episodes = played[:FIRST_EPISODES] + thinned(played[FIRST_EPISODES:], LATER_EPISODES)
        if not (run.task.source and episodes):
            return None
        rows = {at: np.unique(np.linspace(0, run.lengths[at], STEPS_OF_EACH).astype(int)) for at in episodes}
        states = np.concatenate([_true_states(run, at)[steps] for at, steps in rows.items()])
        frames = np.concatenate([run.acts[at].real.states[steps, 0] for at, steps in rows.items()])
        return Discovery(run.task.source, states, Latent.at(run, moment).encoder(frames))

    @property
    def visible(self) -> list[int]:
        """The variables that one frame can show. Each is followed by its velocity."""
        return list(range(0, len(self.truth.variables), 2))

    @property
    def errors(self) -> Array:
        """For each true variable, the median error of the best linear formula of the latent numbers."""
        inputs = np.column_stack([self.latents, np.ones(len(self.latents))])
        read_off = inputs @ np.linalg.lstsq(inputs, self.states, rcond=None)[0]
        return np.asarray(np.median(np.abs(self.truth.error(read_off, self.states)), axis=0))

    def closest(self, variable: int) -> tuple[int, float]:
        """The latent number that is most correlated with a true variable, and the size of that correlation."""
        columns = np.column_stack([self.latents, self.truth.read(self.states)[:, variable]])
        centred = columns - columns.mean(axis=0)
        units = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
        sizes = np.abs(units[:, :-1].T @ units[:, -1])
        return int(sizes.argmax()), float(sizes.max())


@per_run
def _true_states(run: Run, index: int) -> Array:
    """A recorded episode, played again behind the camera."""
    act = run.acts[index]
    assert run.task.source
    world = real_world(run.task.source, run.spec.stage(act.episode).physics)
    played = rollout(world, replaying(act.real.actions), world.reset(act.seeds.get("reset", 0)), act.real.steps)
    padded: Array = np.pad(played.states[:, 0], ((0, act.real.steps - played.steps), (0, 0)), "edge")
    return padded
