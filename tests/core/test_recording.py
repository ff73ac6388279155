"""What stands in for plain PyTorch, held to plain PyTorch."""

from itertools import islice

import numpy as np
import pytest
import torch
from torch import nn

from core.recording.layers import recorded
from core.recording.modules import Mirror, describe
from core.recording.phases import Fit
from core.recording.speed import LeanAdam
from core.rl.config import Config
from core.rl.dyna import build
from core.rl.networks import MLP, as_function, initialise
from core.tasks import TASKS
from core.tasks.environment import real_world

rng = np.random.default_rng


def network(activation=nn.Tanh):
    initialise(made := MLP(4, 16, 3, activation), rng(0))
    return made


@pytest.mark.parametrize("activation", [nn.Tanh, nn.ReLU])
@pytest.mark.parametrize("shape", [(4,), (1, 4), (7, 4), (5, 3, 4)])
def test_recorded_layers_compute_what_torch_does(activation, shape):
    module, inputs = network(activation), rng(1).normal(size=shape).astype(np.float32)
    mirror, expected = Mirror(module), as_function(module)(inputs)
    assert mirror.function(inputs) == pytest.approx(expected, abs=1e-6)
    assert recorded(mirror.layers, mirror.weights())(inputs) == pytest.approx(expected, abs=1e-6)


def test_a_layer_that_cannot_be_recorded_is_never_taken_for_another():
    with pytest.raises(TypeError, match="GELU"):
        describe(network(nn.GELU))


def test_the_loop_learns_the_same_with_and_without_the_speed_tricks():
    def weights(**tricks):
        config = Config(k=1, d=2, n=2, first_fit_updates=5, horizon=10)
        loop = build(real_world(TASKS["cartpole"], {}), config, rng(0), **tricks)
        assert len(list(islice(loop.run(), 19))) == 19
        modules = (loop.agent_trainer.actor, loop.agent_trainer.critic, loop.model_trainer.network)
        return np.concatenate([Mirror(module).weights() for module in modules])

    assert weights(adam=LeanAdam, function=lambda module: Mirror(module).function) == pytest.approx(weights(), abs=2e-4)


def test_the_first_fit_keeps_the_models_that_it_really_passed_through(tiny):
    whole, half = (next(iter(tiny(f"first_fit_updates={n},balance=false").moments(Fit).values())) for n in (8, 4))
    assert whole.early_updates.tolist() == [1, 2, 4]
    assert (whole.early_models[-1] == half.model).all()


def test_predicting_the_change_beats_predicting_the_state(paper):
    seen, errors = paper.buffer_at(paper.moment_after(32)).transitions, {}
    for target in ("change", "state"):
        loop = build(real_world(paper.task, {}), Config(target=target), rng(0), adam=LeanAdam)
        with torch.enable_grad():
            list(loop.model_trainer.fit(seen, loop.sample(rng(0), seen.terminal, 200, 64)))
        guess = loop.imagination.step(seen.states, seen.actions).next_states
        errors[target] = np.abs(guess - seen.next_states)[:, 2].mean()
    assert errors["change"] < np.radians(0.15) < errors["state"] / 3


def test_a_time_limit_is_not_a_terminal(paper):
    assert next(act.real for act in paper.acts if act.real.steps == 200).terminal.sum() == 0


def test_an_interrupt_in_the_middle_of_appending_leaves_the_run_whole(tiny, monkeypatch):
    whole = tiny()
    run = whole.branch(whole.spec, 2)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(type(run.spec), "solved_by", interrupt)
        run.append(whole.phases[3])
    assert (len(run.phases), len(run.tallies), len(run.acts), run.returns) == (3, 3, 1, whole.returns[:1])
