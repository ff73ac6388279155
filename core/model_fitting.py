"""Training the world model: plain supervised learning on remembered transitions."""

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from core.arrays import Floats, Ints
from core.buffer import Transitions
from core.errors import DivergedError
from core.optimiser import Optimiser
from core.world_model import WorldModel

LOSSES = ("state", "reward", "terminal")


class ModelFitter:
    def __init__(self, model: WorldModel) -> None:
        self._model = model
        self._optimiser = Optimiser(model.network)

    @torch.enable_grad()
    def fit(self, seen: Transitions, batches: Ints, rate: float) -> Floats:
        """One update for each row of `batches`. Returns the three losses before each: (updates, 3)."""
        self._model.rescale(seen)
        losses = np.zeros((len(batches), len(LOSSES)), np.float32)
        for update, rows in enumerate(batches):
            batch = seen.rows(rows)
            outputs = self._optimiser.predict(self._model.inputs(batch.states, batch.actions))
            predicted, logit = outputs.split([outputs.shape[1] - 1, 1], dim=1)  # type: ignore[no-untyped-call]
            squared = ((predicted - torch.from_numpy(self._model.targets(batch))) ** 2).mean(dim=0)
            state_loss, reward_loss = squared[:-1].mean(), squared[-1]
            terminal_loss = binary_cross_entropy_with_logits(logit, torch.from_numpy(batch.terminal[:, None]))
            losses[update] = state_loss.item(), reward_loss.item(), terminal_loss.item()
            self._optimiser.descend(state_loss + reward_loss + terminal_loss, rate)

        if not (np.isfinite(losses).all() and (np.abs(self._model.network.weights) < 1e4).all()):
            raise DivergedError("The world model's weights blew up. Lower model_rate.")
        return losses
