"""The pages that show one moment of one run."""

from collections.abc import Callable

from core.run import Run
from visualizer.pages.inspect import inspect
from visualizer.pages.train import train
from visualizer.pages.watch import watch
from visualizer.views.place import Place
from visualizer.views.view import View

RUN_PAGES: dict[str, Callable[[Run, int, Place], View]] = {"watch": watch, "train": train, "inspect": inspect}
