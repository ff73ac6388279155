"""What a run hands out does what the run did."""

import warnings

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env

from core.algorithms.recorded import agent_at, model_at
from core.analysis.pixels.latent_run import Latent, as_numbers
from core.deployment.evaluation import evaluate
from core.errors import InputError
from core.experiments.intervals import difference_of, mean_of, t_critical
from visualizer import bundled


@pytest.mark.parametrize("name", ["fast", "mbpo", "pixels", "maze", "pendulum"])
def test_a_policy_does_as_well_as_its_run_and_an_early_one_does_not(name):
    run = bundled.run(name)
    late, early = (evaluate(run.policy(episode), run.real_env(), 3).mean for episode in (None, 0))
    assert late >= min(run.returns[-10:]) - 0.1 * abs(late)
    assert early < late or name == "maze"  # which a random walk also gets out of


@pytest.mark.parametrize("name", ["mpc", "mcts"])
def test_a_planners_policy_plans(name):
    policy = bundled.run(name).policy()
    assert evaluate(policy, gymnasium.make("CartPole-v1", max_episode_steps=60), 2).returns == [60, 60]


def test_actions_are_in_the_environments_own_terms():
    env = gymnasium.make("Pendulum-v1")
    for name in ("pendulum", "mpc-pendulum"):
        assert env.action_space.contains(np.float32(bundled.run(name).policy()(env.reset(seed=0)[0])))
    assert bundled.run("cliff").policy()(36) == 0  # up, away from the cliff


def test_a_policy_with_memory_sees_the_states_that_training_saw():
    run = bundled.run("pixels")
    policy, seen = run.policy(deterministic=True), []
    recorded, frames = as_numbers(run, len(run.phases) - 1).acts[-1].real, run.acts[-1].real.states[:, 0]
    policy._choose = lambda call, _, states: seen.append(states[0]) or recorded.actions[call]
    for frame in frames[:5]:
        policy(frame.reshape(32, 32, 1))
    assert np.array(seen) == pytest.approx(recorded.states[:5, 0], abs=1e-3)


@pytest.mark.parametrize("name", ["fast", "windy", "pixels", "lake", "maze", "pendulum", "mpc-pendulum"])
def test_the_imagined_environment_passes_gymnasiums_check(name):
    env, real = bundled.run(name).imagined_env(), bundled.run(name).real_env()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(infinity|symmetric|alternative render)")  # true of the real one too
        check_env(env)
    assert (env.observation_space, env.action_space) == (real.observation_space, real.action_space)


def test_it_is_the_model_and_never_the_physics(monkeypatch):
    run = bundled.run("weak-model")
    env, model = run.imagined_env(), model_at(run, len(run.phases) - 1)
    monkeypatch.delattr(gymnasium.envs.classic_control.CartPoleEnv, "step")
    start, _ = env.reset(seed=0)
    assert env.step(1)[0] == pytest.approx(model.step(start[None], np.array([1])).next_states[0])
    with pytest.raises(InputError, match="not in the action space"):
        env.step(2)
    with pytest.raises(InputError, match="has not trained a world model"):
        run.imagined_env(episode=3)


@pytest.mark.parametrize("name", ["fast", "windy", "pixels", "mbpo"])
def test_the_modules_compute_what_the_run_does(name):
    run = bundled.run(name)
    modules, moment = run.networks(), len(run.phases) - 1
    numbers = as_numbers(run, moment)
    agent, real = agent_at(numbers, moment), numbers.acts[0].real
    states, actions = real.states[:-1, 0], real.actions[:, 0]
    inputs, step = (
        torch.tensor(np.hstack([states, np.eye(2, dtype="f")[actions]])),
        model_at(numbers, moment).plain.step(states, actions),
    )
    with torch.no_grad():
        assert modules["actor"](torch.tensor(states)).softmax(-1).numpy() == pytest.approx(
            agent.probabilities(states), abs=1e-4
        )
        assert modules["critic"](torch.tensor(states))[:, 0].numpy() == pytest.approx(agent.values(states), abs=1e-2)
        members = modules["model"] if isinstance(modules["model"], torch.nn.ModuleList) else [modules["model"]]
        outputs = torch.stack([member(inputs) for member in members]).mean(0).numpy()
        assert states + outputs[:, -2 - states.shape[1] : -2] == pytest.approx(step.next_states, abs=1e-4)
        if run.task.channels:
            latent = modules["encoder"](torch.tensor(run.acts[0].real.states[:-1, 0]).float())
            assert 255 * modules["decoder"](latent).numpy() == pytest.approx(
                Latent.at(run, moment).decode(states), abs=0.6
            )


def test_intervals_have_the_values_in_the_tables_and_cover_the_mean():
    assert [t_critical(freedom) for freedom in (1, 4, 29, 10_000)] == pytest.approx(
        [12.706, 2.776, 2.045, 1.960], abs=1e-3
    )
    assert mean_of([1, 2, 3]) == pytest.approx((2, 2 - 2.484, 2 + 2.484), abs=1e-3)
    assert difference_of([1, 2, 3], [5, 6, 7]) == pytest.approx((-4, -4 - 2.267, -4 + 2.267), abs=1e-3)
    samples = np.random.default_rng(0).normal(size=(1000, 3))
    assert np.mean([low < 0 < high for _, low, high in map(mean_of, samples)]) == pytest.approx(0.95, abs=0.02)
