"""Lessons: Markdown files that wrap a view in a question. docs/teaching.md describes the format."""

import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from core.errors import InputError, pick
from core.storage import SUFFIX
from visualizer import bundled
from visualizer.glossary import glossary
from visualizer.pages.lessons.runs import Stamp, lesson_run, stamp
from visualizer.paths import ASSETS
from visualizer.views.place import RUN_DEFAULTS, Place, parameters, place_at

FOLDER = ASSETS / "lessons"
MAX_LESSON_BYTES = 20_000
SECTIONS = ("predict", "explain", "try")
LINES = ("Link", "Ask", "Show", "Controls", "Runs", "File", "Chapter", "Point", "Reading")
# Braces in code or in a formula are its own. So are those of a bare subscript or superscript, such as s_{t+1}.
VERBATIM = r"`[^`\n]+`|\$\$[^$]+\$\$|\$[^\s$](?:[^$\n]*[^\s$])?\$(?!\d)"
BARE_FORMULA = r"\b[^\W_](?:[_^]\{[^{}\n]{1,60}\})+"
PLACEHOLDER = re.compile(rf"({VERBATIM})|({BARE_FORMULA})|\{{([^{{}}\n]{{1,60}})\}}")
TERM = re.compile(r"\[\[([^\[\]|\n]{1,60})(?:\|([^\[\]\n]{1,60}))?\]\]")
ANSWER = re.compile(r"^[ \t]*[-*+][ \t]*\[([ xX]?)\][ \t]*(\S.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Lesson:
    name: str  # its file's
    title: str
    chapter: str  # this and the next two are for the contents page, and may be empty
    point: str
    reading: str
    place: Place  # the view that answers it
    ask: Place | None  # the view beside the question, if not that one stopped before its outcome
    show: tuple[str, ...]  # the parts that are its evidence; empty for all
    controls: tuple[str, ...]
    runs: tuple[str, ...]  # that the learner may switch between
    stamps: tuple[Stamp | None, ...]  # of any run files, so that a changed file makes another lesson
    question: str
    answers: tuple[str, ...]
    right: int
    explanation: str
    exercise: str

    @property
    def poll(self) -> str:
        """What its votes are filed under. Other answers make it another question."""
        return f"{self.name} {zlib.crc32(repr(self.answers).encode()):08x}"


def lesson_files(extra: Path | None = None) -> dict[str, Path]:
    """By name, in the order of the numbers that they begin with. A teacher's win ties, and keep their names."""

    def listed(folder: Path) -> list[Path]:
        return [path for path in sorted(folder.glob("[!.~]*")) if path.suffix.lower() == ".md" and path.is_file()]

    def position(entry: tuple[str, Path]) -> tuple[float, bool, list[str]]:
        _, path = entry
        number = re.match(r"\d{1,9}(\.\d{1,9})?", path.stem)
        natural = [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.stem.lower())]
        return float(number[0]) if number else float("inf"), path.parent == FOLDER, natural

    named: dict[str, Path] = {}
    for path in [*(listed(extra) if extra and extra.resolve() != FOLDER else []), *listed(FOLDER)]:
        name = path.stem.lower().strip()
        while name in named:
            name += "-too"
        named[name] = path
    return dict(sorted(named.items(), key=position))


def read_lesson(path: Path) -> Lesson:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_LESSON_BYTES + 1)
        names_a_file = re.search(rb"(?im)^\s*file\s*:|\.dreampole", data)  # which may change while its text does not
        return (parse_lesson if names_a_file else _parsed)(path.name, data, path.parent)
    except OSError as error:
        raise InputError(f"{path.name}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def parse_lesson(name: str, data: bytes, folder: Path = FOLDER) -> Lesson:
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
    details = {pick("line", key, LINES): value for key, _, value in (line.partition(":") for line in lines)}

    answers = ANSWER.findall(sections["predict"])
    right = [index for index, (mark, _) in enumerate(answers) if mark.strip()]
    if not 2 <= len(answers) <= 9 or len(right) != 1:
        raise InputError("Predict needs 2 to 9 answers written as '- [ ] ...', with the right one as '- [x] ...'.")
    terms_in(text)
    links = [details.get("Link", ""), *([details["Ask"]] if "Ask" in details else [])]
    place, *ask = (_place(link, folder, details.get("File", "")) for link in links)
    runs = tuple(lesson_run(folder, run) for run in _names(details.get("Runs", "")))
    return Lesson(
        name=name,
        title=title.lstrip("# "),
        chapter=details.get("Chapter", "").strip(),
        point=details.get("Point", "").strip(),
        reading=details.get("Reading", "").strip(),
        place=place,
        ask=ask[0] if ask else None,
        show=_names(details.get("Show", "")),
        controls=_names(details.get("Controls", "")),
        runs=runs,
        stamps=tuple(stamp(each.run) for each in (place, *ask)),
        question=ANSWER.sub("", sections["predict"]).strip(),
        answers=tuple(answer for _, answer in answers),
        right=right[0],
        explanation=sections["explain"],
        exercise=sections["try"],
    )


_parsed = lru_cache(128)(parse_lesson)  # every view of a lesson lists all the others


def _names(line: str) -> tuple[str, ...]:
    return tuple(line.lower().replace(",", " ").split())


def _place(link: str, folder: Path, file: str) -> Place:
    if not link.strip():
        raise InputError("It needs a line 'Link: ...' with the address of the view to show.")
    place, ignored = place_at(link)
    if place.page == "train" and "moment" not in dict(parameters(link)):  # a lesson is about a trained run
        place = place.changed({"moment": None})
    place = place.changed({"simple": False})
    if ignored:
        raise InputError(f"Its link has a mistake: {', '.join(ignored)}.")
    if place.page == "lessons" or (place.page == "compare" and place.group in ("yours", "class")):
        raise InputError("Its link must show Watch, Train, Inspect or bundled results on Compare.")
    if place.page == "compare":  # its address names whichever run was open, which has no part in it
        return place.changed(RUN_DEFAULTS | {"run": bundled.OPENING, "task": "cartpole", "methods": "", "seeds": ""})
    if file.strip() and not file.strip().lower().endswith(SUFFIX):
        file = file.strip() + SUFFIX
    if not file.strip() and ("," in place.run or place.run.startswith("file-")):
        raise InputError(
            "Its link shows a run of your own. Save that beside it, and add a line 'File: NAME.dreampole'."
        )
    return place.changed({"run": lesson_run(folder, file.strip() or place.run)})


def terms_in(text: str) -> list[tuple[str, str]]:
    """Each `[[term]]` with its definition."""
    terms = [pick("term", term, glossary()) for term, _ in TERM.findall(text)]
    return [(term, glossary()[term]) for term in dict.fromkeys(terms)]


def filled(text: str, facts: Mapping[str, str]) -> str:
    """Markdown with the run's numbers in place of `{names}`, and terms in italics."""
    text = PLACEHOLDER.sub(lambda m: m[1] or (f"${m[2]}$" if m[2] else facts[pick("number", m[3], facts)]), text)
    return TERM.sub(lambda match: f"*{match[2] or match[1]}*", text)
