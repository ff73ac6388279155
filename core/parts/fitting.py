"""Putting a run's own parts into the loop that `core.rl` has built."""

from functools import partial
from typing import cast

from ..rl.a2c import A2C
from ..rl.extras import DynaWithExtras
from ..rl.model_fitting import SupervisedTrainer
from . import arrays, tensors
from .kinds import Digests
from .loading import own


def fit_parts(dyna: DynaWithExtras, digests: Digests) -> None:
    """All but the model, which is given to `build`."""
    a2c, fitter, config = cast(A2C, dyna.agent_trainer), cast(SupervisedTrainer, dyna.model_trainer), dyna.config
    if part := own(digests, "sampler"):
        dyna.sample = partial(arrays.sampler, part, share=config.terminal_share if config.balance else None)
    if part := own(digests, "model_loss"):
        fitter.loss = partial(tensors.model_loss, part)
    if part := own(digests, "model_step"):
        fitter.model.model_step = partial(arrays.model_step, part)
    if part := own(digests, "advantage"):
        a2c.advantage = partial(arrays.advantage, part)
    if part := own(digests, "a2c_loss"):
        a2c.loss = partial(tensors.a2c_loss, part)
    if part := own(digests, "planner"):
        dyna.search = arrays.planner(part, fitter.model.actions)
