"""The encoder, which squeezes a frame into a few numbers. These are called latent, since no frame states them.

Each is a weighted sum of the pixels. Of all such sums, we keep those whose motion is easiest to predict, as in
predictable feature analysis (Richthofer and Wiskott, 2015). A position moves in a nearly straight line, and bends only
when it is pushed. A single pixel flickers as edges cross it. So the best sums turn out to be positions and angles.

An autoencoder would keep whatever covers most pixels, and is free to bend it into a shape that is hard to predict.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..rollout import Array, Episodes, RealWorld, Step
from .actions import ActionSpace
from .memory import with_memory

SIDE = 32  # pixels along each side of a frame. A frame is one row of SIDE * SIDE * channels numbers, from 0 to 255.
COARSE = 12  # the weights are set on a grid of this size, and are smooth in between, so that few frames are enough
NOISE = 1e-3  # a floor under a prediction's squared error, since pixels are rounded to whole numbers
LEAST_SPREAD = 1e-3  # a sum that varies less than this is a constant

# (SIDE, COARSE): each pixel is shared between the two nearest points of the grid.
SHARES = np.maximum(1 - np.abs(np.linspace(0, COARSE - 1, SIDE)[:, None] - np.arange(COARSE)), 0) * COARSE / SIDE


@dataclass
class Encoder:
    weights: Array  # (pixels, latent numbers)
    offset: Array

    @staticmethod
    def random(pixels: int, size: int, rng: np.random.Generator) -> Encoder:
        weights = rng.normal(0, 1 / (255 * SIDE), (pixels, size))
        return Encoder(weights.astype(np.float32), np.zeros(size, np.float32))

    def __call__(self, frames: Array) -> Array:
        return np.asarray(frames @ self.weights + self.offset, np.float32)

    def episode(self, frames: Episodes, actions: ActionSpace, memory: bool) -> Episodes:
        """One episode of frames, as the loop sees it."""
        latents = self(frames.states[:, 0])[:, None]
        return replace(frames, states=with_memory(latents, actions.encode(frames.actions)) if memory else latents)

    def fit(self, episodes: Sequence[Episodes], actions: ActionSpace) -> None:
        """The best weights can be solved for, so this needs no gradient steps."""
        grids = [coarse(episode.states[:, 0]) for episode in episodes]
        taken = [actions.encode(episode.actions[:, 0]) for episode in episodes]
        seen = np.concatenate(grids)
        centre = seen.mean(axis=0)

        # 1. A move is the change from one frame to the next. Predict that each is like the one before it, plus a
        # linear effect of the two latest actions.
        moves = np.concatenate([np.diff(grid, axis=0)[:-1] for grid in grids])
        accelerations = np.concatenate([np.diff(grid, n=2, axis=0) for grid in grids])  # the next move, less this one
        action_pairs = np.concatenate([np.hstack([each[:-1], each[1:]]) for each in taken])
        errors = accelerations - action_pairs @ np.linalg.lstsq(action_pairs, accelerations, rcond=None)[0]

        # 2. Keep the sums that move most, for the error that this prediction makes in them.
        sums = unmixed(largest_ratio(moves, errors)[:, : len(self.offset)], seen - centre)

        # 3. Give each a mean of 0, a spread of 1 and the sign that it had, so that the networks have little to relearn.
        new, old = (seen - centre) @ sums, np.concatenate([self(episode.states[:, 0]) for episode in episodes])
        spread = np.where(new.std(axis=0) > LEAST_SPREAD, new.std(axis=0), np.inf)  # one that never moves is left at 0
        sums *= np.where((new * old).sum(axis=0) < 0, -1, 1) / spread
        self.weights, self.offset = fine(sums).astype(np.float32), (-centre @ sums).astype(np.float32)


def unmixed(sums: Array, grids: Array) -> Array:
    """Mix the sums so that each follows one thing, if the things are at different heights. No information is lost.

    Any mixture of a position and an angle is as easy to predict as they are, but it is harder for us to read.
    """
    sums = sums / np.maximum((grids @ sums).std(axis=0), LEAST_SPREAD)
    patterns = np.linalg.lstsq(grids @ sums, grids, rcond=None)[0].T  # how the frame changes as each sum rises
    distance_from_top = np.linspace(0, 1, len(patterns))[:, None]
    mixing = largest_ratio(distance_from_top * patterns, patterns)  # gives the lowest pattern first, and so on upwards
    return np.asarray(sums @ np.linalg.inv(mixing).T)  # a frame is patterns times sums, so the sums undo that mixing


def largest_ratio(signal: Array, noise: Array) -> Array:
    """Weights for the columns, a column of them for each sum, in order of the sum's signal-to-noise ratio.

    Rescale so that the noise is the same size in every direction, and then take the signal's principal components.
    """
    signal_power, noise_power = (rows.T @ rows / max(len(rows), 1) for rows in (signal, noise))
    whiten = np.linalg.inv(np.linalg.cholesky(noise_power + NOISE * np.eye(len(noise_power))))
    _, directions = np.linalg.eigh(whiten @ signal_power @ whiten.T)  # the smallest comes first
    return np.asarray(whiten.T @ directions[:, ::-1])


def coarse(frames: Array) -> Array:
    """Frames (B, pixels), averaged onto the coarse grid."""
    images = frames.reshape(len(frames), SIDE, SIDE, -1)
    return np.asarray(np.einsum("byxc,yi,xj->bijc", images, SHARES, SHARES, optimize=True).reshape(len(frames), -1))


def fine(sums: Array) -> Array:
    """Weights for the coarse grid, as the weights for the pixels that give the same sums."""
    grids = sums.reshape(COARSE, COARSE, -1)
    return np.asarray(np.einsum("ijc,yi,xj->yxc", grids, SHARES, SHARES, optimize=True).reshape(-1, sums.shape[1]))


class Encoded(RealWorld):
    """A real world of frames, as the encoder sees it. It keeps the frames of its latest episode."""

    def __init__(self, world: RealWorld, encoder: Encoder) -> None:
        super().__init__(world.env, world.time_limit)
        self.world, self.encoder = world, encoder

    def reset(self, seed: int) -> Array:
        self.frames = [self.world.reset(seed)]
        return self.encoder(self.frames[0])

    def step(self, _states: Array, actions: Array, /) -> Step:
        step = self.world.step(self.frames[-1], actions)
        self.frames.append(step.next_states)
        return step._replace(next_states=self.encoder(step.next_states))
