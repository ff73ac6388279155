"""Lessons: Markdown files that wrap a view in a question. docs/teaching.md describes the format."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from core.errors import InputError, pick
from visualizer import bundled
from visualizer.paths import ASSETS
from visualizer.place import Place

FOLDER = ASSETS / "lessons"
MAX_LESSON_BYTES = 20_000
SECTIONS = ("predict", "explain", "try")

PLACEHOLDER = re.compile(r"\{([^{}\n]{1,60})\}")
TERM = re.compile(r"\[\[([^\[\]|\n]{1,60})(?:\|([^\[\]\n]{1,60}))?\]\]")
ANSWER = re.compile(r"^[ \t]*[-*+][ \t]*\[([ xX]?)\][ \t]*(\S.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Lesson:
    name: str  # its file's name, without the ending
    title: str
    place: Place  # the view that answers it
    controls: tuple[str, ...]
    question: str
    answers: tuple[str, ...]
    right: int
    explanation: str
    exercise: str


def lesson_files(extra: Path | None = None) -> dict[str, Path]:
    """By name, in teaching order: ours, then a teacher's."""
    folders = [FOLDER, extra] if extra else [FOLDER]
    files = (path for folder in folders for path in sorted(folder.iterdir()))
    return {path.stem.lower(): path for path in files if path.suffix.lower() == ".md"}


def read_lesson(path: Path) -> Lesson:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_LESSON_BYTES + 1)
        return parse_lesson(path.stem.lower(), data)
    except OSError as error:
        raise InputError(f"{path.name}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def parse_lesson(name: str, data: bytes) -> Lesson:
    if len(data) > MAX_LESSON_BYTES:
        raise InputError(f"A lesson is at most {MAX_LESSON_BYTES:,} bytes.")
    try:
        text = "\n".join(line.rstrip() for line in data.decode("utf-8-sig").replace("\xa0", " ").splitlines()).strip()
    except UnicodeDecodeError:
        raise InputError("It is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    if re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text):
        raise InputError("It holds control characters. Save it again as plain text with the encoding UTF-8.")

    head, *parts = re.split(r"^ *##(?!#)(.*)$", text, flags=re.MULTILINE)
    names = [pick("section", heading, SECTIONS) for heading in parts[::2]]
    if sorted(names) != sorted(SECTIONS):
        raise InputError("It needs the sections ## Predict, ## Explain and ## Try, once each.")
    sections = {name: body.strip() for name, body in zip(names, parts[1::2], strict=True)}
    title, *lines = [line.strip() for line in head.splitlines() if line.strip()] or [""]
    if not title.startswith("#"):
        raise InputError("It must begin with a title, such as: # Errors compound")
    details = {
        pick("line", key, ["Link", "Controls"]): value for key, _, value in (line.partition(":") for line in lines)
    }

    answers = ANSWER.findall(sections["predict"])
    right = [index for index, (mark, _) in enumerate(answers) if mark.strip()]
    if not 2 <= len(answers) <= 9 or len(right) != 1:
        raise InputError("Predict needs 2 to 9 answers written as '- [ ] ...', with the right one as '- [x] ...'.")
    terms_in(text)
    return Lesson(
        name=name,
        title=title.lstrip("# "),
        place=_place(details.get("Link", "")),
        controls=tuple(details.get("Controls", "").lower().replace(",", " ").split()),
        question=ANSWER.sub("", sections["predict"]).strip(),
        answers=tuple(answer for _, answer in answers),
        right=right[0],
        explanation=sections["explain"],
        exercise=sections["try"],
    )


def _place(link: str) -> Place:
    if not link.strip():
        raise InputError("It needs a line 'Link: ...' with the address of the view to show.")
    place, ignored = Place().follow(link)
    if ignored:
        raise InputError(f"Its link has a mistake: {', '.join(ignored)}.")
    if place.page == "lessons" or place.group in ("yours", "class"):
        raise InputError("Its link must show Watch, Train, Inspect or bundled results on Compare.")
    return place.changed({"run": pick("bundled run", place.run, bundled.index())})


@cache
def glossary() -> dict[str, str]:
    text = (ASSETS / "glossary.md").read_text(encoding="utf-8-sig")
    return dict(re.findall(r"^- \*\*(.+?)\*\*: (.+)$", text, flags=re.MULTILINE))


def terms_in(text: str) -> list[tuple[str, str]]:
    """Each `[[term]]` with its definition."""
    terms = [pick("term", term, glossary()) for term, _ in TERM.findall(text)]
    return [(term, glossary()[term]) for term in dict.fromkeys(terms)]


def filled(text: str, facts: Mapping[str, str]) -> str:
    """Markdown with the run's numbers in place of `{names}`, and terms in italics."""
    text = PLACEHOLDER.sub(lambda match: facts[pick("number", match[1], facts)], text)
    return TERM.sub(lambda match: f"*{match[2] or match[1]}*", text)
