"""A loss that a rare jolt, such as hitting a wall, cannot use to bend the whole model. Huber (1964)."""

from torch import Tensor
from torch.nn import functional


def robust_model_loss(beyond: float, outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Like `model_loss`, but an error is squared only up to `beyond`, and grows linearly from there."""
    state_loss = 2 * functional.huber_loss(outputs[..., :-2], targets[..., :-2], delta=beyond)
    reward_loss = 2 * functional.huber_loss(outputs[..., -2], targets[..., -2], delta=beyond)
    return state_loss, reward_loss, functional.binary_cross_entropy_with_logits(outputs[..., -1], targets[..., -1])
