"""The method's maths, on values worked by hand, and the folder on its own."""

import math
import shutil
import subprocess
import sys
from functools import partial
from itertools import islice
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from core.rl.a2c import a2c_loss, advantage
from core.rl.buffer import balanced_sample, uniform_sample
from core.rl.config import Config
from core.rl.dyna import build
from core.rl.extensions.batches import side_by_side
from core.rl.extensions.bounds import Bounded, Ranges
from core.rl.extensions.replay import Replaying
from core.rl.extensions.soft_endings import SoftEpisodes
from core.rl.extensions.v_trace import v_trace
from core.rl.model_fitting import model_loss
from core.rl.rollout import Episodes, RealWorld, Step, rollout
from core.rl.world_model import Normaliser
from visualizer.paths import ROOT

rng = np.random.default_rng


def column(*numbers):
    return np.array(numbers, np.float32)[:, None]


def episode(rewards, terminal, soft=False):
    steps = len(rewards)
    states, actions = np.zeros((steps + 1, 1, 4), np.float32), np.zeros((steps, 1), np.int8)
    return (SoftEpisodes if soft else Episodes)(states, actions, column(*rewards), column(*terminal), np.array([steps]))


def dyna(**settings):
    small = {"k": 1, "d": 2, "n": 3, "first_fit_updates": 4, "fit_updates": 2, "model_width": 8}
    return build(RealWorld(gymnasium.make("CartPole-v1"), 200), Config(**small | settings), rng(0))


def advantages(episodes, values, discount, gae_lambda, estimate=advantage):
    return estimate(episodes.rewards, values, episodes.terminated, episodes.truncated, discount, gae_lambda)


def test_with_a_lambda_of_0_the_advantage_is_the_td_error():
    assert advantages(episode([1, 2], [0, 1]), column(3, 4, 5), 0.5, 0)[:, 0] == pytest.approx([1 + 2 - 3, 2 - 4])


def test_the_advantage_sums_the_later_td_errors():
    found = advantages(episode([1, 2, 4], [0, 0, 1]), column(0, 0, 0, 0), 0.5, 0.5)
    assert found[:, 0] == pytest.approx([1 + 3 / 4, 2 + 4 / 4, 4])


def test_v_trace_cuts_its_ratios_at_1():
    played, values = episode([1, 2, 4], [0, 0, 1]), column(1, 0, 2, 9)
    plain = advantages(played, values, 0.5, 0.5)
    assert advantages(played, values, 0.5, 0.5, partial(v_trace, column(1, 3, 1))) == pytest.approx(plain)
    found = advantages(played, values, 0.5, 0.5, partial(v_trace, column(0.5, 0.1, 1)))
    assert found[:, 0] == pytest.approx([0.5 * (0 + 0.35 / 4), 0.1 * (3 + 2 / 4), 2])


def test_replay_stops_learning_from_an_action_that_the_policy_has_given_up():
    loop = dyna(n=20)
    agent, loop.buffer.episodes = loop.policy, [episode([-50], [1])]
    with torch.no_grad():
        agent.actor[-1].bias[0] = -40
    before = agent.critic[-1].bias.item()
    Replaying(None, loop.agent_trainer, 1, {1: np.log(column(0.5))}).replay(loop, rng(0))
    assert agent.critic[-1].bias.item() == pytest.approx(before, abs=1e-6)
    loop.agent_trainer.update(loop.buffer.episodes[0])
    assert agent.critic[-1].bias.item() < before - 1e-4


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


def test_the_actors_and_the_critics_losses():
    given = log_probabilities, advantages, values, returns = tensor(-1, -2), tensor(4, -1), tensor(1, 5), tensor(3, 4)
    actor, critic = a2c_loss(*given, torch.tensor([0.25, 0.75]))
    (actor + critic).backward()
    assert (actor.item(), log_probabilities.grad.tolist(), advantages.grad) == (1 - 1.5, [-1, 0.75], None)
    assert (critic.item(), values.grad.tolist(), returns.grad) == (1 + 0.75, [-1, 1.5], None)


def test_the_models_three_losses():
    outputs = torch.tensor([[1, 2, 1, math.log(3)], [3, 4, 2, math.log(3)]])
    found = model_loss(outputs, torch.tensor([[1.0, 0, 0, 1], [3, 0, 5, 0]]))
    assert found == pytest.approx([(4 + 16) / 4, (1 + 9) / 2, -math.log(0.75 * 0.25) / 2])


def test_a_normaliser_gives_mean_0_and_spread_1_and_hides_a_constant():
    (normaliser := Normaliser(None, None)).measure(np.float32([[1, 0.01], [5, 0.01]] * 7))
    assert normaliser(np.float32([[7, 99]])).tolist() == [[2, 0]]
    assert (normaliser.mean[1], normaliser.std[1]) == (np.float32(0.01), 0)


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
    before = agent.policy(state).probs[0, 0].item(), agent.values(state).item()
    loop.agent_trainer.update(episode([reward], [1]))
    after = agent.policy(state).probs[0, 0].item(), agent.values(state).item()
    assert np.sign(np.subtract(after, before)).tolist() == [np.sign(reward)] * 2


def test_the_models_step_undoes_its_scaling_and_bounds_keep_its_reward_in_range():
    model, ones = dyna().imagination, np.ones(5, np.float32)
    model.network = lambda _: np.array([[1, 0, 0, -1, 9, math.log(3)]], np.float32)
    model.target_normaliser = Normaliser(ones, 2 * ones)
    step = model.step(ones[None, :4], np.array([0]))
    assert (step.next_states.tolist(), step.rewards, step.terminal) == ([[4, 2, 2, 0]], 19, pytest.approx(0.75))
    bounded = Bounded(model, Ranges(None, np.float32([[0, 4], [-8, -8]])), lambda _: None)
    assert bounded.step(ones[None, :4], np.array([0])).rewards == pytest.approx(0.25 * 4 - 0.75 * 8)


def test_a_runaway_is_truncated():
    model = dyna().imagination
    model.network = lambda inputs: np.hstack([99 * inputs[:, :4], [[1, -20]]], dtype=np.float32)
    bounded = Bounded(model, Ranges.unknown(4), lambda _: None)
    dream = rollout(bounded, lambda *_: np.zeros(1, int), np.ones((1, 4), np.float32), 200)
    assert (dream.steps, dream.states.max(), dream.terminal.max() < 0.5) == (7, np.float32(1e13), True)


def test_a_world_may_keep_a_state_that_is_not_observed():
    class Accelerating:
        """Its speed is hidden, and it ends at a position of 6."""

        def step(self, states, actions, speeds=0):
            speeds = speeds + actions[:, None]
            return Step(states + speeds, 0 * actions, (states + speeds)[:, 0] >= 6, hidden=(speeds,))

    played = rollout(Accelerating(), lambda _t, going, _states: np.array([6, 1, 2])[going], np.zeros((3, 1)), 9)
    assert played.states[..., 0].T.tolist() == [[0, 6, 0, 0], [0, 1, 3, 6], [0, 2, 6, 0]]


def test_the_loop_alone_follows_its_schedule():
    phases = list(islice(dyna().run(), 10))
    assert [phase.kind for phase in phases] == ["start", *["act", "learn"] * 2, "fit", "plan", "act", "learn", "fit"]
    assert [len(phase.arrays["losses"]) for phase in phases if phase.kind == "fit"] == [4, 2]


def test_every_part_can_be_replaced():
    class Mine:
        """One object that is all of them, with the methods that the manual gives."""

        def __init__(self):
            self.trained_on, self.batches = [], []

        def chooser(self, rng, horizon, count=1):
            return lambda t, going, states: np.ones(count, int)

        def update(self, episodes):
            self.trained_on.append(episodes)

        def fit(self, seen, batches):
            self.batches += batches[:, 0].tolist()
            yield from [(1, 2, 3)] * len(batches)

        def step(self, states, actions):
            return Step(states, 2 * actions, np.zeros(len(states)))

    loop, mine = dyna(), Mine()
    loop.policy = loop.agent_trainer = loop.model_trainer = loop.imagination = mine
    loop.sample = lambda rng, terminal, batches, size: np.full((batches, size), 7)
    list(islice(loop.run(), 7))
    assert (mine.batches, mine.trained_on[0].actions.all()) == ([7] * 4, True)
    assert [episodes.returns[0] for episodes in mine.trained_on[2:]] == [400] * 3


def test_the_papers_method_is_short_and_loads_nothing_else():
    code = "import sys, core.rl.dyna; print(*(m.__file__ for n, m in sys.modules.items() if n.startswith('core.')))"
    files = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True).stdout.split()
    texts = {Path(file).stem: Path(file).read_text() for file in files}
    assert set(texts) == {"__init__", "dyna", "config", "rollout", "buffer", "world_model", "model_fitting", "a2c"}
    assert sum(text.count("\n") for text in texts.values()) <= 550


@pytest.mark.slow
def test_a_copy_of_the_folder_solves_cartpole_alone(tmp_path):
    shutil.copytree(ROOT / "core" / "rl", tmp_path / "mine")
    ours = "sys.modules.update(dict.fromkeys(['core', 'visualizer', 'dreampole']))"  # importing one would fail
    code = f"import runpy, sys; {ours}; runpy.run_module('mine.dyna', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1].startswith("Solved in")
