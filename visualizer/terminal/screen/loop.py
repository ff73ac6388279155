"""The diagram of the training loop, in three lines of text."""

from rich.text import Text

from visualizer.diagram import BOXES, FLOWS
from visualizer.terminal.screen.blocks import Block, beside, meter, row
from visualizer.theme import COLOURS, Role
from visualizer.view import Diagram

WIDTH = 46
TONES: dict[str, Role] = {"environment": "real", "memory": "real", "model": "imagined", "agent": "agent"}


def loop_block(diagram: Diagram, width: int) -> Block:
    """Heavy arrows carry data, and a network in reverse video changes: neither needs colour."""

    def box(name: str) -> Text:
        colour = COLOURS[TONES[name]]
        if name in diagram.learning:
            return Text(f"*{BOXES[name]}*", f"bold reverse {colour}")
        return Text(f"[{BOXES[name]}]", f"bold {colour}" if name in diagram.busy else "dim")

    def flow(name: str, idle: str, lit: str) -> Text:
        busy = name in diagram.flows
        return Text((lit if busy else idle).format(FLOWS[name][2]), "bold" if busy else "dim")

    lines = [
        Text.assemble(box("environment"), " ", flow("transitions", "──{}──> ", "══{}══▶ "), "  ", box("memory")),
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
    rest = width - WIDTH - 1
    return beside([
        [row(line, WIDTH) for line in lines],
        [row(Text(diagram.title, "bold"), rest), *(meter(described, rest) for described in diagram.meters)],
    ])  # fmt: skip
