"""The diagram of the training loop, in three lines of text, and its code."""

import re
from collections.abc import Sequence

from rich.text import Text

from visualizer.terminal.blocks import Block, beside, block, row
from visualizer.views.diagram import FLOWS, BoxName, Diagram, Flow, Listing
from visualizer.views.theme import COLOURS, Role
from visualizer.views.view import Control

WIDTH = 46
TONES: dict[str, Role] = {"environment": "real", "buffer": "real", "model": "imagined", "agent": "agent"}


def loop_block(diagram: Diagram, strip: Control, width: int) -> Block:
    """Heavy arrows carry data, and a network in reverse video changes: neither needs colour."""

    def box(name: BoxName) -> Text:
        colour = COLOURS[TONES[name]]
        if name in diagram.learning:
            return Text(f"*{diagram.titles[name]}*", f"bold reverse {colour}")
        return Text(f"[{diagram.titles[name]}]", f"bold {colour}" if name in diagram.busy else "dim")

    def flow(name: Flow, idle: str, lit: str) -> Text:
        busy = name in diagram.flows
        return Text((lit if busy else idle).format(FLOWS[name]), "bold" if busy else "dim")

    lines = [
        Text.assemble(box("environment"), " ", flow("transitions", "──{}──> ", "══{}══▶ "), box("buffer")),
        Text.assemble(
            flow("actions", " ↑ {}", " ▲ {}"),
            flow("experience", " ↓ {}", " ▼ {}"),
            " " * 12,
            flow("batches", "↓ {}", "▼ {}"),
        ),
        Text.assemble(
            box("agent"), flow("dreams", " <─imagine", " ◀═imagine"), flow("tries", "─> ", "═▶ "), box("model")
        ),
    ]
    widest = max(WIDTH, len(lines[-1]))
    rest = max(width - widest - 1, 1)
    return beside([
        [row(line, widest) for line in lines],
        [row(Text(diagram.title, "bold"), rest), *strip_block(strip, rest)],
    ])  # fmt: skip


def strip_block(strip: Control, width: int) -> Block:
    """The whole schedule: the warm-up, each planning round, and where we are."""
    assert strip.schedule
    episodes, warm_up, rounds, warm_up_text, planning_text = strip.schedule

    def column(episode: float) -> int:
        return round(min(episode / max(episodes, 1), 1) * (width - 1))

    warm = column(warm_up) + 1 if warm_up else 0
    cells = [Text("━", COLOURS["real"])] * warm + [Text("─", "dim")] * (width - warm)
    for episode in rounds:
        cells[column(episode)] = Text("┬", COLOURS["imagined"])
    cells[column(float(strip.value or 0))] = Text("●", "bold")
    words = f"{warm_up_text}, {planning_text}".strip(", ")
    brief = " ".join(re.findall(r"\b[kdn] = [\d,]*\d", words)) if len(words) > width else words
    return [row(Text.assemble(*cells), width), row(Text(brief, "dim"), width)]


def code_block(listings: Sequence[Listing], width: int, height: int, scroll: int) -> Block:
    """Lit lines have a bar beside them. Scrolling counts from where the first is in view."""
    lines, lit_at = [], []
    for file, source in listings:
        lines.append(row(Text(file, "underline"), width))
        for number, code, lit in source:
            lit_at += [len(lines)] if lit else []
            indent = min(len(code) - len(code.lstrip()), width // 2)
            style = "dim" if not lit else "italic" if code.lstrip().startswith("#") else ""
            wrapped = block(Text(code.lstrip(), style), width - 5 - indent)
            bar, gutters = ("▌" if lit else "", COLOURS["agent"]), [f"{number:>3}", *["   "] * (len(wrapped) - 1)]
            margin = [row(Text.assemble((gutter, "dim"), bar), 5 + indent) for gutter in gutters]
            lines += beside([margin, wrapped], gap=0)
    top = max(lit_at[0] - height // 3, 0) + scroll
    return lines[max(min(top, len(lines) - height), 0) :]
