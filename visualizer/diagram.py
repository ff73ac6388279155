"""The diagram of the loop: what is in it, and what each phase lights."""

from core.phases import Plan
from core.run import Run
from visualizer.view import Diagram, Meter
from visualizer.wording import counted

BOXES = {"environment": "Environment", "memory": "Memory", "model": "World model", "agent": "Actor and critic"}

# name: (from, to, what moves)
FLOWS = {
    "actions": ("agent", "environment", "actions"),
    "experience": ("environment", "agent", "real steps"),
    "transitions": ("environment", "memory", "transitions"),
    "batches": ("memory", "model", "batches"),
    "tries": ("agent", "model", "actions"),
    "dreams": ("model", "agent", "imagined steps"),
}

# kind of phase: (title, busy, learning, flows)
LIT = {
    "start": ("1 · Initialise", [], ["model", "agent"], []),
    "act": ("2 · Act", ["environment", "agent", "memory"], [], ["actions", "experience", "transitions"]),
    "learn": ("3a · Learn from reality", ["environment"], ["agent"], ["experience"]),
    "fit": ("3b · Fit the model", ["memory"], ["model"], ["batches"]),
    "plan": ("4 · Plan", ["model"], ["agent"], ["tries", "dreams"]),
}
REPLAYING = ("4 · Replay real episodes", ["memory"], ["agent"], ["experience"])


def diagram(run: Run, moment: int) -> Diagram:
    phase, settings = run.phases[moment], run.stage_at(moment).settings
    episode, k, d = phase.episode, settings.k, settings.d
    planning = isinstance(phase, Plan)
    if not settings.n:
        meters = [Meter("Planning", 0, "never, since n = 0", "imagined")]
    else:
        # A round due after this episode is still ahead, unless the loop has gone past it.
        passed = moment == run.moment_after(episode)
        due = -(-max(episode + passed, k + 1) // d) * d
        left = due - episode
        text = "now" if planning else f"in {counted(left, 'episode')}" if left else "after this episode"
        if settings.rest_when_good and not planning:
            text = f"{text}, if it is poor"
        wait = d if due - d > k else due
        meters = [
            Meter("Warm-up", min(episode / k, 1) if k else 1, f"{min(episode, k)} of k = {k}", "real"),
            Meter("Next plan", 1 if planning else 1 - left / wait, text, "imagined"),
        ]
    return Diagram(*(REPLAYING if planning and settings.replay else LIT[phase.kind]), meters)
