"""`make test` leaves out the tests that are marked slow, so that it ends in minutes. `make test-all` runs them too."""

import pytest


def sampled(cases, every):
    """Of many like cases, one in `every` is always run, and the rest are slow."""
    rows = [case if isinstance(case, tuple) else (case,) for case in cases]
    return [pytest.param(*row, marks=[pytest.mark.slow] * bool(index % every)) for index, row in enumerate(rows)]
