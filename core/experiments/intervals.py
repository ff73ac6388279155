"""95% confidence intervals for means, by Student's t. A bootstrap's would be far too narrow for a few seeds."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np


class Estimate(NamedTuple):
    """From a single value, the interval has no bounds."""

    mean: float
    low: float
    high: float


@lru_cache(256)
def t_critical(freedom: float) -> float:
    """With t = sqrt(freedom) tan(angle), the density of the angle is proportional to cos(angle) ** (freedom - 1)."""
    edges = np.linspace(0, min(math.pi / 2, 12 / math.sqrt(freedom)), 20_001)
    mass = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95 * mass[-1], mass, edges[1:]))


def mean_of(values: Sequence[float]) -> Estimate:
    return _around(float(np.mean(values)), [values])


def difference_of(values: Sequence[float], others: Sequence[float]) -> Estimate:
    """Welch's interval, which lets the two groups have different spreads."""
    return _around(float(np.mean(values) - np.mean(others)), [values, others])


def _around(mean: float, groups: Sequence[Sequence[float]]) -> Estimate:
    if min(map(len, groups)) < 2:
        return Estimate(mean, -math.inf, math.inf)
    variances, sizes = np.array([(np.var(group, ddof=1) / len(group), len(group)) for group in groups]).T
    if not (total := variances.sum()):
        return Estimate(mean, mean, mean)
    reach = t_critical(1 / ((variances / total) ** 2 / (sizes - 1)).sum()) * math.sqrt(total)
    return Estimate(mean, mean - reach, mean + reach)
