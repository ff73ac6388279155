"""The planner's picture, and the rest of the pages on a run that plans."""

import json

import numpy as np
import pytest

from core.analysis.deliberation import Changes, planner_at
from core.errors import InputError
from core.run import Run
from core.spec import Spec
from core.storage import decode, encode
from core.tasks import TASKS
from core.training import trained
from visualizer import bundled
from visualizer.export import Figure, export
from visualizer.pages.inspect.page import VIEWS
from visualizer.pages.inspect.trust_map import LAYERS
from visualizer.pages.run_pages import RUN_PAGES
from visualizer.player.payload import payload
from visualizer.terminal.page import page_part
from visualizer.views.fan import HEIGHT
from visualizer.views.place import Place
from visualizer.views.wording import spec_title


def watch(run, moment, **place):
    return RUN_PAGES["watch"](run, moment, Place(**place))


def test_the_picture_starts_early_and_grows_into_the_same_episode():
    run = decode(encode(bundled.run("mpc-pendulum")))
    views = [watch(run, 12)]
    while views[-1].refresh:
        views.append(watch(run, 12))
    first, last = views[0].player, views[-1].player
    assert (first.steps < 60, last.steps, first.identity) == (True, 200, last.identity)
    assert first.tracks["real"].futures[:-1] == last.tracks["real"].futures[: first.steps]
    assert views[0].finished().facts == views[-1].facts


def test_a_link_opens_at_its_step_however_far_that_is():
    view = watch(decode(encode(bundled.run("mpc-pendulum"))), 12, step=150)
    assert 150 < view.player.steps < 200


@pytest.mark.parametrize("mode", ["same-actions", "own-actions"])
def test_driving_a_planners_run_answers_before_the_episode_is_worked_out(mode):
    run, place = decode(encode(bundled.run("mpc-pendulum"))), {"planner": False, "drive": True, "candidates": 8}
    first = watch(run, 12, mode=mode, forced="3:2", step=4, **place)
    assert 4 < first.player.steps < 100 and first.refresh
    assert first.player.tracks["real"].status[-1] == "planning…" and "still working" in first.player.sentences[0]
    second = watch(run, 12, mode=mode, forced="3:2", step=4, **place)
    assert second.player.steps > first.player.steps
    assert second.player.timeline[: len(first.player.timeline)] == first.player.timeline


def test_the_planner_takes_the_start_and_the_forced_actions(session_at):
    session = session_at("run=mpc&moment=18&planner=0&drive=1&lookahead=4&candidates=8")
    session.use("start2", 0.2)
    for step in range(3):
        session.use("action0", step=step)
    session.use("planner")
    view = session.view(whole=True)
    assert view.plots[0].series[-1].y[0] == pytest.approx(np.degrees(0.2))
    assert view.player.tracks["real"].status[:3] == ["push left"] * 3
    assert int(view.facts["planner_return"]) == view.player.steps < 10  # It leans right, and is pushed over.
    assert "You force “push left”" in view.player.sentences[0]
    assert "your start and 3 forced actions" in view.caveats[-1]
    caption = Figure.of(session).caption
    assert f"start {session.place.start}, seed 0 · forced actions (step:action) 0:0 1:0 2:0" in caption


def test_with_the_true_dynamics_an_untrained_planner_foresees_the_next_state():
    place = {"lookahead": 4, "candidates": 8, "truth": "dynamics"}
    figure = Figure(watch(bundled.run("mpc"), 0, **place), Place(moment=0, **place), bundled.run("mpc"))
    (chosen,) = [shape for shape in figure.view.player.panels[1].chart.frames[2] if shape.part == "plan"]
    foreseen = [np.degrees((y / HEIGHT - 0.5) * 0.56) for _, y in chosen.points[:2]]
    assert foreseen == pytest.approx(figure.view.plots[0].series[-1].y[2:4], abs=0.04)
    assert "Uses the true dynamics" in figure.caption


def test_deciding_for_several_starts_at_once_is_the_same_search():
    planner = planner_at(bundled.run("mpc-pendulum"), 12, Changes(lookahead=8))
    states = TASKS["pendulum"].observe(np.array([[0.3, 0], [-0.3, 0], [0.2, 0.5], [-0.2, -0.5]], np.float32))
    together = planner.choose_together(0, np.arange(4), states)
    alone = np.array([planner.decide(state, 0, 0).sequence[0] for state in states])
    assert np.sign(together).ravel().tolist() == np.sign(alone).ravel().tolist() == [-1, 1, -1, 1]


def test_sequences_that_tie_have_no_best_one():
    sentence = watch(bundled.run("mpc"), 18, lookahead=1, candidates=8).player.sentences[0]
    assert "tie for the best" in sentence and "best one" not in sentence


def test_the_drawn_plan_is_the_one_whose_first_action_is_taken():
    run = bundled.run("mpc")
    player = watch(run, 18, seed=2, lookahead=8).player
    real = watch(run, 18, seed=2, lookahead=8).plots[0].series[-1].y
    for t in range(5):
        (plan,) = [shape for shape in player.panels[1].chart.frames[t] if shape.part == "plan"]
        angles = [np.degrees((y / HEIGHT - 0.5) * 0.56) for _, y in plan.points[:2]]
        assert angles == pytest.approx(real[t : t + 2], abs=0.1)
        assert f"“{player.tracks['real'].status[t]}”" in player.sentences[t]


def test_the_fan_tightens_and_the_controls_keep_the_step(session_at):
    session = session_at("run=mpc-pendulum&moment=12&cem_rounds=4&candidates=32&lookahead=12")
    widths = []
    for number in "14":
        session.use("round", number, 3)
        widths.append(
            np.ptp(
                [
                    shape.points[-1][1]
                    for shape in session.view().player.panels[1].chart.frames[3]
                    if shape.kind == "line"
                ]
            )
        )
    assert widths[1] < widths[0] / 2
    assert "step=3" in session.link and "round=4" in session.link


def test_the_papers_run_has_no_new_clutter_but_its_model_can_plan(session_at):
    session = session_at("run=paper&page=inspect")
    assert len(session.view().controls["view"].options) == 5
    session.follow("run=paper&moment=127")
    assert "planner" not in session.view().controls
    session.use("drive")
    session.use("planner")
    session.use("lookahead", "4")
    assert {"planner_return", "policy_return", "planner_mean", "policy_mean"} <= set(session.view().finished().facts)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mpc", "mpc-pendulum"])
def test_every_page_of_a_planning_run_works_and_speaks_of_no_actor(name):
    run = bundled.run(name)
    shown = [(at, Place(page="train", code=at == 4)) for at in range(7)]
    shown += [(at, Place(planner=on)) for at in (0, 9, 10) for on in (None, False)]
    shown += [(9, Place(page="inspect", view=view)) for view in VIEWS]
    shown += [(9, Place(page="inspect", view="map", layer=layer)) for layer in LAYERS]
    for moment, place in shown:
        view = RUN_PAGES[place.page](run, moment, place)
        assert view.layout == place.page and json.loads(payload(view))
        assert page_part(view, 80, 20, 1, False)(1, False)
        words = f"{view.sentence} {[plot.title for plot in view.plots]} {view.diagram and view.diagram.titles}"
        assert "actor" not in words.lower().replace("needs no actor", "")


@pytest.mark.slow
def test_exports_hold_the_whole_episode_and_name_the_planner():
    run, place = decode(encode(bundled.run("mpc-pendulum"))), Place(moment=12, candidates=16)
    figure = Figure(RUN_PAGES["watch"](run, 12, place), place, run)
    assert figure.view.refresh and "planner, horizon 32, candidates 16, rounds 2" in figure.caption
    assert b",199," in export(figure, "csv")
    assert export(figure, "gif").startswith(b"GIF")


def test_without_its_environment_a_run_still_shows_its_recorded_decisions(tiny, monkeypatch):
    run = tiny("planner=true,n=0,k=0,max_episodes=2,lookahead=4", task="examples.lander:Lander-v0")
    monkeypatch.delitem(TASKS, run.task.name)
    view = watch(decode(encode(run)), 4).finished()
    assert view.player.steps == run.acts[1].real.steps
    assert "worked out again from their seed" in view.caveats[-1]
    view = watch(decode(encode(run)), 4, forced="0:1", truth="reward")
    assert view.caveats[-1].startswith("This leaves out the forced actions and the true output, because")
    assert "forced" not in view.facts["setup"]


@pytest.mark.parametrize("link", ["run=fast&planner=1&lookahead=4", "run=mpc&planner=0&moment=3&drive=1", "drive=1"])
def test_no_two_controls_share_a_key(session_at, link):
    keys = [key for control in session_at(link).view().controls.values() for key in control.keys]
    assert len(keys) == len(set(keys))


def test_train_shows_the_code_that_really_ran():
    run = trained(Run(Spec.parse("mountaincar,mpc,0,max_episodes=2,first_fit_updates=9")))
    shown = [RUN_PAGES["train"](run, moment, Place(code=True)).code[1:] for moment in (1, 2, 4)]
    acting = {"dyna.py", "extensions/exploration.py"}
    files = [{listing.file.removeprefix("core/rl/") for listing in listings} for listings in shown]
    assert files == [acting, set(), acting]


def test_a_planner_is_not_credited_with_anothers_episode_or_given_an_idle_actor(tiny, monkeypatch):
    run = tiny(task="examples.lander:Lander-v0")
    monkeypatch.delitem(TASKS, run.task.name)
    assert "earns" not in str(watch(decode(encode(run)), 6, planner=True, lookahead=2).finished().player.sentences)
    with pytest.raises(InputError, match="nothing uses"):
        Spec.of("fast", settings={"planner": True})


def test_only_a_fork_is_titled_as_one():
    assert spec_title(Spec.parse("cartpole,fast,0,hold=5,after=2,d=2")).endswith("hold=5, forked at 2, d=2")
