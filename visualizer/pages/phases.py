"""The picture and the sentence for each phase of training."""

import numpy as np

from core.agent import Agent
from core.analysis.surprise import one_step_errors
from core.buffer import Transitions
from core.phases import Act, Fit, Learn, Plan
from core.returns import advantages
from core.run import Run
from visualizer import scene
from visualizer.controls import choice
from visualizer.pair_plots import sane_range, trace
from visualizer.place import Place
from visualizer.plot import Plot, Series
from visualizer.theme import CATEGORIES, Role
from visualizer.view import Meter, Table, View
from visualizer.wording import amount, counted, number, percent

LOSS_POINTS = 300


def phase_view(run: Run, moment: int, place: Place) -> View:
    phase = run.phases[moment]
    if isinstance(phase, Act):
        return act(run, moment, phase, place)
    if isinstance(phase, Learn):
        return learn(run, moment)
    if isinstance(phase, Fit):
        return fit(run, moment, phase)
    if isinstance(phase, Plan):
        return plan(run, moment, phase, place)
    return start(run)


def start(run: Run) -> View:
    agent, model = run.agent_at(0), run.model_at(0)
    networks = {
        "Actor": ("state", "a probability for each action", agent.actor),
        "Critic": ("state", "the return to expect", agent.critic),
        "World model": ("state and action", "next state, reward, terminal probability", model.network),
    }
    rows = [[name, given, gives, f"{len(net.weights):,}"] for name, (given, gives, net) in networks.items()]
    return View(
        "train",
        table=Table(["network", "takes", "gives", "weights"], rows),
        sentence="Three networks start with random weights and an empty memory. Step on to the first real episode.",
    )


def act(run: Run, moment: int, phase: Act, place: Place) -> View:
    task, real, agent = run.task, phase.real, run.agent_at(moment)
    states, steps = real.states[:, 0], np.arange(real.steps + 1)
    probabilities, values = agent.probabilities(states), agent.values(states)
    chances = [
        Series(name, "line", role, steps, probabilities[:, index])
        for index, (name, role) in enumerate(zip(task.actions, CATEGORIES[1:], strict=False))
    ]
    chances = chances[1:] if len(chances) == 2 else chances  # the other is its mirror image
    outcome = f"ended in a {task.ending}" if real.terminal[-1, 0] else "reached the time limit"
    who = (
        "Nothing has told actions apart yet, so random ones were held"
        if phase.explored
        else "The actor chose each action"
    )
    return View(
        "train",
        player=scene.player(
            task, run.stage_at(moment).physics, f"{place.run} {moment}", {"real": real}, [scene.real_panel()]
        ),
        plots=[
            Plot("Actor", "step", "probability", chances, y_range=(0, 1), cursor="step"),
            Plot("Critic", "step", "value", [Series("", "line", "agent", steps, values)], cursor="step"),
        ],
        sentence=(
            f"{who}. Episode {phase.episode} {outcome} after {counted(real.steps, 'step')}, with a return of "
            f"{number(real.returns[0])}. The memory now holds {counted(run.tallies[moment].real_steps, 'transition')}."
        ),
        notes=["Acting changes no network. The critic's value is the discounted return that it expects from a state."],
    )


def learn(run: Run, moment: int) -> View:
    real, settings = run.acts[run.phases[moment].episode - 1].real, run.stage_at(moment).settings
    before, after = run.agent_at(moment - 1), run.agent_at(moment)
    values, steps = before.values(real.states), np.arange(real.steps, dtype=float)
    advantage = advantages(real, values, settings.discount, settings.gae_lambda)[:, 0]
    expected = values[:-1, 0]
    old, new = (
        a.probabilities(real.states[:-1, 0])[np.arange(real.steps), real.actions[:, 0]] for a in (before, after)
    )
    most = np.abs(new - old).argmax()
    estimates = [
        Series("return", "line", "real", steps, expected + advantage),
        Series("critic", "line", "agent", steps, expected),
    ]
    signs: list[tuple[str, Role, np.ndarray]] = [
        ("better", "agent", advantage > 0),
        ("worse", "danger", advantage <= 0),
    ]
    bars = [Series(name, "bars", role, steps[rows], advantage[rows]) for name, role, rows in signs]
    shifts = [Series("", "bars", role, steps[rows], 100 * (new - old)[rows]) for _, role, rows in signs]
    bar_range = (-0.5, real.steps - 0.5)
    return View(
        "train",
        plots=[
            Plot("Returns", "step", "discounted return", estimates),
            Plot("Advantages", "step", "return minus critic", bars, x_range=bar_range),
            Plot(
                "Policy: after minus before", "step", "chance of the action taken (points)", shifts, x_range=bar_range
            ),
        ],
        sentence=(
            f"{(advantage > 0).sum()} of {counted(real.steps, 'action')} turned out better than the critic expected. "
            f"One update follows the advantages, and moves step {most}'s action most: "
            f"from {old[most]:.1%} to {new[most]:.1%}."
        ),
        notes=[
            f"surprise = reward + discount · next value - value. At step 0: {number(real.rewards[0, 0])} + "
            f"{settings.discount:g} · {number(values[1, 0] * real.continues[0, 0])} - {number(expected[0])}.",
            f"advantage = surprise + {settings.discount:g} · {settings.gae_lambda:g} · next advantage, "
            f"which at step 0 is {number(advantage[0])}. The return shown is value + advantage.",
            "All steps share one network and pull against each other, so a good action's chance can still fall.",
            "After a terminal the next value is 0. After a time limit it is the critic's guess.",
        ],
    )


def loss_plots(run: Run, moment: int) -> list[Plot]:
    """Every model update so far, averaged into at most `LOSS_POINTS` points."""
    losses = np.concatenate([phase.losses for at, phase in run.moments(Fit).items() if at <= moment])
    edges = np.unique(np.linspace(0, len(losses), LOSS_POINTS + 1).astype(int))
    means = np.add.reduceat(losses, edges[:-1]) / np.diff(edges)[:, None]
    kinds = {"State loss": "squared error", "Reward loss": "squared error", "Terminal loss": "cross-entropy"}
    return [
        Plot(title, "model update", measure, [Series("", "line", "imagined", edges[1:], column)], log_y=True)
        for (title, measure), column in zip(kinds.items(), means.T, strict=True)
    ]


def fit(run: Run, moment: int, phase: Fit) -> View:
    task, settings, seen = run.task, run.stage_at(moment).settings, run.memory_at(moment).transitions
    models = run.model_at(moment - 1), run.model_at(moment)
    one = seen.rows(slice(phase.example, phase.example + 1))
    guesses = [model.step(one.states, one.actions) for model in models]
    states = task.read(np.concatenate([one.states, *(guess.next_states for guess in guesses), one.next_states]))
    rows = [[v.title, *(number(value * v.shown, 4) for value in states[:, i])] for i, v in enumerate(task.variables)]
    rows.append(["reward", "", *(number(guess.rewards[0]) for guess in guesses), number(one.rewards[0])])
    rows.append(["terminal", "", *(percent(guess.terminal[0]) for guess in guesses), percent(one.terminal[0])])

    recent = seen.rows(slice(-2000, None))
    variable = task.variables[task.featured]
    before, after = (amount(variable, one_step_errors(task, m, recent)[:, task.featured].mean()) for m in models)
    ends, total, size = int(seen.terminal.sum()), len(seen.terminal), settings.batch_size
    return View(
        "train",
        table=Table([f"input: {task.actions[one.actions[0]]}", "state", "before", "after", "truth"], rows),
        meters=[
            Meter("Terminals in memory", ends / total, f"{ends:,} of {total:,}", "danger"),
            Meter("Terminals in a batch", phase.batch_terminals / size, f"{phase.batch_terminals} of {size}", "danger"),
        ],
        plots=loss_plots(run, moment),
        sentence=(
            f"{counted(len(phase.losses), 'update')} on batches from the memory took the one-step error in "
            f"{variable.name} from {before} to {after}. The table follows one transition from the last batch."
        ),
        notes=[
            "loss = state + reward + terminal. On the last batch: " + " + ".join(map(number, phase.losses[-1])) + ".",
            "The change of state is standardised, so a state loss of 1 is no better than guessing the mean."
            if settings.target == "change"
            else "The state loss is on the literal next state, in its own units.",
            "The error quoted is the mean over the latest 2,000 remembered transitions.",
        ],
        facts={
            "variable": variable.name,
            "transitions": f"{total:,}",
            "updates": f"{len(phase.losses):,}",
            "error_before": before,
            "error_after": after,
        },
    )


def policy_slice(run: Run, seen: Transitions, before: Agent, after: Agent) -> Plot:
    """The last action's probability along the featured variable, the others at their remembered median."""
    task, variable = run.task, run.task.variables[run.task.featured]
    remembered = task.read(seen.states)
    along = remembered[:, task.featured]
    values = np.tile(np.median(remembered, axis=0), (60, 1))
    values[:, task.featured] = x = np.linspace(along.min(), along.max(), 60)
    old, new = (agent.probabilities(task.observe(values))[:, -1] for agent in (before, after))
    x = x * variable.shown
    series = [Series("before", "line", "neutral", x, old), Series("after", "line", "agent", x, new)]
    return Plot(f"Chance of “{task.actions[-1]}”", variable.title, "probability", series, y_range=(-0.03, 1.03))


def plan(run: Run, moment: int, phase: Plan, place: Place) -> View:
    task, stage, sample = run.task, run.stage_at(moment), phase.sample
    kind = "replayed real" if stage.settings.replay else "imagined"
    chosen = int(sample.lengths.argmax()) if place.dream is None else min(place.dream, len(sample) - 1)
    dream, variable = sample.one(chosen), task.variables[task.featured]
    world: Role = "real" if stage.settings.replay else "imagined"
    panel = scene.real_panel() if stage.settings.replay else scene.imagined_panel(dream, ghost=False)

    fan = trace(task, sample, task.featured, "", "faint", world)
    playing = trace(task, dream, task.featured, "playing", "line" if stage.settings.replay else "dashed", world)
    shown = (
        f"all {phase.episodes}" if len(sample) == phase.episodes else f"a sample of {len(sample)} of {phase.episodes:,}"
    )
    y_range = sane_range(variable, np.asarray(playing.y)[:1], np.asarray(fan.y))
    later = run.returns[phase.episode : phase.episode + 10]
    earlier = run.returns[max(phase.episode - 10, 0) : phase.episode]
    horizon = f" in at most {stage.settings.horizon} steps" if stage.settings.horizon and world == "imagined" else ""
    options = {index: f"{index + 1} of {len(sample)}" for index in range(len(sample))}
    return View(
        "train",
        toolbars=[[choice("dream", "Play", chosen, options, "i", kind="menu")]],
        player=scene.player(task, stage.physics, f"{place.run} {moment} {chosen}", {world: dream}, [panel]),
        plots=[
            Plot(f"Episodes: {shown}", "step", variable.title, [fan, playing], y_range=y_range, cursor="step"),
            policy_slice(run, run.memory_at(moment).transitions, run.agent_at(moment - 1), run.agent_at(moment)),
        ],
        sentence=(
            f"The agent took {counted(phase.updates, 'update')} on {counted(phase.episodes, kind + ' episode')} "
            f"({counted(phase.steps, 'step')}), which returned {number(phase.mean_return)} on average{horizon}. "
            + ("Every step asked the true physics." if stage.settings.truths else "No new real step was taken.")
        ),
        notes=["Planning is the same A2C update as learning from reality. Only the source of the episodes differs."],
        facts={
            "episode": str(phase.episode),
            "imagined_episodes": f"{phase.episodes:,}",
            "imagined_steps": f"{phase.steps:,}",
            "real_steps": f"{run.tallies[moment].real_steps:,}",
            "return_before": number(float(np.mean(earlier))),
            "return_after": number(float(np.mean(later))) if later else "not yet known",
            **{name: str(getattr(stage.settings, name)) for name in "kdn"},
        },
    )
