"""Seeding the global generators, which a learner's code may use, so that a seed still fixes the run."""

import importlib
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import RLock

import numpy as np

_lock = RLock()  # The generators belong to the whole process.


@contextmanager
def seeded(*entropy: int, with_torch: bool = False) -> Iterator[None]:
    """Afterwards they are as they were. Unless asked, it does not import torch for code that has not."""
    seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
    with _lock, ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        if with_torch or "torch" in sys.modules:
            generator = importlib.import_module("torch").default_generator
            undo.callback(generator.set_state, generator.get_state())
            generator.manual_seed(seed)
        yield
