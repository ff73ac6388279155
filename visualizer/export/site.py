"""The static site's files. A view's picture is a file of its own, shared by all the views that have it."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from visualizer.export.documents import embedded, packed, page
from visualizer.export.tour import Tour
from visualizer.player.payload import payload
from visualizer.views.place import Place
from visualizer.workers.film import with_film

PICTURE = ("player", "plots", "curve", "diagram", "code", "later_code")
# A link to a view that the site lacks opens the nearest one, judged by these fields in turn.
FIELDS = dict.fromkeys(("page", "lesson", "answer", "group", "view", "run", *Place.model_fields))


def _script(value: object) -> bytes:
    return f'document.currentScript.dataset.packed = "{packed(to_json(value))}";\n'.encode()


def _fields(place: Place) -> dict[str, str]:
    """Every field as a link would write it, even those that a link leaves out."""
    values = {name: getattr(place, name) for name in FIELDS}
    return {name: "" if v is None else str(int(v) if isinstance(v, bool) else v).lower() for name, v in values.items()}


def site_files(lessons: Path | None) -> Iterator[tuple[str, bytes]]:
    """Each file's path and contents, with `index.html` last."""
    tour, opening = Tour(lessons), b""
    states: dict[str, dict[str, Any]] = {}  # by link
    pictures: dict[Place, str] = {}
    for stop in tour.stops():
        extra: dict[str, Any] = {"link": stop.link, "tab": "site", "jumps": 0, "step": stop.place.step}
        shown = stop.place.changed({"answer": None if stop.place.answer is None else 0})  # whatever the guess was
        if shown not in pictures:
            data = payload(with_film(stop.view, wait=True), **extra)
            opening = opening or data
            script = _script({name: part for name, part in json.loads(data).items() if name in PICTURE})
            pictures[shown] = hashlib.sha256(script).hexdigest()[:12]
            yield f"views/{pictures[shown]}.js", script
        words = json.loads(
            payload(replace(stop.view, player=None, plots=(), curve=None, diagram=None, code=()), **extra)
        )
        exits = {
            control: {value: (tour.link(to), to.is_a_jump_from(stop.place)) for value, to in targets.items()}
            for control, targets in stop.exits.items()
        }
        states[stop.link] = {"view": words, "picture": pictures[shown], "exits": exits, "fields": _fields(stop.place)}
    numbers = {link: number for number, link in enumerate(states)}
    for targets in (targets for state in states.values() for targets in state["exits"].values()):
        targets.update({value: (numbers[link], jumps) for value, (link, jumps) in targets.items()})
    yield "views/index.js", _script(list(states.values()))
    yield "index.html", page("Dreampole", embedded(opening, connect="throughFiles"))
