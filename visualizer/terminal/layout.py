"""The screen around a page: its header, a lesson's text, and the keys."""

import re
from collections.abc import Sequence
from itertools import chain, groupby

from rich.console import Group
from rich.text import Text

from visualizer.pages.lessons.files import VERBATIM
from visualizer.terminal.blocks import Block, block, fit, row
from visualizer.terminal.page import ROOMY, Part, abreast, figures, page_part, still
from visualizer.views.theme import COLOURS
from visualizer.views.view import Control, LessonText, Option, View

KEY_LABELS = {"left": "←", "right": "→", "pageup": "PgUp", "pagedown": "PgDn"}


def lesson_block(lesson: LessonText, width: int) -> Block:
    from rich.markdown import Markdown

    answers = [f"{control.keys[0]}. {control.label}" for control in lesson.answers]
    explained = [lesson.verdict, lesson.explanation, f"**Try:** {lesson.exercise}"]
    prose = explained if lesson.verdict else [lesson.question, "\n".join(answers)]
    text = re.sub(VERBATIM, lambda found: f"`{found[0].strip('$`')}`", "\n\n".join(prose))  # formulas, as typed
    terms = [Text.assemble((f"{term}: ", "italic"), (meaning, "dim")) for term, meaning in lesson.terms]
    return block(Group(Text(lesson.title, "bold"), Markdown(text, hyperlinks=False), Text(), *terms), width)


def contents_block(lessons: Sequence[Option], width: int) -> Block:
    lines: list[Text] = []
    for chapter, entries in groupby(lessons, lambda lesson: lesson.group):
        lines += [Text(), Text(chapter, f"bold {COLOURS['sky']}")]
        for entry in entries:
            lines.append(Text.assemble((f"{entry.label}  ", "bold"), entry.hint, (f" {entry.note}", "dim")))
    return block(Group(*lines[1:]), width)


def key_hint(keys: Sequence[str], label: str) -> Text:
    names = " ".join(KEY_LABELS.get(key, key) for key in keys if key not in ("up", "down"))
    return Text.assemble((names, f"bold {COLOURS['sky']}"), f" {label}")


def control_hint(control: Control) -> Text:
    """Its key, and its value if it has one."""
    chosen = next((option.label for option in control.options if option.value == control.value), control.text)
    chosen = f"{control.label} {chosen}" if control.kind == "slider" and not chosen[:1].isalpha() else chosen
    label = chosen or control.label.rstrip("…") + (" ✓" if control.value is True else "")
    keys = sorted(control.keys, key=lambda key: key.startswith("page"))
    return key_hint(keys[: 2 if control.kind in ("slider", "strip") else 1], label)


def wrapped(hints: Sequence[Text], width: int) -> Block:
    """As many whole hints to a line as fit."""
    lines = [Text()]
    for hint in hints:
        if len(lines[-1]) + len(hint) > width:
            lines.append(Text())
        lines[-1] += hint + Text("  ")
    return [row(Text(line.plain.rstrip(), spans=line.spans), width) for line in lines]


def header(view: View, width: int) -> Block:
    pages, run = view.controls["page"], view.controls.get("run")
    tabs = [Text(f" {page.label} ", "bold reverse" if page.value == pages.value else "") for page in pages.options]
    title = next((option.label for option in run.options if option.value == run.value), "") if run else ""
    lines = [row(Text.assemble(*tabs, "  ", (view.status or title, "dim")), width)]
    lines += block(Text(view.parts, COLOURS["sky"]), width)[:2] if view.parts else []
    lines += block(Text(view.notice, COLOURS["agent"]), width)[:2] if view.notice else []
    warning = " ".join(filter(None, [view.badge and f"{view.badge}.", view.message]))
    return lines + (block(Text(warning, f"bold {COLOURS['danger']}"), width)[:6] if warning else [])


def screen_part(view: View, width: int, height: int, speed: float, flipped: bool, scroll: int) -> Part:
    controls = chain(*view.toolbars, view.lesson.moves if view.lesson else [])
    keyed = [c for c in controls if c.keys and c.kind != "hidden" and c.weight != "spare"]
    keyed = [c for c in keyed if not (c.disabled and c.weight == "quiet")]
    playable = view.layout == "watch" or "zoom" in view.controls
    hints = [key_hint(["space"], "play"), key_hint(["left", "right"], "step")] if playable else []
    hints += map(control_hint, keyed)
    hints += [key_hint(["r"], "choose a lesson"), key_hint(["↑ ↓"], "scroll")] if view.layout == "contents" else []
    cramped = height < (36 if view.diagram else 14 + len(figures(view, width)))
    pictured = bool(view.lesson and view.layout != "blank")
    hides_figures = (view.table or view.outcomes[1:]) and view.plots and cramped and not view.lesson
    if hides_figures or (pictured and width < ROOMY):
        hints.append(key_hint(["u"], "flip"))
    hints += [
        key_hint(["tab"], "page"),
        key_hint(["enter"], "all controls"),
        key_hint(["?"], "help"),
        key_hint(["q"], "quit"),
    ]
    top, bottom = header(view, width), wrapped(hints, width)
    room = max(height - len(top) - len(bottom), 1)

    if view.layout == "contents":
        lines = contents_block(view.controls["lesson"].options, width)
        body = still(lines[min(scroll, max(len(lines) - room, 0)) :])
    elif not view.lesson:
        body = page_part(view, width, room, speed, flipped, scroll)
    elif pictured and width < ROOMY and flipped:
        body = page_part(view, width, room, speed, False)
    else:
        text_width = 50 if pictured and width >= ROOMY else min(width, 100)
        lines = lesson_block(view.lesson, text_width)
        body = still(fit(lines[min(scroll, max(len(lines) - room, 0)) :], text_width, room))
        if pictured and width >= ROOMY:
            body = abreast(body, page_part(view, width - text_width - 1, room, speed, flipped))
    return lambda step, playing: [*top, *fit(body(step, playing), width, room), *bottom]
