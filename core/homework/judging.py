"""Comparing an answer with the right one, and naming the mistake."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from ..errors import InputError

ROWS = 37  # in a batch; no other axis has this length, so two such axes can only come from broadcasting
BROADCAST = (
    f"A column ({ROWS}, 1) was broadcast against a vector ({ROWS},), which makes a square ({ROWS}, {ROWS}): "
    "every row is compared with every other. Give both the same shape."
)


class WrongError(InputError):
    """An answer ran, and is not right."""


def close(got: Any, wanted: Any) -> bool:
    got, wanted = (x.detach().numpy() if isinstance(x, torch.Tensor) else x for x in (got, wanted))
    return bool(np.allclose(got, wanted, rtol=5e-4, atol=5e-5 + 2e-6 * np.abs(wanted).max()))


def expect(name: str, got: Any, wanted: Any, mistakes: Mapping[str, Any]) -> None:
    """`mistakes` maps the message for each usual mistake to the result that it would give."""
    if close(got, wanted):
        return
    for words, result in {**mistakes, f"Wrong sign: {name} is the negative of what it should be.": -wanted}.items():
        if close(got, result):
            raise WrongError(words)
    got, wanted = (np.asarray(x.detach() if isinstance(x, torch.Tensor) else x) for x in (got, wanted))
    worst = np.unravel_index(np.abs(got - wanted).argmax(), wanted.shape)
    where = f"[{', '.join(map(str, worst))}]" if worst else ""
    raise WrongError(f"On test inputs, {name}{where} is {got[worst]:.4g} but should be {wanted[worst]:.4g}.")


class Broadcasts(TorchFunctionMode):
    """Notices a tensor with the batch along two axes."""

    seen = False

    def __torch_function__(
        self, func: Callable[..., Any], types: object, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        shapes = [value.shape for value in (*args, result) if isinstance(value, torch.Tensor)]
        self.seen |= any(shape.count(ROWS) > 1 for shape in shapes) or (
            (ROWS, 1) in shapes and (ROWS,) in shapes[:2] and "loss" in func.__name__
        )
        return result


@contextmanager
def special_case(case: str) -> Iterator[Broadcasts]:
    """Names the case in any failure. A wrong value is blamed on broadcasting, if what this yields has seen any."""
    broadcasts = Broadcasts()
    try:
        yield broadcasts
    except InputError as error:
        cause = BROADCAST if broadcasts.seen and isinstance(error, WrongError) else str(error)
        raise WrongError(f"With {case}: {cause}" if case else cause) from None


def gradient(loss: torch.Tensor, of: torch.Tensor) -> torch.Tensor:
    found = torch.autograd.grad(loss, of, retain_graph=True, allow_unused=True)[0] if loss.requires_grad else None
    return torch.zeros_like(of) if found is None else found
