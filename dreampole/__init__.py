"""Dreampole from Python: `from dreampole import Run, Spec, trained, compare`. docs/project.md shows the whole path.

Importing this also makes `core` and `visualizer` importable, wherever they were installed.
"""

import importlib.util
import sys
from pathlib import Path

# These are lazy so that a command or a screen that does not train never waits for torch.
lazy from core.deployment.evaluation import evaluate
lazy from core.run import Run
lazy from core.spec import Spec
lazy from core.storage import load, save
lazy from core.tasks import shapes
lazy from core.tasks.describing import describe
lazy from core.tasks.shapes import Scene
lazy from core.tasks.task import Constant, Task, Variable
lazy from core.training import train
lazy from visualizer.cli.commands import main
lazy from visualizer.notebook import showing as _showing
lazy from visualizer.notebook.exporting import export
lazy from visualizer.notebook.frames import frame
lazy from visualizer.notebook.learning import compare, trained
lazy from visualizer.notebook.showing import show

__all__ = ["Constant", "Run", "Scene", "Spec", "Task", "Variable", "compare", "describe", "evaluate", "export"]
__all__ += ["frame", "load", "main", "save", "shapes", "show", "train", "trained"]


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


def _display(value: Run | _showing.Results) -> None:
    _showing.display(value)


_provide("core")
_provide("visualizer")

# In a notebook, runs and comparisons display themselves. That is set up here, because `core` imports no screen.
if "IPython" in sys.modules and hasattr(_shell := sys.modules["IPython"].get_ipython(), "kernel"):
    for _kind in (("core.run", "Run"), ("visualizer.notebook.showing", "Results")):
        _shell.display_formatter.ipython_display_formatter.for_type_by_name(*_kind, _display)
