"""Sliders on the latent numbers. A place keeps their values as its `start`."""

from typing import Any

import numpy as np

from core.errors import InputError
from core.rl.rollout import Array
from core.run import Run
from visualizer.pages.watch.driving import start_text
from visualizer.views.actions import Action, go
from visualizer.views.place import Place
from visualizer.views.view import Control
from visualizer.views.wording import counted

REACH, STEP = 4, 0.1  # a latent number has a spread of 1
KEYS = (("o", "p"), ("k", "l"))  # lower and raise the first two


def chosen_latents(run: Run, place: Place) -> Array | None:
    if not place.start:
        return None
    values = np.array(place.start.split(","), float).clip(-REACH, REACH).astype(np.float32)
    if len(values) != (size := run.spec.stages[0].settings.latent_size):
        raise InputError(f"This run has {counted(size, 'latent number')}, and the link gives {len(values)}.")
    return values


def latent_sliders(values: Array, label: str, step: int | None = None) -> list[Control]:
    """Moving one pauses the player at `step`."""

    def slider(index: int, value: float) -> Control:
        def act(chosen: Any, _: int) -> Action:
            return go(start=start_text(np.where(np.arange(len(values)) == index, float(chosen), values)), step=step)

        keys, span = KEYS[index] if index < len(KEYS) else (), (-REACH, REACH, STEP)
        name = f"latent{index + 1}"
        return Control(name, "slider", f"{label} {index + 1}", act, keys, value=value, span=span, text=f"{value:z.1f}")

    return [slider(index, value) for index, value in enumerate(values.tolist())]
