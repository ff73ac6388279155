"""A run's networks as ordinary PyTorch modules. Their first and last layers do the run's standardising."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from ..algorithms.networks import Layers, layers_of
from ..algorithms.own_network import OwnNetwork
from ..algorithms.recorded import model_at
from ..algorithms.recorded_tables import has_tables
from ..analysis.pixels.latent_run import as_numbers
from ..errors import InputError
from ..parts.loading import own
from ..rl.rollout import Array
from ..run import Run


def networks(run: Run, episode: int | None) -> nn.ModuleDict:
    if has_tables(run):
        raise InputError("Dyna-Q keeps tables, and has no networks. `run.policy()` acts by its table of values.")
    if "measure_units" in run.spec.stages[0].retired:
        raise InputError("This run's release squashed its agent's inputs, which these modules do not. Use its policy.")
    state_at, moment = run.state_at, run.moment_after(episode)
    agent, inputs = state_at("agent", moment), state_at("agent_inputs", moment)
    actor, critic = (_stack(layers_of(agent, name), nn.Tanh) for name in ("actor.", "critic."))
    found: dict[str, nn.Module] = {
        "actor": nn.Sequential(_standardising(**inputs), actor),
        "critic": nn.Sequential(_standardising(**inputs), critic, _scaling(**state_at("agent_values", moment))),
    }
    if any(at <= moment for at in run.moments("fit")):
        members = _models(as_numbers(run, moment), moment)
        found["model"] = nn.ModuleList(members) if members[1:] else members[0]
    if run.task.channels:
        encoder = state_at("encoder", moment)
        found["encoder"] = _linear(encoder["weights"], encoder["offset"])
        decoder = _stack(layers_of(state_at("decoder", moment)), nn.ReLU)
        found["decoder"] = nn.Sequential(decoder, nn.Sigmoid())
    return nn.ModuleDict(found).eval()


def _models(run: Run, moment: int) -> list[nn.Module]:
    """Each takes a state and an encoded action, and ends with the change of state, the reward and a terminal logit."""
    model, state = model_at(run, moment), run.state_at("model", moment)
    inputs, targets = model.plain.input_normaliser, model.plain.target_normaliser
    size, actions = run.task.state_size, run.task.action_space.size
    outputs = size + 2 + size * model.gaussian
    bodies: Sequence[nn.Module]
    if part := own(run.spec.parts, "model"):
        network = OwnNetwork(part, run.spec, outputs)
        network.flat.load_state_dict({"weights": torch.tensor(state["weights"])})
        bodies = list(network.members)
    else:
        stacked = [(w.reshape(model.members, *w.shape[-2:]), b.reshape(model.members, -1)) for w, b in layers_of(state)]
        bodies = [_stack([(w[member], b[member]) for w, b in stacked], nn.ReLU) for member in range(model.members)]
    before = np.pad(inputs.mean, (0, actions)), np.pad(inputs.std, (0, actions), constant_values=1)
    others = outputs - size - 2, 1  # any spreads come first, and the logit last
    after = np.pad(targets.mean, others), np.pad(targets.std, others, constant_values=1)
    return [nn.Sequential(_standardising(*before), body, _scaling(*after)) for body in bodies]


def _linear(matrix: Array, bias: Array) -> nn.Linear:
    layer = nn.utils.skip_init(nn.Linear, *matrix.shape)  # so that it draws none of the user's random numbers
    layer.load_state_dict({"weight": torch.tensor(matrix.T.copy()), "bias": torch.tensor(bias.ravel())})
    assert isinstance(layer, nn.Linear)
    return layer


def _stack(layers: Layers, activation: type[nn.Module]) -> nn.Sequential:
    return nn.Sequential(*[module for layer in layers for module in (_linear(*layer), activation())][:-1])


def _scaling(mean: Array, std: Array) -> nn.Module:
    return _linear(np.diag(std), mean).requires_grad_(False)


def _standardising(mean: Array, std: Array) -> nn.Module:
    """In two layers, since a small spread around a large mean would lose its digits in one."""
    inverse = 1 / np.where(std > 0, std, np.inf)
    return nn.Sequential(_scaling(-mean, np.ones_like(std)), _scaling(np.zeros_like(std), inverse))
