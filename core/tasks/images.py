"""An environment's own images, as the small frames that the encoder takes."""

import math
from functools import partial
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from gymnasium.wrappers import TransformObservation

from ..errors import InputError
from ..rl.extensions.encoder import SIDE
from ..rl.rollout import Array
from .task import MAX_STATE_SIZE

LARGEST_MATRIX = 64  # numbers, up to which a table of bytes is not taken for a picture


def is_image(space: Any) -> bool:
    size = math.prod(space.shape) if isinstance(space, Box) and len(space.shape) > 1 else 0
    return size > LARGEST_MATRIX and (space.dtype == np.uint8 or size > MAX_STATE_SIZE)


def in_frames(gym_id: str, env: Any) -> Any:
    """It observes (SIDE, SIDE, 1 or 3) bytes."""
    space = env.observation_space
    shape = space.shape if len(space.shape) > 2 else (*space.shape, 1)
    axis = next((axis for axis in (2, 0) if len(shape) == 3 and shape[axis] in (1, 3)), None)
    if axis is None:
        raise InputError(
            f"{gym_id} observes an array of shape {space.shape}, which is not one grey or colour image. An image has "
            "a height, a width, and 1 or 3 channels. Do not stack frames: the setting memory does that job."
        )
    low, high = float(space.low.min()), float(space.high.max())
    if not 0 < high - low < math.inf:
        raise InputError(f"{gym_id} observes images, so its Box needs finite bounds that say what is black and white.")
    frames = Box(0, 255, (SIDE, SIDE, shape[axis]), np.uint8)
    return TransformObservation(env, partial(_scaled_down, shape, axis, low, high), frames)


def _scaled_down(shape: tuple[int, ...], axis: int, low: float, high: float, image: Array) -> Array:
    from PIL import Image

    pixels = np.moveaxis(np.reshape(image, shape), axis, 2)
    if pixels.dtype != np.uint8 or (low, high) != (0, 255):
        pixels = np.rint(np.nan_to_num((pixels - low) * (255 / (high - low))).clip(0, 255)).astype(np.uint8)
    picture = Image.fromarray(pixels if shape[axis] == 3 else pixels[..., 0])
    return np.asarray(picture.resize((SIDE, SIDE), Image.Resampling.BILINEAR)).reshape(SIDE, SIDE, -1)
