"""The pages that show one moment of one run. Watch is the first picture, so it does not wait for the others' code."""

from collections.abc import Callable

from core.run import Run
from visualizer.pages.watch import watch
from visualizer.views.place import Place
from visualizer.views.view import View


def train(run: Run, moment: int, place: Place, training: bool = False, autoplay: bool = False) -> View:
    from visualizer.pages.train import train

    return train(run, moment, place, training, autoplay)


def inspect(run: Run, moment: int, place: Place) -> View:
    from visualizer.pages.inspect import inspect

    return inspect(run, moment, place)


RUN_PAGES: dict[str, Callable[[Run, int, Place], View]] = {"watch": watch, "train": train, "inspect": inspect}
