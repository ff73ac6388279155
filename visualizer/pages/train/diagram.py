"""The diagram of the loop at one moment: what each box holds, and what the phase lights."""

from dataclasses import replace

import numpy as np

from core.algorithms.networks import NumpyAgent
from core.algorithms.recorded import agent_at, hidden_units, model_at
from core.parts.loading import NotLoadedError
from core.recipes import OFF_POLICY
from core.recording.phases import RecordedPhase
from core.rl.buffer import Transitions
from core.rl.rollout import Array, Episodes
from core.run import Run
from visualizer.pages.caveats import model_is_untrained
from visualizer.pages.train.off_policy import Buffers
from visualizer.pages.train.policy import readings
from visualizer.views import scene
from visualizer.views.diagram import (
    BOXES,
    AgentBox,
    AgentStep,
    BoxName,
    BufferBox,
    Diagram,
    Flow,
    ModelBox,
    ModelBuffer,
    ModelStep,
)
from visualizer.views.wording import action_amount, action_words, counted, decimals_of, fixed, number, percent

MOST_VARIABLES, MOST_ACTIONS, UNITS_SHOWN = 4, 5, 8
# kind of phase: (title, busy, learning, flows)
LIT: dict[str, tuple[str, list[BoxName], list[BoxName], list[Flow]]] = {
    "start": ("1 · Initialise", ["model", "agent"], [], []),
    "act": ("2 · Act", ["environment", "agent", "buffer"], [], ["actions", "experience", "transitions"]),
    "learn": ("3a · Learn from reality", ["environment"], ["agent"], ["experience"]),
    "encode": ("3 · Fit the encoder", ["buffer"], ["model"], ["batches"]),
    "fit": ("3b · Fit the model", ["buffer"], ["model"], ["batches"]),
    "plan": ("4 · Plan in the model", ["model"], ["agent"], ["tries", "dreams"]),
    "mpc": (
        "2 · Act, by imagining",
        ["environment", "agent", "buffer", "model"],
        [],
        ["actions", "transitions", "tries", "dreams"],
    ),
    "imitate": ("4b · Imitate the search", ["model", "buffer"], ["agent"], ["tries", "dreams"]),
    "branch": ("4 · Branch from real states", ["buffer", "model", "agent"], [], ["batches", "tries", "dreams"]),
    "mix": ("5 · Learn from both buffers", ["buffer"], ["agent"], ["experience", "dreams"]),
    "unmixed": ("3 · Learn from the buffer", ["buffer"], ["agent"], ["experience"]),
    "idle": ("3a · Nothing to learn", [], [], []),
    "replay": ("4 · Replay real episodes", ["buffer"], ["agent"], ["experience"]),
}
LIT |= {"random": LIT["act"], "explore": ("2 · Explore", *LIT["mpc"][1:])}


def work_at(run: Run, moment: int) -> str:
    """What a phase did: its kind, or a finer one."""
    kind, measures = run.phases[moment].kind, run.phases[moment].measures
    if kind == "act" and "explored" in measures:
        return "explore" if "imagined_steps" in measures else "random"
    if kind == "act" and "imagined_steps" in measures:
        return "mpc"
    if kind == "mix" and not Buffers.at(run, moment).imagined:
        return "unmixed"
    if kind == "learn" and "agent_updates" not in measures:
        return "idle"
    return "replay" if "replayed_steps" in measures else kind


def fit_stages(run: Run, moment: int) -> dict[int, tuple[int, Array]]:
    """The recorded states of the model during a fit, by updates done: the moment of its scales, and its weights."""
    fit, stages = run.phases[moment], {0: (moment - 1, weights_at(run, moment - 1))}
    if {"early_models", "early_updates"} <= set(fit.arrays):
        stages |= {int(done): (moment, model) for done, model in zip(fit.early_updates, fit.early_models, strict=False)}
    return stages | {len(fit.losses): (moment, weights_at(run, moment))}


def weights_at(run: Run, moment: int) -> Array:
    return np.asarray(run.latest("model", moment))


def example_of(fit: RecordedPhase, seen: Transitions) -> Transitions:
    """One transition of the last batch."""
    return seen.rows(np.array([fit.example]) % len(seen.rewards))


def diagram(run: Run, moment: int, playing: Episodes | None) -> Diagram:
    """`playing` is the episode in the player, if the phase has one."""
    task, phase, stage = run.task, run.phases[moment], run.stage_at(moment)
    imagining = phase.kind in ("plan", "branch") and not stage.settings.replay
    seen = run.transitions_at(moment) if phase.episode else None
    if playing:
        steps, states, actions = Transitions.of(playing), playing.states[:, 0], playing.actions[:, 0]
    elif seen and phase.kind == "fit":
        steps = example_of(phase, seen)
        states, actions = steps.states, steps.actions
    else:
        at_rest = task.observe(np.array([[v.at_rest for v in task.variables]], np.float32))
        steps, states, actions = None, at_rest, np.zeros(0, int)

    idle = np.mean(task.action_bounds, axis=1)[None] if task.action_bounds else np.zeros(1, int)
    planning = stage.settings.planner and phase.kind != "plan"
    last = run.acts[phase.episode - 1].real.states[:, 0] if phase.episode else states
    resting = scene.still(task, stage.physics, last, "waiting")
    buffer, titles = buffer_box(run, moment, seen), dict(BOXES)
    if planning:
        titles["agent"] = "Planner"
    if run.spec.recipe in OFF_POLICY:
        buffer = with_the_model_buffer(buffer, Buffers.at(run, moment), bool(stage.settings.n))
        titles["buffer"] = "Two buffers" if stage.settings.n else titles["buffer"]
    return Diagram(
        *LIT[work_at(run, moment)],
        environment=resting,
        buffer=buffer,
        agent=planner_box(run, moment, actions) if planning else agent_box(run, moment, states, actions),
        titles=titles,
        model=model_box(run, moment, steps or Transitions(states, idle, *[np.zeros(0)] * 3), imagining),
    )


def buffer_box(run: Run, moment: int, seen: Transitions | None) -> BufferBox:
    phase, total = run.phases[moment], run.tallies[moment].real_steps
    terminals = np.flatnonzero(seen.terminal) if seen else np.zeros(0, int)
    counts = range(total - phase.real.steps, total + 1) if phase.kind == "act" else [total]
    ends = np.searchsorted(terminals, counts).tolist()
    words = [
        f"{ended:,} of {counted(count, 'transition')} terminal (red)" if count else "empty"
        for count, ended in zip(counts, ends, strict=True)
    ]
    box = BufferBox(list(zip(counts, words, strict=True)), terminals.tolist())
    if phase.kind == "fit":
        size = run.stage_at(moment).settings.batch_size
        box.drawn = phase.batch.tolist() if "batch" in phase.arrays else ()
        box.batch, box.batch_text = (
            (phase.batch_terminals, size),
            f"a batch{' (outlined)' if box.drawn else ''}: {phase.batch_terminals} of {size} terminal",
        )
    return box


def with_the_model_buffer(box: BufferBox, buffers: Buffers, has_model: bool) -> BufferBox:
    if has_model:
        steps = [(count, f"Replay buffer: {count:,} real") for count, _ in box.steps]
        second = ModelBuffer(buffers.imagined, f"Model buffer: {buffers.imagined:,} imagined", buffers.imagined_rows)
        box = replace(box, steps=steps, second=second)
    if not (size := len(buffers.real_rows) + len(buffers.imagined_rows)):
        return box
    batch, text = (len(buffers.imagined_rows), size), f"a batch (outlined): {buffers.batch_text}"
    return replace(box, drawn=buffers.real_rows, batch=batch, batch_text=text, marked="imagined")


def agent_box(run: Run, moment: int, states: Array, actions: Array) -> AgentBox:
    task, phase, agent = run.task, run.phases[moment], agent_at(run, moment)
    names, before = (
        task.actions[:MOST_ACTIONS],
        agent_at(run, moment - 1) if "agent_updates" in phase.measures else None,
    )

    def valued(by: NumpyAgent) -> list[str]:
        return [number(value) for value in by.values(states).tolist()]

    worth = valued(agent)
    if before:
        worth = [f"{old} → {new}" for old, new in zip(valued(before), worth, strict=True)]
    chosen = [] if task.action_bounds else actions.tolist()
    steps = [
        AgentStep(chances, chosen[t] if t < len(chosen) else None, worth[t])
        for t, chances in enumerate(readings(task, agent, before, states, MOST_ACTIONS))
    ]
    heading = ("mean action" if before else "mean ± spread") if task.action_bounds else "chance of each action"
    note = "exploring" if "explored" in phase.measures else ""
    note = note or (f"first {len(names)}" if len(names) < len(run.task.actions) else "")
    return AgentBox(f"Actor: {heading}", names, steps, note)


def planner_box(run: Run, moment: int, actions: Array) -> AgentBox:
    task, phase = run.task, run.phases[moment]
    names = task.actions[:MOST_ACTIONS]
    act = run.acts[phase.episode - 1] if phase.episode else None
    cost = f"{act.imagined_steps // act.real.steps:,}" if act and "imagined_steps" in act.measures else "–"
    random = bool(act and "explored" in act.measures)
    levels = task.action_space.encode(actions) if len(actions) else np.zeros((0, len(names)))
    steps = []
    for action, level in zip(actions.tolist(), levels.tolist(), strict=True):
        if task.action_bounds:
            steps.append(
                AgentStep(
                    [((level[i] + 1) / 2, action_amount(task, i, action[i])) for i in range(len(names))], None, cost
                )
            )
        else:
            steps.append(AgentStep([(level[i], "") for i in range(len(names))], action, cost))
    steps.append(AgentStep([(0, "")] * len(names), None, cost))
    heading = "A random action" if random else "The best sequence's first action"
    return AgentBox(heading, names, steps, "exploring" if random else "", "Steps imagined for it")


def model_box(run: Run, moment: int, steps: Transitions, imagining: bool) -> ModelBox:
    task, phase = run.task, run.phases[moment]
    variables = task.variables[:MOST_VARIABLES]
    widths: list[int] = []  # of the hidden layers, which for a model of one's own are known only by running it

    def cells(states: Array, rewards: Array | None = None, terminal: Array | None = None) -> list[list[str]]:
        rows = [
            [fixed(value * v.shown, decimals_of(v)) for v, value in zip(variables, row, strict=False)]
            for row in task.read(states).tolist()
        ]
        if rewards is None or terminal is None:
            return rows
        return [
            [*row, fixed(r, 2), percent(p)] for row, r, p in zip(rows, rewards.tolist(), terminal.tolist(), strict=True)
        ]

    def shown(at: int, weights: Array) -> list[ModelStep]:
        model = model_at(run, at, weights)
        guess, inputs = model.step(steps.states, steps.actions), model.plain.inputs(steps.states, steps.actions)
        hidden = [np.nan_to_num(np.abs(layer)) for layer in hidden_units(run, weights, inputs)]
        widths[:] = [layer.shape[1] for layer in hidden]
        scaled = [(layer / (layer.max() or 1)).astype(float).round(2) for layer in (h[:, :UNITS_SHOWN] for h in hidden)]
        units = [[layer[t].tolist() for layer in scaled] for t in range(len(inputs))]
        targets = (
            cells(steps.next_states, steps.rewards, steps.terminal) if len(steps.rewards) and not imagining else []
        )
        rows = zip(cells(steps.states), steps.actions.tolist(), units, cells(*guess[:3]), strict=True)
        return [
            ModelStep([*state, action_words(task, action)], active, outputs, targets[t] if targets else [])
            for t, (state, action, active, outputs) in enumerate(rows)
        ]

    stages = fit_stages(run, moment).values() if phase.kind == "fit" else [(moment, weights_at(run, moment))]
    if phase.kind == "fit":
        note = "on one transition of the batch"
    elif "search" in phase.seeds or phase.kind == "imitate":
        note = (
            "the search imagines in it" if run.stage_at(moment).settings.simulations else "the planner imagines in it"
        )
    elif model_is_untrained(run, moment):
        unused = run.spec.recipe in OFF_POLICY and not run.stage_at(moment).settings.n
        note = (
            "random weights"
            if run.stage_at(moment).settings.fits_model and not unused
            else "random weights, never used"
        )
    else:
        note = "imagining, so there are no targets" if imagining else "not used in this phase"
    if (members := run.spec.stages[0].settings.ensemble) > 1:
        note = f"mean of {members}" + (f", {note}" if note != "not used in this phase" else "")
    heading = "state and action" if len(variables) == len(task.variables) else f"first {len(variables)} inputs"
    try:
        found = [step for stage in stages for step in shown(*stage)]
    except NotLoadedError:
        found = [ModelStep([*state, ""], [], ["?"] * (len(variables) + 2), []) for state in cells(steps.states)]
        note = "its code is not loaded"
    return ModelBox(heading, [v.title for v in variables], " · ".join(map(str, widths)), found, note)
