"""Where things go, for a view and a terminal size. Everything fits 80x24."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from rich.console import Group
from rich.text import Text

from visualizer.pages.lesson_files import VERBATIM
from visualizer.terminal.blocks import Block, beside, block, fit, meter, row, table
from visualizer.terminal.braille import panel_block
from visualizer.terminal.loop import code_block, loop_block
from visualizer.terminal.plots import TextPlot
from visualizer.views.playback import Player
from visualizer.views.plot import Plot
from visualizer.views.theme import COLOURS
from visualizer.views.view import Control, LessonText, Table, View

# A part of the screen, as a function of the player's step and whether it is playing.
Part = Callable[[int, bool], Block]

KEY_LABELS = {"left": "←", "right": "→", "pageup": "PgUp", "pagedown": "PgDn"}
ROOMY = 130  # columns from which a lesson stands beside its view


def still(lines: Block) -> Part:
    return lambda _step, _playing: lines


def stacked(*parts: Part) -> Part:
    return lambda step, playing: [line for part in parts for line in part(step, playing)]


def abreast(*parts: Part) -> Part:
    return lambda step, playing: beside([part(step, playing) for part in parts])


def plots_part(plots: Sequence[Plot], width: int, height: int, frames: Sequence[Plot] = ()) -> Part:
    """`frames` replace the first plot, step by step."""
    if not plots or height < 3:
        return still(fit([], width, height))

    @cache
    def drawn(index: int, step: int) -> TextPlot:
        plot = frames[step] if frames and not index else plots[index]
        return TextPlot(plot, (width + 1) // len(plots) - 1, height)

    return lambda step, _: beside([drawn(i, step if frames and not i else 0).at(step) for i in range(len(plots))])


def panels_part(player: Player, width: int, height: int) -> Part:
    each = (width + 1) // len(player.panels) - 1
    return lambda step, _: beside(
        [fit(panel_block(player, panel, step, each, height), each, height) for panel in player.panels]
    )


def transport_part(player: Player, width: int, speed: float) -> Part:
    def line(step: int, playing: bool) -> Block:
        count = f" step {step:>3} of {player.steps}  {speed:g}×"
        length = max(width - len(count) - 2, 2)
        cells = [Text("─", "dim")] * length
        for at, _, role in player.marks:
            cells[at * (length - 1) // player.steps] = Text("┬", COLOURS[role])
        cells[step * (length - 1) // player.steps] = Text("●", "bold")
        return [row(Text.assemble("▶ " if playing else "‖ ", *cells, count), width)]

    return line


def watch_part(view: View, player: Player, width: int, height: int, speed: float) -> Part:
    beneath = 1 + (rows := 2 if width < ROOMY else 1)
    top = min(round((height - beneath) * 0.58), width // 5) if player.box else 8
    numbers = 44 if width >= 100 else 40

    def numbers_part(step: int, _: bool) -> Block:
        padded = [[name, *(cell.rjust(6) for cell in cells)] for name, *cells in player.numbers[step]]
        return fit(table(Table(["", "real", "imag.", "error"], padded), numbers), numbers, top)

    def sentence(step: int, _: bool) -> Block:
        return block(Text(player.sentences[step]), width, rows)

    plots = view.plots[-max(width // 36, 2) :]
    return stacked(
        abreast(panels_part(player, width - numbers - 1, top), numbers_part),
        transport_part(player, width, speed),
        sentence,
        plots_part(plots, width, height - top - beneath),
    )


def figures(view: View, width: int) -> Block:
    return [*(table(view.table, width) if view.table else []), *(meter(described, width) for described in view.meters)]


def picture_part(view: View, width: int, height: int, flipped: bool) -> Part:
    """The player, the plots and the table. If the table does not fit as well, `flipped` shows it instead."""
    listed = figures(view, width)
    if listed and (not (view.plots or view.player) or (flipped and height - len(listed) < 9)):
        return still(fit(listed, width, height))
    if listed and height - len(listed) >= 9:
        return stacked(
            picture_part(replace(view, table=None, meters=()), width, height - len(listed), False), still(listed)
        )
    if not (view.player and view.player.panels):
        return plots_part(view.plots, width, height, view.player.plots if view.player else ())
    if not view.plots:
        return panels_part(view.player, width, height)
    share = min(width // 4, 4 * height) * len(view.player.panels)
    plots = view.plots if width - share > 50 else view.plots[-1:]
    return abreast(panels_part(view.player, share, height), plots_part(plots, width - share - 1, height))


def page_part(view: View, width: int, height: int, speed: float, flipped: bool, scroll: int = 0) -> Part:
    if view.caveats:
        caveats = block(Text(" ".join(view.caveats), "italic"), width)[:2]
        return stacked(
            still(caveats), page_part(replace(view, caveats=()), width, height - len(caveats), speed, flipped, scroll)
        )
    if view.layout == "watch" and view.player:
        return watch_part(view, view.player, width, height, speed)
    sentence = block(Text(view.sentence), width)[:3]
    if not (view.diagram and view.curve):
        return stacked(picture_part(view, width, height - len(sentence), flipped), still(sentence))
    counts = block(
        Text("  ").join(
            Text.assemble((f"{name} ", "dim"), count)
            for name, count in view.counts
            if name not in ("Updates", "Outcome", "Original") or (width > ROOMY and name == "Updates")
        ),
        width,
        1,
    )
    counts += [
        row(Text(words), width)
        for name, words in view.counts
        if name in ("Outcome", "Original") and (width > ROOMY or view.counts[-1][0] == "Original")
    ]
    sentence, loop = fit(sentence, width, 2), still(loop_block(view.diagram, view.controls["schedule"], width))
    if view.code:
        lines = code_block(view.code, width)
        scroll += max(next(index for index, line in enumerate(lines) if "▌" in line.text) - (height - 3) // 3, 0)
        return stacked(loop, still(lines[max(min(scroll, len(lines) - height + 3), 0) :]))
    room = height - 3 - len(sentence) - len(counts)
    curve = 0 if flipped and view.table and room < 28 else round(room * 0.42)
    return stacked(
        loop,
        picture_part(view, width, room - curve, flipped),
        still(sentence),
        plots_part([view.curve], width, curve),
        still(counts),
    )


def lesson_block(lesson: LessonText, width: int) -> Block:
    from rich.markdown import Markdown

    answers = [f"{control.keys[0]}. {control.label}" for control in lesson.answers]
    prose = (
        [lesson.verdict, lesson.explanation, f"**Try:** {lesson.exercise}"]
        if lesson.verdict
        else [lesson.question, "\n".join(answers)]
    )
    text = re.sub(VERBATIM, lambda found: f"`{found[0].strip('$`')}`", "\n\n".join(prose))  # formulas, as typed
    terms = [Text.assemble((f"{term}: ", "italic"), (meaning, "dim")) for term, meaning in lesson.terms]
    return block(Group(Text(lesson.title, "bold"), Markdown(text, hyperlinks=False), Text(), *terms), width)


def key_hint(keys: Sequence[str], label: str) -> Text:
    return Text.assemble(
        (" ".join(KEY_LABELS.get(key, key) for key in keys if key not in ("up", "down")), f"bold {COLOURS['sky']}"),
        f" {label}",
    )


def control_hint(control: Control) -> Text:
    """Its key, and its value if it has one."""
    chosen = next((option.label for option in control.options if option.value == control.value), control.text)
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
    tabs = [
        Text(f" {option.label} ", "bold reverse" if option.value == pages.value else "") for option in pages.options
    ]
    title = next((option.label for option in run.options if option.value == run.value), "") if run else ""
    lines = [row(Text.assemble(*tabs, "  ", (view.status or title, "dim")), width)]
    warning = " ".join(filter(None, [view.badge and f"{view.badge}.", view.message]))
    return lines + (block(Text(warning, f"bold {COLOURS['danger']}"), width)[:3] if warning else [])


def screen_part(view: View, width: int, height: int, speed: float, flipped: bool, scroll: int) -> Part:
    keyed = [
        c
        for row_ in [*view.toolbars, view.lesson.moves if view.lesson else []]
        for c in row_
        if c.keys and c.kind != "hidden" and not (c.disabled and c.weight == "quiet")
    ]
    hints = [control_hint(control) for control in keyed]
    hints = (
        [key_hint(["space"], "play"), key_hint(["left", "right"], "step")] if view.layout == "watch" else []
    ) + hints
    cramped = height < (36 if view.diagram else 14 + len(figures(view, width)))
    pictured = bool(view.lesson and view.layout != "blank")
    if (pictured and width < ROOMY) or (view.table and view.plots and cramped and not view.lesson):
        hints.append(key_hint(["u"], "flip"))
    hints += [key_hint(["tab"], "page"), key_hint(["enter"], "more"), key_hint(["?"], "help"), key_hint(["q"], "quit")]
    top, bottom = header(view, width), wrapped(hints, width)
    room = max(height - len(top) - len(bottom), 1)

    if not view.lesson:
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
