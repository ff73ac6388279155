"""One recipe for any environment: other units, other spaces, and continuous actions."""

import math
from statistics import fmean, median

import numpy as np
import pytest
import torch
from torch.distributions import Normal

from core.algorithms.recorded import model_at
from core.analysis.checkpoint import Checkpoint
from core.analysis.pairing import pair
from core.errors import InputError
from core.rl.buffer import ReplayBuffer
from core.rl.extensions.actions import Continuous
from core.rl.extensions.continuous import ClippedGaussian
from core.rl.extensions.exploration import has_signal
from core.rl.rollout import Episodes
from core.run import Run
from core.spec import Spec
from core.storage import decode, encode
from core.tasks import BUILT_IN_TASKS, TASKS, load_task
from core.training import trained


def fast(task, seed=0, **settings):
    name = f"tests.unusual:Unusual{task}-v0" if task.isalpha() and task.istitle() else task
    return trained(Run(Spec.of("fast", seed, name, settings)))


def lengths(run):
    return [act.real.steps for act in run.acts]


@pytest.mark.parametrize("other", ["Rescaled", "Square", "Named", "Penny", "Fortune"])
def test_the_same_problem_in_other_words_is_the_very_same_run(other):
    usual, changed = (fast(task, max_episodes=4, n=320) for task in ("Bare", other))
    assert lengths(changed) == lengths(usual)
    assert (changed.phases[-1].agent == usual.phases[-1].agent).all()


@pytest.mark.slow
@pytest.mark.parametrize("task", ["Far", "Punished"])
def test_it_balances_with_offsets_a_huge_constant_or_only_punishment(task):
    assert (
        median(fmean(lengths(fast(task, seed, max_episodes=12))[-4:]) for seed in range(3)) > 120
    )  # random play lasts 22


def test_an_imagined_constant_stays_what_it_is():
    run = fast("Far", max_episodes=3, n=64)
    sample = list(run.moments("plan").values())[-1].sample
    assert set(sample.states[:-1][sample.taken][:, 4].tolist()) == {6.4e6}
    assert sample.lengths.max() > 3


@pytest.mark.parametrize("task", ["mountaincar", "MountainCarContinuous-v0", "acrobot"])
def test_exploring_reaches_a_goal_that_nothing_points_to(task):
    run = fast(task, max_episodes=4, n=0)
    first = next(act.episode for act in run.acts if act.real.terminal.any())
    assert ["explored" in act.measures for act in run.acts] == [1 < act.episode <= first for act in run.acts]
    assert run.tally.imagined_steps == sum(-(-act.real.steps // 25) * 32 * 60 for act in run.acts[1:first])


@pytest.mark.parametrize(
    ("actions", "rewards", "terminal", "expected"),
    [
        ([0, 0, 1], [-1, -1, -1], [0, 0, 0], False),
        ([0, 0, 1], [-1, -1, -2], [0, 0, 0], False),
        ([0, 0, 1], [-1, -2, -2], [0, 0, 0], True),
        ([0, 0, 1], [0, 0, 0], [0, 0, 1], False),
        ([0, 0, 1], [1, 1, 1], [0, 0, 1], True),
    ],
)
def test_what_counts_as_signal(actions, rewards, terminal, expected):
    real = Episodes(np.zeros((4, 1, 1)), *np.array([actions, rewards, terminal])[..., None], np.array([3]))
    assert has_signal(ReplayBuffer([real])) == expected


@pytest.mark.parametrize("task", ["cartpole", "Pendulum-v1", "mountaincar"])
def test_a_fast_run_forked_with_no_change_or_saved_goes_on_the_same(task):
    run = fast(task, max_episodes=4, n=32, first_fit_updates=10, fit_updates=5)
    assert (trained(decode(encode(run)).fork(2)).phases[-1].agent == run.phases[-1].agent).all()


SPACE = Continuous(np.array([0.0]), np.array([4.0]))
OUTPUTS = np.float32([[math.atanh(0.5), 0]])  # a mean of 3, and a spread of 1.25


def test_gaussian_draws_have_their_mean_and_spread_and_are_clipped():
    drawn = SPACE.pick(OUTPUTS, SPACE.noise(np.random.default_rng(0), 100_000))
    assert np.percentile(drawn, [15.87, 50]) == pytest.approx([1.75, 3], abs=0.02)
    assert ((drawn == 4).mean(), drawn.min()) == (pytest.approx(0.2119, abs=0.004), 0)


def test_an_action_at_a_bound_has_the_probability_of_the_whole_tail():
    log_probabilities = ClippedGaussian(SPACE, torch.from_numpy(OUTPUTS)).log_prob(torch.tensor([[4.0], [0], [1], [3]]))
    normal = Normal(3.0, 1.25)
    assert log_probabilities[:2].exp().tolist() == pytest.approx(
        [1 - normal.cdf(torch.tensor(4)).item(), normal.cdf(torch.tensor(0)).item()], rel=1e-3
    )
    assert log_probabilities[2] - log_probabilities[3] == pytest.approx(-0.5 * 1.6**2, rel=1e-4)


def test_it_learns_actions_of_several_numbers_in_their_own_units():
    run = fast("Thruster", max_episodes=12)
    actions = np.concatenate([act.real.actions[:, 0] for act in run.acts])
    assert (actions.min(axis=0).tolist(), actions.max(axis=0).tolist()) == ([0, -30], [1, 10])
    assert fmean(run.returns[-5:]) > -12 > -20 > run.returns[0]


def test_an_action_at_a_bound_is_inside_a_float64_space():
    run = decode(encode(fast("Gentle", max_episodes=2, n=0)))
    assert len(run.acts) == 2 and max(act.real.actions.max() for act in run.acts) == np.float32(0.1)


def test_a_file_with_an_action_out_of_bounds_is_refused():
    run = fast("Pendulum-v1", max_episodes=1)
    run.acts[0].real.actions[5] = 2.5
    with pytest.raises(InputError, match="out of bounds"):
        decode(encode(run))


def test_variables_are_named_and_read_in_the_order_of_flattening():
    task = load_task("tests.unusual:UnusualMixed-v0")
    assert [v.name for v in task.variables[:4]] == ["lean", "moving 0", "moving 1", "rest 0 0"]
    assert task.read(np.float32([0, 1, 1, 0, 5, 6, 7, 8])).tolist() == [4, 1, 0, 5, 6, 7, 8]


@pytest.mark.parametrize("loaded", [True, False])
@pytest.mark.parametrize("name", ["FrozenLake-v1", "CliffWalking-v1", "Blackjack-v1", "tests.unusual:UnusualMixed-v0"])
def test_an_imagined_discrete_value_is_a_valid_one(tiny, monkeypatch, name, loaded):
    run = tiny("max_episodes=3,horizon=20", task=name)
    task, real = run.task, run.acts[0].real
    if not loaded:
        monkeypatch.delitem(TASKS if name in TASKS else BUILT_IN_TASKS, name)
        run = decode(encode(run))
    imagined = [model_at(run, len(run.phases) - 1).step(real.states[:-1, 0], real.actions[:, 0]).next_states]
    imagined += [plan.sample.states[1:][plan.sample.taken] for plan in run.moments("plan").values()]
    if loaded:
        imagined.append(pair(Checkpoint.at(run, 0), "own-actions", 0).imagined.states[:, 0])
    discrete = sum(v.columns for v in task.variables if v.whole or v.one_hot)
    for states in imagined:
        assert set(states[:, :discrete].ravel().tolist()) <= {0, 1}
        assert (task.observe(task.read(states)) == states).all()


def test_an_imagined_ending_earns_what_real_endings_did():
    run = fast("Punished", max_episodes=3, n=0)
    real = run.acts[0].real
    step = model_at(run, len(run.phases) - 1).step(real.states[:-1, 0], real.actions[:, 0])
    assert step.rewards == pytest.approx(-step.terminal)
    assert step.terminal.max() > 0.05
