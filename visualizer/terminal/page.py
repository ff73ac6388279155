"""Where the parts of a page go, for a view and a terminal size. Everything fits 80x24."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from rich.text import Text

from core.rl.extensions.encoder import SIDE
from visualizer.terminal.blocks import Block, beside, block, fit, meter, row, table
from visualizer.terminal.braille import panel_block
from visualizer.terminal.loop import code_block, loop_block
from visualizer.terminal.plots import TextPlot
from visualizer.views.playback import Player, now
from visualizer.views.plot import Plot
from visualizer.views.theme import COLOURS
from visualizer.views.view import Table, View

# A part of the screen, as a function of the player's step and whether it is playing.
Part = Callable[[int, bool], Block]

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
    return lambda at, _: beside([fit(panel_block(player, p, at, each, height), each, height) for p in player.panels])


def transport_part(player: Player, width: int, speed: float) -> Part:
    marks = [Text(f"┬ {words} ({at})", COLOURS[role]) for at, words, role in sorted(player.marks)]
    key = [row(Text("  ") + Text("  ").join(marks), width)] if marks else []

    def line(step: int, playing: bool) -> Block:
        count = f" {player.captions[step] if player.captions else f'step {step:>3} of {player.steps}'}  {speed:g}×"
        length = max(width - len(count) - 2, 2)
        cells = [Text("─", "dim")] * length
        for at, _, role in player.marks:
            cells[at * (length - 1) // player.steps] = Text("┬", COLOURS[role])
        cells[step * (length - 1) // player.steps] = Text("●", "bold")
        return [row(Text.assemble("▶ " if playing else "‖ ", *cells, count), width), *key]

    return line


def watch_part(view: View, player: Player, width: int, height: int, speed: float) -> Part:
    rows = len(block(Text(max(player.sentences, key=len)), width))
    beneath = 1 + bool(player.marks) + rows
    top = min(round((height - beneath) * (0.58 if player.numbers else 0.68)), width // 5)
    numbers = 44 if width >= 100 else 40

    def numbers_part(step: int, _: bool) -> Block:
        padded = [[name, *(cell.rjust(6) for cell in cells)] for name, *cells in player.numbers[step]]
        return fit(table(Table(["", "real", "imag.", "error"], padded), numbers), numbers, top)

    def sentence(step: int, _: bool) -> Block:
        return block(Text(player.sentences[step]), width, rows)

    panels = panels_part(player, width - numbers - 1 if player.numbers else width, top)
    plots = plots_part(view.plots[-max(width // 36, 2) :], width, height - top - beneath)
    worlds = abreast(panels, numbers_part) if player.numbers else panels
    return stacked(worlds, transport_part(player, width, speed), sentence, plots)


def grid_part(view: View, player: Player, width: int, height: int, speed: float, scroll: int) -> Part:
    """Two grids, or a world and its search tree. Under them are some numbers, or else the code."""
    rows = len(block(Text(max(player.sentences, key=len, default="")), width))
    beneath = rows + (1 + bool(player.marks) if player.steps else 0)
    grid, numbers = player.panels[-1].grid, min(42, width // 2) if player.panels[-1].grid else 46
    least = len(player.numbers[0]) + 1 if player.numbers else 0
    spare = height - beneath - least
    wanted = (1 + (spare - 2 * grid.rows - 2 >= 7)) * grid.rows + 2 if grid else spare if spare < 26 else spare - 13
    top = max(min(wanted, spare), 3)
    room = height - top - beneath

    def sentence(step: int, _: bool) -> Block:
        return block(Text(now(player.sentences, step)), width, rows) if player.sentences else []

    def cell(step: int, _: bool) -> Block:
        if not player.numbers:
            return []
        listed = table(Table([now(player.titles, step), *player.header[1:]], now(player.numbers, step)), numbers)
        details = [line.replace("Click a cell of the model", "Choose a cell") for line in now(player.details, step)]
        return fit(
            beside([listed, block(Text("\n".join(details)), width - numbers - 2)], 2), width, max(least, min(room, 6))
        )

    def code(step: int, _: bool) -> Block:
        listings = view.later_code[1] if view.later_code and step >= view.later_code[0] else view.code
        return code_block(listings, width, room, scroll)

    plots = plots_part(view.plots if room - max(least, 6) > 6 else (), width, room - max(least, 6))
    transport = transport_part(player, width, speed) if player.steps else still([])
    return stacked(panels_part(player, width, top), transport, sentence, code if view.code else stacked(cell, plots))


def images_part(view: View, player: Player, width: int, height: int, speed: float) -> Part:
    """The frames come first, since each needs 16 lines to be seen whole. Charts get any room that is left."""
    said = player.sentences or [view.sentence]
    rows = len(block(Text(max(said, key=len)), width))
    transport = transport_part(player, width, speed) if player.steps else still([])
    room = height - rows - len(transport(0, False))
    top = min(room, SIDE // 2 + 2, (width // len(player.panels) - 1) // 2 + 2)

    def sentence(step: int, _: bool) -> Block:
        return block(Text(now(said, step)), width, rows) if any(said) else []

    plots = plots_part(view.plots[-max(width // 36, 2) :] if room - top > 4 else (), width, room - top)
    return stacked(panels_part(player, width, top), transport, sentence, plots)


def figures(view: View, width: int) -> Block:
    return [*(table(view.table, width) if view.table else []), *(meter(described, width) for described in view.meters)]


def picture_part(view: View, width: int, height: int, flipped: bool) -> Part:
    """The player, the plots and the table. If the table does not fit as well, `flipped` shows it instead."""
    listed = figures(view, width)
    if listed and (not (view.plots or view.player) or (flipped and height - len(listed) < 9)):
        return still(fit(listed, width, height))
    if listed and height - len(listed) >= 9:
        picture = picture_part(replace(view, table=None, meters=()), width, height - len(listed), False)
        return stacked(picture, still(listed))
    if not (view.player and view.player.panels) or (view.player.plots and view.diagram and not view.player.has_images):
        return plots_part(view.plots, width, height, view.player.plots if view.player else ())
    if not view.plots:
        return panels_part(view.player, width, height)
    share = min(width // 4, 4 * height) * len(view.player.panels)
    plots = view.plots if width - share > 50 else view.plots[-1:]
    frames = view.player.plots if plots[0] is view.plots[0] else ()
    return abreast(panels_part(view.player, share, height), plots_part(plots, width - share - 1, height, frames))


def page_part(view: View, width: int, height: int, speed: float, flipped: bool, scroll: int = 0) -> Part:
    if view.caption:
        caption = block(Text.assemble(*((text, COLOURS[role] if role else "") for text, role in view.caption)), width)
        rest = page_part(replace(view, caption=()), width, height - len(caption), speed, flipped, scroll)
        return stacked(still(caption), rest)
    if view.caveats:
        caveats = block(Text(" ".join(view.caveats), "italic"), width)[:2]
        rest = page_part(replace(view, caveats=()), width, height - len(caveats), speed, flipped, scroll)
        return stacked(still(caveats), rest)
    if view.player and (view.player.has_grids or view.layout == "grid"):
        return grid_part(view, view.player, width, height, speed, scroll)
    if view.player and view.player.has_images and not view.diagram:
        return images_part(view, view.player, width, height, speed)
    if view.layout == "watch" and view.player:
        return watch_part(view, view.player, width, height, speed)
    sentence = block(Text(view.sentence), width)[:3]
    if not (view.diagram and view.curve):
        return stacked(picture_part(view, width, height - len(sentence), flipped), still(sentence))
    loop = still(loop_block(view.diagram, view.controls["schedule"], width))
    if view.code:
        return stacked(loop, still(code_block(view.code, width, height - 3, scroll)))
    # A narrow screen has room for two counts, and for outcomes only where there are two to compare.
    listed = view.counts if width > ROOMY else [*view.counts[:2], *view.counts[3:]]
    outcomes = view.outcomes if width > ROOMY or len(view.outcomes) > 1 else ()
    counts = [row(Text("  ").join(Text.assemble((f"{name} ", "dim"), count) for name, count in listed), width)]
    counts += [row(Text(words), width) for _, words in outcomes]
    sentence = fit(sentence, width, 2)
    room = height - 3 - len(sentence) - len(counts)
    if len(view.outcomes) > 1 and room < 22 and not flipped:  # two futures need all the room that there is
        return stacked(loop, plots_part([view.curve], width, room), still(sentence), still(counts))
    curve = 0 if flipped and (view.table or len(view.outcomes) > 1) and room < 28 else round(room * 0.42)
    curve = 0 if view.diagram.stages and room < 28 and not flipped else curve  # frames need the height
    picture = picture_part(view, width, room - curve, flipped)
    return stacked(loop, picture, still(sentence), plots_part([view.curve], width, curve), still(counts))
