"""How much one server will do."""

import math
import os
from dataclasses import dataclass

from core.run import MAX_RUN_BYTES


@dataclass(frozen=True)
class Limits:
    classroom: bool = False
    workers: int = min(os.cpu_count() or 1, 4)
    seconds: float = 900  # of training, for one run
    link_seconds: float = 60  # the same, for a run that a link started
    run_bytes: int = MAX_RUN_BYTES
    total_bytes: int = 2000 * 10**6  # of all visitors' runs
    runs: int = 12  # kept for one visitor, and as many comparisons
    compared: int = 400  # runs in one comparison
    queue: int = 2000
    visitors: int = 300
    forget_after: float = math.inf  # seconds since a visitor's last tab closed


CLASSROOM = Limits(
    classroom=True, seconds=60, run_bytes=25 * 10**6, total_bytes=800 * 10**6, runs=4, compared=40, forget_after=300
)
