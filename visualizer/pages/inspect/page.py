"""Inspect: where is the model wrong, and what does that cost the agent?"""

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

VIEWS = {
    "horizon": ("Error by horizon", horizon),
    "map": ("State map", trust_map),
    "terminal": ("Terminal probability", terminal_risk),
    "audit": ("Audit", audit),
    "surprise": ("Surprise", surprise),
    "doubt": ("Disagreement", doubt_map),
    "kinds": ("Two uncertainties", two_kinds),
}


def inspect(run: Run, moment: int, place: Place) -> View:
    place = place if place.view in VIEWS else place.changed({"view": "horizon"})  # it came from a run with tables
    try:
        view = VIEWS[place.view][1](run, moment, place)
    except InputError as unavailable:
        view = View("blank", sentence=str(unavailable))
    settings = run.spec.stages[0].settings
    offered = {"doubt": settings.ensemble > 1, "kinds": settings.ensemble > 1 or settings.gaussian}
    offered |= {"terminal": run.has_terminals, place.view: True}
    titles = {name: title for name, (title, _) in VIEWS.items() if offered.get(name, True)}
    clicker = (FORWARD[0], BACKWARD[0]) if view.player else (*FORWARD, *BACKWARD)  # a player has a use for arrows
    tabs = choice("view", "View", place.view, titles, "i", *clicker, also={"dream": None})
    first, *others = view.toolbars or [[]]
    return replace(view, toolbars=[[tabs, episode_slider(run, moment), *first], *others])
