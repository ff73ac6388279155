"""Speed tricks, kept out of the way of the reader of `core.rl`. None changes what is computed."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from threading import Lock
from typing import Any

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch.optim.adam import adam

from ..rl.buffer import ReplayBuffer, Transitions
from ..rl.rollout import Episodes


class LeanAdam:
    """`torch.optim.Adam`, through the function that it calls. The class costs a second of imports on first use."""

    def __init__(self, parameters: Iterable[Any], lr: float = 1e-3) -> None:
        listed = list(parameters)
        groups: list[Any] = listed if isinstance(listed[0], dict) else [{"params": listed, "lr": lr}]
        self.param_groups = [{"params": list(group["params"]), "lr": group["lr"]} for group in groups]
        self.averages = [
            ([*map(torch.zeros_like, tensors)], [*map(torch.zeros_like, tensors)], [torch.zeros(()) for _ in tensors])
            for tensors in (group["params"] for group in self.param_groups)
        ]

    def state_dict(self) -> dict[str, torch.Tensor]:
        return {str(index): tensor for index, tensor in enumerate(chain(*chain(*self.averages)))}

    def load_state_dict(self, state: dict[str, torch.Tensor]) -> None:
        for name, tensor in self.state_dict().items():
            tensor.copy_(state[name])

    def zero_grad(self) -> None:
        for group in self.param_groups:
            for tensor in group["params"]:
                tensor.grad = None

    @torch.no_grad()
    def step(self) -> None:
        for group, (means, squares, steps) in zip(self.param_groups, self.averages, strict=True):
            tensors, rate = group["params"], group["lr"]
            gradients = [torch.zeros_like(tensor) if tensor.grad is None else tensor.grad for tensor in tensors]
            adam(
                tensors, gradients, means, squares, [], steps,
                fused=True, amsgrad=False, maximize=False, lr=rate, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0,
            )  # fmt: skip


class CachedBuffer(ReplayBuffer):
    """It keeps its table of transitions, and adds only the new episodes to it."""

    _table: Transitions
    _in_table = 0  # how many of the episodes
    _last: Episodes | None = None

    @property
    def transitions(self) -> Transitions:
        if self._in_table and self.episodes[self._in_table - 1] is not self._last:
            self._in_table = 0
        if new := [Transitions.of(episode) for episode in self.episodes[self._in_table :]]:
            tables = [self._table, *new] if self._in_table else new
            self._table = Transitions._make(np.concatenate(column) for column in zip(*tables, strict=True))
            self._in_table, self._last = len(self.episodes), self.episodes[-1]
        return self._table


class OneThread:
    """The networks are tiny, and more threads only wait for one another. The caller's own counts come back after."""

    def __init__(self) -> None:
        self._blas = ThreadpoolController().select(user_api="blas")
        self._lock, self._users, self._undo = Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:  # the counts belong to the process, so the last thread to leave restores them
            if not self._users:
                self._undo.enter_context(self._blas.limit(limits=1))
                self._undo.callback(torch.set_num_threads, torch.get_num_threads())
            self._users += 1
            torch.set_num_threads(1)
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._undo.close()


one_thread = OneThread()
