"""Train: what happens in each phase, and which network changes?"""

from dataclasses import replace
from typing import Any

from core.recording.phases import Act, Fit, Phase, Plan
from core.run import Run
from visualizer.pages.code import listings
from visualizer.pages.diagram import diagram
from visualizer.pages.phases import phase_view
from visualizer.pages.returns import learning_curve, outcomes, restart_caveats
from visualizer.views.actions import Action, Command, Dialog, go, jump
from visualizer.views.controls import BACKWARD, FORWARD, button, nearest_episode
from visualizer.views.diagram import Schedule
from visualizer.views.place import Place
from visualizer.views.view import Control, View
from visualizer.views.wording import counted

CHIPS = {"act": "Act", "learn": "Learn", "fit": "Fit", "plan": "Plan"}


def schedule(run: Run, moment: int) -> Schedule:
    settings, rounds = run.stage_at(moment).settings, [plan.episode for plan in run.moments(Plan).values()]
    if not settings.n:
        return Schedule(len(run.acts), 0, rounds, "", "no planning, since n = 0")
    when = f"every d = {settings.d}" + " poor" * settings.rest_when_good
    what = f"replay n = {settings.n:,}" if settings.replay else f"plan on n = {settings.n:,} imagined"
    return Schedule(len(run.acts), settings.k, rounds, f"warm-up k = {settings.k}", f"{when}, {what}")


def to_episode(run: Run, position: float) -> int:
    """The moment of an episode's planning round if it has one, and otherwise of its first phase."""
    episode = nearest_episode(run, position)
    end = run.moment_after(episode)
    return end if not episode or isinstance(run.phases[end], Plan) else run.moment_after(episode - 1) + 1


def toolbars(run: Run, moment: int, place: Place, training: bool, autoplay: bool) -> list[list[Control]]:
    last, episode = len(run.phases) - 1, run.phases[moment].episode

    def to(name: str, label: str, target: int | None, *keys: str, **details: Any) -> Control:
        return button(name, label, go(moment=target, dream=None), *keys, disabled=target is None, **details)

    def following(kind: type[Phase]) -> int | None:
        return next((at for at in range(moment + 1, last + 1) if isinstance(run.phases[at], kind)), None)

    nearby = range(max(moment - 3, 0), min(moment + 3, last) + 1)
    this_episode = {run.phases[at].kind: at for at in nearby if run.phases[at].episode == episode}
    main = [
        to("previous", "Previous", moment - 1 if moment else None, *BACKWARD),
        to(
            "next",
            "Next phase",
            moment + 1 if moment < last else None,
            *FORWARD,
            *["space"] * place.present,
            weight="primary",
        ),
        Control(
            "schedule",
            "strip",
            "Real episode",
            lambda at, _: go(moment=to_episode(run, at), dream=None),
            ("[", "]"),
            value=episode,
            span=(0, len(run.acts), 1),
            text=f"episode {episode} of {len(run.acts)}",
            schedule=schedule(run, moment),
        ),
        *(
            to(f"phase-{kind}", label, this_episode.get(kind), value=this_episode.get(kind) == moment, weight="chip")
            for kind, label in CHIPS.items()
        ),
    ]
    unfinished = not run.finished or (training and place.moment is not None)
    quiet = [
        to("episode", "Next episode", following(Act), "e"),
        to("round", "Next plan", following(Plan), "p"),
        button(
            "autoplay",
            "Autoplay",
            Action(command=Command.AUTOPLAY),
            *["space"] * (not place.present),
            "a",
            value=autoplay,
        ),
        button("code", "Code", go(code=not place.code), "c", value=place.code),
        # The moment is pinned, or a run in training would move on while the form is open.
        button(
            "fork",
            "Fork…",
            Action({"moment": moment}, dialog=Dialog.FORK),
            "f",
            disabled=not (episode and run.task.gym_id),
        ),
        button("watch", "Open on Watch", go(page="watch", moment=moment), "w"),
        button(
            "finish",
            "Run until solved" if unfinished else "To the end",
            Action({"moment": None}, Command.RESUME),
            "end",
            disabled=run.finished and moment == last,
        ),
        *[button("stop", "Stop", Action({"moment": moment}, Command.STOP), "x")] * (training or autoplay),
    ]
    unseen = [
        to("fit", "Next fit", following(Fit), weight="spare"),
        Control("first", "hidden", "First phase", lambda _value, _step: go(moment=0), ["home"]),
        Control(
            "curve", "hidden", "Go to an episode", lambda point, _: jump(moment=to_episode(run, point[0]), dream=None)
        ),
    ]
    return [main, [*(replace(control, weight="quiet") for control in quiet), *unseen]]


def train(run: Run, moment: int, place: Place, training: bool = False, autoplay: bool = False) -> View:
    (view, playing), tally, phase = phase_view(run, moment, place), run.tallies[moment], run.phases[moment]
    counts = [
        ("Real", f"{counted(tally.real_episodes, 'episode')}, {counted(tally.real_steps, 'step')}"),
        ("Imagined", f"{counted(tally.imagined_episodes, 'episode')}, {counted(tally.imagined_steps, 'step')}"),
        ("Updates", f"{tally.agent_updates:,} agent, {tally.model_updates:,} model"),
    ]
    counts += [("Truth", f"{counted(tally.true_steps, 'step')} borrowed")] if run.spec.truths else []
    main, quiet = toolbars(run, moment, place, training, autoplay)
    return replace(
        view,
        toolbars=[main, [*quiet, *(control for row in view.toolbars for control in row)]],
        diagram=diagram(run, moment, playing),
        code=listings(phase.kind) if place.code else (),
        curve=learning_curve(run, phase.episode),
        counts=counts + outcomes(run),
        caveats=restart_caveats(run),
        advance="next" if autoplay else "",
    )
