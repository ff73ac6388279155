"""Train: what happens in each phase, and which network changes?"""

from dataclasses import replace
from typing import Any

from core.algorithms.recorded import has_networks
from core.recipes import OFF_POLICY
from core.rl.rollout import Episodes
from core.run import Run
from visualizer.pages.train.code import listings
from visualizer.pages.train.diagram import UNITS_SHOWN, diagram
from visualizer.pages.train.phases import phase_view
from visualizer.pages.train.returns import learning_curve, outcomes, restart_caveats
from visualizer.views.actions import Action, Command, Dialog, go, jump
from visualizer.views.controls import BACKWARD, FORWARD, button, nearest_episode
from visualizer.views.diagram import Schedule
from visualizer.views.place import Place
from visualizer.views.view import Control, View
from visualizer.views.wording import counted

DOTS = f"The dots in the model are the first {UNITS_SHOWN} units of each hidden layer. A filled dot is active."


def schedule(run: Run, moment: int) -> Schedule:
    settings, rounds = run.stage_at(moment).settings, [plan.episode for plan in run.moments("plan").values()]
    if run.spec.recipe in OFF_POLICY and settings.n:
        return Schedule(len(run.acts), settings.k, [], "", f"Imagines n = {settings.n:,} rollouts after each episode")
    if not settings.n:
        words = "The agent plans at every real step" if settings.planner else "There is no planning (n = 0)"
        return Schedule(len(run.acts), 0, rounds, "", words)
    episodes = f"n = {settings.n:,}"
    what = f"Replays {episodes} episodes" if settings.replay else f"Imagines {episodes} episodes"
    if settings.most_effort > 1:
        what = f"Imagines at least {episodes} episodes"
    what = f"Searches, and imagines rounds of {episodes}" if settings.simulations else what
    when = f"after every d = {settings.d} real ones" if settings.d > 1 else "after each real one"
    rests = settings.rest or "rest_when_good" in run.stage_at(moment).retired
    warm_up = f"Warm-up: k = {settings.k} episodes" if settings.k else ""
    return Schedule(len(run.acts), settings.k, rounds, warm_up, f"{what} {when}{', if needed' * rests}")


def phase_kinds(run: Run, moment: int) -> list[str]:
    """They keep their places, even in an episode that lacks some."""
    settings = run.stage_at(moment).settings
    if run.spec.recipe in OFF_POLICY:
        return ["act", *["fit", "branch"] * (settings.n > 0), "mix"]
    return ["act", "learn", *["encode"] * run.has("encoder"), "fit", "plan", *["imitate"] * (settings.simulations > 0)]


def to_episode(run: Run, position: float) -> int:
    """The moment of an episode's planning round if it has one, and otherwise of its first phase."""
    episode = nearest_episode(run, position)
    end = run.moment_after(episode)
    return end if not episode or run.phases[end].kind == "plan" else run.moment_after(episode - 1) + 1


def to_moment(name: str, label: str, moment: int | None, *keys: str, **details: Any) -> Control:
    return button(name, label, go(moment=moment, dream=None, move=None), *keys, disabled=moment is None, **details)


def episode_strip(run: Run, episode: int, shown: Schedule) -> Control:
    return Control(
        "schedule",
        "strip",
        "Real episode",
        lambda at, _: go(moment=to_episode(run, at), dream=None, move=None),
        ("[", "]"),
        value=episode,
        span=(0, len(run.acts), 1),
        text=f"episode {episode} of {len(run.acts)}",
        schedule=shown,
    )


def main_controls(run: Run, moment: int, presenting: bool) -> list[Control]:
    last, episode = len(run.phases) - 1, run.phases[moment].episode
    moments = range(run.moment_after(episode - 1) + 1 if episode else 0, run.moment_after(episode) + 1)
    # Of several phases of one kind, a chip leads to the next.
    this_episode = {run.phases[at].kind: at for at in (*moments, *reversed(range(moment, moments.stop)))}
    forward = (*FORWARD, "space") if presenting else FORWARD
    return [
        to_moment("previous", "Previous", moment - 1 if moment else None, *BACKWARD),
        to_moment("next", "Next phase", moment + 1 if moment < last else None, *forward, weight="primary"),
        episode_strip(run, episode, schedule(run, moment)),
        *(
            to_moment(f"phase-{kind}", kind.capitalize(), at, value=at == moment, weight="chip")
            for kind in (phase_kinds(run, moment) if has_networks(run) else this_episode)
            for at in [this_episode.get(kind)]
        ),
    ]


def other_controls(run: Run, moment: int, place: Place, training: bool, autoplay: bool) -> list[Control]:
    def following(kind: str) -> int | None:
        return next((at for at in range(moment + 1, len(run.phases)) if run.phases[at].kind == kind), None)

    def to_click(point: Any, _: int) -> Action:
        return jump(moment=to_episode(run, point[0]), dream=None, move=None)

    # The form pins the moment, or a run in training would move on while it is open.
    fork, forkable = Action({"moment": moment}, dialog=Dialog.FORK), run.phases[moment].episode and run.task.gym_id
    finish, at_the_end = (
        Action({"moment": None, "move": None}, Command.RESUME),
        run.finished and moment == len(run.phases) - 1,
    )
    autoplay_keys = ["a"] if place.present else ["space", "a"]
    quiet = [
        to_moment("episode", "Next episode", following("act"), "e"),
        to_moment("round", "Next planning round", following("plan") or following("branch"), "p"),
        button("autoplay", "Autoplay", Action(command=Command.AUTOPLAY), *autoplay_keys, value=autoplay),
        button("code", "Code", go(code=not place.code), "c", value=place.code),
        button("fork", "Fork…", fork, "f", disabled=not forkable),
        button("watch", "Open on Watch", go(page="watch", moment=moment), "w"),
        button("finish", "To the end" if run.finished else "Run until solved", finish, "end", disabled=at_the_end),
    ]
    if training or autoplay:
        quiet.append(button("stop", "Stop", Action({"moment": moment}, Command.STOP), "x"))
    return [
        *(replace(control, weight="quiet") for control in quiet),
        to_moment("fit", "Next fit", following("fit"), weight="spare"),
        Control("first", "hidden", "First phase", lambda _value, _step: go(moment=0), ["home"]),
        Control("curve", "hidden", "Go to an episode", to_click),
    ]


def train(run: Run, moment: int, place: Place, training: bool = False, autoplay: bool = False) -> View:
    return with_the_loop(run, moment, place, training, autoplay, *phase_view(run, moment, place))


def with_the_loop(
    run: Run, moment: int, place: Place, training: bool, autoplay: bool, view: View, playing: Episodes | None
) -> View:
    """A phase's own view, with all that every phase has."""
    tally, phase = run.tallies[moment], run.phases[moment]
    counts = [
        ("Real", f"{counted(tally.real_episodes, 'episode')}, {counted(tally.real_steps, 'step')}"),
        ("Imagined", f"{counted(tally.imagined_episodes, 'episode')}, {counted(tally.imagined_steps, 'step')}"),
        ("Updates", f"{tally.agent_updates:,} of the agent, {tally.model_updates:,} of the model"),
    ]
    counts += [("From the true physics", counted(tally.true_steps, "step"))] if run.spec.truths else []
    in_the_papers_loop = phase.kind not in ("encode", "imitate") and run.spec.recipe not in OFF_POLICY
    others = other_controls(run, moment, place, training, autoplay) + [c for row in view.toolbars for c in row]
    return replace(
        view,
        toolbars=[main_controls(run, moment, place.present), others],
        diagram=diagram(run, moment, playing) if has_networks(run) else None,
        code=listings(phase, run.spec.parts, has_networks(run) and in_the_papers_loop) if place.code else (),
        curve=learning_curve(run, phase.episode),
        counts=counts,
        outcomes=outcomes(run),
        caveats=[*view.caveats, *restart_caveats(run)],
        notes=[*view.notes, DOTS] if has_networks(run) else view.notes,
        advance="next" if autoplay else "",
    )
