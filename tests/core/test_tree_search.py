from dataclasses import dataclass
from statistics import fmean

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from hypothesis import given, settings
from hypothesis import strategies as st

from core.algorithms.speed import LeanAdam
from core.analysis.remember import Cache
from core.analysis.search.searching import Changes, search_at
from core.analysis.search.trees import growth, in_order
from core.errors import InputError
from core.rl.a2c import Agent
from core.rl.config import Config
from core.rl.extensions.expert_iteration import ExpertIteration
from core.rl.extensions.mcts import MCTS, Node, Tree
from core.rl.rollout import Step
from core.rl.world_model import WorldModel
from core.run import Run
from core.spec import Spec
from core.training import trained
from visualizer import bundled


@dataclass
class Corridor:
    """Action 0 earns 1 and ends. Three of action 1 in a row earn 10."""

    scale: float = 1

    def step(self, states, actions):
        arrived = (actions == 1) & (states[:, 0] == 2)
        return Step(
            states + 1, self.scale * np.where(actions == 0, 1.0, 10.0 * arrived), 1.0 * (arrived | (actions == 0))
        )


def search(simulations, world=None, exploration=2, critic=lambda states: np.zeros(len(states)), prior=None):
    return MCTS(world or Corridor(), 2, 0.9, simulations, exploration, prior, critic)


def test_the_selection_rule_has_the_textbooks_numbers():
    root = Node(np.zeros(1), visits=9, q=3, priors=[0.75, 0.25], children={0: Node(np.ones(1), visits=8, q=4)})
    assert Tree(root, 2, 6).options(root, 2) == [(0.5, 0.5), (0.25, 1.5)]


def test_backing_up_discounts_and_weighs_by_the_chance_of_going_on():
    root, middle, leaf = Node(np.zeros(1), visits=1, q=1), Node(np.ones(1), 1), Node(np.ones(1), 2, 0.25, value=8)
    Tree(root, 1, 1).back_up([root, middle, leaf], 0.5)
    assert (leaf.q, middle.q, root.q) == (5, 3.5, 2.25)


@pytest.mark.parametrize("critic", [None, lambda states: np.zeros(len(states))])
def test_enough_simulations_find_a_reward_behind_a_tempting_one(critic):
    (tree,) = search(100, critic=critic).grow(np.zeros((1, 1)), 0, 0)
    assert tree.best_action() == 1
    assert tree.root.children[0].q == 1 < tree.root.children[1].q < 10 * 0.9**2


def test_a_few_simulations_do_not_and_a_prior_can_mislead():
    assert search(3).grow(np.zeros((1, 1)), 0, 0)[0].best_action() == 0
    sure = search(100, prior=lambda states: np.tile([1.0, 0.0], (len(states), 1)))
    assert sure.grow(np.zeros((1, 1)), 0, 0)[0].visits() == [100, 0]


@settings(max_examples=25)
@given(st.integers(1, 60), st.sampled_from([0, 0.5, 5]), st.sampled_from([1 / 64, 1024]))
def test_visits_add_up_whatever_the_size_of_the_rewards(simulations, exploration, scale):
    plain, scaled = (search(simulations, Corridor(size), exploration) for size in (1, scale))
    (tree,), (other,) = (each.grow(np.zeros((1, 1)), 0, 0) for each in (plain, scaled))
    nodes = in_order(tree.root)[0]
    assert sum(tree.visits()) == simulations
    assert all(n.visits == 1 + sum(child.visits for child in n.children.values()) for n in nodes if not n.terminal)
    assert plain.measures["imagined_steps"] == len(nodes) - 1
    assert other.visits() == tree.visits()
    assert list(growth(plain, np.zeros(1), 0, 0).trees[-1].choice.visits) == tree.visits()


def test_every_step_that_a_run_imagines_is_counted(monkeypatch):
    rows, step = [], WorldModel.step
    monkeypatch.setattr(WorldModel, "step", lambda self, s, a: rows.append(len(s)) or step(self, s, a))
    run = trained(
        Run(Spec.parse("cartpole,mcts,0,max_episodes=3,simulations=5,n=32,critic_at_leaves=false,explore_hold=0"))
    )
    searched = sum(act.measures.get("imagined_steps", 0) for act in run.acts)
    assert searched > 5 * run.lengths[-1]
    assert run.tally.imagined_steps == sum(rows)


def test_it_balances_and_the_visit_counts_have_taught_the_policy():
    run = bundled.run("mcts")
    again = search_at(run, max(run.moments("act")), Changes())
    act = run.acts[-1]
    regrown = [again.decide(state, act.seeds["search"], t).action for t, state in enumerate(act.real.states[:20, 0])]
    assert regrown == act.real.actions[:20, 0].tolist()
    assert fmean(again.real_episodes(range(8), again.policy.chooser(np.random.default_rng(0), 200, 8)).returns) > 150


def test_the_actor_learns_the_shares_of_the_visits():
    agent = Agent(Box(-1, 1, (1,)), 2, Config(), np.random.default_rng(0))
    learning, states = (
        ExpertIteration(None, None, agent, LeanAdam(agent.actor.parameters(), 0.01)),
        np.float32([[-1], [1]]),
    )
    for _ in range(200):
        learning.update(states, np.array([[36, 12], [6, 42]]))
    found = agent.actor(torch.from_numpy(agent.input_normaliser(states))).softmax(-1)
    assert found[:, 0].tolist() == pytest.approx([0.75, 0.125], abs=0.01)


def test_continuous_actions_are_refused():
    with pytest.raises(InputError, match="continuous"):
        Spec.of("mcts", task="Pendulum-v1")


def test_a_cached_result_may_be_made_from_many_others():
    cache = Cache(1000)
    assert cache.get("sum", lambda: sum(cache.get(key, lambda: 1) for key in range(500))) == 500
