"""A panel's frame in half blocks, each of which is two pixels."""

from functools import lru_cache

import numpy as np
from PIL import Image
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from core.rl.extensions.encoder import SIDE
from visualizer.terminal.blocks import Block, fit
from visualizer.views.frames import Frames

COARSER = 0xF8  # Fewer colours make longer runs of one style, which a terminal paints sooner.


@lru_cache(maxsize=4096)
def _style(upper: bytes, lower: bytes) -> Style:
    return Style(color=Color.from_rgb(*upper), bgcolor=Color.from_rgb(*lower))


def frame_block(frames: Frames, step: int, width: int, height: int) -> Block:
    side = min(width, 2 * height, 2 * SIDE) // 2 * 2
    side = side if side < SIDE else side // SIDE * SIDE
    if side < 2:
        return fit([], width, height)
    picture = Image.fromarray(frames.rgb(step)).resize((side, side), Image.Resampling.BOX)
    pixels, lines = np.asarray(picture) & COARSER, []
    for upper, lower in zip(pixels[::2], pixels[1::2], strict=True):
        cells = [Segment("▀", _style(bytes(one), bytes(other))) for one, other in zip(upper, lower, strict=True)]
        lines.append(Strip(Segment.simplify(cells), side).adjust_cell_length(width))
    return fit(lines, width, height)
