"""Train: the usual phases in latent space, with frames going into the encoder and coming out of the decoder."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.algorithms.recorded import model_at
from core.analysis.pixels.latent_run import Latent, pixel_errors
from core.parts.loading import NotLoadedError
from core.rl.rollout import Array, Episodes
from core.run import Run
from visualizer.pages.pixels import panels
from visualizer.pages.pixels.watch import NOTES
from visualizer.pages.train.fitting import averaged, imagined_paths
from visualizer.pages.train.page import DOTS, with_the_loop
from visualizer.pages.train.phases import phase_view
from visualizer.views.diagram import Stage, Stages
from visualizer.views.frames import Frames
from visualizer.views.place import Place
from visualizer.views.playback import Panel, Player, picture_player
from visualizer.views.plot import Plot, Series
from visualizer.views.view import View
from visualizer.views.wording import counted, fixed, number

MOST_NUMBERS, LOSS_POINTS = 4, 200
ENCODER_NOTE = (
    "Each latent number is a weighted sum of the pixels. The encoder solves for the sums whose motion is easiest to "
    "predict from the last two frames and actions. The decoder is then trained, by cross-entropy, to undo that."
)


def _cells(latent: Latent, states: Array) -> list[list[str]]:
    return [[fixed(value, 2) for value in row] for row in states[:, : min(latent.size, MOST_NUMBERS)].tolist()]


def _stages(
    latent: Latent, frames: Array | None, states: Array, predicted: Array, lit: Sequence[Stage], label: str
) -> Stages:
    """One row of each for every step of the player, or one for all."""
    given = None if frames is None else Frames(frames, "real")
    decoded = Frames(latent.decode(predicted), "imagined")
    return Stages(given, _cells(latent, states), _cells(latent, predicted), decoded, lit, label)


def _one_step_ahead(latent: Latent, moment: int, real: Episodes) -> Array:
    return model_at(latent.run, moment).step(real.states[:-1, 0], real.actions[:, 0]).next_states


def _playing(view: View, shown: Sequence[Panel]) -> View:
    """Its player keeps its clock and its charts, and shows these panels."""
    assert view.player
    return replace(view, player=replace(view.player, box=(0, 0, 1, 1), backdrop=(), tracks={}, panels=shown, shot=None))


def _still(frames: Array, status: str) -> Player:
    return picture_player("", 0, 1, [panels.real_panel(frames[-1:], [status])])


def encode(run: Run, moment: int, latent: Latent, frame: Array) -> tuple[View, Stages]:
    phase = run.phases[moment]
    losses, pictures, updates = phase.decoder_losses, phase.pictures, phase.picture_updates.tolist()
    errors = pixel_errors(pictures, frame.repeat(len(pictures), axis=0))
    ends, means = averaged(losses[:, None], LOSS_POINTS)
    curve = Series("loss", "line", "imagined", ends, means[:, 0], legend=False)
    plots = [
        Plot(
            "The decoder's loss",
            "update",
            "loss",
            [curve, Series("now", "vertical", "neutral", [done], legend=False)],
            (0, len(losses)),
            name="losses",
        )
        for done in updates
    ]
    shown = [panels.real_panel(frame), panels.decoded_panel(pictures, "Decoded", panels.error_status(errors))]
    captions = [f"update {done} of {len(losses)}" for done in updates]
    view = View(
        "train",
        player=picture_player(f"encode {moment}", len(updates) - 1, 6, shown, captions=captions, plots=plots),
        plots=plots[-1:],
        sentence=(
            f"The encoder was fitted to {counted(phase.frames, 'real frame')}, and squeezes each into "
            f"{counted(latent.size, 'number')}. The decoder had {counted(len(losses), 'update')} to draw them again. "
            f"Its pixel error on this frame went from {number(errors[0], 2)} to {number(errors[-1], 2)}."
        ),
        notes=[
            ENCODER_NOTE,
            "The encoder is fitted again once the frames have grown by 30%, unless training is resting.",
        ],
    )
    numbers = _cells(latent, latent.encoder(frame))
    decoded = Frames(pictures, "imagined")
    return view, Stages(Frames(frame, "real"), numbers, numbers, decoded, ["encoder", "decoder"], "the same frame")


def _pictured(
    run: Run, moment: int, latent: Latent, view: View, playing: Episodes | None
) -> tuple[View, Stages, Player]:
    """A phase's view with frames for its pictures, what passes through the networks, and the environment's picture."""
    phase, task = run.phases[moment], latent.run.task
    if not phase.episode:
        blank, nothing = np.zeros((1, run.task.state_size), np.uint8), np.zeros((1, latent.size), np.float32)
        sentence = "The encoder, the decoder and three more networks start with random weights. No frame has been seen."
        stages = _stages(latent, blank, nothing, nothing, ["encoder", "model", "decoder"], "next frame")
        return replace(view, sentence=sentence), stages, _still(blank, "waiting")
    frames, real = run.acts[phase.episode - 1].real.states[:, 0], latent.run.acts[phase.episode - 1].real
    if phase.kind == "encode":
        return *encode(run, moment, latent, frames[-1:]), _still(frames, "its last frame")
    if phase.kind == "fit" and view.player:
        paths = list(imagined_paths(latent.run, moment).values())
        ends, later = np.array([path.states[-1, 0] for path in paths]), f"{counted(paths[0].steps, 'step')} later"
        target = frames[[paths[0].steps]]
        shown = [panels.real_panel(target, [later]), panels.decoded_panel(latent.decode(ends), "Dream", [later])]
        stages = _stages(latent, frames[:1], real.states[0], ends, ["model"], later)
        return _playing(view, shown), stages, _still(target, later)
    if phase.kind == "plan" and playing:
        states, status = playing.states[:, 0], panels.status_of(task, playing, "imagined", playing.steps)
        stages = _stages(latent, None, states[:-1], states[1:], ["model"], "dream")
        return (
            _playing(view, [panels.dream_panel(latent.decode(states), playing, status)]),
            stages,
            _still(frames, "waiting"),
        )
    try:
        predicted = _one_step_ahead(latent, moment, real)
    except NotLoadedError:
        predicted = np.full_like(real.states[1:, 0], np.nan)
    stages = _stages(latent, frames[:-1], real.states[:-1, 0], predicted, ["encoder"], "next frame")
    shown = [panels.real_panel(frames, panels.status_of(task, real, "real", real.steps))]
    return _playing(view, shown) if view.player else view, stages, _still(frames, "waiting")


def train(run: Run, moment: int, place: Place, training: bool, autoplay: bool) -> View:
    latent, encoding = Latent.at(run, moment), run.phases[moment].kind == "encode"
    view, playing = (View("train"), None) if encoding else phase_view(latent.run, moment, place)
    view, stages, environment = _pictured(run, moment, latent, view, playing)
    view = with_the_loop(latent.run, moment, place, training, autoplay, replace(view, before=None), playing)
    assert view.diagram
    titles = {**view.diagram.titles, "model": "Encoder, model and decoder"}
    note = "" if encoding or view.diagram.model.note.startswith(("not used", "on one")) else view.diagram.model.note
    recent = run.returns[: run.phases[moment].episode][-10:]
    return replace(
        view,
        diagram=replace(
            view.diagram,
            environment=environment,
            stages=stages,
            titles=titles,
            model=replace(view.diagram.model, note=note),
        ),
        notes=[*(note for note in view.notes if note != DOTS), *NOTES[:2]],
        facts={
            **view.facts,
            "episode": str(run.phases[moment].episode),
            "recent_return": number(float(np.mean(recent or [0]))),
        },
    )
