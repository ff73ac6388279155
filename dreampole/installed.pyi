# The wheel's __init__.pyi. There `core` is inside this package, which is the only place that an editor can find it.
from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, TypeAlias

from pandas import DataFrame  # type: ignore[import-untyped, unused-ignore]

from .core.experiments.results import Result
from .core.parts.loading import Parts
from .core.run import Run as Run
from .core.spec import Spec as Spec
from .core.storage import load as load
from .core.storage import save as save
from .core.tasks.task import Task
from .core.training import train as train
from .core.training import trained as trained

_Showable: TypeAlias = Run | Sequence[Run | Result] | str | PathLike[str]

def compare(
    *methods: str | Iterable[str],
    seeds: str | int | Iterable[int] = ...,
    task: str | Task = ...,
    parts: Parts | None = ...,
) -> list[Result]: ...
def show(what: _Showable, page: str = ..., episode: int | None = ..., **link: Any) -> Any: ...
def frame(what: _Showable, rows: str = ...) -> DataFrame: ...
def main() -> None: ...
