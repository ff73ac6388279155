"""Small pictures, coloured once for every painter. Grey ones take the colour of their world."""

import base64
import io
from typing import Literal

import numpy as np

from core.rl.extensions.encoder import SIDE
from core.rl.rollout import Array
from visualizer.views.theme import COLOURS

Tint = Literal["real", "imagined", "difference"]
DARK, ACROSS = "#10151d", 32  # the colour of black; frames along a sheet


def _ramp(*stops: str, steps: int = 256) -> Array:
    colours = np.array([list(bytes.fromhex(stop[1:])) for stop in stops])
    shares, at = np.linspace(0, 1, steps), np.linspace(0, 1, len(stops))
    return np.stack([np.interp(shares, at, channel) for channel in colours.T], axis=1).round().astype(np.uint8)


PALETTES: dict[Tint, Array] = {
    "real": _ramp(DARK, COLOURS["real"], "#8cc4ff"),
    "imagined": _ramp(DARK, COLOURS["imagined"], "#ffc27a"),
    "difference": _ramp("#8cc4ff", COLOURS["real"], DARK, COLOURS["imagined"], "#ffc27a", steps=255),
}


class Frames:
    """It is no dataclass, so that a view's JSON has its `sheet` and not its pixels."""

    def __init__(self, rows: Array, tint: Tint) -> None:
        self.pixels, self.tint = rows.reshape(len(rows), SIDE, SIDE, -1), tint

    @staticmethod
    def signed(rows: Array) -> Frames:
        """Numbers from -255 in blue to 255 in orange. A colour pixel shows its largest channel."""
        channels = rows.reshape(len(rows), SIDE * SIDE, -1)
        largest = np.take_along_axis(channels, np.abs(channels).argmax(axis=-1, keepdims=True), axis=-1)
        return Frames(np.rint(127 + largest * (127 / 255)).astype(np.uint8), "difference")

    def first(self) -> Frames:
        return Frames(self.pixels[:1], self.tint)

    def rgb(self, step: int) -> Array:
        """(SIDE, SIDE, 3). After its last frame it stays there."""
        frame = self.pixels[min(step, len(self.pixels) - 1)]
        return np.asarray(frame if frame.shape[-1] == 3 else PALETTES[self.tint][frame[..., 0]])

    def sheet(self) -> dict[str, object]:
        """All of them as one PNG, in rows of `ACROSS`."""
        from PIL import Image

        count, across, file = len(self.pixels), min(len(self.pixels), ACROSS), io.BytesIO()
        padded = np.pad(self.pixels, ((0, -count % across), (0, 0), (0, 0), (0, 0)))
        tiles = (
            padded.reshape(-1, across, *padded.shape[1:]).swapaxes(1, 2).reshape(-1, across * SIDE, padded.shape[-1])
        )
        image = Image.fromarray(tiles if tiles.shape[-1] == 3 else tiles[..., 0])
        if tiles.shape[-1] == 1:
            image.putpalette(PALETTES[self.tint].tobytes())
        image.save(file, "PNG", compress_level=2)
        address = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
        return {"address": address, "count": count, "across": across, "side": SIDE}
