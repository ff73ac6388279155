"""Inspect: where is the model wrong, and what does that cost the agent?"""

from collections.abc import Callable, Mapping
from dataclasses import replace

from core.errors import InputError
from core.run import Run
from visualizer.pages.inspect.audit import audit
from visualizer.pages.inspect.doubt import doubt_map, two_kinds
from visualizer.pages.inspect.errors import horizon, surprise
from visualizer.pages.inspect.terminal_risk import terminal_risk
from visualizer.pages.inspect.trust_map import trust_map
from visualizer.views.controls import BACKWARD, FORWARD, choice, episode_slider
from visualizer.views.place import Place
from visualizer.views.view import View

Views = Mapping[str, tuple[str, Callable[[Run, int, Place], View]]]  # by name: a title, and what makes the view
VIEWS: Views = {
    "horizon": ("Error by horizon", horizon),
    "map": ("State map", trust_map),
    "terminal": ("Terminal probability", terminal_risk),
    "audit": ("Audit", audit),
    "surprise": ("Surprise", surprise),
    "doubt": ("Disagreement", doubt_map),
    "kinds": ("Two uncertainties", two_kinds),
}


def inspect(run: Run, moment: int, place: Place) -> View:
    settings = run.spec.stages[0].settings
    offered = {"doubt": settings.ensemble > 1, "kinds": settings.ensemble > 1 or settings.gaussian}
    return with_tabs(run, moment, place, VIEWS, offered | {"terminal": run.has_terminals})


def with_tabs(run: Run, moment: int, place: Place, views: Views, offered: Mapping[str, bool]) -> View:
    """The place's view, or the first if it came from another kind of run. Those not `offered` have no tab."""
    place = place if place.view in views else place.changed({"view": next(iter(views))})
    try:
        view = views[place.view][1](run, moment, place)
    except InputError as unavailable:
        view = View("blank", sentence=str(unavailable))
    titles = {name: title for name, (title, _) in views.items() if offered.get(name, True) or name == place.view}
    clicker = (FORWARD[0], BACKWARD[0]) if view.player else (*FORWARD, *BACKWARD)  # a player has a use for arrows
    tabs = choice("view", "View", place.view, titles, "i", *clicker, also={"dream": None})
    first, *others = view.toolbars or [[]]
    return replace(view, toolbars=[[tabs, episode_slider(run, moment), *first], *others])
