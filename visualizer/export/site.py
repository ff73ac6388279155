"""The static site's files. A view's picture is a file of its own, shared by all the views that have it."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from visualizer.export.documents import embedded, packed, page
from visualizer.export.tour import Tour
from visualizer.jobs.film import with_film
from visualizer.player.payload import payload
from visualizer.state.session import NAVIGATION

PICTURE = ("player", "plots", "curve", "diagram", "code")


def _script(value: object) -> bytes:
    return f'document.currentScript.dataset.packed = "{packed(to_json(value))}";\n'.encode()


def site_files(lessons: Path | None) -> Iterator[tuple[str, bytes]]:
    """Each file's path and contents, with `index.html` last."""
    tour, written = Tour(lessons), set()
    states: dict[str, dict[str, Any]] = {}  # by link
    opening = b""
    for stop in tour.stops():
        view = with_film(stop.view, wait=True)
        data = payload(view, link=stop.link, tab="site", jumps=0, step=stop.place.step)
        words, opening = json.loads(data), opening or data
        script = _script({name: words.pop(name) for name in PICTURE})
        if (name := hashlib.sha256(script).hexdigest()[:12]) not in written:
            written.add(name)
            yield f"views/{name}.js", script
        exits = {
            control: {
                value: (tour.link(to), any(getattr(to, field) != getattr(stop.place, field) for field in NAVIGATION))
                for value, to in targets.items()
            }
            for control, targets in stop.exits.items()
        }
        states[stop.link] = {"view": words, "picture": name, "exits": exits}
    numbers = {link: number for number, link in enumerate(states)}
    for targets in (targets for state in states.values() for targets in state["exits"].values()):
        targets.update({value: (numbers[link], jumps) for value, (link, jumps) in targets.items()})
    yield "views/index.js", _script(list(states.values()))
    yield "index.html", page("Dreampole", embedded(opening, connect="throughFiles"))
