"""A learner's own world model. Any module will do, so what is recorded is its whole state and not its layers."""

import inspect
import zlib
from collections.abc import Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from functools import partial
from threading import RLock

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import InputError
from ..parts.calling import Call, PartError
from ..parts.loading import NotLoadedError, Part
from ..parts.seeding import seeded
from ..recipes import recipe_settings
from ..rl.rollout import Array
from ..spec import Spec

MOST_WEIGHTS = 2_000_000
MOST_LAYERS_SHOWN = 3


@dataclass
class FlatState:
    """A module's whole `state_dict` as one entry, so that a run file does not depend on the names in it."""

    module: nn.Module

    def state_dict(self) -> dict[str, Tensor]:
        return {"weights": torch.cat([tensor.flatten().float() for tensor in self.module.state_dict().values()])}

    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        tensors, weights = list(self.module.state_dict().values()), state["weights"]
        sizes = [tensor.numel() for tensor in tensors]
        if len(weights) != sum(sizes):
            raise NotLoadedError(f"Your Model now has {sum(sizes):,} weights, and the run recorded {len(weights):,}.")
        for tensor, saved in zip(tensors, weights.split(sizes), strict=True):
            tensor.copy_(saved.view(tensor.shape))


class OwnNetwork(nn.Module):
    """One of their modules for each member. It is in training mode only while gradients are on."""

    def __init__(self, part: Part, spec: Spec, outputs: int) -> None:
        super().__init__()
        self.part, self.flat, self._outputs, self._lock = part, FlatState(self), outputs, RLock()
        self._restored: Array | None = None
        settings, inputs = spec.stages[0].settings, spec.task.state_size + spec.task.action_space.size
        self._may_add_outputs = "model_loss" in spec.parts and not settings.gaussian  # which only their loss reads
        call, make = Call(part, {"inputs": inputs, "outputs": outputs}, {"an nn.Module": ()}), part.code
        if "width" in inspect.signature(part.code).parameters:
            make = partial(part.code, width=settings.model_width)
        elif not spec.retired and settings.model_width != recipe_settings(spec.recipe).model_width:
            raise InputError("model_width has no effect on your Model. Give your Model a third argument, called width.")
        with seeded(spec.seed):
            members = [call.made(make)[0] for _ in range(settings.ensemble)]
            if not isinstance(members[0], nn.Module):
                call.refuse(f"made a {type(members[0]).__name__}; expected an nn.Module")
            self.members = nn.ModuleList(members)
            _, once, again = (
                self.function(np.ones((2, inputs), np.float32)) for _ in range(3)
            )  # a lazy layer is made too
        self.is_random = not np.array_equal(once, again)
        size = sum(tensor.numel() for tensor in self.state_dict().values())
        if not any(weight.requires_grad for weight in self.parameters()):
            raise PartError("Your Model has no weights to learn. If its layers are in a list, use an nn.ModuleList.")
        if size > MOST_WEIGHTS:
            raise PartError(f"Your Model has {size:,} weights in all, but a run can record at most {MOST_WEIGHTS:,}.")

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

    def function(self, inputs: Array) -> Array:
        with torch.no_grad():
            outputs: Array = self.forward(torch.from_numpy(inputs)).numpy()
        return outputs

    def recorded(self, weights: Array, inputs: Array) -> Array:
        """`function`, as it was with these weights. All of a run's moments share one module, which is slow to make."""
        with self._lock:
            if self._restored is not weights:
                self.flat.load_state_dict({"weights": torch.tensor(weights)})
                self._restored = weights
            with seeded(zlib.crc32(inputs.tobytes())) if self.is_random else nullcontext():
                return self.function(inputs)

    def hidden(self, weights: Array, inputs: Array) -> list[Array]:
        """What the first member's first few hidden layers output: its activations if they are modules."""
        seen: list[tuple[bool, Array]] = []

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
