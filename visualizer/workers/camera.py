"""A process that plays one real episode again, and sends the environment's own pictures of it.

It is a process of its own because a renderer may need the main thread, or a display, and may crash without.
"""

import base64
import io
import json
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image

from core.tasks import load_version
from core.tasks.environment import Environment
from core.tasks.shapes import Physics
from core.tasks.snapshot import Snapshot
from visualizer.workers.process import parent

MOST_FRAMES, LARGEST = 250, (600, 400)


def film(task: list[Any], physics: Physics, seed: int, actions: list[Any], end: list[float]) -> dict[str, Any]:
    name, snapshot = task
    environment = Environment(load_version(name, snapshot and Snapshot(*snapshot)), physics, render_mode="rgb_array")
    stride = -(-len(actions) // MOST_FRAMES)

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
    if not np.allclose(state, end[: len(state)], rtol=1e-4, atol=1e-4 * np.abs(end).mean()):
        raise ValueError("The episode did not go the same way again, so these are not pictures of it.")
    return {"frames": frames, "stride": stride}


if __name__ == "__main__":
    # Many environments cannot draw themselves. The page then keeps its path, and has no use for the cause.
    with parent() as page, suppress(Exception):
        page.send_bytes(json.dumps(film(**json.loads(page.recv_bytes()))).encode())
