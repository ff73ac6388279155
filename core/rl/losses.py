"""What the networks minimise. Each loss is a single number, and `a2c_loss` and `model_loss` gather them.

The agent's are weighted means over steps: `weights` (T, N) add up to 1, and are 0 in the padding.
"""

import torch
from torch import Tensor
from torch.nn import functional

from .world_model import LOG_SPREADS, gaussian_heads, heads


def a2c_loss(
    log_probabilities: Tensor, advantages: Tensor, values: Tensor, returns: Tensor, weights: Tensor
) -> tuple[Tensor, Tensor]:
    """The actor's loss and the critic's."""
    return policy_gradient_loss(log_probabilities, advantages, weights), value_loss(values, returns, weights)


def policy_gradient_loss(log_probabilities: Tensor, advantages: Tensor, weights: Tensor) -> Tensor:
    """-mean(log pi(a | s) * advantage), from the log probabilities of the actions taken. All are (T, N).

    Lowering it makes an action likelier if it turned out better than expected. The advantage is a verdict on the
    action, not something to optimise, so no gradient may flow through it. Mnih et al. (2016), section 4.
    """
    return -(weights * log_probabilities * advantages.detach()).sum()


def value_loss(values: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """mean((V(s) - target)^2), with the target held fixed. All are (T, N). Mnih et al. (2016), section 4."""
    return (weights * (values - targets.detach()) ** 2).sum()


def model_loss(
    outputs: Tensor, targets: Tensor, robust_beyond: float = 0, gaussian: bool = False
) -> tuple[Tensor, Tensor, Tensor]:
    """The world model's three losses, from its outputs and what they should have been. Both are (B, S + 2)."""
    if gaussian:  # Extra
        log_spread, outputs = gaussian_heads(outputs, torch.tanh)
    state, reward, logit = heads(outputs)
    true_state, true_reward, terminal = heads(targets)
    if robust_beyond:  # Extra
        errors = robust_loss(state, true_state, robust_beyond), robust_loss(reward, true_reward, robust_beyond)
    else:
        errors = state_loss(state, true_state), reward_loss(reward, true_reward)
    if gaussian:  # Extra
        errors = gaussian_loss(state, log_spread, true_state), errors[1]
    return *errors, terminal_loss(logit, terminal)


def state_loss(predicted: Tensor, target: Tensor) -> Tensor:
    """mean((predicted - target)^2), over (B, S). This and the next two are from the paper that config.py follows."""
    return functional.mse_loss(predicted, target)


def reward_loss(predicted: Tensor, target: Tensor) -> Tensor:
    """mean((predicted - target)^2), over (B,)."""
    return functional.mse_loss(predicted, target)


def terminal_loss(logits: Tensor, terminal: Tensor) -> Tensor:
    """Cross-entropy over (B,): -mean(terminal * log(p) + (1 - terminal) * log(1 - p)), where p = sigmoid(logit)."""
    return functional.binary_cross_entropy_with_logits(logits, terminal)


def robust_loss(predicted: Tensor, target: Tensor, beyond: float) -> Tensor:
    """Extra. Squared error up to an error of `beyond`, and linear from there, so that a rare jolt cannot bend the
    whole model. It is twice Huber's (1964) loss."""
    return 2 * functional.huber_loss(predicted, target, delta=beyond)


def gaussian_loss(predicted: Tensor, log_spread: Tensor, target: Tensor) -> Tensor:
    """Extra. mean(((predicted - target) / spread)^2 / 2 + log spread), less the least that it can be.

    This is the negative log-likelihood of a Gaussian, which is lowest when the spread is the size of the errors.
    Nix and Weigend (1994).
    """
    return (((predicted - target) / log_spread.exp()) ** 2 / 2 + log_spread).mean() - LOG_SPREADS[0]
