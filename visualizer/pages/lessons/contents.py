"""The page on which Lessons opens: every lesson by chapter, with its picture, its point and its reading."""

import base64
import re
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from core.errors import InputError
from visualizer.pages.lessons.files import read_lesson
from visualizer.views.actions import go
from visualizer.views.controls import FORWARD, button
from visualizer.views.view import Control, Option, View
from visualizer.views.wording import plain_words

PICTURES = {".svg": "image/svg+xml", ".png": "image/png", ".jpg": "image/jpeg"}
MAX_PICTURE_BYTES = 200_000


def numbered(path: Path, title: str) -> str:
    """The number comes from the file's own name, so adding a lesson renumbers no other."""
    number = re.match(r"\d{1,9}(\.\d{1,9})?", path.stem)
    return f"{Decimal(number[0])}. {title}" if number else title


def entries(files: Mapping[str, Path]) -> list[Option]:
    """A lesson that names no chapter joins that of the lesson before it."""
    options, chapter = [], ""
    for name, path in files.items():
        try:
            lesson = read_lesson(path)
            title, chapter = numbered(path, plain_words(lesson.title)), lesson.chapter or chapter
            options.append(Option(name, title, lesson.point, chapter, note=lesson.reading))
        except InputError:
            options.append(Option(name, numbered(path, f"{path.name} (has a mistake)"), group=chapter))
    return options


def _picture(lesson: Path) -> str:
    """As a data address, or empty. A browser runs no script in an image."""
    for suffix, kind in PICTURES.items():
        with suppress(OSError):
            if (path := lesson.with_suffix(suffix)).stat().st_size <= MAX_PICTURE_BYTES:
                return f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
    return ""


def contents(files: Mapping[str, Path]) -> View:
    cards = [entry._replace(picture=_picture(files[entry.value])) for entry in entries(files)]
    start = go(lesson=cards[0].value, answer=None)
    return View(
        "contents",
        toolbars=[
            [button("lesson-next", "Start the first lesson", start, *FORWARD, "space", weight="primary")],
            [Control("lesson", "cards", "Lesson", lambda to, _: go(lesson=to, answer=None), value="", options=cards)],
        ],
        notes=["Each lesson takes about five minutes. You predict an answer, see the evidence, and then try a change."],
    )
