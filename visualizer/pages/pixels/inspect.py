"""Inspect: what do the latent numbers mean, and is a poor dream the fault of the decoder or of the dynamics?"""

import numpy as np

from core.analysis.pixels.discovery import Discovery
from core.analysis.pixels.dreams import Dreamer
from core.analysis.pixels.latent_run import Latent
from core.rl.rollout import Array
from core.run import Run
from visualizer.pages.caveats import model_caveats
from visualizer.pages.inspect.page import Views, with_tabs
from visualizer.pages.inspect.terminal_risk import terminal_risk
from visualizer.pages.pixels import panels
from visualizer.pages.pixels.sliders import chosen_latents, latent_sliders
from visualizer.pages.pixels.watch import NOTES, error_plot
from visualizer.views.place import Place
from visualizer.views.playback import picture_player
from visualizer.views.plot import Plot, Series
from visualizer.views.theme import Role
from visualizer.views.view import View
from visualizer.views.wording import amount, counted, number

ROLES: tuple[Role, ...] = ("pink", "agent", "olive", "sky")  # of the first latent numbers
MOST_WEIGHTS = 2
UNFITTED = "The encoder and the decoder still have random weights at this checkpoint."
CLEAR = 0.9  # a correlation from which one latent number is said to follow a variable


def _against(x: Array, x_title: str, title: str, latents: Array, name: str) -> Plot:
    columns = enumerate(zip(ROLES, latents.T, strict=False), 1)
    series = [Series(f"latent {index}", "specks", role, x, column) for index, (role, column) in columns]
    meaning = f"The first {len(ROLES)} of {latents.shape[1]}" if latents.shape[1] > len(ROLES) else ""
    return Plot(title, x_title, "latent number", series, name=name, meaning=meaning)


def _discovered(found: Discovery) -> tuple[list[Plot], str, dict[str, str]]:
    values, plots, follows, read_off = found.truth.read(found.states), [], [], []
    facts: dict[str, str] = {}
    for index in found.visible:
        variable, (closest, correlation) = found.truth.variables[index], found.closest(index)
        word, error = variable.name.split()[-1], amount(variable, found.errors[index])
        title = f"Against the true {variable.name}"
        plots.append(_against(values[:, index] * variable.shown, variable.title, title, found.latents, word))
        read_off.append(f"the {variable.name} to within {error}")
        facts |= {
            f"{word}_latent": str(closest + 1),
            f"{word}_correlation": f"{correlation:.3f}",
            f"{word}_error": error,
        }
        if correlation >= CLEAR and not variable.circular:
            follows.append(f"latent {closest + 1} follows the {variable.name}")
    sentence = "The learner never saw the true state" + (f", and yet {' and '.join(follows)}." if follows else ".")
    return plots, f"{sentence} A linear formula of the latent numbers typically gives {' and '.join(read_off)}.", facts


def latent_numbers(run: Run, moment: int, place: Place) -> View:
    latent, episode = Latent.at(run, moment), run.phases[moment].episode
    values = chosen_latents(run, place)
    first = latent.run.acts[0].real.states[0, 0, : latent.size] if episode else np.zeros(latent.size, np.float32)
    values = first.round(1) if values is None else values
    weights = latent.encoder.weights.T[:MOST_WEIGHTS]
    shown = [panels.decoded_panel(latent.decode(values[None]), "Decoded", note="From the sliders' numbers.")]
    shown += [
        panels.signed_panel(
            255 * row[None] / (np.abs(row).max() or 1),
            f"Weights of latent {i}",
            [""],
            "Orange adds. Blue subtracts.",
        )
        for i, row in enumerate(weights, 1)
    ]
    view = View(
        "inspect",
        toolbars=[[], latent_sliders(values, "Latent")],
        player=picture_player("", 0, 1, shown),
        sentence="No real frame has been seen yet.",
        caveats=[] if latent.fitted else [UNFITTED],
        notes=[
            *NOTES[:2],
            "Far from the latent numbers of any real frame, the decoder draws things that cannot happen.",
        ],
        facts={"pixels": f"{run.task.state_size:,}", "size": str(latent.size)},
    )
    if found := Discovery.at(run, moment):
        view.plots, view.sentence, facts = _discovered(found)
        view.facts = {**view.facts, **facts}
        if not latent.fitted:
            view.sentence = "These are random sums of the pixels. Over a small movement, even those follow it roughly."
    elif episode:
        numbers = latent.run.acts[episode - 1].real.states[:, 0, : latent.size]
        view.plots = [_against(np.arange(len(numbers)), "step", f"Along real episode {episode}", numbers, "along")]
        view.sentence = "This environment gives only images, so there is no true state to compare the numbers with."
    if episode:
        frames, task = run.acts[episode - 1].real.states[:, 0], run.task
        seen = picture_player("seen", len(frames) - 1, task.steps_per_second, [panels.real_panel(frames)])
        view.before = lambda: View("evidence", player=seen)
    return view


def decoder_or_dynamics(run: Run, moment: int, _: Place) -> View:
    dreams = Dreamer.at(run, moment).open_loop()
    # A mean is of the same episodes at every step, so it stops where half of them have ended.
    steps = int(np.median([dream.pair.steps for dream in dreams]))
    lasting = [dream for dream in dreams if dream.pair.steps >= steps]
    total, blur = np.mean([[dream.errors[: steps + 1], dream.blur[: steps + 1]] for dream in lasting], axis=0)
    dream = sorted(lasting, key=lambda each: each.errors[steps])[len(lasting) // 2]
    real, reconstructed, imagined = (
        frames[: steps + 1] for frames in (dream.real, dream.reconstructed, dream.imagined)
    )
    shown = [
        panels.real_panel(real),
        panels.decoded_panel(reconstructed, "Decoder alone", panels.error_status(dream.blur), "Encoded, then decoded."),
        panels.decoded_panel(imagined, "Dream", panels.error_status(dream.errors), "Predicted, then decoded."),
    ]
    sharp = int(
        np.argmax([*(total > 2 * blur), True])
    )  # the first step at which the dynamics add more than the decoder
    sentence = (
        f"The decoder alone makes a pixel error of {number(blur.mean(), 2)}, which even a perfect model would have. "
    )
    if sharp > steps:
        sentence += f"For all of {counted(steps, 'step')}, that is most of the dream's error."
    else:
        sentence += (
            f"From step {sharp}, the dynamics add more than that. By step {steps} the error is {number(total[-1], 2)}."
        )
    recorded = f"{run.task.caveat}, so these are recorded episodes, which the networks may have trained on."
    return View(
        "inspect",
        player=picture_player(f"blur {moment}", steps, 10, shown),
        plots=[error_plot(total, blur, steps)],
        sentence=sentence,
        caveats=[*model_caveats(run, moment), *([] if run.task.gym_id else [recorded])],
        notes=[
            *NOTES[:3],
            f"The chart is the mean of {counted(len(lasting), 'episode')}. The pictures are a typical one.",
        ],
    )


VIEWS: Views = {
    "latent": ("Latent numbers", latent_numbers),
    "blur": ("Decoder or dynamics", decoder_or_dynamics),
    "terminal": ("Terminal probability", lambda run, at, place: terminal_risk(Latent.at(run, at).run, at, place)),
}


def inspect(run: Run, moment: int, place: Place) -> View:
    return with_tabs(run, moment, place, VIEWS, {"terminal": run.has_terminals})
