"""A process that plays one real episode again, and prints the environment's own pictures of it.

It is a process of its own because a renderer may need the main thread, or a display, and may crash without.
"""

import base64
import io
import json
import os
import sys
from typing import Any

import numpy as np
from PIL import Image

from core.tasks import load_task
from core.tasks.environment import Environment

MOST_FRAMES, LARGEST = 250, (600, 400)


def film(task: str, physics: dict[str, float], seed: int, actions: list[Any], end: list[float]) -> dict[str, Any]:
    environment, stride = (
        Environment(load_task(task), physics, render_mode="rgb_array"),
        -(-len(actions) // MOST_FRAMES),
    )

    def frame() -> str:
        image, file = Image.fromarray(np.asarray(environment.wrapped.render(), np.uint8)).convert("RGB"), io.BytesIO()
        image.thumbnail(LARGEST)
        image.save(file, "JPEG", quality=70)
        return base64.b64encode(file.getvalue()).decode()

    state, _ = environment.reset(seed)
    frames = [frame()]
    for step, action in enumerate(actions, 1):
        state = environment.step(action)[0]
        if step % stride == 0 or step == len(actions):
            frames.append(frame())
    if not np.allclose(state, end, rtol=1e-4, atol=1e-4 * np.abs(end).mean()):
        raise SystemExit("The episode did not go the same way again, so these are not pictures of it.")
    return {"frames": frames, "stride": stride}


if __name__ == "__main__":
    shot, answer = json.load(sys.stdin), os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # the environment may print
    with answer:
        json.dump(film(**shot), answer)
