"""Watch, with a planner at the controls: at each real step, the futures that it chooses among."""

from dataclasses import replace

import numpy as np

from core.analysis.checkpoint import Checkpoint
from core.analysis.deliberation import MOST_SHOWN, Changes, Remembering, luck_of, planner_at
from core.episodes import first_steps
from core.errors import InputError
from core.recording.phases import Act
from core.rl.planning import Round, draw_luck
from core.rl.rollout import Episodes
from core.run import Run
from core.tasks.shapes import Box
from visualizer.pages.caveats import model_caveats, reality_caveats
from visualizer.pages.watch.planner_controls import toolbars
from visualizer.views import scene
from visualizer.views.controls import axes, variable_index
from visualizer.views.fan import Fan
from visualizer.views.pair_plots import trace
from visualizer.views.place import Place
from visualizer.views.playback import Panel, Player
from visualizer.views.plot import Plot, Series
from visualizer.views.view import Meter, View
from visualizer.views.wording import action_words, number

NOTES = (
    "At each real step the planner draws candidate plans, imagines each, takes the best one's first action, and "
    "throws the rest away. Each later round draws its plans around the best eighth of the one before: that is CEM.",
    "A plan's score is its discounted imagined reward, each step weighted by the chance of having got that far.",
    f"At most {MOST_SHOWN} candidates are drawn, at evenly spaced ranks. The more orange, the higher the score.",
    "Thick lines are the best eighth, the boldest is the chosen plan, and a red dot is a predicted ending.",
    "The planner sees nothing beyond its horizon, unless a critic values the last state.",
)
OWN_NOTE = "These are the plans that your planner scored, a round for each batch of them, and the one that it returned."


def is_planning(run: Run, moment: int, place: Place) -> bool:
    return run.stage_at(moment).settings.planner if place.planner is None else place.planner


def planning(run: Run, moment: int, place: Place, whole: bool = False) -> View:
    task, checkpoint, settings = run.task, Checkpoint.at(run, moment), run.stage_at(moment).settings
    changes = Changes(
        place.candidates, place.lookahead, place.cem_rounds, place.critic if settings.trains_agent else None
    )
    planner, index = planner_at(run, moment, changes), variable_index(task, place.variable)
    real, luck, finished, caveats = _episode(run, moment, place, checkpoint, planner, changes, whole)
    decisions = [planner.deliberate(state, luck, t).rounds for t, state in enumerate(real.states[:-1, 0])]
    most = max(map(len, decisions))
    decisions = [rounds + rounds[-1:] * (most - len(rounds)) for rounds in decisions]  # one's own may stop early
    fan = Fan(task, decisions, min(place.round or most, most) - 1, planner.steps_shown, planner.elites_shown)

    rival = None
    if task.gym_id and not settings.planner:  # an actor that has acted, from the same start
        rival = checkpoint.reality.play(checkpoint.chooser(place.seed, task.time_limit), [place.seed], task.time_limit)
    facts = {"imagined_steps": f"{planner.steps_a_decision:,}", "horizon": str(planner.config.lookahead)}
    facts |= {"planner_return": number(real.returns[0])} | (
        {"policy_return": number(rival.returns[0])} if rival else {}
    )
    outcome = "The planner earns {planner_return}" + (", and the policy {policy_return}." if rival else ".")
    own = task.gym_id or _acted(run, moment, place, changes)  # or else these were another's actions
    player = _player(run, moment, place, real, fan, index, outcome.format(**facts) if finished and own else "")
    costs = [
        Meter("imagined steps an action: planner", 1, facts["imagined_steps"], "imagined"),
        Meter("policy", 0, "0", "agent"),
    ]
    if not finished:
        player.tracks["real"].status = [*player.tracks["real"].status[:-1], "planning…"]
    return View(
        "watch",
        toolbars=toolbars(run, moment, place, planner, fan, index),
        player=player,
        plots=_plots(run, real, rival, decisions, index, finished),
        caveats=caveats,
        notes=[OWN_NOTE, *NOTES[1:]] if "planner" in run.spec.parts else NOTES,
        facts=facts,
        refresh=0 if finished else 0.05,
        whole=None if finished else lambda: planning(run, moment, place, whole=True),
        before=lambda: View("evidence", player=scene.first_frame(player), meters=costs),
    )


def _acted(run: Run, moment: int, place: Place, changes: Changes) -> bool:
    """Whether this moment is a real episode that this very planner played."""
    phase, as_it_was = run.phases[moment], changes == Changes() and not place.seed
    return isinstance(phase, Act) and run.stage_at(moment).settings.planner and not phase.explored and as_it_was


def _episode(
    run: Run, moment: int, place: Place, checkpoint: Checkpoint, planner: Remembering, changes: Changes, whole: bool
) -> tuple[Episodes, int, bool, list[str]]:
    """As much of the real episode as has been worked out, the planner's luck, whether that is all, and caveats."""
    task, phase, caveats = run.task, run.phases[moment], model_caveats(run, moment)
    acted = _acted(run, moment, place, changes)
    if acted or task.gym_id is None:
        if not run.acts:
            raise InputError("This run has no real episode yet.")
        episode = max(phase.episode, 1)
        luck, recorded = luck_of(run, episode), run.acts[episode - 1].real
        steps = recorded.steps if whole else planner.next_instalment(luck, place.step or 0)
        how = "with its candidates recomputed from their seed" if acted else "whose actions were not this planner's"
        return (
            first_steps(recorded, steps),
            luck,
            steps >= recorded.steps,
            [*caveats, f"This is recorded episode {episode}, {how}."],
        )
    luck = draw_luck(np.random.default_rng(place.seed))
    steps = task.time_limit if whole else min(planner.next_instalment(luck, place.step or 0), task.time_limit)
    real = checkpoint.reality.play(planner.chooser(np.random.default_rng(place.seed), steps), [place.seed], steps)
    finished = bool(real.steps < steps or steps == task.time_limit or real.terminal[-1, 0])
    return real, luck, finished, caveats + reality_caveats(checkpoint.reality, recorded=False)


def _player(run: Run, moment: int, place: Place, real: Episodes, fan: Fan, index: int, outcome: str) -> Player:
    task, physics, rounds = run.task, run.stage_at(moment).physics, len(fan.decisions[0])
    following = "" if "planner" in run.spec.parts else " The next round is drawn around the best."

    def words(decision: list[Round]) -> str:
        found = decision[fan.shown]
        scores = f"scores run from {number(found.scores.min())} to {number(found.scores.max())}"
        if fan.shown < rounds - 1:
            return f"In round {fan.shown + 1} of {rounds}, {scores}.{following}"
        best = found.scores[0] == found.scores.max()
        which = "best one" if best else f"chosen one scores {number(found.scores[0])}, and"
        return f"The plans' {scores}. The {which} begins with “{action_words(task, found.plans[0, 0])}”."

    sentences = [f"{words(list(decision))} {outcome}".strip() for decision in fan.decisions]
    chart = fan.chart(index, [f"round {fan.shown + 1} of {rounds}"] * real.steps + [""])
    drawn = task.scene and task.scene.ahead
    panels = [
        scene.real_panel(),
        Panel("Futures", "imagined", [("real", False)], chart=chart),
    ]
    identity = repr((place.run, moment, place.seed, place.candidates, place.lookahead, place.cem_rounds, place.critic))
    player = scene.player(
        task, physics, identity, {"real": real}, panels, axes(task, None, None), sentences=[*sentences, outcome]
    )
    if task.scene and drawn and player.box:
        track, room = player.tracks["real"], task.scene.room

        def widened(box: Box) -> Box:
            headroom = (box[3] - box[1]) / 5  # for the panel's title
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
        Series("all plans", "band", "imagined", steps, last.min(axis=1), upper=last.max(axis=1)),
        Series("chosen plan", "dashed", "imagined", steps, last[:, 0]),
    ]
    return [
        Plot(
            variable.name.capitalize(), "step", variable.unit_in_words, paths, x_range, cursor="step", name="variable"
        ),
        Plot("Scores in the last round", "step", "imagined return", scores, x_range, cursor="step", name="scores"),
    ]
