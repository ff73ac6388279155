"""A view as the JSON that the player's JavaScript paints, and that JavaScript itself."""

import re
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from threading import Lock
from typing import Any

from pydantic_core import to_json

from visualizer.player import charts
from visualizer.player.cached import cached
from visualizer.views.diagram import FLOWS
from visualizer.views.frames import Frames
from visualizer.views.grid import FILLS, STRONGEST_SHADE
from visualizer.views.playback import offering
from visualizer.views.plot import Plot
from visualizer.views.theme import COLOURS, SCORE_COLOURS
from visualizer.views.view import View

PLAYER = Path(__file__).parent
PROSE = ("question", "verdict", "explanation", "exercise")  # the texts of a lesson that are Markdown
_building_vega = Lock()


def payload(view: View, with_charts: bool = True, **extra: Any) -> bytes:
    def plot(described: Plot) -> dict[str, Any]:
        form, control = charts.form_of(described), view.controls.get(described.click)
        has_colour_bar = any(series.mark == "cells" for series in described.series)
        seeking = "Click to seek" if described.cursor == "step" else ""
        return {
            "title": described.title,
            "meaning": described.meaning,
            "legend": [(series.name, series.mark, series.role) for series in described.series if series.in_legend],
            "cursor": described.cursor,
            "click": control and control.id,
            "hint": f"Click to {control.label.lower()}" if control else seeking,
            "form": repr(form),
            "specification": charts.specification(form) if with_charts else None,
            "signals": charts.signals(described),
            "datasets": charts.datasets(described),
            "margins": (54 if described.y_title else 16, 76 if has_colour_bar else 14),
        }

    view = replace(view, player=view.player and offering(view.player, view.controls))
    data = vars(view) | {
        "counts": [*view.counts, *view.outcomes],
        "plots": [plot(described) for described in view.plots],
        "curve": view.curve and plot(view.curve),
        "player": view.player
        and vars(view.player)
        | {"plots": [plot(described) for described in view.player.plots], "score_colours": SCORE_COLOURS}
        | {"grid_style": {"fills": FILLS, "strongest": STRONGEST_SHADE}},
        "loop": {"flows": FLOWS},
        "colours": COLOURS,
        "terms": view.terms,
    }
    if lesson := view.lesson:
        from visualizer.player.prose import markdown

        prose = {name: markdown().render(getattr(lesson, name)) for name in PROSE}
        answers = [vars(answer) | {"html": markdown().renderInline(answer.label)} for answer in lesson.answers]
        data["lesson"] = (
            vars(lesson) | prose | {"answers": answers, "poll": None, "title": markdown().renderInline(lesson.title)}
        )
    return to_json(data | extra, inf_nan_mode="null", fallback=_sent)


def _sent(value: object) -> object:
    """Of what JSON cannot hold, frames go as a picture. The rest, such as a control's `act`, stays here."""
    return value.sheet() if isinstance(value, Frames) else None


@cache
def script() -> str:
    """The player's modules as one, since a page can only be handed a single script."""
    sources = (path.read_text(encoding="utf-8") for path in sorted(PLAYER.glob("*.js")))
    return re.sub(r"^import [^;]+;$", "", "\n".join(sources), flags=re.MULTILINE)


@cache
def style() -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(PLAYER.glob("*.css")))


def vega() -> bytes:
    """Vega, from the installed vl-convert."""

    def assembled() -> bytes:
        import vl_convert

        return vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;").encode()

    with _building_vega:
        return cached(f"vega-{version('vl-convert-python')}.js", assembled)
