"""Dreampole from Python: `from dreampole import Run, Spec, trained, compare`. docs/project.md shows the whole path.

Importing this also makes `core` and `visualizer` importable, wherever they were installed.
"""

import importlib
import importlib.util
import sys
from pathlib import Path
from typing import TYPE_CHECKING

__all__ = ["Constant", "Run", "Scene", "Spec", "Task", "Variable", "compare", "describe", "evaluate", "export"]
__all__ += ["frame", "load", "save", "shapes", "show", "train", "trained"]
_HOMES = {
    "Constant": "core.tasks.task",
    "Run": "core.run",
    "Scene": "core.tasks.shapes",
    "Spec": "core.spec",
    "Task": "core.tasks.task",
    "Variable": "core.tasks.task",
    "compare": "visualizer.notebook.learning",
    "describe": "core.tasks.describing",
    "evaluate": "core.deployment.evaluation",
    "export": "visualizer.notebook.exporting",
    "frame": "visualizer.notebook.frames",
    "load": "core.storage",
    "save": "core.storage",
    "shapes": "core.tasks",
    "show": "visualizer.notebook.showing",
    "train": "core.training",
    "trained": "visualizer.notebook.learning",
}


def _provide(package: str) -> None:
    # A wheel holds the project's tree inside this package; a clone holds it beside.
    here = Path(__file__).resolve().parent
    ours = (here if (here / "app.py").exists() else here.parent) / package / "__init__.py"
    found = importlib.util.find_spec(package)
    folders = found.submodule_search_locations or [] if found else []
    theirs = (found and found.origin) or next(
        (str(file) for folder in folders for file in Path(folder).glob("**/*.py")), None
    )
    if theirs and Path(theirs).resolve() != ours:
        raise ImportError(
            f"Dreampole needs the name `{package}` for a package of its own, but you have a `{package}` too, at "
            f"{theirs}. Rename yours, or work in another folder."
        )
    if package not in sys.modules or not (found and found.origin):
        spec = importlib.util.spec_from_file_location(package, ours)
        assert spec and spec.loader
        sys.modules[package] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


def _display(value: object) -> None:
    importlib.import_module(_HOMES["show"]).display(value)


_provide("core")
_provide("visualizer")

# In a notebook, runs and comparisons display themselves. That is set up here, because `core` imports no screen.
if "IPython" in sys.modules and hasattr(_shell := sys.modules["IPython"].get_ipython(), "kernel"):
    for _kind in (("core.run", "Run"), (_HOMES["show"], "Results")):
        _shell.display_formatter.ipython_display_formatter.for_type_by_name(*_kind, _display)

if TYPE_CHECKING:
    from core.deployment.evaluation import evaluate
    from core.run import Run
    from core.spec import Spec
    from core.storage import load, save
    from core.tasks import shapes
    from core.tasks.describing import describe
    from core.tasks.shapes import Scene
    from core.tasks.task import Constant, Task, Variable
    from core.training import train
    from visualizer.notebook.exporting import export
    from visualizer.notebook.frames import frame
    from visualizer.notebook.learning import compare, trained
    from visualizer.notebook.showing import show
else:

    def __getattr__(name: str) -> object:
        """On first use, so that a command or a screen that does not train never waits for torch."""
        if name not in _HOMES:
            raise AttributeError(f"module 'dreampole' has no attribute {name!r}")
        return getattr(importlib.import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]


def main() -> None:
    from visualizer.cli import commands

    commands.main()
