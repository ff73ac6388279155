"""A view as the JSON that the player's JavaScript paints, and that JavaScript itself."""

import re
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from threading import Lock
from typing import Any

from platformdirs import user_cache_path
from pydantic_core import to_json

from core.errors import InputError
from core.files import writing
from visualizer import charts
from visualizer.diagram import BOXES, FLOWS
from visualizer.plot import Plot
from visualizer.theme import COLOURS
from visualizer.view import View

PLAYER = Path(__file__).parent / "player"
_building_vega = Lock()


def payload(view: View, with_charts: bool = True, **extra: Any) -> bytes:
    def plot(described: Plot) -> dict[str, Any]:
        form = charts.form_of(described)
        return {
            "title": described.title,
            "legend": [(series.name, series.mark, series.role) for series in described.series if series.name],
            "cursor": described.cursor,
            "click": described.click,
            "form": repr(form),
            "specification": charts.specification(form) if with_charts else None,
            "signals": charts.signals(described),
            "datasets": charts.datasets(described),
            "margins": (
                54 if described.y_title else 16,
                76 if any(s.mark == "cells" for s in described.series) else 14,
            ),
        }

    data = vars(view) | {
        "plots": [plot(described) for described in view.plots],
        "curve": view.curve and plot(view.curve),
        "loop": {"boxes": BOXES, "flows": FLOWS},
        "colours": COLOURS,
    }
    if view.lesson:
        from markdown_it import MarkdownIt

        markdown = MarkdownIt("commonmark", {"html": False}).disable("image")  # no markup, and no outside request
        prose = ("question", "verdict", "explanation", "exercise")
        data["lesson"] = vars(view.lesson) | {name: markdown.render(getattr(view.lesson, name)) for name in prose}
    return to_json(data | extra, inf_nan_mode="null", fallback=lambda _: None)  # a control's `act` stays here


@cache
def script() -> str:
    """The player's modules as one, since a page can only be handed a single script."""
    sources = (path.read_text(encoding="utf-8") for path in sorted(PLAYER.glob("*.js")))
    return re.sub(r"^import [^;]+;$", "", "\n".join(sources), flags=re.MULTILINE)


@cache
def style() -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(PLAYER.glob("*.css")))


def vega() -> bytes:
    """Vega, from the installed vl-convert. It takes a second or two to assemble, so a copy is cached on disk."""
    path = user_cache_path("dreampole") / f"vega-{version('vl-convert-python')}.js"
    with _building_vega:
        if path.exists():
            return path.read_bytes()
        import vl_convert

        bundle = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;").encode()
        with suppress(OSError, InputError):  # without the copy it is only slower
            path.parent.mkdir(parents=True, exist_ok=True)
            with writing(path, overwrite=True) as file:
                file.write(bundle)
        return bundle
