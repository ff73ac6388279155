"""Inspect: where is the model wrong, and what does that cost the agent?"""

from dataclasses import replace

from core.errors import InputError
from core.run import Run
from visualizer.controls import choice, episode_slider
from visualizer.pages.audit import audit
from visualizer.pages.errors import horizon, surprise
from visualizer.pages.terminal_risk import terminal_risk
from visualizer.pages.trust_map import trust_map
from visualizer.place import Place
from visualizer.view import View

VIEWS = {
    "horizon": ("Error by horizon", horizon),
    "map": ("Trust map", trust_map),
    "terminal": ("Terminal probability", terminal_risk),
    "audit": ("Audit", audit),
    "surprise": ("Surprise", surprise),
}


def inspect(run: Run, moment: int, place: Place) -> View:
    try:
        view = VIEWS[place.view][1](run, moment, place)
    except InputError as unavailable:
        view = View("blank", sentence=str(unavailable))
    titles = {name: title for name, (title, _) in VIEWS.items()}
    tabs = choice("view", "View", place.view, titles, "i", "pagedown", "pageup", also={"dream": None})
    first, *others = view.toolbars or [[]]
    return replace(view, toolbars=[[tabs, episode_slider(run, moment), *first], *others])
