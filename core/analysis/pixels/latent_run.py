"""A run of frames as its agent and world model know it. Whatever reads a run of numbers can read that."""

from dataclasses import dataclass, replace

import numpy as np

from ...algorithms.networks import Function, checked, decoder_of, layers_of
from ...errors import InputError
from ...rl.extensions.encoder import Encoder
from ...rl.rollout import Array
from ...run import Run
from ...tasks.derived import in_latent_space
from ..remember import per_run


@dataclass(frozen=True)
class Latent:
    """The encoder and the decoder of one moment, and the whole run as that encoder sees it."""

    encoder: Encoder
    decoder: Function
    run: Run
    fitted: bool  # or else they still have their random weights

    @staticmethod
    def at(run: Run, moment: int) -> Latent:
        fitted = max((at for at in run.moments("encode") if at <= moment), default=0)
        return _latent(run, (fitted, len(run.phases), run.ending, run.task))

    @property
    def size(self) -> int:
        return len(self.encoder.offset)

    def decode(self, states: Array) -> Array:
        """Frames (B, pixels), from states (B, S) whose first numbers are the latent ones."""
        return self.decoder(states[:, : self.size].clip(-1e6, 1e6))


def as_numbers(run: Run, moment: int) -> Run:
    """Any run, with numbers for its states."""
    return Latent.at(run, moment).run if run.task.channels else run


def pixel_errors(frames: Array, others: Array) -> Array:
    """For each pair of frames, the root mean square difference in brightness, which runs from 0 to 255."""
    both = min(len(frames), len(others))
    squares: Array = (frames[:both].astype(np.float32) - others[:both]) ** 2
    return np.asarray(squares.mean(axis=-1) ** 0.5)


def _see(run: Run, key: tuple[int, int, str, object]) -> Latent:
    task, settings, (moment, phases, *_) = run.task, run.spec.stages[0].settings, key
    encoding, decoding = run.state_at("encoder", moment), run.state_at("decoder", moment)
    checked(layers_of(decoding), settings.latent_size, task.state_size)
    wanted = {"weights": (task.state_size, settings.latent_size), "offset": (settings.latent_size,)}
    if {name: array.shape for name, array in encoding.items()} != wanted:
        raise InputError("This run's encoder does not fit its task and its settings. The file may be damaged.")
    encoder = Encoder(**encoding)

    seen = Run(replace(run.spec, task=in_latent_space(task, encoder, settings.memory)))
    for phase in run.phases[:phases]:
        real = (
            {"real": encoder.episode(phase.real, task.action_space, settings.memory)} if "real" in phase.arrays else {}
        )
        seen.append(replace(phase, arrays=phase.arrays | real))
    seen.status, seen.ending, seen.origin = run.status, run.ending, run.origin
    return Latent(encoder, decoder_of(decoding), seen, moment > 0)


_latent = per_run(_see, most=8)
