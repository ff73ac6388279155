import numpy as np
import pytest

from core.experiments.paper import ROWS, trials_of
from core.experiments.results import Result, band, cost_to_solve, quantiles, rank_test, ratio_of_medians, running_mean
from visualizer import bundled


@pytest.fixture
def result(tiny):
    template = Result.of(tiny())
    return lambda returns, solved=True: template.model_copy(
        update={"returns": returns, "solved": solved, "solved_at": len(returns) if solved else None}
    )


def test_running_mean():
    assert running_mean([2, 4, 6, 8], 3).tolist() == [2, 3, 4, 6]


def test_failures_count_in_the_median(result):
    needed = cost_to_solve([result([1] * 10), result([1] * 20), result([1] * 5, solved=False)])
    assert quantiles(needed) == [15, 20, np.inf]
    assert quantiles([1, np.inf, np.inf], [0.5]) == [np.inf]


def test_a_solved_run_stays_in_the_band(result):
    x, quartiles = band([result([200] * 2), result([200] * 3), result([10] * 9, solved=False)], "episodes", 1)
    assert x[-1] == 9
    assert (quartiles[1] == 200).all()


def test_ratio_of_medians(result):
    assert ratio_of_medians([result([1] * 5)] * 4, [result([1] * 10)] * 4) == (0.5, 0.5, 0.5)
    ratio, low, high = ratio_of_medians([result([1] * n) for n in range(5, 16)], [result([1] * 20)] * 4)
    assert low < ratio == 0.5 < high


def test_the_rank_test_gives_the_known_chances():
    never = (np.inf,) * 5
    assert rank_test((1, 2, 3, 4, 5), (6, 7, 8, 9, 10)) == 2 / 252
    assert rank_test((1, 2, 3, 4, np.inf), never) == 2 * 5 / 210  # the four successes all fall on one side
    assert rank_test(never, never) == 1
    assert rank_test((1, 2, 3, 4, np.inf), never, never) == pytest.approx(3 * 5 / 1365, abs=0.006)
    assert rank_test((1,) * 4 + (np.inf,) * 46, never * 10) == pytest.approx(0.1175, abs=0.02)  # Fisher's exact test


def test_the_bundled_results_hold_fifty_seeds_of_every_row_as_it_is_now_set():
    for row in ROWS:
        specs = [trial.spec for trial in trials_of([row], range(10 if row.typed == "mpc" else 50))]
        assert [(r.seed, r.changes) for r in bundled.results_of(row.method)] == [(s.seed, s.changes()) for s in specs]
