"""The colours, once. Real is blue and solid everywhere; imagined is orange and dashed."""

from typing import Literal

Role = Literal[
    "real", "imagined", "agent", "danger", "neutral", "sky", "pink", "olive", "brown", "lime", "indigo", "rose"
]

# Each reads on both backgrounds. Blue and orange stay apart under the common kinds of colour blindness.
COLOURS: dict[Role, str] = {
    "real": "#2277d4",
    "imagined": "#e8750a",
    "agent": "#0f9d7a",
    "danger": "#d23c5a",
    "neutral": "#808a99",
    "sky": "#4db3e6",
    "pink": "#b06fd1",
    "olive": "#a89a1c",
    "brown": "#9c6238",
    "lime": "#6cc23a",
    "indigo": "#6f56e8",
    "rose": "#f28fb8",
}
CATEGORIES: tuple[Role, ...] = ("neutral", "pink", "agent", "sky", "olive", "danger", "real", "imagined")

PAPER, INK, RULE = "#ffffff", "#1c2430", "#dfe3ea"  # for exports, which are always light

# For an imagined future, from the lowest score to the highest: grey to the imagined world's orange.
SCORE_COLOURS = ("#8f9bb0", "#9d9aa0", "#ae978a", "#c2926c", "#d68745", "#e8750a")
