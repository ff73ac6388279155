"""The pages of a run that learns from frames."""

import base64
import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from core.recording.described import described, task_entry
from core.run import Run
from core.spec import Spec
from core.training import trained
from visualizer import bundled
from visualizer.export import Figure, available, export
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.player.payload import payload
from visualizer.views.frames import Frames
from visualizer.views.place import Place

BRIEF = {"k": 1, "n": 32, "first_fit_updates": 3, "fit_updates": 2, "max_episodes": 3}


def pixels(view):
    return [panel.images.frames.pixels.astype(int) for panel in view.player.panels]


@pytest.mark.parametrize("mode", ["same-actions", "one-step", "own-actions"])
def test_the_pictures_the_chart_the_status_and_the_export_agree(session_at, mode):
    view = (session := session_at(f"run=pixels&moment=13&mode={mode}")).view()
    real, dream, difference = pixels(view)
    both = min(len(real), len(dream))
    errors = np.sqrt(((dream[:both] - real[:both]) ** 2).mean(axis=(1, 2, 3)))
    rows = list(csv.DictReader(io.StringIO(export(Figure.of(session), "csv").decode("utf-8-sig"))))
    assert np.allclose(errors, view.plots[1].series[0].y)
    assert np.allclose(errors, [float(row["pixel_error"]) for row in rows[:both]])
    assert np.abs((difference[:both] - 127) * 255 / 127 - (dream[:both] - real[:both])).max() <= 1.01
    assert float(view.player.panels[2].images.status[0].split()[-1]) == pytest.approx(errors[0], rel=0.05)
    assert errors[:5].max() < 12  # a black frame's is over 80


def test_keys_push_the_dreamed_pole_over_and_work_after_the_real_one_has_fallen(session_at):
    session = session_at("run=pixels&mode=own-actions&drive=1")
    angle = float(session.view().controls["latent2"].value)
    session.use("latent2", angle + 1)  # the dreamed pole starts leaning right, so it has further to fall to the left
    for step in range(30):
        session.use("action1", step=step)
        real, dream, _ = pixels(view := session.view())
        if step == len(real) - 1:
            break
    tips = [np.average(np.arange(32), weights=frames[at, 5, :, 0]) for frames in (real, dream) for at in (0, -1)]
    assert tips[1] < tips[0] - 2 and tips[3] < tips[2] - 2 and tips[2] > tips[0] + 1
    assert (len(dream) > len(real), view.message, view.player.timeline[len(real) - 1]) == (True, "", (1, True))


def test_a_slider_moves_one_thing_in_the_decoded_frame(session_at):
    session, seen = session_at("run=pixels&page=inspect&start=0,0"), []
    for control, value in (("latent1", 0), ("latent1", 1.5), ("latent2", 1.5)):
        session.use(control, value)
        frame = pixels(session.view())[0][0, ..., 0]
        seen.append([np.average(np.arange(32), weights=frame[row]) for row in (28, 5)])
    (marker, tip), (marker_after, tip_after) = np.abs(np.diff(seen, axis=0))
    assert marker > 1 > tip and tip_after > 1 > marker_after
    assert "latent 1 follows the cart position and latent 2 follows the pole angle" in session.view().sentence
    assert (session_at(session.link).place.start, session_at(session.link).view().message) == ("1.5,1.5", "")
    session.use("page", "watch")  # Its sliders are out of sight there, so they must change nothing.
    assert session.view().player.sentences == session_at("run=pixels").view().player.sentences


def test_a_random_encoder_is_credited_with_nothing(session_at):
    assert session_at("run=pixels&page=inspect&moment=2").view().sentence.startswith("These are random sums")


def test_the_decoders_picture_sharpens_from_noise():
    run = bundled.run("pixels")
    view = RUN_PAGES["train"](run, next(iter(run.moments("encode"))), Place(page="train", code=True))
    real, decoded = pixels(view)
    errors = np.abs(decoded - real).mean(axis=(1, 2, 3))
    assert errors[0] > 100 and errors[-1] < 2 and np.array_equal(view.diagram.stages.decoded.pixels, decoded)
    assert [listing.file.rpartition("/")[2] for listing in view.code] == ["latent.py", "encoder.py", "decoder.py"]


def test_a_sheet_holds_each_frame_in_its_colours():
    frames = Frames(np.random.default_rng(0).integers(256, size=(35, 1024), dtype=np.uint8), "imagined")
    sheet = Image.open(io.BytesIO(base64.b64decode(frames.sheet()["address"].partition(",")[2]))).convert("RGB")
    assert np.array_equal(np.asarray(sheet)[32:, 64:96], frames.rgb(34))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "changes"),
    [
        ("benchmarks.rendered:DrawnCartPole-v0", {"decoder_updates": 1, "latent_size": 5, "ensemble": 2}),
        ("cartpole-pixels", {"decoder_updates": 1, "latent_size": 1, "memory": False, "gaussian": True}),
        ("cartpole", {}),
    ],
)
def test_every_page_works_at_every_phase_with_or_without_the_environment(task, changes):
    run = trained(Run(Spec.of("latent", 0, task, BRIEF | changes)))
    alone = run.branch(replace(run.spec, task=described(task_entry(run.task))), last := len(run.phases) - 1)
    views = [RUN_PAGES["train"](each, moment, Place()) for each in (run, alone) for moment in range(last + 1)]
    for each, moment in ((run, 0), (run, last), (alone, last)):
        views += [RUN_PAGES["watch"](each, moment, Place(drive=True))]
        views += [RUN_PAGES["inspect"](each, moment, Place(view=name)) for name in ("latent", "blur")]
    for view in views:
        assert view.sentence or view.player.sentences
        assert (b"image/png" in payload(view)) == bool(run.task.channels), json.dumps(view.sentence)
    figure = Figure(RUN_PAGES["watch"](run, last, Place()), Place(), run)
    assert all(export(figure, kind) for kind in available(figure) if kind in ("gif", "csv"))
