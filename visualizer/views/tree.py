"""A search tree as shapes. It grows from left to right, with a row for each leaf."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.analysis.search.trees import Snapshot
from core.tasks.shapes import Box, Point, Shape, label, line
from visualizer.views.playback import Chart

WIDTH, HEIGHT = 900, 600  # in units small enough for whole numbers
BOX: Box = (-45, -75, WIDTH + 45, HEIGHT + 70)
THINNEST, THICKEST, OUTLINE = 0.09, 0.75, 0.22  # in ems
MOST_DOTS = 110  # in a larger tree, they would hide its branches


@dataclass(frozen=True)
class Layout:
    """Where the nodes of a finished tree are. They keep those places while it grows."""

    points: Sequence[Point]
    deepest: int

    @staticmethod
    def of(tree: Snapshot, deepest: int = 0) -> Layout:
        parents, deepest = tree.parents.tolist(), max(int(tree.depths.max()), deepest, 1)
        leaves = sorted(set(range(len(parents))) - set(parents[1:]))
        rows = {leaf: [HEIGHT * (1 - (row + 0.5) / len(leaves))] for row, leaf in enumerate(leaves)}
        heights = [0.0] * len(parents)
        for node in reversed(range(len(parents))):  # a parent is midway between its first and last child
            heights[node] = (rows[node][0] + rows[node][-1]) / 2
            rows.setdefault(parents[node], []).append(heights[node])
        across = (tree.depths * (WIDTH / deepest)).round().astype(int).tolist()
        return Layout(list(zip(across, map(round, heights), strict=True)), deepest)

    def nearest(self, point: Sequence[float], tree: Snapshot) -> int:
        """Of the nodes that this tree has so far."""
        across, up = (np.array(self.points) - np.array(point, float)).T
        distances = np.hypot(across, up)
        return int(np.where(tree.visits > 0, distances, np.inf).argmin())

    def shapes(self, tree: Snapshot, total: int, path: Sequence[int] = (), ringed: int | None = None) -> list[Shape]:
        """A branch with `total` visits is the thickest. The `path` is outlined."""
        points, parents = self.points, tree.parents.tolist()
        widths = (THINNEST + (THICKEST - THINNEST) * np.sqrt(np.maximum(tree.visits - 1, 0) / total)).astype(float)
        values, sizes = tree.values.astype(float).round(1).tolist(), widths.round(2).tolist()
        grown = np.flatnonzero(tree.visits).tolist()

        def branch(node: int) -> Shape:
            ends = points[parents[node]], points[node]
            return Shape("line", "elite" if values[node] >= 0.5 else "future", ends, values[node], width=sizes[node])

        def dot(node: int, size: float) -> Shape:
            return Shape("circle", "limit" if tree.ended[node] else "guide", [points[node]], size)

        shapes = [branch(node) for node in grown[1:] if node not in path]
        shapes += [branch(node)._replace(part="plan", width=round(sizes[node] + OUTLINE, 2)) for node in path[1:]]
        shapes += [branch(node)._replace(part="elite") for node in path[1:] if tree.visits[node]]
        dotted = grown if len(points) <= MOST_DOTS else [node for node in grown if tree.ended[node]]
        shapes += [dot(node, 7 if tree.ended[node] else 4.5) for node in dotted if node]
        shapes.append(Shape("circle", "action", [points[0]], 11))
        return shapes + ([Shape("circle", "action", [points[ringed]], 13)] if ringed else [])

    def chart(self, frames: Sequence[Sequence[Shape]], status: Sequence[str]) -> Chart:
        backdrop = [
            line("ground", (0, -12), (WIDTH, -12)),
            label((0, -48), "now"),
            label((WIDTH / 2, -48), "steps ahead"),
            label((WIDTH, -48), str(self.deepest)),
        ]
        return Chart(BOX, backdrop, frames, status, f"now, and up to {self.deepest} steps ahead", click="node")
