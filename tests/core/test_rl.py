"""The method's maths, on values worked by hand, and the folder on its own."""

import math
import shutil
import subprocess
import sys
from itertools import islice

import gymnasium
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from core.analysis.checkpoint import probabilities
from core.episodes import side_by_side
from core.rl import events, losses
from core.rl.advantages import advantages, gae, td_error
from core.rl.buffer import balanced_sample, uniform_sample
from core.rl.config import Config
from core.rl.dyna import build
from core.rl.pessimism import Pessimistic
from core.rl.rollout import Episodes, RealWorld, Step, rollout
from visualizer.paths import ROOT

rng = np.random.default_rng


def column(*numbers):
    return np.array(numbers, np.float32)[:, None]


def episode(rewards, terminal, soft=False):
    steps = len(rewards)
    states, actions = np.zeros((steps + 1, 1, 4), np.float32), np.zeros((steps, 1), np.int8)
    return Episodes(states, actions, column(*rewards), column(*terminal), np.array([steps]), soft)


def dyna(**settings):
    small = {"k": 1, "d": 2, "n": 3, "first_fit_updates": 4, "fit_updates": 2, "model_width": 8}
    return build(RealWorld(gymnasium.make("CartPole-v1"), 200), Config(**small | settings), rng(0))


def test_td_error():
    assert td_error(column(1, 2), column(3, 4, 5), column(1, 0), 0.5)[:, 0] == pytest.approx([1 + 2 - 3, 2 - 4])


def test_gae():
    assert gae(column(1, 2, 4), column(1, 1, 0), 0.5, 0.5)[:, 0] == pytest.approx([1 + 3 / 4, 2 + 4 / 4, 4])
    assert gae(column(1, 2, 4), column(1, 0, 1), 0.5, 0.5)[:, 0] == pytest.approx([1.5, 2, 4])


def test_a_terminal_has_no_future_but_a_time_limit_does():
    assert advantages(episode([1, 1, 1], [0, 0, 1]), column(0, 0, 0, 99), 0.5, 1)[:, 0] == pytest.approx([1.75, 1.5, 1])
    assert advantages(episode([1, 1], [0, 0]), column(0, 0, 8), 0.5, 1)[:, 0] == pytest.approx([3.5, 5])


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


def tensor(*numbers):
    return torch.tensor(numbers, dtype=torch.float32, requires_grad=True)


def test_policy_gradient_loss():
    log_probabilities, advantage = tensor(-1, -2), tensor(4, -1)
    loss = losses.policy_gradient_loss(log_probabilities, advantage, torch.tensor([0.25, 0.75]))
    loss.backward()
    assert (loss.item(), log_probabilities.grad.tolist(), advantage.grad) == (1 - 1.5, [-1, 0.75], None)


def test_value_loss():
    estimates, returns = tensor(1, 5), tensor(3, 4)
    loss = losses.value_loss(estimates, returns, torch.tensor([0.5, 0.5]))
    loss.backward()
    assert (loss.item(), estimates.grad.tolist(), returns.grad) == (2.5, [-2, 1], None)


def test_the_models_three_losses():
    assert losses.state_loss(torch.tensor([[1.0, 2], [3, 4]]), torch.tensor([[1.0, 0], [3, 0]])) == (4 + 16) / 4
    assert losses.reward_loss(torch.tensor([1.0, 2]), torch.tensor([0.0, 5])) == (1 + 9) / 2
    three_to_one = torch.full([2], math.log(3))
    assert losses.terminal_loss(three_to_one, torch.tensor([1.0, 0])) == pytest.approx(-math.log(0.75 * 0.25) / 2)


@pytest.mark.parametrize(("size", "terminals"), [(2, 1), (3, 1), (64, 32)])
def test_half_of_every_balanced_batch_is_terminal(size, terminals):
    terminal = np.float32(np.arange(100) % 25 == 0)
    assert (terminal[balanced_sample(rng(0), terminal, 20, size)].sum(axis=1) == terminals).all()
    assert terminal[uniform_sample(rng(0), terminal, 400, 64)].mean() == pytest.approx(0.04, rel=0.1)
    assert balanced_sample(rng(0), np.zeros(5), 3, size).shape == (3, size)


@pytest.mark.parametrize("reward", [50, -50])
def test_one_update_follows_the_advantage(reward):
    loop = dyna()
    agent, state = loop.policy, np.zeros((1, 4), np.float32)
    before = probabilities(agent, state)[0, 0], agent.values(state)[0]
    loop.agent_trainer.update(episode([reward], [1]))
    after = probabilities(agent, state)[0, 0], agent.values(state)[0]
    assert np.sign(np.subtract(after, before)).tolist() == [np.sign(reward)] * 2


def test_the_agent_draws_actions_by_their_probabilities():
    agent, states = dyna().policy, np.zeros((20_000, 4), np.float32)
    agent.actor = lambda inputs: np.tile(np.log([1, 3]), (len(inputs), 1))
    assert agent.chooser(rng(0), 1, len(states))(0, np.arange(len(states)), states).mean() == pytest.approx(
        0.75, abs=0.01
    )


def test_the_models_step_undoes_its_scaling():
    model = dyna().imagination
    model.network = lambda _: np.array([[1, 0, 0, -1, 9, math.log(3)]], np.float32)
    ones = np.ones(5, np.float32)
    model.scales = model.scales._replace(target_mean=ones, target_std=2 * ones, low=-4 * ones, high=4 * ones)
    step = model.step(np.ones((1, 4), np.float32), np.array([0]))
    assert (step.next_states.tolist(), step.rewards, step.terminal) == ([[4, 2, 2, 0]], 4, pytest.approx(0.75))

    model.scales = model.scales._replace(low=0 * ones)  # the range is 0 to 4, so 1.5 times it is -1 to 5
    pessimist = Pessimistic(model, 1.5, worst=-7)
    assert pessimist.step(np.full((1, 4), 2, np.float32), np.array([0])).terminal == pytest.approx(0.75)
    assert pessimist.step(np.full((1, 4), 2.1, np.float32), np.array([0]))[1:3] == (-7, 1)


def test_a_runaway_is_truncated():
    model = dyna().imagination
    model.network = lambda inputs: np.hstack([99 * inputs[:, :4], [[1, -20]]], dtype=np.float32)
    dream = rollout(model, lambda *_: np.zeros(1, int), np.ones((1, 4), np.float32), 200)
    assert (dream.steps, dream.states.max(), dream.terminal.max() < 0.5) == (7, np.float32(1e13), True)


def test_the_loop_alone_follows_its_schedule():
    kinds = [type(event).__name__ for event in islice(dyna().run(), 19)]
    assert kinds == [
        "Initialised",
        *["EpisodeBegins", "Acted", "Learned"] * 2,
        *["ModelUpdated"] * 4, "Fitted", *["Imagined"] * 3, "Planned",
        "EpisodeBegins", "Acted", "Learned",
    ]  # fmt: skip


def test_every_part_can_be_replaced():
    class Mine:
        """One object that is all of them. Its actions in imagination are continuous."""

        def __init__(self):
            self.trained_on = []

        def chooser(self, rng, horizon, count=1):
            return lambda t, going, states: np.full((count, 2), 0.5) if horizon == 5 else np.ones(1, int)

        def update(self, episodes):
            self.trained_on.append(episodes)

        def fit(self, seen, batches):
            yield from [(1, 2, 3)] * len(batches)

        def step(self, states, actions):
            return Step(states, actions.sum(axis=1), np.zeros(len(states)))

    loop, mine = dyna(horizon=5), Mine()
    loop.policy = loop.agent_trainer = loop.model_trainer = loop.imagination = mine
    loop.sample = lambda rng, terminal, batches, size: np.full((batches, size), 7)
    updates = [event for event in islice(loop.run(), 16) if isinstance(event, events.ModelUpdated)]
    assert [(event.rows[0], event.losses) for event in updates] == [(7, (1, 2, 3))] * 4
    assert mine.trained_on[0].actions.all()
    assert [episodes.returns[0] for episodes in mine.trained_on[2:]] == [5, 5, 5]


def test_a_copy_of_the_folder_solves_cartpole_alone(tmp_path):
    shutil.copytree(ROOT / "core" / "rl", tmp_path / "mine")
    ours = "sys.modules.update(dict.fromkeys(['core', 'visualizer', 'dreampole']))"  # importing one would fail
    code = f"import runpy, sys; {ours}; runpy.run_module('mine.dyna', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1].startswith("Solved in")
