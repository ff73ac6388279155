import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.episode import Episodes, side_by_side
from core.returns import advantages


def episode(rewards, terminal, soft=False):
    steps, column = len(rewards), lambda values: np.array(values, np.float32)[:, None]
    states, actions = np.zeros((steps + 1, 1, 4), np.float32), np.zeros((steps, 1), np.int8)
    return Episodes(states, actions, column(rewards), column(terminal), np.array([steps]), soft)


def test_a_terminal_has_no_future_but_does_not_mask_the_steps_before_it():
    found = advantages(episode([1, 1, 1], [0, 0, 1]), np.array([[0], [0], [0], [99.0]]), 0.5, 1)
    assert found[:, 0] == pytest.approx([1.75, 1.5, 1])


def test_a_time_limit_bootstraps():
    found = advantages(episode([1, 1], [0, 0]), np.array([[0], [0], [8.0]]), 0.5, 1)
    assert found[:, 0] == pytest.approx([3.5, 5])


def test_lambda_zero_is_the_one_step_surprise():
    found = advantages(episode([1, 2], [0, 1]), np.array([[3], [4], [5.0]]), 0.5, 0)
    assert found[:, 0] == pytest.approx([1 + 2 - 3, 2 - 4])


def test_soft_endings_weight_steps_by_survival():
    assert episode([1, 1, 1], [0.5, 0.2, 0.9], soft=True).returns == pytest.approx([1 + 0.5 + 0.4])
    assert episode([1, 1, 1], [0.4, 0.2, 0.9]).returns == pytest.approx([3])


@given(st.lists(st.lists(st.integers(-5, 5), min_size=1, max_size=6), min_size=1, max_size=4), st.booleans())
def test_padding_changes_nothing(rewards, ends):
    singles = [episode(row, [0] * (len(row) - 1) + [ends]) for row in rewards]
    batch = side_by_side(singles)
    together = advantages(batch, np.full(batch.states.shape[:2], 2.0), 0.9, 0.8)
    for index, single in enumerate(singles):
        alone = advantages(single, np.full((single.steps + 1, 1), 2.0), 0.9, 0.8)
        assert together[: single.steps, index] == pytest.approx(alone[:, 0])
        assert batch.returns[index] == sum(rewards[index])
