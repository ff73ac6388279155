"""Choosing each action by imagining."""

import numpy as np
import pytest

from core.analysis.checkpoint import Checkpoint
from core.analysis.deliberation import planner_at
from core.rl.extensions.actions import Continuous, Discrete
from core.rl.extensions.mpc import MPC
from core.rl.rollout import Step
from core.run import Run
from core.spec import Spec
from core.storage import decode, encode
from core.training import trained

SMALL = "max_episodes=3,first_fit_updates=30,fit_updates=10,candidates=16,lookahead=6,hold=2"


class Line:
    """The action moves a point. The reward is nearness to 3, and beyond 5 half of all episodes end."""

    def step(self, states, actions):
        moved = states + np.reshape(actions, (-1, 1))
        return Step(moved, -np.abs(moved[:, 0] - 3), 0.5 * (moved[:, 0] > 5))


def mpc(changes="", task="cartpole"):
    return trained(Run(Spec.parse(f"{task},mpc,0,{SMALL},{changes}")))


def test_a_score_is_discounted_weighted_by_survival_and_may_end_with_a_value():
    planner = MPC(Line(), Discrete(7), 0.5, lookahead=2, hold=1, candidates=2, rounds=1, value=lambda at: 8 * at[:, 0])
    found = planner.evaluate(np.zeros(1), np.array([[1, 6], [1, 0]]))
    assert found.scores == pytest.approx([-2 - 0.5 + 0.25 * 16, -3 - 0.5 * 0.5 * 3 + 0.25 * 0.25 * 48])
    assert planner.measures["imagined_steps"] == 4


@pytest.mark.parametrize("space", [Discrete(7), Continuous(np.array([-4.0]), np.array([4.0]))])
def test_cem_tightens_round_by_round_on_the_best_plan(space):
    planner = MPC(Line(), space, 0.99, lookahead=3, hold=1, candidates=128, rounds=6)
    plan, rounds = planner.decide(np.zeros(1), 0, 0)
    best = [found.scores.max() for found in rounds]
    assert best == sorted(best)
    assert np.median(rounds[-1].scores) > np.median(rounds[0].scores) + 3
    assert plan[0] == pytest.approx(3, abs=0.15)


@pytest.mark.parametrize(
    ("task", "changes"),
    [("cartpole", ""), ("Pendulum-v1", "explore_hold=0"), ("cartpole", "critic_at_horizon=true,pessimism=2,n=4")],
)
def test_every_recorded_decision_is_recomputed_from_its_seed(task, changes):
    run = decode(encode(mpc(changes, task)))
    for moment, act in list(run.moments("act").items())[1:]:
        planner, seed = planner_at(run, moment), act.seeds["search"]
        again = [planner.decide(state, seed, t).sequence[0] for t, state in enumerate(act.real.states[:-1, 0])]
        assert np.array(again) == pytest.approx(act.real.actions[:, 0], abs=1e-5)


def test_its_imagined_steps_are_counted_and_no_agent_is_trained():
    run = mpc()
    assert ["explored" in act.measures for act in run.acts] == [True, False, False]
    assert run.tally.imagined_steps == sum(act.real.steps for act in run.acts[1:]) * 2 * 16 * 6
    assert (run.tally.agent_updates, run.latest("agent", -1).tolist()) == (0, run.phases[0].agent.tolist())


def test_a_critic_learns_from_its_episodes_and_the_actor_does_not():
    before, after = (mpc("critic_at_horizon=true").state_at("agent", moment) for moment in (0, -1))
    assert {name.split(".")[0] for name in before if (before[name] != after[name]).any()} == {"critic"}


def test_views_of_its_run_act_by_the_planner_and_never_by_the_actor():
    run = mpc()
    checkpoint = Checkpoint.at(run, len(run.phases) - 1)
    checkpoint.agent.actor = None
    assert checkpoint.reality.play(checkpoint.chooser(0, 20), [0], 20).steps > 5


@pytest.mark.slow
def test_it_swings_the_pendulum_up_within_a_few_episodes():
    run = trained(Run(Spec.of("mpc", 1, "Pendulum-v1", {"max_episodes": 4})))
    assert max(run.returns[1:]) > -400 > -800 > run.returns[0]
