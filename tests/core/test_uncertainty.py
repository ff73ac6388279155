"""Ensembles, Gaussian heads and wind, on known values."""

import math
from statistics import NormalDist

import numpy as np
import pytest
import torch

from core.algorithms.learned_model import LearnedModel
from core.algorithms.networks import evaluator, layers_of, relu
from core.algorithms.recorded import model_at
from core.analysis.checkpoint import Checkpoint
from core.analysis.doubt import Doubt, rank_correlation
from core.analysis.pairing import pair
from core.errors import InputError
from core.recording.phases import flatten, layout_of, unflatten
from core.rl.extensions.ensemble import ensemble
from core.rl.extensions.gaussian import LOG_SPREADS, gaussian_loss, log_spreads
from core.rl.model_fitting import model_loss
from core.settings import Settings
from core.storage import decode, encode
from core.tasks import TASKS
from core.tasks.environment import Environment
from core.training import trained
from visualizer import bundled
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.views.place import Place

CARTPOLE, ZERO = TASKS["cartpole"], np.zeros((1, 4), np.float32)


@pytest.mark.parametrize("shape", [(7, 4), (3, 7, 4)])
def test_an_ensemble_in_one_call_is_its_members_one_by_one_and_is_recorded_whole(shape):
    network = ensemble(3, 4, 8, 2, np.random.default_rng(0))
    inputs, state = np.random.default_rng(1).normal(size=shape).astype(np.float32), network.state_dict()
    together = network(torch.from_numpy(inputs)).detach().numpy()
    for member, signal in enumerate(np.broadcast_to(inputs, (3, 7, 4))):
        for depth, layer in enumerate(network[::2]):
            signal = (signal @ layer.weight[member].detach().numpy()) + layer.bias[member].detach().numpy()
            signal = np.maximum(signal, 0) if depth < 2 else signal
        assert together[member] == pytest.approx(signal, abs=1e-6)
    recorded = unflatten(layout_of(state), flatten(state))
    assert evaluator(layers_of(recorded), relu)(inputs) == pytest.approx(together, abs=1e-6)


def drifting(*angles):
    """Members that each move the pole by their own angle at every step, for a reward of 1."""
    outputs = np.float32([[[0, 0, angle, 0, 1, -20]] for angle in angles])
    model = LearnedModel(CARTPOLE, Settings(ensemble=len(angles)), lambda x: outputs.repeat(x.shape[-2], axis=1))
    model.ranges.rewards = np.float32([[0, 2], [0, 2]])
    return model


def test_the_mean_the_disagreement_and_the_coverage():
    model, truths = drifting(0.1, 0.2, 0.3), np.float32([[0, 0, angle, 0] for angle in (0.2, 0.36, 0.37, 0)])
    found = Doubt.on(CARTPOLE, model, ZERO.repeat(4, axis=0), np.zeros(4, int), truths)
    assert (found.disagreement[0, 2], found.coverage[2]) == (pytest.approx(0.1), 0.5)
    assert found.error[:, 2] == pytest.approx([0, 0.16, 0.17, 0.2], abs=1e-6)


@pytest.mark.parametrize("weight", [-4, 4])
def test_doubt_costs_or_earns_in_units_of_the_largest_reward(weight):
    model, settings = drifting(0.1, 0.2, 0.3), Settings(curiosity=max(weight, 0), pessimism=max(-weight, 0))
    step = model.for_planning(model, settings).step(ZERO, np.zeros(1, int))
    assert (step.rewards, step.next_states[0, 2]) == (pytest.approx(1 + weight * 2 * 0.1 / 4), pytest.approx(0.2))


def test_members_stop_agreeing_when_they_are_two_degrees_apart(paper):
    usual = Checkpoint.at(paper, 20)
    model = drifting(*np.radians([-0.15, 0, 0.15]))
    found = pair(Checkpoint(CARTPOLE, usual.agent, model, usual.reality), "same-actions", 0)
    assert found.disagrees_at == 7
    assert np.degrees(found.member_range[:, 5, 2]) == pytest.approx([-0.75, 0.75], abs=1e-4)


def test_the_gaussian_loss_is_the_negative_log_likelihood():
    outputs, targets = torch.tensor([[1.5, 1, 2, 0]]), torch.tensor([[4.0, 5, 1]])
    spread = math.exp(log_spreads(outputs.numpy())[0, 0])
    expected = -math.log(NormalDist(1, spread).pdf(4)) - math.log(math.tau) / 2 - LOG_SPREADS[0]
    losses = gaussian_loss(model_loss, outputs, targets)
    assert [loss.item() for loss in losses] == pytest.approx([expected, 9, math.log(2)])


def test_a_gaussian_model_samples_the_noise_that_it_predicts_in_planning_and_on_watch(tiny):
    run = tiny("gaussian=true")
    model, states, actions = model_at(run, -1), ZERO.repeat(4000, axis=0), np.zeros(4000, int)
    drawn, mean = (w.step(states, actions).next_states for w in (model.sampling(np.random.default_rng(0)), model))
    predicted = Doubt.on(CARTPOLE, model, ZERO, actions[:1], ZERO).noise[0]
    assert (drawn - mean).std(axis=0) == pytest.approx(predicted, rel=0.05)
    assert (np.abs((drawn - mean).mean(axis=0)) < 0.06 * predicted).all()

    moment, plan = next(iter(run.moments("plan").items()))
    expected = model_at(run, moment).step(plan.sample.states[0], plan.sample.actions[0]).next_states
    assert 0.2 < np.std((plan.sample.states[1] - expected) / predicted) < 5
    sampled, plain = (RUN_PAGES["watch"](run, moment, Place(noise=noise)).player for noise in (True, False))
    assert [player.panels[1].title for player in (sampled, plain)] == ["Imagined (one sample)", "Imagined"]
    assert sampled.numbers[1] != plain.numbers[1]


def test_rank_correlation():
    x = np.array([1.0, 2, 3, 4])
    assert [rank_correlation(x, y) for y in (x**3, -x, np.array([1, 3, 2, 4]), 0 * x)] == pytest.approx([1, -1, 0.8, 0])


@pytest.mark.parametrize("action", [0, 1])
def test_wind_is_a_force_of_that_spread_with_no_mean(action):
    def velocities(wind):
        env, found = Environment(CARTPOLE, {"wind": wind}), []
        env.reset(seed=0)
        for _ in range(2000):
            env.wrapped.unwrapped.state = np.zeros(4)
            found.append(env.step(action)[0][1])
        return np.array(found)

    calm, windy = velocities(0), velocities(3)
    assert windy.mean() == pytest.approx(calm[0], rel=0.03)
    assert windy.std() == pytest.approx(abs(calm[0]) * 3 / 10, rel=0.05)


def test_a_gaussian_head_finds_the_true_size_of_the_gusts():
    run = bundled.run("windy")
    facts = RUN_PAGES["inspect"](run, len(run.phases) - 1, Place(page="inspect", view="kinds", variable=1)).facts
    assert float(facts["noise"].split()[0]) == pytest.approx(3 * 0.02 * 0.976, rel=0.1)  # force · tick / effective mass


@pytest.mark.parametrize(
    "changes", ["ensemble=3", "gaussian=true", "ensemble=2,gaussian=true,curiosity=1,trust_margin=2"]
)
def test_it_is_saved_whole_and_forks_the_same(tiny, changes):
    run = tiny(changes)
    assert (trained(decode(encode(run)).fork(3)).phases[-1].agent == run.phases[-1].agent).all()
    for view in ("doubt", "kinds"):
        expected = "blank" if (view, changes) == ("doubt", "gaussian=true") else "inspect"
        assert RUN_PAGES["inspect"](run, 12, Place(page="inspect", view=view)).layout == expected
    assert all(RUN_PAGES["train"](run, moment, Place()).diagram for moment in range(8))


def test_doubt_changes_what_planning_learns_and_needs_an_ensemble(tiny):
    assert (
        len({tiny(f"ensemble=2,{more}").phases[-1].agent.tobytes() for more in ("", "curiosity=5", "pessimism=5")}) == 3
    )
    with pytest.raises(InputError, match="set ensemble to 2"):
        tiny("pessimism=1")
