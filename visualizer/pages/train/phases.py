"""The picture and the sentence for each phase of training."""

from dataclasses import replace
from functools import partial

import numpy as np

from core.algorithms.networks import layers_of
from core.algorithms.recorded import agent_at, has_networks
from core.parts import arrays
from core.parts.loading import NotLoadedError, own
from core.recipes import OFF_POLICY
from core.recording.phases import RecordedPhase
from core.rl.extensions.batches import one_of
from core.rl.extensions.v_trace import v_trace
from core.rl.rollout import Episodes
from core.run import Run
from visualizer.pages.caveats import model_is_untrained
from visualizer.pages.train.fitting import fit
from visualizer.pages.train.imitation import imitate
from visualizer.pages.train.off_policy import Buffers, branch_words, mix
from visualizer.pages.train.policy import actions_plot, actor_plot, largest_move, policy_slice
from visualizer.pages.train.returns import learning_curve
from visualizer.views import scene
from visualizer.views.controls import choice, episode_slider
from visualizer.views.pair_plots import sane_range, trace
from visualizer.views.place import Place
from visualizer.views.playback import Player
from visualizer.views.plot import Plot, Series
from visualizer.views.theme import Role
from visualizer.views.view import Table, View
from visualizer.views.wording import counted, number


def phase_view(run: Run, moment: int, place: Place) -> tuple[View, Episodes | None]:
    """With the episode that its player plays, if there is one."""
    phase = run.phases[moment]
    if not has_networks(run):
        return described(run, moment, place), None
    if phase.kind == "act":
        return act(run, moment, phase, place), phase.real
    if phase.kind == "learn":
        return learn(run, moment, place), run.acts[phase.episode - 1].real
    if phase.kind == "fit":
        latest = run.acts[phase.episode - 1].real
        return fit(run, moment, phase, partial(real_player, run, moment, place, latest)), None
    if phase.kind in ("mix", "imitate"):
        real = run.acts[phase.episode - 1].real
        return (mix if phase.kind == "mix" else imitate)(
            run, moment, phase, real_player(run, moment, place, real)
        ), real
    if phase.kind in ("plan", "branch"):
        sample = phase.sample
        chosen = int(sample.lengths.argmax()) if place.dream is None else min(place.dream, len(sample.lengths) - 1)
        return (plan if phase.kind == "plan" else branch)(run, moment, phase, place, chosen), one_of(sample, chosen)
    return start(run), None


def first_try(run: Run, place: Place) -> View:
    """The run's first real episode, with nothing of what came after."""
    return View("evidence", player=real_player(run, 1, place, run.acts[0].real))


def real_player(run: Run, moment: int, place: Place, real: Episodes) -> Player:
    physics, seed = run.stage_at(moment).physics, run.acts[run.phases[moment].episode - 1].seeds.get("reset", 0)
    shot = scene.shot(run.task, physics, seed, real.actions[:, 0], real.states[-1, 0])
    return scene.player(run.task, physics, f"{place.run} {moment}", {"real": real}, [scene.real_panel()], shot=shot)


def recorded_only(run: Run, moment: int, place: Place, why: str) -> View:
    """In place of Watch, for a run whose model or planner is code that we do not have."""
    toolbars = [[episode_slider(run, moment)]]
    if not (episode := run.phases[moment].episode):
        return View("blank", toolbars, sentence=why)
    real, task = run.acts[episode - 1].real, run.task
    sentence = f"This is recorded episode {episode}, and there is no imagined episode beside it. {why}"
    path, variable = trace(task, real, task.featured, "real", "line", "real"), task.variables[task.featured]
    return View(
        "watch",
        toolbars,
        player=replace(real_player(run, moment, place, real), sentences=[sentence] * (real.steps + 1)),
        plots=[Plot(variable.name.capitalize(), "step", variable.unit_in_words, [path], cursor="step")],
        sentence=sentence,
    )


def described(run: Run, moment: int, place: Place) -> View:
    """A phase that has no picture of its own: its real episode, if it has one, and its measures."""
    phase = run.phases[moment]
    rows = [[name.replace("_", " "), number(value)] for name, value in phase.measures.items()]
    return View(
        "train",
        player=real_player(run, moment, place, phase.real) if "real" in phase.arrays else None,
        table=Table(["measure", "value"], rows) if rows else None,
        sentence=f"This is the {phase.kind} phase" + (f" of real episode {phase.episode}." if phase.episode else "."),
    )


def start(run: Run) -> View:
    def row(name: str, part: str, prefix: str = "") -> list[str]:
        state = {key: array for key, array in run.state_at(part, 0).items() if key.startswith(prefix)}
        shapes = [matrix.shape[-2:] for matrix, _ in layers_of(state)]
        units = " → ".join(map(str, [shapes[0][0], *(outputs for _, outputs in shapes)])) if shapes else "your own"
        return [name, units, f"{sum(array.size for array in state.values()):,}"]

    rows = [row("Actor", "agent", "actor."), row("Critic", "agent", "critic."), row("World model", "model")]
    settings, sentence = run.spec.stages[0].settings, "Three networks start with random weights"
    if settings.ensemble > 1:
        rows[2][0], sentence = f"{settings.ensemble} world models", "The networks start with random weights"
    if run.spec.recipe in OFF_POLICY:
        sentence = "The agent is SAC, which also has two Q networks. All the networks start with random weights"
        rows = rows if settings.n else rows[:2]
    if settings.planner and not settings.n:
        rows, sentence = (
            rows[2 - settings.critic_at_horizon :],
            f"A planner needs no actor. {sentence.replace('Three', 'The')}",
        )
    table = Table(["network", "units in each layer", "weights"], rows)
    return View("train", table=table, sentence=f"{sentence}, and the replay buffer is empty.")


def act(run: Run, moment: int, phase: RecordedPhase, place: Place) -> View:
    task, real, agent = run.task, phase.real, agent_at(run, moment)
    states, steps = real.states[:, 0], np.arange(real.steps + 1)
    critic = Series("value", "line", "agent", steps, agent.values(states), legend=False)
    outcome = (
        f"ended in a {task.ending_at(states[-1])}"
        if real.terminal[-1, 0]
        else "reached the time limit"
        if real.steps == task.time_limit
        else "was cut off"
    )
    who = "The actor chose each action"
    plots = [actor_plot(task, agent, states), Plot("Critic", "step", "value", [critic], cursor="step", name="critic")]
    settings = run.stage_at(moment).settings
    if settings.planner:
        who = f"The planner imagined {counted(phase.measures.get('imagined_steps', 0), 'step')} to choose these actions"
        plots = [actions_plot(task, real), *plots[1 : 1 + settings.critic_at_horizon]]
    if settings.simulations and "search" in phase.seeds:
        who = f"A tree search imagined {counted(phase.imagined_steps, 'step')} to choose these actions"
    if settings.planner and model_is_untrained(run, moment):
        who = "There was no model to plan in yet, so the actions were random"
    elif "explored" in phase.measures:
        imagined = phase.measures.get("imagined_episodes")
        who = "No episode had yet shown what is good or bad, so the agent explored with random actions"
        who += f". It imagined {imagined:,} sequences, and followed those that led somewhere new" if imagined else ""
    return View(
        "train",
        player=real_player(run, moment, place, real),
        plots=plots,
        sentence=(
            f"{who}. Episode {phase.episode} {outcome} after {counted(real.steps, 'step')}, with a return of "
            f"{number(real.returns[0])}. "
            f"The replay buffer now holds {counted(run.tallies[moment].real_steps, 'transition')}."
        ),
        notes=["Acting changes no network. A state's value is the discounted return that the critic expects from it."],
        facts=_cost_so_far(run, moment),
        before=lambda: first_try(run, place),
    )


def _cost_so_far(run: Run, moment: int) -> dict[str, str]:
    """What the agent had been through before this real episode."""
    phase, before = run.phases[moment], run.tallies[moment - 1]
    counts = {"episode": phase.episode, "steps": phase.real.steps, "first_steps": run.acts[0].real.steps}
    counts |= {"real_steps": before.real_steps, "imagined_steps": before.imagined_steps}
    counts |= {"imagined_for_each": round(before.imagined_steps / max(before.real_steps, 1))}
    return {name: f"{count:,}" for name, count in counts.items()}


def learn(run: Run, moment: int, place: Place) -> View:
    real, settings = run.acts[run.phases[moment].episode - 1].real, run.stage_at(moment).settings
    if "agent_updates" not in run.phases[moment].measures:
        sentence = "The actor did not choose these actions, so A2C cannot learn from them. The world model still can."
        if settings.planner:
            sentence = "A planner has no weights, so nothing learns here. It improves only when the world model does."
        if "rested" in run.phases[moment].measures:
            sentence = "Nothing is trained now, because the return cannot improve or has stopped improving."
        return View(
            "train",
            player=real_player(run, moment, place, real),
            plots=[actions_plot(run.task, real)],
            sentence=sentence,
        )
    before, after = agent_at(run, moment - 1), agent_at(run, moment)
    worth, steps = before.values(real.states), np.arange(real.steps, dtype=float)
    expected, moved = worth[:-1, 0], largest_move(run.task, before, after, real)
    recorded, caveats = run.phases[moment].arrays.get("advantages"), []
    try:
        part = own(run.spec.parts, "advantage") if recorded is None else None
    except NotLoadedError as missing:
        return View(
            "train",
            player=real_player(run, moment, place, real),
            plots=[
                Plot("Critic", "step", "value", [Series("critic", "line", "agent", steps, expected)], cursor="step")
            ],
            sentence=f"The agent had one update. {moved}",
            caveats=[f"The advantages are not shown. {missing}"],
        )
    guide = "follows your a2c_loss" if "a2c_loss" in run.spec.parts else "aims to make those likelier"
    if recorded is None:  # Files of 0.2.0 have none. With ratios of 1, V-trace gives the stock ones without torch.
        estimate = partial(arrays.advantage, part) if part else partial(v_trace, np.ones_like(real.rewards))
        recorded = estimate(
            real.rewards, worth, real.terminated, real.truncated, settings.discount, settings.gae_lambda
        )
        caveats += ["This file did not record its advantages, so these come from your code as it is now."] * bool(part)
    advantage = recorded[:, 0]
    estimates = [
        Series("return", "line", "real", steps, expected + advantage),
        Series("critic", "line", "agent", steps, expected),
    ]
    signs: list[tuple[str, Role, np.ndarray]] = [
        ("better than expected", "agent", advantage > 0),
        ("worse", "danger", advantage <= 0),
    ]
    bars = [Series(name, "bars", role, steps[rows], advantage[rows]) for name, role, rows in signs]
    bar_range = (-0.5, real.steps + 0.5)
    return View(
        "train",
        player=real_player(run, moment, place, real),
        plots=[
            Plot("Returns", "step", "discounted return", estimates, bar_range, cursor="step", name="returns"),
            Plot("Advantages", "step", "return - critic", bars, bar_range, cursor="step", name="advantages"),
        ],
        sentence=(
            f"{(advantage > 0).sum()} of {counted(real.steps, 'action')} turned out better than the critic expected. "
            + (
                "One update moves the critic towards these returns. The planner uses it beyond its horizon."
                if settings.planner
                else "One update moves the critic towards these returns. The actor learns only from the search."
                if settings.simulations
                else f"One update {guide}. {moved}"
            )
        ),
        caveats=caveats,
        notes=["The advantages are what your function made of this episode. The return shown is value + advantage."]
        if "advantage" in run.spec.parts
        else [
            f"TD error = reward + discount · next value - value. At step 0: {number(real.rewards[0, 0])} + "
            f"{settings.discount:g} · {number(worth[1, 0] * (1 - real.terminated[0, 0]))} - {number(expected[0])}.",
            f"advantage = TD error + {settings.discount:g} · {settings.gae_lambda:g} · next advantage, "
            f"which at step 0 is {number(advantage[0])}. The return shown is value + advantage.",
            "All the steps share one network, so a good action can still become less likely.",
            "After a terminal the next value is 0. After a time limit it is the critic's estimate.",
        ],
    )


def sampled_episodes(run: Run, moment: int, place: Place, chosen: int, episodes: int) -> View:
    """Those that a phase kept, of which one plays."""
    task, stage, sample = run.task, run.stage_at(moment), run.phases[moment].sample
    dream, variable = one_of(sample, chosen), task.variables[task.featured]
    world: Role = "real" if stage.settings.replay else "imagined"
    panel = scene.real_panel() if stage.settings.replay else scene.imagined_panel(dream, ghost=False)

    fan = replace(trace(task, sample, task.featured, "sampled episodes", "faint", world), legend=False)
    playing = trace(task, dream, task.featured, "playing", "line" if stage.settings.replay else "dashed", world)
    y_range = sane_range(variable, task.read(sample.states[0])[:, task.featured] * variable.shown, np.asarray(fan.y))
    options = {index: f"{index + 1} of {len(sample.lengths)}" for index in range(len(sample.lengths))}
    title, series = f"{len(sample.lengths)} of {episodes:,} episodes", [fan, replace(playing, legend=False)]
    return View(
        "train",
        toolbars=[[replace(choice("dream", "Play episode", chosen, options, "i", kind="menu"), weight="quiet")]],
        player=scene.player(task, stage.physics, f"{place.run} {moment} {chosen}", {world: dream}, [panel]),
        plots=[Plot(title, "step", variable.title, series, y_range=y_range, cursor="step", name="episodes")],
    )


def branch(run: Run, moment: int, phase: RecordedPhase, place: Place, chosen: int) -> View:
    return replace(
        sampled_episodes(run, moment, place, chosen, phase.imagined_episodes),
        meters=Buffers.at(run, moment).meters,
        sentence=branch_words(run, moment),
        notes=["A step is doubtful if it is in the fifth where the models disagree most, or if it may be an ending."],
    )


def plan(run: Run, moment: int, phase: RecordedPhase, place: Place, chosen: int) -> View:
    task, stage = run.task, run.stage_at(moment)
    kind = "replayed real" if stage.settings.replay else "imagined"
    episodes, steps = (phase.measures.get(f"{kind.split()[0]}_{what}", 0) for what in ("episodes", "steps"))
    view = sampled_episodes(run, moment, place, chosen, episodes)
    later = run.returns[phase.episode : phase.episode + 10]
    earlier = run.returns[max(phase.episode - 10, 0) : phase.episode]
    horizon = f" in at most {stage.settings.horizon} steps" if stage.settings.horizon and kind == "imagined" else ""
    policy = policy_slice(task, run.transitions_at(moment), agent_at(run, moment - 1), agent_at(run, moment))
    searches = stage.settings.simulations > 0  # then only the critic learns here

    def so_far() -> View:
        curve = learning_curve(run, phase.episode)
        past = (s.until(phase.episode + 0.5) for s in curve.series if s.role == "real" or s.mark == "vertical")
        return View("evidence", plots=[replace(curve.showing(past), cursor=None)])

    return replace(
        view,
        plots=view.plots if searches else [*view.plots, policy],
        sentence=(
            f"The {'critic' if searches else 'agent'} had {counted(phase.agent_updates, 'update')} on "
            f"{counted(episodes, kind + ' episode')} "
            f"({counted(steps, 'step')}). Their mean return was {number(phase.mean_return)}{horizon}. "
            + ("Every step used the true physics." if stage.settings.truths else "No new real step was taken.")
        ),
        caveats=["This actor acts only in imagination, to teach the critic that the planner uses."]
        * stage.settings.planner,
        notes=["This is background planning. It uses the same A2C update as for real episodes, on imagined ones."],
        facts={
            "episode": str(phase.episode),
            "imagined_episodes": f"{episodes:,}",
            "imagined_steps": f"{steps:,}",
            "real_steps": f"{run.tallies[moment].real_steps:,}",
            "return_before": number(float(np.mean(earlier))),
            "return_after": number(float(np.mean(later))) if later else "not yet known",
            **{name: str(getattr(stage.settings, name)) for name in "kdn"},
        },
        before=so_far,
    )
