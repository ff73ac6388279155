"""What the loop yields. Whoever runs it may print these, record them or ignore them."""

from dataclasses import dataclass

from .rollout import Episodes, Ints


class Event: ...


class Initialised(Event): ...


@dataclass
class EpisodeBegins(Event):
    episode: int  # counted from 1


@dataclass
class Acted(Event):
    real: Episodes
    explored: bool = False  # Extra: the actor did not choose these actions
    imagined_episodes: int = 0  # Extra: what was imagined in choosing them
    imagined_steps: int = 0


class Learned(Event): ...


@dataclass
class ModelUpdated(Event):
    rows: Ints  # of the replay buffer
    losses: tuple[float, float, float]


class Fitted(Event): ...


@dataclass
class Imagined(Event):
    episodes: Episodes  # the agent has just trained on them


class Planned(Event): ...
