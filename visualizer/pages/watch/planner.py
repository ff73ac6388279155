"""Watch, with a planner at the controls: at each real step, the futures that it chooses among."""

import math
from dataclasses import replace

import numpy as np

from core.analysis.checkpoint import Checkpoint, fresh_seeds
from core.analysis.deliberation import MOST_SHOWN, CachedPlanner, Changes, planner_at
from core.analysis.pairing import real_episode, recorded_episode
from core.rl.extensions.mpc import Round
from core.rl.rollout import Choose, Episodes
from core.run import Run
from core.tasks.shapes import Box
from visualizer.pages.caveats import model_caveats, reality_caveats
from visualizer.pages.watch.driving import Setup
from visualizer.pages.watch.planner_controls import toolbars
from visualizer.views import scene
from visualizer.views.controls import variable_index
from visualizer.views.fan import Fan
from visualizer.views.pair_plots import trace
from visualizer.views.place import Place
from visualizer.views.playback import Panel, Player
from visualizer.views.plot import Plot, Series, extent
from visualizer.views.view import Meter, View
from visualizer.views.wording import action_words, counted, number, truth_label

NEXT_INSTALMENT = 0.05  # seconds until a screen asks for more of an episode
OTHER_STARTS = 8
NOTES = (
    "This is decision-time planning. At each real step, the planner draws some action sequences and imagines each one. "
    "It takes the first action of the best sequence, and then starts again.",
    "The search goes in rounds. Each round draws new sequences around the best eighth of the last. This is CEM.",
    "A sequence's score is the sum of its discounted imagined rewards. "
    "Each reward is weighted by the chance that the episode has lasted that long.",
    f"The picture shows at most {MOST_SHOWN} sequences, from the best to the worst. More orange means a higher score.",
    "The thick lines are the best eighth, and the boldest is the chosen one. A red dot marks a predicted ending.",
    "The planner cannot see beyond its horizon, unless a critic estimates the value of the last state.",
)
KEY = "Orange scores higher than grey. A red dot is a predicted ending."
OWN_NOTE = "The picture shows the sequences that your planner scored, and the one that it returned."


def planning(run: Run, moment: int, place: Place, patience: float) -> View:
    task, checkpoint, settings = run.task, Checkpoint.at(run, moment), run.stage_at(moment).settings
    setup, index = Setup.of(checkpoint.reality, place), variable_index(task, place.variable)
    changes = Changes(
        place.candidates, place.lookahead, place.cem_rounds, place.critic if settings.trains_agent else None
    )
    planner = replace(planner_at(run, moment, changes, setup.truths), patience=patience)
    phase, as_it_was = run.phases[moment], changes == Changes() and not (place.seed or setup.changed)
    acted = "search" in phase.seeds and as_it_was
    if acted or task.gym_id is None:
        act = recorded_episode(run, moment)
        seed, origin = act.seeds.get("search", 0), []
        real = planner.follow(act.real, lambda t, _, states: planner.decide(states[0], seed, t).sequence[:1])
        how = "Its futures are worked out again from their seed" if acted else "This planner did not choose its actions"
        caveats = [f"This is recorded episode {act.episode}. {how}."]
    else:
        real = real_episode(replace(checkpoint, planner=planner), place.seed, setup.start, setup.forced)
        seed, origin = planner.seed, setup.words(place)
        caveats = reality_caveats(checkpoint.reality, recorded=False) + _reminder(setup)

    made = [planner.with_cost(state, seed, t) for t, state in enumerate(real.states[:-1, 0])]
    most = max(len(decision.rounds) for decision, _ in made)
    # A learner's planner may stop after fewer rounds at some steps, and then its last round is repeated.
    decisions = [rounds + rounds[-1:] * (most - len(rounds)) for (_, rounds), _ in made]
    fan = Fan(task, decisions, min(place.round or most, most) - 1, planner.steps_shown, planner.elites_shown)

    rival, finished = None, not planner.unfinished
    options = f"planner, horizon {planner.lookahead}, candidates {planner.candidates}, rounds {planner.rounds}"
    facts = {
        "imagined_steps": f"{round(np.mean([cost for _, cost in made])):,}",
        "horizon": str(planner.lookahead),
        "planner_return": number(real.returns[0]),
        "setup": " · ".join([options + (", critic at the horizon" if planner.value else ""), *origin]),
    }
    if task.gym_id and not settings.planner:
        rival = real_episode(checkpoint, place.seed, setup.start, setup.forced)
        facts["policy_return"] = number(rival.returns[0])
    outcome = "The planner's return is {planner_return}" + (", and the policy's is {policy_return}." if rival else ".")
    outcome = outcome.format(**facts) if (acted or task.gym_id) and finished else ""
    identity = repr((place.run, moment, facts["setup"]))
    player = _player(run, moment, identity, real, fan, index, setup, outcome, not finished)
    plots = _plots(run, real, rival, decisions, index, finished)
    if rival and not (setup.changed or checkpoint.reality.obstacle or "planner" in run.spec.parts):
        plot, means = _other_starts(checkpoint, planner)
        plots, facts = [*plots, plot], facts | means
    costs = [
        Meter("Steps that the planner imagines for each action", 1, facts["imagined_steps"], "imagined"),
        Meter("Steps that the policy imagines for each action", 0, "0", "agent"),
    ]
    return View(
        "watch",
        toolbars=toolbars(run, moment, place, planner, fan, index),
        player=player,
        plots=plots,
        caveats=[*model_caveats(run, moment), *caveats, *setup.caveats],
        notes=[OWN_NOTE, *NOTES[2:]] if "planner" in run.spec.parts else NOTES,
        facts=facts,
        refresh=NEXT_INSTALMENT if planner.unfinished else 0,
        before=lambda: View("evidence", player=scene.first_frame(player), meters=costs),
    )


def _other_starts(checkpoint: Checkpoint, planner: CachedPlanner) -> tuple[Plot, dict[str, str]]:
    """One episode can flatter either side, so both also play the same fresh starts. Also gives their means."""
    limit, starts = checkpoint.task.time_limit, np.arange(OTHER_STARTS) + 1

    def from_each(choose: Choose) -> Episodes:
        return checkpoint.reality.play(choose, fresh_seeds(OTHER_STARTS), limit)

    policy = from_each(checkpoint.chooser(0, limit, OTHER_STARTS)).returns
    facts = {"starts": str(OTHER_STARTS), "policy_mean": number(policy.mean())}
    if planner.patience < math.inf:  # The episode in the picture comes first, in instalments of its own.
        planner.unfinished, planner.patience = planner.measures["imagined_steps"] > 0, 0
    planned = np.empty(0) if planner.unfinished else planner.play(from_each, planner.choose_together).returns
    if planner.unfinished:
        name, planned, mean = "planner: working…", np.empty(0), []
    else:
        facts["planner_mean"] = number(planned.mean())
        name, mean = f"planner: mean {facts['planner_mean']}", [planned.mean()]
    series = [
        Series(f"policy: mean {facts['policy_mean']}", "crosses", "agent", starts, policy),
        Series(name, "points", "real", starts, planned if mean else np.full(OTHER_STARTS, np.nan)),
        Series("the planner's mean", "horizontal", "real", y=mean, legend=False),
    ]
    title, y_range = f"Return from {OTHER_STARTS} other starts", extent([policy, planned, [0]])
    return Plot(title, "start", "return", series, (0.5, OTHER_STARTS + 0.5), y_range, name="starts"), facts


def _reminder(setup: Setup) -> list[str]:
    """The controls that made these changes are not on this screen."""
    changes = ["your start"] if setup.start is not None else []
    changes += [counted(len(setup.forced), "forced action")] if setup.forced else []
    changes += [f"the true {output}" for output in setup.truths]
    return [f"The planner still uses {' and '.join(changes)}. To change that, turn Planner off."] if changes else []


def _player(
    run: Run,
    moment: int,
    identity: str,
    real: Episodes,
    fan: Fan,
    index: int,
    setup: Setup,
    outcome: str,
    unfinished: bool,
) -> Player:
    task, physics, rounds = run.task, run.stage_at(moment).physics, len(fan.decisions[0])
    following = "" if "planner" in run.spec.parts else " The next round is drawn around the best ones."

    def words(step: int, found: Round) -> str:
        chosen, low, high = (number(score) for score in (found.scores[0], found.scores.min(), found.scores.max()))
        scores = (
            f"the imagined futures all score {high}"
            if low == high
            else f"the imagined futures score from {low} to {high}"
        )
        if fan.shown < rounds - 1:
            return f"In round {fan.shown + 1} of {rounds}, {scores}.{following}"
        if found.scores[0] < found.scores.max():
            which = f"The chosen one scores {chosen}, and"
        elif found.scores[0] in found.scores[1:]:
            which = "Several tie for the best score, and the chosen one"
        else:
            which = "The chosen one" if low == high else "The best one"
        overruled = f" You force “{action_words(task, real.actions[step, 0])}”." if step in setup.forced else ""
        return f"{scores.capitalize()}. {which} begins with “{action_words(task, found.sequences[0, 0])}”.{overruled}"

    sentences = [f"{words(t, decision[fan.shown])} {outcome}".strip() for t, decision in enumerate(fan.decisions)]
    chart = fan.chart(index, [f"round {fan.shown + 1} of {rounds}"] * real.steps + [""])
    title = f"Imagined futures ({truth_label(setup.truths).lower()})" if setup.truths else "Imagined futures"
    panels = [scene.real_panel(), Panel(title, "imagined", [("real", False)], chart=chart, note=KEY)]
    player = scene.player(
        task, physics, identity, {"real": real}, panels, unfinished=unfinished, sentences=[*sentences, outcome]
    )
    if task.scene and (task.scene.ahead or task.scene.ghost) and player.box:
        track, room, panels[0].note = player.tracks["real"], task.scene.room, task.scene.futures_note

        def widened(box: Box) -> Box:
            headroom = (box[3] - box[1]) / 5 * any(room)  # for the panel's title
            return box[0] - room[0], box[1] - room[1], box[2] + room[2], box[3] + room[3] + headroom

        track.close_ups = [widened(box) for box in track.close_ups]
        player.box = player.box if track.close_ups else widened(player.box)
        track.futures = fan.around_scene(task.physics(physics), track.close_ups[0] if track.close_ups else player.box)
    return player


def _plots(
    run: Run, real: Episodes, rival: Episodes | None, decisions: list[list[Round]], index: int, finished: bool
) -> list[Plot]:
    task, variable = run.task, run.task.variables[index]
    x_range = (0, max(real.steps, rival.steps if rival else 0) if finished else task.time_limit)
    paths = [trace(task, rival, index, "policy", "line", "agent")] if rival else []
    paths.append(replace(trace(task, real, index, "planner", "line", "real"), legend=bool(rival)))
    steps, last = np.arange(real.steps), np.array([rounds[-1].scores for rounds in decisions])
    scores = [
        Series("all sequences", "band", "imagined", steps, last.min(axis=1), upper=last.max(axis=1)),
        Series("chosen sequence", "dashed", "imagined", steps, last[:, 0]),
    ]
    return [
        Plot(
            variable.name.capitalize(), "step", variable.unit_in_words, paths, x_range, cursor="step", name="variable"
        ),
        Plot("Scores in the last round", "step", "imagined return", scores, x_range, cursor="step", name="scores"),
    ]
