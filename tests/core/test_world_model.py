import numpy as np
import pytest
import torch

from core.buffer import Memory
from core.model_fitting import ModelFitter
from core.optimiser import Optimiser
from core.rollout import replaying, rollout
from core.settings import Settings
from core.tasks import TASKS
from core.world_model import WorldModel, meaningful

rng = np.random.default_rng


@pytest.mark.parametrize(("size", "terminals"), [(2, 1), (3, 1), (64, 32)])
def test_half_of_every_batch_is_terminal(paper, size, terminals):
    memory = paper.memory_at(paper.moment_after(10))
    assert (memory.transitions.terminal[memory.batches(rng(0), 20, size, True)].sum(axis=1) == terminals).all()


def test_plain_batches_keep_the_natural_share(paper):
    memory = paper.memory_at(paper.moment_after(10))
    terminal = memory.transitions.terminal
    assert terminal[memory.batches(rng(0), 200, 64, False)].mean() == pytest.approx(terminal.mean(), rel=0.2)


def test_a_time_limit_is_not_in_the_terminal_pool(paper):
    memory = Memory()
    memory.add(next(act.real for act in paper.acts if act.real.steps == 200))
    assert memory.transitions.terminal.sum() == 0
    assert memory.batches(rng(0), 3, 8, True).shape == (3, 8)


def test_numpy_and_torch_run_the_same_network(paper):
    network, inputs = paper.model_at(100).network, rng(0).normal(size=(5, 6)).astype(np.float32)
    assert Optimiser(network).predict(inputs).detach().numpy() == pytest.approx(network(inputs), abs=1e-5)


def test_the_optimiser_is_torchs_adam(paper):
    network, inputs = paper.agent_at(0).critic, rng(0).normal(size=(5, 4)).astype(np.float32)
    copies = [[torch.tensor(array, requires_grad=True) for array in layer] for layer in network.layers]
    reference, ours = torch.optim.Adam([tensor for layer in copies for tensor in layer], lr=0.01), Optimiser(network)
    for _ in range(3):
        (w1, b1), (w2, b2), (w3, b3) = copies
        reference.zero_grad()
        (((torch.tensor(inputs) @ w1 + b1).tanh() @ w2 + b2).tanh() @ w3 + b3 - 1).square().mean().backward()
        reference.step()
        ours.descend((ours.predict(inputs) - 1).square().mean(), 0.01)
    assert network.layers[0][0] == pytest.approx(copies[0][0].detach().numpy(), abs=1e-5)


def test_the_three_losses_have_their_known_values_for_a_silent_network(paper):
    seen = paper.memory_at(paper.moment_after(5)).transitions
    every = np.arange(len(seen.actions))[None]
    losses = ModelFitter(WorldModel(TASKS["cartpole"], Settings())).fit(seen, every, 1e-3)
    assert losses[0] == pytest.approx([1, 0, np.log(2)], abs=1e-4)


def test_predicting_the_change_beats_predicting_the_state(paper):
    memory, errors = paper.memory_at(paper.moment_after(32)), {}
    seen = memory.transitions
    for target in ("change", "state"):
        model = WorldModel(TASKS["cartpole"], Settings(target=target))
        model.network.initialise(rng(0))
        ModelFitter(model).fit(seen, memory.batches(rng(0), 200, 64, True), 1e-3)
        errors[target] = np.abs(model.step(seen.states, seen.actions).next_states - seen.next_states)[:, 2].mean()
    assert errors["change"] < np.radians(0.15) < errors["state"] / 3


def test_a_runaway_episode_is_cut_and_pays_no_more_than_was_seen(paper):
    model = paper.model_at(100)
    model.network.weights *= 40
    model.network.layers[-1][0][:, -1], model.network.layers[-1][1][-1] = 0, -20  # and never says "terminal"
    episode = rollout(model, replaying(np.zeros((200, 1), int)), np.zeros((1, 4), np.float32), 200)
    assert not meaningful(episode.states[-1])[0]
    assert np.isfinite(episode.states).all()
    assert episode.returns[0] == episode.steps < 20
