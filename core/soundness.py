"""Checks that phases read from a file could have come from the loop, so that screens can trust them."""

import numpy as np

from core.agent import Agent
from core.episode import Episodes
from core.errors import InputError
from core.phases import Act, Fit, Phase, Plan, Start
from core.run import Run, arrays_of
from core.world_model import WorldModel

FOLLOWS: dict[str, set[str | None]] = {
    "start": {None},
    "act": {"start", "learn", "fit", "plan"},
    "learn": {"act"},
    "fit": {"learn"},
    "plan": {"learn", "fit"},
}
DTYPES = {"model": np.float16, "actions": np.int8, "lengths": np.int32}  # all others are float32
ABSURD = 1e15


def largest(array: np.ndarray) -> float:
    """The largest magnitude, or not a number."""
    if array.dtype == np.float16:  # NumPy compares halves slowly, and without a sign their bits sort as they do
        return float((array.view(np.uint16) & 0x7FFF).max().view(np.float16))
    return float(np.abs(array).max())


class Inspector:
    def __init__(self, run: Run) -> None:
        self._run = run
        task, settings = run.task, run.spec.stages[0].settings
        bounds = np.zeros((2, task.state_size), np.float32)
        model = WorldModel(task, settings)
        self._shapes = {
            "bounds": bounds.shape,
            "agent": Agent(task, settings, bounds).snapshot().shape,
            "model": model.network.weights.shape,
            "scales": model.scales.shape,
        }

    def check(self, phase: Phase) -> None:
        """Refuse `phase` unless it can be appended to the run."""
        run = self._run
        previous = run.phases[-1].kind if run.phases else None
        in_order = previous in FOLLOWS[phase.kind] and phase.episode == len(run.acts) + isinstance(phase, Act)
        self._require(in_order, "is out of order")

        for name, array in arrays_of(phase).items():
            if array.dtype != DTYPES.get(name.rpartition(".")[2], np.float32):
                self._refuse(f"has {name} of the wrong type")
            if not array.size or array.shape != self._shapes.get(name, array.shape):
                self._refuse(f"has {name} of the wrong shape")
            if array.dtype.kind == "f" and not largest(array) < ABSURD:
                self._refuse(f"has numbers in {name} that are absurd or not finite")

        if isinstance(phase, Start | Fit):
            self._require((phase.scales[[1, 3]] > 1e-9).all(), "has a spread that is not positive")
        if isinstance(phase, Act):
            self._check_episodes(phase.real, most=1, longest=run.task.time_limit)
        if isinstance(phase, Fit):
            self._require(phase.losses.shape[1:] == (3,) and len(phase.losses) <= 5000, "has losses of the wrong shape")
            self._require(phase.example < run.tally.real_steps, "points outside the memory")
        if isinstance(phase, Plan):
            self._check_episodes(phase.sample, most=64, longest=max(run.task.time_limit, 500))

    def _check_episodes(self, episodes: Episodes, most: int, longest: int) -> None:
        task, shape = self._run.task, episodes.actions.shape
        self._require(
            len(shape) == 2
            and shape[0] <= longest
            and shape[1] <= most
            and episodes.states.shape == (shape[0] + 1, shape[1], task.state_size)
            and episodes.rewards.shape == episodes.terminal.shape == shape
            and episodes.lengths.shape == shape[1:]
            and episodes.lengths.min() >= 1
            and episodes.lengths.max() == shape[0],
            "has episodes of an impossible shape",
        )
        self._require(
            0 <= episodes.actions.min() <= episodes.actions.max() < len(task.actions), "has an unknown action"
        )
        self._require(0 <= episodes.terminal.min() <= episodes.terminal.max() <= 1, "has an impossible probability")

    def _require(self, holds: object, complaint: str) -> None:
        if not holds:
            self._refuse(complaint)

    def _refuse(self, complaint: str) -> None:
        raise InputError(f"Phase {len(self._run.phases)} {complaint}.")
