"""The pages that show one moment of one run. Watch is the first picture, so it does not wait for the others' code."""

from collections.abc import Callable

from core.algorithms.recorded_tables import has_tables
from core.parts.loading import NotLoadedError
from core.run import NoSuchPartError, Run
from visualizer.pages.watch import page as watching
from visualizer.pages.watch.planner_controls import chosen_planner
from visualizer.views.place import Place
from visualizer.views.view import View


def watch(run: Run, moment: int, place: Place) -> View:
    run.join(quickly=True)
    try:
        if chosen_planner(run, moment, place) == "search":
            from visualizer.pages.search.page import searching

            return searching(run, moment, place)
        if has_tables(run):
            from visualizer.pages.tables.watch import watch

            return watch(run, moment, place)
        if run.task.channels:
            from visualizer.pages.pixels.watch import watch

            return watch(run, moment, place)
        return watching.watch(run, moment, place)
    except (NotLoadedError, NoSuchPartError) as missing:
        if run.task.channels:
            return View("blank", sentence=str(missing))
        from visualizer.pages.train.phases import recorded_only

        return recorded_only(run, moment, place, str(missing))


def train(run: Run, moment: int, place: Place, training: bool = False, autoplay: bool = False) -> View:
    from visualizer.pages.pixels import train as with_frames
    from visualizer.pages.tables import train as with_tables
    from visualizer.pages.train import page as with_networks

    page = with_tables.train if has_tables(run) else with_frames.train if run.task.channels else with_networks.train
    return page(run, moment, place, training, autoplay)


def inspect(run: Run, moment: int, place: Place) -> View:
    from visualizer.pages.inspect import page as with_networks
    from visualizer.pages.pixels import inspect as with_frames
    from visualizer.pages.tables import inspect as with_tables

    run.join(quickly=True)
    page = with_frames.inspect if run.task.channels else with_networks.inspect
    return (with_tables.inspect if has_tables(run) else page)(run, moment, place)


RUN_PAGES: dict[str, Callable[[Run, int, Place], View]] = {"watch": watch, "train": train, "inspect": inspect}
