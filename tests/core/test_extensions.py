"""The maths of the refinements in recipe `fast`, on known values."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from hypothesis import example, given
from hypothesis import strategies as st
from torch.distributions import Categorical

from core.algorithms.recorded import agent_at
from core.rl.a2c import Agent, a2c_loss
from core.rl.buffer import ReplayBuffer
from core.rl.config import Config
from core.rl.extensions.actions import Discrete
from core.rl.extensions.bonuses import openness
from core.rl.extensions.bounds import Ranges
from core.rl.extensions.effort import improvable_steps
from core.rl.extensions.mpc import MPC
from core.rl.extensions.normalising import INPUT_SPREAD, rescale_inputs, rescale_values, scale_free_loss
from core.rl.extensions.pessimism import Pessimistic
from core.rl.extensions.resting import Resting, has_levelled_off
from core.rl.extensions.robust_loss import robust_model_loss
from core.rl.rollout import Episodes, Step
from core.rl.world_model import Normaliser
from core.run import Run
from core.spec import Spec
from core.tasks import TASKS
from core.training import trained

rng = np.random.default_rng


def episode(rewards, ends=False, states=None):
    steps = len(rewards)
    terminal = np.float32([0] * (steps - 1) + [ends])[:, None]
    states = np.zeros((steps + 1, 1, 2), np.float32) if states is None else np.float32(states)
    return Episodes(states, np.zeros((steps, 1), int), np.float32(rewards)[:, None], terminal, np.array([steps]))


def rescale(agent, seen, discount):
    rescale_inputs(agent, seen)
    rescale_values(agent, seen, discount)


def fast(task="cartpole", **settings):
    return trained(Run(Spec.of("fast", 0, task, settings)))


@given(st.integers(0, 10**6), st.floats(0.01, 100), st.floats(-50, 50))
@example(0, 1.0, 1e-45)
@example(0, 1.0, 1e-12)
def test_new_scales_change_neither_the_policy_nor_the_values(seed, spread, reward):
    agent = Agent(Box(-1, 1, (2,)), 3, Config(), rng(seed))
    states = rng(seed).normal(spread, spread, (9, 1, 2)).astype(np.float32)
    before = agent.policy(states).probs.detach(), agent.values(states).detach()
    rescale(agent, ReplayBuffer([episode([reward] * 8, states=states)]).transitions, 0.9)
    assert agent.policy(states).probs.detach() == pytest.approx(before[0], abs=1e-4)
    assert agent.values(states).detach() == pytest.approx(before[1], abs=1e-3)


def test_the_scales_standardise_the_states_and_span_the_possible_returns():
    agent, states = Agent(Box(-1, 1, (2,)), 3, Config(), rng(0)), [[[1, 7]], [[5, 7]], [[1, 7]]]
    rescale(agent, ReplayBuffer([episode([-1, 3], states=states)]).transitions, 0.9)
    assert agent.input_normaliser(np.float32([[5, 99]])).tolist() == [[INPUT_SPREAD, 0]]
    assert agent.value_normaliser(np.float32([[-10], [30]]))[:, 0] == pytest.approx([-1, 1])


@pytest.mark.parametrize("n", [0, 64])
def test_nothing_but_the_update_moves_the_policy_or_the_values_after_acting(n):
    run = fast(max_episodes=3, n=n)
    frozen = trained(run.fork(1, {"actor_rate": 1e-12, "critic_rate": 1e-12, "discount": 0.9}))
    moment, states = list(frozen.moments("learn"))[1], run.transitions_at(-1).states
    before, after = agent_at(frozen, moment - 1), agent_at(frozen, moment)
    assert after.value_normaliser.std < before.value_normaliser.std / 2
    assert after.probabilities(states) == pytest.approx(before.probabilities(states), abs=1e-5)
    assert after.values(states) == pytest.approx(before.values(states), abs=1e-3)
    # By the end of the episode, its inputs have been standardised again, whether it plans or not.
    real = [act.real.states[:, 0] for act in frozen.acts[:2]]
    seen = np.vstack([*(states[:-1] for states in real), *(states[1:] for states in real)])
    assert agent_at(frozen, frozen.moment_after(2)).inputs(seen).std(axis=0) == pytest.approx(INPUT_SPREAD, rel=1e-3)


def test_the_loss_standardises_the_advantages_and_divides_out_the_values_scale():
    given = torch.tensor([[-1.0, -2], [13, 7], [0, 0], [4, 8], [0.5, 0.5]])
    actor, critic = scale_free_loss(a2c_loss, Normaliser(np.zeros(1), np.full(1, 4.0)), *given)
    assert (actor.item(), critic.item()) == pytest.approx([(1 - 2) / 2 * 3 / 3.004, (1 + 4) / 2])


def test_openness_is_the_mean_log_probability():
    assert openness(Categorical(torch.tensor([0.2, 0.8]))).item() == pytest.approx(math.log(0.4))


def test_the_robust_loss_is_squared_up_to_its_bend_and_linear_beyond():
    losses = robust_model_loss(1, torch.tensor([[0.5, 3, 0]]), torch.zeros(1, 3))
    assert [loss.item() for loss in losses] == pytest.approx([0.25, 1 + 2 * 2, math.log(2)])


@pytest.mark.parametrize("lookahead", [1, 8, 32])
@pytest.mark.parametrize("reward", [1, 0, -1])
def test_straying_never_scores_more_than_staying(reward, lookahead):
    class Line:
        def step(self, states, actions):
            return Step(states + 9 * actions[:, None], np.full(len(states), reward), np.zeros(len(states)))

    world = Pessimistic(Line(), Ranges(np.float32([[-1], [1]]), np.full((2, 2), reward)), 2, 0.97)
    stray_at = np.arange(lookahead)[:, None] == np.arange(-1, lookahead)
    stays, *strays = MPC(world, Discrete(2), 0.97, lookahead, 1, 2, 1).evaluate(np.zeros(1), stray_at * 1).scores
    assert stays == pytest.approx(reward * (1 - 0.97**lookahead) / 0.03, rel=1e-5)
    assert max(strays) < stays if reward else max(strays) == stays
    assert strays[0] == pytest.approx(min(reward, 0) / 0.03)


@pytest.mark.parametrize(("rewards", "expected"), [([1, 1, 1], 0), ([-1, -1], 2), ([0, 5, 5, 4], 2)])
def test_improvable_steps_are_those_that_could_have_earned_more(rewards, expected):
    assert improvable_steps(np.float32(rewards)) == expected


def test_work_grows_and_the_agents_rates_fall_as_data_arrives():
    run = fast("pendulum", max_episodes=5, n=32, first_fit_updates=10, fit_updates=10, settle_after=1, rest=False)
    assert [fit.model_updates for fit in run.moments("fit").values()] == [10, 20, 30, 40]
    assert [plan.imagined_episodes for plan in run.moments("plan").values()] == [32, 64, 96, 128]
    # Adam's first step moves a weight by exactly the rate.
    step = run.state_at("agent", 2)["critic.4.bias"] - run.state_at("agent", 1)["critic.4.bias"]
    assert abs(step.item()) == pytest.approx(run.spec.stages[0].settings.critic_rate / 200**0.5, rel=1e-3)


@pytest.mark.parametrize(
    ("episodes", "expected"),
    [
        ([episode([1, 1], True), episode([1, 1, 1])], True),
        ([episode([1, 1, 1]), episode([1, 1], True)], False),
        ([episode([0, -1], True), episode([0, 0, 0])], True),
        ([episode([-1, -1, -1])], False),
        ([episode([-1, -2, -1]), episode([-1, -1, -2])], False),
    ],
)
def test_it_rests_after_an_episode_that_earned_all_that_it_could(episodes, expected):
    assert Resting(None).rests(ReplayBuffer(episodes), time_limit=3) == expected


@pytest.mark.parametrize(
    ("returns", "expected"),
    [([5] * 29, False), ([5] * 30, True), ([5] * 30 + [4], False), (range(40), False), ([4, 6] * 20 + [4], True)],
)
def test_returns_have_levelled_off_when_their_best_stretch_is_twenty_episodes_old(returns, expected):
    assert has_levelled_off(np.float32(returns)) == expected


def test_the_learner_does_the_same_whatever_the_solve_rule():
    tasks = [replace(TASKS["cartpole"], name=f"line-{line}", solve_return=line) for line in (None, 15, 195)]
    runs = [fast(task, max_episodes=14, n=1536) for task in tasks]
    assert len({(tuple(run.returns), run.latest("agent", -1).tobytes()) for run in runs}) == 1
    assert [plan.episode for plan in runs[0].moments("plan").values()] == [
        episode for episode, earned in enumerate(runs[0].returns[:-1], 1) if earned < 200
    ]
    assert 200 in runs[0].returns[:-1]
