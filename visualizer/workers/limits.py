"""How much one server will do, and keep."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from core.errors import InputError
from core.run import MAX_RUN_BYTES
from core.spec import whole_number

RETENTION = 30 * 24 * 3600  # seconds


def usable_cpus(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """Those that this process may run on, or fewer if its container is allowed less processor time."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # cgroup versions 2 and 1
        with suppress(OSError, ValueError):  # no limit is written as "max" or -1
            allowed, period = map(int, " ".join((cgroup / name).read_text() for name in files).split())
            cpus = min(cpus, math.ceil(allowed / period)) if allowed > 0 else cpus
    return cpus


def quota() -> int:
    if (megabytes := whole_number("DREAMPOLE_QUOTA_MB", os.environ.get("DREAMPOLE_QUOTA_MB") or "5000")) < 1:
        raise InputError("DREAMPOLE_QUOTA_MB must be at least 1.")
    return megabytes * 10**6


@dataclass(frozen=True)
class Limits:
    classroom: bool = False
    workers: int = min(usable_cpus(), 4)
    seconds: float = 900  # of training, for one run
    link_seconds: float = 60  # the same, for a run that a link started
    run_bytes: int = MAX_RUN_BYTES
    total_bytes: int = 2000 * 10**6  # of all visitors' runs, in memory
    disk_bytes: int = field(default_factory=quota)
    runs: int = 2000  # kept for one visitor, and as many comparisons
    open_runs: int = 4  # of those, how many stay in memory with no screen on them
    compared: int = 400  # runs in one comparison
    queue: int = 2000
    visitors: int = 300
    forget_after: float = math.inf  # seconds since a visitor's last tab closed


def classroom_limits() -> Limits:
    sizes = {"run_bytes": 25 * 10**6, "total_bytes": 800 * 10**6, "runs": 20, "open_runs": 1, "compared": 40}
    return Limits(True, seconds=60, forget_after=RETENTION, **sizes)
