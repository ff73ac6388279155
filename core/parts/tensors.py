"""The two losses, fitted to where `core.rl` calls them. They see flat batches."""

import torch
from torch import Tensor

from .calling import Call
from .loading import Part


def model_loss(part: Part, outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    given = {"outputs": outputs.flatten(end_dim=-2), "targets": targets.flatten(end_dim=-2)}
    state, reward, terminal = _losses(part, given, ("state_loss", "reward_loss", "terminal_loss"))
    return state, reward, terminal


def a2c_loss(
    part: Part, log_probabilities: Tensor, advantages: Tensor, values: Tensor, returns: Tensor, weights: Tensor
) -> tuple[Tensor, Tensor]:
    # The same numbers, but with the gradient that `returns - values` has in a loop of one's own.
    advantages = advantages + (values.detach() - values)
    given = {
        "log_probabilities": log_probabilities,
        "advantages": advantages,
        "values": values,
        "returns": returns,
        "weights": weights,
    }
    actor, critic = _losses(
        part, {name: tensor.flatten() for name, tensor in given.items()}, ("actor_loss", "critic_loss")
    )
    return actor, critic


def _losses(part: Part, given: dict[str, Tensor], names: tuple[str, ...]) -> list[Tensor]:
    call = Call(part, {name: tensor.clone() for name, tensor in given.items()}, dict.fromkeys(names, ()))
    losses = call.made()
    for name, loss in zip(names, losses, strict=True):
        if not isinstance(loss, Tensor):
            call.refuse(f"returned {name} as a {type(loss).__name__}, which has no gradient; expected a tensor")
        if loss.numel() != 1:
            call.check_shape(name, loss.shape)
        if not loss.isfinite() and all(tensor.abs().max() < 1e6 for tensor in given.values()):
            call.refuse(f"returned a {name} of {loss.item()}")
    if not any(loss.requires_grad for loss in losses):
        call.refuse("returned losses with no gradient, so nothing could learn")
    return [loss.reshape(()).to(torch.float32) for loss in losses]
