"""Frames are most of a run that has them, and one is much like the next, so a run file compresses them."""

import math
import zlib
from collections.abc import Mapping, Sequence

import numpy as np

from ..errors import InputError
from ..rl.rollout import Array


def is_compressible(array: Array) -> bool:
    return array.dtype == np.uint8 and array.ndim > 1


def deflated(array: Array) -> Array:
    return np.frombuffer(zlib.compress(array.tobytes()), np.uint8) if is_compressible(array) else array


def inflated(arrays: dict[str, Array], shapes: Mapping[str, Sequence[int]], room: int) -> bool:
    """Restore those that have a shape, within `room` bytes. False if one is damaged."""
    if sum(map(math.prod, shapes.values())) > room:
        raise InputError("Its frames are too large once they are unpacked.")
    try:
        for name, shape in shapes.items():
            data = zlib.decompressobj().decompress(arrays[name].tobytes(), math.prod(shape) + 1)
            arrays[name] = np.frombuffer(data, np.uint8).reshape(shape)
    except zlib.error, KeyError, ValueError:
        return False
    return True
