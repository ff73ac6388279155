"""The training loop with the contents of its boxes. A sequence called `steps` has an entry for each player step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from visualizer.views.frames import Frames
from visualizer.views.playback import Player

BoxName = Literal["environment", "buffer", "model", "agent"]
BOXES: dict[BoxName, str] = {
    "environment": "Environment",
    "buffer": "Replay buffer",
    "model": "World model",
    "agent": "Actor and critic",
}
Stage = Literal["encoder", "model", "decoder"]
Flow = Literal["actions", "experience", "transitions", "batches", "tries", "dreams"]
FLOWS: dict[Flow, str] = {
    "actions": "actions",
    "experience": "real steps",
    "transitions": "transitions",
    "batches": "batches",
    "tries": "actions",
    "dreams": "imagined steps",
}


class ModelBuffer(NamedTuple):
    size: int
    words: str
    drawn: Sequence[int]


@dataclass
class BufferBox:
    steps: Sequence[tuple[int, str]]  # how many transitions it holds, and that in words
    terminals: Sequence[int]  # their rows
    drawn: Sequence[int] = ()  # the rows of the last batch
    batch: tuple[int, int] = (0, 0)  # how many of its transitions are marked, and its size
    batch_text: str = ""
    marked: Literal["terminal", "imagined"] = "terminal"
    second: ModelBuffer | None = None  # of imagined transitions


class AgentStep(NamedTuple):
    chances: Sequence[tuple[float, str]]  # of each action, or where a continuous one's mean lies; and words
    chosen: int | None
    value: str


@dataclass
class AgentBox:
    heading: str
    actions: Sequence[str]
    steps: Sequence[AgentStep]
    note: str
    value_label: str = "Critic: expected return"


class ModelStep(NamedTuple):
    """Each of `inputs`, `outputs` and `targets` begins with the state's variables."""

    inputs: Sequence[str]  # then the action
    units: Sequence[Sequence[float]]  # how active the first few units of each hidden layer are, from 0 to 1
    outputs: Sequence[str]  # then the reward and the terminal
    targets: Sequence[str]  # the same; empty in imagination, where nobody knows


@dataclass
class ModelBox:
    heading: str  # of its inputs
    variables: Sequence[str]
    shape: str
    steps: Sequence[ModelStep]
    note: str


@dataclass
class Stages:
    """For a run of frames, this takes the place of the model's box. Each sequence stays at its last item."""

    given: Frames | None  # None in imagination
    latents: Sequence[Sequence[str]]
    predicted: Sequence[Sequence[str]]
    decoded: Frames
    lit: Sequence[Stage]
    label: str  # of the decoded frame


@dataclass
class Diagram:
    title: str
    busy: Sequence[BoxName]
    learning: Sequence[BoxName]  # whose weights change
    flows: Sequence[Flow]  # arrows that carry data
    environment: Player  # one frame, for while no real episode is playing
    buffer: BufferBox
    agent: AgentBox
    model: ModelBox
    titles: Mapping[BoxName, str]
    stages: Stages | None = None


class Schedule(NamedTuple):
    """The whole run, by real episode."""

    episodes: int
    warm_up: int
    rounds: Sequence[int]
    warm_up_text: str
    planning_text: str


class Listing(NamedTuple):
    """Part of a source file."""

    file: str
    lines: Sequence[tuple[int, str, bool]]  # number, text, and whether it is lit
