# The wheel's __init__.pyi. There `core` is inside this package, which is the only place that an editor can find it.
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any

from pandas import DataFrame  # type: ignore[import-untyped, unused-ignore]

from .core.deployment.evaluation import evaluate as evaluate
from .core.experiments.results import Result
from .core.parts.loading import Parts
from .core.run import Run as Run
from .core.spec import Spec as Spec
from .core.storage import load as load
from .core.storage import save as save
from .core.tasks import TaskLike
from .core.tasks import shapes as shapes
from .core.tasks.describing import describe as describe
from .core.tasks.shapes import Scene as Scene
from .core.tasks.task import Constant as Constant
from .core.tasks.task import Task as Task
from .core.tasks.task import Variable as Variable
from .core.training import train as train
from .core.training import trained as trained

type _Showable = Run | Sequence[Run | Result] | str | PathLike[str]

class _Results(list[Result]):
    def within(self, budget: int) -> _Results: ...
    def with_baseline(self, name: str, *logs: str | PathLike[str]) -> _Results: ...

def compare(
    *methods: str | Iterable[str] | Mapping[str, str],
    seeds: str | int | Iterable[int] = ...,
    task: TaskLike = ...,
    parts: Parts | None = ...,
    budget: int | None = ...,
) -> _Results: ...
def export(
    what: _Showable, path: str | PathLike[str], table: bool = ..., overwrite: bool = ..., **link: Any
) -> None: ...
def show(what: _Showable, page: str = ..., episode: int | None = ..., **link: Any) -> Any: ...
def frame(what: _Showable, rows: str = ..., episode: int | None = ..., **link: Any) -> DataFrame: ...
def main() -> None: ...
