"""The pages that show one moment of one run. Watch is the first picture, so it does not wait for the others' code."""

from collections.abc import Callable

from core.parts.loading import NotLoadedError
from core.run import NoSuchPartError, Run
from visualizer.pages.watch import page as watching
from visualizer.views.place import Place
from visualizer.views.view import View


def watch(run: Run, moment: int, place: Place) -> View:
    run.join(quickly=True)
    try:
        return watching.watch(run, moment, place)
    except (NotLoadedError, NoSuchPartError) as missing:
        from visualizer.pages.train.phases import recorded_only

        return recorded_only(run, moment, place, str(missing))


def train(run: Run, moment: int, place: Place, training: bool = False, autoplay: bool = False) -> View:
    from visualizer.pages.train.page import train

    return train(run, moment, place, training, autoplay)


def inspect(run: Run, moment: int, place: Place) -> View:
    from visualizer.pages.inspect.page import inspect

    run.join(quickly=True)
    return inspect(run, moment, place)


RUN_PAGES: dict[str, Callable[[Run, int, Place], View]] = {"watch": watch, "train": train, "inspect": inspect}
