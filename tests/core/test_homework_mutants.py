"""Marks every mutant of the answers. Which are wrong is decided here, with none of the marking's code."""

import numpy as np
import pytest
import torch

from core.homework import marking
from tests.answers import HEADER, PLAIN
from tests.mutants import mutants

SCALES = (1, 100, 0.3, 10, 3, 1000)
# This sampler has no loop over the batches, which would make its mutants slow to mark.
ANSWERS = PLAIN | {
    "sampler": PLAIN["sampler"].partition("return np.array")[0]
    + "return np.hstack([rng.choice(ends, (batches, n)), rng.choice(rest, (batches, size - n))])"
}


def defined(exercise, text):
    exec(HEADER + text, names := {})
    return names[exercise]


def floats(*arrays):
    return [np.array(array, np.float32) for array in arrays]


def with_gradients(losses, inputs):
    assert all(loss.numel() == 1 for loss in losses)
    zero = sum(0 * tensor.sum() for tensor in inputs)
    gradients = [found for loss in losses for found in torch.autograd.grad(loss + zero, inputs, retain_graph=True)]
    return [*(loss.item() for loss in losses), *(found.numpy() for found in gradients)]


def model_loss(answer, rng, scale):
    outputs, targets = torch.tensor(rng.normal(0, scale, (2, 50, rng.integers(3, 8))), dtype=torch.float32)
    outputs[:, -1], targets[:, -1] = outputs[:, -1].clip(-200, 200), targets[:, -1] > 0
    return with_gradients(answer(outputs := outputs.clone().requires_grad_(), targets), [outputs])


def model_step(answer, rng, scale):
    size = rng.integers(1, 6)
    states, outputs, mean = (rng.normal(0, scale, shape) for shape in ((50, size), (50, size + 2), size + 1))
    return answer(*floats(states, outputs, mean, rng.uniform(0.01, scale, size + 1)))


def advantage(answer, rng, scale):
    steps, last, fell = np.arange(30)[:, None], rng.integers(22, 38, 12).clip(max=29), rng.random(12) < 0.5
    risks = rng.random((30, 12)) ** 3 * (scale in SCALES[1::2])
    ended, cut = np.where((steps == last) & fell, 1, risks * (steps <= last)), (steps == last) & ~fell
    given = floats(rng.normal(0, scale, (30, 12)), rng.normal(0, scale, (31, 12)), ended, cut)
    found = answer(*given, *rng.uniform(0.5, 1, 2).tolist())
    assert found.shape == (30, 12)
    return [np.where(steps <= last, found, 0)]


def a2c_loss(answer, rng, scale):
    log_probabilities, values, returns = (torch.tensor(x) for x in floats(*rng.normal(0, scale, (3, 50))))
    weights = torch.tensor(rng.random(50) * (rng.random(50) < 0.8), dtype=torch.float32)
    inputs = [log_probabilities.requires_grad_(), values.requires_grad_()]
    advantages = rng.uniform(0.1, 2) * (returns - values)
    both = (answer(log_probabilities, sign * advantages, values, returns, weights / weights.sum()) for sign in (1, -1))
    return with_gradients([loss for losses in both for loss in losses], inputs)


def sampler(answer, rng, scale):
    """Many results are right, so this gives whether the handout's rules were kept."""
    ends, others = {1: (5, 40), 100: (0, 60), 0.3: (30, 0), 10: (1, 9), 3: (9, 1), 1000: (30, 2)}[scale]
    terminal, kept = rng.permutation(np.repeat(np.float32([1, 0]), [ends, others])), []
    for batches, size, share in ((2, 10, 0.02), (3, 200, 0.75), (1, 33, 0.3), (20, 100, 0.5)):
        rows = np.array(answer(rng, terminal.copy(), batches, size, share))
        assert rows.shape == (batches, size)
        assert ((rows >= 0) & (rows % 1 == 0)).all()
        counts = terminal[rows := rows.astype(int)].sum(axis=1)
        kept.append(not (ends and others) or (abs(counts - max(size * share, 1)) < 1).all())
    uses = np.bincount(rows.ravel(), minlength=len(terminal))
    return [*kept, *(uses[terminal == kind].min() > uses[terminal == kind].max() / 4 for kind in set(terminal))]


def planner(answer, rng, scale):
    """Whether it returned the best of the plans that it was given."""
    found = []
    for offset in np.repeat([0, -20, 20], 8) * scale:
        plans, worth = rng.integers(4, size=(8, rng.choice([3, 30]))), rng.normal(0, scale, (8, 4))

        def score(plans, worth=worth, offset=offset):
            assert np.isin(plans, range(4)).all()
            assert len(plans) == 8
            return offset + np.take_along_axis(worth, plans.astype(int), 1).sum(axis=0)

        found.append(np.array_equal(answer(plans.copy, score, 1), plans[:, score(plans).argmax()]))
    return found


def planning_update(answer, rng, scale):
    values = {(state, 9): rng.normal(scale * rng.normal(), scale, 4).tolist() for state in range(5)}
    chances, rewards = rng.dirichlet(np.ones(5)).tolist(), rng.normal(0, scale, 5).tolist()
    outcomes = [(chances[state], rewards[state], (state, 9), bool(state % 3 == 1)) for state in range(5)]
    return [
        answer(rng.normal(0, scale), listed, values, *rng.uniform(0.1, 1, 2).tolist())
        for listed in (outcomes, outcomes[1:])
    ]


def behaviours(exercise, answer):
    return (globals()[exercise](answer, np.random.default_rng(seed), scale) for seed, scale in enumerate(SCALES))


def differs(exercise, answer, right):
    try:
        return not all(
            np.shape(got) == np.shape(wanted) and np.allclose(got, wanted, 1e-3, 1e-4 * np.max(np.abs(wanted)))
            for results in zip(behaviours(exercise, answer), right, strict=True)
            for got, wanted in zip(*results, strict=True)
        )
    except Exception:  # a mutant can raise anything
        return True


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("exercise", ANSWERS)
def test_a_mutant_fails_if_and_only_if_it_behaves_differently(exercise):
    right = list(behaviours(exercise, defined(exercise, ANSWERS[exercise])))
    verdicts = {}
    for text in mutants(ANSWERS[exercise], tensors="loss" in exercise):
        answer = defined(exercise, text)
        verdicts[text] = differs(exercise, answer, right), marking.mark(exercise, answer).passed
    assert {(True, False), (False, True)} <= set(verdicts.values())
    assert not [text for text, (wrong, passed) in verdicts.items() if wrong == passed]
