"""Inspect's view of the terminal probability."""

import numpy as np

from core.analysis.calibration import calibrate
from core.analysis.checkpoint import Checkpoint
from core.run import Run
from visualizer.pages.caveats import model_caveats, reality_caveats
from visualizer.views.place import Place
from visualizer.views.plot import Plot, Series
from visualizer.views.view import Meter, Table, View
from visualizer.views.wording import counted, number, percent, plural


def terminal_risk(run: Run, moment: int, _: Place) -> View:
    checkpoint, ending = Checkpoint.at(run, moment), run.task.ending
    found = calibrate(checkpoint)
    said, happened = found.reliability()
    many, total, endings = plural(ending), len(found.ended), found.endings
    steps = np.arange(len(found.true_survival) + 1)
    reliability = [
        Series("calibrated", "faint", "neutral", [0, 1], [0, 1]),
        Series("the model", "dashed", "imagined", said, happened, legend=False),
        Series("the model", "points", "imagined", said, happened),
    ]
    survival = [
        Series("real", "line", "real", steps, [1, *found.true_survival]),
        Series("expected by the model", "dashed", "imagined", steps, [1, *found.predicted_survival]),
    ]

    def row(name: str, caught: int, alarms: int, expected: float) -> list[str]:
        right = percent((total - (endings - caught) - alarms) / total)
        return [name, f"{caught} of {endings}", f"{alarms:,}", right, number(expected)]

    facts = {
        "transitions": f"{total:,}",
        "endings": f"{endings:,}",
        "caught": f"{found.caught:,}",
        "false_alarms": f"{found.false_alarms:,}",
        "expected_endings": number(found.expected_endings),
        "never_ends_accuracy": percent(1 - endings / total),
    }
    sentence = (
        f"In {total:,} new real steps, we count {counted(endings, ending)}. "
        f"The model's probabilities add up to {facts['expected_endings']}"
    )
    if endings:
        facts["bias"] = number(found.expected_endings / endings, 2)
        sentence += f", which is {facts['bias']} times as many"
    settings = run.stage_at(moment).settings
    own_code = {"sampler", "model_loss", "model_step"} & set(run.spec.parts)  # It could be the cause of a bias instead.
    balanced = settings.balance and run.tallies[moment].model_updates and not own_code
    if balanced and found.expected_endings > 1.2 * endings > 0:
        sentence += f". It trained on batches with extra terminals, so it thinks that a {ending} is commoner than it is"
    unit = (-0.03, 1.03)
    most = max(endings, found.expected_endings, 1)
    last_fit = next((phase for phase in run.phases[moment::-1] if phase.kind == "fit"), None)
    shares = [Meter(f"{many} in new real steps", endings / total, f"{endings:,} of {total:,}", "real")]
    if last_fit:
        drawn, size = last_fit.batch_terminals, run.spec.stage(last_fit.episode).settings.batch_size
        shares.append(Meter(f"{many} in a training batch", drawn / size, f"{drawn} of {size}", "danger"))
    return View(
        "inspect",
        meters=[
            Meter(f"{many} that happened", endings / most, facts["endings"], "real"),
            Meter(
                f"{many} that the model expects", found.expected_endings / most, facts["expected_endings"], "imagined"
            ),
            Meter(f"{many} that it catches", found.caught / most, facts["caught"], "imagined"),
        ],
        caveats=model_caveats(run, moment) + reality_caveats(checkpoint.reality),
        before=lambda: View("evidence", meters=shares),
        plots=[
            Plot(
                "Reliability", "predicted probability", "share that ended", reliability, unit, unit, name="reliability"
            ),
            Plot("Survival", "step", "chance of lasting this long", survival, y_range=unit, name="survival"),
        ],
        table=Table(
            ["predictor", f"{many} caught", "false alarms", "steps right", f"{many} expected"],
            [
                row("the model", found.caught, found.false_alarms, found.expected_endings),
                row("“never ends”", 0, 0, 0),
            ],
        ),
        sentence=f"{sentence}.",
        notes=[
            "The model raises an alarm when its probability is above one half. The steps come from new real episodes.",
            "survival = (1 - risk at step 1) · (1 - risk at step 2) · … So a risk of 2% a step leaves 13% after 100.",
        ],
        facts=facts,
    )
