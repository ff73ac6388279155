"""Is the terminal probability right? Judged on fresh transitions, in their natural proportions."""

from dataclasses import dataclass

import numpy as np

from ..rl.buffer import Transitions
from ..rl.rollout import ENDS_ABOVE, Array
from .checkpoint import Checkpoint

BIN_EDGES = np.array([0.01, 0.1, 0.3, 0.5, 0.7, 0.9])


@dataclass(frozen=True)
class Calibration:
    predicted: Array  # the model's terminal probability for each transition
    ended: Array
    predicted_survival: Array  # by step, from 1: the model's risks along the real episodes, compounded
    true_survival: Array

    @property
    def endings(self) -> int:
        return int(self.ended.sum())

    @property
    def caught(self) -> int:
        return int((self.predicted[self.ended] > ENDS_ABOVE).sum())

    @property
    def false_alarms(self) -> int:
        return int((self.predicted[~self.ended] > ENDS_ABOVE).sum())

    @property
    def expected_endings(self) -> float:
        """What the probabilities add up to. More than `endings` is the bias of oversampling."""
        return float(self.predicted.sum())

    def reliability(self) -> tuple[Array, Array]:
        """For each occupied bin of predicted probability: its mean, and the share that ended."""
        bins = np.digitize(self.predicted, BIN_EDGES)
        counts = np.bincount(bins)
        said, happened = (np.bincount(bins, values)[counts > 0] for values in (self.predicted, self.ended))
        return said / counts[counts > 0], happened / counts[counts > 0]


def calibrate(checkpoint: Checkpoint) -> Calibration:
    real = checkpoint.whole_episodes()
    seen = Transitions.of(real)
    predicted = checkpoint.model.step(seen.states, seen.actions).terminal
    risks = np.zeros_like(real.terminal)
    risks[real.taken] = predicted
    # Each step's mean risk among the episodes still going, compounded.
    predicted_survival, true_survival = (
        np.cumprod(1 - risk.sum(axis=1) / real.taken.sum(axis=1)) for risk in (risks, real.terminal)
    )
    return Calibration(predicted, seen.terminal > 0, predicted_survival, true_survival)
