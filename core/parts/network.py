"""A learner's own world model. Any module will do, so what is recorded is its whole state and not its layers."""

import inspect
import zlib
from contextlib import ExitStack, nullcontext
from functools import partial
from threading import RLock

import numpy as np
import torch
from torch import Tensor, nn

from ..rl.actions import ActionSpace
from ..rl.config import Config
from ..rl.rollout import Floats
from ..rl.world_model import output_count
from .calling import Call, PartError
from .loading import Part
from .seeding import seeded

MOST_WEIGHTS = 2_000_000
MOST_LAYERS_SHOWN = 3


def takes_width(part: Part) -> bool:
    return "width" in inspect.signature(part.code).parameters


class OwnNetwork(nn.Module):
    """One of their modules for each member. It is in training mode only while gradients are on."""

    layers = ()

    def __init__(self, part: Part, size: int, actions: ActionSpace, config: Config, seed: int, own_loss: bool) -> None:
        super().__init__()
        self.part, self._outputs, self._lock = part, output_count(size, config), RLock()
        self._restored: Floats | None = None
        self._may_add_outputs = own_loss and not config.gaussian  # such as spreads, which only their loss reads
        inputs = size + actions.size
        call = Call(part, {"inputs": inputs, "outputs": self._outputs}, {"an nn.Module": ()})
        make = partial(part.code, width=config.model_width) if takes_width(part) else part.code
        with seeded(seed):
            members = [call.made(make)[0] for _ in range(config.ensemble)]
            if not isinstance(members[0], nn.Module):
                call.refuse(f"made a {type(members[0]).__name__}; expected an nn.Module")
            self.members = nn.ModuleList(members)
            _, once, again = (
                self.function(np.ones((2, inputs), np.float32)) for _ in range(3)
            )  # a lazy layer is made too
        self._random = not np.array_equal(once, again)
        self.size = sum(tensor.numel() for tensor in self.state_dict().values())
        if not any(weight.requires_grad for weight in self.parameters()):
            raise PartError("Your Model has no weights to learn. Keep a list of layers in an nn.ModuleList.")
        if self.size > MOST_WEIGHTS:
            raise PartError(f"Your Model has {self.size:,} weights in all, and a run records at most {MOST_WEIGHTS:,}.")

    def forward(self, inputs: Tensor) -> Tensor:
        if self.training != torch.is_grad_enabled():
            self.train(not self.training)
        if len(self.members) == 1:
            return self._apply_member(self.members[0], inputs)
        shared = inputs.expand(len(self.members), -1, -1)
        return torch.stack([self._apply_member(*pair) for pair in zip(self.members, shared, strict=True)])

    def _apply_member(self, member: nn.Module, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(end_dim=-2).clone()  # it may write into them
        call = Call(self.part, {"inputs": rows}, {"outputs": (len(rows), self._outputs)})
        (outputs,) = call.made(member)
        if not isinstance(outputs, Tensor):
            call.refuse(f"returned a {type(outputs).__name__}; expected one tensor of shape {call.wanted['outputs']}")
        if not (self._may_add_outputs and outputs.shape[:-1] == rows.shape[:1] and outputs.shape[-1] > self._outputs):
            call.check_shape("outputs", outputs.shape)
        return outputs.float() if inputs.ndim == 2 else outputs.float().unflatten(0, inputs.shape[:-1])

    def function(self, inputs: Floats) -> Floats:
        with torch.no_grad():
            outputs: Floats = self.forward(torch.from_numpy(inputs)).numpy()
        return outputs

    def recorded(self, weights: Floats, inputs: Floats) -> Floats:
        """`function`, as it was with these weights. All of a run's moments share one module, which is slow to make."""
        with self._lock:
            if self._restored is not weights:
                self.restore(weights)
            with seeded(zlib.crc32(inputs.tobytes())) if self._random else nullcontext():
                return self.function(inputs)

    def hidden(self, weights: Floats, inputs: Floats) -> list[Floats]:
        """What the first member's first few hidden layers output: its activations if they are modules."""
        seen: list[tuple[bool, Floats]] = []

        def note(module: nn.Module, _: object, output: object) -> None:
            if isinstance(output, Tensor) and output.ndim == 2 and len(output) == len(inputs):
                seen.append((type(module).__module__.endswith("activation"), output.numpy().copy()))

        leaves = [module for module in self.members[0].modules() if not list(module.children())]
        with self._lock, ExitStack() as hooks:
            for leaf in leaves:
                hooks.enter_context(leaf.register_forward_hook(note))
            self.recorded(weights, inputs)
        layers = [output for activation, output in seen if activation] or [output for _, output in seen[:-1]]
        return layers[:MOST_LAYERS_SHOWN]

    def weights(self) -> Floats:
        return torch.cat([tensor.flatten().float() for tensor in self.state_dict().values()]).numpy()

    def restore(self, weights: Floats) -> None:
        if len(weights) != self.size:
            raise PartError(f"Your Model now has {self.size:,} weights, and the run recorded {len(weights):,}.")
        tensors = list(self.state_dict().values())
        for tensor, saved in zip(tensors, torch.tensor(weights).split([t.numel() for t in tensors]), strict=True):
            tensor.copy_(saved.view(tensor.shape))
        self._restored = weights
