"""Checks that phases could have come from the loop, so that screens can trust them.

Training and reading a file apply the same checks, so whatever was recorded can be opened.
"""

from itertools import pairwise

import numpy as np

from ..errors import InputError
from ..rl.actions import Continuous
from ..rl.rollout import Episodes
from ..rl.world_model import output_count
from ..settings import MAX_EFFORT, MAX_HORIZON, MAX_UPDATES, Settings
from ..tasks.task import Task
from .layers import Layers, weight_count
from .phases import Act, Fit, Learn, Phase, Plan, Start, arrays_of

FOLLOWS: dict[str, set[str | None]] = {
    "start": {None},
    "act": {"start", "learn", "fit", "plan"},
    "learn": {"act"},
    "fit": {"learn"},
    "plan": {"learn", "fit"},
}
DTYPES = {  # all others are float32
    **dict.fromkeys(["model", "early_models"], np.float16),
    **dict.fromkeys(["lengths", "batch", "early_updates"], np.int32),
}
ABSURD, NO_SPREAD = 1e15, 1e-20
MOST_LAYERS, WIDEST, MOST_EARLY_MODELS = 16, 1024, 16


def largest(array: np.ndarray) -> float:
    """The largest magnitude, or not a number."""
    if array.dtype == np.float16:  # NumPy compares halves slowly, and without a sign their bits sort as they do
        return float((array.view(np.uint16) & 0x7FFF).max().view(np.float16))
    return float(np.abs(array).max())


class Inspector:
    def __init__(self, task: Task, settings: Settings, own_model: bool) -> None:
        self._config, self._own_model = settings.config(), own_model
        self._task, self._dtypes = task, DTYPES | ({} if task.action_bounds else {"actions": np.int8})
        if own_model:
            self._dtypes |= dict.fromkeys(["model", "early_models"], np.float32)
        self._shapes: dict[str, tuple[int, ...]] = {}
        self._previous: str | None = None
        self._moment = self._episodes = self._steps = 0

    def check(self, phase: Phase) -> None:
        """Refuse `phase` unless it can follow those checked so far."""
        self._episodes += isinstance(phase, Act)
        self._require(self._previous in FOLLOWS[phase.kind] and phase.episode == self._episodes, "is out of order")
        if isinstance(phase, Start):
            self._check_networks(phase)
        for name, array in arrays_of(phase).items():
            if array.dtype != self._dtypes.get(name.rpartition(".")[2], np.float32):
                self._refuse(f"has {name} of the wrong type")
            if not array.size or array.shape != self._shapes.get(name, array.shape):
                self._refuse(f"has {name} of the wrong shape")
            if array.dtype.kind == "f" and not largest(array) < (np.inf if name == "losses" else ABSURD):
                self._refuse(f"has numbers in {name} that are absurd or not finite")
        if isinstance(phase, Start | Fit):
            self._require((phase.scales[[1, 3]] >= NO_SPREAD).all(), "has a spread that is not positive")
        if isinstance(phase, Learn) and phase.units is not None:
            self._require((phase.units[1] >= NO_SPREAD).all(), "has a scale that is not positive")
        if isinstance(phase, Act):
            self._check_episodes(phase.real, most=1, longest=self._task.time_limit)
            self._steps += phase.real.steps
        if isinstance(phase, Fit):
            self._check_fit(phase)
        if isinstance(phase, Plan):
            self._check_episodes(phase.sample, most=64, longest=max(self._task.time_limit, MAX_HORIZON))
        self._previous, self._moment = phase.kind, self._moment + 1

    def _check_networks(self, start: Start) -> None:
        def fits(layers: Layers, inputs: int, outputs: int, members: int = 1) -> bool:
            return (
                0 < len(layers) <= MOST_LAYERS
                and (layers[0].inputs, layers[-1].outputs) == (inputs, outputs)
                and all(layer.members == members for layer in layers)
                and all(0 < layer.outputs == following.inputs <= WIDEST for layer, following in pairwise(layers))
            )

        self._require(start.networks, "does not describe its networks")
        (actor, critic, model), size, actions = start.networks, self._task.state_size, self._task.action_space
        sized = fits(actor, size, actions.actor_outputs) and fits(critic, size, 1)
        if self._own_model:  # only its code knows its layers
            sized &= not model
        else:
            sized &= fits(model, size + actions.size, output_count(size, self._config), self._config.ensemble)
        self._require(sized, "has networks of the wrong shape")
        self._shapes = {
            "bounds": (2, size),
            "agent": (weight_count(actor) + weight_count(critic),),
            "model": (start.model.size if self._own_model else weight_count(model),),
            "scales": (6, size + 1),
            "units": (2, size + 1),
            "reward_bounds": (2, 2),
        }

    def _check_fit(self, fit: Fit) -> None:
        self._require(
            fit.losses.shape[1:] == (3,) and len(fit.losses) <= MAX_EFFORT * MAX_UPDATES,
            "has losses of the wrong shape",
        )
        rows = np.array([fit.example]) if fit.batch is None else fit.batch
        inside = rows.ndim == 1 and rows.min() >= 0 and max(rows.max(), fit.example) < self._steps
        self._require(inside, "points outside the replay buffer")
        models, updates = fit.early_models, fit.early_updates
        if models is not None or updates is not None:
            self._require(
                models is not None
                and updates is not None
                and models.shape == (*updates.shape, *self._shapes["model"])
                and updates.ndim == 1
                and len(updates) <= MOST_EARLY_MODELS,
                "has early models of the wrong shape",
            )

    def _check_episodes(self, episodes: Episodes, most: int, longest: int) -> None:
        task, shape = self._task, episodes.rewards.shape
        self._require(
            len(shape) == 2
            and shape[0] <= longest
            and shape[1] <= most
            and episodes.states.shape == (shape[0] + 1, shape[1], task.state_size)
            and episodes.actions.shape == ((*shape, len(task.actions)) if task.action_bounds else shape)
            and episodes.terminal.shape == shape
            and episodes.lengths.shape == shape[1:]
            and episodes.lengths.min() >= 1
            and episodes.lengths.max() == shape[0],
            "has episodes of an impossible shape",
        )
        if isinstance(space := task.action_space, Continuous):
            taken = episodes.actions[episodes.taken]
            self._require(((space.low <= taken) & (taken <= space.high)).all(), "has an action out of bounds")
        else:
            self._require(0 <= episodes.actions.min() <= episodes.actions.max() < space.size, "has an unknown action")
        self._require(0 <= episodes.terminal.min() <= episodes.terminal.max() <= 1, "has an impossible probability")

    def _require(self, holds: object, complaint: str) -> None:
        if not holds:
            self._refuse(complaint)

    def _refuse(self, complaint: str) -> None:
        raise InputError(f"Phase {self._moment} {complaint}.")
