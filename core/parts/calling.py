"""Calling a part, so that a mistake is reported with the learner's own line and the shapes involved."""

import ast
import inspect
import linecache
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from ..errors import InputError, one_line
from ..tasks.faults import at_line, blamed, is_theirs
from ..tasks.source import definition
from .loading import Part

Shape = tuple[int, ...]


class PartError(InputError):
    """A learner's part failed, or gave an answer that cannot be used."""


@dataclass
class Call:
    part: Part
    given: Mapping[str, Any]  # its arguments, in order
    wanted: Mapping[str, Shape]  # its answers, in order

    def made(self, code: Any = None) -> list[Any]:
        """One answer for each that is wanted."""
        try:
            answer = (code or self.part.code)(*self.given.values())
        except InputError:
            raise
        except (Exception, SystemExit) as error:  # The user's code can raise anything.
            if isinstance(error, TypeError) and not (error.__traceback__ and error.__traceback__.tb_next):
                self.refuse(f"must take the arguments ({', '.join(self.given)})")
            fault = blamed(f"Your {self.part.name} failed", error)
            raise PartError(f"{fault} ({self._contract()})") from error
        if answer is None:
            self.refuse(f"returned nothing; expected {_shapes(self.wanted)}")
        if len(self.wanted) == 1:
            return [answer]
        if not isinstance(answer, tuple | list) or len(answer) != len(self.wanted):
            got = f"{len(answer)} things" if isinstance(answer, tuple | list) else "one thing"
            self.refuse(f"returned {got}; expected {_shapes(self.wanted)}")
        return list(answer)

    def arrays(self, finite: bool = True) -> list[np.ndarray]:
        """Its answers as new arrays of the wanted shapes."""
        found = []
        for (name, shape), answer in zip(self.wanted.items(), self.made(), strict=True):
            try:
                array = np.array(answer.detach().numpy() if hasattr(answer, "detach") else answer)
            except ValueError, TypeError, RuntimeError:
                array = np.array(None)
            if array.dtype.kind not in "biuf":
                self.refuse(f"returned {name} as a {type(answer).__name__}; expected numbers of shape {shape}")
            self.check_shape(name, array.shape)
            if finite and not np.isfinite(array).all():
                self.refuse(f"returned {name} with numbers that are not finite")
            found.append(array)
        return found

    def check_shape(self, name: str, got: Sequence[int]) -> None:
        if (shape := tuple(got)) != (wanted := self.wanted[name]):
            square = len(wanted) == 1 and shape == wanted * 2
            hint = ". A column (N, 1) was broadcast against (N,)" if square else ""
            self.refuse(f"returned {name} of the wrong shape: expected {wanted}, got {shape}{hint}")

    def refuse(self, complaint: str) -> NoReturn:
        raise PartError(f"Your {self.part.name} {complaint}.{self._returning_line()}") from None

    def _contract(self) -> str:
        shapes = {name: tuple(value.shape) for name, value in self.given.items() if hasattr(value, "shape")}
        return (f"It got {_shapes(shapes)}, and must" if shapes else "It must") + f" return {_shapes(self.wanted)}."

    def _returning_line(self) -> str:
        """Its last `return`, or else its first line."""
        code = getattr(inspect.unwrap(getattr(self.part.code, "forward", self.part.code)), "__code__", None)
        if not (code and is_theirs(code.co_filename)):
            return ""
        node = definition(code)
        returns = [found.lineno for found in ast.walk(node) if isinstance(found, ast.Return)] if node else []
        line = max(returns, default=code.co_firstlineno)
        return at_line(code.co_filename, line, one_line(linecache.getline(code.co_filename, line), 120))


def _shapes(shapes: Mapping[str, Shape]) -> str:
    return ", ".join(f"{name} {shape}" if shape else f"{name} (one number)" for name, shape in shapes.items())
